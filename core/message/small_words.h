/* English words that say nothing of a conversation's subject. */
#ifndef SFS_MESSAGE_SMALL_WORDS_H
#define SFS_MESSAGE_SMALL_WORDS_H

#include "core/base/str.h"

bool sfs_is_small_word(struct sfs_str word); /* in lower case, and without any apostrophe */

#endif
