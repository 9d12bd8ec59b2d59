#include "core/base/utf8.h"

#include <utf8proc.h>

enum {
	REPLACEMENT = 0xfffd,
	FIRST_PICTURE = 0x2400,
	DELETE = 0x7f,
	DELETE_PICTURE = 0x2421
};

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Where Windows-1252 differs from Latin-1: the bytes 0x80 to 0x9f. */
static const uint16_t windows_1252[32] = {
	0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
	0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
	0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
};

int32_t sfs_utf8_take(struct sfs_str *text)
{
	int32_t character = (unsigned char)text->data[0];
	utf8proc_ssize_t len = 1;

	if (character >= 0x80)
		len = utf8proc_iterate((const uint8_t *)text->data,
				       (utf8proc_ssize_t)SFS_MIN(text->len, 4), &character);
	*text = sfs_str_skip(*text, len > 0 ? (size_t)len : 1);
	return len > 0 ? character : -1;
}

void sfs_utf8_add(struct sfs_buf *out, int32_t character)
{
	uint8_t bytes[4];

	if (!utf8proc_codepoint_valid(character))
		character = REPLACEMENT;
	sfs_buf_add(out, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

static uint64_t load_word(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

size_t sfs_ascii_len(struct sfs_str text)
{
	size_t len = 0;

	while (text.len - len >= 8 && !(load_word(text.data + len) & EACH_BYTE(0x80)))
		len += 8;
	while (len < text.len && (unsigned char)text.data[len] < 0x80)
		len++;
	return len;
}

size_t sfs_utf8_valid_len(struct sfs_str text)
{
	for (struct sfs_str rest = text;;) {
		rest = sfs_str_skip(rest, sfs_ascii_len(rest));

		const size_t len = text.len - rest.len;

		if (!rest.len || sfs_utf8_take(&rest) < 0)
			return len;
	}
}

struct sfs_str sfs_utf8_clip(struct sfs_str text, size_t max)
{
	while (max && max < text.len && (text.data[max] & 0xc0) == 0x80)
		max--;
	return sfs_str_head(text, max);
}

void sfs_utf8_repair(struct sfs_buf *out, struct sfs_str text)
{
	for (;;) {
		const size_t valid = sfs_utf8_valid_len(text);

		sfs_buf_add(out, text.data, valid);
		if (valid == text.len)
			return;

		const unsigned char stray = (unsigned char)text.data[valid];

		sfs_utf8_add(out, stray < 0xa0 ? windows_1252[stray & 0x1f] : stray);
		text = sfs_str_skip(text, valid + 1);
	}
}

bool sfs_is_utf16(struct sfs_str bytes)
{
	return sfs_str_starts(bytes, "\xff\xfe") || sfs_str_starts(bytes, "\xfe\xff");
}

void sfs_utf8_from_file(struct sfs_buf *out, struct sfs_str bytes)
{
	if (!sfs_is_utf16(bytes)) {
		sfs_str_take(&bytes, SFS_UTF8_BOM);
		sfs_buf_add_str(out, bytes);
		return;
	}

	const unsigned char *data = (const unsigned char *)bytes.data;
	const size_t high = data[0] == 0xff;

	for (size_t i = 2; i + 1 < bytes.len; i += 2) {
		int32_t unit = data[i + high] << 8 | data[i + !high];

		if (unit >> 10 == 0x36 && i + 3 < bytes.len && data[i + 2 + high] >> 2 == 0x37) {
			i += 2;
			unit = 0x10000 +
			       ((unit & 0x3ff) << 10 | (data[i + high] & 3) << 8 | data[i + !high]);
		}
		sfs_utf8_add(out, unit);
	}
}

static int32_t visible(int32_t character)
{
	if (character < 0 || (character > DELETE && character < 0xa0))
		return REPLACEMENT;
	if (character == DELETE)
		return DELETE_PICTURE;
	if (character < ' ' && character != '\t' && character != '\n')
		return FIRST_PICTURE + character;
	return character;
}

int32_t sfs_utf8_pictured(int32_t character)
{
	if (character == DELETE_PICTURE)
		return DELETE;
	return character >= FIRST_PICTURE && character < FIRST_PICTURE + ' '
		       ? character - FIRST_PICTURE
		       : -1;
}

/* Whether all eight bytes lie between space and tilde. */
static bool is_printable_word(uint64_t word)
{
	return !(((word - EACH_BYTE(' ')) | (word + EACH_BYTE(1)) | word) & EACH_BYTE(0x80));
}

static bool has_byte(uint64_t word, unsigned char byte)
{
	word ^= EACH_BYTE(byte);
	return (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);
}

size_t sfs_unquoted_len(struct sfs_str text)
{
	size_t len = 0;

	for (; text.len - len >= 8; len += 8) {
		const uint64_t word = load_word(text.data + len);

		if (!is_printable_word(word) || has_byte(word, '"') || has_byte(word, '\\'))
			break;
	}
	while (len < text.len && text.data[len] >= ' ' && text.data[len] <= '~' &&
	       text.data[len] != '"' && text.data[len] != '\\')
		len++;
	return len;
}

/* The length of the ASCII at the start of `text` that is shown as it is. */
static size_t shown_len(struct sfs_str text)
{
	for (size_t len = 0;; len++) {
		while (text.len - len >= 8 && is_printable_word(load_word(text.data + len)))
			len += 8;
		while (len < text.len && text.data[len] >= ' ' && text.data[len] <= '~')
			len++;
		if (len == text.len || (text.data[len] != '\n' && text.data[len] != '\t'))
			return len;
	}
}

void sfs_utf8_add_visible(struct sfs_buf *out, struct sfs_str text)
{
	struct sfs_str rest = text;

	while ((rest = sfs_str_skip(rest, shown_len(rest))).len) {
		const size_t plain = text.len - rest.len;
		const int32_t character = sfs_utf8_take(&rest);

		if (visible(character) != character) {
			sfs_buf_add(out, text.data, plain);
			sfs_utf8_add(out, visible(character));
			text = rest;
		}
	}
	sfs_buf_add_str(out, text);
}

static bool reorders_text(int32_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

size_t sfs_utf8_add_line(struct sfs_buf *out, struct sfs_str text, size_t columns)
{
	size_t used = 0;
	size_t cut_len = out->len; /* the last point that leaves room for the ellipsis */
	size_t cut_used = 0;
	bool after_blank = false;

	text = sfs_str_trim(text);
	while (text.len && columns) {
		int32_t character = sfs_utf8_take(&text);
		const bool blank = character == ' ' || character == '\t' || character == '\n' ||
				   character == '\r' || character == 0x2028 || character == 0x2029;

		if (blank && after_blank)
			continue;
		after_blank = blank;
		character = blank		       ? ' '
			    : reorders_text(character) ? REPLACEMENT
						       : visible(character);
		used += (size_t)utf8proc_charwidth(character);
		if (used > columns) {
			sfs_buf_set_len(out, cut_len);
			sfs_buf_puts(out, "…");
			return cut_used + 1;
		}
		sfs_utf8_add(out, character);
		if (used < columns) {
			cut_len = out->len;
			cut_used = used;
		}
	}
	return used;
}
