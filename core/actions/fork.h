/* Forking a session at a position. Hold no card's lock. */
#ifndef SFS_ACTIONS_FORK_H
#define SFS_ACTIONS_FORK_H

#include "core/catalog/catalog.h"

/* Makes a branch or a bookmark there. */
int sfs_fork_ref(struct sfs_card *card, const char *position, const char *name, bool bookmark);

/* Makes a new session of the path that ends there, and gives its card. `reason` may be NULL. */
int sfs_fork_session(struct sfs_card **out, struct sfs_card *card, const char *position,
		     const char *name, const char *reason);

#endif
