/* Keeps the history of sessions with a journal current while mounted, off the write path. */
#ifndef SFS_GIT_HISTORIAN_H
#define SFS_GIT_HISTORIAN_H

#include "core/base/worker.h"
#include "core/catalog/catalog.h"

/* Zeroed, it does nothing, and can be told and stopped all the same. */
struct sfs_historian {
	struct sfs_worker worker;
	struct sfs_catalog *catalog;
	void (*complain)(void *context, const char *subject, int err);
	void *context;
	bool is_failing; /* a lasting failure is reported once */
};

/* Does nothing if the store is read-only or the settings say so. */
int sfs_historian_start(struct sfs_historian *historian, struct sfs_catalog *catalog,
			void (*complain)(void *context, const char *subject, int err),
			void *context);

/* For the catalog's observer. */
void sfs_historian_tell(struct sfs_historian *historian, const struct sfs_row *row);
void sfs_historian_stop(struct sfs_historian *historian);

/* One run of its thread: catches up with each session that has changed since the last. */
int sfs_historian_catch_up(struct sfs_historian *historian);

#endif
