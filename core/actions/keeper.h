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

/*
 * Keeps what a mount would have kept by now. Returns how many of the agents' sessions that leaves.
 */
size_t sfs_catalog_keep_up(struct sfs_keep_result *out, struct sfs_catalog *catalog,
			   sfs_progress_fn progress, void *context);

/* Whether it is one of `ids`, or a subagent of one at any depth. */
bool sfs_card_descends(struct sfs_card *card, const struct sfs_strings *ids);

/* Whether the command line or the settings ask for every session to be kept. */
bool sfs_keeps_all(const struct sfs_config *config);

/* The rest is for the catalog. */

/* Follows every session that has a journal, and their subagents, unless the store is read-only. */
int sfs_keeper_start(struct sfs_catalog *catalog);
void sfs_keeper_stop(struct sfs_catalog *catalog);
void sfs_keeper_wake(struct sfs_catalog *catalog); /* needs the catalog's lock */

/* Before closing: keeps what is still due, and the subagents of what has just been written to. */
void sfs_keeper_finish(struct sfs_catalog *catalog);

/*
 * With the card's lock: reads the session from its kept copy, if the agent's file is gone or
 * behind, and adds the snapshots that have parted from what is shown.
 */
void sfs_card_follow_kept(struct sfs_card *card);

/* Whether a snapshot stands in for the agent's file, though it is not the latest any more. */
bool sfs_card_shows_stale_copy(const struct sfs_card *card);

/* Of those two conversations, in the cache of parsed sessions. */
uint64_t sfs_kept_key(const struct sfs_card *card);
uint64_t sfs_parted_key(const struct sfs_card *card);

#endif
