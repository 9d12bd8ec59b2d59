#include "core/search/question.h"

#include "core/message/small_words.h"
#include "core/search/search.h"
#include "core/search/stems.h"

enum {
	SLIP_LEN_MIN = 4, /* a shorter word is one slip away from too many others */
	SLIP_LEN_MAX = 24,
	COUNTED_MAX = 50, /* rows, in choosing what a slip was meant for */
	STRAY_MAX = 1,	  /* a word in so few rows may be somebody else's slip */
};

static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz";

struct finder {
	struct sfs_db *db;
	sqlite3_stmt *count;
	struct sfs_stemmer stemmer;

	/* Of the word that is being corrected. */
	struct sfs_map tried;
	char *meant;
	uint64_t meant_rows;
};

static uint64_t count_rows(const struct finder *finder, struct sfs_str stem)
{
	char *match = sfs_sprintf("\"%.*s\"", SFS_STR_ARG(stem));

	SFS_DB_BIND(finder->count, COUNTED_MAX);
	if (finder->count)
		sqlite3_bind_text(finder->count, 2, match, -1, free);
	else
		free(match);
	return sfs_db_step(finder->db, finder->count) ? sfs_db_column(finder->count, 0) : 0;
}

/* Tries `word` with `removed` letters at `at` replaced by `inserted`. */
static void try_edit(struct finder *finder, struct sfs_str word, size_t at, size_t removed,
		     struct sfs_str inserted)
{
	char edited[SLIP_LEN_MAX + 1];
	const struct sfs_str after = sfs_str_skip(word, at + removed);

	memcpy(edited, word.data, at);
	memcpy(edited + at, inserted.data, inserted.len);
	memcpy(edited + at + inserted.len, after.data, after.len);

	const struct sfs_str stem = sfs_stem(
		&finder->stemmer, (struct sfs_str){ edited, at + inserted.len + after.len });
	const uint64_t rows =
		finder->meant_rows < COUNTED_MAX && sfs_map_mark(&finder->tried, sfs_hash(0, stem))
			? count_rows(finder, stem)
			: 0;

	if (rows > finder->meant_rows) {
		free(finder->meant);
		finder->meant = sfs_strndup(stem.data, stem.len);
		finder->meant_rows = rows;
	}
}

/* The likelier kinds of slip come first, since the first common word ends the search. */
static void correct(struct finder *finder, struct sfs_clue *clue)
{
	const struct sfs_str word = sfs_str(clue->word);

	if (word.len < SLIP_LEN_MIN || word.len > SLIP_LEN_MAX ||
	    sfs_str_span(word, alphabet) < word.len)
		return;
	finder->meant_rows = count_rows(finder, sfs_str(clue->stems.items[0]));
	if (finder->meant_rows > STRAY_MAX)
		return;
	finder->meant_rows *= COUNTED_MAX / 2;
	for (size_t at = 0; at + 1 < word.len; at++)
		try_edit(finder, word, at, 2,
			 (struct sfs_str){ (char[]){ word.data[at + 1], word.data[at] }, 2 });
	for (size_t removed = 0; removed <= 1; removed++) {
		for (size_t at = 0; at + removed <= word.len; at++)
			for (const char *letter = alphabet; *letter; letter++)
				try_edit(finder, word, at, removed, (struct sfs_str){ letter, 1 });
		for (size_t at = 0; !removed && at < word.len; at++)
			try_edit(finder, word, at, 1, SFS_STR(""));
	}
	if (finder->meant)
		sfs_strings_add_once(&clue->stems, finder->meant);
	sfs_set_string(&finder->meant, NULL);
	sfs_map_release(&finder->tried);
}

static void add_stem(struct sfs_clue *clue, struct sfs_str stem)
{
	char *copy = sfs_strndup(stem.data, stem.len);

	sfs_strings_add_once(&clue->stems, copy);
	free(copy);
}

static void add_clue(struct sfs_question *question, struct sfs_str word, struct sfs_str stem)
{
	for (size_t i = 0; i < question->count; i++)
		if (sfs_str_is(stem, question->clues[i].stems.items[0]))
			return;
	if (question->count == SFS_CLUES_MAX)
		return;
	question->clues[question->count].word = sfs_strndup(word.data, word.len);
	add_stem(&question->clues[question->count++], stem);
}

/* Each part of a camelCase word is a clue, and so is the whole. */
static void add_clues(struct sfs_question *question, struct sfs_stemmer *stemmer, const char *text)
{
	struct sfs_buf stems = { 0 };

	for (struct sfs_words words = { sfs_str(text) }; sfs_words_next(&words);
	     sfs_buf_clear(&stems)) {
		const struct sfs_str word = { words.word, words.len };

		if (!sfs_is_small_word(word))
			sfs_add_word_stems(&stems, stemmer, &words);
		for (struct sfs_str stem, rest = sfs_buf_str(&stems);
		     sfs_str_split(&rest, ' ', &stem);)
			add_clue(question, rest.len ? SFS_STR("") : word, stem);
	}
	sfs_buf_release(&stems);
}

/* "work tree" may have been "worktree". */
static void join_neighbours(struct sfs_question *question, struct sfs_stemmer *stemmer)
{
	for (struct sfs_clue *clue = question->clues; clue + 1 < question->clues + question->count;
	     clue++) {
		char *joined = sfs_sprintf("%s%s", clue[0].word, clue[1].word);

		if (*clue[0].word && *clue[1].word) {
			const struct sfs_str stem = sfs_stem(stemmer, sfs_str(joined));

			add_stem(&clue[0], stem);
			add_stem(&clue[1], stem);
		}
		free(joined);
	}
}

void sfs_question_find(struct sfs_question *out, struct sfs_db *db, const struct sfs_query *query)
{
	struct finder finder = { db, sfs_db_prepare(db, "SELECT count(*) FROM (SELECT 1 FROM stems "
							"WHERE stems MATCH ?2 LIMIT ?1)") };

	sfs_question_release(out);
	SFS_EACH (term, &query->terms)
		if (!term->is_excluded)
			add_clues(out, &finder.stemmer, term->written);
	for (size_t i = 0; i < out->count; i++)
		correct(&finder, &out->clues[i]);
	join_neighbours(out, &finder.stemmer);
	sqlite3_reset(finder.count);
	sfs_stemmer_release(&finder.stemmer);
}

void sfs_question_release(struct sfs_question *question)
{
	for (size_t i = 0; i < question->count; i++) {
		free(question->clues[i].word);
		sfs_strings_release(&question->clues[i].stems);
	}
	memset(question, 0, sizeof(*question));
}
