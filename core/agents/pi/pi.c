#include "core/agents/pi/pi.h"

#include "core/base/path.h"
#include "core/message/message_json.h"
#include "core/reader/records.h"
#include "core/reader/said.h"

#define SKILL_START "<skill name=\""
#define SKILL_END "\n</skill>"

struct reader {
	uint64_t position; /* of the record, with the header as 0 */

	/* pi gives a version 1 file random ids on opening it, so ours come from the content. */
	bool began_without_ids;
	struct sfs_map starts; /* hash of an entry's id to the message that it made */
};

/* The id in TIME_ID.jsonl, whichever system the path is from. The caller frees it. */
static char *id_in_path(const char *path)
{
	const char *backslash = strrchr(path, '\\');
	struct sfs_str name = sfs_str(sfs_path_name(backslash ? backslash + 1 : path));
	const char *underscore = strchr(name.data, '_');

	if (underscore)
		name = sfs_str(underscore + 1);
	sfs_str_take_end(&name, ".jsonl");
	return sfs_strndup(name.data, name.len);
}

static void choose_model(struct sfs_conversation *conversation, const json_object *record)
{
	const struct sfs_model_choice choice = { sfs_json_text(record, "provider"),
						 sfs_json_text(record, "modelId"),
						 sfs_json_text(record, "thinkingLevel") };

	sfs_conversation_choose_model(conversation, choice, sfs_json_time(record, "timestamp"));
}

static void read_header(struct reader *reader, struct sfs_conversation *conversation,
			const json_object *header)
{
	struct sfs_meta *meta = &conversation->meta;
	struct sfs_str parent = sfs_json_str(header, "parentSession");

	if (sfs_json_str(header, "id").len)
		sfs_set_string(&meta->id, sfs_json_text(header, "id"));
	sfs_set_string(&meta->cwd, sfs_json_text(header, "cwd"));
	meta->created = sfs_json_time(header, "timestamp");
	if (!parent.len)
		parent = sfs_json_str(header, "branchedFrom");
	if (parent.len)
		meta->parent = id_in_path(parent.data);
	sfs_export_read_origin(meta, header);
	reader->began_without_ids =
		!sfs_json_get(header, "version") || sfs_json_get(header, "modelId");
}

static struct sfs_usage read_usage(const json_object *usage)
{
	return (struct sfs_usage){ .input = sfs_json_amount(usage, "input"),
				   .output = sfs_json_amount(usage, "output"),
				   .cache_read = sfs_json_amount(usage, "cacheRead"),
				   .cache_write = sfs_json_amount(usage, "cacheWrite"),
				   .reasoning = sfs_json_amount(usage, "reasoning"),
				   .cost = sfs_json_number(sfs_json_get(usage, "cost"), "total") };
}

static void add_content(struct sfs_message *message, const json_object *content)
{
	if (!sfs_json_is_array(content))
		sfs_message_add_blocks(message, content, NULL);
	SFS_JSON_EACH (block, content) {
		if (sfs_json_is(block, "type", "toolCall"))
			sfs_message_add_call(message, sfs_json_text(block, "id"),
					     sfs_json_text(block, "name"),
					     sfs_json_get(block, "arguments"));
		else if (!sfs_json_is(block, "type", "image") ||
			 !sfs_message_attach_encoded(message, sfs_json_text(block, "mimeType"),
						     sfs_json_str(block, "data")))
			sfs_message_add_blocks(message, block, NULL);
	}
}

static void read_message(struct sfs_message *message, const json_object *body)
{
	add_content(message, sfs_json_get(body, "content"));
	message->usage = read_usage(sfs_json_get(body, "usage"));
	if (sfs_json_is(body, "role", "assistant")) {
		message->role = SFS_ASSISTANT;
		message->is_error = sfs_json_is(body, "stopReason", "error") ||
				    sfs_json_is(body, "stopReason", "aborted");
		sfs_set_string(&message->model, sfs_json_text(body, "model"));
		if (!message->content.len)
			sfs_add_paragraph(&message->content, sfs_json_str(body, "errorMessage"));
		else if (sfs_json_str(body, "errorMessage").len)
			sfs_message_set_extra(message, "error",
					      sfs_json_new_str(sfs_json_str(body, "errorMessage")));
	} else if (sfs_json_is(body, "role", "toolResult")) {
		message->role = SFS_TOOL;
		message->is_error = sfs_json_flag(body, "isError");
		sfs_set_string(&message->tool_call_id, sfs_json_text(body, "toolCallId"));
		sfs_set_string(&message->tool_name, sfs_json_text(body, "toolName"));
	} else if (sfs_json_is(body, "role", "bashExecution")) {
		message->kind = SFS_INJECTED;
		message->is_error = sfs_json_int(body, "exitCode") != 0;
		sfs_buf_puts(&message->content, "$ ");
		sfs_buf_add_str(&message->content, sfs_json_str(body, "command"));
		sfs_add_paragraph(&message->content, sfs_json_str(body, "output"));
	} else if (sfs_json_is(body, "role", "system")) {
		message->role = SFS_SYSTEM;
		message->kind = SFS_INJECTED;
		SFS_JSON_MEMBERS (section, sfs_json_get(body, "sections"))
			sfs_add_paragraph(&message->content,
					  sfs_json_as_str(sfs_json_value(section)));
	} else if (!sfs_json_is(body, "role", "user")) {
		message->kind = SFS_INJECTED;
	}
}

static struct sfs_word position_name(uint64_t position)
{
	return sfs_hex(position, 16);
}

static uint32_t count_retained(const struct reader *reader,
			       const struct sfs_conversation *conversation,
			       const json_object *entry)
{
	const struct sfs_word index = position_name(sfs_json_amount(entry, "firstKeptEntryIndex"));
	const char *id = sfs_json_text(entry, "firstKeptEntryId");
	const struct sfs_str first = sfs_str(id ? id : index.text);
	const struct sfs_map_slot *start = sfs_map_find(&reader->starts, sfs_hash(0, first));
	sfs_id before = 0;

	if (start)
		return sfs_conversation_span(conversation, start->number, conversation->tip);
	if (!sfs_conversation_linked(conversation, first, &before))
		return 0;
	/* That entry made no message, so what is kept starts after the one that it is linked to. */
	return sfs_conversation_count_after(conversation, before);
}

static void read_context_edit(struct sfs_message *message, const json_object *entry)
{
	const json_object *replacement = sfs_json_get(entry, "replacement");

	message->role = SFS_SYSTEM;
	message->kind = SFS_INJECTED;
	sfs_buf_puts(&message->content,
		     replacement ? "In the model's context, an earlier message was replaced by:"
				 : "An earlier message was taken out of the model's context.");
	add_content(message, sfs_json_get(replacement, "content"));
}

/* Fills in `message` if the entry is one, and otherwise does what the entry says. */
static void read_entry(const struct reader *reader, struct sfs_conversation *conversation,
		       const json_object *entry, struct sfs_message *message)
{
	static const char *const left_out[] = { "label", "custom", NULL };
	const struct sfs_str type = sfs_json_str(entry, "type");
	const json_object *body = sfs_json_get(entry, "message");
	const struct sfs_usage usage = read_usage(sfs_json_get(entry, "usage"));
	sfs_id target = 0;

	if (sfs_str_is(type, "message") && !sfs_json_text(body, "role")) {
		sfs_conversation_damage(conversation, "a message has no role");
	} else if (sfs_json_text(body, "role")) {
		read_message(message, body);
	} else if (sfs_str_is(type, "compaction") || sfs_str_is(type, "branch_summary")) {
		message->kind =
			sfs_str_is(type, "compaction") ? SFS_COMPACTION : SFS_BRANCH_SUMMARY;
		message->retains = count_retained(reader, conversation, entry);
		message->usage = usage;
		sfs_add_paragraph(&message->content, sfs_json_str(entry, "summary"));
	} else if (sfs_str_is(type, "custom_message")) {
		message->kind = SFS_INJECTED;
		add_content(message, sfs_json_get(entry, "content"));
	} else if (sfs_str_is(type, "context_edit")) {
		read_context_edit(message, entry);
	} else if (sfs_str_is(type, "model_change") || sfs_str_is(type, "thinking_level_change")) {
		choose_model(conversation, entry);
	} else if (sfs_str_is(type, "session_info")) {
		sfs_set_string(&conversation->meta.title, sfs_json_text(entry, "name"));
	} else if (sfs_str_is(type, "usage")) {
		sfs_usage_add(&conversation->meta.usage, &usage);
	} else if (sfs_str_is(type, "label") &&
		   sfs_conversation_linked(conversation, sfs_json_str(entry, "targetId"),
					   &target) &&
		   target) {
		sfs_conversation_bookmark(conversation, sfs_json_text(entry, "label"), target);
	} else {
		sfs_conversation_pass_over(conversation, type, entry, left_out);
	}
}

/* pi puts the skill in place of `/skill:NAME`, and any arguments after it. */
static bool append_skill(struct sfs_conversation *conversation, struct sfs_message *prompt)
{
	const struct sfs_str text = sfs_buf_str(&prompt->content);
	const struct sfs_str name = sfs_str_between(text, SKILL_START, "\" location=\"");
	const struct sfs_str inside = sfs_str_between(text, SKILL_START, SKILL_END);

	if (!sfs_str_starts(text, SKILL_START) || !name.len || name.len > inside.len)
		return false;

	const size_t len = strlen(SKILL_START SKILL_END) + inside.len;
	struct sfs_buf words = { 0 };

	sfs_buf_printf(&words, "%.*s ", SFS_STR_ARG(name));
	sfs_buf_add_str(&words, sfs_str_trim(sfs_str_skip(text, len)));
	sfs_conversation_append_command(conversation, prompt,
					&(struct sfs_typed_command){ "/skill:", sfs_buf_str(&words),
								     sfs_str_head(text, len) });
	sfs_buf_release(&words);
	return true;
}

static void append(struct sfs_conversation *conversation, struct sfs_message *message,
		   const json_object *body)
{
	const struct sfs_typed_command shell = { sfs_json_flag(body, "excludeFromContext") ? "!!"
											   : "!",
						 sfs_json_str(body, "command"),
						 sfs_json_str(body, "output"),
						 sfs_json_flag(body, "cancelled") };

	if (sfs_json_is(body, "role", "bashExecution"))
		sfs_conversation_append_command(conversation, message, &shell);
	else if (!sfs_is_prompt(message->role, message->kind))
		sfs_conversation_append(conversation, message);
	else if (!append_skill(conversation, message))
		sfs_conversation_append_unwrapped(conversation, message, sfs_pi.wrappers);
}

/* An entry can make two of the user's messages. `count` is how many items there were before it. */
static sfs_id first_made(const struct sfs_conversation *conversation, size_t count)
{
	const struct sfs_item *last = sfs_conversation_find(conversation, conversation->tip);
	const struct sfs_item *above = sfs_conversation_find(conversation, last->parent);

	return above && above >= conversation->items.items + count && above->role == SFS_USER
		       ? above->id
		       : last->id;
}

static void add_message(struct reader *reader, struct sfs_conversation *conversation,
			const json_object *entry, struct sfs_message *message)
{
	const json_object *body = sfs_json_get(entry, "message");

	message->time = sfs_json_time(entry, "timestamp");
	if (!message->time)
		message->time = sfs_json_time(body, "timestamp");
	if (!reader->began_without_ids)
		message->id = sfs_native_id(sfs_json_str(entry, "id"), 0);
	message->usage_key = sfs_usage_key_at(message->time, &message->usage);
	if (message->role == SFS_ASSISTANT)
		sfs_conversation_choose_model(
			conversation,
			(struct sfs_model_choice){ sfs_json_text(body, "provider"),
						   message->model },
			message->time);
	append(conversation, message, body);
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct reader *reader = state;
	const uint64_t position = reader->position++;
	const struct sfs_word name = position_name(position);
	const bool has_id = sfs_json_str(record, "id").len;
	const struct sfs_str id = has_id ? sfs_json_str(record, "id") : sfs_str(name.text);
	struct sfs_message message = { 0 };

	if (sfs_json_is(record, "type", "session")) {
		if (!position)
			read_header(reader, conversation, record);
		return;
	}
	if (!position)
		sfs_conversation_warn(conversation, "the session's header is missing");
	if (has_id && json_object_object_get_ex(record, "parentId", NULL))
		conversation->tip =
			sfs_conversation_follow(conversation, sfs_json_str(record, "parentId"));
	read_entry(reader, conversation, record, &message);
	if (!sfs_message_is_empty(&message) || message.role == SFS_TOOL ||
	    !sfs_usage_is_empty(&message.usage)) {
		const size_t count = conversation->items.count;

		add_message(reader, conversation, record, &message);
		sfs_map_insert(&reader->starts, sfs_hash(0, id))->number =
			first_made(conversation, count);
	}
	sfs_message_release(&message);
	sfs_conversation_link(conversation, id, conversation->tip);
}

static void release_reader(void *state)
{
	sfs_map_release(&((struct reader *)state)->starts);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	static const struct sfs_record_reader records = { .state_size = sizeof(struct reader),
							  .record = read_record,
							  .release = release_reader };

	if (!conversation->meta.id)
		conversation->meta.id = id_in_path(source->path);
	return sfs_records_follow(conversation, source->path, &records);
}

/* A relative `sessionDir` is a different directory in each project. */
static char *configured_dir(void)
{
	char *agent = sfs_usual_dir_path(sfs_pi.layout.dirs);
	json_object *settings = sfs_files_json(NULL, agent, "settings.json");
	const char *setting = sfs_json_as_text(sfs_json_get(settings, "sessionDir"));
	char *dir = *setting == '/' || *setting == '~' ? sfs_strdup(setting) : NULL;

	json_object_put(settings);
	free(agent);
	return dir;
}

static const struct sfs_wrapper wrappers[] = {
	{ "<file name=\"", "</file>", .wraps = SFS_WRAPS_PART, .is_correction = true },
	{ 0 },
};

static const struct sfs_tool tools[] = {
	{ "read", SFS_TOOL_READS, "path" },
	{ "write", SFS_TOOL_WRITES, "path", "content" },
	{ "edit", SFS_TOOL_EDITS, "path", "newText", "oldText", .edits = "edits" },
	{ "edit", SFS_TOOL_EDITS, "path", "newText", "oldText" },
	{ "bash", SFS_TOOL_RUNS, .text = "command" },
	{ "powershell", SFS_TOOL_RUNS, .text = "command" },
	{ 0 },
};

const struct sfs_agent sfs_pi = {
	.name = "pi",
	.title = "pi",
	.layout.dirs = { { "PI_CODING_AGENT_DIR", "~/.pi/agent" },
			 { "PI_CODING_AGENT_SESSION_DIR" },
			 { .configured = configured_dir } },
	.layout.markers = { "sessions/", "*.jsonl" },
	.layout.inner = "--*",
	.layout.sessions = { { "sessions/**/*.jsonl" }, { "*.jsonl", .unless = "sessions" } },
	.in_home = { ".pi" },
	.marks = { { "sessions/-/%.jsonl", { "type=session", "id" } } },
	.read = read_session,
	.wrappers = wrappers,
	.tools = tools,
	.export = sfs_pi_export,
	.program = "pi",
	.resume = { { "--session", "{path}" } },
};
