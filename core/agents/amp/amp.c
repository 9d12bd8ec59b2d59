#include "core/agents/agent.h"

#include <inttypes.h>

#include "core/message/message_json.h"
#include "core/reader/flat.h"
#include "core/reader/workspace.h"

static const char *const left_out[] = { "redacted_thinking", NULL };

/* Amp numbers a thread's messages. Older threads do not, and get ids from what they say. */
static sfs_id id_of(const json_object *record, const char *piece)
{
	char *native = sfs_sprintf("%s %" PRId64, piece, sfs_json_int(record, "messageId"));
	const sfs_id id = sfs_json_get(record, "messageId") ? sfs_native_id(sfs_str(native), 0) : 0;

	free(native);
	return id;
}

/* A result is any JSON value. Most tools have their text in one member of it. */
static void add_value(struct sfs_message *message, const json_object *value)
{
	static const char *const texts[] = { "output", "content", "diff", "message", "text" };

	if (sfs_json_flag(value, "isImage") &&
	    sfs_message_attach_encoded(message,
				       sfs_json_text(sfs_json_get(value, "imageInfo"), "mimeType"),
				       sfs_json_str(value, "content")))
		return;
	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		if (sfs_json_text(value, texts[i]))
			value = sfs_json_get(value, texts[i]);
	if (value && message->content.len)
		sfs_buf_putc(&message->content, '\n');
	if (sfs_json_is_string(value))
		sfs_buf_add_str(&message->content, sfs_json_as_str(value));
	else if (value)
		sfs_json_add(&message->content, value);
}

/* False while the tool is still running. */
static bool read_run(struct sfs_message *out, const json_object *run)
{
	const json_object *result = sfs_json_get(run, "result");
	const bool is_done = sfs_json_is(run, "status", "done");

	if (!is_done && !sfs_json_is(run, "status", "error") &&
	    !sfs_json_is(run, "status", "cancelled") &&
	    !sfs_json_is(run, "status", "rejected-by-user"))
		return false;
	out->is_error = !is_done || sfs_json_number(result, "exitCode") != 0;
	SFS_JSON_EACH (element, result)
		add_value(out, element);
	if (!sfs_json_is_array(result))
		add_value(out, result);
	if (!is_done) {
		add_value(out, sfs_json_get(sfs_json_get(run, "progress"), "output"));
		add_value(out, sfs_json_get(run, "error"));
		add_value(out, sfs_json_get(run, "reason")); /* Amp's words, not the user's */
	}
	if (!is_done && !out->content.len)
		add_value(out, sfs_json_get(run, "status"));
	return true;
}

static void append_result(struct sfs_conversation *conversation, const json_object *block)
{
	struct sfs_message result = { .id = sfs_native_id(sfs_json_str(block, "toolUseID"), 0),
				      .role = SFS_TOOL };

	sfs_set_string(&result.tool_call_id, sfs_json_text(block, "toolUseID"));
	if (read_run(&result, sfs_json_get(block, "run")))
		sfs_conversation_append(conversation, &result);
	sfs_message_release(&result);
}

/* The user's own command reads as it was typed, and its output follows. */
static void append_command(struct sfs_conversation *conversation, const json_object *record,
			   const json_object *block)
{
	struct sfs_message command = { .id = id_of(record, "command") };
	struct sfs_message output = { .id = id_of(record, "output"), .kind = SFS_INJECTED };

	sfs_buf_puts(&command.content, sfs_json_flag(block, "hidden") ? "$$" : "$");
	sfs_buf_add_str(&command.content, sfs_json_str(sfs_json_get(block, "args"), "cmd"));
	sfs_conversation_append(conversation, &command);
	if (read_run(&output, sfs_json_get(block, "toolRun")) && output.content.len)
		sfs_conversation_append(conversation, &output);
	sfs_message_release(&output);
}

static void append_mentioned(struct sfs_conversation *conversation, const json_object *record)
{
	struct sfs_message files = { .id = id_of(record, "mentions"), .kind = SFS_INJECTED };

	SFS_JSON_EACH (file, sfs_json_get(sfs_json_get(record, "fileMentions"), "files")) {
		add_value(&files, sfs_json_get(file, "uri"));
		add_value(&files, file);
	}
	if (!sfs_message_is_empty(&files))
		sfs_conversation_append(conversation, &files);
}

static void read_block(struct sfs_message *message, struct sfs_conversation *conversation,
		       const json_object *record, const json_object *block)
{
	const struct sfs_str type = sfs_json_str(block, "type");
	const json_object *image = sfs_json_get(block, "source");
	const struct sfs_str summary = sfs_json_str(sfs_json_get(block, "summary"), "summary");

	if (sfs_str_is(type, "tool_result")) {
		append_result(conversation, block);
	} else if (sfs_str_is(type, "manual_bash_invocation")) {
		append_command(conversation, record, block);
	} else if (sfs_str_is(type, "summary") && summary.len) {
		message->kind = SFS_COMPACTION;
		sfs_add_paragraph(&message->content, summary);
	} else if (sfs_str_is(type, "image") && sfs_json_get(image, "data")) {
		if (!sfs_message_attach_encoded(message, sfs_json_text(image, "mediaType"),
						sfs_json_str(image, "data")))
			sfs_conversation_warn(conversation, "an image cannot be decoded");
	} else if (sfs_str_is(type, "text") || sfs_str_is(type, "thinking") ||
		   sfs_str_is(type, "tool_use") || sfs_str_is(type, "image")) {
		sfs_message_add_blocks(message, block, NULL);
	} else {
		sfs_conversation_pass_over(conversation, type, block, left_out);
	}
}

/* Older replies have no time, so the key that a fork's copy shares takes the latest before it. */
static void read_usage(struct sfs_message *reply, const json_object *usage, sfs_time latest)
{
	reply->time = sfs_json_time(usage, "timestamp");
	reply->usage =
		(struct sfs_usage){ .input = sfs_json_amount(usage, "inputTokens"),
				    .output = sfs_json_amount(usage, "outputTokens"),
				    .cache_read = sfs_json_amount(usage, "cacheReadInputTokens"),
				    .cache_write =
					    sfs_json_amount(usage, "cacheCreationInputTokens") };

	const uint64_t key = sfs_usage_key_at(reply->time ? reply->time : latest, &reply->usage);

	reply->usage_key = key ? sfs_hash_number(key, reply->id) : 0;
	sfs_set_string(&reply->model, sfs_json_text(usage, "model"));
}

/* `typed` is the kind that a person's words in it get. */
static void read_message(struct sfs_conversation *conversation, const json_object *record,
			 enum sfs_kind typed)
{
	/* A queued message has its number already, and will come again when it is sent. */
	struct sfs_message message = {
		.id = id_of(record, typed == SFS_UNSENT ? "waiting" : "message"),
		.time = sfs_json_time(sfs_json_get(record, "meta"), "sentAt"),
		.kind = SFS_INJECTED
	};

	if (!sfs_json_is_array(sfs_json_get(record, "content"))) {
		sfs_conversation_damage(conversation, "a message has no list of blocks");
		return;
	}
	if (sfs_json_is(record, "role", "assistant")) {
		message.role = SFS_ASSISTANT;
		message.kind = SFS_PLAIN;
		read_usage(&message, sfs_json_get(record, "usage"), conversation->meta.updated);
	} else if (sfs_json_is(record, "role", "user")) {
		/* Hooks and Amp's course corrections name themselves as the source. */
		message.kind = sfs_json_get(record, "source") ? SFS_INJECTED : typed;
	} else if (!sfs_json_is(record, "role", "info")) {
		sfs_conversation_warn(conversation, "a message has an unknown role");
	}
	if (typed != SFS_UNSENT)
		append_mentioned(conversation, record);
	SFS_JSON_EACH (block, sfs_json_get(record, "content"))
		read_block(&message, conversation, record, block);
	if (!sfs_message_is_empty(&message) || !sfs_usage_is_empty(&message.usage))
		sfs_conversation_append(conversation, &message);
	sfs_message_release(&message);
}

static void read_origin(struct sfs_meta *meta, const json_object *thread)
{
	sfs_set_string(&meta->parent, sfs_json_text(thread, "mainThreadID"));
	meta->subagent = meta->parent != NULL;
	SFS_JSON_EACH (relation, sfs_json_get(thread, "relationships")) {
		if (!meta->parent && sfs_json_is(relation, "role", "child") &&
		    !sfs_json_is(relation, "type", "mention")) {
			sfs_set_string(&meta->parent, sfs_json_text(relation, "threadID"));
			sfs_set_string(&meta->fork_reason, sfs_json_text(relation, "type"));
		}
	}
	if (!meta->parent)
		sfs_set_string(&meta->parent, sfs_json_text(thread, "originThreadID"));
}

static void read_place(struct sfs_meta *meta, const json_object *thread)
{
	const json_object *tree = sfs_json_at(
		sfs_json_get(sfs_json_get(sfs_json_get(thread, "env"), "initial"), "trees"), 0);
	const json_object *repository = sfs_json_get(tree, "repository");
	struct sfs_str ref = sfs_json_str(repository, "ref");

	meta->cwd = sfs_uri_path(sfs_json_str(tree, "uri"));
	if (sfs_str_take(&ref, "refs/heads/"))
		sfs_set_string(&meta->git_branch, ref.data);
	sfs_set_string(&meta->git_commit, sfs_json_text(repository, "sha"));
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct sfs_meta *meta = &conversation->meta;
	json_object *thread;
	const int err = sfs_flat_load_session(&thread, conversation, source->path);

	if (!err) {
		meta->id = sfs_path_stem(source->path);
		meta->hidden = sfs_json_flag(thread, "archived");
		read_origin(meta, thread);
		read_place(meta, thread);
		SFS_JSON_EACH (record, sfs_json_get(thread, "messages"))
			read_message(conversation, record, SFS_PLAIN);
		SFS_JSON_EACH (queued, sfs_json_get(thread, "queuedMessages"))
			read_message(conversation, sfs_json_get(queued, "queuedMessage"),
				     SFS_UNSENT);
		sfs_flat_offer_title(meta, sfs_json_text(thread, "title"));
		sfs_flat_note_times(meta, sfs_json_time(thread, "created"),
				    sfs_json_time(thread, "created"));
	}
	json_object_put(thread);
	return err;
}

static const struct sfs_tool tools[] = {
	{ "Read", SFS_TOOL_READS, "path" },
	{ "read_file", SFS_TOOL_READS, "path" },
	{ "create_file", SFS_TOOL_WRITES, "path", "content" },
	{ "undo_edit", SFS_TOOL_ALTERS, "path" },
	{ "edit_file", SFS_TOOL_EDITS, "path", "new_str", "old_str", "replace_all" },
	{ "Bash", SFS_TOOL_RUNS, .text = "cmd" },
	{ "shell_command", SFS_TOOL_RUNS, .text = "command" },
	{ "todo_write", SFS_TOOL_LISTS_TODOS, .text = "todos" },
	{ 0 },
};

const struct sfs_agent sfs_amp = {
	.name = "amp",
	.title = "Amp",
	.layout.dirs = { { "XDG_DATA_HOME", "~/.local/share", "amp" } },
	.layout.markers = { "threads/" },
	.layout.sessions = { { "threads/T-*.json" } },
	.in_home = { ".local/share/amp", ".config/amp", ".amp" },
	.marks = { { "threads/%.json", { "v", "created", "messages" }, "id" } },
	.read = read_session,
	.tools = tools,
	.program = "amp",
	.resume = { { "threads", "continue", "{id}" } },
};
