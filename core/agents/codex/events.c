#include "core/agents/codex/events.h"

enum {
	/* An event's text lacks the item's citations and plan, so only its start is compared. */
	COMPARED_LEN = 24,
	HELD_MAX = 256, /* so that matching takes no square time */
};

/* Of events and of their items. Each repeats a response item, or is no part of the talk. */
static const char *const left_out[] = {
	"agent_reasoning",
	"agent_reasoning_raw_content",
	"Reasoning",
	"task_started",
	"turn_started",
	"context_compacted",
	"ContextCompaction",
	"thread_settings_applied",
	"image_generation_end",
	"ImageGeneration",
	"view_image_tool_call",
	"ImageView",
	"dynamic_tool_call_request",
	"collab_agent_spawn_end",
	"collab_agent_interaction_end",
	"collab_waiting_end",
	"collab_close_end",
	"collab_resume_end",
	"CollabAgentToolCall",
	"sub_agent_activity",
	"SubAgentActivity",
	"HookPrompt",
	"guardian_assessment",
	"undo_completed",
	NULL,
};

static bool repeats(struct sfs_str item, struct sfs_str event)
{
	struct sfs_str rest = sfs_str_head(sfs_str_trim(event), COMPARED_LEN);
	struct sfs_str start = { 0 };

	sfs_str_split(&rest, '\n', &start);
	return item.len && start.len && memmem(item.data, item.len, start.data, start.len);
}

static bool is_cut_mark(struct sfs_str line)
{
	return sfs_str_contains(line, " truncated…");
}

/* Leaves in a tool's output only the lines that the model was not given. */
static void drop_known_lines(struct sfs_codex_events *events, struct sfs_message *output)
{
	struct sfs_buf fresh = { 0 };
	bool is_fresh = false;

	for (struct sfs_str rest = sfs_buf_str(&output->content), line;
	     sfs_str_split(&rest, '\n', &line);) {
		if (sfs_str_trim(line).len)
			is_fresh = !sfs_map_find(&events->lines, sfs_hash(0, sfs_str_trim(line))) &&
				   !is_cut_mark(line);
		if (is_fresh) {
			sfs_buf_add_str(&fresh, line);
			sfs_buf_putc(&fresh, '\n');
		}
	}
	sfs_buf_release(&output->content);
	output->content = fresh;
}

enum choice {
	SEARCHES,
	OUTPUTS, /* with the searches */
	WORDS,
	ALL,
};

static bool is_chosen(const struct sfs_message *message, enum choice choice)
{
	if (choice == SEARCHES)
		return message->tool_call_id != NULL;
	return choice == ALL || (choice == OUTPUTS) == (message->role == SFS_TOOL);
}

/* Moves those chosen among the first `count` from `held` to `due`, and drops any that is empty. */
static void make_due(struct sfs_codex_events *events, enum choice choice, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < events->held.count; i++) {
		struct sfs_message *message = &events->held.items[i];
		const bool is_due = i < count && is_chosen(message, choice);

		if (is_due && message->role == SFS_TOOL)
			drop_known_lines(events, message);
		if (!message->content.len)
			sfs_message_release(message);
		else if (is_due)
			*sfs_messages_add(&events->due) = *message;
		else
			events->held.items[kept++] = *message;
	}
	events->held.count = kept;
}

static struct sfs_message *hold(struct sfs_codex_events *events, enum sfs_role role, sfs_time time)
{
	if (events->held.count >= HELD_MAX)
		make_due(events, ALL, HELD_MAX / 2);

	struct sfs_message *message = sfs_messages_add(&events->held);

	*message = (struct sfs_message){ .role = role, .time = time };
	if (role == SFS_SYSTEM || (role == SFS_USER && events->in_review))
		message->kind = SFS_INJECTED;
	return message;
}

void sfs_codex_events_hold(struct sfs_codex_events *events, enum sfs_role role,
			   struct sfs_str words, sfs_time time)
{
	if (sfs_str_trim(words).len && !repeats(sfs_buf_str(&events->last_words[role]), words))
		sfs_buf_add_str(&hold(events, role, time)->content, words);
}

void sfs_codex_events_meet_words(struct sfs_codex_events *events, enum sfs_role role,
				 struct sfs_str words)
{
	size_t first = SIZE_MAX;

	for (size_t i = events->held.count; i--;) {
		struct sfs_message *message = &events->held.items[i];

		if (message->role == role && repeats(words, sfs_buf_str(&message->content))) {
			sfs_buf_clear(&message->content);
			first = i;
		}
	}
	/* Items come in the order of their events, so the earlier events have none. */
	if (first != SIZE_MAX)
		make_due(events, role == SFS_ASSISTANT && !events->awaited ? ALL : WORDS, first);
	if (role == SFS_ASSISTANT) /* a prompt may be followed by context before its event comes */
		sfs_buf_clear(&events->last_words[role]);
	sfs_add_paragraph(&events->last_words[role], words);
}

void sfs_codex_events_meet_call(struct sfs_codex_events *events, const char *id)
{
	sfs_map_insert(&events->results, sfs_key(id))->number = 0;
	events->awaited++;
}

void sfs_codex_events_meet_result(struct sfs_codex_events *events, const char *call_id, sfs_id id,
				  struct sfs_str text)
{
	sfs_map_insert(&events->results, sfs_key(call_id))->number = id;
	for (struct sfs_str line; sfs_str_split(&text, '\n', &line);)
		sfs_map_mark(&events->lines, sfs_hash(0, sfs_str_trim(line)));
	events->awaited -= events->awaited > 0;
	if (!events->awaited)
		make_due(events, OUTPUTS, SIZE_MAX);
}

bool sfs_codex_events_say_failed(const struct sfs_codex_events *events, const char *call_id)
{
	return sfs_map_find(&events->failed, sfs_key(call_id)) != NULL;
}

void sfs_codex_events_end_reply(struct sfs_codex_events *events)
{
	make_due(events, SEARCHES, SIZE_MAX);
}

void sfs_codex_events_end_turn(struct sfs_codex_events *events)
{
	SFS_EACH (output, &events->late)
		*sfs_messages_add(&events->held) = *output;
	events->late.count = 0;
	make_due(events, ALL, SIZE_MAX);
	for (size_t i = 0; i < SFS_COUNT(events->last_words); i++)
		sfs_buf_release(&events->last_words[i]);
	sfs_map_release(&events->lines);
	events->awaited = 0;
}

/* One event, or the item in an item_completed. */
struct event {
	struct sfs_codex_events *events;
	const json_object *json;
	sfs_time time;
};

static void read_words(const struct event *event, enum sfs_role role)
{
	sfs_codex_events_hold(event->events, role, sfs_json_str(event->json, "message"),
			      event->time);
	sfs_codex_events_hold(event->events, role, sfs_json_str(event->json, "text"), event->time);
	SFS_JSON_EACH (block, sfs_json_get(event->json, "content"))
		sfs_codex_events_hold(event->events, role, sfs_json_str(block, "text"),
				      event->time);
}

static void read_prompt(const struct event *event)
{
	read_words(event, SFS_USER);
}

static void read_reply(const struct event *event)
{
	read_words(event, SFS_ASSISTANT);
}

static const char *call_of(const struct event *event)
{
	return sfs_json_text(event->json, sfs_json_text(event->json, "call_id") ? "call_id" : "id");
}

/* A tool's result, which legacy events wrap in "Ok". */
static const json_object *result_of(const struct event *event)
{
	const json_object *result = sfs_json_get(event->json, "result");

	return sfs_json_get(result, "Ok") ? sfs_json_get(result, "Ok") : result;
}

static bool has_failed(const struct event *event)
{
	const json_object *json = event->json;

	return sfs_json_int(json, "exit_code") || sfs_json_is(json, "status", "failed") ||
	       sfs_json_is(json, "status", "declined") ||
	       (sfs_json_get(json, "success") && !sfs_json_flag(json, "success")) ||
	       sfs_json_get(result_of(event), "Err") || sfs_json_flag(result_of(event), "isError");
}

/* False if no item made the call: a script of the model's did, or a reviewer. */
static bool note_outcome(const struct event *event)
{
	const uint64_t key = sfs_key(call_of(event));
	const struct sfs_map_slot *result = sfs_map_find(&event->events->results, key);

	if (result && result->number && has_failed(event))
		event->events->failed_result = result->number;
	else if (has_failed(event))
		sfs_map_mark(&event->events->failed, key);
	return result != NULL;
}

static struct sfs_message *hold_output(const struct event *event, const char *tool)
{
	struct sfs_message *output = hold(event->events, SFS_TOOL, event->time);

	output->is_error = has_failed(event);
	sfs_set_string(&output->tool_name, tool);
	return output;
}

static void read_command(const struct event *event)
{
	struct sfs_codex_events *events = event->events;
	const bool ran_on = sfs_map_number(&events->results, sfs_key(call_of(event)), 0) != 0;

	note_outcome(event);
	/* A message has the output of the user's, and the reviewer's own rollout that of its. */
	if (sfs_json_is(event->json, "source", "user_shell") || events->in_review)
		return;
	sfs_add_paragraph(&hold_output(event, "exec_command")->content,
			  sfs_json_str(event->json, "aggregated_output"));
	if (ran_on)
		*sfs_messages_add(&events->late) = events->held.items[--events->held.count];
}

static void read_patch(const struct event *event)
{
	if (!note_outcome(event) && has_failed(event))
		sfs_add_paragraph(&hold_output(event, "apply_patch")->content,
				  sfs_json_str(event->json, "stderr"));
}

static void read_tool(const struct event *event)
{
	const json_object *invocation = sfs_json_get(event->json, "invocation");

	if (note_outcome(event))
		return;

	struct sfs_message *output =
		hold_output(event, sfs_json_text(invocation ? invocation : event->json, "tool"));

	SFS_JSON_EACH (block, sfs_json_get(result_of(event), "content"))
		sfs_add_paragraph(&output->content, sfs_json_str(block, "text"));
	SFS_JSON_EACH (block, sfs_json_get(event->json, "content_items"))
		sfs_add_paragraph(&output->content, sfs_json_str(block, "text"));
	sfs_add_paragraph(&output->content, sfs_json_str(result_of(event), "Err"));
	sfs_add_paragraph(&output->content,
			  sfs_json_str(sfs_json_get(event->json, "error"), "message"));
}

static void read_search(const struct event *event)
{
	static const char *const keys[] = { "title", "url", "snippet" };
	struct sfs_message *output = hold_output(event, "web_search");

	sfs_set_string(&output->tool_call_id, call_of(event));
	SFS_JSON_EACH (result, sfs_json_get(event->json, "results"))
		for (size_t i = 0; i < SFS_COUNT(keys); i++)
			sfs_add_paragraph(&output->content, sfs_json_str(result, keys[i]));
}

static void add_command(const struct event *event, const char *name, struct sfs_str arguments)
{
	struct sfs_message *prompt = sfs_messages_add(&event->events->due);

	prompt->time = event->time;
	sfs_buf_printf(&prompt->content, "%s%s", name, arguments.len ? " " : "");
	sfs_buf_add_str(&prompt->content, arguments);
}

static void read_review_start(const struct event *event)
{
	const struct sfs_str own =
		sfs_json_str(sfs_json_get(event->json, "target"), "instructions");

	sfs_codex_events_end_turn(event->events);
	add_command(event, "/review",
		    own.len ? own : sfs_json_str(event->json, "user_facing_hint"));
	sfs_buf_add_str(&event->events->last_words[SFS_USER], own);
	event->events->in_review = true;
}

static void read_review_end(const struct event *event)
{
	const json_object *review = sfs_json_get(event->json, "review_output");
	struct sfs_buf text = { 0 };

	event->events->in_review = false;
	make_due(event->events, ALL, SIZE_MAX);
	sfs_add_paragraph(&text, sfs_json_str(review, "overall_explanation"));
	SFS_JSON_EACH (finding, sfs_json_get(review, "findings")) {
		sfs_add_paragraph(&text, sfs_json_str(finding, "title"));
		sfs_add_paragraph(&text, sfs_json_str(sfs_json_get(finding, "code_location"),
						      "absolute_file_path"));
		sfs_add_paragraph(&text, sfs_json_str(finding, "body"));
	}
	sfs_codex_events_hold(event->events, SFS_ASSISTANT, sfs_buf_str(&text), event->time);
	sfs_buf_release(&text);
}

/* It is repeated as the goal's status changes. One that the model set names its turn. */
static void read_goal(const struct event *event)
{
	const struct sfs_str goal = sfs_json_str(sfs_json_get(event->json, "goal"), "objective");

	if (goal.len && sfs_hash(0, goal) != event->events->goal &&
	    !sfs_json_get(event->json, "turnId"))
		add_command(event, "/goal", goal);
	event->events->goal = sfs_hash(0, goal);
}

static void hold_error(const struct event *event, struct sfs_str text)
{
	if (text.len && sfs_hash(0, text) != event->events->error) {
		struct sfs_message *notice = hold(event->events, SFS_SYSTEM, event->time);

		notice->is_error = true;
		sfs_buf_add_str(&notice->content, text);
	}
	event->events->error = sfs_hash(0, text);
}

static void read_error(const struct event *event)
{
	hold_error(event, sfs_json_str(event->json, "message"));
}

static void read_turn_end(const struct event *event)
{
	hold_error(event, sfs_json_str(sfs_json_get(event->json, "error"), "message"));
	event->events->error = 0;
	event->events->in_review = false;
	sfs_codex_events_end_turn(event->events);
}

static const struct {
	const char *event, *item; /* its names in legacy and in paginated rollouts */
	void (*read)(const struct event *event);
} readers[] = {
	{ "user_message", "UserMessage", read_prompt },
	{ "agent_message", "AgentMessage", read_reply },
	{ NULL, "Plan", read_reply },
	{ "exec_command_end", "CommandExecution", read_command },
	{ "patch_apply_end", "FileChange", read_patch },
	{ "mcp_tool_call_end", "McpToolCall", read_tool },
	{ "dynamic_tool_call_response", "DynamicToolCall", read_tool },
	{ "web_search_end", "WebSearch", read_search },
	{ "entered_review_mode", "EnteredReviewMode", read_review_start },
	{ "exited_review_mode", "ExitedReviewMode", read_review_end },
	{ "thread_goal_updated", NULL, read_goal },
	{ "error", NULL, read_error },
	{ "task_complete", NULL, read_turn_end },
	{ "turn_complete", NULL, read_turn_end },
	{ "turn_aborted", NULL, read_turn_end },
};

void sfs_codex_events_take(struct sfs_codex_events *events, struct sfs_conversation *conversation,
			   const json_object *event, sfs_time time)
{
	const json_object *item = sfs_json_get(event, "item");
	const struct event own = { events, item ? item : event, time };
	const char *type = sfs_json_as_text(sfs_json_get(own.json, "type"));

	/* Of the extensions' items, only a search has `results`. */
	if (sfs_same(type, "Extension") && sfs_json_get(item, "results"))
		type = "WebSearch";
	for (size_t i = 0; i < SFS_COUNT(readers); i++) {
		if (sfs_same(type, item ? readers[i].item : readers[i].event)) {
			readers[i].read(&own);
			return;
		}
	}
	sfs_conversation_pass_over(conversation, sfs_str(type), own.json, left_out);
}

void sfs_codex_events_release(struct sfs_codex_events *events)
{
	sfs_codex_events_end_turn(events);
	sfs_messages_release(&events->due);
	sfs_messages_release(&events->held);
	sfs_messages_release(&events->late);
	sfs_map_release(&events->results);
	sfs_map_release(&events->failed);
}
