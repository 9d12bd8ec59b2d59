/*
 * One change to a session: messages and register writes that reach the journal together or not at
 * all. The first failure sticks, and sfs_change_end() reports it, so the steps need no checks.
 */
#ifndef SFS_SESSION_CHANGE_H
#define SFS_SESSION_CHANGE_H

#include "core/session/session.h"

struct sfs_change {
	struct sfs_session *session;
	struct sfs_state *state; /* held: the session as the change found it */
	const char *what;	 /* a word for log.txt */
	const char *saved_to;	 /* set while adding the messages of a save: the branch's key */
	sfs_time now;
	int err;
	const struct sfs_head *spared; /* another machine's write, which is not to be replaced */

	json_object *writes; /* register to value */
	struct sfs_buf held; /* the newest message, which shares the commit's line */
	bool held_revises;   /* that message replaces one in the journal */
	bool started;
	struct sfs_map parents; /* of the messages added so far, by id */
};

/* Locks the journal and refreshes the session. Call sfs_change_end() whatever it returns. */
int sfs_change_begin(struct sfs_change *change, struct sfs_session *session, const char *what);

/* Commits, unless `err` or an earlier step failed, or there is nothing to write. */
int sfs_change_end(struct sfs_change *change, int err);

/* Writes the register GROUP/NAME, and takes `value` over. */
void sfs_change_set(struct sfs_change *change, const char *group, const char *name,
		    json_object *value);

/* Copies into the journal whatever only the agent's file has of the path to `node`. */
void sfs_change_adopt(struct sfs_change *change, const struct sfs_node *node);

/* Adopts `node` again, if the agent has raised its usage since the journal took it. */
void sfs_change_update_usage(struct sfs_change *change, const struct sfs_node *node);

/*
 * Adds `message` under its `parent`, which the journal must hold, and returns its id. An id is made
 * up if it has none. If the journal has that id under that parent, the message replaces it; a
 * change can do so once. `edits` is the message it was edited from, or 0.
 */
sfs_id sfs_change_add(struct sfs_change *change, struct sfs_message *message, sfs_id edits);

/* Adds a copy of `node` under `parent`, and returns its id, which is `id` unless that is taken. */
sfs_id sfs_change_copy(struct sfs_change *change, const struct sfs_node *node, sfs_id parent,
		       sfs_id id);

/* Starts the journal of a session made here. `about` needs no id or agent. */
void sfs_change_create(struct sfs_change *change, const struct sfs_meta *about);

#endif
