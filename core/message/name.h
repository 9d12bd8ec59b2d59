/* What a session is called when nobody has named it: YYYY-MM-DD-its-topic-XXXXXXXX. */
#ifndef SFS_MESSAGE_NAME_H
#define SFS_MESSAGE_NAME_H

#include "core/message/meta.h"

enum {
	SFS_SUFFIX_DIGITS = 8
};

/* Sets `first_prompt` and `topic` from the words of a person or of a task, unless they are set. */
void sfs_meta_note_words(struct sfs_meta *meta, struct sfs_str words);

/* Whether a person's words ask for something, and do not just agree, choose or steer the program.
 */
bool sfs_words_ask(struct sfs_str words);

/* Makes the present title the topic, unless an earlier one is, or it says nothing. */
void sfs_meta_note_title(struct sfs_meta *meta);

/* The caller frees these. The second is the name that the first release gave. */
char *sfs_meta_default_name(const struct sfs_meta *meta);
char *sfs_meta_former_name(const struct sfs_meta *meta);

uint64_t sfs_name_suffix(const char *id); /* its low 32 bits are the XXXXXXXX */

#endif
