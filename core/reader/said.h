/* For an agent that records a typed command only inside what it made of it, and for answers. */
#ifndef SFS_READER_SAID_H
#define SFS_READER_SAID_H

#include "core/reader/conversation.h"

struct sfs_typed_command {
	const char *lead;	/* such as "!" or "/" */
	struct sfs_str words;	/* what was typed after it */
	struct sfs_str outcome; /* the program's: a command's output, or its expansion */
	bool failed;
};

/*
 * sfs_conversation_append() for the message that holds `command`, which may borrow from it. It
 * becomes a prompt with the attachments, and then the outcome as injected text. The last of these
 * keeps the id.
 */
sfs_id sfs_conversation_append_command(struct sfs_conversation *conversation,
				       struct sfs_message *message,
				       const struct sfs_typed_command *command);

/* Marks a finished result as an error, as a correction (see corrections.h). */
void sfs_result_mark_failed(struct sfs_conversation *conversation, struct sfs_message *result);

/* Adds each string in `answers`, at any depth, to `said`, less any `label` that it starts with. */
void sfs_result_add_answers(struct sfs_message *result, const json_object *answers,
			    const char *label);

/* The same for a result that is the JSON text {"answers":…}. */
void sfs_result_find_answers(struct sfs_message *result, const char *label);

#endif
