#include "core/index/shown.h"

#include "core/base/map.h"

void sfs_shown_messages(struct sfs_nodes *out, const struct sfs_state *state)
{
	const struct sfs_node *current = state->current->tip;
	struct sfs_map seen = { 0 };
	size_t count = out->count;
	const size_t start = count;

	sfs_path_messages(out, NULL, current);
	SFS_EACH (ref, &state->refs)
		sfs_path_messages(out, sfs_path_common(ref->tip, current), ref->tip);
	for (size_t i = start; i < out->count; i++)
		if (sfs_map_mark(&seen, sfs_shown_key(out->items[i])))
			out->items[count++] = out->items[i];
	out->count = count;
	sfs_map_release(&seen);
}

static const struct sfs_node *find_below(const struct sfs_node *above, const struct sfs_node *node,
					 uint64_t key)
{
	for (; node != above; node = node->parent)
		if (sfs_shown_key(node) == key)
			return node;
	return NULL;
}

const struct sfs_node *sfs_shown_find(const struct sfs_ref **ref, const struct sfs_state *state,
				      uint64_t key)
{
	const struct sfs_node *current = state->current->tip;
	const struct sfs_node *node = find_below(NULL, current, key);

	*ref = state->current;
	for (size_t i = 0; !node && i < state->refs.count; i++) {
		*ref = &state->refs.items[i];
		node = find_below(sfs_path_common((*ref)->tip, current), (*ref)->tip, key);
	}
	return node;
}
