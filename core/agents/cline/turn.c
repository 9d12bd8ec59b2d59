/*
 * A message of the user's role in a task: results, the program's own text and typed words, block
 * by block. Results quote files, which can hold any tag or header, so a body is never searched.
 */
#include "core/agents/cline/cline.h"

#include "core/message/message_json.h"

#define ENVIRONMENT "<environment_details>"
#define HEADER_END "] Result:"
#define COMPLETION "attempt_completion"

/* Typed words, and the program's text around them. */
struct wrapped {
	struct sfs_str before, words, after;
};

/* Files that the words mention come after the end tag, and either can quote it. */
static bool close_wrapper(struct wrapped *out, struct sfs_str inside, const char *closes)
{
	bool is_closed = false;

	for (struct sfs_str rest = inside; rest.len;) {
		const char *at = memmem(rest.data, rest.len, closes, strlen(closes));

		if (!at)
			break;
		rest = sfs_str_skip(rest, (size_t)(at - rest.data) + strlen(closes));
		out->words = sfs_str_trim(sfs_str_head(inside, (size_t)(at - inside.data)));
		out->after = sfs_str_trim(rest);
		is_closed = true;
		if (sfs_str_starts(rest, "\n\n<"))
			break;
	}
	return is_closed;
}

/* A wrapper opens the text or its second line; after some known openings, any line. */
static bool unwrap(struct wrapped *out, struct sfs_str text)
{
	static const char *const tags[][2] = { { "<task>", "</task>" },
					       { "<feedback>", "</feedback>" },
					       { "<answer>", "</answer>" },
					       { "<user_message>", "</user_message>" } };
	static const char *const long_openings[] = { "[TASK RESUMPTION]", "[The user has switched",
						     "<explicit_instructions",
						     "Command is still running", NULL };
	struct sfs_str rest = text = sfs_str_trim(text);
	struct sfs_str line;

	for (size_t lines = sfs_str_starts_any(text, long_openings) ? SIZE_MAX : 2;
	     lines && rest.len; lines--, sfs_str_split(&rest, '\n', &line)) {
		out->before = sfs_str_head(text, text.len - rest.len);
		for (size_t i = 0; i < SFS_COUNT(tags); i++)
			if (sfs_str_take(&rest, tags[i][0]))
				return close_wrapper(out, rest, tags[i][1]);
	}
	return false;
}

/* Roo Code's later releases state a refusal, a failure or the user's remark as JSON. */
static void read_status(struct sfs_message *result, struct sfs_str body)
{
	json_object *status = NULL;

	if (sfs_str_starts(body, "{\"status\":\"") && !sfs_json_take(&status, &body)) {
		result->is_error |= sfs_json_is(status, "status", "denied") ||
				    sfs_json_is(status, "status", "error");
		sfs_add_paragraph(&result->said, sfs_json_str(status, "feedback"));
		if (sfs_json_is(status, "status", "approved") &&
		    !sfs_str_starts(body = sfs_str_trim(body), "{\"status\":\"approved"))
			sfs_cline_judge_result(result, body);
	}
	json_object_put(status);
}

static bool changes_files(const char *name)
{
	for (const struct sfs_tool *tool = sfs_cline.tools; tool->name; tool++)
		if (sfs_same(tool->name, name) && tool->use >= SFS_TOOL_WRITES &&
		    tool->use <= SFS_TOOL_PATCHES)
			return true;
	return false;
}

static bool is_failure(const char *tool, struct sfs_str body)
{
	static const char *const of_any[] = { "The user denied th",
					      "User denied the tool",
					      "The tool execution failed",
					      "Tool execution was cancelled",
					      "Missing value for required parameter",
					      "Task was interrupted before this tool",
					      "Skipping tool ",
					      "Tool [",
					      "Tool was interrupted",
					      "Changes were rejected",
					      "Delete operation was rejected",
					      NULL };
	static const char *const of_edits[] = { "Error",
						"Unable to apply",
						"But unable to apply",
						"File does not exist",
						"Access to ",
						"No match",
						"Invalid ",
						"Failed to ",
						"<error",
						NULL };

	if (sfs_str_starts_any(body, of_any))
		return true;
	/* The result of an edit that went well may quote the whole file. */
	return changes_files(tool) && (sfs_str_starts_any(body, of_edits) ||
				       (sfs_str_contains(body, "<error_details>") &&
					!sfs_str_contains(body, "<final_file_content")));
}

static bool may_hold_words(const char *tool, struct sfs_str body)
{
	static const char *const asking[] = { "ask_",	  "plan_mode_", COMPLETION,
					      "condense", "report_bug", NULL };
	static const char *const openings[] = {
		"The user denied",	    "The user approved",
		"The user provided",	    "The user has provided",
		"User denied the tool",	    "Tool execution was cancelled",
		"Command is still running", NULL
	};

	return sfs_str_starts_any(sfs_str(tool), asking) || sfs_str_starts_any(body, openings);
}

/* It has the user's changes and the formatter's, and ends with one newline. */
static void read_final_content(struct sfs_message *result, struct sfs_str body)
{
	struct sfs_str text = sfs_str_between(body, "<final_file_content", "</final_file_content>");
	struct sfs_str tag;

	if (!changes_files(result->tool_name) || !sfs_str_split(&text, '\n', &tag) ||
	    sfs_same(result->tool_name, "apply_patch"))
		return;
	if (sfs_str_ends(text, "\n\n"))
		text.len--;

	json_object *after = sfs_json_new_str(text);

	sfs_result_add_evidence(result, after,
				(struct sfs_evidence){ .after = sfs_json_as_str(after) });
	json_object_put(after);
}

void sfs_cline_judge_result(struct sfs_message *result, struct sfs_str body)
{
	struct wrapped typed;

	body = sfs_str_trim(body);
	result->is_error |= is_failure(result->tool_name, body);
	if (!sfs_str_starts(sfs_str(result->tool_name), "use_mcp"))
		read_status(result, body);
	read_final_content(result, body);
	if (may_hold_words(result->tool_name, body) && unwrap(&typed, body))
		sfs_add_paragraph(&result->said, typed.words);
}

struct turn {
	struct sfs_cline_task *task;
	struct sfs_messages results;
	struct sfs_message injected, prompt;
	struct sfs_message *open; /* the result, or injected text, that the last block went to */
	bool awaits_body;	  /* that block was a header alone */
};

/* Takes the first open call whose id or name, by `list`, is `wanted`. */
static struct sfs_message *answer(struct turn *turn, const struct sfs_strings *list,
				  struct sfs_str wanted)
{
	struct sfs_cline_task *task = turn->task;

	for (size_t i = 0; wanted.len && i < list->count; i++) {
		if (!sfs_str_is(wanted, list->items[i]))
			continue;

		struct sfs_message *result = sfs_messages_add(&turn->results);

		*result = (struct sfs_message){ .role = SFS_TOOL,
						.tool_call_id = task->open_ids.items[i],
						.tool_name = task->open_names.items[i] };
		task->open_ids.items[i] = task->open_names.items[i] = NULL;
		return result;
	}
	return NULL;
}

static struct sfs_str leading_name(struct sfs_str text)
{
	return sfs_str_head(text, sfs_str_span(text, SFS_LETTERS SFS_DIGITS "_-"));
}

/* A header, such as "[NAME for 'PATH'] Result:", and what follows it in the same block. */
static bool take_header(struct turn *turn, struct sfs_str text)
{
	const struct sfs_str name = leading_name(sfs_str_skip(text, 1));

	if (!sfs_str_starts(text, "[") || !name.len || sfs_str_span(name, SFS_UPPER))
		return false;

	const char *end = memmem(text.data, text.len, HEADER_END, strlen(HEADER_END));

	if (!end)
		return false;

	const struct sfs_str body =
		sfs_str_skip(text, (size_t)(end - text.data) + strlen(HEADER_END));
	struct sfs_message *last = turn->open;
	struct sfs_message *result = answer(turn, &turn->task->open_names, name);

	/* A call that is approved with a remark gets two headers. */
	if (!result && last && last->role == SFS_TOOL && sfs_str_is(name, last->tool_name))
		result = last;
	turn->open = result ? result : &turn->injected;
	turn->awaits_body = !sfs_str_trim(body).len;
	sfs_add_paragraph(&turn->open->content, text);
	if (result)
		sfs_cline_judge_result(result, body);
	return true;
}

static bool take_skipped_call(struct turn *turn, struct sfs_str text)
{
	struct sfs_str rest = text;

	if (!sfs_str_take(&rest, "Tool [") && !sfs_str_take(&rest, "Skipping tool [") &&
	    !sfs_str_take(&rest, "Tool was interrupted and not executed"))
		return false;

	struct sfs_message *result = answer(turn, &turn->task->open_names, leading_name(rest));

	if (result) {
		result->is_error = true;
		sfs_add_paragraph(&result->content, text);
	}
	return result != NULL;
}

/* Words that follow a finished task start a new turn. Others answer the call before them. */
static void add_typed(struct turn *turn, struct sfs_str text, const struct wrapped *typed)
{
	static const char *const resuming[] = { "New ", "[TASK RESUMPTION]", NULL };
	struct sfs_message *result = turn->open;

	if (result && result->role == SFS_TOOL && !sfs_same(result->tool_name, COMPLETION) &&
	    !sfs_str_starts_any(typed->before, resuming)) {
		sfs_add_paragraph(&result->content, text);
		sfs_add_paragraph(&result->said, typed->words);
		return;
	}
	sfs_add_paragraph(&turn->injected.content, sfs_str_trim(typed->before));
	sfs_add_paragraph(&turn->prompt.content, typed->words);
	sfs_add_paragraph(&turn->injected.content, typed->after);
	turn->open = NULL;
}

static void note_environment(struct sfs_cline_task *task, struct sfs_str text)
{
	struct sfs_meta *meta = &task->conversation->meta;
	const struct sfs_str model = sfs_str_between(text, "\n<model>", "</model>");
	struct sfs_str cwd = sfs_str_between(text, "# Current Workspace Directory (", ") Files");

	if (!cwd.len)
		cwd = sfs_str_between(text, "# Current Working Directory (", ") Files");
	if (cwd.len && !meta->cwd)
		meta->cwd = sfs_strndup(cwd.data, cwd.len);
	if (model.len) {
		free(task->model);
		task->model = sfs_strndup(model.data, model.len);
	}
}

static void read_text(struct turn *turn, struct sfs_str text)
{
	const bool is_environment = sfs_str_starts(sfs_str_trim(text), ENVIRONMENT);
	const bool is_body = turn->awaits_body && !is_environment;
	struct wrapped typed;
	json_object *status = NULL;

	turn->awaits_body = false;
	if (is_environment) {
		note_environment(turn->task, text);
	} else if (is_body &&
		   !(sfs_same(turn->open->tool_name, COMPLETION) && unwrap(&typed, text))) {
		sfs_add_paragraph(&turn->open->content, text);
		if (turn->open->role == SFS_TOOL)
			sfs_cline_judge_result(turn->open, text);
		return;
	} else if (take_header(turn, text)) {
		return;
	} else if (unwrap(&typed, text)) {
		add_typed(turn, text, &typed);
		return;
	} else if (take_skipped_call(turn, text)) {
		text.len = 0;
	} else if (sfs_str_starts(text, "{\"status\":\"guidance\"") &&
		   !sfs_json_parse(&status, text)) {
		sfs_add_paragraph(&turn->prompt.content, sfs_json_str(status, "feedback"));
		text.len = 0;
	}
	json_object_put(status);
	sfs_add_paragraph(&turn->injected.content, sfs_str_skip(text, sfs_str_span(text, "\n")));
	turn->open = NULL;
}

static void read_native_result(struct turn *turn, const json_object *block)
{
	struct sfs_message *result =
		answer(turn, &turn->task->open_ids, sfs_json_str(block, "tool_use_id"));
	const json_object *content = sfs_json_get(block, "content");

	if (!result) {
		result = sfs_messages_add(&turn->results);
		result->role = SFS_TOOL;
		sfs_set_string(&result->tool_call_id, sfs_json_text(block, "tool_use_id"));
	}
	result->is_error = sfs_json_flag(block, "is_error");
	sfs_message_add_blocks(result, content, NULL);

	struct sfs_str body = sfs_buf_str(&result->content);
	const struct sfs_str subject = sfs_str_between(body, "[", HEADER_END);

	/* Cline puts its header in these too. */
	if (subject.data == body.data + 1)
		body = sfs_str_skip(body, 1 + subject.len + strlen(HEADER_END));
	sfs_cline_judge_result(result, body);
	turn->open = result;
	turn->awaits_body = false;
}

static void read_block(struct turn *turn, const json_object *block)
{
	if (sfs_json_is_string(block))
		read_text(turn, sfs_json_as_str(block));
	else if (sfs_json_text(block, "text"))
		read_text(turn, sfs_json_str(block, "text"));
	else if (sfs_json_is(block, "type", "tool_result"))
		read_native_result(turn, block);
	else if (turn->open)
		sfs_message_add_blocks(turn->open, block, NULL);
	else
		sfs_message_add_blocks(sfs_json_is(block, "type", "image") ? &turn->prompt
									   : &turn->injected,
				       block, NULL);
}

static void append(const struct turn *turn, struct sfs_message *message, sfs_id id, sfs_time time)
{
	message->id = sfs_id_from_hash(id);
	message->time = time;
	if (message->role == SFS_TOOL || !sfs_message_is_empty(message))
		sfs_conversation_append(turn->task->conversation, message);
	sfs_message_release(message);
}

void sfs_cline_read_turn(struct sfs_cline_task *task, const json_object *content, sfs_id id,
			 sfs_time time)
{
	struct turn turn = { task, .injected.kind = SFS_INJECTED };

	if (content && !sfs_json_is_array(content))
		read_block(&turn, content);
	SFS_JSON_EACH (block, content)
		read_block(&turn, block);

	/* Results have to follow their calls, wherever they stood among the blocks. */
	for (size_t i = 0; i < turn.results.count; i++)
		append(&turn, &turn.results.items[i], sfs_hash_number(id, i), time);
	append(&turn, &turn.injected, sfs_hash(id, SFS_STR("injected")), time);
	append(&turn, &turn.prompt, sfs_hash(id, SFS_STR("prompt")), time);
	sfs_messages_release(&turn.results);
}
