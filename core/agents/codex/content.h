/* What the content of a response item holds, and what its text tells. */
#ifndef SFS_AGENTS_CODEX_CONTENT_H
#define SFS_AGENTS_CODEX_CONTENT_H

#include "core/reader/said.h"

/* Adds the blocks of a response item, but for those that are encrypted. */
void sfs_codex_add_content(struct sfs_message *message, const json_object *content);

/* Whether a block only opens or closes an image. */
bool sfs_codex_is_image_frame(struct sfs_str text);

/* The oldest headers name no directory, but the context that follows them does. */
void sfs_codex_note_directory(struct sfs_meta *meta, struct sfs_str text);

/* It borrows from `text`, and has no `words` unless that records a command that the user ran. */
struct sfs_typed_command sfs_codex_find_shell_command(struct sfs_str text);

/* Fills in the text and `is_error` of a result that has its role and its call's id. */
void sfs_codex_read_output(struct sfs_message *result, struct sfs_conversation *conversation,
			   const json_object *item);

#endif
