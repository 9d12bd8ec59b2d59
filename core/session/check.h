/* Verifying what the store holds of a session. It trusts no cache. */
#ifndef SFS_SESSION_CHECK_H
#define SFS_SESSION_CHECK_H

#include "core/session/session.h"

/*
 * Adds what is damaged, missing, unreadable or on no branch to `out`, and changes nothing. Returns
 * how many entries are whole.
 */
uint64_t sfs_session_check(struct sfs_problems *out, const struct sfs_config *config,
			   const char *id);

/* Makes branches for the kept messages that are on none, and says how many those were. */
int sfs_session_rescue_lost(size_t *count, const struct sfs_config *config, const char *id);

#endif
