#include "core/search/frontier.h"

#include "core/base/hash.h"

static uint64_t hash_others(const struct sfs_state *state)
{
	uint64_t hash = 0;

	SFS_EACH (ref, &state->refs)
		if (ref != state->current && ref->tip)
			hash += sfs_hash_number(0, ref->tip->text_hash);
	return hash;
}

struct sfs_frontier sfs_frontier_of(const struct sfs_state *state)
{
	const struct sfs_node *node = sfs_path_last(state->current->tip);
	struct sfs_frontier frontier = { hash_others(state), sfs_graph_size(state->graph),
					 .n = node ? node->n : 0 };

	for (size_t i = 0; node && i < SFS_FRONTIER_DEPTH; i++, node = sfs_path_last(node->parent))
		frontier.last[i] = (struct sfs_frontier_message){ node->text_hash, node->item.id,
								  sfs_node_wording(node),
								  sfs_item_is_chat(&node->item) };
	return frontier;
}

static bool is_on_another(const struct sfs_state *state, const struct sfs_node *node)
{
	SFS_EACH (ref, &state->refs) {
		const struct sfs_node *there = sfs_path_message(ref->tip, node->n);

		if (ref != state->current && there && there->item.id == node->item.id)
			return true;
	}
	return false;
}

/* The index has a message once however many branches show it or a copy, so none of them may. */
static bool are_new(const struct sfs_nodes *nodes, const struct sfs_frontier *frontier,
		    const struct sfs_state *state)
{
	SFS_EACH (node, nodes)
		if ((*node)->item.origin)
			return false;
	if (state->meta.journaled && sfs_graph_size(state->graph) < frontier->nodes + nodes->count)
		return false; /* a tip was moved to messages that were there */
	return !nodes->count || !is_on_another(state, nodes->items[0]);
}

int sfs_frontier_advance(struct sfs_nodes *out, const struct sfs_frontier *frontier,
			 const struct sfs_state *state)
{
	if (frontier->others != hash_others(state))
		return -1;
	for (int revised = 0; revised < SFS_FRONTIER_DEPTH; revised++) {
		const struct sfs_node *node = sfs_path_message(
			state->current->tip, (uint32_t)frontier->n - (uint32_t)revised);

		if (!node || node->item.id != frontier->last[revised].id)
			break;
		if (node->text_hash == frontier->last[revised].path_hash) {
			sfs_path_messages(out, node, state->current->tip);
			return are_new(out, frontier, state) ? revised : -1;
		}
		if (state->meta.journaled) /* a save may have copied the earlier wording */
			break;
	}
	return -1;
}
