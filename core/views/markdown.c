#include "core/views/markdown.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/lanes.h"
#include "core/base/utf8.h"

enum {
	TOOL_COLUMNS = 200,
	PATH_LONGEST = 120,
	DIGEST_DIGITS = 8
};

/* Drops the blank lines at the end, so that a message can grow without changing a byte. */
static struct sfs_str without_blank_end(struct sfs_str text)
{
	size_t len = text.len;

	while (len && (text.data[len - 1] == '\n' || text.data[len - 1] == ' ' ||
		       text.data[len - 1] == '\t'))
		len--;
	while (len && len < text.len && text.data[len] != '\n')
		len++;
	return sfs_str_head(text, len);
}

static bool needs_backslash(struct sfs_str line)
{
	return sfs_markdown_classify(line).type != SFS_LINE_TEXT || sfs_markdown_is_escaped(line);
}

/* The length of the first line, and of those after it that plainly need no backslash. */
static size_t plain_lines_len(struct sfs_str text)
{
	size_t len = 0;

	for (; text.len - len > SFS_LANES; len += SFS_LANES) {
		const sfs_lanes next = sfs_lanes_at(text.data + len + 1);
		const sfs_lanes stops =
			(sfs_lanes_at(text.data + len) == '\n') &
			((next == '#') | (next == '!') | (next == '[') | (next == '\\'));

		if (sfs_any_lane(stops))
			return len + sfs_first_lane(stops) + 1;
	}
	while (text.data[len++] != '\n')
		continue;
	return len;
}

static void add_text(struct sfs_buf *out, struct sfs_str text)
{
	struct sfs_buf shown = { 0 };

	text = without_blank_end(text);
	if (!text.len)
		return;
	sfs_buf_reserve(&shown, text.len + 1);
	sfs_utf8_add_visible(&shown, text);
	sfs_buf_putc(&shown, '\n');
	sfs_buf_putc(out, '\n');
	for (struct sfs_str rest = sfs_buf_str(&shown); rest.len;) {
		const size_t len = plain_lines_len(rest);

		if (needs_backslash(sfs_str_head(rest, strcspn(rest.data, "\n"))))
			sfs_buf_putc(out, '\\');
		sfs_buf_add(out, rest.data, len);
		rest = sfs_str_skip(rest, len);
	}
	sfs_buf_release(&shown);
}

static void add_fenced(struct sfs_buf *out, struct sfs_str text, enum sfs_fencing fencing)
{
	const size_t fence = fencing == SFS_BEFORE_FENCES ? 0 : sfs_markdown_fence_len(text);

	if (!without_blank_end(text).len)
		return;
	if (fence) {
		sfs_buf_putc(out, '\n');
		sfs_markdown_add_backticks(out, fence);
	}
	add_text(out, text);
	if (fence) {
		sfs_markdown_add_backticks(out, fence);
		sfs_buf_putc(out, '\n');
	}
}

static bool is_container(const json_object *value)
{
	return sfs_json_first_member(value) || sfs_json_count(value);
}

static void add_leaf(struct sfs_buf *out, struct sfs_str path, const json_object *value)
{
	const struct sfs_str text = sfs_json_as_str(value);
	const bool is_block = sfs_str_contains(text, "\n");

	if (is_block && out->len && !sfs_str_ends(sfs_buf_str(out), "\n\n"))
		sfs_buf_putc(out, '\n');
	sfs_buf_add_str(out, path);
	if (path.len)
		sfs_buf_puts(out, is_block ? ":\n" : ": ");
	if (text.len)
		sfs_buf_add_str(out, is_block ? without_blank_end(text) : text);
	else
		sfs_json_add(out, value);
	sfs_buf_puts(out, is_block ? "\n\n" : "\n");
}

static void add_leaves(struct sfs_buf *out, struct sfs_buf *path, const json_object *value)
{
	const size_t len = path->len;

	/* A path is repeated for every value under it, so a long one ends the descent. */
	if (!is_container(value) || len > PATH_LONGEST) {
		add_leaf(out, sfs_buf_str(path), value);
		return;
	}
	for (size_t i = 0; i < sfs_json_count(value); i++) {
		sfs_buf_printf(path, "[%zu]", i);
		add_leaves(out, path, sfs_json_at(value, i));
		sfs_buf_set_len(path, len);
	}
	SFS_JSON_MEMBERS (member, value) {
		sfs_buf_puts(path, len ? "." : "");
		sfs_buf_puts(path, sfs_json_key(member));
		add_leaves(out, path, sfs_json_value(member));
		sfs_buf_set_len(path, len);
	}
}

void sfs_markdown_add_arguments(struct sfs_buf *out, const struct sfs_call *call)
{
	struct sfs_buf path = { 0 };
	json_object *arguments;

	if (sfs_json_parse(&arguments, sfs_str(call->arguments)))
		sfs_buf_puts(out, call->arguments);
	else if (!sfs_same(call->arguments, "{}"))
		add_leaves(out, &path, arguments);
	json_object_put(arguments);
	sfs_buf_release(&path);
}

void sfs_markdown_add_tool(struct sfs_buf *out, const char *name, const char *id)
{
	const bool named = sfs_utf8_add_line(out, sfs_str(name), TOOL_COLUMNS) > 0;

	if (id && *id) {
		sfs_buf_puts(out, named ? " (" : "(");
		sfs_utf8_add_line(out, sfs_str(id), TOOL_COLUMNS);
		sfs_buf_putc(out, ')');
	}
}

static void add_marker(struct sfs_buf *out, const char *word, const char *name, const char *id)
{
	sfs_buf_puts(out, "\n### [");
	sfs_buf_puts(out, word);
	sfs_buf_puts(out, "] ");
	sfs_markdown_add_tool(out, name, id);
	sfs_buf_set_len(out, sfs_str_trim_end(sfs_buf_str(out)).len);
	sfs_buf_putc(out, '\n');
}

struct sfs_word sfs_attachment_name(const struct sfs_attachment *attachment, uint32_t n)
{
	static const char *const endings[][2] = {
		{ "image/png", "png" },		{ "image/jpeg", "jpg" },
		{ "image/gif", "gif" },		{ "image/webp", "webp" },
		{ "image/svg+xml", "svg" },	{ "application/pdf", "pdf" },
		{ "text/plain", "txt" },	{ "text/markdown", "md" },
		{ "application/json", "json" }, { "audio/wav", "wav" },
		{ "audio/mpeg", "mp3" },	{ "video/mp4", "mp4" },
	};
	const char *ending = "bin";
	struct sfs_word name;

	for (size_t i = 0; i < SFS_COUNT(endings); i++)
		if (sfs_same(attachment->media_type, endings[i][0]))
			ending = endings[i][1];
	snprintf(name.text, sizeof(name.text), "%0*" PRIu32 "-%.*s.%s", SFS_NUMBER_WIDTH, n,
		 DIGEST_DIGITS, attachment->digest.text, ending);
	return name;
}

static void add_parts(struct sfs_buf *out, const struct sfs_message *message, uint32_t n,
		      enum sfs_fencing fencing)
{
	const bool has_reasoning = without_blank_end(sfs_buf_str(&message->reasoning)).len > 0;

	if (message->kind)
		add_marker(out, sfs_kind_name(message->kind), NULL, NULL);
	if (message->is_error || message->tool_name || message->tool_call_id)
		add_marker(out, message->is_error ? "error" : "result", message->tool_name,
			   message->tool_call_id);
	if (has_reasoning)
		add_marker(out, "reasoning", NULL, NULL);
	add_text(out, sfs_buf_str(&message->reasoning));
	if (has_reasoning && without_blank_end(sfs_buf_str(&message->content)).len)
		add_marker(out, "reply", NULL, NULL);
	if (message->role == SFS_TOOL)
		add_fenced(out, sfs_buf_str(&message->content), fencing);
	else
		add_text(out, sfs_buf_str(&message->content));
	SFS_EACH (call, &message->calls) {
		struct sfs_buf arguments = { 0 };

		add_marker(out, "call", call->name, call->id);
		sfs_markdown_add_arguments(&arguments, call);
		add_fenced(out, sfs_buf_str(&arguments), fencing);
		sfs_buf_release(&arguments);
	}
	SFS_EACH (attachment, &message->attachments)
		sfs_buf_printf(out, "\n%s[%s](attachments/%s)\n",
			       sfs_is_image(attachment) ? "!" : "", attachment->media_type,
			       sfs_attachment_name(attachment, n).text);
}

void sfs_markdown_add(struct sfs_buf *out, const struct sfs_message *message, uint32_t n)
{
	sfs_buf_printf(out, "\n## %s", sfs_role_name(message->role));
	if (n)
		sfs_buf_printf(out, " [%" PRIu32 " %s%s%s]", n,
			       message->time ? sfs_time_seconds(message->time).text : "",
			       message->time ? " " : "", sfs_id_text(message->id).text);
	sfs_buf_putc(out, '\n');
	add_parts(out, message, n, SFS_WITH_FENCES);
}

void sfs_markdown_add_body(struct sfs_buf *out, const struct sfs_message *message, uint32_t n,
			   enum sfs_fencing fencing)
{
	struct sfs_buf parts = { 0 };

	add_parts(&parts, message, n, fencing);
	sfs_buf_add_str(out, sfs_str_skip(sfs_buf_str(&parts), 1));
	sfs_buf_release(&parts);
}
