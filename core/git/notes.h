/*
 * What a checkpoint knows of its directory beyond its tree. The notes end its commit's message, one
 * a line, with %XX in a path for `%`, a blank, and each byte that is not printable ASCII.
 */
#ifndef SFS_GIT_NOTES_H
#define SFS_GIT_NOTES_H

#include <sys/types.h>

#include "core/base/buf.h"

enum sfs_note_kind {
	SFS_NOTE_LEFT, /* it was there and was not saved, so a restore leaves it alone */

	/* A way back, the checkpoint that a restore makes first, has these too. */
	SFS_NOTE_ADDED,	    /* the restore added it, so going back removes it even if ignored */
	SFS_NOTE_FILE,	    /* the permissions of a file that the restore replaced or removed */
	SFS_NOTE_DIRECTORY, /* a directory that the restore could remove, before those within it */
};

struct sfs_note {
	enum sfs_note_kind kind;
	char *path;
	mode_t permissions; /* of the last two kinds */
};

enum sfs_checkpoint_kind {
	SFS_CHECKPOINT_UNNOTED, /* by the first release; it may lack files that git tracks */
	SFS_CHECKPOINT_OF_POSITION,
	SFS_CHECKPOINT_WAY_BACK,
};

/* Empty when zeroed. Owns the paths. */
struct sfs_notes {
	enum sfs_checkpoint_kind kind;
	struct sfs_note *items;
	size_t count, capacity;
};

void sfs_notes_add(struct sfs_notes *notes, enum sfs_note_kind kind, const char *path,
		   mode_t permissions);
void sfs_notes_release(struct sfs_notes *notes);

void sfs_notes_write(struct sfs_buf *out, const struct sfs_notes *notes);

/* Passes over the lines of `message` that are no notes. The paths are not checked. */
void sfs_notes_read(struct sfs_notes *out, struct sfs_str message);

#endif
