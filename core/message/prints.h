/*
 * A print stands for one line of a file, less what formatters change: blanks, commas, semicolons
 * and the kind of quote. Blame compares prints, so the index needs no text.
 */
#ifndef SFS_MESSAGE_PRINTS_H
#define SFS_MESSAGE_PRINTS_H

#include "core/base/str.h"

/* One of length 0 is a break: the lines on its two sides were not neighbours. */
struct sfs_print {
	uint32_t hash;
	uint16_t len;
	uint16_t is_new; /* an edit brought it */
};

/* The holder frees `items`. */
SFS_NAMED_ARRAY(sfs_prints, struct sfs_print);

struct sfs_print sfs_print_of(struct sfs_str line); /* of length 0 for a blank line */

/* The print that the two would have as one line. */
struct sfs_print sfs_print_join(struct sfs_print first, struct sfs_print second);

static inline uint64_t sfs_print_key(struct sfs_print print)
{
	return ((uint64_t)print.len << 32 | print.hash) + 1;
}

/* Adds a print for each line that is not blank, and then a break. */
void sfs_prints_add(struct sfs_prints *out, struct sfs_str text);

/* Adds the lines of `after` that `before` lacks, in any place, and a few neighbours of each. */
void sfs_prints_add_new(struct sfs_prints *out, const struct sfs_prints *before,
			const struct sfs_prints *after);

/* For the cache: the prints as they lie in memory, and back in place of those that `out` has. */
static inline struct sfs_str sfs_prints_bytes(const struct sfs_prints *prints)
{
	return (struct sfs_str){ (const char *)prints->items,
				 prints->count * sizeof(*prints->items) };
}

void sfs_prints_load(struct sfs_prints *out, struct sfs_str bytes);

#endif
