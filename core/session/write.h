/*
 * Writing messages. No close of a file is known to be the last, so each close commits all that the
 * file has been given so far, in place of the commit before it and under the same ids.
 */
#ifndef SFS_SESSION_WRITE_H
#define SFS_SESSION_WRITE_H

#include "core/session/land.h"

/* What the last commit of one open file did, for the next to replace. Empty when zeroed. */
struct sfs_prior_write {
	/* Of an append. */
	SFS_ARRAY(sfs_id) ids;
	char *branch; /* the key of the one that took the messages */

	/* Of a save. */
	uint64_t seed;
	sfs_time time; /* of its first commit */
	struct sfs_state *before;
	json_object *undo; /* each register's old value; for a plan or settings, the old file */
	uint64_t digest;   /* of the journal afterwards */
};

void sfs_prior_write_release(struct sfs_prior_write *prior);

/* Appends messages or state. They stay the caller's, and get their ids. `prior` may be NULL. */
int sfs_session_append(struct sfs_session *session, const char *position,
		       struct sfs_messages *messages, struct sfs_prior_write *prior);

/* The same as a step of a larger change. */
int sfs_change_append(struct sfs_change *change, const char *position,
		      struct sfs_messages *messages);

/* The node that an append at `origin` would follow: its tip, or that of its edit-N. */
const struct sfs_node *sfs_append_tip(const struct sfs_change *change, struct sfs_position origin);

/* One message of a saved file: `node` untouched, `message` new, or `node` edited into `message`. */
struct sfs_step {
	const struct sfs_node *node;
	struct sfs_message *message; /* owned */
};

SFS_NAMED_ARRAY(sfs_steps, struct sfs_step);

/* Takes over what `message` holds, if it is not NULL. */
void sfs_steps_add(struct sfs_steps *steps, const struct sfs_node *node,
		   struct sfs_message *message);
void sfs_steps_release(struct sfs_steps *steps);

/* Turns the saved text into the whole new path, given the present one. */
typedef int (*sfs_planner)(struct sfs_steps *out, const struct sfs_state *state,
			   const struct sfs_node *tip, const void *saved);

/* Unchanged: nothing. Added at the end: append. Otherwise: fork at the first change. */
int sfs_session_save(struct sfs_session *session, const char *position, const char *file,
		     sfs_planner plan, const void *saved, struct sfs_prior_write *prior);

#endif
