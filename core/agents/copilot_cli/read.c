/* The events of a log, in the order of the file: `parentId` only names the line before. */
#include "core/agents/copilot_cli/copilot_cli.h"
#include "core/reader/records.h"

struct reader {
	const char *part;     /* the subagent to read, or NULL; set for each round */
	json_object *assets;  /* by id: images that messages name */
	json_object *tasks;   /* by id: the calls that start subagents, as whole events */
	json_object *pending; /* by agent: the usage that was recorded ahead of its reply */
	struct sfs_copilot_tallies tallies;

	char *model; /* the one chosen, for early releases, which name none on a reply */
	struct sfs_buf reasoning; /* that came ahead of its reply */
	uint64_t last_reasoning;  /* hash of the last reply's */
	uint64_t own_command;	  /* hash of the id of the last command that the user ran */
	sfs_id before_compaction; /* the tip when one started */
};

struct event {
	struct reader *reader;
	struct sfs_conversation *conversation;
	json_object *record, *data;
	const char *agent; /* "" for the main one */
	bool is_own;	   /* of the agent that is being read */
};

static const char *agent_of(const json_object *record)
{
	const json_object *data = sfs_json_get(record, "data");
	const char *agent = sfs_json_text(record, "agentId");

	if (!agent)
		agent = sfs_json_text(data, "parentToolCallId");
	if (!agent && sfs_str_starts(sfs_json_str(record, "type"), "subagent."))
		agent = sfs_json_text(data, "toolCallId");
	return agent ? agent : "";
}

static const char *text_of(const json_object *object, const char *key)
{
	return sfs_json_as_text(sfs_json_get(object, key));
}

/* `index` tells apart the messages of one event. Gives 0, and adds nothing, for an empty one. */
static sfs_id append(const struct event *event, struct sfs_message *message, unsigned index)
{
	if (sfs_message_is_empty(message) && message->role != SFS_TOOL &&
	    sfs_usage_is_empty(&message->usage)) {
		sfs_message_release(message);
		return 0;
	}
	message->id = sfs_native_id(sfs_json_str(event->record, "id"), index);
	message->time = sfs_json_time(event->record, "timestamp");
	return sfs_conversation_append(event->conversation, message);
}

static void append_injected(const struct event *event, struct sfs_str text, unsigned index)
{
	struct sfs_message message = { .kind = SFS_INJECTED };

	sfs_add_paragraph(&message.content, text);
	append(event, &message, index);
}

static void append_command(const struct event *event, const char *name, struct sfs_str arguments)
{
	struct sfs_message message = { 0 };

	sfs_buf_puts(&message.content, name);
	sfs_buf_add_str(&message.content, arguments);
	append(event, &message, 1);
}

static void choose_model(const struct event *event, const char *model)
{
	const struct sfs_model_choice choice = {
		.model = sfs_same(model, "auto") ? NULL : model,
		.thinking_level = sfs_json_text(event->data, "reasoningEffort"),
	};

	sfs_conversation_choose_model(event->conversation, choice,
				      sfs_json_time(event->record, "timestamp"));
}

static void read_place(const struct event *event)
{
	sfs_copilot_note_place(&event->conversation->meta, sfs_json_get(event->data, "context"));
}

static void read_start(const struct event *event)
{
	struct sfs_meta *meta = &event->conversation->meta;

	read_place(event);
	if (event->conversation->items.count)
		return;
	if (sfs_json_str(event->data, "sessionId").len)
		sfs_copilot_name_session(meta, sfs_json_text(event->data, "sessionId"),
					 event->reader->part);
	if (event->is_own) {
		sfs_export_read_origin(meta, event->data);
		meta->created = sfs_json_time(event->data, "startTime");
		sfs_set_string(&event->reader->model, sfs_json_text(event->data, "selectedModel"));
		choose_model(event, event->reader->model);
	}
}

static void read_model_change(const struct event *event)
{
	sfs_set_string(&event->reader->model, sfs_json_text(event->data, "newModel"));
	choose_model(event, event->reader->model);
}

static void read_asset(const struct event *event)
{
	sfs_json_set(event->reader->assets, text_of(event->data, "assetId"),
		     json_object_get(event->data));
}

static void attach_all(const struct event *event, struct sfs_message *message,
		       const json_object *attachments)
{
	SFS_JSON_EACH (attachment, attachments) {
		const char *asset = sfs_json_text(attachment, "assetId");
		const json_object *held = asset ? sfs_json_get(event->reader->assets, asset) : NULL;
		const json_object *blob = held ? held : attachment;

		if (sfs_json_str(blob, "data").len &&
		    !sfs_message_attach_encoded(message, sfs_json_text(blob, "mimeType"),
						sfs_json_str(blob, "data")))
			sfs_conversation_warn(event->conversation, "an attachment is not base64");
	}
}

/* Adds what stands before `word` in `*text` to `out`, and takes both off, if it is there. */
static void take_through(struct sfs_buf *out, struct sfs_str *text, struct sfs_str word)
{
	const char *at =
		text->len && word.len ? memmem(text->data, text->len, word.data, word.len) : NULL;

	if (!at)
		return;

	const struct sfs_str before = sfs_str_head(*text, (size_t)(at - text->data));

	sfs_add_paragraph(out, sfs_str_trim(before));
	*text = sfs_str_skip(*text, before.len + word.len);
}

/* What was sent besides the words and the time of day, such as a selection or a reminder. */
static void append_additions(const struct event *event)
{
	static const char opens[] = "<current_datetime>";
	static const char closes[] = "</current_datetime>";
	struct sfs_str sent = sfs_json_str(event->data, "transformedContent");
	const struct sfs_str now = sfs_str_between(sent, opens, closes);
	struct sfs_buf added = { 0 };

	if (now.data)
		take_through(&added, &sent,
			     (struct sfs_str){ now.data - strlen(opens),
					       strlen(opens) + now.len + strlen(closes) });
	take_through(&added, &sent, sfs_str_trim(sfs_json_str(event->data, "content")));
	sfs_add_paragraph(&added, sfs_str_trim(sent));
	append_injected(event, sfs_buf_str(&added), 1);
	sfs_buf_release(&added);
}

static void read_prompt(const struct event *event)
{
	const struct sfs_meta *meta = &event->conversation->meta;
	const struct sfs_str source = sfs_json_str(event->data, "source");
	const bool is_typed = !meta->subagent && (!source.len || sfs_str_is(source, "user")) &&
			      !sfs_json_flag(event->data, "isAutopilotContinuation");
	const bool is_task = meta->subagent && !meta->first_prompt;
	struct sfs_message message = { .kind = is_typed || is_task ? SFS_PLAIN : SFS_INJECTED };

	append_additions(event);
	sfs_add_paragraph(&message.content, sfs_json_str(event->data, "content"));
	attach_all(event, &message, sfs_json_get(event->data, "attachments"));
	append(event, &message, 0);
}

static void read_injected(const struct event *event)
{
	append_injected(event, sfs_json_str(event->data, "content"), 0);
}

static void read_reasoning(const struct event *event)
{
	const struct sfs_str text = sfs_json_str(event->data, "content");

	if (sfs_hash(0, text) != event->reader->last_reasoning)
		sfs_add_paragraph(&event->reader->reasoning, text);
}

/* Reasoning that no reply has taken by the end of its turn stands alone. */
static void read_turn_end(const struct event *event)
{
	struct sfs_message message = { .role = SFS_ASSISTANT,
				       .reasoning = event->reader->reasoning };

	event->reader->reasoning = (struct sfs_buf){ 0 };
	append(event, &message, 0);
}

/* One that no reply takes, as a compaction's, is in the totals at the shutdown. */
static void read_usage_record(const struct event *event)
{
	sfs_json_set(event->reader->pending, event->agent,
		     json_object_get(sfs_json_get(event->data, "usage")));
}

static sfs_id append_reply(const struct event *event, const char *model, struct sfs_usage usage)
{
	struct reader *reader = event->reader;
	const struct sfs_str own_reasoning = sfs_json_str(event->data, "reasoningText");
	const struct sfs_str reasoning =
		own_reasoning.len ? own_reasoning : sfs_buf_str(&reader->reasoning);
	struct sfs_message message = { .role = SFS_ASSISTANT, .usage = usage };

	if (sfs_json_str(event->record, "id").len)
		message.usage_key = sfs_key(sfs_json_text(event->record, "id"));
	sfs_set_string(&message.model, model);
	sfs_add_paragraph(&message.content, sfs_json_str(event->data, "content"));
	sfs_add_paragraph(&message.reasoning, reasoning);
	reader->last_reasoning = sfs_hash(0, reasoning);
	sfs_buf_release(&reader->reasoning);
	SFS_JSON_EACH (call, sfs_json_get(event->data, "toolRequests"))
		sfs_message_add_call(&message, sfs_json_text(call, "toolCallId"),
				     sfs_json_text(call, "name"), sfs_json_get(call, "arguments"));
	choose_model(event, model);
	return append(event, &message, 0);
}

static void read_reply(const struct event *event)
{
	struct reader *reader = event->reader;
	const json_object *recorded = sfs_json_get(reader->pending, event->agent);
	const struct sfs_usage usage = sfs_copilot_usage(recorded ? recorded : event->data);
	const char *named = sfs_json_text(event->data, "model");
	const char *model = named ? named : reader->model;
	const sfs_id id = event->is_own ? append_reply(event, model, usage) : 0;

	if (id || !event->is_own)
		sfs_copilot_tally(&reader->tallies, model, &usage, id);
	json_object_object_del(reader->pending, event->agent);
	SFS_JSON_EACH (call, sfs_json_get(event->data, "toolRequests"))
		if (reader->part && sfs_json_is(call, "name", "task"))
			sfs_json_set(reader->tasks, text_of(call, "toolCallId"),
				     json_object_get(event->record));
}

static void read_subagent_start(const struct event *event)
{
	const char *call_id = text_of(event->data, "toolCallId");
	const json_object *reply = sfs_json_get(event->reader->tasks, call_id);

	SFS_JSON_EACH (call, sfs_json_get(sfs_json_get(reply, "data"), "toolRequests"))
		if (sfs_json_is(call, "toolCallId", call_id))
			sfs_copilot_note_task(&event->conversation->meta,
					      sfs_json_get(call, "arguments"), agent_of(reply));
}

static void read_own_command(const struct event *event)
{
	event->reader->own_command = sfs_key(text_of(event->data, "toolCallId"));
	append_command(event, "!", sfs_json_str(sfs_json_get(event->data, "arguments"), "command"));
}

static void read_result(const struct event *event)
{
	const json_object *result = sfs_json_get(event->data, "result");
	const json_object *error = sfs_json_get(event->data, "error");
	const json_object *success = sfs_json_get(event->data, "success");
	const char *call_id = text_of(event->data, "toolCallId");
	struct sfs_message message = { .role = SFS_TOOL };

	message.is_error = error || (success && !sfs_json_flag(event->data, "success")) ||
			   sfs_json_int(sfs_json_get(event->data, "shellExecution"), "exitCode");
	sfs_add_paragraph(&message.content, sfs_json_str(result, "content"));
	if (!sfs_str_equal(sfs_json_str(error, "message"), sfs_json_str(result, "content")))
		sfs_add_paragraph(&message.content, sfs_json_str(error, "message"));
	attach_all(event, &message, sfs_json_get(result, "binaryResultsForLlm"));
	if (sfs_key(call_id) == event->reader->own_command) {
		message.role = SFS_USER;
		message.kind = SFS_INJECTED;
	} else {
		sfs_set_string(&message.tool_call_id, call_id);
	}
	sfs_result_find_said(&message, "The user rejected this tool call.", "User feedback:", NULL);
	sfs_result_find_said(&message, "User responded:", NULL, NULL);
	sfs_result_find_said(&message, "User selected:", NULL, NULL);
	append(event, &message, 0);
}

static void read_failure(const struct event *event)
{
	struct sfs_message message = { .role = SFS_SYSTEM, .kind = SFS_INJECTED, .is_error = true };

	sfs_add_paragraph(&message.content, sfs_json_str(event->data, "message"));
	sfs_add_paragraph(&message.content, sfs_json_str(event->data, "error"));
	append(event, &message, 0);
}

static void read_compaction_start(const struct event *event)
{
	event->reader->before_compaction = event->conversation->tip;
}

/* The summary is made in the background, so it does not cover what came meanwhile. */
static void read_compaction(const struct event *event)
{
	const struct sfs_str wishes = sfs_json_str(event->data, "customInstructions");
	struct sfs_message message = { .kind = SFS_COMPACTION };

	if (wishes.len)
		append_command(event, "/compact ", wishes);
	if (event->reader->before_compaction && !wishes.len)
		message.retains = sfs_conversation_count_after(event->conversation,
							       event->reader->before_compaction);
	event->reader->before_compaction = 0;
	sfs_add_paragraph(&message.content, sfs_json_str(event->data, "summaryContent"));
	if (!append(event, &message, 0))
		read_failure(event);
}

static void read_clearing(const struct event *event)
{
	struct sfs_message message = { .kind = SFS_COMPACTION };

	sfs_add_paragraph(&message.content, SFS_STR("The context was cleared."));
	sfs_add_paragraph(&message.content, sfs_json_str(event->data, "initialMessage"));
	append(event, &message, 0);
}

static void read_notice(const struct event *event)
{
	if (sfs_json_is(event->data, "infoType", "fork"))
		sfs_copilot_note_fork(event->conversation, sfs_json_str(event->data, "message"));
}

static void read_shutdown(const struct event *event)
{
	sfs_copilot_settle_tallies(&event->reader->tallies, event->conversation, event->data);
}

static const struct event_type {
	const char *name;
	void (*read)(const struct event *event);
	bool concerns_all; /* it is read whichever agent it is from */
} types[] = {
	{ "assistant.message", read_reply, true },
	{ "assistant.reasoning", read_reasoning },
	{ "assistant.turn_end", read_turn_end },
	{ "tool.execution_complete", read_result },
	{ "tool.user_requested", read_own_command },
	{ "user.message", read_prompt },
	{ "system.notification", read_injected },
	{ "skill.invoked", read_injected },
	{ "subagent.started", read_subagent_start },
	{ "subagent.failed", read_failure },
	{ "session.usage_record", read_usage_record, true },
	{ "session.start", read_start, true },
	{ "session.resume", read_place, true },
	{ "session.shutdown", read_shutdown, true },
	{ "session.binary_asset", read_asset, true },
	{ "session.model_change", read_model_change },
	{ "session.compaction_start", read_compaction_start },
	{ "session.compaction_complete", read_compaction },
	{ "session.context_cleared", read_clearing },
	{ "session.error", read_failure },
	{ "session.info", read_notice },
};

/* The system prompt, notices for the screen, and events that repeat what others hold. */
static const char *const left_out[] = {
	"system.message",
	"session.warning",
	"session.context_changed",
	"session.task_complete",
	"session.usage_checkpoint",
	"abort",
	"tool.execution_start",
	"permission.requested",
	"permission.completed",
	"external_tool.requested",
	"hook.start",
	"hook.end",
	"subagent.completed",
	"subagent.selected",
	NULL,
};

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct reader *reader = state;
	const struct sfs_str type = sfs_json_str(record, "type");
	const char *agent = agent_of(record);
	const struct event event = { reader, conversation,
				     record, sfs_json_get(record, "data"),
				     agent,  sfs_same(agent, reader->part ? reader->part : "") };

	if (*agent && !reader->part &&
	    (sfs_str_is(type, "user.message") || sfs_str_is(type, "assistant.message")))
		sfs_strings_add_once(&conversation->parts, agent);
	for (size_t i = 0; i < SFS_COUNT(types); i++) {
		if (!sfs_str_is(type, types[i].name))
			continue;
		if (event.is_own || types[i].concerns_all)
			types[i].read(&event);
		return;
	}
	/* The events named model.* trace a request whose outcome another event holds. */
	if (event.is_own && !sfs_str_starts(type, "model."))
		sfs_conversation_pass_over(conversation, type, record, left_out);
}

static void release_reader(void *state)
{
	struct reader *reader = state;

	free(reader->model);
	json_object_put(reader->assets);
	json_object_put(reader->tasks);
	json_object_put(reader->pending);
	sfs_map_release_owned(&reader->tallies.by_model);
	sfs_buf_release(&reader->reasoning);
}

int sfs_copilot_follow(struct sfs_conversation *conversation, const char *log_id,
		       const struct sfs_source *source)
{
	static const struct sfs_record_reader records = { .state_size = sizeof(struct reader),
							  .record = read_record,
							  .release = release_reader };
	struct reader *reader = sfs_records_state(conversation, &records);

	reader->part = source->part;
	if (!reader->assets) {
		reader->assets = json_object_new_object();
		reader->tasks = json_object_new_object();
		reader->pending = json_object_new_object();
		conversation->meta.subagent = source->part != NULL;
		sfs_copilot_name_session(&conversation->meta, log_id, source->part);
	}
	return sfs_records_follow(conversation, source->path, &records);
}
