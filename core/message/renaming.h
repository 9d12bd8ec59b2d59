/* Naming a session anew, for a view that must not show what its name was made from. */
#ifndef SFS_MESSAGE_RENAMING_H
#define SFS_MESSAGE_RENAMING_H

#include "core/message/name.h"

/* Leaves it no topic but what its title gives. sfs_meta_note_words() may then give it another. */
void sfs_meta_forget_topic(struct sfs_meta *meta);

/* Gives it the default name for its topic, unless it has one that a person chose. */
void sfs_meta_renew_name(struct sfs_meta *meta);

#endif
