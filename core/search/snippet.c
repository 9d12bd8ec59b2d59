/* The index holds no text, so a match is found again in the message itself. */
#include "core/search/search.h"

#include "core/base/utf8.h"
#include "core/search/words.h"

enum {
	LEAD_SHARE = 4 /* of the line goes before the match */
};

struct match {
	size_t start, end;
	size_t words;
};

static bool is_word_of(const struct sfs_words *words, const struct sfs_term *term, size_t index)
{
	const struct sfs_str word = { words->word, words->len };
	const char *wanted = term->words.items[index];

	return term->is_prefix && index + 1 == term->words.count ? sfs_str_starts(word, wanted)
								 : sfs_str_is(word, wanted);
}

/* The longest term that starts with the last of `words`. */
static struct match match_at(const struct sfs_words *words, const struct sfs_query *query)
{
	struct match best = { 0 };

	SFS_EACH (term, &query->terms) {
		if (term->is_excluded || !is_word_of(words, term, 0))
			continue;

		struct sfs_words rest = *words;
		size_t count = 1;

		while (count < term->words.count && sfs_words_next(&rest) &&
		       is_word_of(&rest, term, count))
			count++;
		if (count == term->words.count && count > best.words)
			best = (struct match){ words->start, rest.end, count };
	}
	return best;
}

/* Where the most words of the query lie close together. */
static size_t find_best(struct sfs_str text, const struct sfs_query *query, size_t near)
{
	struct match best = { 0 };
	struct match run = { 0 };
	size_t most = 0;

	SFS_EACH (term, &query->terms)
		most += term->is_excluded ? 0 : term->words.count;
	for (struct sfs_words words = { text }; best.words < most && sfs_words_next(&words);) {
		const struct match match = match_at(&words, query);

		if (!match.words)
			continue;
		if (run.words && match.start < run.start + near)
			run.words += match.words;
		else
			run = match;
		if (run.words > best.words)
			best = run;
		words.end = match.end;
	}
	return best.start;
}

/* The start of a word a little before `at`, on the same line. */
static size_t find_lead(struct sfs_str text, size_t at, size_t lead)
{
	size_t start = at;

	while (start && at - start < lead && text.data[start - 1] != '\n')
		start--;
	if (!start || text.data[start - 1] == '\n')
		return start;

	const char *blank = memchr(text.data + start, ' ', at - start);

	return blank ? (size_t)(blank - text.data) : sfs_utf8_clip(text, start).len;
}

void sfs_search_add_snippet(struct sfs_buf *out, struct sfs_str text, const struct sfs_query *query,
			    size_t columns, const char *on, const char *off)
{
	sfs_search_add_snippet_at(out, text, find_best(text, query, columns / 2), query, columns,
				  on, off);
}

void sfs_search_add_snippet_at(struct sfs_buf *out, struct sfs_str text, size_t at,
			       const struct sfs_query *query, size_t columns, const char *on,
			       const char *off)
{
	const size_t start = find_lead(text, at, columns / LEAD_SHARE);
	struct sfs_buf line = { 0 };
	size_t done = 0;

	if (start && text.data[start - 1] != '\n') {
		sfs_buf_puts(out, "…");
		columns--;
	}
	sfs_utf8_add_line(&line, sfs_str_skip(text, start), columns);

	const struct sfs_str shown = sfs_buf_str(&line);

	for (struct sfs_words words = { shown }; sfs_words_next(&words);) {
		const struct match match = match_at(&words, query);

		if (!match.words)
			continue;
		sfs_buf_printf(out, "%.*s%s%.*s%s", (int)(match.start - done), shown.data + done,
			       on, (int)(match.end - match.start), shown.data + match.start, off);
		done = words.end = match.end;
	}
	sfs_buf_add_str(out, sfs_str_skip(shown, done));
	sfs_buf_release(&line);
}
