/* A sync with the keeping around it, since only what is kept in the store can be sent. */
#ifndef SFS_ACTIONS_EXCHANGE_H
#define SFS_ACTIONS_EXCHANGE_H

#include "core/sync/sync.h"

/*
 * Keeps what a mount would have kept by now, and does sfs_sync(). Both functions of `options` are
 * needed. `out->failed` also counts the sessions that could not be kept.
 */
int sfs_keep_and_sync(struct sfs_sync_report *out, const struct sfs_config *config,
		      const struct sfs_sync_options *options);

#endif
