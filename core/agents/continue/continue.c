#include "core/agents/agent.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/export/index_file.h"
#include "core/message/message_json.h"
#include "core/reader/flat.h"
#include "core/reader/pieces.h"
#include "core/reader/workspace.h"

#define INDEX "sessions/sessions.json"
#define CENTS_PER_DOLLAR 100.0

struct reader {
	struct sfs_conversation *conversation;
	const json_object *history;
	sfs_id last_reply;
};

static const json_object *message_of(const json_object *item)
{
	return sfs_json_get(item, "message");
}

static bool has_role(const json_object *item, const char *role)
{
	return sfs_json_is(message_of(item), "role", role);
}

static void add_content(struct sfs_message *message, struct sfs_conversation *conversation,
			const json_object *content)
{
	sfs_add_paragraph(&message->content, sfs_json_as_str(content));
	SFS_JSON_EACH (part, content) {
		const struct sfs_str url = sfs_json_str(sfs_json_get(part, "imageUrl"), "url");

		if (sfs_json_text(part, "text"))
			sfs_add_paragraph(&message->content, sfs_json_str(part, "text"));
		else if (!url.len)
			sfs_conversation_pass_over(conversation, sfs_json_str(part, "type"), part,
						   NULL);
		else if (!sfs_str_starts(url, "data:"))
			sfs_add_paragraph(&message->content, url);
		else if (!sfs_message_attach_encoded(message, NULL, url))
			sfs_conversation_warn(conversation, "an image cannot be decoded");
	}
}

static void add_context_items(struct sfs_message *message, const json_object *items)
{
	SFS_JSON_EACH (item, items)
		sfs_add_paragraph(&message->content, sfs_json_str(item, "content"));
}

/* A reply of the CLI has the service's own names for the counts, and all else has Continue's. */
static struct sfs_usage usage_from(const json_object *counts)
{
	const json_object *theirs = sfs_json_get(counts, "prompt_tokens_details");
	const json_object *ours = sfs_json_get(counts, "promptTokensDetails");
	const uint64_t prompt =
		sfs_json_amount(counts, "prompt_tokens") + sfs_json_amount(counts, "promptTokens");
	struct sfs_usage usage = {
		.output = sfs_json_amount(counts, "completion_tokens") +
			  sfs_json_amount(counts, "completionTokens"),
		.cache_read = SFS_MAX(sfs_json_amount(theirs, "cached_tokens"),
				      sfs_json_amount(theirs, "cache_read_tokens")) +
			      sfs_json_amount(ours, "cachedTokens"),
		.cache_write = sfs_json_amount(theirs, "cache_write_tokens") +
			       sfs_json_amount(ours, "cacheWriteTokens"),
		.cost = sfs_json_number(counts, "totalCost") +
			sfs_json_number(counts, "cost_cents") / CENTS_PER_DOLLAR,
	};

	usage.input = usage.cache_read <= prompt ? prompt - usage.cache_read : prompt;
	return usage;
}

static void append_item(struct reader *reader, const json_object *item, struct sfs_message *message)
{
	message->id = sfs_native_id(sfs_json_str(message_of(item), "id"), 0);
	sfs_append_unless_empty(reader->conversation, message);
}

static void append_prompt(struct reader *reader, const json_object *item,
			  struct sfs_message *prompt)
{
	struct sfs_message files = { .id = sfs_native_id(sfs_json_str(message_of(item), "id"), 1),
				     .kind = SFS_INJECTED };

	add_context_items(&files, sfs_json_get(item, "contextItems"));
	if (files.content.len)
		sfs_conversation_append(reader->conversation, &files);
	append_item(reader, item, prompt);
}

static void append_reply(struct reader *reader, const json_object *item, struct sfs_message *reply)
{
	const json_object *usage = sfs_json_get(message_of(item), "usage");
	const json_object *log = sfs_json_at(sfs_json_get(item, "promptLogs"), 0);
	const char *model = sfs_json_text(usage, "model");
	const sfs_id above = reader->conversation->tip;

	reply->role = SFS_ASSISTANT;
	sfs_add_paragraph(&reply->reasoning, sfs_json_str(sfs_json_get(item, "reasoning"), "text"));
	sfs_set_string(&reply->model,
		       model ? model
			     : sfs_json_text(sfs_json_get(log, "completionOptions"), "model"));
	reply->usage = usage_from(usage);

	/* A fork copies the history, and with it the ids, which follow from all that was said. */
	if (usage)
		reply->usage_key = sfs_hash_number(
			sfs_hash_number(sfs_message_fingerprint(reply), above), reply->usage.input);
	append_item(reader, item, reply);
	if (reader->conversation->tip != above)
		reader->last_reply = reader->conversation->tip;
}

static void find_said(struct sfs_message *result, const json_object *state)
{
	const json_object *function = sfs_json_get(sfs_json_get(state, "toolCall"), "function");
	struct sfs_str answer = sfs_buf_str(&result->content);
	struct sfs_str lead;

	if (sfs_str_starts(sfs_str(result->tool_call_id), "shell-")) { /* the user's own command */
		sfs_buf_putc(&result->said, '!');
		sfs_buf_add_str(&result->said,
				sfs_json_str(sfs_json_get(state, "parsedArgs"), "command"));
	} else if (sfs_json_is(function, "name", "AskQuestion") && !result->is_error &&
		   sfs_str_take_end(&answer, "\"") && sfs_str_split(&answer, '"', &lead)) {
		sfs_buf_add_str(&result->said, answer);
	}
}

/* Either of `item`, a tool's message, and `state` may be NULL. The message wins. */
static void append_result(struct reader *reader, const json_object *item, const json_object *state)
{
	struct sfs_message result = { .role = SFS_TOOL };

	result.is_error =
		sfs_json_is(state, "status", "errored") || sfs_json_is(state, "status", "canceled");
	if (!item && !result.is_error && !sfs_json_is(state, "status", "done"))
		return;
	sfs_set_string(&result.tool_call_id,
		       sfs_json_text(item ? message_of(item) : state, "toolCallId"));
	add_content(&result, reader->conversation, sfs_json_get(message_of(item), "content"));
	if (!result.content.len)
		add_context_items(&result, sfs_json_get(state, "output"));
	find_said(&result, state);
	sfs_conversation_append(reader->conversation, &result);
}

static uint64_t call_key(const json_object *object)
{
	return sfs_hash(0, sfs_json_str(object, "toolCallId"));
}

static void append_summary(struct reader *reader, const json_object *item)
{
	struct sfs_message summary = { .kind = SFS_COMPACTION };

	sfs_add_paragraph(&summary.content, sfs_json_str(item, "conversationSummary"));
	if (summary.content.len)
		sfs_conversation_append(reader->conversation, &summary);
}

/* The IDE writes a result both in the call's state and as a message; the CLI only in the state. */
static void append_results(struct reader *reader, const json_object *reply, size_t first,
			   size_t end)
{
	const json_object *older = sfs_json_get(reply, "toolCallState");
	struct sfs_map unanswered = { 0 };

	if (older)
		sfs_map_put(&unanswered, call_key(older), (void *)older);
	SFS_JSON_EACH (state, sfs_json_get(reply, "toolCallStates"))
		sfs_map_put(&unanswered, call_key(state), state);
	for (size_t i = first; i < end; i++) {
		const json_object *item = sfs_json_at(reader->history, i);

		append_result(reader, item, sfs_map_get(&unanswered, call_key(message_of(item))));
		sfs_map_remove(&unanswered, call_key(message_of(item)));
	}
	SFS_JSON_EACH (state, sfs_json_get(reply, "toolCallStates"))
		if (sfs_map_find(&unanswered, call_key(state)))
			append_result(reader, NULL, state);
	if (older && sfs_map_get(&unanswered, call_key(older)) == older)
		append_result(reader, NULL, older);
	sfs_map_release(&unanswered);
}

static void read_item(struct reader *reader, const json_object *item)
{
	struct sfs_message message = { 0 };

	if (!sfs_json_text(message_of(item), "role")) {
		sfs_conversation_damage(reader->conversation, "a message has no role");
		return;
	}
	add_content(&message, reader->conversation, sfs_json_get(message_of(item), "content"));
	sfs_message_add_calls(&message, sfs_json_get(message_of(item), "toolCalls"));

	/* The CLI's summary is the item's text too. */
	if (sfs_str_equal(sfs_buf_str(&message.content), sfs_json_str(item, "conversationSummary")))
		sfs_buf_clear(&message.content);
	if (has_role(item, "user")) {
		append_prompt(reader, item, &message);
	} else if (has_role(item, "assistant")) {
		append_reply(reader, item, &message);
	} else if (has_role(item, "thinking")) {
		message.role = SFS_ASSISTANT;
		sfs_add_paragraph(&message.reasoning, sfs_buf_str(&message.content));
		sfs_buf_clear(&message.content);
		append_item(reader, item, &message);
	} else {
		if (!has_role(item, "system"))
			sfs_conversation_warn(reader->conversation,
					      "a message has an unknown role");
		message.role = SFS_SYSTEM;
		message.kind = SFS_INJECTED;
		append_item(reader, item, &message);
	}
}

/* Takes an item at a time, together with the results that follow it. */
static void read_history(struct reader *reader)
{
	for (size_t at = 0, end = 0; at < sfs_json_count(reader->history); at = end) {
		const json_object *item = sfs_json_at(reader->history, at);
		const size_t first_result = at + !has_role(item, "tool");

		end = first_result;
		while (has_role(sfs_json_at(reader->history, end), "tool"))
			end++;
		if (first_result > at)
			read_item(reader, item);
		append_results(reader, item, first_result, end);
		for (size_t i = at; i < end; i++)
			append_summary(reader, sfs_json_at(reader->history, i));
	}
}

/* Where the replies have no usage of their own, the last one bears the session's. */
static void note_total(const struct reader *reader, const json_object *total)
{
	struct sfs_message reply = { 0 };

	if (total && reader->last_reply && sfs_usage_is_empty(&reader->conversation->meta.usage) &&
	    sfs_conversation_get(&reply, reader->conversation, reader->last_reply)) {
		reply.usage = usage_from(total);
		sfs_conversation_revise(reader->conversation, &reply);
	}
}

static void read_details(struct sfs_meta *meta, const json_object *session,
			 const struct sfs_source *source)
{
	const struct sfs_str workspace = sfs_json_str(session, "workspaceDirectory");
	json_object *row = NULL;

	meta->id = sfs_path_stem(source->path); /* Continue loads by file name */
	meta->cwd = sfs_str_starts(workspace, "/") ? NULL : sfs_uri_path(workspace);
	if (!meta->cwd)
		sfs_set_string(&meta->cwd, workspace.data);
	if (!meta->model)
		sfs_set_string(&meta->model, sfs_json_text(session, "chatModelTitle"));
	if (!sfs_json_is(session, "title", "New Session") &&
	    !sfs_json_is(session, "title", "Untitled Session"))
		sfs_flat_offer_title(meta, sfs_json_text(session, "title"));
	if (source->index_entry)
		sfs_json_parse(&row, sfs_str(source->index_entry));
	meta->created = sfs_json_time(row, "dateCreated");
	json_object_put(row);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	json_object *session;
	int err = sfs_conversation_load(&session, conversation, source->path);
	struct reader reader = { conversation, sfs_json_get(session, "history") };

	if (!err && !sfs_json_is_array(reader.history))
		err = sfs_fail(EINVAL, "%s: it has no \"history\"", source->path);
	if (!err) {
		read_history(&reader);
		note_total(&reader, sfs_json_get(session, "usage"));
		read_details(&conversation->meta, session, source);
	}
	json_object_put(session);
	return err;
}

/* The index alone says when a session began. */
static void add_rows(struct sfs_scan *scan)
{
	char *path = sfs_path_join(scan->root, INDEX);
	struct sfs_map rows = { 0 };
	json_object *index = NULL;
	const int err = scan->found.count ? sfs_files_load(&index, scan->files, path) : 0;

	if (err != -ENOENT)
		sfs_problems_note(&scan->damaged, path, err);
	SFS_JSON_EACH (row, index)
		sfs_map_put(&rows, sfs_key(sfs_json_text(row, "sessionId")), row);
	SFS_EACH (source, &scan->found) {
		char *id = sfs_path_stem(source->path);
		const json_object *row = sfs_map_get(&rows, sfs_key(id));

		source->index_entry = row ? sfs_json_print(row) : NULL;
		free(id);
	}
	sfs_map_release(&rows);
	json_object_put(index);
	free(path);
}

/* Continue's editors list only the sessions that the index has. */
static int restore_entry(const struct sfs_source *source)
{
	json_object *index = sfs_files_json(NULL, source->root, INDEX);
	char *path = sfs_path_join(source->root, INDEX);
	char *id = sfs_path_stem(source->path);
	bool is_listed = false;
	json_object *row = NULL;
	int err = sfs_json_parse(&row, sfs_str(source->index_entry));

	SFS_JSON_EACH (listed, index)
		is_listed |= sfs_json_is(listed, "sessionId", id);
	if (err)
		err = sfs_fail(EIO, "%s: its kept row of the index is damaged", source->path);
	else if (!is_listed)
		err = sfs_index_file_add(path, "[]", sfs_str(source->index_entry));
	json_object_put(row);
	json_object_put(index);
	free(id);
	free(path);
	return err;
}

/* The IDE's early tools had a prefix. */
#define IDE_TOOL(name, ...)                  \
	{ name, __VA_ARGS__ },               \
	{                                    \
		"builtin_" name, __VA_ARGS__ \
	}

static const struct sfs_tool tools[] = {
	{ "Read", SFS_TOOL_READS, "filepath" },
	{ "Write", SFS_TOOL_WRITES, "filepath", "content" },
	{ "Edit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all" },
	{ "MultiEdit", SFS_TOOL_EDITS, "file_path", "new_string", "old_string", "replace_all",
	  "edits" },
	{ "Bash", SFS_TOOL_RUNS, .text = "command" },
	IDE_TOOL("read_file", SFS_TOOL_READS, "filepath"),
	IDE_TOOL("create_new_file", SFS_TOOL_WRITES, "filepath", "contents"),
	IDE_TOOL("edit_existing_file", SFS_TOOL_ALTERS, "filepath"),
	IDE_TOOL("run_terminal_command", SFS_TOOL_RUNS, .text = "command"),
	{ "single_find_and_replace", SFS_TOOL_EDITS, "filepath", "new_string", "old_string",
	  "replace_all" },
	{ "multi_edit", SFS_TOOL_EDITS, "filepath", "new_string", "old_string", "replace_all",
	  "edits" },
	{ 0 },
};

const struct sfs_agent sfs_continue = {
	.name = "continue",
	.title = "Continue",
	.layout.dirs = { { "CONTINUE_GLOBAL_DIR", "~/.continue" } },
	.layout.markers = { "sessions/" },
	.layout.sessions = { { "sessions/!(.*|sessions).json" } },
	.layout.amend = add_rows,
	.in_home = { ".continue" },
	.marks = { { "sessions/%.json",
		     { "sessionId", "history", "workspaceDirectory" },
		     "sessionId" } },
	.read = read_session,
	.tools = tools,
	.restore_entry = restore_entry,
	.program = "cn",
	.resume = { { "--fork", "{id}" }, .names_root = true },
};
