#include "core/agents/vscode_copilot/vscode_copilot.h"

#include "core/base/error.h"
#include "core/reader/flat.h"
#include "core/reader/workspace.h"

#define WORKSPACE "../workspace.json"
#define IN_WORKSPACE "workspaceStorage/*/chatSessions/"
#define IN_NO_WORKSPACE "globalStorage/emptyWindowChatSessions/"

static void append_request(struct sfs_vscode_request request)
{
	struct sfs_conversation *conversation = request.conversation;

	sfs_vscode_append_request(&request);
	sfs_conversation_link(conversation, sfs_json_str(request.fields, "requestId"),
			      conversation->tip);
	sfs_flat_note_times(
		&conversation->meta, 0,
		sfs_json_time(sfs_json_get(request.fields, "modelState"), "completedAt"));
}

/* A request that an edit or a checkpoint took back is a branch, for as long as the log has it. */
static void append_withdrawn(struct sfs_conversation *conversation,
			     const struct sfs_vscode_chat *chat, json_object *summaries)
{
	const sfs_id tip = conversation->tip;
	char *model = sfs_strdup(conversation->meta.model);

	SFS_JSON_MEMBERS (member, chat->ever) {
		const char *id = sfs_json_key(member);
		const json_object *fields = sfs_json_value(member);

		if (sfs_conversation_linked(conversation, sfs_str(id), NULL))
			continue;
		conversation->tip = 0;
		sfs_conversation_linked(conversation, sfs_json_str(chat->before, id),
					&conversation->tip);
		sfs_vscode_add_summaries(summaries, fields);
		append_request(
			(struct sfs_vscode_request){ conversation, fields, NULL, summaries });
	}
	conversation->tip = tip;
	sfs_set_string(&conversation->meta.model, model);
	free(model);
}

/* VS Code carries the box's text into each new chat, so that alone makes no session. */
static void append_unsent(struct sfs_conversation *conversation, const json_object *state)
{
	const struct sfs_str text = sfs_json_str(sfs_json_get(state, "inputState"), "inputText");
	struct sfs_message draft = { .kind = SFS_UNSENT };

	SFS_JSON_EACH (pending, sfs_json_get(state, "pendingRequests"))
		sfs_vscode_append_prompt(
			&(struct sfs_vscode_request){ conversation,
						      sfs_json_get(pending, "request") },
			SFS_UNSENT);
	if (conversation->tip && sfs_str_trim(text).len) {
		sfs_add_paragraph(&draft.content, text);
		sfs_conversation_append(conversation, &draft);
	}
}

static void read_chat(struct sfs_conversation *conversation, const struct sfs_vscode_chat *chat)
{
	const json_object *requests = sfs_json_get(chat->state, "requests");
	json_object *summaries = json_object_new_object();

	SFS_JSON_EACH (fields, requests)
		sfs_vscode_add_summaries(summaries, fields);
	for (size_t i = 0; i < sfs_json_count(requests); i++)
		append_request((struct sfs_vscode_request){ conversation, sfs_json_at(requests, i),
							    sfs_json_at(requests, i + 1),
							    summaries });
	append_unsent(conversation, chat->state);
	append_withdrawn(conversation, chat, summaries);
	json_object_put(summaries);
}

static void read_details(struct sfs_conversation *conversation, const json_object *state,
			 const char *path)
{
	struct sfs_meta *meta = &conversation->meta;
	json_object *workspace = sfs_flat_load_details(conversation, path, WORKSPACE);
	const char *title = sfs_json_text(state, "customTitle");

	sfs_set_string(&meta->id, sfs_json_text(state, "sessionId"));
	if (!meta->id)
		meta->id = sfs_path_stem(path);
	meta->cwd = sfs_workspace_folder(workspace);
	sfs_flat_offer_title(meta, title ? title : sfs_json_text(state, "computedTitle"));
	sfs_flat_note_times(meta, sfs_json_time(state, "creationDate"), 0);
	json_object_put(workspace);
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	const bool is_log = sfs_str_ends(sfs_str(source->path), ".jsonl");
	struct sfs_vscode_chat chat = { 0 };
	int err = is_log ? sfs_vscode_replay(&chat, conversation, source->path)
			 : sfs_conversation_load(&chat.state, conversation, source->path);

	if (!err && (chat.state || !is_log) &&
	    !sfs_json_is_array(sfs_json_get(chat.state, "requests")))
		err = sfs_fail(EINVAL, "%s: it has no list of requests", source->path);
	if (!err) {
		sfs_conversation_at(conversation, source->path, 0);
		read_chat(conversation, &chat);
		read_details(conversation, chat.state, source->path);
	}
	json_object_put(chat.state);
	json_object_put(chat.ever);
	json_object_put(chat.before);
	return err;
}

static const struct sfs_tool tools[] = {
	{ "read_file", SFS_TOOL_READS, "filePath" },
	{ "create_file", SFS_TOOL_WRITES, "filePath", "content" },
	{ "insert_edit_into_file", SFS_TOOL_ALTERS, "filePath" },
	{ "replace_string_in_file", SFS_TOOL_EDITS, "filePath", "newString", "oldString" },
	{ "multi_replace_string_in_file", SFS_TOOL_EDITS, "filePath", "newString", "oldString",
	  .edits = "replacements" },
	{ "apply_patch", SFS_TOOL_PATCHES, .text = "input" },
	{ "run_in_terminal", SFS_TOOL_RUNS, .text = "command" },
	{ "manage_todo_list", SFS_TOOL_LISTS_TODOS, .text = "todoList" },
	{ 0 },
};

const struct sfs_agent sfs_vscode_copilot = {
	.name = "vscode-copilot",
	.title = "Copilot in VS Code",
	.layout.in_editors = ".",
	.layout.markers = { "workspaceStorage/", "globalStorage/" },
	.layout.sessions = { { IN_WORKSPACE "*.jsonl", { WORKSPACE } },
			     { IN_WORKSPACE "*.json", { WORKSPACE }, "%.jsonl" },
			     { IN_NO_WORKSPACE "*.jsonl" },
			     { IN_NO_WORKSPACE "*.json", .unless = "%.jsonl" } },
	.layout.written_in = "*/*[cC]hatSessions",
	.noise = ".vscdb",
	.marks = { { IN_NO_WORKSPACE "%.json", { "requests", "responderUsername" }, "sessionId" },
		   { IN_NO_WORKSPACE "%.jsonl", { "kind=0", "v/requests" } } },
	.read = read_session,
	.tools = tools,
};
