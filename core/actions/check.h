/* Verifying and repairing the whole store. It needs no catalog, and trusts no cache. */
#ifndef SFS_ACTIONS_CHECK_H
#define SFS_ACTIONS_CHECK_H

#include "core/catalog/catalog.h"

/* Set the first five fields and zero the rest. */
struct sfs_store_check {
	bool repairs;
	/* Is told of each problem, and of each repair. `line` is 0 for a whole file. */
	void (*report)(const char *path, uint64_t line, const char *sentence);
	void (*repair_failed)(int err);
	sfs_progress_fn progress;
	void *context; /* for `progress` */

	size_t journals, damaged; /* the second counts those that still have a problem */
	uint64_t entries;
};

/* Damage is counted, and is no failure. -ENOENT if the store has never held a session. */
int sfs_check_store(struct sfs_store_check *check, const struct sfs_config *config);

/* The path of a journal that a writer has locked now, for the caller to free; or NULL. */
char *sfs_find_locked_journal(const char *store);

#endif
