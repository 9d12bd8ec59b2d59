/*
 * A project is a repository, with its subdirectories and worktrees. It is called by the last part
 * of its directory, and by more only to tell two apart.
 */
#ifndef SFS_CATALOG_PROJECTS_H
#define SFS_CATALOG_PROJECTS_H

#include "core/catalog/catalog.h"

/* Empty when zeroed. Each table owns its values. */
struct sfs_projects {
	struct sfs_map dirs;  /* by working directory */
	struct sfs_map names; /* by one of those */
	struct sfs_map
		former_names; /* by working directory: its own, as the first release named it */
	struct sfs_projects
		*plain; /* of masked rows: the same of their plain summaries; else NULL */
};

/* Looks at the disk, once for each working directory. */
void sfs_projects_find(struct sfs_projects *out, const struct sfs_rows *rows);
void sfs_projects_release(struct sfs_projects *projects);

/* These take a session's working directory, or NULL, and may give NULL. */
const char *sfs_project_name(const struct sfs_projects *projects, const char *cwd);
const char *sfs_project_dir(const struct sfs_projects *projects, const char *cwd);
const char *sfs_project_former_name(const struct sfs_projects *projects, const char *cwd);

char *sfs_project_short_name(const char *dir); /* as if there were no other; the caller frees it */

/* Whether `wanted` is any of those three, or `cwd`, or the last part of a directory, in any case.
 */
bool sfs_project_is(const struct sfs_projects *projects, const char *cwd, const char *wanted);

#endif
