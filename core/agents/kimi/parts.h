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

/* One request to the model, whose reply comes in several records. Zeroed at first. */
struct sfs_kimi_step {
	sfs_id id;		  /* of its reply */
	struct sfs_message reply; /* while records are joining it; else empty */
};

/* The reply, to add to. It is in the conversation as it stands only after it is stored. */
struct sfs_message *sfs_kimi_step_open(struct sfs_kimi_step *step,
				       struct sfs_conversation *conversation, sfs_time time);
void sfs_kimi_step_store(struct sfs_kimi_step *step, struct sfs_conversation *conversation);

/* An id for a message that has only a time. Those of one millisecond differ by `index`. */
sfs_id sfs_kimi_id_at(sfs_time time, unsigned index);

#endif
