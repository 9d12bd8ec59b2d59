#include "core/search/words.h"

#include <utf8proc.h>

#include "core/base/lanes.h"
#include "core/base/utf8.h"

enum {
	PARTS_MAX = 18 /* the longest that any character decomposes to */
};

enum kind {
	SEPARATOR,
	LETTER,
	ALONE, /* a word by itself */
	MARK,  /* belongs to the character before it */
	ACCENT /* the same, and is ignored */
};

struct range {
	int32_t first, last;
	enum kind kind;
};

static const struct range marks[] = {
	{ 0x0300, 0x036f, ACCENT },   { 0x0591, 0x05c7, ACCENT }, /* Hebrew points */
	{ 0x064b, 0x0652, ACCENT },				  /* Arabic vowels */
	{ 0xfe00, 0xfe0f, ACCENT },				  /* variation selectors */
	{ 0xe0100, 0xe01ef, ACCENT },
};

static const struct range letters[] = {
	{ 0x0e00, 0x0eff, ALONE },   /* Thai, Lao */
	{ 0x1000, 0x109f, ALONE },   /* Myanmar */
	{ 0x1100, 0x115f, ALONE },   /* the start of a Hangul syllable */
	{ 0x1160, 0x11ff, MARK },    /* and its rest */
	{ 0x1780, 0x17ff, ALONE },   /* Khmer */
	{ 0x2e80, 0x9fff, ALONE },   /* kana, Han */
	{ 0xac00, 0xd7a3, ALONE },   /* Hangul syllables */
	{ 0xf900, 0xfaff, ALONE },   /* Han */
	{ 0x20000, 0x3ffff, ALONE }, /* Han */
};

static const struct range emoji[] = { { 0x2600, 0x27bf, ALONE }, { 0x1f300, 0x1faff, ALONE } };

static enum kind kind_in(const struct range *ranges, size_t count, int32_t character,
			 enum kind otherwise)
{
	for (size_t i = 0; i < count && character >= ranges[i].first; i++)
		if (character <= ranges[i].last)
			return ranges[i].kind;
	return otherwise;
}

static enum kind kind_of(int32_t character)
{
	const utf8proc_category_t category = utf8proc_category(character);

	if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME)
		return kind_in(marks, SFS_COUNT(marks), character, MARK);
	if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO)
		return kind_in(letters, SFS_COUNT(letters), character, LETTER);
	return kind_in(emoji, SFS_COUNT(emoji), character, SEPARATOR);
}

static void add_character(struct sfs_words *words, int32_t character)
{
	if (words->len + sizeof(character) <= SFS_WORD_MAX)
		words->len += (size_t)utf8proc_encode_char(character,
							   (uint8_t *)words->word + words->len);
}

static void add_folded(struct sfs_words *words, int32_t character)
{
	int32_t parts[PARTS_MAX];
	const utf8proc_ssize_t count = utf8proc_decompose_char(
		character, parts, PARTS_MAX,
		UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD, NULL);

	for (utf8proc_ssize_t i = 0; i < count && i < PARTS_MAX; i++) {
		const enum kind kind = kind_of(parts[i]);

		if (kind != ACCENT && kind != SEPARATOR)
			add_character(words, parts[i]);
	}
}

static bool is_ascii_letter(unsigned char c)
{
	return (unsigned)((c | 0x20) - 'a') < 26 || (unsigned)(c - '0') < 10;
}

/* The bit that makes a letter lower case is set in every digit. */
static size_t add_ascii(struct sfs_words *words, size_t at)
{
	const struct sfs_str text = words->text;
	size_t len = words->len;

	for (; at < text.len && is_ascii_letter((unsigned char)text.data[at]); at++)
		if (len < SFS_WORD_MAX)
			words->word[len++] = (char)(text.data[at] | 0x20);
	words->len = len;
	return at;
}

static sfs_lanes ascii_letters(sfs_lanes bytes)
{
	return (((bytes | 0x20) >= 'a') & ((bytes | 0x20) <= 'z')) |
	       ((bytes >= '0') & (bytes <= '9'));
}

/* Takes a short ASCII word that ASCII follows without a branch for each byte. False for any other.
 */
static bool take_short_word(struct sfs_words *words)
{
	const char *const text = words->text.data;

	for (; words->text.len - words->end >= 2 * (size_t)SFS_LANES; words->end += SFS_LANES) {
		const sfs_lanes gap = sfs_lanes_at(text + words->end);
		const sfs_lanes starts = ascii_letters(gap) | (gap < 0);

		if (!sfs_any_lane(starts))
			continue;
		words->start = words->end += sfs_first_lane(starts);

		const sfs_lanes bytes = sfs_lanes_at(text + words->start);
		const sfs_lanes ends = ~ascii_letters(bytes);
		const sfs_lanes folded = bytes | 0x20;

		words->len = sfs_any_lane(ends) ? sfs_first_lane(ends) : 0;
		if (!words->len || (unsigned char)text[words->start + words->len] >= 0x80)
			return false;
		memcpy(words->word, &folded, sizeof(folded));
		words->end += words->len;
		return true;
	}
	return false;
}

bool sfs_words_next(struct sfs_words *words)
{
	bool is_closed = false; /* only marks may follow */

	if (take_short_word(words))
		return true;
	words->len = 0;
	while (words->end < words->text.len) {
		struct sfs_str rest = sfs_str_skip(words->text, words->end);
		const unsigned char byte = (unsigned char)rest.data[0];

		if (!words->len)
			words->start = words->end;
		if (byte < 0x80) {
			if (words->len && (is_closed || !is_ascii_letter(byte)))
				break;
			words->end = is_ascii_letter(byte) ? add_ascii(words, words->end)
							   : words->end + 1;
			continue;
		}

		const int32_t character = sfs_utf8_take(&rest);
		const enum kind kind = character < 0 ? SEPARATOR : kind_of(character);

		if (words->len &&
		    (kind == SEPARATOR || kind == ALONE || (kind == LETTER && is_closed)))
			break;
		if (kind != SEPARATOR)
			add_folded(words, character);
		is_closed |= kind == ALONE;
		words->end = words->text.len - rest.len;
	}
	return words->len > 0;
}
