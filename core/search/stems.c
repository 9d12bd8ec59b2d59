#include "core/search/stems.h"

#include <libstemmer.h>
#include <math.h>

#include "core/message/small_words.h"

enum {
	LENGTH_BITS = 5,
	LENGTH_STEPS = 2, /* for each doubling */
	VOICE_BITS = SFS_NUMBER_SHIFT - LENGTH_BITS,
	KNOWN_MAX = 90000,
	DIGITS_MAX = 3 /* a longer number, or a hash, is nothing that anybody half remembers */
};

struct sfs_str sfs_stem(struct sfs_stemmer *stemmer, struct sfs_str word)
{
	if (!stemmer->english)
		stemmer->english = sb_stemmer_new("english", NULL);

	const sb_symbol *stem =
		stemmer->english ? sb_stemmer_stem(stemmer->english, (const sb_symbol *)word.data,
						   (int)word.len)
				 : NULL;

	if (!stem)
		sfs_out_of_memory();
	return (struct sfs_str){ (const char *)stem, (size_t)sb_stemmer_length(stemmer->english) };
}

void sfs_stemmer_release(struct sfs_stemmer *stemmer)
{
	sb_stemmer_delete(stemmer->english);
	sfs_map_release(&stemmer->known);
	sfs_buf_release(&stemmer->stems);
	stemmer->english = NULL;
}

static bool is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
	return c >= 'a' && c <= 'z';
}

/* In "parseHTTPHeader", at the H of each; but not in "IDs". */
static bool starts_part(const char *word, size_t len, size_t at)
{
	return is_upper(word[at]) &&
	       (!is_upper(word[at - 1]) ||
		(at + 2 < len && is_lower(word[at + 1]) && is_lower(word[at + 2])));
}

static void add_stem(struct sfs_buf *out, struct sfs_stemmer *stemmer, const char *word, size_t len)
{
	sfs_buf_add_str(out, sfs_stem(stemmer, (struct sfs_str){ word, len }));
	sfs_buf_putc(out, ' ');
}

void sfs_add_word_stems(struct sfs_buf *out, struct sfs_stemmer *stemmer,
			const struct sfs_words *words)
{
	const char *written = words->text.data + words->start;
	size_t part = 0;

	/* Only if folding has kept its length do the places in the two agree. */
	for (size_t at = 1; words->len == words->end - words->start && at < words->len; at++) {
		if (starts_part(written, words->len, at)) {
			add_stem(out, stemmer, words->word + part, at - part);
			part = at;
		}
	}
	if (part)
		add_stem(out, stemmer, words->word + part, words->len - part);
	add_stem(out, stemmer, words->word, words->len);
}

static bool is_memorable(const struct sfs_words *words)
{
	size_t digits = 0;

	for (size_t i = 0; i < words->len; i++)
		digits += words->word[i] >= '0' && words->word[i] <= '9';
	return digits <= DIGITS_MAX && digits < words->len && words->len < SFS_WORD_MAX;
}

static void add_new_stems(struct sfs_buf *out, struct sfs_str stems, struct sfs_map *met)
{
	for (struct sfs_str stem; sfs_str_split(&stems, ' ', &stem);)
		if (sfs_map_mark(met, ~sfs_hash(0, stem)))
			sfs_buf_add(out, stem.data, stem.len + 1);
}

/* None for a small word. Valid until the next. */
static struct sfs_str stems_of(struct sfs_stemmer *stemmer, const struct sfs_words *words,
			       uint64_t hash)
{
	if (stemmer->known.count == KNOWN_MAX)
		sfs_stemmer_release(stemmer);

	struct sfs_map_slot *slot = sfs_map_insert(&stemmer->known, hash);

	if (!slot->number) {
		sfs_buf_putc(&stemmer->stems, '\0');
		slot->number = stemmer->stems.len;
		if (!sfs_is_small_word((struct sfs_str){ words->word, words->len }))
			sfs_add_word_stems(&stemmer->stems, stemmer, words);
	}
	return sfs_str(stemmer->stems.data + slot->number);
}

void sfs_add_stems(struct sfs_buf *out, struct sfs_stemmer *stemmer, struct sfs_str text,
		   struct sfs_map *met)
{
	for (struct sfs_words words = { text }; sfs_words_next(&words);) {
		const uint64_t hash = sfs_hash(
			0, (struct sfs_str){ text.data + words.start, words.end - words.start });

		if (!met)
			sfs_buf_add_str(out, stems_of(stemmer, &words, hash));
		else if (sfs_map_mark(met, hash) && is_memorable(&words))
			add_new_stems(out, stems_of(stemmer, &words, hash), met);
	}
}

uint64_t sfs_stems_row_id(struct sfs_stems_row row)
{
	const uint64_t length =
		SFS_MIN((uint64_t)(LENGTH_STEPS * log2(row.length + 1)), (1U << LENGTH_BITS) - 1);

	return (row.number << VOICE_BITS | row.voice) << LENGTH_BITS | length;
}

static uint32_t bits(uint64_t value, unsigned shift, unsigned count)
{
	return (uint32_t)(value >> shift) & ((1U << count) - 1);
}

struct sfs_stems_row sfs_stems_row_of(uint64_t id)
{
	return (struct sfs_stems_row){ id >> SFS_NUMBER_SHIFT,
				       (enum sfs_voice)SFS_MIN(bits(id, LENGTH_BITS, VOICE_BITS),
							       SFS_VOICE_PERSON),
				       exp2((double)bits(id, 0, LENGTH_BITS) / LENGTH_STEPS) };
}
