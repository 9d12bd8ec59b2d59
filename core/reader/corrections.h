/*
 * Journals hold an agent's messages as some released reader gave them, and branches are built on
 * their ids. So a reader that learns to show a record better first makes the message as it always
 * has, and then says what it corrects. The ids stay, and the journal's copy is known for the same
 * message (core/session/corrected.h). A reader that has never been released needs none of this.
 */
#ifndef SFS_READER_CORRECTIONS_H
#define SFS_READER_CORRECTIONS_H

#include "core/reader/conversation.h"

/* Call it on a finished message before changing its role, kind, text, calls or `is_error`. */
void sfs_conversation_correct(struct sfs_conversation *conversation, struct sfs_message *message);

/*
 * sfs_conversation_append() for a message that a released reader did not show. It has no effect on
 * the ids that are derived for those after it. Its own id must be 0, or one that no other has had.
 */
sfs_id sfs_conversation_interpose(struct sfs_conversation *conversation,
				  struct sfs_message *message);

/* Says that the messages from here on may hang from other parents than they once did. */
void sfs_conversation_rearrange(struct sfs_conversation *conversation);

#endif
