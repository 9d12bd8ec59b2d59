#include "core/agents/nanocoder/nanocoder.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/reader/flat.h"
#include "core/reader/said.h"

#define SHELL_START "Bash command output:\n```\n$ "
#define COMMAND_START "[Executing custom command: /"
#define SELECTION_START "<!--vscode-context-->"

bool sfs_nanocoder_is_failure(struct sfs_str result)
{
	return sfs_str_starts(result, "Error: ") || sfs_str_starts(result, "⚒ Validation failed");
}

static bool has_exit_code(struct sfs_str output)
{
	return sfs_str_starts(output, "EXIT_CODE: ") && !sfs_str_starts(output, "EXIT_CODE: 0");
}

static void complete_result(struct sfs_conversation *conversation, struct sfs_message *result)
{
	const struct sfs_str text = sfs_buf_str(&result->content);

	if (sfs_str_is(text, "Tool execution was cancelled by the user.") ||
	    (sfs_same(result->tool_name, "execute_bash") && has_exit_code(text)))
		sfs_result_mark_failed(conversation, result);
	if (sfs_same(result->tool_name, "ask_user") && !result->is_error)
		sfs_result_find_said(result, "", NULL, NULL);
}

/* Its `words` are empty if `text` is an ordinary prompt. */
static struct sfs_typed_command find_command(struct sfs_str text)
{
	struct sfs_typed_command command = { .lead = "" };
	const char *selection = strstr(text.data, SELECTION_START);

	if (sfs_str_starts(text, SHELL_START) && sfs_str_take_end(&text, "\n```")) {
		command.lead = "!";
		command.words = sfs_str_between(text, SHELL_START, "\nEXIT_CODE: ");
		if (!command.words.len)
			command.words = sfs_str_between(text, SHELL_START, "\n");
		command.outcome = sfs_str_skip(text, strlen(SHELL_START "\n") + command.words.len);
		command.failed = has_exit_code(command.outcome);
	} else if (sfs_str_starts(text, COMMAND_START)) {
		command.lead = "/";
		command.words = sfs_str_between(text, COMMAND_START, "]\n\n");
		command.outcome =
			sfs_str_skip(text, strlen(COMMAND_START "]\n\n") + command.words.len);
	} else if (selection && sfs_str_ends(text, "<!--/vscode-context-->")) {
		command.words = sfs_str_head(text, (size_t)(selection - text.data));
		command.outcome = sfs_str_skip(text, command.words.len);
	}
	return command;
}

static void append(struct sfs_conversation *conversation, struct sfs_message *message)
{
	const struct sfs_typed_command command = find_command(sfs_buf_str(&message->content));

	if (message->role == SFS_TOOL)
		complete_result(conversation, message);
	if (sfs_is_prompt(message->role, message->kind) && command.words.len)
		sfs_conversation_append_command(conversation, message, &command);
	else
		sfs_conversation_append_unwrapped(conversation, message, sfs_nanocoder.wrappers);
}

static void read_message(struct sfs_conversation *conversation, const json_object *record)
{
	struct sfs_message message = { 0 };
	json_object *structured = sfs_json_get(record, "structuredContent");

	if (!sfs_flat_read(&message, conversation, record))
		return;
	sfs_add_paragraph(&message.reasoning, sfs_json_str(record, "reasoning"));
	SFS_JSON_EACH (image, sfs_json_get(record, "images"))
		if (!sfs_message_attach_encoded(&message, sfs_json_text(image, "mediaType"),
						sfs_json_str(image, "data")))
			sfs_conversation_warn(conversation, "an image cannot be decoded");
	if (structured)
		sfs_message_set_extra(&message, "structured_content", json_object_get(structured));
	message.is_error =
		message.role == SFS_TOOL && sfs_nanocoder_is_failure(sfs_buf_str(&message.content));
	if (message.role == SFS_USER &&
	    sfs_str_starts(sfs_buf_str(&message.content), SFS_NANOCODER_SUMMARY))
		message.kind = SFS_COMPACTION;
	append(conversation, &message);
}

static void read_details(struct sfs_meta *meta, const json_object *session, const char *path)
{
	/* Nanocoder loads by file name, and so a copy under another name is another session. */
	meta->id = sfs_path_stem(path);
	sfs_set_string(sfs_json_flag(session, "titleManuallySet") ? &meta->title : &meta->preview,
		       sfs_json_text(session, "title"));
	sfs_set_string(&meta->cwd, sfs_json_text(session, "workingDirectory"));
	sfs_set_string(&meta->provider, sfs_json_text(session, "provider"));
	sfs_set_string(&meta->model, sfs_json_text(session, "model"));
	sfs_export_read_origin(meta, session);
	sfs_flat_note_times(meta, sfs_json_time(session, "createdAt"),
			    sfs_json_time(session, "lastAccessedAt"));
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	json_object *session;
	const int err = sfs_flat_load_session(&session, conversation, source->path);

	if (!err) {
		json_object *settings = json_object_new_object();

		read_details(&conversation->meta, session, source->path);
		sfs_json_set_text(settings, "provider", conversation->meta.provider);
		sfs_json_set_text(settings, "model", conversation->meta.model);
		sfs_flat_append_state(conversation, SFS_SETTINGS, settings);
		SFS_JSON_EACH (record, sfs_json_get(session, "messages"))
			read_message(conversation, record);
	}
	json_object_put(session);
	return err;
}

json_object *sfs_nanocoder_settings(void)
{
	const char *chosen = sfs_env("NANOCODER_CONFIG_DIR");
	char *dir = chosen ? sfs_path_absolute(chosen)
			   : sfs_path_in_xdg("XDG_CONFIG_HOME", ".config", "nanocoder");
	json_object *all = sfs_files_json(NULL, dir, "nanocoder-preferences.json");
	json_object *settings =
		json_object_get(sfs_json_get(sfs_json_get(all, "nanocoder"), "sessions"));

	json_object_put(all);
	free(dir);
	return settings;
}

static char *configured_dir(void)
{
	json_object *settings = sfs_nanocoder_settings();
	char *dir = NULL;

	sfs_set_string(&dir, sfs_json_text(settings, "directory"));
	json_object_put(settings);
	return dir;
}

/* The variable has no usual value: without it, Nanocoder goes by XDG_DATA_HOME. */
static char *chosen_dir(void)
{
	char *dir = configured_dir();

	return dir || sfs_env("NANOCODER_DATA_DIR")
		       ? dir
		       : sfs_path_in_xdg("XDG_DATA_HOME", ".local/share", "nanocoder/sessions");
}

static int refuse_other_root(struct sfs_launch *launch)
{
	char *dir = configured_dir();
	const int err =
		dir && !launch->is_usual_root
			? sfs_fail(ENOTSUP, "Nanocoder looks in %s, not in %s", dir, launch->root)
			: 0;

	free(dir);
	return err;
}

#define NUDGE(text)                               \
	{                                         \
		text, text, .is_correction = true \
	}

static const struct sfs_wrapper wrappers[] = {
	NUDGE("Please continue with the task."),
	NUDGE("Please provide a summary or response based on the tool results above."),
	NUDGE("Context has been compacted. Please continue with the task."),
	{ "You produced reasoning but no final response. Please provide", .is_correction = true },
	{ "Automatic diagnostics after the recent edits found issues.", .is_correction = true },
	{ "Your previous response contained a malformed tool call.", .is_correction = true },
	{ 0 },
};

static const struct sfs_tool tools[] = {
	{ "read_file", SFS_TOOL_READS, "path" },
	{ "write_file", SFS_TOOL_WRITES, "path", "content" },
	{ "string_replace", SFS_TOOL_EDITS, "path", "new_str", "old_str" },
	{ "diff_edit", SFS_TOOL_PATCHES, "path", "diff" },
	{ "execute_bash", SFS_TOOL_RUNS, .text = "command" },
	{ "write_tasks", SFS_TOOL_LISTS_TODOS, .text = "tasks" },
	{ 0 },
};

const struct sfs_agent sfs_nanocoder = {
	.name = "nanocoder",
	.title = "Nanocoder",
	.layout.dirs = { { "NANOCODER_DATA_DIR", .below = "sessions", .configured = chosen_dir },
			 { .usual = "~/.nanocoder-sessions" } },
	.layout.markers = { SFS_NANOCODER_INDEX },
	.layout.sessions = { { "!(.*|sessions).json" } },
	.in_home = { ".local/share/nanocoder", ".config/nanocoder" },
	.retention =
		"Nanocoder deletes sessions unused for 30 days, and all but the latest 100; raise "
		"nanocoder.sessions.retentionDays and maxSessions in nanocoder-preferences.json.",
	.marks = { { "%.json", { "messages", "lastAccessedAt" }, "id" } },
	.read = read_session,
	.wrappers = wrappers,
	.tools = tools,
	.export = sfs_nanocoder_export,
	.program = "nanocoder",
	.resume = { { "--resume", "{id}" },
		    .names_root = true,
		    .root_setting = "nanocoder.sessions.directory in its preferences",
		    .amend = refuse_other_root },
};
