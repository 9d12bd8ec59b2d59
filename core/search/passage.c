/* The index holds no text, so a question's clues are found again in the message itself. */
#include "core/search/question.h"

#include "core/search/search.h"
#include "core/search/stems.h"

/* A word of the text, with a bit for each clue that it stands for. */
struct mention {
	size_t start;
	unsigned clues;
};

SFS_NAMED_ARRAY(mentions, struct mention);

static unsigned clues_among(const struct sfs_question *question, struct sfs_str stems)
{
	unsigned clues = 0;

	for (struct sfs_str stem; sfs_str_split(&stems, ' ', &stem);)
		for (size_t i = 0; i < question->count; i++)
			SFS_EACH (wanted, &question->clues[i].stems)
				clues |= sfs_str_is(stem, *wanted) ? 1U << i : 0;
	return clues;
}

/* Also makes `marked` a query for just those words. */
static void find_mentions(struct mentions *out, struct sfs_query *marked, struct sfs_str text,
			  const struct sfs_question *question)
{
	struct sfs_stemmer stemmer = { 0 };
	struct sfs_buf stems = { 0 };
	struct sfs_map known = { 0 }; /* the hash of a word to its clues */

	for (struct sfs_words words = { text }; sfs_words_next(&words);) {
		const uint64_t key = sfs_hash(
			0, (struct sfs_str){ text.data + words.start, words.end - words.start });
		const bool is_new = !sfs_map_find(&known, key);
		uint64_t *clues = &sfs_map_insert(&known, key)->number;

		if (is_new) {
			sfs_buf_clear(&stems);
			sfs_add_word_stems(&stems, &stemmer, &words);
			*clues = clues_among(question, sfs_buf_str(&stems));
		}
		if (*clues)
			SFS_PUSH(out, ((struct mention){ words.start, (unsigned)*clues }));
		if (*clues && is_new) {
			struct sfs_term term = { 0 };

			sfs_strings_adopt(&term.words, sfs_strndup(words.word, words.len));
			SFS_PUSH(&marked->terms, term);
		}
	}
	sfs_map_release(&known);
	sfs_buf_release(&stems);
	sfs_stemmer_release(&stemmer);
}

void sfs_question_add_passage(struct sfs_buf *out, struct sfs_str text,
			      const struct sfs_question *question, size_t columns, const char *on,
			      const char *off)
{
	struct mentions mentions = { 0 };
	struct sfs_query marked = { 0 };
	size_t best_start = 0;
	double best = 0;

	find_mentions(&mentions, &marked, text, question);
	SFS_EACH (first, &mentions) {
		unsigned clues = 0;
		double weight = 0;

		for (const struct mention *each = first;
		     each < mentions.items + mentions.count &&
		     each->start < first->start + columns * 2 / 3;
		     each++)
			clues |= each->clues;
		for (size_t i = 0; i < question->count; i++)
			weight += clues >> i & 1 ? question->clues[i].weight : 0;
		if (weight > best) {
			best = weight;
			best_start = first->start;
		}
	}
	sfs_search_add_snippet_at(out, text, best_start, &marked, columns, on, off);
	sfs_query_release(&marked);
	free(mentions.items);
}
