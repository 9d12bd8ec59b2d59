/* Reads a file of any size one line at a time, splitting on LF alone. */
#ifndef SFS_BASE_LINES_H
#define SFS_BASE_LINES_H

#include "core/base/buf.h"

struct sfs_line {
	struct sfs_str text;  /* without the LF; valid until the next line is asked for */
	uint64_t offset, end; /* `end` is past the LF */
	bool terminated;      /* false for a last line that has no LF */
	bool too_long;	      /* past SFS_RECORD_MAX; `text` is then empty */
};

/* Set the first two fields and zero the rest. The descriptor stays the caller's. */
struct sfs_lines {
	int fd;
	uint64_t offset; /* of the next line */

	/* Optional, in place of `fd`: adds bytes from `offset` to `out`, and none at the end. */
	int (*read)(void *file, struct sfs_buf *out, uint64_t offset, size_t len);
	void *file;

	struct sfs_buf window;
	size_t start;
};

/* Returns 1 and a line, 0 at the end, or an error. */
int sfs_lines_next(struct sfs_lines *lines, struct sfs_line *out);
void sfs_lines_release(struct sfs_lines *lines);

#endif
