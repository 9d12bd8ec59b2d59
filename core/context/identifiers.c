#include "core/context/identifiers.h"

enum {
	IDENTIFIER_MAX = 200, /* bytes; what is longer is data, not a name */
	HASH_MIN = 7,
	HASH_MAX = 40,
	CONSTANT_MIN = 3
};

#define WORD SFS_LETTERS SFS_DIGITS "_"
#define PATH_PART WORD ".-"

static bool is_among(struct sfs_str text, size_t at, const char *set)
{
	return at < text.len && text.data[at] && strchr(set, text.data[at]);
}

/* Where the run of `set` that starts at `at` ends. */
static size_t skip(struct sfs_str text, size_t at, const char *set)
{
	return at + sfs_str_span(sfs_str_skip(text, at), set);
}

static bool follows(struct sfs_str text, size_t at, const char *set)
{
	return at && is_among(text, at - 1, set);
}

/* Gives the end of an identifier that starts at `at`, or 0. */
typedef size_t (*matcher)(struct sfs_str text, size_t at);

static size_t match_code(struct sfs_str text, size_t at)
{
	size_t end = at + 1;

	if (text.data[at] != '`')
		return 0;
	while (end < text.len && text.data[end] && !is_among(text, end, "`\n"))
		end++;
	return end > at + 1 && is_among(text, end, "`") ? end + 1 : 0;
}

static size_t match_path(struct sfs_str text, size_t at)
{
	if (follows(text, at, PATH_PART))
		return 0;

	const size_t first_end = skip(text, at, PATH_PART);
	size_t end = first_end;

	while (end > at && is_among(text, end, "/") && is_among(text, end + 1, PATH_PART))
		end = skip(text, end + 1, PATH_PART);
	return end > first_end ? end : 0;
}

static size_t match_command(struct sfs_str text, size_t at)
{
	const bool starts = text.data[at] == '/' && is_among(text, at + 1, SFS_LETTERS);

	return starts ? skip(text, at + 1, WORD "-") : 0;
}

static size_t match_token(struct sfs_str text, size_t at)
{
	if (text.data[at] == '#' && is_among(text, at + 1, SFS_DIGITS))
		return skip(text, at + 1, SFS_DIGITS);
	if (follows(text, at, WORD))
		return 0;

	const size_t end = skip(text, at, WORD);
	const bool is_hash = end - at >= HASH_MIN && end - at <= HASH_MAX &&
			     skip(text, at, SFS_DIGITS "abcdef") == end;
	const bool is_constant = end - at >= CONSTANT_MIN && is_among(text, at, SFS_UPPER) &&
				 skip(text, at, SFS_UPPER SFS_DIGITS "_") == end;

	return is_hash || is_constant ? end : 0;
}

static struct sfs_str bare(struct sfs_str name)
{
	sfs_str_take(&name, "`");
	sfs_str_take_end(&name, "`");
	return name;
}

static void note(struct sfs_strings *found, struct sfs_str name)
{
	SFS_EACH (known, found)
		if (sfs_str_equal(bare(sfs_str(*known)), bare(name)))
			return;
	if (name.len <= IDENTIFIER_MAX)
		sfs_strings_adopt(found, sfs_strndup(name.data, name.len));
}

void sfs_find_identifiers(struct sfs_strings *found, struct sfs_str text, size_t most)
{
	static const matcher matchers[] = { match_code, match_path, match_command, match_token };

	for (size_t i = 0; i < SFS_COUNT(matchers); i++) {
		for (size_t at = 0; at < text.len && found->count < most;) {
			const size_t end = matchers[i](text, at);

			if (end)
				note(found, sfs_str_skip(sfs_str_head(text, end), at));
			at = end ? end : at + 1;
		}
	}
}
