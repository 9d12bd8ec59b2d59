/*
 * What a repository says of its working tree: which files it tracks, and which it ignores. The
 * user's git is asked, since libgit2 opens neither every repository nor every index. git only
 * reads, and no setting makes it run a program.
 */
#ifndef SFS_GIT_WORKTREE_H
#define SFS_GIT_WORKTREE_H

#include "core/base/buf.h"
#include "core/base/map.h"
#include "core/git/ignore.h"
#include "core/message/meta.h"

/* Empty when zeroed. Its paths start at one directory, the origin, at or above its top. */
struct sfs_worktree {
	bool has_repository;
	struct sfs_ignore rules; /* from its settings; a walk adds those of .gitignore files */
	struct sfs_map tracked;	 /* files and submodules */
	struct sfs_map tracked_dirs;
	char *warning; /* for the user, if the rules ignore the directory that was asked about */
};

/* Whether `.git` in the open directory `dir` is meant as a repository, sound or not. */
bool sfs_holds_repository(int dir);

/*
 * Reads the repository whose top is `top`, at `prefix` from the origin: "" or "sub/dir/". Release
 * `out` whatever is returned.
 */
int sfs_worktree_read(struct sfs_worktree *out, const char *top, const char *prefix);

/*
 * The same for the repository around the real path `dir`, if any, with the .gitignore files above
 * `dir`. Its top is the origin, and `prefix` gains the path from there to `dir`.
 */
int sfs_worktree_find(struct sfs_worktree *out, struct sfs_buf *prefix, const char *dir);
void sfs_worktree_release(struct sfs_worktree *worktree);

/* Adds each directory above `path` to a set of paths. */
void sfs_mark_parents(struct sfs_map *set, const char *path);

/* Sets `git_branch` and `git_commit` if `meta->cwd` is in a repository. */
void sfs_describe_workdir(struct sfs_meta *meta);

#endif
