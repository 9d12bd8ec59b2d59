/* Writing flat messages, much as OpenAI's API takes them. */
#ifndef SFS_EXPORT_FLAT_H
#define SFS_EXPORT_FLAT_H

#include "core/export/export.h"

/* Opens an object and adds `role`, `content`, `tool_call_id` and `name`. */
void sfs_flat_open(struct sfs_buf *out, const struct sfs_message *message);

/* Adds `tool_calls`, if there are any. `put` adds each as an element. */
void sfs_flat_put_calls(struct sfs_buf *out, const struct sfs_message *message,
			void (*put)(struct sfs_buf *out, const struct sfs_call *call,
				    size_t index));

/* Puts the text between `before` and `after`, unless it already holds `before`. */
void sfs_flat_wrap(struct sfs_message *message, const char *before, const char *after);

/* Exports `dir`/meta.json and `dir`/messages.jsonl: both or neither, and never over others.
 * Frees `dir`. */
int sfs_flat_write_folder(struct sfs_export *export, char *dir);

#endif
