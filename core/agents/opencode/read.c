#include "core/agents/opencode/opencode.h"

#include "core/message/message_json.h"
#include "core/reader/said.h"

#define REFUSAL \
	"The user rejected permission to use this specific tool call with the following feedback:"
#define SHELL_NOTE "The following tool was executed by the user"

/* One of OpenCode's messages, which makes several of ours. */
struct builder {
	struct sfs_opencode_reader *reader;
	const json_object *info;
	struct sfs_message piece;
	struct sfs_messages results;
	struct sfs_map failed; /* ids of those of commands that ran to their end, and failed */
	unsigned pieces;
	struct sfs_usage usage; /* until a piece takes it */
	enum sfs_role role;
	enum sfs_kind kind;
	const char *model;
	sfs_time time;
	struct sfs_typed_command command; /* if the piece is one that the user ran */
};

void sfs_opencode_begin(struct sfs_opencode_reader *reader, const json_object *session)
{
	struct sfs_meta *meta = &reader->conversation->meta;
	const struct sfs_str title = sfs_json_str(session, "title");
	const struct sfs_str version = sfs_json_str(session, "version");

	reader->is_early = sfs_str_starts(version, "0.") || sfs_str_starts(version, "1.0.") ||
			   sfs_str_starts(version, "1.1.");
	sfs_set_string(&meta->id, sfs_json_text(session, "id"));
	sfs_set_string(&meta->cwd, sfs_json_text(session, "directory"));
	if (!sfs_str_starts(title, "New session - ") && !sfs_str_starts(title, "Child session - "))
		sfs_set_string(&meta->title, title.data);
	meta->subagent = sfs_json_str(session, "parentID").len;
	sfs_set_string(&meta->parent,
		       sfs_json_text(session, meta->subagent ? "parentID" : "forkID"));
	sfs_export_read_origin(meta, sfs_json_get(session, "metadata"));
	meta->created = sfs_json_time(sfs_json_get(session, "time"), "created");
	reader->revert = json_object_get(sfs_json_get(session, "revert"));
}

void sfs_opencode_end(struct sfs_opencode_reader *reader)
{
	if (reader->reverted)
		reader->conversation->tip = reader->revert_tip;
	json_object_put(reader->revert);
	reader->revert = NULL;
}

/* Early releases copied the provider's figure, and only Google's leaves the reasoning out. */
static bool counts_reasoning_as_output(const struct builder *builder, const struct sfs_usage *usage,
				       uint64_t total)
{
	if (total)
		return total ==
		       usage->input + usage->output + usage->cache_read + usage->cache_write;
	return builder->reader->is_early && usage->reasoning <= usage->output &&
	       !sfs_str_contains(sfs_str(builder->model), "gemini");
}

static struct sfs_usage read_usage(const struct builder *builder, const json_object *holder)
{
	const json_object *tokens = sfs_json_get(holder, "tokens");
	const json_object *cache = sfs_json_get(tokens, "cache");
	struct sfs_usage usage = { .input = sfs_json_amount(tokens, "input"),
				   .output = sfs_json_amount(tokens, "output"),
				   .cache_read = sfs_json_amount(cache, "read"),
				   .cache_write = sfs_json_amount(cache, "write"),
				   .reasoning = sfs_json_amount(tokens, "reasoning"),
				   .cost = sfs_json_number(holder, "cost") };

	if (!counts_reasoning_as_output(builder, &usage, sfs_json_amount(tokens, "total")))
		usage.output += usage.reasoning;
	return usage;
}

static void flush(struct builder *builder)
{
	struct sfs_conversation *conversation = builder->reader->conversation;
	struct sfs_message *piece = &builder->piece;

	if (sfs_message_is_empty(piece) && sfs_usage_is_empty(&builder->usage))
		return;
	piece->id = sfs_native_id(sfs_json_str(builder->info, "id"), builder->pieces++);
	piece->time = builder->time;
	piece->role = builder->role;
	piece->kind = builder->kind;
	piece->usage = builder->usage;
	piece->usage_key = sfs_usage_key_at(piece->time, &piece->usage);
	builder->usage = (struct sfs_usage){ 0 };
	if (piece->role == SFS_ASSISTANT)
		sfs_set_string(&piece->model, builder->model);
	if (piece->kind == SFS_COMPACTION)
		piece->retains = sfs_conversation_span(conversation, builder->reader->retained_from,
						       conversation->tip);
	if (builder->command.words.len)
		sfs_conversation_append_command(conversation, piece, &builder->command);
	else
		sfs_conversation_append(conversation, piece);
	builder->command.words.len = 0;
	SFS_EACH (result, &builder->results) {
		if (sfs_map_find(&builder->failed, result->id))
			sfs_result_mark_failed(conversation, result);
		sfs_conversation_append(conversation, result);
	}
	sfs_map_release(&builder->failed);
	sfs_messages_release(&builder->results);
}

/* Undo hides a message or a part, and all after it: those become a branch. */
static void note_revert(struct builder *builder, const char *part)
{
	struct sfs_opencode_reader *reader = builder->reader;
	const char *message = sfs_json_text(reader->revert, "messageID");

	if (reader->reverted || !message || !sfs_json_is(builder->info, "id", message) ||
	    !sfs_same(part, sfs_json_text(reader->revert, "partID")))
		return;
	if (!sfs_message_is_empty(&builder->piece))
		flush(builder);
	reader->reverted = true;
	reader->revert_tip = reader->conversation->tip;
}

static void add_file(struct sfs_message *message, const json_object *file)
{
	const struct sfs_str url = sfs_json_str(file, sfs_json_get(file, "url") ? "url" : "uri");
	const bool is_inline = !url.len || sfs_str_starts(url, "data:");

	if (!is_inline || !sfs_message_attach_encoded(message, sfs_json_text(file, "mime"),
						      url.len ? url : sfs_json_str(file, "data")))
		sfs_buf_printf(&message->content, "%s[file: %s]",
			       message->content.len ? "\n\n" : "",
			       is_inline ? "its data cannot be decoded" : url.data);
}

static struct sfs_str error_text(const json_object *error)
{
	const json_object *holder =
		sfs_json_get(error, "data") ? sfs_json_get(error, "data") : error;

	if (sfs_json_is_string(error))
		return sfs_json_as_str(error);
	return sfs_json_text(holder, "message") ? sfs_json_str(holder, "message")
						: sfs_json_str(error, "name");
}

/* A command that the user ran is recorded as the model's call. */
static void find_said(struct builder *builder, struct sfs_message *result, const char *tool,
		      const json_object *state, const json_object *details)
{
	const struct sfs_str command = sfs_json_str(sfs_json_get(state, "input"), "command");

	if (builder->reader->follows_shell && command.len) {
		sfs_buf_putc(&result->said, '!');
		sfs_buf_add_str(&result->said, command);
	}
	builder->reader->follows_shell = false;
	if (sfs_same(tool, "question"))
		sfs_result_add_answers(result, sfs_json_get(details, "answers"), "");
	if (result->is_error) {
		sfs_result_find_said(result, REFUSAL, NULL, NULL);
		sfs_result_find_said(result, "Error: " REFUSAL, NULL, NULL);
	}
}

static void add_file_evidence(struct sfs_message *result, json_object *file, struct sfs_str path)
{
	if (sfs_json_text(file, "after") && !sfs_json_is(file, "type", "delete"))
		sfs_result_add_evidence(result, file,
					(struct sfs_evidence){ path, sfs_json_str(file, "before"),
							       sfs_json_str(file, "after"),
							       sfs_json_is(file, "type", "add") });
}

static void add_evidence(struct sfs_message *result, const json_object *details)
{
	const bool existed = sfs_json_flag(details, "exists");

	if (sfs_json_get(details, "exists"))
		sfs_result_add_evidence(
			result, NULL,
			(struct sfs_evidence){ .is_new = !existed, .existed = existed });
	if (sfs_json_get(details, "filediff"))
		sfs_result_add_diff(result, sfs_json_str(details, "diff"));
	add_file_evidence(result, sfs_json_get(details, "filediff"), SFS_STR(""));
	SFS_JSON_EACH (file, sfs_json_get(details, "files"))
		if (!sfs_json_text(file, "movePath"))
			add_file_evidence(result, file, sfs_json_str(file, "filePath"));
}

static void add_tool(struct builder *builder, const json_object *part)
{
	const json_object *state = sfs_json_get(part, "state");
	const char *id = sfs_json_text(part, sfs_json_get(part, "callID") ? "callID" : "id");
	const char *name = sfs_json_text(part, sfs_json_get(part, "tool") ? "tool" : "name");
	const json_object *details =
		sfs_json_get(state, sfs_json_get(state, "metadata") ? "metadata" : "structured");
	const bool failed = sfs_json_is(state, "status", "error");

	if (sfs_json_is(state, "status", "pending")) /* its arguments are still arriving */
		return;
	sfs_message_add_call(&builder->piece, id, name, sfs_json_get(state, "input"));
	if (!failed && !sfs_json_is(state, "status", "completed"))
		return;

	struct sfs_message *result = sfs_messages_add(&builder->results);
	const sfs_time end = sfs_json_time(sfs_json_get(state, "time"), "end");

	result->id = sfs_native_id(sfs_json_str(part, "id"), 0);
	result->time = end ? end : builder->time;
	result->role = SFS_TOOL;
	result->is_error = failed;
	sfs_set_string(&result->tool_call_id, id);
	sfs_add_paragraph(&result->content, sfs_json_str(state, "output"));
	SFS_JSON_EACH (block, sfs_json_get(state, "content")) {
		if (sfs_json_is(block, "type", "file"))
			add_file(result, block);
		else
			sfs_message_add_blocks(result, block, NULL);
	}
	sfs_add_paragraph(&result->content, error_text(sfs_json_get(state, "error")));
	SFS_JSON_EACH (file, sfs_json_get(state, "attachments"))
		add_file(result, file);
	if (result->id && sfs_json_int(details, "exit"))
		sfs_map_mark(&builder->failed, result->id);
	find_said(builder, result, name, state, details);
	add_evidence(result, details);
}

static void add_text(struct builder *builder, struct sfs_str text, bool is_injected)
{
	const enum sfs_kind kind = is_injected ? SFS_INJECTED : SFS_PLAIN;
	const bool changes_kind = builder->role == SFS_USER && builder->kind != SFS_COMPACTION &&
				  builder->kind != kind;

	if (text.len && (changes_kind || builder->piece.calls.count))
		flush(builder);
	if (text.len && changes_kind)
		builder->kind = kind;
	sfs_add_paragraph(&builder->piece.content, text);
}

static void add_part(struct builder *builder, const json_object *part)
{
	static const char *const left_out[] = { "step-start", "step-finish", "snapshot", "patch",
						"agent",      "retry",	     NULL };
	const struct sfs_str type = sfs_json_str(part, "type");
	const struct sfs_str text = sfs_json_str(part, "text");

	note_revert(builder, sfs_json_text(part, "id"));
	if (sfs_str_is(type, "text")) {
		builder->reader->follows_shell =
			sfs_json_flag(part, "synthetic") && sfs_str_is(text, SHELL_NOTE);
		add_text(builder, text,
			 sfs_json_flag(part, "synthetic") || sfs_json_flag(part, "ignored"));
	} else if (sfs_str_is(type, "subtask")) {
		add_text(builder, sfs_json_str(part, "prompt"), false);
	} else if (sfs_str_is(type, "reasoning") && text.len) {
		if (builder->piece.content.len || builder->piece.calls.count)
			flush(builder);
		sfs_add_paragraph(&builder->piece.reasoning, text);
	} else if (sfs_str_is(type, "tool")) {
		add_tool(builder, part);
	} else if (sfs_str_is(type, "file")) {
		add_file(&builder->piece, part);
	} else if (sfs_str_is(type, "compaction")) {
		builder->reader->retained_from =
			sfs_native_id(sfs_json_str(part, "tail_start_id"), 0);
	} else if (!sfs_str_is(type, "reasoning")) {
		sfs_conversation_pass_over(builder->reader->conversation, type, part, left_out);
	}
}

static struct builder start(struct sfs_opencode_reader *reader, const json_object *info,
			    enum sfs_role role)
{
	const json_object *model = sfs_json_get(info, "model");
	const json_object *holder = model ? model : info;
	struct builder builder = {
		.reader = reader,
		.info = info,
		.role = role,
		.time = sfs_json_time(sfs_json_get(info, "time"), "created"),
		.model = sfs_json_text(holder, sfs_json_get(model, "id") ? "id" : "modelID"),
	};
	const struct sfs_model_choice choice = { sfs_json_text(holder, "providerID"), builder.model,
						 sfs_json_text(holder, "variant") };

	builder.usage = read_usage(&builder, info);
	if (!reader->conversation->meta.cwd) /* the earliest sessions name no directory */
		sfs_set_string(&reader->conversation->meta.cwd,
			       sfs_json_text(sfs_json_get(info, "path"), "cwd"));
	note_revert(&builder, NULL);
	sfs_conversation_choose_model(reader->conversation, choice, builder.time);
	return builder;
}

static void finish(struct builder *builder, const json_object *parts)
{
	const json_object *error = sfs_json_get(builder->info, "error");

	SFS_JSON_EACH (part, parts)
		add_part(builder, part);
	if (error) {
		add_text(builder, error_text(error), false);
		builder->piece.is_error = true;
	}
	flush(builder);
}

void sfs_opencode_message(struct sfs_opencode_reader *reader, const json_object *info,
			  const json_object *parts)
{
	enum sfs_role role = SFS_USER;

	if (!sfs_role_parse(sfs_json_str(info, "role"), &role) || role == SFS_STATE) {
		sfs_conversation_damage(reader->conversation, "a message has no known role");
		return;
	}

	struct builder builder = start(reader, info, role);
	struct sfs_usage steps = { 0 };

	/* A message has the cost of all its steps, but the tokens of only the last. */
	SFS_JSON_EACH (step, parts) {
		const struct sfs_usage usage = read_usage(&builder, step);

		sfs_usage_add(&steps, &usage);
	}
	steps.cost = SFS_MAX(steps.cost, builder.usage.cost);
	if (sfs_usage_is_empty(&builder.usage) || steps.output > builder.usage.output)
		builder.usage = steps;
	if (role == SFS_ASSISTANT && sfs_json_flag(info, "summary") &&
	    !sfs_json_get(info, "error")) {
		builder.role = SFS_USER;
		builder.kind = SFS_COMPACTION;
	}
	finish(&builder, parts);
}

void sfs_opencode_message_v2(struct sfs_opencode_reader *reader, const json_object *row)
{
	static const char *const left_out[] = { "agent-switched",    "model-switched",
						"location-switched", "compaction",
						"assistant",	     NULL };
	const struct sfs_str type = sfs_json_str(row, "type");
	const json_object *output = sfs_json_get(row, "output");
	struct builder builder =
		start(reader, row, sfs_str_is(type, "assistant") ? SFS_ASSISTANT : SFS_USER);
	struct sfs_buf *content = &builder.piece.content;

	if (sfs_str_is(type, "compaction") && sfs_json_str(row, "summary").len)
		builder.kind = SFS_COMPACTION;
	else if (builder.role == SFS_USER && !sfs_str_is(type, "user"))
		builder.kind = SFS_INJECTED;
	if (sfs_str_is(type, "system"))
		builder.role = SFS_SYSTEM;
	if (sfs_str_is(type, "shell")) {
		builder.command =
			(struct sfs_typed_command){ "!", sfs_json_str(row, "command"),
						    sfs_json_is_string(output)
							    ? sfs_json_as_str(output)
							    : sfs_json_str(output, "output") };
		sfs_buf_puts(content, "$ ");
		sfs_buf_add_str(content, builder.command.words);
		sfs_add_paragraph(content, builder.command.outcome);
		builder.piece.is_error = sfs_json_int(row, "exit") != 0;
	}
	sfs_add_paragraph(content, sfs_json_str(row, "text"));
	sfs_add_paragraph(content, sfs_json_str(row, "summary"));
	sfs_add_paragraph(content, sfs_json_str(row, "recent"));
	SFS_JSON_EACH (file, sfs_json_get(row, "files"))
		add_file(&builder.piece, file);
	if (sfs_message_is_empty(&builder.piece) && !sfs_json_get(row, "content") &&
	    !sfs_json_get(row, "error"))
		sfs_conversation_pass_over(reader->conversation, type, row, left_out);
	finish(&builder, sfs_json_get(row, "content"));
}
