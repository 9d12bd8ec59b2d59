/*
 * A session's messages as a tree. Nodes never change and live as long as their graph, so the tip
 * of a path fixes all of it. One thread at a time adds; everything else is safe from any.
 */
#ifndef SFS_SESSION_GRAPH_H
#define SFS_SESSION_GRAPH_H

#include "core/base/file.h"
#include "core/base/map.h"
#include "core/message/item.h"
#include "core/secrets/mask.h"

/* Totals over the path up to and including a node. */
enum sfs_total {
	SFS_TEXT_BYTES,
	SFS_JSON_BYTES,
	SFS_TEXT_LINES,
	SFS_TOKENS,
	SFS_TOTALS
};

/* NULL is the empty path, and every function here takes it. */
struct sfs_node {
	struct sfs_item item;
	const struct sfs_node *parent;
	const struct sfs_node *jump; /* a farther ancestor, which makes every search logarithmic */

	/* The nearest node, at or above this one, that is a compaction or sets each of the rest. */
	const struct sfs_node *compaction, *settings, *prompt, *plan;

	uint64_t totals[SFS_TOTALS];
	uint64_t text_hash; /* of the path, as far as Markdown shows it */
	uint32_t details_hash;
	uint32_t depth;	 /* nodes on the path, from 1 */
	uint32_t n;	 /* messages on it, which leaves out nodes of state */
	uint32_t unsent; /* the number of its last unsent prompt, or 0 */
};

enum {
	SFS_NUMBER_WIDTH = 5 /* a message's number is padded to this in a file's name */
};

struct sfs_graph;

/*
 * Holds the files, any of which may be NULL; `parted` has the items that are SFS_ITEM_IN_PARTED.
 * `attachments` is the journal's directory of them. It starts with room for `expected` nodes.
 */
struct sfs_graph *sfs_graph_new(struct sfs_shared_fd *spool, struct sfs_shared_fd *parted,
				struct sfs_shared_fd *journal, const char *attachments,
				size_t expected);

/* An empty graph over the files of `plain`, which holds `mask`. */
struct sfs_graph *sfs_graph_new_masked(struct sfs_graph *plain, struct sfs_mask *mask);

struct sfs_graph *sfs_graph_hold(struct sfs_graph *graph);
void sfs_graph_drop(struct sfs_graph *graph);

/* A node with an id that is already there takes its place in later searches. */
SFS_NONNULL const struct sfs_node *
sfs_graph_add(struct sfs_graph *graph, const struct sfs_item *item, const struct sfs_node *parent);

/* The same, but `item` gives way to another version that has its id, and is not added twice. */
SFS_NONNULL const struct sfs_node *
sfs_graph_add_beside(struct sfs_graph *graph, struct sfs_item item, const struct sfs_node *parent);
const struct sfs_node *sfs_graph_find(struct sfs_graph *graph, sfs_id id);
size_t sfs_graph_size(struct sfs_graph *graph);

/* Reads a node's message into the empty `out`; `parent` is then the message before it. */
int sfs_graph_load(struct sfs_message *out, const struct sfs_graph *graph,
		   const struct sfs_node *node);
int sfs_graph_load_attachment(struct sfs_attachment *attachment, const struct sfs_graph *graph,
			      const struct sfs_node *node);
int sfs_graph_load_whole(struct sfs_message *out, const struct sfs_graph *graph,
			 const struct sfs_node *node); /* both */

/*
 * The two steps of loading from a masked graph: the message as it is stored; and masking it, with
 * its attachments. The second says whether that has to be done at each loading.
 */
int sfs_graph_load_plain(struct sfs_message *out, const struct sfs_graph *graph,
			 const struct sfs_node *node);
bool sfs_graph_mask(struct sfs_message *message, const struct sfs_graph *graph,
		    const struct sfs_node *node);

static inline uint32_t sfs_path_length(const struct sfs_node *tip)
{
	return tip ? tip->n : 0;
}

static inline uint64_t sfs_path_total(const struct sfs_node *tip, enum sfs_total total)
{
	return tip ? tip->totals[total] : 0;
}

static inline sfs_id sfs_node_id(const struct sfs_node *node)
{
	return node ? node->item.id : 0;
}

/* An id that a message shares with all its copies. */
static inline sfs_id sfs_node_identity(const struct sfs_node *node)
{
	return node->item.origin ? node->item.origin : node->item.id;
}

/* A hash that a message shares with its copies, until one of them is revised. */
static inline uint64_t sfs_node_wording(const struct sfs_node *node)
{
	return sfs_hash_number(node->item.fingerprint, sfs_node_identity(node));
}

const struct sfs_node *sfs_path_message(const struct sfs_node *tip, uint64_t n); /* or NULL */
const struct sfs_node *sfs_path_last(const struct sfs_node *tip); /* its last message */

/* The first node whose total is above `value`: the message that holds that byte or line. */
const struct sfs_node *sfs_path_seek(const struct sfs_node *tip, enum sfs_total total,
				     uint64_t value);

bool sfs_path_contains(const struct sfs_node *tip, const struct sfs_node *node);
const struct sfs_node *sfs_path_common(const struct sfs_node *a, const struct sfs_node *b);

/*
 * For going through many paths and meeting each node once. Notes in `visited` the nodes of the path
 * to `tip` that the path to `base` lacks, and gives the node above those that are new to it.
 */
const struct sfs_node *sfs_path_visit(struct sfs_map *visited, const struct sfs_node *base,
				      const struct sfs_node *tip);

/* Borrowed nodes. The holder frees `items`. */
SFS_NAMED_ARRAY(sfs_nodes, const struct sfs_node *);

/* Add the nodes after `above`, which is on the path, up to `tip`, oldest first. */
void sfs_path_nodes(struct sfs_nodes *out, const struct sfs_node *above,
		    const struct sfs_node *tip);
void sfs_path_messages(struct sfs_nodes *out, const struct sfs_node *above,
		       const struct sfs_node *tip);

/* The bytes that message `n` takes for its number, in its heading and its attachments' names. */
uint64_t sfs_numbering_len(uint32_t n, uint32_t attachments);

#endif
