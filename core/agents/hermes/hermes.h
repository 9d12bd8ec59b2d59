/* Hermes Agent: rows of state.db, or in older releases a file for each session. */
#ifndef SFS_AGENTS_HERMES_HERMES_H
#define SFS_AGENTS_HERMES_HERMES_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_hermes;

/* Turns Hermes's messages into ours. Ready when zeroed. */
struct sfs_hermes_reader {
	struct sfs_map last_rows; /* by a message's key: what sfs_hermes_survey() found */
	struct sfs_map retired;	  /* by key: the messages whose rows have left the context */
	sfs_id undone_tip;	  /* while rows that were undone follow each other */
	sfs_id summary;		  /* the latest, until what it retains is known */
};

/* Takes each of a session's rows before the first is read: a message's last copy has its fate. */
void sfs_hermes_survey(struct sfs_hermes_reader *reader, const json_object *row);

/* `state` is the reader, and `record` a row of `messages` or a message from a file. */
void sfs_hermes_read_message(void *state, struct sfs_conversation *conversation,
			     json_object *record);
void sfs_hermes_release(void *state);

/* Appends and releases `message`, with what a person typed in it told from the rest. */
void sfs_hermes_append(struct sfs_conversation *conversation, struct sfs_message *message);

#endif
