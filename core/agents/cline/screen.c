/* A task's screen: the times and usage of its requests, and a stand-in for a lost history. */
#include "core/agents/cline/cline.h"

#define ENVIRONMENT_START "\n\n<environment_details>"
#define ENVIRONMENT_END "</environment_details>"

/* Entries that only tell how the program fared, or that repeat what another one has. */
static const char *const left_out[] = {
	"api_req_deleted",
	"api_req_failed",
	"api_req_finished",
	"api_req_retried",
	"api_req_retry_delayed",
	"checkpoint_created",
	"checkpoint_saved",
	"command_output",
	"condense_context",
	"diff_error",
	"error",
	"mcp_server_request_started",
	"mcp_server_response",
	"mistake_limit_reached",
	"resume_completed_task",
	"resume_task",
	"shell_integration_warning",
	"task_progress",
	"user_feedback",
	NULL,
};

/* The tools as the screen names them. Any other keeps the screen's name. */
static const char *const tool_names[][2] = {
	{ "command", "execute_command" },
	{ "use_mcp_server", "use_mcp_tool" },
	{ "followup", "ask_followup_question" },
	{ "readFile", "read_file" },
	{ "newFileCreated", "write_to_file" },
	{ "appliedDiff", "apply_diff" },
	{ "updateTodoList", "update_todo_list" },
	{ "listFilesTopLevel", "list_files" },
	{ "listFilesRecursive", "list_files" },
	{ "searchFiles", "search_files" },
	{ "newTask", "new_task" },
};

static struct sfs_str type_of(const json_object *entry)
{
	return sfs_json_str(entry, sfs_json_text(entry, "say") ? "say" : "ask");
}

/* The object that an entry's text holds, or NULL. The caller releases it. */
static json_object *details_of(const json_object *entry)
{
	const struct sfs_str text = sfs_json_str(entry, "text");
	json_object *details = NULL;

	if (sfs_str_starts(text, "{"))
		sfs_json_parse(&details, text);
	return details;
}

static struct sfs_usage usage_of(const json_object *entry, bool is_fork)
{
	json_object *details = details_of(entry);
	struct sfs_usage usage = { .input = sfs_json_amount(details, "tokensIn"),
				   .output = sfs_json_amount(details, "tokensOut"),
				   .cache_read = sfs_json_amount(details, "cacheReads"),
				   .cache_write = sfs_json_amount(details, "cacheWrites"),
				   .cost = sfs_json_number(details, "cost") };

	/* Their older releases did not for Anthropic's models, whose input is then the smaller. */
	if (is_fork && usage.input >= usage.cache_read + usage.cache_write)
		usage.input -= usage.cache_read + usage.cache_write;
	json_object_put(details);
	return usage;
}

void sfs_cline_screen_open(struct sfs_cline_screen *out, json_object *entries, bool is_fork)
{
	*out = (struct sfs_cline_screen){ entries };
	for (size_t i = 0; i < sfs_json_count(entries); i++) {
		const json_object *entry = sfs_json_at(entries, i);
		const bool has_place = sfs_json_get(entry, "conversationHistoryIndex");
		const int64_t place = sfs_json_int(entry, "conversationHistoryIndex");

		if (sfs_str_is(type_of(entry), "api_req_started"))
			SFS_PUSH(&out->requests,
				 ((struct sfs_cline_request){
					 i, .time = sfs_json_time(entry, "ts"),
					 .reply = has_place && place < INT32_MAX ? place + 2 : -1,
					 .usage = usage_of(entry, is_fork) }));
		if (!out->requests.count)
			continue;

		struct sfs_cline_request *request = &out->requests.items[out->requests.count - 1];

		request->end = i + 1;
		request->usage.cost +=
			sfs_json_number(sfs_json_get(entry, "contextCondense"), "cost");
	}
}

void sfs_cline_screen_release(struct sfs_cline_screen *screen)
{
	json_object_put(screen->entries);
	free(screen->requests.items);
}

void sfs_cline_screen_complete(struct sfs_message *reply, const struct sfs_cline_screen *screen,
			       size_t request)
{
	const struct sfs_cline_request *own = &screen->requests.items[request];
	const bool has_reasoning = reply->reasoning.len;

	sfs_usage_add(&reply->usage, &own->usage);
	for (size_t i = own->first + 1; i < own->end; i++) {
		const json_object *entry = sfs_json_at(screen->entries, i);

		if (!reply->time)
			reply->time = sfs_json_time(entry, "ts");
		if (!has_reasoning && sfs_str_is(type_of(entry), "reasoning"))
			sfs_add_paragraph(&reply->reasoning, sfs_json_str(entry, "text"));
	}
}

/* A request's text is its blocks, joined. The editor's context shows where some of them end. */
static void add_sent_blocks(json_object *blocks, struct sfs_str text)
{
	while (text.len) {
		const struct sfs_str inside =
			sfs_str_between(text, ENVIRONMENT_START, ENVIRONMENT_END);
		const size_t start =
			inside.data ? (size_t)(inside.data - text.data) - strlen(ENVIRONMENT_START)
				    : text.len;
		const size_t len = strlen(ENVIRONMENT_START ENVIRONMENT_END) + inside.len;

		if (start)
			sfs_json_push(blocks, sfs_json_new_str(sfs_str_head(text, start)));
		text = sfs_str_skip(text, start);
		if (inside.data)
			sfs_json_push(blocks, sfs_json_new_str(sfs_str_head(text, len)));
		text = sfs_str_skip(text, len);
	}
}

/* Takes `text` over. */
static void add_block(json_object *blocks, char *text)
{
	sfs_json_push(blocks, sfs_json_new_str(sfs_str(text)));
	free(text);
}

static void add_images(json_object *blocks, const json_object *entry)
{
	SFS_JSON_EACH (url, sfs_json_get(entry, "images")) {
		json_object *block = json_object_new_object();

		sfs_json_set_text(block, "type", "image");
		sfs_json_set(block, "image_url", json_object_get(url));
		sfs_json_push(blocks, block);
	}
}

static bool is_wrapped_in(struct sfs_str sent, struct sfs_str typed)
{
	char *wrapped = sfs_sprintf(">\n%s\n</", typed.data);
	const bool is_there = sfs_str_contains(sent, wrapped);

	free(wrapped);
	return is_there;
}

static const char *first_open_call(const struct sfs_cline_task *task)
{
	SFS_EACH (name, &task->open_names)
		if (*name != NULL)
			return *name;
	return NULL;
}

void sfs_cline_screen_read_turn(struct sfs_cline_task *task, const struct sfs_cline_screen *screen,
				size_t request)
{
	const bool is_sent = request < screen->requests.count;
	const size_t first = request ? screen->requests.items[request - 1].first : 0;
	const size_t end =
		is_sent ? screen->requests.items[request].first : sfs_json_count(screen->entries);
	json_object *details = details_of(sfs_json_at(screen->entries, end));
	const struct sfs_str sent = sfs_json_str(details, "request");
	json_object *blocks = json_object_new_array();
	struct sfs_str output = { 0 };
	sfs_time time = is_sent ? screen->requests.items[request].time : 0;

	add_sent_blocks(blocks, sent);
	for (size_t i = first; i < end; i++) {
		const json_object *entry = sfs_json_at(screen->entries, i);
		const struct sfs_str type = type_of(entry);
		const struct sfs_str text = sfs_json_str(entry, "text");

		/* Each entry of a command's output repeats the one before. */
		if (text.len &&
		    (sfs_str_is(type, "command_output") || sfs_str_is(type, "mcp_server_response")))
			output = text;
		if (i && !sfs_str_is(type, "user_feedback"))
			continue;
		if (text.len && !is_wrapped_in(sent, text))
			add_block(blocks,
				  sfs_sprintf("<user_message>\n%s\n</user_message>", text.data));
		add_images(blocks, entry);
		time = time ? time : sfs_json_time(entry, "ts");
	}
	if (output.len && first_open_call(task) && !sfs_str_starts(sent, "["))
		add_block(blocks,
			  sfs_sprintf("[%s] Result:\n%s", first_open_call(task), output.data));
	sfs_cline_read_turn(task, blocks, sfs_hash_number(sfs_key("sent"), request), time);
	json_object_put(blocks);
	json_object_put(details);
}

/* The screen has one name for an edit by any tool, but the result that is sent next has its own. */
static char *name_in_next_request(const struct sfs_cline_screen *screen, size_t end)
{
	json_object *details = details_of(sfs_json_at(screen->entries, end));
	struct sfs_str sent = sfs_json_str(details, "request");
	const size_t len =
		sfs_str_take(&sent, "[") ? sfs_str_span(sent, "abcdefghijklmnopqrstuvwxyz_") : 0;
	char *name = len ? sfs_strndup(sent.data, len) : NULL;

	json_object_put(details);
	return name;
}

/* Takes `arguments` over. */
static void add_call(struct sfs_message *reply, const char *name, json_object *arguments)
{
	char *id = sfs_sprintf("call_%s_%zu", sfs_id_text(reply->id).text, reply->calls.count);

	for (size_t i = 0; i < SFS_COUNT(tool_names); i++)
		if (sfs_same(name, tool_names[i][0]))
			name = tool_names[i][1];
	sfs_message_add_call(reply, id, name, arguments);
	json_object_put(arguments);
	free(id);
}

/* False if the entry is no part of a reply. */
static bool add_entry(struct sfs_message *reply, const json_object *entry, const char *edited_by)
{
	const struct sfs_str type = type_of(entry);
	const struct sfs_str text = sfs_json_str(entry, "text");
	json_object *details = details_of(entry);
	const char *tool = sfs_json_text(details, "tool");
	bool is_known = true;

	if (sfs_str_is(type, "text") || sfs_str_is(type, "completion_result")) {
		sfs_add_paragraph(&reply->content, text);
	} else if (sfs_str_is(type, "followup") || sfs_str_starts(type, "plan_mode_")) {
		sfs_add_paragraph(&reply->content,
				  details ? sfs_json_str(details, sfs_str_is(type, "followup")
									  ? "question"
									  : "response")
					  : text);
		add_call(reply, type.data, NULL);
	} else if (sfs_str_is(type, "command")) {
		json_object *arguments = json_object_new_object();

		sfs_json_set(arguments, "command", sfs_json_new_str(text));
		add_call(reply, type.data, arguments);
	} else if (tool) {
		add_call(reply,
			 edited_by && sfs_same(tool, "editedExistingFile") ? edited_by : tool,
			 json_object_get(details));
	} else if (sfs_str_is(type, "use_mcp_server")) {
		add_call(reply, type.data, json_object_get(details));
	} else {
		is_known = sfs_str_is(type, "reasoning");
	}
	json_object_put(details);
	return is_known;
}

static void append_summary(struct sfs_conversation *conversation, const json_object *entry)
{
	const struct sfs_str text = sfs_json_str(sfs_json_get(entry, "contextCondense"), "summary");
	struct sfs_message summary = { .id = sfs_native_id(text, 0),
				       .time = sfs_json_time(entry, "ts"),
				       .role = SFS_SYSTEM,
				       .kind = SFS_COMPACTION };

	sfs_add_paragraph(&summary.content, text);
	if (text.len)
		sfs_conversation_append(conversation, &summary);
}

void sfs_cline_screen_read_reply(struct sfs_cline_task *task, const struct sfs_cline_screen *screen,
				 size_t request)
{
	const struct sfs_cline_request *own = &screen->requests.items[request];
	struct sfs_message reply = { .id = sfs_id_from_hash(
					     sfs_hash_number(sfs_key("shown"), request)) };
	char *edited_by = name_in_next_request(screen, own->end);

	for (size_t i = own->first + 1; i < own->end; i++) {
		const json_object *entry = sfs_json_at(screen->entries, i);

		append_summary(task->conversation, entry);
		if (!add_entry(&reply, entry, edited_by))
			sfs_conversation_pass_over(task->conversation, type_of(entry), entry,
						   left_out);
	}
	sfs_cline_screen_complete(&reply, screen, request);
	if (!sfs_message_is_empty(&reply) || !sfs_usage_is_empty(&reply.usage))
		sfs_cline_append_reply(task, &reply);
	sfs_message_release(&reply);
	free(edited_by);
}
