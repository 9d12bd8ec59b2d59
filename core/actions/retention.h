/* Which sessions have been used, and which the retention settings no longer want. */
#ifndef SFS_ACTIONS_RETENTION_H
#define SFS_ACTIONS_RETENTION_H

#include "core/catalog/catalog.h"

/* Records a resume, outside the journal, so that it neither keeps the session nor reorders it. */
int sfs_note_resumed(const struct sfs_config *config, const char *id);

struct sfs_expired {
	const struct sfs_row *row;
	const char *setting; /* the one whose limit it has passed */
};

struct sfs_expiry {
	struct sfs_expired *items;
	size_t count, capacity;
};

bool sfs_has_retention(const struct sfs_config *config);

/* Adds those of `rows` that are due for the trash, the most recently used first. */
void sfs_find_expired(struct sfs_expiry *out, const struct sfs_config *config,
		      const struct sfs_rows *rows);

/* Adds the paths of the temporary files in the store that were abandoned long ago. */
void sfs_find_stale_files(struct sfs_strings *out, const struct sfs_config *config);

#endif
