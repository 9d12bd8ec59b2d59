/*
 * Putting a working directory back as a checkpoint has it. A restore replaces or removes only what
 * it has just saved in a checkpoint of the present, and follows no symlink below the directory.
 */
#ifndef SFS_GIT_RESTORE_H
#define SFS_GIT_RESTORE_H

#include "core/git/checkpoint.h"

enum sfs_restore_action {
	SFS_RESTORE_ADD,
	SFS_RESTORE_CHANGE,
	SFS_RESTORE_REMOVE
};

struct sfs_restore_step {
	enum sfs_restore_action action;
	char *path;
	git_oid blob;
	git_filemode_t mode;
	const struct sfs_note *note; /* with its permissions, if the checkpoint is a way back */
};

/* Empty when zeroed. Until it is closed, other checkpoints wait. */
struct sfs_restore {
	SFS_ARRAY(struct sfs_restore_step) steps;
	git_oid commit;				    /* the one being restored */
	struct sfs_notes notes;			    /* of that one */
	SFS_ARRAY(const struct sfs_note *) dirs;    /* of those, the directories to put back */
	SFS_ARRAY(struct sfs_omission) passed_over; /* reserved places that it holds files of */
	struct sfs_capture present;

	const struct sfs_site *site; /* borrowed */
	struct sfs_repo *repo;
};

/*
 * Works out the steps to the nearest checkpoint of `site`, or to the one that `name` starts if that
 * is not NULL, and fails if any could not be taken safely. Close `out` whatever is returned.
 */
int sfs_restore_plan(struct sfs_restore *out, const struct sfs_site *site, const char *name);

/*
 * Checkpoints the present as a way back, for no position, then takes the steps. `*saved` is that
 * checkpoint, and stays zero if the failure came before anything was changed.
 */
int sfs_restore_apply(git_oid *saved, const struct sfs_restore *restore);

/* Adds the notes that let a checkpoint of the present undo exactly these steps. */
void sfs_restore_note_way_back(struct sfs_notes *out, const struct sfs_restore *restore);
void sfs_restore_close(struct sfs_restore *restore);

#endif
