/*
 * A gauge notices, while a draft is still being written, that one message in it has passed
 * SFS_RECORD_MAX, so that the write itself can fail. It never counts more bytes than the journal
 * would store, and the journal checks again.
 */
#ifndef SFS_TREE_GAUGE_H
#define SFS_TREE_GAUGE_H

#include "fs/tree/types.h"

/* Zeroed at first, and again whenever text that it has seen is changed or taken away. */
struct sfs_gauge {
	size_t start;	/* of the first message that may still grow */
	size_t counted; /* the length of the text whose escapes are counted */
	size_t escapes; /* the bytes that JSON adds to it */
};

/* -EFBIG if `text`, all that a file of `type` has been given, holds a message past the limit. */
int sfs_gauge_check(struct sfs_gauge *gauge, const struct sfs_file_type *type, struct sfs_str text);

#endif
