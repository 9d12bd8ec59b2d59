/* Factory's Droid: sessions/PROJECT/ID.jsonl, a header and a list of Anthropic's messages. */
#include "core/agents/agent.h"

#include "core/base/path.h"
#include "core/message/message_json.h"
#include "core/reader/flat.h"
#include "core/reader/pieces.h"
#include "core/reader/records.h"

#define SETTINGS_ENDING ".settings.json"
#define SETTINGS "%" SETTINGS_ENDING
#define UNTITLED "New Session"

/* The first repeats the arguments of a call. */
static const char *const left_out[] = { "todo_state", "agent_turn_outcome", NULL };

static const struct sfs_wrapper wrappers[] = {
	{ "<system-reminder>", .wraps = SFS_WRAPS_PART },
	{ "<system-notification>", .wraps = SFS_WRAPS_PART },
	{ "Request interrupted by user", "Request interrupted by user" },
	{ "Request cancelled by user", "Request cancelled by user" },
	{ 0 },
};

static const struct sfs_tool tools[] = {
	{ "Read", SFS_TOOL_READS, "file_path" },
	{ "Create", SFS_TOOL_WRITES, "file_path", "content" },
	{ "Edit", SFS_TOOL_EDITS, "file_path", "new_str", "old_str", "change_all" },
	{ "MultiEdit", SFS_TOOL_EDITS, "file_path", "new_str", "old_str", "change_all", "changes" },
	{ "ApplyPatch", SFS_TOOL_PATCHES, .text = "input" },
	{ "Execute", SFS_TOOL_RUNS, .text = "command" },
	{ "TodoWrite", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ 0 },
};

struct reader {
	char *title;	      /* the header's, which may be no more than the first prompt */
	bool is_title_chosen; /* by the user */
	bool has_talk;
};

static void read_header(struct reader *reader, struct sfs_meta *meta, const json_object *header)
{
	const char *generated = sfs_json_text(header, "sessionTitle");
	const bool has_generated = generated && *generated && !sfs_same(generated, UNTITLED);
	const sfs_id fork_point = sfs_native_id(sfs_json_str(header, "forkedAtMessageId"), 0);

	if (sfs_json_str(header, "id").len)
		sfs_set_string(&meta->id, sfs_json_text(header, "id"));
	sfs_set_string(&meta->cwd, sfs_json_text(header, "cwd"));
	if (!sfs_json_is(header, "owner", "unknown"))
		sfs_set_string(&meta->user, sfs_json_text(header, "owner"));
	meta->subagent = sfs_json_str(header, "callingSessionId").len;
	sfs_set_string(&meta->parent,
		       sfs_json_text(header, meta->subagent ? "callingSessionId" : "parent"));
	if (fork_point)
		sfs_set_string(&meta->forked_from, sfs_id_text(fork_point).text);
	sfs_set_string(&reader->title, has_generated ? generated : sfs_json_text(header, "title"));
	reader->is_title_chosen = sfs_json_flag(header, "isSessionTitleManuallySet");
}

/* The user's own command is a block of JSON. False if `text` is no such thing. */
static bool read_shell_command(struct sfs_conversation *conversation, const json_object *record,
			       struct sfs_str text)
{
	const struct sfs_str id = sfs_json_str(record, "id");
	const sfs_time time = sfs_json_time(record, "timestamp");
	struct sfs_message output = { .id = sfs_native_id(id, 0),
				      .time = time,
				      .kind = SFS_INJECTED };
	json_object *run = NULL;
	const bool is_command = sfs_str_starts(text, "{") && !sfs_json_parse(&run, text) &&
				sfs_json_is(run, "type", "bash_result");

	if (is_command) {
		sfs_append_shell_command(conversation, sfs_json_str(run, "command"),
					 sfs_native_id(id, 1), time);
		sfs_add_paragraph(&output.content, sfs_json_str(run, "stdout"));
		sfs_add_paragraph(&output.content, sfs_json_str(run, "stderr"));
		output.is_error = sfs_json_int(run, "exitCode") != 0;
	}
	if (output.content.len)
		sfs_conversation_append(conversation, &output);
	sfs_message_release(&output);
	json_object_put(run);
	return is_command;
}

/* A file that the prompt mentions follows it, in a block of its own. */
static bool is_mentioned_file(const struct sfs_prompt *prompt, struct sfs_str text)
{
	struct sfs_str heading;

	return prompt->message.content.len && sfs_str_take(&text, "Contents of ") &&
	       sfs_str_split(&text, '\n', &heading) && sfs_str_ends(heading, "):");
}

static void add_user_text(struct sfs_prompt *prompt, struct sfs_conversation *conversation,
			  const json_object *record, struct sfs_str text)
{
	if (is_mentioned_file(prompt, text))
		sfs_add_paragraph(&prompt->context, text);
	else if (!read_shell_command(conversation, record, text))
		sfs_prompt_add(prompt, text, wrappers);
}

static void find_said(struct sfs_message *result)
{
	struct sfs_str rest = sfs_buf_str(&result->content);

	if (sfs_str_starts(rest, "1. [question] "))
		for (struct sfs_str line; sfs_str_split(&rest, '\n', &line);)
			if (sfs_str_take(&line, "[answer] "))
				sfs_add_paragraph(&result->said, line);
	sfs_result_find_said(result, "Specification ", "\n\nUser comment: ", NULL);
}

static void append_results(struct sfs_conversation *conversation, const json_object *record,
			   struct sfs_messages *results)
{
	unsigned index = (unsigned)results->count;

	/* The last has the record's own id, by which a fork and a summary name the record. */
	SFS_EACH (result, results) {
		const struct sfs_str text = sfs_buf_str(&result->content);

		result->id = sfs_native_id(sfs_json_str(record, "id"), --index);
		result->time = sfs_json_time(record, "timestamp");
		result->is_error |= sfs_str_starts(text, "Error: ") ||
				    sfs_str_starts(text, "Tool execution cancelled");
		find_said(result);
		sfs_conversation_append(conversation, result);
	}
	sfs_messages_release(results);
}

static void read_user(struct sfs_conversation *conversation, const json_object *record,
		      const json_object *message)
{
	const json_object *content = sfs_json_get(message, "content");
	const bool is_notice = sfs_json_is(message, "visibility", "user_only") ||
			       !sfs_json_is(message, "role", "user");
	struct sfs_prompt prompt = sfs_prompt_new(
		conversation, !is_notice && !sfs_json_is(message, "visibility", "llm_only") &&
				      !sfs_json_get(message, "hookEventName"));
	struct sfs_messages results = { 0 };

	add_user_text(&prompt, conversation, record, sfs_json_as_str(content));
	SFS_JSON_EACH (block, content) {
		if (sfs_json_text(block, "text"))
			add_user_text(&prompt, conversation, record, sfs_json_str(block, "text"));
		else
			sfs_message_add_blocks(&prompt.message, block, &results);
	}
	prompt.message.role = is_notice ? SFS_SYSTEM : SFS_USER;
	prompt.message.id = sfs_native_id(sfs_json_str(record, "id"), (unsigned)results.count);
	prompt.message.time = sfs_json_time(record, "timestamp");
	append_results(conversation, record, &results);
	sfs_prompt_append(conversation, &prompt);
}

static void read_reply(struct sfs_conversation *conversation, const json_object *record,
		       const json_object *message)
{
	struct sfs_message reply = { .id = sfs_native_id(sfs_json_str(record, "id"), 0),
				     .time = sfs_json_time(record, "timestamp"),
				     .role = SFS_ASSISTANT };
	const struct sfs_model_choice choice = { sfs_json_text(message, "apiProvider"),
						 sfs_json_text(message, "modelId"),
						 sfs_json_text(message, "reasoningEffort") };

	sfs_message_add_blocks(&reply, sfs_json_get(message, "content"), NULL);
	if (sfs_message_is_empty(&reply)) {
		sfs_message_release(&reply);
		return;
	}
	sfs_set_string(&reply.model, choice.model);
	sfs_conversation_choose_model(conversation, choice, reply.time);
	sfs_conversation_append(conversation, &reply);
}

static void read_message(struct sfs_conversation *conversation, const json_object *record)
{
	const json_object *message = sfs_json_get(record, "message");

	if (!sfs_json_get(message, "content"))
		sfs_conversation_damage(conversation, "a message has no content");
	else if (sfs_json_is(message, "role", "assistant"))
		read_reply(conversation, record, message);
	else
		read_user(conversation, record, message);
	sfs_conversation_link(conversation, sfs_json_str(record, "id"), conversation->tip);
}

/* The summary stands for all up to its anchor. Without one, it opens a session of its own. */
static void read_compaction(struct sfs_conversation *conversation, const json_object *record)
{
	struct sfs_message summary = { .id = sfs_native_id(sfs_json_str(record, "id"), 0),
				       .time = sfs_json_time(record, "timestamp"),
				       .kind = SFS_COMPACTION };
	sfs_id anchor;

	/* This kind is the whole talk again, as text for another provider. */
	if (sfs_json_is(record, "summaryKind", "provider_switch_serialization"))
		return;
	if (!sfs_json_str(record, "summaryText").len) {
		sfs_conversation_damage(conversation, "a compaction has no summary");
		return;
	}
	if (sfs_conversation_linked(conversation,
				    sfs_json_str(sfs_json_get(record, "anchorMessage"), "id"),
				    &anchor))
		summary.retains = sfs_conversation_count_after(conversation, anchor);
	if (!conversation->tip && conversation->meta.parent && !conversation->meta.forked_from)
		sfs_set_string(&conversation->meta.fork_reason, "compaction");
	sfs_add_paragraph(&summary.content, sfs_json_str(record, "summaryText"));
	sfs_conversation_append(conversation, &summary);
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct reader *reader = state;
	const struct sfs_str type = sfs_json_str(record, "type");

	if (sfs_str_is(type, "session_start"))
		read_header(reader, &conversation->meta, record);
	else if (sfs_str_is(type, "message"))
		read_message(conversation, record);
	else if (sfs_str_is(type, "compaction_state"))
		read_compaction(conversation, record);
	else
		sfs_conversation_pass_over(conversation, type, record, left_out);

	const struct sfs_item *last = sfs_conversation_find(conversation, conversation->tip);

	reader->has_talk |= conversation->meta.first_prompt || (last && last->kind != SFS_INJECTED);
}

static void release_reader(void *state)
{
	free(((struct reader *)state)->title);
}

static struct sfs_usage usage_of(const json_object *settings)
{
	const json_object *counts = sfs_json_get(settings, "tokenUsage");

	return (struct sfs_usage){ .input = sfs_json_amount(counts, "inputTokens"),
				   .output = sfs_json_amount(counts, "outputTokens"),
				   .cache_read = sfs_json_amount(counts, "cacheReadTokens"),
				   .cache_write = sfs_json_amount(counts, "cacheCreationTokens"),
				   .reasoning = sfs_json_amount(counts, "thinkingTokens") };
}

/* A compacted session starts with its parent's total, which would then count twice. */
static void subtract_inherited(struct sfs_conversation *conversation, const char *path)
{
	struct sfs_usage *own = &conversation->meta.usage;
	char *dir = sfs_path_parent(path);
	char *parent = sfs_session_id(conversation->meta.parent);
	char *settings_path = sfs_sprintf("%s/%s" SETTINGS_ENDING, dir, parent);
	json_object *settings;

	if (!sfs_files_load(&settings, conversation->files, settings_path)) {
		const struct sfs_usage inherited = usage_of(settings);

		sfs_strings_add_once(&conversation->borrowed, settings_path);
		if (inherited.input <= own->input && inherited.output <= own->output &&
		    inherited.cache_read <= own->cache_read &&
		    inherited.cache_write <= own->cache_write &&
		    inherited.reasoning <= own->reasoning)
			sfs_usage_subtract(own, &inherited);
	}
	json_object_put(settings);
	free(settings_path);
	free(parent);
	free(dir);
}

static void read_settings(struct sfs_conversation *conversation, const json_object *settings,
			  const char *path)
{
	struct sfs_meta *meta = &conversation->meta;

	if (sfs_json_str(settings, "model").len)
		sfs_set_string(&meta->model, sfs_json_text(settings, "model"));
	meta->usage = usage_of(settings);
	if (meta->fork_reason && meta->parent)
		subtract_inherited(conversation, path);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	static const struct sfs_record_reader records = { .state_size = sizeof(struct reader),
							  .record = read_record,
							  .release = release_reader };
	const struct reader *reader = sfs_records_state(conversation, &records);
	struct sfs_meta *meta = &conversation->meta;
	json_object *settings = sfs_flat_load_details(conversation, source->path, SETTINGS);

	if (!meta->id)
		meta->id = sfs_path_stem(source->path);

	const int err = sfs_records_follow(conversation, source->path, &records);

	if (settings)
		read_settings(conversation, settings, source->path);
	if (reader->is_title_chosen)
		sfs_set_string(&meta->title, reader->title);
	else if (!sfs_same(reader->title, UNTITLED))
		sfs_flat_offer_title(meta, reader->title);

	/* Each start of Droid can leave a session with nothing in it but what its hooks did. */
	meta->hidden = !reader->has_talk || sfs_json_time(settings, "archivedAt");
	json_object_put(settings);
	return err;
}

const struct sfs_agent sfs_droid = {
	.name = "droid",
	.title = "Droid",
	.layout.dirs = { { "FACTORY_HOME_OVERRIDE", "~", ".factory" } },
	.layout.markers = { "sessions/" },
	.layout.sessions = { { "sessions/*.jsonl", { SETTINGS } },
			     { "sessions/*/*.jsonl", { SETTINGS } } },
	.in_home = { ".factory" },
	.noise = ".lock",
	.marks = { { "sessions/%.jsonl", { "type=session_start", "id", "title" }, "id" } },
	.read = read_session,
	.wrappers = wrappers,
	.tools = tools,
	.program = "droid",
	.resume = { { "--resume", "{id}" },
		    .names_root = true,
		    .root_setting = ".factory folder of a home directory" },
};
