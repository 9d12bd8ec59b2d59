/* What the text of a tool's output tells, since Codex records no flag for failure. */
#ifndef SFS_AGENTS_CODEX_OUTPUT_H
#define SFS_AGENTS_CODEX_OUTPUT_H

#include "core/reader/conversation.h"

/* Adds the blocks of a response item, but for those that are encrypted. */
void sfs_codex_add_content(struct sfs_message *message, const json_object *content);

/* Fills in the text and `is_error` of a result that has its role and its call's id. */
void sfs_codex_read_output(struct sfs_message *result, struct sfs_conversation *conversation,
			   const json_object *item);

#endif
