/*
 * Following the disk, and hearing of what changes. The catalog knows its subscribers (the mount,
 * the search index, the keeper, the history) only through this.
 *
 * A callback runs on whichever thread made or noticed the change, so several may run at once. The
 * catalog's own lock is free, but some card may be locked: a callback may ask for rows, and must
 * not lock a card, scan or wait. Anything slow belongs to the subscriber's worker.
 */
#ifndef SFS_CATALOG_LIVE_H
#define SFS_CATALOG_LIVE_H

#include "core/base/worker.h"
#include "core/catalog/catalog.h"

/* Any field may be NULL. */
struct sfs_subscriber {
	void *context;

	/* Started on subscribing, and ended by sfs_catalog_stop(). */
	struct sfs_worker *worker;

	/* A card's row has changed. Without this callback, each change wakes `worker`. */
	void (*changed)(void *context, struct sfs_card *card);

	/* This process has written to an agent's session for the first time, and so has kept it. */
	void (*kept_by_write)(void *context, struct sfs_card *card);

	/* Comes last: no worker runs, and the catalog still works. It may free `context`. */
	void (*closing)(void *context);
};

/* Call these three from the thread that opened the catalog. This fails only to start a worker. */
int sfs_catalog_subscribe(struct sfs_catalog *catalog, struct sfs_subscriber subscriber);

/*
 * Starts following a catalog opened with `is_live`, through inotify, and reading ahead. Waits up to
 * `patience` milliseconds for the latter, so that a small history is complete from the first look.
 */
int sfs_catalog_go_live(struct sfs_catalog *catalog, int64_t patience);

/* Ends those threads and every worker. No `changed` starts after that. Closing does this too. */
void sfs_catalog_stop(struct sfs_catalog *catalog);

#endif
