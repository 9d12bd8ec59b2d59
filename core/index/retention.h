/* Which sessions have been used, and which the retention settings no longer want. */
#ifndef SFS_INDEX_RETENTION_H
#define SFS_INDEX_RETENTION_H

#include "core/index/catalog.h"

/* Records a resume, outside the journal, so that it neither keeps the session nor reorders it. */
int sfs_note_resumed(const struct sfs_config *config, const char *id);

#endif
