/* What the messages of both programs called kimi hold. */
#ifndef SFS_AGENTS_KIMI_PARTS_H
#define SFS_AGENTS_KIMI_PARTS_H

#include "core/agents/kimi/kimi.h"

/* `content` is a string, a part or a list of parts. Large media lie beside the log of `source`. */
void sfs_kimi_add_content(struct sfs_message *message, const struct sfs_source *source,
			  const json_object *content);
void sfs_kimi_add_to_prompt(struct sfs_prompt *prompt, const struct sfs_source *source,
			    const json_object *content);

/* Finds what the user said in `result`, then appends and releases it. */
void sfs_kimi_append_result(struct sfs_conversation *conversation, struct sfs_message *result);

/* Appends a whole reply or result in OpenAI's shape. `message` comes with its id, time and role. */
void sfs_kimi_append_flat(struct sfs_conversation *conversation, const struct sfs_source *source,
			  struct sfs_message message, const json_object *flat);

/* An id for a message that has only a time. Those of one millisecond differ by `index`. */
sfs_id sfs_kimi_id_at(sfs_time time, unsigned index);

#endif
