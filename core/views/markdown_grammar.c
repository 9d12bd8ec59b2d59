#include "core/views/markdown.h"

enum {
	SHORTEST_FENCE = 4
};

static void classify_heading(struct sfs_markup *out, struct sfs_str text)
{
	const char *bracket = text.len ? memchr(text.data, '[', text.len) : NULL;
	const struct sfs_str role = sfs_str_trim_end(
		sfs_str_head(text, bracket ? (size_t)(bracket - text.data) : text.len));
	struct sfs_str inside =
		bracket ? sfs_str_skip(text, (size_t)(bracket - text.data) + 1) : SFS_STR("");
	uint64_t n;

	if (bracket && (!sfs_str_take_end(&inside, "]") || sfs_str_contains(inside, "]")))
		return;
	if (inside.len >= SFS_ID_DIGITS)
		out->id = sfs_id_parse(sfs_str_skip(inside, inside.len - SFS_ID_DIGITS));
	if (sfs_role_parse(role, &out->role) && out->role != SFS_STATE)
		out->type = SFS_LINE_HEADING;
	else if (out->id && sfs_str_take_number(&inside, &n) && sfs_str_starts(inside, " "))
		out->type = SFS_LINE_BAD_HEADING;
}

static void classify_marker(struct sfs_markup *out, struct sfs_str text)
{
	static const char *const words[] = {
		[SFS_LINE_RESULT] = "result",	    [SFS_LINE_ERROR] = "error",
		[SFS_LINE_REASONING] = "reasoning", [SFS_LINE_REPLY] = "reply",
		[SFS_LINE_CALL] = "call",
	};
	struct sfs_str word;

	if (!sfs_str_contains(text, "]") || !sfs_str_split(&text, ']', &word))
		return;
	out->detail = sfs_str_trim(text);
	if (!text.len && sfs_kind_parse(word, &out->kind) && out->kind <= SFS_GAP)
		out->type = SFS_LINE_KIND;
	for (size_t type = SFS_LINE_RESULT; type < SFS_COUNT(words); type++)
		if (sfs_str_is(word, words[type]) &&
		    !(text.len && (type == SFS_LINE_REASONING || type == SFS_LINE_REPLY)))
			out->type = (enum sfs_line_type)type;
}

static void classify_link(struct sfs_markup *out, struct sfs_str text)
{
	struct sfs_str label;
	uint64_t n;

	sfs_str_take(&text, "!");
	if (sfs_str_take(&text, "[") && sfs_str_split(&text, ']', &label) &&
	    sfs_str_take(&text, "(attachments/") && sfs_str_take_number(&text, &n) &&
	    sfs_str_starts(text, "-") && sfs_str_take_end(&text, ")")) {
		out->type = SFS_LINE_LINK;
		out->detail = text;
	}
}

struct sfs_markup sfs_markdown_classify(struct sfs_str line)
{
	struct sfs_markup markup = { .type = SFS_LINE_TEXT };

	if (!line.len || (line.data[0] != '#' && line.data[0] != '!' && line.data[0] != '['))
		return markup;
	line = sfs_str_trim_end(line);
	if (sfs_str_take(&line, "## "))
		classify_heading(&markup, line);
	else if (sfs_str_take(&line, "### ["))
		classify_marker(&markup, line);
	else
		classify_link(&markup, line);
	return markup;
}

bool sfs_markdown_is_escaped(struct sfs_str line)
{
	size_t slashes = 0;

	while (slashes < line.len && line.data[slashes] == '\\')
		slashes++;
	return slashes && sfs_markdown_classify(sfs_str_skip(line, slashes)).type != SFS_LINE_TEXT;
}

size_t sfs_markdown_longest_backticks(struct sfs_str text)
{
	size_t len = 0;

	for (const char *tick; text.len && (tick = memchr(text.data, '`', text.len));) {
		text = sfs_str_skip(text, (size_t)(tick - text.data));

		const size_t run = sfs_str_span(text, "`");

		len = SFS_MAX(len, run);
		text = sfs_str_skip(text, run);
	}
	return len;
}

size_t sfs_markdown_fence_len(struct sfs_str text)
{
	const size_t longest = sfs_markdown_longest_backticks(text);

	return SFS_MAX(longest + 1, (size_t)SHORTEST_FENCE);
}

size_t sfs_markdown_fence_on(struct sfs_str line)
{
	const size_t len = sfs_str_span(line, "`");

	return len >= SHORTEST_FENCE && len == sfs_str_trim_end(line).len ? len : 0;
}

void sfs_markdown_add_backticks(struct sfs_buf *out, size_t count)
{
	memset(sfs_buf_reserve(out, count), '`', count);
	sfs_buf_set_len(out, out->len + count);
}
