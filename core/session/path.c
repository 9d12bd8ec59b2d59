/* Searches along a path, by the jump pointers that graph.c lays. */
#include "core/session/graph.h"

enum {
	BY_DEPTH = SFS_TOTALS,
	BY_NUMBER
};

static uint64_t rank(const struct sfs_node *node, int measure)
{
	if (!node)
		return 0;
	return measure == BY_DEPTH    ? node->depth
	       : measure == BY_NUMBER ? node->n
				      : node->totals[measure];
}

/* The first node on the path whose rank is above `value`. */
static const struct sfs_node *first_above(const struct sfs_node *node, int measure, uint64_t value)
{
	if (rank(node, measure) <= value)
		return NULL;
	while (rank(node->parent, measure) > value)
		node = rank(node->jump, measure) > value ? node->jump : node->parent;
	return node;
}

const struct sfs_node *sfs_path_message(const struct sfs_node *tip, uint64_t n)
{
	return n ? first_above(tip, BY_NUMBER, n - 1) : NULL;
}

const struct sfs_node *sfs_path_last(const struct sfs_node *tip)
{
	return sfs_path_message(tip, sfs_path_length(tip));
}

const struct sfs_node *sfs_path_seek(const struct sfs_node *tip, enum sfs_total total,
				     uint64_t value)
{
	return first_above(tip, (int)total, value);
}

bool sfs_path_contains(const struct sfs_node *tip, const struct sfs_node *node)
{
	return !node || first_above(tip, BY_DEPTH, node->depth - 1) == node;
}

const struct sfs_node *sfs_path_common(const struct sfs_node *a, const struct sfs_node *b)
{
	if (!a || !b)
		return NULL;

	const uint32_t depth = SFS_MIN(a->depth, b->depth);

	a = first_above(a, BY_DEPTH, depth - 1);
	b = first_above(b, BY_DEPTH, depth - 1);
	while (a && b && a != b) {
		const bool far = a->jump != b->jump;

		a = far ? a->jump : a->parent;
		b = far ? b->jump : b->parent;
	}
	return a;
}

const struct sfs_node *sfs_path_visit(struct sfs_map *visited, const struct sfs_node *base,
				      const struct sfs_node *tip)
{
	const struct sfs_node *fork = sfs_path_common(tip, base);

	while (tip && tip != fork && sfs_map_mark(visited, (uintptr_t)tip))
		tip = tip->parent;
	return tip;
}

static void collect(struct sfs_nodes *out, const struct sfs_node *above, const struct sfs_node *tip,
		    bool with_state)
{
	size_t low = out->count;

	for (; tip && tip != above; tip = tip->parent)
		if (with_state || tip->item.role != SFS_STATE)
			SFS_PUSH(out, tip);
	for (size_t high = out->count; low + 1 < high; low++, high--) {
		const struct sfs_node *swapped = out->items[low];

		out->items[low] = out->items[high - 1];
		out->items[high - 1] = swapped;
	}
}

void sfs_path_nodes(struct sfs_nodes *out, const struct sfs_node *above, const struct sfs_node *tip)
{
	collect(out, above, tip, true);
}

void sfs_path_messages(struct sfs_nodes *out, const struct sfs_node *above,
		       const struct sfs_node *tip)
{
	collect(out, above, tip, false);
}
