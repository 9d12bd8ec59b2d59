/* What the repository around a working directory, if any, says about it. It is only ever read. */
#ifndef SFS_GIT_PROJECT_H
#define SFS_GIT_PROJECT_H

#include "core/base/map.h"
#include "core/git/ignore.h"

/* Empty when zeroed. */
struct sfs_project {
	char *prefix; /* from the repository's top to the directory: "" or "sub/dir/" */
	struct sfs_ignore
		rules;		/* from outside the directory, for paths that start with `prefix` */
	struct sfs_map tracked; /* paths from the directory, which no rule ignores */
};

/* `dir` is absolute and has no symlinks in it. */
void sfs_project_read(struct sfs_project *out, const char *dir);
void sfs_project_release(struct sfs_project *project);

/* Adds `path` and each directory above it to a set of paths. */
void sfs_mark_path(struct sfs_map *set, const char *path);

#endif
