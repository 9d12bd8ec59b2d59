/* Kimi CLI's wire: what its screen was sent, event by event. It is the only whole history. */
#include "core/agents/kimi/parts.h"

#include "core/base/path.h"
#include "core/reader/records.h"

enum {
	PRESERVED_MESSAGES =
		2 /* the prompts and replies that a compaction leaves, with their results */
};

/* Their text is in a call or its result too, or is the agent's own bookkeeping. */
static const char *const left_out[] = { "HookTriggered",   "HookResolved",
					"ApprovalRequest", "ApprovalResponse",
					"QuestionRequest", "ToolCallRequest",
					"PlanDisplay",	   NULL };

struct reader {
	const struct sfs_source *source;
	struct sfs_kimi_summaries summaries;
	bool shows_context; /* in place of a wire that had no turn */

	struct sfs_kimi_step step;
	struct sfs_buf arguments; /* the text so far of its last call's */
	bool has_new_arguments;	  /* which the call does not have yet */
	sfs_id side_question;	  /* the last one asked */
};

/* An event, and where its messages go. */
struct place {
	struct reader *reader;
	struct sfs_conversation *conversation;
	const json_object *payload;
	sfs_time time;
};

static struct sfs_message *open_reply(const struct place *place)
{
	return sfs_kimi_step_open(&place->reader->step, place->conversation, place->time);
}

/* Parsing the arguments after each of their parts would cost the square of the number of those. */
static void settle_arguments(struct reader *reader)
{
	struct sfs_message *reply = &reader->step.reply;

	if (reader->has_new_arguments && reply->calls.count) {
		json_object *text = sfs_json_new_str(sfs_buf_str(&reader->arguments));
		const size_t last = reply->calls.count - 1;

		sfs_message_add_call(reply, reply->calls.items[last].id,
				     reply->calls.items[last].name, text);

		const struct sfs_call unfinished = reply->calls.items[last];

		reply->calls.items[last] = reply->calls.items[last + 1];
		reply->calls.items[last + 1] = unfinished;
		sfs_message_drop_last_call(reply);
		json_object_put(text);
	}
	reader->has_new_arguments = false;
}

static void store_reply(void *state, struct sfs_conversation *conversation)
{
	struct reader *reader = state;

	settle_arguments(reader);
	sfs_kimi_step_store(&reader->step, conversation);
}

/* Text that a command or a hook sends comes with no step of its own, so a prompt starts one too. */
static void begin_step(const struct place *place)
{
	struct sfs_conversation *conversation = place->conversation;
	sfs_id step = sfs_kimi_id_at(place->time, 1);

	store_reply(place->reader, conversation);
	if (!step || sfs_conversation_find(conversation, step))
		step = sfs_id_from_hash(sfs_hash_number(step, conversation->tip));
	place->reader->step.id = step;
}

static void read_prompt(const struct place *place)
{
	const json_object *input = sfs_json_get(place->payload, "user_input");
	struct sfs_prompt prompt = sfs_prompt_new(place->conversation, true);

	begin_step(place);
	sfs_kimi_add_to_prompt(&prompt, place->reader->source, input);

	const struct sfs_str words = sfs_str_trim(sfs_buf_str(&prompt.message.content));
	const bool clears = sfs_str_is(words, "/clear") || sfs_str_is(words, "/reset");

	prompt.message.id = sfs_kimi_id_at(place->time, 0);
	prompt.message.time = place->time;
	sfs_prompt_append(place->conversation, &prompt);
	if (clears)
		sfs_append_clearing(place->conversation, sfs_kimi_id_at(place->time, 2),
				    place->time);
}

/* A part is a stretch of the stream, and can end within a word. */
static void read_part(const struct place *place)
{
	struct sfs_message *reply = open_reply(place);

	if (sfs_json_is(place->payload, "type", "text"))
		sfs_buf_add_str(&reply->content, sfs_json_str(place->payload, "text"));
	else if (sfs_json_is(place->payload, "type", "think"))
		sfs_buf_add_str(&reply->reasoning, sfs_json_str(place->payload, "think"));
	else
		sfs_kimi_add_content(reply, place->reader->source, place->payload);
}

static void add_arguments(const struct place *place, struct sfs_str text)
{
	open_reply(place);
	sfs_buf_add_str(&place->reader->arguments, text);
	place->reader->has_new_arguments |= text.len != 0;
}

static void read_call(const struct place *place)
{
	const json_object *function = sfs_json_get(place->payload, "function");

	settle_arguments(place->reader);
	sfs_message_add_call(open_reply(place), sfs_json_text(place->payload, "id"),
			     sfs_json_text(function, "name"), NULL);
	sfs_buf_clear(&place->reader->arguments);
	add_arguments(place, sfs_json_str(function, "arguments"));
}

static void read_call_part(const struct place *place)
{
	add_arguments(place, sfs_json_str(place->payload, "arguments_part"));
}

static void read_result(const struct place *place)
{
	const json_object *value = sfs_json_get(place->payload, "return_value");
	const struct sfs_str call = sfs_json_str(place->payload, "tool_call_id");
	struct sfs_message result = { .time = place->time,
				      .role = SFS_TOOL,
				      .is_error = sfs_json_flag(value, "is_error") };

	store_reply(place->reader, place->conversation);
	result.id = sfs_id_from_hash(sfs_hash(place->reader->step.id, call));
	sfs_set_string(&result.tool_call_id, call.data);
	sfs_add_paragraph(&result.content, sfs_json_str(value, "message"));
	sfs_kimi_add_content(&result, place->reader->source, sfs_json_get(value, "output"));
	sfs_kimi_append_result(place->conversation, &result);
}

static void read_status(const struct place *place)
{
	const json_object *counts = sfs_json_get(place->payload, "token_usage");

	if (!counts)
		return;

	struct sfs_message *reply = open_reply(place);

	reply->usage =
		(struct sfs_usage){ .input = sfs_json_amount(counts, "input_other"),
				    .output = sfs_json_amount(counts, "output"),
				    .cache_read = sfs_json_amount(counts, "input_cache_read"),
				    .cache_write =
					    sfs_json_amount(counts, "input_cache_creation") };
	reply->usage_key = sfs_usage_key_at(place->time, &reply->usage);
}

static uint32_t count_preserved(const struct sfs_conversation *conversation)
{
	const struct sfs_item *item = sfs_conversation_find(conversation, conversation->tip);
	unsigned wanted = PRESERVED_MESSAGES;
	uint32_t count = 0;

	for (; item && wanted && item->kind != SFS_COMPACTION;
	     item = sfs_conversation_find(conversation, item->parent)) {
		wanted -= item->role == SFS_USER || item->role == SFS_ASSISTANT;
		count++;
	}
	return count;
}

/* The wire does not have the summary. It opens the context that began here. */
static void read_compaction(const struct place *place)
{
	struct sfs_message summary = { .id = sfs_kimi_id_at(place->time, 2),
				       .time = place->time,
				       .kind = SFS_COMPACTION };

	begin_step(place);
	if (!place->reader->source->part)
		sfs_kimi_next_summary(&summary.content, &place->reader->summaries,
				      place->reader->source);
	summary.retains = count_preserved(place->conversation);
	if (summary.content.len)
		sfs_conversation_append(place->conversation, &summary);
}

/* A side question and its answer never join the context, so they are a branch. */
static void read_side_question(const struct place *place)
{
	struct sfs_message question = { .id = sfs_kimi_id_at(place->time, 3), .time = place->time };

	store_reply(place->reader, place->conversation);
	question.parent = place->conversation->tip;
	sfs_buf_puts(&question.content, "/btw ");
	sfs_buf_add_str(&question.content, sfs_json_str(place->payload, "question"));
	place->reader->side_question = sfs_conversation_put(place->conversation, &question);
}

static void read_side_answer(const struct place *place)
{
	struct sfs_message answer = { .parent = place->reader->side_question,
				      .time = place->time,
				      .role = SFS_ASSISTANT,
				      .is_error = sfs_json_str(place->payload, "error").len != 0 };

	sfs_add_paragraph(&answer.content,
			  sfs_json_str(place->payload, answer.is_error ? "error" : "response"));
	if (answer.content.len)
		sfs_conversation_put(place->conversation, &answer);
}

static void read_notice(const struct place *place)
{
	struct sfs_message notice = { .id = sfs_kimi_id_at(place->time, 4),
				      .time = place->time,
				      .role = SFS_SYSTEM,
				      .kind = SFS_INJECTED };

	store_reply(place->reader, place->conversation);
	sfs_add_paragraph(&notice.content, sfs_json_str(place->payload, "title"));
	sfs_add_paragraph(&notice.content, sfs_json_str(place->payload, "body"));
	if (notice.content.len)
		sfs_conversation_append(place->conversation, &notice);
}

static const struct event {
	const char *type;
	void (*read)(const struct place *place);
} events[] = {
	{ "TurnBegin", read_prompt },	    { "SteerInput", read_prompt },
	{ "StepBegin", begin_step },	    { "StepRetry", begin_step },
	{ "ContentPart", read_part },	    { "ToolCall", read_call },
	{ "ToolCallPart", read_call_part }, { "ToolResult", read_result },
	{ "StatusUpdate", read_status },    { "CompactionEnd", read_compaction },
	{ "BtwBegin", read_side_question }, { "BtwEnd", read_side_answer },
	{ "Notification", read_notice },
};

/*
 * The event for the session being read, or NULL. A subagent with an id has a wire of its own, which
 * its parent's repeats. An older one is only in its parent's, and is a part named after its call.
 */
static const json_object *own_event(struct sfs_conversation *conversation, const char *part,
				    const json_object *event)
{
	const json_object *payload = sfs_json_get(event, "payload");
	const char *call = sfs_json_text(payload, sfs_json_get(payload, "task_tool_call_id")
							  ? "task_tool_call_id"
							  : "parent_tool_call_id");

	if (!sfs_json_is(event, "type", "SubagentEvent"))
		return part ? NULL : event;
	if (!part && call && *call && !sfs_json_str(payload, "agent_id").len)
		sfs_strings_add_once(&conversation->parts, call);
	return part && sfs_same(part, call) ? sfs_json_get(payload, "event") : NULL;
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct reader *reader = state;
	const json_object *message = sfs_json_get(record, "message");
	const json_object *event = own_event(conversation, reader->source->part, message);
	const struct sfs_str type = sfs_json_str(event, "type");
	const struct place place = { reader, conversation, sfs_json_get(event, "payload"),
				     sfs_json_time(record, "timestamp") };

	if (!sfs_json_get(message, "type") && !sfs_json_is(record, "type", "metadata"))
		sfs_conversation_damage(conversation, "a record has no event");
	for (size_t i = 0; i < SFS_COUNT(events); i++) {
		if (sfs_str_is(type, events[i].type)) {
			events[i].read(&place);
			return;
		}
	}
	sfs_conversation_pass_over(conversation, type, place.payload, left_out);
}

static void release_reader(void *state)
{
	struct reader *reader = state;

	sfs_message_release(&reader->step.reply);
	sfs_buf_release(&reader->arguments);
}

int sfs_kimi_read_cli(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	static const struct sfs_record_reader records = { sizeof(struct reader), read_record,
							  store_reply, release_reader };

	if (sfs_same(sfs_path_name(source->path), SFS_KIMI_CONTEXT))
		return sfs_kimi_read_context(conversation, source);

	struct reader *reader = sfs_records_state(conversation, &records);

	if (reader->shows_context)
		return -ESTALE;
	reader->source = source;

	const int err = sfs_records_follow(conversation, source->path, &records);

	reader->shows_context = !err && !conversation->items.count && !source->part;
	return reader->shows_context ? sfs_kimi_read_context(conversation, source) : err;
}
