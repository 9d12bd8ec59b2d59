/*
 * The journal's copy of an agent's message is the one that counts, since branches are built on it.
 * If the agent has since changed that message, or what precedes it, the agent's version gets an id
 * of its own, derived so that it is the same on every machine.
 */
#include "core/session/weave.h"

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

static void add_stored(struct sfs_weave *weave, const struct sfs_session *session)
{
	const struct sfs_node *node = NULL;

	for (; weave->stored < session->ledger.messages.count; weave->stored++) {
		const struct sfs_item *item = &session->ledger.messages.items[weave->stored].item;

		node = sfs_graph_add(weave->graph, best_copy(item, session->conversation),
				     find_parent(weave->graph, item->parent, node));
	}
}

static const struct sfs_node *add_beside_journal(struct sfs_graph *graph, struct sfs_item item,
						 const struct sfs_node *parent)
{
	for (const struct sfs_node *taken; (taken = sfs_graph_find(graph, item.id));) {
		const bool same_words = taken->item.fingerprint == item.fingerprint;

		if (same_words && taken->parent == parent)
			return taken;
		if (same_words && !item.origin)
			item.origin = sfs_node_identity(taken);
		item.id = sfs_id_from_hash(
			sfs_hash_number(item.fingerprint ^ item.id, sfs_node_id(parent)));
	}
	return sfs_graph_add(graph, &item, parent);
}

static void add_source(struct sfs_weave *weave, const struct sfs_conversation *conversation)
{
	struct sfs_nodes *nodes = &weave->of_source;
	struct sfs_map renamed = { 0 };

	while (nodes->count < conversation->items.count) {
		const struct sfs_item *item = &conversation->items.items[nodes->count];
		const struct sfs_node *parent = sfs_map_get(&renamed, item->parent);

		if (!parent)
			parent = find_parent(weave->graph, item->parent,
					     nodes->count ? nodes->items[nodes->count - 1] : NULL);

		const struct sfs_node *node =
			weave->stored ? add_beside_journal(weave->graph, *item, parent)
				      : sfs_graph_add(weave->graph, item, parent);

		if (node->item.id != item->id)
			sfs_map_put(&renamed, item->id, (void *)node);
		SFS_PUSH(nodes, node);
	}
	sfs_map_release(&renamed);
}

/*
 * Drops the nodes from the first message that the agent has revised, so that they are added anew.
 */
static void forget_revised(struct sfs_nodes *nodes, const struct sfs_conversation *conversation)
{
	size_t same = 0;

	while (same < nodes->count &&
	       nodes->items[same]->item.offset == conversation->items.items[same].offset)
		same++;
	nodes->count = same;
}

static bool must_start_again(const struct sfs_weave *weave, const struct sfs_session *session)
{
	const struct sfs_conversation *conversation = session->conversation;
	const struct sfs_ledger *ledger = &session->ledger;

	if (!weave->graph || weave->spool != (conversation ? conversation->spool.file : NULL) ||
	    weave->journal != session->journal.file || weave->revisions != ledger->revisions)
		return true;
	if (!conversation)
		return false;
	if (weave->source_changed && ledger->messages.count)
		return true;
	for (size_t i = weave->stored; i < ledger->messages.count; i++)
		if (sfs_graph_find(weave->graph, ledger->messages.items[i].item.id))
			return true; /* just adopted */
	return false;
}

static void start_again(struct sfs_weave *weave, const struct sfs_session *session)
{
	struct sfs_shared_fd *spool =
		session->conversation ? session->conversation->spool.file : NULL;
	const size_t of_agent = session->conversation ? session->conversation->items.count : 0;

	sfs_weave_release(weave);
	weave->graph = sfs_graph_new(spool, session->journal.file, session->attachments,
				     SFS_MAX(of_agent, session->ledger.messages.count));
	weave->spool = spool;
	weave->journal = session->journal.file;
	weave->revisions = session->ledger.revisions;
	weave->source_changed = true;
}

bool sfs_weave_update(struct sfs_weave *weave, const struct sfs_session *session)
{
	if (weave->graph && !weave->source_changed && weave->digest == session->ledger.digest &&
	    weave->revisions == session->ledger.revisions)
		return false;
	if (must_start_again(weave, session))
		start_again(weave, session);
	add_stored(weave, session);
	if (weave->source_changed && session->conversation) {
		forget_revised(&weave->of_source, session->conversation);
		add_source(weave, session->conversation);
		sfs_refs_release(&weave->mirrors);
		sfs_find_mirrors(&weave->mirrors, session->conversation, &weave->of_source);
	}
	weave->source_changed = false;
	weave->digest = session->ledger.digest;
	return true;
}

void sfs_weave_release(struct sfs_weave *weave)
{
	sfs_graph_drop(weave->graph);
	sfs_refs_release(&weave->mirrors);
	free(weave->of_source.items);
	*weave = (struct sfs_weave){ 0 };
}
