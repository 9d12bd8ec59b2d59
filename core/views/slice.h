/* A slice is the part of a path that a SPEC such as "chat,last-20" picks; see docs/tree.md. */
#ifndef SFS_VIEWS_SLICE_H
#define SFS_VIEWS_SLICE_H

#include "core/session/state.h"
#include "core/views/text.h"

/* -ENOENT if `spec` does not parse, or names no ref. The caller drops `*out`. */
int sfs_slice(struct sfs_text **out, const struct sfs_state *state, const struct sfs_node *tip,
	      struct sfs_str spec, enum sfs_style style);

#endif
