/*
 * What recall takes for a word: the English stem of each word, and of each part of a camelCase one.
 * The table `stems` has all of a chat's, in order. Of a session's other text it has each stem only
 * where it first stands, which tells that the session has it at a small cost.
 */
#ifndef SFS_SEARCH_STEMS_H
#define SFS_SEARCH_STEMS_H

#include "core/base/buf.h"
#include "core/base/map.h"
#include "core/search/words.h"

/* For one thread at a time. Empty when zeroed. */
struct sfs_stemmer {
	struct sb_stemmer *english;

	/* Stemming is slow, and most words come again. */
	struct sfs_map known; /* by the hash of a word as it is written: its place in `stems` */
	struct sfs_buf stems; /* a C string for each */
};

/* Of a word as words.h gives it. Valid until the next. */
struct sfs_str sfs_stem(struct sfs_stemmer *stemmer, struct sfs_str word);
void sfs_stemmer_release(struct sfs_stemmer *stemmer);

/* Adds the stems of the last of `words`, each before a blank: its parts' if any, then its own. */
void sfs_add_word_stems(struct sfs_buf *out, struct sfs_stemmer *stemmer,
			const struct sfs_words *words);

/* The same for each word of `text` but the small ones; with `met`, only those new to that set. */
void sfs_add_stems(struct sfs_buf *out, struct sfs_stemmer *stemmer, struct sfs_str text,
		   struct sfs_map *met);

enum sfs_voice {
	SFS_VOICE_OTHER,
	SFS_VOICE_MODEL,
	SFS_VOICE_PERSON,
};

/* A row's id holds all that ranking needs of it, so that no other table is read for each match. */
struct sfs_stems_row {
	uint64_t number; /* in `messages` */
	enum sfs_voice voice;
	double length; /* in stems, roughly */
};

enum {
	SFS_NUMBER_SHIFT = 7
};

uint64_t sfs_stems_row_id(struct sfs_stems_row row);
struct sfs_stems_row sfs_stems_row_of(uint64_t id);

#endif
