/* A working directory as a git tree: bytes as they are, with no filters, and no link followed. */
#ifndef SFS_GIT_SNAPSHOT_H
#define SFS_GIT_SNAPSHOT_H

#include "core/base/config.h"
#include "core/git/repo.h"

/* Something in the directory that the tree lacks. */
struct sfs_omission {
	char *path;
	char *cause; /* NULL if nobody would expect it there: it is ignored, or is .git */
};

/* Empty when zeroed. */
struct sfs_snapshot {
	git_oid tree;
	size_t files;
	SFS_ARRAY(struct sfs_omission) omissions;
};

/*
 * A checkpoint that is about to replace the directory. What it has is taken even if ignored, and of
 * the rest, what its own .gitignore files ignore is left out too.
 */
struct sfs_successor {
	git_tree *tree;
	struct sfs_map paths; /* of the tree, from sfs_mark_path() */
};

/*
 * Puts the objects into `repo`. A directory that does not exist is an empty one. `successor` may be
 * NULL.
 */
int sfs_snapshot_take(struct sfs_snapshot *out, struct sfs_repo *repo,
		      const struct sfs_config *config, const char *dir,
		      const struct sfs_successor *successor);
void sfs_snapshot_release(struct sfs_snapshot *snapshot);

/* False for a name that would leave its directory or reach into a repository. */
bool sfs_is_project_name(struct sfs_str name);

#endif
