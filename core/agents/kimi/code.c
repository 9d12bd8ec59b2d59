/* Kimi Code's log, in which the `context.` records are changes to the model's context. */
#include "core/agents/kimi/parts.h"

#include "core/reader/records.h"

/* Copies of what the `context.` records say, the agent's own prompt, and its bookkeeping. */
static const char *const left_out[] = { "turn.prompt",
					"turn.ended",
					"turn.step.retrying",
					"prompt.steered",
					"agent.message.appended",
					"llm.tools_snapshot",
					"mcp.tools_discovered",
					"tools.update_store",
					"permission.record_approval_result",
					"interaction.request",
					"interaction.resolved",
					"subagent.spawned",
					"subagent.completed",
					"task.started",
					"task.terminated",
					"plugin.session_start",
					"file_history.tracked",
					"file_history.checkpoint",
					NULL };

enum entry_kind {
	OTHER,
	TYPED,
	SUMMARY
};

/* One message of the context as the agent counts them, which may be several here, or none. */
struct entry {
	sfs_id before; /* the tip when it came */
	enum entry_kind kind;
};

struct reader {
	const struct sfs_source *source;
	SFS_ARRAY(struct entry) context;
	struct sfs_kimi_step step;
	char *model;		/* of the last request */
	struct sfs_usage usage; /* of the last request that was not a step */

	/* Typed during a turn, and not yet in the context. The first `overdue` have seen a step go
	 * by. */
	struct sfs_messages steers;
	size_t overdue;
	uint64_t last_typed; /* a hash of the last prompt's words */
	bool shows_waiting;  /* steers that may yet be sent stand as unsent */
};

static void enter(struct reader *reader, const struct sfs_conversation *conversation,
		  enum entry_kind kind)
{
	SFS_PUSH(&reader->context, ((struct entry){ conversation->tip, kind }));
}

static struct sfs_message *open_reply(struct reader *reader, struct sfs_conversation *conversation,
				      sfs_time time)
{
	struct sfs_message *reply = sfs_kimi_step_open(&reader->step, conversation, time);

	if (!reply->model)
		sfs_set_string(&reply->model, reader->model);
	return reply;
}

static struct sfs_usage usage_of(const json_object *counts)
{
	return (struct sfs_usage){ .input = sfs_json_amount(counts, "inputOther"),
				   .output = sfs_json_amount(counts, "output"),
				   .cache_read = sfs_json_amount(counts, "inputCacheRead"),
				   .cache_write = sfs_json_amount(counts, "inputCacheCreation") };
}

static void read_steer(struct reader *reader, const json_object *record, sfs_time time)
{
	struct sfs_prompt steer = { .message = { .time = time, .kind = SFS_UNSENT } };

	/* Newer releases write the record once the message is in the context, and name it. */
	if (sfs_json_is(sfs_json_get(record, "origin"), "kind", "user") &&
	    !sfs_json_get(record, "messageId"))
		sfs_kimi_add_to_prompt(&steer, reader->source, sfs_json_get(record, "input"));
	sfs_buf_release(&steer.context);
	if (!sfs_message_is_empty(&steer.message) &&
	    sfs_hash(0, sfs_buf_str(&steer.message.content)) != reader->last_typed)
		*sfs_messages_add(&reader->steers) = steer.message;
	else
		sfs_message_release(&steer.message);
}

static void note_typed(struct reader *reader, struct sfs_str words)
{
	reader->last_typed = sfs_hash(0, words);
	SFS_EACH (steer, &reader->steers) {
		if (steer->kind == SFS_UNSENT &&
		    sfs_str_equal(sfs_buf_str(&steer->content), words)) {
			sfs_message_release(steer);
			break;
		}
	}
}

/* Appends those of the first `count` steers that were never sent, and says whether there were any.
 */
static bool give_up_steers(struct reader *reader, struct sfs_conversation *conversation,
			   size_t count)
{
	struct sfs_messages *steers = &reader->steers;
	bool has_unsent = false;

	for (size_t i = 0; i < count; i++) {
		if (steers->items[i].kind == SFS_UNSENT) {
			steers->items[i].id = sfs_kimi_id_at(steers->items[i].time, 2);
			sfs_conversation_append(conversation, &steers->items[i]);
			has_unsent = true;
		}
	}
	steers->count -= count;
	if (count)
		memmove(steers->items, steers->items + count,
			steers->count * sizeof(*steers->items));
	reader->overdue = steers->count;
	return has_unsent;
}

static void read_result(struct reader *reader, struct sfs_conversation *conversation,
			const json_object *event, sfs_time time)
{
	const json_object *outcome = sfs_json_get(event, "result");
	const struct sfs_str call = sfs_json_str(event, "toolCallId");
	struct sfs_message result = { .id = sfs_id_from_hash(sfs_hash(reader->step.id, call)),
				      .time = time,
				      .role = SFS_TOOL,
				      .is_error = sfs_json_flag(outcome, "isError") };

	sfs_set_string(&result.tool_call_id, call.data);
	sfs_kimi_add_content(&result, reader->source, sfs_json_get(outcome, "output"));
	sfs_add_paragraph(&result.content, sfs_json_str(outcome, "note"));
	enter(reader, conversation, OTHER);
	sfs_kimi_append_result(conversation, &result);
}

/* A step is one reply. Its results come before its end, which has the usage. */
static void read_event(struct reader *reader, struct sfs_conversation *conversation,
		       const json_object *event, sfs_time time)
{
	const struct sfs_str type = sfs_json_str(event, "type");

	if (sfs_str_is(type, "content.part")) {
		sfs_kimi_add_content(open_reply(reader, conversation, time), reader->source,
				     sfs_json_get(event, "part"));
	} else if (sfs_str_is(type, "tool.call")) {
		sfs_message_add_call(open_reply(reader, conversation, time),
				     sfs_json_text(event, "toolCallId"),
				     sfs_json_text(event, "name"), sfs_json_get(event, "args"));
	} else if (sfs_str_is(type, "step.end")) {
		struct sfs_message *reply = open_reply(reader, conversation, time);

		reply->usage = usage_of(sfs_json_get(event, "usage"));
		reply->usage_key = sfs_usage_key_at(time, &reply->usage);
		sfs_kimi_step_store(&reader->step, conversation);
		reader->step.id = 0;
	} else if (sfs_str_is(type, "step.begin")) {
		sfs_kimi_step_store(&reader->step, conversation);
		give_up_steers(reader, conversation, reader->overdue);
		reader->step.id = sfs_native_id(sfs_json_str(event, "uuid"), 0);
		enter(reader, conversation, OTHER);
	} else if (sfs_str_is(type, "tool.result")) {
		sfs_kimi_step_store(&reader->step, conversation);
		read_result(reader, conversation, event, time);
	} else {
		sfs_conversation_pass_over(conversation, type, event, NULL);
	}
}

static void add_unescaped(struct sfs_buf *out, struct sfs_str xml)
{
	static const char *const entities[] = { "<&lt;", ">&gt;", "\"&quot;", "&&amp;" };

	while (xml.len) {
		size_t i = 0;

		while (i < SFS_COUNT(entities) && !sfs_str_take(&xml, entities[i] + 1))
			i++;
		sfs_buf_putc(out, *(i < SFS_COUNT(entities) ? entities[i] : xml.data));
		xml = sfs_str_skip(xml, i == SFS_COUNT(entities));
	}
}

/* The user's own command and its output are each escaped, within tags. */
static void restore_shell_text(struct sfs_message *message)
{
	const struct sfs_str text = sfs_buf_str(&message->content);
	const struct sfs_str command = sfs_str_between(text, "<bash-input>\n", "\n</bash-input>");
	struct sfs_buf restored = { 0 };

	if (command.data) {
		message->kind = SFS_PLAIN;
		sfs_buf_putc(&restored, '!');
	}
	add_unescaped(&restored, command.data ? command : text);
	sfs_buf_release(&message->content);
	message->content = restored;
}

/* The message is what a command expanded to, and its origin says what was typed. */
static void restore_command(struct sfs_prompt *prompt, const json_object *origin)
{
	const bool is_skill = sfs_json_get(origin, "skillName");
	const struct sfs_str arguments =
		sfs_json_str(origin, is_skill ? "skillArgs" : "commandArgs");
	struct sfs_buf *typed = &prompt->message.content;

	sfs_add_paragraph(&prompt->context, sfs_buf_str(typed));
	sfs_buf_clear(typed);
	sfs_buf_printf(
		typed, "/%s:%s%s%.*s",
		is_skill ? "skill" : sfs_json_as_text(sfs_json_get(origin, "pluginId")),
		sfs_json_as_text(sfs_json_get(origin, is_skill ? "skillName" : "commandName")),
		arguments.len ? " " : "", SFS_STR_ARG(arguments));
	prompt->message.kind = SFS_PLAIN;
}

static void read_user(struct reader *reader, struct sfs_conversation *conversation,
		      const json_object *stored, struct sfs_message message)
{
	const json_object *origin = sfs_json_get(stored, "origin");
	const bool is_typed = !origin || sfs_json_is(origin, "kind", "user");
	const bool is_command = sfs_json_is(origin, "trigger", "user-slash");
	const bool is_task = conversation->meta.subagent && sfs_json_is(origin, "name", "subagent");
	struct sfs_prompt prompt = sfs_prompt_new(conversation, is_typed || is_task);

	sfs_kimi_add_to_prompt(&prompt, reader->source, sfs_json_get(stored, "content"));
	if (is_typed)
		note_typed(reader, sfs_buf_str(&prompt.message.content));
	else if (is_command)
		restore_command(&prompt, origin);
	else if (sfs_json_is(origin, "kind", "shell_command"))
		restore_shell_text(&prompt.message);
	else if (sfs_json_is(origin, "kind", "compaction_summary"))
		prompt.message.kind = SFS_COMPACTION;
	enter(reader, conversation, is_typed || is_command ? TYPED : OTHER);
	prompt.message.id = message.id;
	prompt.message.time = message.time;
	sfs_prompt_append(conversation, &prompt);
}

/* Whole replies and results are those of a session imported from Kimi CLI. */
static void read_message(struct reader *reader, struct sfs_conversation *conversation,
			 const json_object *stored, sfs_time time)
{
	struct sfs_message message = { .id = sfs_native_id(sfs_json_str(stored, "id"), 0),
				       .time = time };

	if (!message.id)
		message.id = sfs_kimi_id_at(time, 0);
	if (!sfs_role_parse(sfs_json_str(stored, "role"), &message.role) ||
	    message.role == SFS_STATE) {
		sfs_conversation_damage(conversation, "a message has no known role");
	} else if (message.role == SFS_USER) {
		read_user(reader, conversation, stored, message);
	} else {
		message.kind = message.role == SFS_SYSTEM ? SFS_INJECTED : SFS_PLAIN;
		enter(reader, conversation, OTHER);
		sfs_kimi_append_flat(conversation, reader->source, message, stored);
	}
}

/* Older releases leave the messages after the first `compactedCount`; newer ones only prompts. */
static void read_compaction(struct reader *reader, struct sfs_conversation *conversation,
			    const json_object *record, sfs_time time)
{
	const json_object *stored = sfs_json_get(
		record, sfs_json_get(record, "summary") ? "summary" : "contextSummary");
	const uint64_t compacted = sfs_json_amount(
		record, sfs_json_get(record, "compactedCount") ? "compactedCount" : "count");
	const size_t left =
		sfs_json_get(record, "keptUserMessageCount") || compacted > reader->context.count
			? 0
			: reader->context.count - compacted;
	struct sfs_message summary = { .id = sfs_kimi_id_at(time, 1),
				       .time = time,
				       .kind = SFS_COMPACTION,
				       .usage = reader->usage,
				       .usage_key = sfs_usage_key_at(time, &reader->usage) };

	sfs_kimi_add_content(&summary, reader->source,
			     sfs_json_is_object(stored) ? sfs_json_get(stored, "content") : stored);
	if (left)
		summary.retains = sfs_conversation_count_after(
			conversation, reader->context.items[compacted].before);
	if (!sfs_usage_is_empty(&summary.usage))
		sfs_set_string(&summary.model, reader->model);
	enter(reader, conversation, SUMMARY);
	if (left)
		memmove(reader->context.items + 1, reader->context.items + compacted,
			left * sizeof(*reader->context.items));
	reader->context.items[0].kind = SUMMARY;
	reader->context.count = left + 1;
	reader->usage = (struct sfs_usage){ 0 };
	sfs_conversation_append(conversation, &summary);
}

/* Goes back before the last `count` prompts, unless there are not so many since a summary. */
static void undo(struct reader *reader, struct sfs_conversation *conversation, uint64_t count)
{
	for (size_t i = reader->context.count;
	     count && i-- && reader->context.items[i].kind != SUMMARY;) {
		if (reader->context.items[i].kind == TYPED && !--count) {
			conversation->tip = reader->context.items[i].before;
			reader->context.count = i;
		}
	}
	reader->step.id = 0;
}

/* False if the record is not one that changes the context. */
static bool read_change(struct reader *reader, struct sfs_conversation *conversation,
			const json_object *record, sfs_time time)
{
	if (sfs_json_is(record, "type", "context.append_message")) {
		read_message(reader, conversation, sfs_json_get(record, "message"), time);
	} else if (sfs_json_is(record, "type", "context.apply_compaction")) {
		read_compaction(reader, conversation, record, time);
	} else if (sfs_json_is(record, "type", "context.undo")) {
		undo(reader, conversation, sfs_json_amount(record, "count"));
	} else if (sfs_json_is(record, "type", "context.clear")) {
		reader->context.count = 0;
		sfs_append_clearing(conversation, sfs_kimi_id_at(time, 1), time);
	} else {
		return false;
	}
	return true;
}

static void read_request(struct reader *reader, struct sfs_conversation *conversation,
			 const json_object *record, sfs_time time)
{
	const struct sfs_model_choice choice = { sfs_json_text(record, "provider"),
						 sfs_json_text(record, "model"),
						 sfs_json_text(record, "thinkingEffort") };

	sfs_set_string(&reader->model, choice.model);
	reader->usage = (struct sfs_usage){ 0 };
	if (!sfs_json_is(record, "kind", "compaction"))
		sfs_conversation_choose_model(conversation, choice, time);
}

static void read_profile(struct reader *reader, struct sfs_meta *meta, const json_object *record)
{
	if (sfs_json_str(record, "modelAlias").len)
		sfs_set_string(&reader->model, sfs_json_text(record, "modelAlias"));
	if (!meta->cwd)
		sfs_set_string(&meta->cwd, sfs_json_text(record, "cwd"));
	if (!meta->cwd)
		sfs_set_string(&meta->cwd,
			       sfs_json_text(sfs_json_get(record, "environmentDisclosure"), "cwd"));
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct reader *reader = state;
	const struct sfs_str type = sfs_json_str(record, "type");
	const sfs_time time = sfs_json_time(record, "time");

	if (sfs_str_is(type, "context.append_loop_event")) {
		read_event(reader, conversation, sfs_json_get(record, "event"), time);
		return;
	}
	if (sfs_str_starts(type, "context.") || sfs_str_is(type, "llm.request") ||
	    sfs_str_is(type, "forked"))
		sfs_kimi_step_store(&reader->step, conversation);
	if (sfs_str_is(type, "llm.request"))
		read_request(reader, conversation, record, time);
	else if (sfs_str_is(type, "usage.record"))
		reader->usage = sfs_json_is(record, "usageScope", "session")
					? usage_of(sfs_json_get(record, "usage"))
					: (struct sfs_usage){ 0 };
	else if (sfs_str_is(type, "config.update") || sfs_str_is(type, "profile.bind"))
		read_profile(reader, &conversation->meta, record);
	else if (sfs_str_is(type, "turn.steer"))
		read_steer(reader, record, time);
	else if (sfs_str_is(type, "forked") && conversation->tip && !conversation->meta.subagent)
		sfs_set_string(&conversation->meta.forked_from,
			       sfs_id_text(conversation->tip).text);
	else if (!read_change(reader, conversation, record, time))
		sfs_conversation_pass_over(conversation, type, record, left_out);
}

static void pause_reader(void *state, struct sfs_conversation *conversation)
{
	struct reader *reader = state;

	sfs_kimi_step_store(&reader->step, conversation);
	reader->shows_waiting = give_up_steers(reader, conversation, reader->steers.count);
}

static void release_reader(void *state)
{
	struct reader *reader = state;

	sfs_message_release(&reader->step.reply);
	sfs_messages_release(&reader->steers);
	free(reader->context.items);
	free(reader->model);
}

int sfs_kimi_read_code(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	static const struct sfs_record_reader records = { sizeof(struct reader), read_record,
							  pause_reader, release_reader };
	struct reader *reader = sfs_records_state(conversation, &records);

	reader->source = source;
	return reader->shows_waiting ? -ESTALE
				     : sfs_records_follow(conversation, source->path, &records);
}
