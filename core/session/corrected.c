#include "core/session/corrected.h"

static uint64_t wording(const struct sfs_item *item, uint64_t fingerprint)
{
	return sfs_hash_number(fingerprint, item->origin ? item->origin : item->id);
}

static const struct sfs_item *reading_of(const struct sfs_corrected *corrected,
					 const struct sfs_item *stored)
{
	return sfs_map_get(&corrected->by_wording, wording(stored, stored->fingerprint));
}

static bool is_corrected(const struct sfs_corrected *corrected, const struct sfs_item *item)
{
	const struct sfs_conversation *conversation = corrected->conversation;

	return (size_t)(item - conversation->items.items) + 1 >= conversation->first_corrected;
}

/* Where the agent has taken a message out, the journal's copies below it stay as they are. */
static void match(struct sfs_corrected *corrected)
{
	struct sfs_map intact = { 0 }; /* ids of stored messages whose whole path the agent has */

	SFS_EACH (stored, &corrected->ledger->messages) {
		const sfs_id parent = stored->item.parent;

		if (!stored->is_adopted || stored->is_copy ||
		    (parent && !sfs_map_find(&intact, parent)))
			continue;

		const struct sfs_item *item = reading_of(corrected, &stored->item);
		const struct sfs_item *above = sfs_map_get(&corrected->items, parent);

		if (item && !is_corrected(corrected, item) &&
		    item->parent != (above ? above->id : 0))
			continue;
		if (item || !sfs_item_is_recorded(&stored->item))
			sfs_map_mark(&intact, stored->item.id);
		if (item) {
			sfs_map_put(&corrected->items, stored->item.id, (void *)item);
			sfs_map_put(&corrected->stored, item->id, stored);
		}
	}
	sfs_map_release(&intact);
}

void sfs_corrected_find(struct sfs_corrected *out, const struct sfs_conversation *conversation,
			const struct sfs_ledger *ledger, uint16_t flags)
{
	*out = (struct sfs_corrected){ conversation, ledger, flags };
	if (!conversation)
		return;
	SFS_EACH (item, &conversation->items)
		sfs_map_put(&out->by_wording, wording(item, item->fingerprint), item);
	if (!conversation->first_corrected)
		return;
	SFS_EACH (item, &conversation->items)
		sfs_map_put(&out->by_id, item->id, item);
	SFS_EACH (former, &conversation->formers) {
		struct sfs_item *item = sfs_map_get(&out->by_id, former->id);

		if (item)
			sfs_map_put(&out->by_wording, wording(item, former->fingerprint), item);
	}
	match(out);
}

void sfs_corrected_release(struct sfs_corrected *corrected)
{
	sfs_map_release(&corrected->by_id);
	sfs_map_release(&corrected->by_wording);
	sfs_map_release(&corrected->items);
	sfs_map_release(&corrected->stored);
	sfs_map_release(&corrected->nodes);
}

/* The agent's `item` under the ids that the journal has for it. */
static struct sfs_item in_place_of(const struct sfs_corrected *corrected,
				   const struct sfs_item *stored, struct sfs_item item)
{
	item.id = stored->id;
	item.origin = stored->origin;
	item.flags |= corrected->flags | (stored->flags & SFS_ITEM_SAVED);
	return item;
}

/* A result loses its unseen bytes when the agent deletes the file that has them. */
static bool says_less(const struct sfs_item *item, const struct sfs_item *stored)
{
	return item->fingerprint == stored->fingerprint &&
	       item->extent.text_bytes < stored->extent.text_bytes;
}

struct sfs_item sfs_corrected_item(const struct sfs_corrected *corrected, struct sfs_item stored)
{
	const struct sfs_item *item = reading_of(corrected, &stored);

	if (!item || says_less(item, &stored) ||
	    (item->fingerprint == stored.fingerprint &&
	     (item->details == stored.details ||
	      (item->role != SFS_ASSISTANT && item->role != SFS_TOOL))))
		return stored;
	return in_place_of(corrected, &stored, *item);
}

static const struct sfs_node *add_node(struct sfs_corrected *corrected, struct sfs_graph *graph,
				       struct sfs_item item, const struct sfs_node *parent)
{
	const struct sfs_stored *stored = sfs_map_get(&corrected->stored, item.id);

	if (stored) {
		const struct sfs_node *node = sfs_graph_find(graph, stored->item.id);

		item = says_less(&item, &stored->item)
			       ? stored->item
			       : in_place_of(corrected, &stored->item, item);
		return node ? node : sfs_graph_add(graph, &item, parent);
	}
	item.id = item.origin ? item.origin : item.id;
	item.origin = 0;
	item.parent = sfs_node_id(parent);
	item.flags |= corrected->flags;
	/* The journal's other version of it may not be in the graph yet. */
	while ((stored = sfs_ledger_message(corrected->ledger, item.id)))
		sfs_item_give_way(&item, &stored->item);
	return sfs_graph_add_beside(graph, item, parent);
}

const struct sfs_node *sfs_corrected_place(struct sfs_corrected *corrected, struct sfs_graph *graph,
					   const struct sfs_stored *stored)
{
	const struct sfs_item *item = sfs_map_get(&corrected->items, stored->item.id);
	SFS_ARRAY(const struct sfs_item *) unplaced = { 0 };
	const struct sfs_node *node = NULL;

	if (!item || sfs_map_get(&corrected->stored, item->id) != stored)
		return NULL;
	for (; item && !(node = sfs_map_get(&corrected->nodes, item->id));
	     item = sfs_map_get(&corrected->by_id, item->parent))
		SFS_PUSH(&unplaced, item);
	while (unplaced.count) {
		item = unplaced.items[--unplaced.count];
		node = add_node(corrected, graph, *item, node);
		sfs_map_put(&corrected->nodes, item->id, (void *)node);
	}
	free(unplaced.items);
	return node;
}
