/* Messages that an agent records in pieces: a prompt in blocks, and a reply in several records. */
#ifndef SFS_READER_PIECES_H
#define SFS_READER_PIECES_H

#include "core/reader/typed.h"

/* What is sent as one message of the user's. Set the id and the time in `message`. */
struct sfs_prompt {
	struct sfs_message message;
	struct sfs_buf context; /* what the program put around the typed words */
};

/* An empty one. It is injected unless `is_typed`, and also if it follows a subagent's task. */
struct sfs_prompt sfs_prompt_new(const struct sfs_conversation *conversation, bool is_typed);

/* Adds the text of one block. Each block can open with a wrapper. */
void sfs_prompt_add(struct sfs_prompt *prompt, struct sfs_str text,
		    const struct sfs_wrapper *wrappers);

/* Appends the context and then the message, each unless it is empty, and releases `prompt`. */
void sfs_prompt_append(struct sfs_conversation *conversation, struct sfs_prompt *prompt);

/* Releases `message` either way. Gives its id, or 0 if it was empty. */
sfs_id sfs_append_unless_empty(struct sfs_conversation *conversation, struct sfs_message *message);

/* Appends a command that the user ran in the agent's shell, as "!command". */
void sfs_append_shell_command(struct sfs_conversation *conversation, struct sfs_str command,
			      sfs_id id, sfs_time time);

/* Appends a compaction without a summary, which empties the context. */
void sfs_append_clearing(struct sfs_conversation *conversation, sfs_id id, sfs_time time);

/* Fills the empty `out` with the reply `id` if the conversation has it, and else starts it. */
void sfs_reply_open(struct sfs_message *out, struct sfs_conversation *conversation, sfs_id id);

/*
 * Revises or appends an opened reply, and releases it. A new one that is empty is dropped, and
 * then the result is 0; else it is the reply's id.
 */
sfs_id sfs_reply_store(struct sfs_conversation *conversation, struct sfs_message *reply);

#endif
