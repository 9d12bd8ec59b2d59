#include "core/views/section.h"

#include <inttypes.h>

#include "core/base/error.h"
#include "core/base/utf8.h"

typedef SFS_ARRAY(struct sfs_str) line_list;

struct typed_call {
	struct sfs_str tool;
	struct sfs_buf arguments;
	uint64_t line;
};

/* A body, taken apart and with its backslashes undone. */
struct typed {
	struct sfs_buf content, reasoning;
	SFS_ARRAY(struct typed_call) calls;
	line_list links;
	uint64_t link_line;
	enum sfs_kind kind;
	bool is_error;
	struct sfs_str tool;
};

static struct sfs_str skip_blank_lines(struct sfs_str text)
{
	for (struct sfs_str line, rest = text;
	     sfs_str_split(&rest, '\n', &line) && !sfs_str_trim(line).len;)
		text = rest;
	return text;
}

static bool same_line(struct sfs_str typed, struct sfs_str rendered)
{
	if (sfs_str_equal(sfs_str_trim_end(typed), sfs_str_trim_end(rendered)))
		return true;

	/* A link names its message's number, which an earlier save may have changed. */
	const struct sfs_markup a = sfs_markdown_classify(typed);
	const struct sfs_markup b = sfs_markdown_classify(rendered);

	return a.type == SFS_LINE_LINK && b.type == SFS_LINE_LINK &&
	       sfs_str_equal(a.detail, b.detail);
}

bool sfs_take_rendered(struct sfs_str *text, struct sfs_str rendered)
{
	struct sfs_str rest = skip_blank_lines(*text);

	rendered = skip_blank_lines(rendered);
	for (struct sfs_str expected, line; sfs_str_split(&rendered, '\n', &expected);)
		if (!sfs_str_split(&rest, '\n', &line) || !same_line(line, expected))
			return false;
	*text = skip_blank_lines(rest);
	return true;
}

static line_list split_lines(struct sfs_str text)
{
	line_list lines = { .items = sfs_alloc((sfs_str_count(text, '\n') + 1) * sizeof(text)) };

	while (sfs_str_split(&text, '\n', &lines.items[lines.count]))
		lines.count++;
	return lines;
}

static bool shows_as(struct sfs_str original, struct sfs_str typed)
{
	struct sfs_buf shown = { 0 };

	sfs_utf8_add_visible(&shown, original);

	const bool same =
		sfs_str_equal(sfs_str_trim_end(sfs_buf_str(&shown)), sfs_str_trim_end(typed));

	sfs_buf_release(&shown);
	return same;
}

/* On a changed line, a picture stands for its control character if the original had that. */
static void add_changed_line(struct sfs_buf *out, struct sfs_str line, const bool *had_control)
{
	while (line.len) {
		const struct sfs_str rest = line;
		const int32_t control = sfs_utf8_pictured(sfs_utf8_take(&line));

		if (control >= 0 && had_control[control])
			sfs_buf_putc(out, (char)control);
		else
			sfs_buf_add(out, rest.data, rest.len - line.len);
	}
}

static size_t count_filled(const line_list *lines)
{
	size_t count = lines->count;

	while (count && shows_as(lines->items[count - 1], SFS_STR("")))
		count--;
	return count;
}

static void note_controls(bool *had_control, struct sfs_str text)
{
	for (size_t i = 0; i < text.len; i++)
		if (text.data[i] != '\n' && text.data[i] != '\t')
			had_control[(unsigned char)text.data[i]] = true;
}

/* Makes `field` say `text`, leaving the bytes of untouched lines. Returns whether it changed. */
static bool restore(struct sfs_buf *field, struct sfs_str text)
{
	const struct sfs_str original = sfs_buf_str(field);
	const line_list old = split_lines(original);
	const line_list new = split_lines(text);
	const size_t old_count = count_filled(&old);
	const size_t new_count = count_filled(&new);
	const size_t most = SFS_MIN(old_count, new_count);
	bool had_control[UINT8_MAX + 1] = { false };
	struct sfs_buf merged = { 0 };
	size_t before = 0;
	size_t after = 0;

	while (before < most && shows_as(old.items[before], new.items[before]))
		before++;
	while (before + after < most &&
	       shows_as(old.items[old_count - 1 - after], new.items[new_count - 1 - after]))
		after++;

	const bool changed = before < SFS_MAX(old_count, new_count);

	note_controls(had_control, original);
	for (size_t i = 0; changed && i < new_count; i++) {
		sfs_buf_puts(&merged, i ? "\n" : "");
		if (i < before || i >= new_count - after)
			sfs_buf_add_str(&merged,
					old.items[i < before ? i : old_count - (new_count - i)]);
		else
			add_changed_line(&merged, new.items[i], had_control);
	}
	if (changed && most) {
		const struct sfs_str last = old.items[old_count - 1];

		sfs_buf_add_str(
			&merged,
			sfs_str_skip(original, (size_t)(last.data - original.data) + last.len));
	}
	if (changed) {
		sfs_buf_release(field);
		*field = merged;
	}
	free(old.items);
	free(new.items);
	return changed;
}

/* Notes a marker or a link, and gives the part that the lines after it belong to. */
static struct sfs_buf *open_part(struct typed *typed, struct sfs_markup markup, uint64_t line)
{
	switch (markup.type) {
	case SFS_LINE_REASONING:
		return &typed->reasoning;
	case SFS_LINE_CALL:
		SFS_PUSH(&typed->calls,
			 ((struct typed_call){ .tool = markup.detail, .line = line }));
		return &typed->calls.items[typed->calls.count - 1].arguments;
	case SFS_LINE_LINK:
		SFS_PUSH(&typed->links, markup.detail);
		typed->link_line = line;
		break;
	case SFS_LINE_KIND:
		typed->kind = markup.kind;
		break;
	case SFS_LINE_RESULT:
	case SFS_LINE_ERROR:
		typed->is_error = markup.type == SFS_LINE_ERROR;
		typed->tool = markup.detail;
		break;
	default:
		break;
	}
	return &typed->content;
}

/* Markers come once each, in the order of their types. Types up to `passed` are now text. */
static bool opens_part(enum sfs_line_type type, enum sfs_line_type passed, bool is_loaded)
{
	/* A call or an attachment from another session cannot be rebuilt, so it stays as text. */
	if (type == SFS_LINE_CALL || type == SFS_LINE_LINK)
		return is_loaded;
	return type > passed;
}

static void take_apart(struct typed *typed, bool is_loaded, struct sfs_str body, uint64_t number)
{
	struct sfs_buf *part = &typed->content;
	enum sfs_line_type passed = SFS_LINE_BAD_HEADING;
	bool at_start = true;

	for (struct sfs_str line; sfs_str_split(&body, '\n', &line); number++) {
		const struct sfs_markup markup = sfs_markdown_classify(line);

		sfs_str_take_end(&line, "\r");
		if (opens_part(markup.type, passed, is_loaded)) {
			part = open_part(typed, markup, number);
			passed = markup.type == SFS_LINE_RESULT ? SFS_LINE_ERROR : markup.type;
			at_start = true;
			continue;
		}
		if (markup.type == SFS_LINE_CALL || markup.type == SFS_LINE_LINK)
			part = &typed->content;
		if (!at_start || sfs_str_trim(line).len) {
			sfs_buf_add_str(part, sfs_str_skip(line, sfs_markdown_is_escaped(line)));
			sfs_buf_putc(part, '\n');
			if (part == &typed->content)
				passed = SFS_LINE_REPLY;
		}
		at_start = false;
	}
}

/* The length of the fence that the first line of `text` is, or 0. */
static size_t opening_fence(struct sfs_str text)
{
	struct sfs_str line = { 0 };

	text = skip_blank_lines(text);
	sfs_str_split(&text, '\n', &line);
	return sfs_markdown_fence_on(line);
}

/*
 * Takes the first and the last line that is a fence out of `part`, which was rendered from
 * `original`, or is new. An edit may have deleted either of them, or typed outside them.
 */
static void drop_fences(struct sfs_buf *part, struct sfs_str original)
{
	struct sfs_str rest = sfs_buf_str(part);
	const size_t opening = opening_fence(rest);
	const size_t fence = opening && opening != opening_fence(original) ? opening
			     : original.len ? sfs_markdown_fence_len(original)
					    : 0;
	const char *first = NULL;
	const char *last = NULL;
	struct sfs_buf inside = { 0 };

	for (struct sfs_str line; fence && sfs_str_split(&rest, '\n', &line);) {
		if (sfs_markdown_fence_on(line) == fence) {
			first = first ? first : line.data;
			last = line.data;
		}
	}
	if (!first || (first == last && !original.len))
		return;
	rest = opening == fence ? skip_blank_lines(sfs_buf_str(part)) : sfs_buf_str(part);
	for (struct sfs_str line; sfs_str_split(&rest, '\n', &line);)
		if (line.data != first && line.data != last)
			sfs_buf_add(&inside, line.data, line.len + 1);
	sfs_buf_release(part);
	*part = inside;
}

static bool names_tool(struct sfs_str typed, const char *name, const char *id)
{
	struct sfs_buf shown = { 0 };

	sfs_markdown_add_tool(&shown, name, id);

	const bool same = sfs_str_equal(sfs_str_trim(sfs_buf_str(&shown)), typed);

	sfs_buf_release(&shown);
	return same;
}

static void set_tool(struct sfs_message *message, struct sfs_str tool)
{
	const char *bracket =
		tool.data && sfs_str_ends(tool, ")") ? memrchr(tool.data, '(', tool.len) : NULL;
	const size_t name_len = bracket ? (size_t)(bracket - tool.data) : tool.len;
	char *name = sfs_strndup(tool.data, sfs_str_trim_end(sfs_str_head(tool, name_len)).len);
	char *id = bracket ? sfs_strndup(bracket + 1, tool.len - name_len - 2) : NULL;

	sfs_set_string(&message->tool_name, name);
	sfs_set_string(&message->tool_call_id, id);
	free(name);
	free(id);
}

static int check_calls(const struct sfs_message *message, struct typed *typed, uint64_t line)
{
	bool altered = typed->calls.count != message->calls.count;

	for (size_t i = 0; !altered && i < typed->calls.count; i++) {
		const struct sfs_call *call = &message->calls.items[i];
		struct sfs_buf arguments = { 0 };

		sfs_markdown_add_arguments(&arguments, call);
		drop_fences(&typed->calls.items[i].arguments, sfs_buf_str(&arguments));
		line = typed->calls.items[i].line;
		altered = !names_tool(typed->calls.items[i].tool, call->name, call->id) ||
			  restore(&arguments, sfs_buf_str(&typed->calls.items[i].arguments));
		sfs_buf_release(&arguments);
	}
	if (!altered)
		return 0;
	return sfs_fail(
		EINVAL,
		"line %" PRIu64
		": a tool call was altered, added or removed, which only messages.jsonl allows",
		line);
}

bool sfs_section_rewind(struct sfs_message *message, struct sfs_str body)
{
	size_t calls = 0;
	bool is_reasoning = false;

	for (struct sfs_str line; sfs_str_split(&body, '\n', &line);) {
		const enum sfs_line_type type = sfs_markdown_classify(line).type;

		calls += type == SFS_LINE_CALL;
		if (type == SFS_LINE_REASONING || type == SFS_LINE_REPLY || type == SFS_LINE_CALL)
			is_reasoning = type == SFS_LINE_REASONING;
	}

	const bool lacks_text = is_reasoning && message->reasoning.len && message->content.len;
	const bool lacks_calls = calls < message->calls.count;

	if (lacks_text)
		sfs_buf_clear(&message->content);
	while (message->calls.count > calls)
		sfs_message_drop_last_call(message);
	return lacks_text || lacks_calls;
}

static int drop_unlinked(struct sfs_message *message, const struct typed *typed)
{
	size_t matched = 0;

	for (size_t i = 0; i < message->attachments.count;) {
		const struct sfs_word name = sfs_attachment_name(&message->attachments.items[i], 0);

		if (matched < typed->links.count &&
		    sfs_str_is(typed->links.items[matched], name.text + SFS_NUMBER_WIDTH)) {
			matched++;
			i++;
		} else {
			sfs_message_drop_attachment(message, i);
		}
	}
	if (matched == typed->links.count)
		return 0;
	return sfs_fail(EINVAL,
			"line %" PRIu64
			": an attachment's link can be removed, but not altered, moved or added",
			typed->link_line);
}

int sfs_section_apply(struct sfs_message *message, bool is_loaded, struct sfs_str body,
		      uint64_t line)
{
	struct typed typed = { 0 };

	take_apart(&typed, is_loaded, body, line);

	int err = check_calls(message, &typed, line > 1 ? line - 1 : 1);

	if (!err)
		err = drop_unlinked(message, &typed);
	if (message->role == SFS_TOOL)
		drop_fences(&typed.content, sfs_buf_str(&message->content));
	if (restore(&message->content, sfs_buf_str(&typed.content))) {
		/* What was known of the old text does not hold for the new. */
		sfs_buf_release(&message->said);
		message->unseen = 0;
	}
	restore(&message->reasoning, sfs_buf_str(&typed.reasoning));
	message->kind = typed.kind;
	message->is_error = typed.is_error;
	if (!names_tool(typed.tool, message->tool_name, message->tool_call_id))
		set_tool(message, typed.tool);

	SFS_EACH (call, &typed.calls)
		sfs_buf_release(&call->arguments);
	free(typed.calls.items);
	free(typed.links.items);
	sfs_buf_release(&typed.content);
	sfs_buf_release(&typed.reasoning);
	return err;
}
