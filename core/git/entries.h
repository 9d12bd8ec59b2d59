/* Named git objects: a tree's entries, or refs. A zero id is nothing, or an empty tree. */
#ifndef SFS_GIT_ENTRIES_H
#define SFS_GIT_ENTRIES_H

#include "core/git/repo.h"

struct sfs_git_entry {
	char *path;
	git_oid oid;
	git_filemode_t mode;
};

/* Empty when zeroed. Owns the paths. */
SFS_NAMED_ARRAY(sfs_git_entries, struct sfs_git_entry);

void sfs_git_entries_add(struct sfs_git_entries *entries, const char *path, const git_oid *oid,
			 git_filemode_t mode);
void sfs_git_entries_release(struct sfs_git_entries *entries);

/* Needs them sorted, as the next function leaves them. */
const struct sfs_git_entry *sfs_git_entries_find(const struct sfs_git_entries *entries,
						 const char *path);
void sfs_git_entries_sort(struct sfs_git_entries *entries);

/* Adds the entries of one tree. */
int sfs_git_entries_read(struct sfs_git_entries *out, struct sfs_repo *repo, const git_oid *oid);

/* Adds the tree that has these entries, but for those with a zero id. Reorders `level`. */
int sfs_git_entries_write(git_oid *out, struct sfs_repo *repo, struct sfs_git_entries *level);

/* Gives the mode of a file in `dir` ("" or "sub/"), or 0. Adds its bytes to `out`, if not NULL. */
git_filemode_t sfs_git_tree_file(struct sfs_buf *out, const git_tree *tree, const char *dir,
				 const char *name);

#endif
