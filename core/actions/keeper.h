/* Keeping sessions with their subagents: on request, and on a thread of a mount's. */
#ifndef SFS_ACTIONS_KEEPER_H
#define SFS_ACTIONS_KEEPER_H

#include "core/catalog/catalog.h"

/* Empty when zeroed. */
struct sfs_keep_result {
	size_t sessions, subagents;
	struct sfs_strings failures; /* "ID: cause" */
	struct sfs_strings replaced; /* a sentence for each damaged file, which the user must see */
};

void sfs_keep_result_release(struct sfs_keep_result *result);

/* Keeps the sessions `ids`, or all if that is NULL, on all cores. `progress` may be NULL. */
void sfs_catalog_keep(struct sfs_keep_result *out, struct sfs_catalog *catalog,
		      const struct sfs_strings *ids, sfs_progress_fn progress, void *context);

/* Keeps what a mount would have by now. Returns how many of the agents' sessions stay unkept. */
size_t sfs_catalog_keep_up(struct sfs_keep_result *out, struct sfs_catalog *catalog,
			   sfs_progress_fn progress, void *context);

/* Whether the command line or the settings ask for every session to be kept. */
bool sfs_keeps_all(const struct sfs_config *config);

/*
 * A write keeps only its own session. After this, closing the catalog keeps the subagents of those
 * sessions too. Whoever may write calls this or the next.
 */
void sfs_keep_subagents_at_close(struct sfs_catalog *catalog);

/*
 * Subscribes a worker that keeps each session with a journal, and its subagents, as they change.
 * Closing the catalog keeps what is still due. Does nothing if the store is read-only.
 */
int sfs_keeper_start(struct sfs_catalog *catalog);

#endif
