#include "core/base/utf8.h"

#include <iconv.h>
#include <utf8proc.h>

#include "core/base/lanes.h"

enum {
	REPLACEMENT = 0xfffd,
	FIRST_PICTURE = 0x2400,
	DELETE = 0x7f,
	DELETE_PICTURE = 0x2421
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
	uint8_t bytes[4] = { 0 };

	if (!utf8proc_codepoint_valid(character))
		character = REPLACEMENT;
	sfs_buf_add(out, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

size_t sfs_ascii_len(struct sfs_str text)
{
	size_t len = 0;

	for (; text.len - len >= SFS_LANES; len += SFS_LANES) {
		const sfs_lanes stops = sfs_lanes_at(text.data + len) < 0;

		if (sfs_any_lane(stops))
			return len + sfs_first_lane(stops);
	}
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
		sfs_utf8_add(out, REPLACEMENT);
		text = sfs_str_skip(text, valid + 1);
	}
}

bool sfs_is_utf16(struct sfs_str bytes)
{
	return sfs_str_starts(bytes, "\xff\xfe") || sfs_str_starts(bytes, "\xfe\xff");
}

static void convert_utf16(struct sfs_buf *out, struct sfs_str bytes)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	char *from = (char *)bytes.data;

	if ((intptr_t)converter == -1)
		sfs_out_of_memory();
	while (bytes.len > 1) {
		size_t room = bytes.len * 2;
		char *to = sfs_buf_reserve(out, room);
		const bool stopped = iconv(converter, &from, &bytes.len, &to, &room) == (size_t)-1;

		sfs_buf_set_len(out, (size_t)(to - out->data));
		if (stopped && bytes.len > 1) { /* at half a surrogate pair */
			sfs_utf8_add(out, REPLACEMENT);
			from += 2;
			bytes.len -= 2;
		}
	}
	iconv_close(converter);
}

void sfs_utf8_from_file(struct sfs_buf *out, struct sfs_str bytes)
{
	if (sfs_is_utf16(bytes)) {
		convert_utf16(out, bytes);
	} else {
		sfs_str_take(&bytes, SFS_UTF8_BOM);
		sfs_buf_add_str(out, bytes);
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

static sfs_lanes unprintable(sfs_lanes bytes)
{
	return (bytes < ' ') | (bytes > '~');
}

size_t sfs_unquoted_len(struct sfs_str text)
{
	size_t len = 0;

	for (; text.len - len >= SFS_LANES; len += SFS_LANES) {
		const sfs_lanes bytes = sfs_lanes_at(text.data + len);
		const sfs_lanes stops = unprintable(bytes) | (bytes == '"') | (bytes == '\\');

		if (sfs_any_lane(stops))
			return len + sfs_first_lane(stops);
	}
	while (len < text.len && text.data[len] >= ' ' && text.data[len] <= '~' &&
	       text.data[len] != '"' && text.data[len] != '\\')
		len++;
	return len;
}

/* The length of the ASCII at the start of `text` that is shown as it is. */
static size_t shown_len(struct sfs_str text)
{
	size_t len = 0;

	for (; text.len - len >= SFS_LANES; len += SFS_LANES) {
		const sfs_lanes bytes = sfs_lanes_at(text.data + len);
		const sfs_lanes stops = unprintable(bytes) & (bytes != '\n') & (bytes != '\t');

		if (sfs_any_lane(stops))
			return len + sfs_first_lane(stops);
	}
	while (len < text.len && ((text.data[len] >= ' ' && text.data[len] <= '~') ||
				  text.data[len] == '\n' || text.data[len] == '\t'))
		len++;
	return len;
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
