/* The worker that adds to the history of sessions with a journal, so that no write waits for it. */
#ifndef SFS_GIT_HISTORIAN_H
#define SFS_GIT_HISTORIAN_H

#include "core/catalog/live.h"

typedef void (*sfs_complaint_fn)(void *context, const char *subject, int err);

struct sfs_historian {
	struct sfs_catalog *catalog;
	sfs_complaint_fn complain;
	void *context;
	struct sfs_worker worker;
	bool is_failing; /* a lasting failure is reported once */
};

/* Subscribes one to the catalog, unless the store is read-only or the settings say not to. */
int sfs_historian_start(struct sfs_catalog *catalog, sfs_complaint_fn complain, void *context);

/* One run of its thread: catches up with each session that has changed since the last. */
int sfs_historian_catch_up(struct sfs_historian *historian);

#endif
