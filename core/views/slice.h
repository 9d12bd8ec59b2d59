/* A slice is the part of a path that a SPEC such as "chat,last-20" picks; see docs/tree.md. */
#ifndef SFS_VIEWS_SLICE_H
#define SFS_VIEWS_SLICE_H

#include "core/views/excerpt.h"
#include "core/views/text.h"

/* Both fail with -ENOENT if the SPEC does not parse, or names no ref. */

/* The file called `name`: a SPEC, and .md, .jsonl or .html. The caller drops `*out`. */
int sfs_slice(struct sfs_text **out, const struct sfs_origin *origin, const char *name);

/* Fills an excerpt that has been started. Without a SPEC it gets the whole path, state included. */
int sfs_slice_load(struct sfs_excerpt *excerpt, struct sfs_str spec);

/* What stands before the ending of a slice's name; `data` is NULL if it has no such ending. */
struct sfs_str sfs_slice_spec(const char *name);

#endif
