/* A fork that is a session of its own. */
#ifndef SFS_CONTEXT_SPAWN_H
#define SFS_CONTEXT_SPAWN_H

#include "core/session/session.h"

/*
 * Makes the unused `session` a copy of the path to `tip` in `parent`, ids, plan and settings
 * included but consent left out, in one change. `reason` may be NULL.
 */
int sfs_session_spawn(struct sfs_session *session, const struct sfs_state *parent,
		      const struct sfs_node *tip, const char *name, const char *reason);

#endif
