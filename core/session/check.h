/* Verifying what the store holds of a session. It trusts no cache, and changes nothing. */
#ifndef SFS_SESSION_CHECK_H
#define SFS_SESSION_CHECK_H

#include "core/session/session.h"

/* Adds what is damaged, missing or unreadable to `out`. Returns how many entries are whole. */
uint64_t sfs_session_check(struct sfs_problems *out, const struct sfs_config *config,
			   const char *id);

#endif
