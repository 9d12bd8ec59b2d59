/* goose: rows of sessions/sessions.db, or before 1.10 a file of records for each session. */
#ifndef SFS_AGENTS_GOOSE_GOOSE_H
#define SFS_AGENTS_GOOSE_GOOSE_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_goose;

/* Turns goose's messages into ours. Ready when zeroed, and owns nothing after a flush. */
struct sfs_goose_reader {
	/* What goose hides from its user waits here: the rows after it tell what it is. */
	struct sfs_messages pending;

	sfs_id prompt;	       /* the latest */
	uint64_t prompt_words; /* a hash */
	bool is_answered;
};

/* `state` is the reader, and `record` a row of `messages` or a line of a file. */
void sfs_goose_read_message(void *state, struct sfs_conversation *conversation,
			    json_object *record);
void sfs_goose_flush(void *state, struct sfs_conversation *conversation);

#endif
