/*
 * Tells, while a file is still being written, that one message in it has passed SFS_RECORD_MAX. It
 * counts no more than the journal would hold, and the journal has the last word.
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
