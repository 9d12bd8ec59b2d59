#include "core/search/shown.h"

void sfs_shown_messages(struct sfs_nodes *out, const struct sfs_state *state)
{
	const struct sfs_node *current = state->current->tip;
	struct sfs_map seen = { 0 };
	struct sfs_map visited = { 0 };
	size_t count = out->count;
	const size_t start = count;

	sfs_path_messages(out, NULL, current);
	SFS_EACH (ref, &state->refs)
		sfs_path_messages(out, sfs_path_visit(&visited, current, ref->tip), ref->tip);
	for (size_t i = start; i < out->count; i++)
		if (sfs_map_mark(&seen, sfs_node_wording(out->items[i])))
			out->items[count++] = out->items[i];
	out->count = count;
	sfs_map_release(&seen);
	sfs_map_release(&visited);
}

static const struct sfs_node *find_below(const struct sfs_node *above, const struct sfs_node *node,
					 uint64_t key)
{
	for (; node != above; node = node->parent)
		if (sfs_node_wording(node) == key)
			return node;
	return NULL;
}

const struct sfs_node *sfs_shown_find(const struct sfs_ref **ref, const struct sfs_state *state,
				      uint64_t key)
{
	const struct sfs_node *current = state->current->tip;
	const struct sfs_node *node = find_below(NULL, current, key);
	struct sfs_map visited = { 0 };

	*ref = state->current;
	for (size_t i = 0; !node && i < state->refs.count; i++) {
		*ref = &state->refs.items[i];
		node = find_below(sfs_path_visit(&visited, current, (*ref)->tip), (*ref)->tip, key);
	}
	sfs_map_release(&visited);
	return node;
}

static void index_below(struct sfs_shown_index *index, const struct sfs_node *above,
			const struct sfs_ref *ref)
{
	for (const struct sfs_node *node = ref->tip; node != above; node = node->parent) {
		const uint64_t key = sfs_node_wording(node);

		if (sfs_map_find(&index->places, key))
			continue;
		sfs_map_insert(&index->places, key)->number = index->count;
		SFS_PUSH(index, ((struct sfs_shown_place){ ref, node }));
	}
}

const struct sfs_node *sfs_shown_look_up(const struct sfs_ref **ref, struct sfs_shown_index *index,
					 struct sfs_state *state, uint64_t key)
{
	if (index->state != state) {
		struct sfs_map visited = { 0 };

		sfs_shown_index_release(index);
		index->state = sfs_state_hold(state);
		index_below(index, NULL, state->current);
		SFS_EACH (other, &state->refs)
			index_below(index,
				    sfs_path_visit(&visited, state->current->tip, other->tip),
				    other);
		sfs_map_release(&visited);
	}

	const struct sfs_map_slot *slot = sfs_map_find(&index->places, key);

	if (!slot || slot->number >= index->count)
		return NULL;
	*ref = index->items[slot->number].ref;
	return index->items[slot->number].node;
}

void sfs_shown_index_release(struct sfs_shown_index *index)
{
	sfs_state_drop(index->state);
	sfs_map_release(&index->places);
	free(index->items);
	memset(index, 0, sizeof(*index));
}
