/* Private to core/views: what a text is made of. */
#ifndef SFS_VIEWS_TEXT_PRIVATE_H
#define SFS_VIEWS_TEXT_PRIVATE_H

#include <pthread.h>

#include "core/views/text.h"

struct sfs_text_piece {
	uint64_t end;			     /* in the text, the dropped blank line counted */
	const struct sfs_node *first, *last; /* a run of messages, or NULL for literal bytes */
	bool is_chat;	 /* it is `first` alone, as a chat shows it; `last` is NULL */
	size_t bytes_at; /* where those start in `bytes` */
};

struct sfs_text {
	atomic_uint owners;
	struct sfs_graph *graph;
	enum sfs_style style;
	SFS_ARRAY(struct sfs_text_piece) pieces;
	struct sfs_buf bytes;
	uint64_t dropped, hash;

	/* For the whole of a path: its last message, which in a followed text is in `bytes`. */
	bool is_path, is_followed;
	sfs_id last_id;
	uint32_t last_n;
	uint64_t last_size, last_fingerprint;
	sfs_time settles; /* until when an agent may add to that message, or 0 */

	pthread_mutex_t lock; /* guards the message that the last read ended in the middle of */
	const struct sfs_node *split_node;
	struct sfs_buf split;

	/* Of a deferred text. The lock guards `bytes` until they are there. */
	sfs_load_fn load;
	void *source;
};

/* Makes a piece of what `bytes` has gained since `from`. */
void sfs_text_claim_bytes(struct sfs_text *text, size_t from);

/* Where the path up to `node`, which may be NULL, ends in the text of a path through it. */
uint64_t sfs_text_offset_after(const struct sfs_text *text, const struct sfs_node *node);

/* Of the path up to `node`, as far as the text's style shows it. */
uint64_t sfs_text_path_hash(const struct sfs_text *text, const struct sfs_node *node);

#endif
