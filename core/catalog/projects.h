/* A project is called by the last part of its directory, and by more only to tell two apart. */
#ifndef SFS_CATALOG_PROJECTS_H
#define SFS_CATALOG_PROJECTS_H

#include "core/catalog/catalog.h"

/* Empty when zeroed. The holder releases `names`, which owns its values. */
struct sfs_projects {
	struct sfs_map names; /* by directory */
};

void sfs_projects_find(struct sfs_projects *out, const struct sfs_rows *rows);
const char *sfs_project_name(const struct sfs_projects *projects, const char *cwd); /* or NULL */

#endif
