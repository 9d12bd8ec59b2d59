/*
 * What search takes for a word: a run of letters and digits, without case or accents. In a script
 * written without spaces each character is one, so that any run of them is found as a phrase.
 */
#ifndef SFS_SEARCH_WORDS_H
#define SFS_SEARCH_WORDS_H

#include "core/base/str.h"

enum {
	SFS_WORD_MAX = 64 /* bytes; what follows in a longer word is ignored */
};

/* Set the first field and zero the rest. */
struct sfs_words {
	struct sfs_str text;
	size_t start, end; /* of the last word, in `text` */
	size_t len;
	char word[SFS_WORD_MAX];
};

/* Moves on to the next word. False at the end. */
bool sfs_words_next(struct sfs_words *words);

#endif
