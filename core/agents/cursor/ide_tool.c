/* A bubble's `toolFormerData`: a call and its result, each as JSON within a string. */
#include "core/agents/cursor/cursor.h"

#define CONTENT_KEY "composer.content."

/* NULL unless `key` holds the text of a JSON object. The caller releases it. */
static json_object *parse_member(const json_object *tool, const char *key)
{
	json_object *object = json_object_get(sfs_json_get(tool, key));

	if (sfs_json_is_string(object)) {
		json_object_put(object);
		object = NULL;
		sfs_json_parse(&object, sfs_json_str(tool, key));
	}
	if (sfs_json_is_object(object))
		return object;
	json_object_put(object);
	return NULL;
}

/* Adds the whole file that a result names by `key`. False if the database does not have it. */
static bool load_file(struct sfs_buf *out, struct sfs_query *values, const json_object *result,
		      const char *key)
{
	const struct sfs_str name = sfs_json_str(result, key);

	if (!sfs_str_starts(name, CONTENT_KEY) || !sfs_query_first(values, name.data))
		return false;
	sfs_add_paragraph(out, sfs_column(values->row, "value"));
	return true;
}

/* How many bytes of a text stand before a change, and how many after it. */
struct margins {
	size_t head, tail;
};

static struct sfs_str within(struct sfs_str text, struct margins margins)
{
	return sfs_str_skip(sfs_str_head(text, text.len - margins.tail), margins.head);
}

/* Gives up at least `by` bytes on each side, and then as many as it takes to have whole lines. */
static void widen(struct margins *margins, struct sfs_str text, size_t by)
{
	margins->head -= SFS_MIN(margins->head, by);
	margins->tail -= SFS_MIN(margins->tail, by);
	while (margins->head && text.data[margins->head - 1] != '\n')
		margins->head--;
	while (margins->tail && text.data[text.len - margins->tail] != '\n')
		margins->tail--;
}

/* `part` lies in `text`. */
static bool stands_once(struct sfs_str text, struct sfs_str part)
{
	const struct sfs_str after = sfs_str_skip(text, (size_t)(part.data - text.data) + 1);

	return part.len && memmem(text.data, text.len, part.data, part.len) == part.data &&
	       !memmem(after.data, after.len, part.data, part.len);
}

/* The one replacement that makes `after` of `before`, which is not empty. */
static void set_replacement(json_object *arguments, struct sfs_str before, struct sfs_str after)
{
	const size_t shorter = SFS_MIN(before.len, after.len);
	struct margins margins = { 0 };

	while (margins.head < shorter && before.data[margins.head] == after.data[margins.head])
		margins.head++;
	while (margins.head + margins.tail < shorter &&
	       before.data[before.len - margins.tail - 1] ==
		       after.data[after.len - margins.tail - 1])
		margins.tail++;
	widen(&margins, before, 0);
	for (size_t by = 1; !stands_once(before, within(before, margins)); by *= 2)
		widen(&margins, before, by);
	sfs_json_set(arguments, "old_string", sfs_json_new_str(within(before, margins)));
	sfs_json_set(arguments, "new_string", sfs_json_new_str(within(after, margins)));
}

/* Later releases record an edit only as the whole file before and after it, in rows of their own.
 */
static void add_edit(json_object *arguments, struct sfs_query *values, const json_object *result)
{
	struct sfs_buf before = { 0 };
	struct sfs_buf after = { 0 };

	if (!load_file(&after, values, result, "afterContentId"))
		return;
	json_object_object_del(arguments, "streamingContent");
	if (load_file(&before, values, result, "beforeContentId") && before.len)
		set_replacement(arguments, sfs_buf_str(&before), sfs_buf_str(&after));
	else
		sfs_json_set(arguments, "contents", sfs_json_new_str(sfs_buf_str(&after)));
	sfs_buf_release(&before);
	sfs_buf_release(&after);
}

/* `rawArgs` are the model's own, and `params` what Cursor made of them. */
static void add_call(struct sfs_message *reply, struct sfs_query *values, const json_object *tool,
		     const json_object *result)
{
	const struct sfs_str raw = sfs_str_trim(sfs_json_str(tool, "rawArgs"));
	const bool has_raw = raw.len && !sfs_str_is(raw, "{}");
	json_object *params = has_raw ? NULL : parse_member(tool, "params");

	if (params) {
		json_object_object_del(params,
				       "parsingResult"); /* the command again, word by word */
		add_edit(params, values, result);
	}
	sfs_message_add_call(reply, sfs_json_text(tool, "toolCallId"), sfs_json_text(tool, "name"),
			     params ? params : sfs_json_get(tool, has_raw ? "rawArgs" : "params"));
	json_object_put(params);
}

static void add_json(struct sfs_buf *out, const json_object *value)
{
	if (sfs_json_is_string(value))
		sfs_add_paragraph(out, sfs_json_as_str(value));
	else if (sfs_json_first_member(value))
		sfs_json_add(out, value);
}

static void add_output(struct sfs_buf *out, const json_object *tool, const json_object *result)
{
	json_object *error = parse_member(tool, "error");
	const json_object *text = sfs_json_get(result, "output");

	if (!sfs_json_is_string(text))
		text = sfs_json_get(result, "contents");
	if (sfs_json_is_string(text))
		add_json(out, text);
	else if (sfs_json_get(result, "afterContentId"))
		sfs_buf_puts(out, "The file was written.");
	else if (sfs_json_get(tool, "result") || !sfs_json_get(tool, "error"))
		add_json(out, sfs_json_get(tool, sfs_json_get(tool, "result") ? "result"
									      : "additionalData"));
	sfs_add_paragraph(out, sfs_json_text(error, "modelVisibleErrorMessage")
				       ? sfs_json_str(error, "modelVisibleErrorMessage")
				       : sfs_json_str(tool, "error"));
	json_object_put(error);
}

static bool has_failed(const json_object *tool)
{
	return sfs_json_is(tool, "status", "error") || sfs_json_is(tool, "status", "cancelled");
}

bool sfs_cursor_read_tool(struct sfs_message *reply, struct sfs_message *result,
			  struct sfs_query *values, const json_object *tool)
{
	json_object *outcome = parse_member(tool, "result");

	add_call(reply, values, tool, outcome);
	result->role = SFS_TOOL;
	result->is_error = has_failed(tool) || has_failed(sfs_json_get(tool, "additionalData")) ||
			   sfs_json_is(tool, "userDecision", "rejected") ||
			   sfs_json_flag(outcome, "rejected") || sfs_json_int(outcome, "exitCode");
	sfs_set_string(&result->tool_call_id, sfs_json_text(tool, "toolCallId"));
	add_output(&result->content, tool, outcome);
	if (sfs_json_is(tool, "name", "ask_question"))
		SFS_JSON_EACH (answer, sfs_json_get(outcome, "answers"))
			sfs_add_paragraph(&result->said, sfs_json_str(answer, "freeformText"));
	json_object_put(outcome);
	return has_failed(tool) || sfs_json_is(tool, "status", "completed") ||
	       sfs_json_str(tool, "result").len;
}
