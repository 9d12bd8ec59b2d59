/* Reading flat messages, much as OpenAI's API takes them, and a file of details beside them. */
#ifndef SFS_READER_FLAT_H
#define SFS_READER_FLAT_H

#include "core/reader/conversation.h"

/*
 * Fills the empty `out` from `role`, `content`, `tool_calls`, `tool_call_id` and `name`. An unknown
 * role gives injected text and a warning. Without a role, it notes the damage and returns false.
 */
bool sfs_flat_read(struct sfs_message *out, struct sfs_conversation *conversation,
		   const json_object *record);

/* Loads a whole session, whose member "messages" must be a list. The caller releases it. */
int sfs_flat_load_session(json_object **out, struct sfs_conversation *conversation,
			  const char *path);

/*
 * Loads a JSON object that a session can be read without, from sfs_path_beside(). NULL if it is
 * absent or damaged; the first reading of a conversation notes the damage. The caller releases it.
 */
json_object *sfs_flat_load_details(struct sfs_conversation *conversation, const char *path,
				   const char *side_file);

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

#endif
