#ifndef SFS_TREE_STATUS_H
#define SFS_TREE_STATUS_H

#include "core/catalog/catalog.h"

/* What status.json holds. `mount_point` may be NULL. The caller releases it. */
json_object *sfs_status(struct sfs_catalog *catalog, const char *mount_point);

#endif
