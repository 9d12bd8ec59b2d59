#include "core/base/str.h"

#include <strings.h>

#include "core/base/lanes.h"

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

bool sfs_str_is_any(struct sfs_str text, const char *const *words)
{
	while (*words && !sfs_str_is(text, *words))
		words++;
	return *words != NULL;
}

bool sfs_str_starts_any(struct sfs_str text, const char *const *prefixes)
{
	while (*prefixes && !sfs_str_starts(text, *prefixes))
		prefixes++;
	return *prefixes != NULL;
}

bool sfs_str_ends(struct sfs_str text, const char *suffix)
{
	const size_t len = strlen(suffix);

	return text.len >= len && sfs_str_is(sfs_str_skip(text, text.len - len), suffix);
}

/* memmem() takes a byte at a time, so it gets only the tail. */
bool sfs_str_contains(struct sfs_str text, const char *word)
{
	const size_t len = strlen(word);
	size_t at = 0;

	for (; len && text.len - at >= len + SFS_LANES; at += SFS_LANES) {
		const char *const bytes = text.data + at;
		const sfs_lanes starts =
			(sfs_lanes_at(bytes) == (signed char)word[0]) &
			(sfs_lanes_at(bytes + len - 1) == (signed char)word[len - 1]);

		if (!sfs_any_lane(starts))
			continue;
		for (size_t lane = sfs_first_lane(starts); lane < SFS_LANES; lane++)
			if (bytes[lane] == word[0] && !memcmp(bytes + lane, word, len))
				return true;
	}
	return text.len && memmem(text.data + at, text.len - at, word, len);
}

bool sfs_str_is_nocase(struct sfs_str text, const char *word)
{
	return text.len == strlen(word) && (!text.len || !strncasecmp(text.data, word, text.len));
}

size_t sfs_str_count(struct sfs_str text, char c)
{
	size_t count = 0;
	size_t at = 0;

	for (; text.len - at >= SFS_LANES; at += SFS_LANES)
		count += sfs_lanes_count(sfs_lanes_at(text.data + at) == (signed char)c);
	for (; at < text.len; at++)
		count += text.data[at] == c;
	return count;
}

size_t sfs_str_span(struct sfs_str text, const char *set)
{
	size_t len = 0;

	while (len < text.len && text.data[len] && strchr(set, text.data[len]))
		len++;
	return len;
}

struct sfs_str sfs_str_trim_end(struct sfs_str text)
{
	while (text.len && is_blank(text.data[text.len - 1]))
		text.len--;
	return text;
}

struct sfs_str sfs_str_trim(struct sfs_str text)
{
	while (text.len && is_blank(text.data[0]))
		text = sfs_str_skip(text, 1);
	return sfs_str_trim_end(text);
}

bool sfs_str_take(struct sfs_str *text, const char *prefix)
{
	if (!sfs_str_starts(*text, prefix))
		return false;
	*text = sfs_str_skip(*text, strlen(prefix));
	return true;
}

bool sfs_str_take_end(struct sfs_str *text, const char *suffix)
{
	if (!sfs_str_ends(*text, suffix))
		return false;
	text->len -= strlen(suffix);
	return true;
}

bool sfs_str_take_number(struct sfs_str *text, uint64_t *out)
{
	uint64_t value = 0;
	size_t len = 0;

	for (; len < text->len && text->data[len] >= '0' && text->data[len] <= '9'; len++) {
		if (value >= INT64_MAX / 10)
			return false;
		value = value * 10 + (uint64_t)(text->data[len] - '0');
	}
	if (!len)
		return false;
	*text = sfs_str_skip(*text, len);
	*out = value;
	return true;
}

bool sfs_str_to_number(struct sfs_str text, uint64_t *out)
{
	return sfs_str_take_number(&text, out) && !text.len;
}

bool sfs_str_split(struct sfs_str *text, char separator, struct sfs_str *field)
{
	if (!text->len)
		return false;

	const char *end = memchr(text->data, separator, text->len);

	*field = sfs_str_head(*text, end ? (size_t)(end - text->data) : text->len);
	*text = sfs_str_skip(*text, field->len + 1);
	return true;
}

void sfs_strings_adopt(struct sfs_strings *list, char *text)
{
	SFS_PUSH(list, text);
}

void sfs_strings_add(struct sfs_strings *list, const char *text)
{
	sfs_strings_adopt(list, sfs_strdup(text));
}

void sfs_strings_add_once(struct sfs_strings *list, const char *text)
{
	if (!sfs_strings_have(list, text))
		sfs_strings_add(list, text);
}

void sfs_strings_add_all(struct sfs_strings *list, const struct sfs_strings *more)
{
	SFS_EACH (text, more)
		sfs_strings_add(list, *text);
}

bool sfs_strings_have(const struct sfs_strings *list, const char *text)
{
	SFS_EACH (item, list)
		if (sfs_same(*item, text))
			return true;
	return false;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void sfs_strings_sort(struct sfs_strings *list)
{
	SFS_SORT(list, compare_strings);
}

void sfs_strings_release(struct sfs_strings *list)
{
	SFS_EACH (text, list)
		free(*text);
	free(list->items);
	*list = (struct sfs_strings){ 0 };
}
