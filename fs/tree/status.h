#ifndef SFS_TREE_STATUS_H
#define SFS_TREE_STATUS_H

#include "core/search/search.h"

/* What status.json holds. `mount_point` may be NULL. The caller releases it. */
json_object *sfs_status(struct sfs_catalog *catalog, struct sfs_index *index,
			const char *mount_point);

#endif
