/* insights.md: what was said since a fork that is worth carrying back. */
#ifndef SFS_CONTEXT_INSIGHTS_H
#define SFS_CONTEXT_INSIGHTS_H

#include "core/session/state.h"

int sfs_insights_write(struct sfs_buf *out, const struct sfs_state *state, struct sfs_position at);

#endif
