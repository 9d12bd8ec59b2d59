/*
 * For agents that store flat messages, much as OpenAI's API takes them, beside a file of details.
 */
#ifndef SFS_AGENTS_FLAT_H
#define SFS_AGENTS_FLAT_H

#include "core/agents/agent.h"

/*
 * Fills the empty `out` from `role`, `content`, `tool_calls`, `tool_call_id` and `name`. An unknown
 * role gives injected text and a warning. Without a role, it notes the damage and returns false.
 */
bool sfs_flat_read(struct sfs_message *out, struct sfs_conversation *conversation,
		   const json_object *record);

/* Opens an object and adds those members, but for `tool_calls`. */
void sfs_flat_open(struct sfs_buf *out, const struct sfs_message *message);

/* Adds `tool_calls`, if there are any. `put` adds what follows the `id` of call `index`. */
void sfs_flat_put_calls(struct sfs_buf *out, const struct sfs_message *message,
			void (*put)(struct sfs_buf *out, const struct sfs_call *call,
				    size_t index));

/* Puts the text between `before` and `after`, unless it already holds `before`. */
void sfs_flat_wrap(struct sfs_message *message, const char *before, const char *after);

/*
 * Loads a JSON object that a session can be read without. NULL if it is absent or damaged; the
 * first reading of a conversation notes the damage. The caller releases it.
 */
json_object *sfs_flat_load_details(struct sfs_conversation *conversation, const char *path);

/*
 * Appends state that is kept outside the log, unless it is empty, and releases it. Its id is fixed,
 * so that the messages after it keep theirs when it changes.
 */
void sfs_flat_append_state(struct sfs_conversation *conversation, enum sfs_kind kind,
			   json_object *state);

/* Sets the title, or else the preview if it is cut from a prompt. Call it after the messages. */
void sfs_flat_offer_title(struct sfs_meta *meta, const char *title);

/* Takes the session's own times where they are known. */
void sfs_flat_note_times(struct sfs_meta *meta, sfs_time created, sfs_time updated);

/* Exports `dir`/meta.json and `dir`/messages.jsonl: both or neither, and never over others. */
int sfs_flat_write_folder(struct sfs_export *export, const char *dir, struct sfs_str details,
			  struct sfs_str log);

#endif
