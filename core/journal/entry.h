/*
 * The frame of one line of a journal, which docs/journal.md describes:
 *
 *   {"sesfs":1,"clock":7,"prev":"<sum>",<members>,"sum":"<16 hex digits>"}
 *
 * The sum covers every byte before `,"sum"`. It shows that the line is whole, and is its identity.
 */
#ifndef SFS_JOURNAL_ENTRY_H
#define SFS_JOURNAL_ENTRY_H

#include "core/base/buf.h"

enum {
	SFS_JOURNAL_VERSION = 1,
	SFS_SUM_DIGITS = 16,
	SFS_STAMP_DIGITS = 16 /* of a source's stamp, in a keeping and in its manifest */
};

struct sfs_frame {
	uint64_t version;
	uint64_t clock; /* above that of every entry its writer had seen */
	uint64_t prev;	/* the last of those; 0 in the first line */
	uint64_t lost;	/* an entry that a repair found missing, or 0. It is written as a member */
	uint64_t sum;
};

/* Adds a whole line, LF included, and sets `frame->sum`. `members` has no braces around it. */
void sfs_entry_seal(struct sfs_buf *out, struct sfs_frame *frame, struct sfs_str members);

/* Whether `text` is exactly one whole entry. */
bool sfs_entry_open(struct sfs_str text, struct sfs_frame *out);

/* The version that `text` claims, whole or not; 0 if it claims none. */
uint64_t sfs_entry_version(struct sfs_str text);

/*
 * Takes the next piece off a line: all of it, unless damage to a line end has joined two entries.
 * Returns whether the piece is a whole entry.
 */
bool sfs_entry_take(struct sfs_str *line, struct sfs_str *piece, struct sfs_frame *out);

#endif
