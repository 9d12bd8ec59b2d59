#include "core/session/graph.h"

#include <pthread.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/journal/ledger.h"
#include "core/reader/spool.h"

struct sfs_graph {
	atomic_uint owners;
	struct sfs_shared_fd *spool, *journal, *parted;
	char *attachments;
	struct sfs_mask *mask; /* or NULL */

	pthread_mutex_t lock; /* guards the rest */
	struct sfs_arena memory;
	struct sfs_map by_id;
	struct sfs_nodes unindexed; /* most sessions are only ever read from the tip */
	size_t size;
};

struct sfs_graph *sfs_graph_new(struct sfs_shared_fd *spool, struct sfs_shared_fd *parted,
				struct sfs_shared_fd *journal, const char *attachments,
				size_t expected)
{
	struct sfs_graph *graph = sfs_alloc(sizeof(*graph));

	atomic_init(&graph->owners, 1);
	graph->spool = sfs_shared_fd_hold(spool);
	graph->parted = sfs_shared_fd_hold(parted);
	graph->journal = sfs_shared_fd_hold(journal);
	graph->attachments = sfs_strdup(attachments);
	pthread_mutex_init(&graph->lock, NULL);
	if (expected)
		sfs_arena_reserve(&graph->memory, expected * sizeof(struct sfs_node));
	return graph;
}

struct sfs_graph *sfs_graph_new_masked(struct sfs_graph *plain, struct sfs_mask *mask)
{
	struct sfs_graph *graph = sfs_graph_new(plain->spool, plain->parted, plain->journal,
						plain->attachments, sfs_graph_size(plain));

	graph->mask = sfs_mask_hold(mask);
	return graph;
}

struct sfs_graph *sfs_graph_hold(struct sfs_graph *graph)
{
	atomic_fetch_add(&graph->owners, 1);
	return graph;
}

void sfs_graph_drop(struct sfs_graph *graph)
{
	if (!graph || atomic_fetch_sub(&graph->owners, 1) != 1)
		return;
	sfs_shared_fd_drop(graph->spool);
	sfs_shared_fd_drop(graph->journal);
	sfs_shared_fd_drop(graph->parted);
	free(graph->attachments);
	sfs_mask_drop(graph->mask);
	pthread_mutex_destroy(&graph->lock);
	sfs_arena_release(&graph->memory);
	sfs_map_release(&graph->by_id);
	free(graph->unindexed.items);
	free(graph);
}

static uint32_t depth_of(const struct sfs_node *node)
{
	return node ? node->depth : 0;
}

/* Jumps span 1, 3, 7, 15... nodes, as the digits of a skew-binary number do. */
static const struct sfs_node *jump_from(const struct sfs_node *parent)
{
	const struct sfs_node *far = parent ? parent->jump : NULL;

	if (far && parent->depth - far->depth == far->depth - depth_of(far->jump))
		return far->jump;
	return parent;
}

uint64_t sfs_numbering_len(uint32_t n, uint32_t attachments)
{
	uint64_t digits = 1;

	for (; n >= 10; n /= 10)
		digits++;
	return digits + attachments * SFS_MAX(digits, (uint64_t)SFS_NUMBER_WIDTH);
}

/* An extent leaves out what depends on where the message stands: its number and two ids. */
static void count_message(struct sfs_node *node)
{
	const struct sfs_item *item = &node->item;
	const size_t id_member = strlen(",\"parent\":\"\"") + SFS_ID_DIGITS;
	const uint64_t numbering = sfs_numbering_len(++node->n, item->attachments);

	node->totals[SFS_TEXT_BYTES] += item->extent.text_bytes + numbering;
	node->totals[SFS_JSON_BYTES] += item->extent.json_bytes + numbering +
					id_member * (node->n > 1) + id_member * (item->origin != 0);
	node->totals[SFS_TEXT_LINES] += item->extent.text_lines;
	node->totals[SFS_TOKENS] += item->extent.tokens;
	node->text_hash =
		sfs_hash_number(node->text_hash ^ item->fingerprint ^ item->extent.text_bytes,
				item->id + ((uint64_t)item->time << 20));
	node->details_hash =
		(uint32_t)sfs_hash_number(node->details_hash, item->details ^ item->origin);
}

const struct sfs_node *sfs_graph_add(struct sfs_graph *graph, const struct sfs_item *item,
				     const struct sfs_node *parent)
{
	pthread_mutex_lock(&graph->lock);

	struct sfs_node *node = sfs_arena_alloc(&graph->memory, sizeof(*node));

	*node = parent ? *parent : (struct sfs_node){ 0 };
	node->item = *item;
	node->item.parent = sfs_node_id(parent);
	node->parent = parent;
	node->jump = jump_from(parent);
	node->depth++;
	if (item->kind == SFS_COMPACTION)
		node->compaction = node;
	if (item->flags & SFS_ITEM_SETS_SETTINGS)
		node->settings = node;
	if (item->flags & SFS_ITEM_SETS_PROMPT)
		node->prompt = node;
	if (item->flags & SFS_ITEM_SETS_PLAN)
		node->plan = node;
	if (item->role != SFS_STATE)
		count_message(node);
	if (item->kind == SFS_UNSENT)
		node->unsent = node->n;
	SFS_PUSH(&graph->unindexed, node);
	graph->size++;
	pthread_mutex_unlock(&graph->lock);
	return node;
}

const struct sfs_node *sfs_graph_find(struct sfs_graph *graph, sfs_id id)
{
	if (!id)
		return NULL;
	pthread_mutex_lock(&graph->lock);
	SFS_EACH (node, &graph->unindexed)
		sfs_map_put(&graph->by_id, (*node)->item.id, (void *)*node);
	free(graph->unindexed.items);
	graph->unindexed = (struct sfs_nodes){ 0 };

	const struct sfs_node *found = sfs_map_get(&graph->by_id, id);

	pthread_mutex_unlock(&graph->lock);
	return found;
}

const struct sfs_node *sfs_graph_add_beside(struct sfs_graph *graph, struct sfs_item item,
					    const struct sfs_node *parent)
{
	item.parent = sfs_node_id(parent);
	for (const struct sfs_node *holder; (holder = sfs_graph_find(graph, item.id));) {
		if (holder->item.fingerprint == item.fingerprint && holder->parent == parent)
			return holder;
		sfs_item_give_way(&item, &holder->item);
	}
	return sfs_graph_add(graph, &item, parent);
}

size_t sfs_graph_size(struct sfs_graph *graph)
{
	pthread_mutex_lock(&graph->lock);

	const size_t size = graph->size;

	pthread_mutex_unlock(&graph->lock);
	return size;
}

static int spool_of(const struct sfs_graph *graph, const struct sfs_item *item)
{
	return (item->flags & SFS_ITEM_IN_PARTED ? graph->parted : graph->spool)->fd;
}

int sfs_graph_load_plain(struct sfs_message *out, const struct sfs_graph *graph,
			 const struct sfs_node *node)
{
	const struct sfs_item *item = &node->item;
	const int err = item->flags & SFS_ITEM_IN_JOURNAL
				? sfs_ledger_load(out, graph->journal->fd, item)
				: sfs_spool_load(out, spool_of(graph, item), item);

	out->id = item->id;
	out->parent = sfs_node_id(sfs_path_last(node->parent));
	out->origin = item->origin;
	return err;
}

static int load_stored_attachment(struct sfs_attachment *attachment, const struct sfs_graph *graph,
				  const struct sfs_node *node)
{
	if (!(node->item.flags & SFS_ITEM_IN_JOURNAL))
		return sfs_spool_load_attachment(attachment, spool_of(graph, &node->item));

	char *path = sfs_path_join(graph->attachments, attachment->digest.text);

	sfs_buf_clear(&attachment->data);

	int err = sfs_file_read(&attachment->data, path, SFS_RECORD_MAX);

	if (err == -ENOENT || (!err && !sfs_same(sfs_digest(sfs_buf_str(&attachment->data)).text,
						 attachment->digest.text)))
		err = sfs_fail(EIO, "the attachment %s is missing or damaged", path);
	free(path);
	return err;
}

/* An attachment that cannot be read now may come back, with anything in it. */
bool sfs_graph_mask(struct sfs_message *message, const struct sfs_graph *graph,
		    const struct sfs_node *node)
{
	SFS_EACH (attachment, &message->attachments)
		if (load_stored_attachment(attachment, graph, node))
			sfs_buf_release(&attachment->data);
	return sfs_mask_message(message, graph->mask, NULL) || message->attachments.count;
}

int sfs_graph_load(struct sfs_message *out, const struct sfs_graph *graph,
		   const struct sfs_node *node)
{
	const int err = sfs_graph_load_plain(out, graph, node);

	if (!err && (node->item.flags & SFS_ITEM_MASKED))
		sfs_graph_mask(out, graph, node);
	return err;
}

int sfs_graph_load_attachment(struct sfs_attachment *attachment, const struct sfs_graph *graph,
			      const struct sfs_node *node)
{
	if (!(node->item.flags & SFS_ITEM_MASKED))
		return load_stored_attachment(attachment, graph, node);
	return attachment->data.len == attachment->size
		       ? 0
		       : sfs_fail(EIO, "an attachment is missing or damaged");
}

int sfs_graph_load_whole(struct sfs_message *out, const struct sfs_graph *graph,
			 const struct sfs_node *node)
{
	int err = sfs_graph_load(out, graph, node);

	SFS_EACH (attachment, &out->attachments)
		if (!err)
			err = sfs_graph_load_attachment(attachment, graph, node);
	if (err)
		sfs_message_release(out);
	return err;
}
