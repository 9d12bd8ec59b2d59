/*
 * Where the text of an agent's messages waits, parsed, so that none of it stays in memory.
 * A spool only grows: a revised message is written again, and readers of the old one go on.
 */
#ifndef SFS_READER_SPOOL_H
#define SFS_READER_SPOOL_H

#include "core/base/file.h"
#include "core/message/item.h"

struct sfs_spool {
	struct sfs_shared_fd *file; /* held; with NULL, everything stays in `pending` */
	uint64_t written;
	struct sfs_buf pending;
	int err; /* the first failure to write, which sfs_spool_flush() reports */
};

/* Sets the item's offset and length, and the offsets of attachments that are new. */
void sfs_spool_add(struct sfs_spool *spool, struct sfs_item *item, struct sfs_message *message);
int sfs_spool_flush(struct sfs_spool *spool);

/* Reads a message, flushed or not, into the empty `out`, but not its attachments' bytes. */
int sfs_spool_get(struct sfs_message *out, const struct sfs_spool *spool,
		  const struct sfs_item *item);

/* The same from a flushed spool's file. Safe from any thread. */
int sfs_spool_load(struct sfs_message *out, int fd, const struct sfs_item *item);
int sfs_spool_load_attachment(struct sfs_attachment *attachment, int fd);

void sfs_spool_release(struct sfs_spool *spool);

#endif
