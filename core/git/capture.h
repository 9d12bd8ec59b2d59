/* A *capture* is a working directory as a git tree: no filter applied, and no link followed. */
#ifndef SFS_GIT_CAPTURE_H
#define SFS_GIT_CAPTURE_H

#include "core/git/notes.h"
#include "core/git/repo.h"
#include "core/git/reserved.h"

/* Something in the directory that the tree lacks. */
struct sfs_omission {
	char *path;
	char *cause; /* NULL if nobody would expect it there: it is ignored, or is .git */
};

/* Empty when zeroed. */
struct sfs_capture {
	git_oid tree;
	size_t files;
	SFS_ARRAY(struct sfs_omission) omissions;
	struct sfs_strings dirs;    /* that were entered, each before those within it */
	struct sfs_map modes;	    /* of those and of the files, by path */
	struct sfs_strings remotes; /* the omissions that turned out to be sync remotes */
	char *warning;		    /* as a worktree's, or NULL */
};

/*
 * A checkpoint that is about to replace the directory. What it has is taken even if ignored, and of
 * the rest, what it left out or its own .gitignore files ignore is left out too.
 */
struct sfs_successor {
	git_tree *tree;
	enum sfs_checkpoint_kind kind;
	struct sfs_map wanted; /* its paths, and the directories above them */
	struct sfs_map left;   /* the paths that it left out */
};

/* What to capture. Everything is borrowed. */
struct sfs_capture_job {
	const char *dir; /* a real path; a directory that does not exist is an empty one */
	const struct sfs_reserved *reserved;
	const struct sfs_successor *successor; /* or NULL */
};

/* Puts the objects into `repo`. */
int sfs_capture_take(struct sfs_capture *out, struct sfs_repo *repo,
		     const struct sfs_capture_job *job);
void sfs_capture_release(struct sfs_capture *capture);

/* False for a name that would leave its directory or reach into a repository. */
bool sfs_is_project_name(struct sfs_str name);

#endif
