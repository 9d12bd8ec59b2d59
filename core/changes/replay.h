/* What the edits on a position's path add up to. A replay never changes once it is made. */
#ifndef SFS_CHANGES_REPLAY_H
#define SFS_CHANGES_REPLAY_H

#include "core/changes/deeds.h"

enum sfs_knowledge {
	SFS_UNRECORDED,
	SFS_EXISTING, /* and its text is not established */
	SFS_ABSENT,
	SFS_ESTABLISHED
};

/* A file at one moment. */
struct sfs_file_version {
	enum sfs_knowledge state;
	struct sfs_buf text;
};

/* Why the text that the last edit left is not established. */
enum sfs_loss {
	SFS_NEVER_RECORDED,
	SFS_DOES_NOT_FIT,
	SFS_NOT_STATED,
	SFS_NAME_TAKEN, /* a later file needs this name for a directory, or the other way round */
};

struct sfs_replayed {
	char *name;		       /* see place.h */
	struct sfs_file_version first; /* before the first edit whose outcome is established */
	struct sfs_file_version left;  /* by the last edit */
	enum sfs_loss loss;
	sfs_time time; /* of the last edit */

	/* Counts of calls. */
	unsigned edits, edits_before_first, unanswered;

	/* Counts of recorded texts that came while the replay had one: the same, and another. */
	unsigned confirmed, changed_outside;
};

struct sfs_replay {
	atomic_uint owners;
	SFS_ARRAY(struct sfs_replayed) files; /* in order of name */
};

/* The caller drops `*out`, which is NULL after a failure. Lock no card. */
int sfs_replay_make(struct sfs_replay **out, struct sfs_card *card, const struct sfs_state *state,
		    struct sfs_position at);
struct sfs_replay *sfs_replay_hold(struct sfs_replay *replay);
void sfs_replay_drop(struct sfs_replay *replay); /* accepts NULL */

static inline bool sfs_is_written(const struct sfs_replayed *file)
{
	return file->left.state == SFS_ESTABLISHED;
}

/* patch_file.c: adds changes.diff. */
int sfs_replay_add_patch(struct sfs_buf *out, const struct sfs_replay *replay);

#endif
