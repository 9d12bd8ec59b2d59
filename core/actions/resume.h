/*
 * Starting an agent at a position. At the end of the agent's own session, it goes on in that
 * session; from anywhere else, the position is first exported as a new one, which serves until it
 * has had a turn. No shell is involved.
 */
#ifndef SFS_ACTIONS_RESUME_H
#define SFS_ACTIONS_RESUME_H

#include "core/actions/outgoing.h"

/* Open `from`, set `agent` and zero the rest. It owns its fields. */
struct sfs_resumption {
	struct sfs_outgoing from;
	const struct sfs_agent *agent;

	struct sfs_outgoing earlier; /* the export that an earlier resume wrote */
	char *cwd, *root;
	char *program; /* its absolute path, or NULL if it is not installed */
	struct sfs_launch launch;
	bool has_moved;		    /* its directory has, by the settings */
	struct sfs_strings remarks; /* sentences that the user must see, even after a failure */
};

/*
 * Fills in the rest, exports if need be, and notes the use for `sesfs clean`. `cwd` is absolute, or
 * NULL for the session's own directory. With `will_exec`, the agent must be installed.
 */
int sfs_resumption_plan(struct sfs_resumption *self, const char *cwd, bool will_exec);

/* Becomes the agent, and returns only with an error. The catalog may be closed by then. */
int sfs_resumption_exec(struct sfs_resumption *self);
void sfs_resumption_release(struct sfs_resumption *self);

#endif
