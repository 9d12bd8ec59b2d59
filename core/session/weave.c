/*
 * The journal's copy of an agent's message is the one that counts, since branches are built on it.
 * If the agent has since changed that message, or what precedes it, the agent's version gets an id
 * of its own, derived so that it is the same on every machine. The parted snapshots come last, and
 * give way to both. What sesfs itself now reads better is no such change; see corrected.h.
 */
#include "core/session/weave.h"

#include "core/session/corrected.h"

static const struct sfs_node *find_parent(struct sfs_graph *graph, sfs_id parent,
					  const struct sfs_node *likely)
{
	return sfs_node_id(likely) == parent ? likely : sfs_graph_find(graph, parent);
}

/* A message lost from the journal may still be in the agent's file. */
static const struct sfs_item *best_copy(const struct sfs_item *stored,
					const struct sfs_conversation *conversation)
{
	if (stored->length || !conversation)
		return stored;
	SFS_EACH (item, &conversation->items)
		if (item->id == stored->id)
			return item;
	return stored;
}

/* How the journal's messages correspond to the agent's, and to the parted snapshots'. */
struct readings {
	struct sfs_corrected source, parted;
};

static const struct sfs_node *add_one_stored(struct sfs_weave *weave, struct readings *readings,
					     const struct sfs_stored *stored,
					     const struct sfs_node *last)
{
	const struct sfs_node *node = sfs_corrected_place(&readings->source, weave->graph, stored);

	if (!node)
		node = sfs_corrected_place(&readings->parted, weave->graph, stored);
	if (node)
		return node;

	struct sfs_item item = *best_copy(&stored->item, readings->source.conversation);

	if (stored->is_adopted)
		item = sfs_corrected_item(&readings->source, item);
	return sfs_graph_add(weave->graph, &item,
			     find_parent(weave->graph, stored->item.parent, last));
}

static void add_stored(struct sfs_weave *weave, struct readings *readings,
		       const struct sfs_session *session)
{
	const struct sfs_ledger *ledger = &session->ledger;
	const struct sfs_node *node = NULL;

	readings->source.conversation = session->conversation;
	for (size_t i = weave->stored; i < ledger->messages.count; i++) {
		if (ledger->messages.items[i].is_adopted) {
			sfs_corrected_find(&readings->source, session->conversation, ledger, 0);
			sfs_corrected_find(&readings->parted, session->parted, ledger,
					   SFS_ITEM_IN_PARTED);
			break;
		}
	}
	for (; weave->stored < ledger->messages.count; weave->stored++)
		node = add_one_stored(weave, readings, &ledger->messages.items[weave->stored],
				      node);
}

static void add_source(struct sfs_weave *weave, const struct sfs_conversation *conversation,
		       const struct sfs_map *placed)
{
	struct sfs_nodes *nodes = &weave->of_source;
	struct sfs_map renamed = { 0 };

	while (nodes->count < conversation->items.count) {
		const struct sfs_item *item = &conversation->items.items[nodes->count];
		const struct sfs_node *parent = sfs_map_get(&renamed, item->parent);

		if (!parent)
			parent = find_parent(weave->graph, item->parent,
					     nodes->count ? nodes->items[nodes->count - 1] : NULL);

		const struct sfs_node *node = sfs_map_get(placed, item->id);

		if (!node)
			node = weave->stored ? sfs_graph_add_beside(weave->graph, *item, parent)
					     : sfs_graph_add(weave->graph, item, parent);
		if (node->item.id != item->id)
			sfs_map_put(&renamed, item->id, (void *)node);
		SFS_PUSH(nodes, node);
	}
	sfs_map_release(&renamed);
}

/* A message that gave way to another snapshot's starts again from the agent's id for it. */
static void add_parted(struct sfs_weave *weave, const struct sfs_conversation *parted,
		       const struct sfs_map *placed)
{
	struct sfs_map nodes = { 0 }; /* by the id in `parted` */

	SFS_EACH (given, &parted->items) {
		struct sfs_item item = *given;

		item.id = given->origin ? given->origin : given->id;
		item.origin = 0;
		item.flags |= SFS_ITEM_IN_PARTED;

		const struct sfs_node *node = sfs_map_get(placed, given->id);

		if (!node)
			node = sfs_graph_add_beside(weave->graph, item,
						    sfs_map_get(&nodes, given->parent));
		sfs_map_put(&nodes, given->id, (void *)node);
		SFS_PUSH(&weave->of_parted, node);
	}
	sfs_map_release(&nodes);
}

/* Drops the nodes from the first message that the agent has revised on, to add them anew. */
static void forget_revised(struct sfs_nodes *nodes, const struct sfs_conversation *conversation)
{
	size_t same = 0;

	while (same < SFS_MIN(nodes->count, conversation->items.count) &&
	       nodes->items[same]->item.offset == conversation->items.items[same].offset)
		same++;
	nodes->count = same;
}

static struct sfs_shared_fd *spool_of(const struct sfs_conversation *conversation)
{
	return conversation ? conversation->spool.file : NULL;
}

static bool must_start_again(const struct sfs_weave *weave, const struct sfs_session *session)
{
	const struct sfs_ledger *ledger = &session->ledger;

	if (!weave->graph || weave->spool != spool_of(session->conversation) ||
	    weave->parted != spool_of(session->parted) || weave->journal != session->journal.file ||
	    weave->revisions != ledger->revisions)
		return true;
	if (!session->conversation && !session->parted)
		return false;
	if (weave->source_changed && (ledger->messages.count || session->parted))
		return true;
	for (size_t i = weave->stored; i < ledger->messages.count; i++) {
		const struct sfs_stored *stored = &ledger->messages.items[i];

		if ((stored->is_adopted && !stored->is_copy) ||
		    sfs_graph_find(weave->graph, stored->item.id))
			return true; /* just adopted */
	}
	return false;
}

static void start_again(struct sfs_weave *weave, const struct sfs_session *session)
{
	struct sfs_shared_fd *spool = spool_of(session->conversation);
	struct sfs_shared_fd *parted = spool_of(session->parted);
	const size_t of_agent = session->conversation ? session->conversation->items.count : 0;

	sfs_weave_release(weave);
	weave->graph = sfs_graph_new(spool, parted, session->journal.file, session->attachments,
				     SFS_MAX(of_agent, session->ledger.messages.count));
	weave->spool = spool;
	weave->parted = parted;
	weave->journal = session->journal.file;
	weave->revisions = session->ledger.revisions;
	weave->source_changed = true;
}

bool sfs_weave_update(struct sfs_weave *weave, const struct sfs_session *session)
{
	if (weave->graph && !weave->source_changed && weave->digest == session->ledger.digest &&
	    weave->revisions == session->ledger.revisions)
		return false;

	struct readings readings = { 0 };

	if (must_start_again(weave, session))
		start_again(weave, session);
	add_stored(weave, &readings, session);
	if (weave->source_changed && session->conversation) {
		forget_revised(&weave->of_source, session->conversation);
		add_source(weave, session->conversation, &readings.source.nodes);
		sfs_refs_release(&weave->agent_refs);
		sfs_find_agent_refs(&weave->agent_refs, session->conversation, &weave->of_source);
	}
	if (weave->source_changed && session->parted)
		add_parted(weave, session->parted, &readings.parted.nodes);
	sfs_corrected_release(&readings.source);
	sfs_corrected_release(&readings.parted);
	weave->source_changed = false;
	weave->digest = session->ledger.digest;
	return true;
}

void sfs_weave_release(struct sfs_weave *weave)
{
	sfs_graph_drop(weave->graph);
	sfs_refs_release(&weave->agent_refs);
	free(weave->of_source.items);
	free(weave->of_parted.items);
	memset(weave, 0, sizeof(*weave));
}
