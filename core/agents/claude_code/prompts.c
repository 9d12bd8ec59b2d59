/* The user's side: prompts, commands, what programs put in their place, and results. */
#include "core/agents/claude_code/private.h"

#include "core/message/message_json.h"

#define PLAN_OPENING "Implement the following plan:"
#define NO_TIME_TO_TYPE (2 * SFS_SECOND)

static bool is_wrapped(struct sfs_str text)
{
	return sfs_is_wrapped(text, sfs_claude_code.wrappers);
}

/* Later releases say where a prompt came from. */
static bool is_from_program(const json_object *record)
{
	const char *origin = sfs_json_text(sfs_json_get(record, "origin"), "kind");

	return sfs_json_flag(record, "isMeta") || (origin && !sfs_same(origin, "human")) ||
	       sfs_json_is(record, "promptSource", "system") ||
	       sfs_json_is(record, "commandMode", "task-notification");
}

/* Adds a command as it was typed, and returns what follows its tags. */
static struct sfs_str add_command(struct sfs_buf *out, struct sfs_str text)
{
	static const char *const ends[] = { "</command-name>", "</command-message>",
					    "</command-args>", "</bash-input>" };
	const struct sfs_str shell = sfs_str_between(text, "<bash-input>", "</bash-input>");
	const struct sfs_str arguments =
		sfs_str_trim(sfs_str_between(text, "<command-args>", "</command-args>"));
	struct sfs_str name =
		sfs_str_trim(sfs_str_between(text, "<command-name>", "</command-name>"));
	const char *end = text.data;

	if (sfs_str_starts(text, "<bash-input>") && shell.len)
		sfs_buf_printf(out, "!%.*s", SFS_STR_ARG(shell));
	/* A skill that the model has asked for is announced in the same tags. */
	else if (sfs_str_take(&name, "/") ||
		 (name.len &&
		  !sfs_str_contains(sfs_str_between(text, "<command-message>", "<"), " skill is ")))
		sfs_buf_printf(out, "/%.*s%s%.*s", SFS_STR_ARG(name), arguments.len ? " " : "",
			       SFS_STR_ARG(arguments));
	for (size_t i = 0; i < SFS_COUNT(ends); i++) {
		const char *at = memmem(text.data, text.len, ends[i], strlen(ends[i]));

		end = at ? SFS_MAX(end, at + strlen(ends[i])) : end;
	}
	return sfs_str_trim(sfs_str_skip(text, (size_t)(end - text.data)));
}

/* Turns the tags of a command, which only other wrappers precede, into what was typed. */
static bool spell_command(struct sfs_conversation *conversation, struct sfs_message *message)
{
	const struct sfs_str text = sfs_buf_str(&message->content);
	const char *start = sfs_str_starts(sfs_str_trim(text), "<bash-input>")
				    ? strchr(text.data, '<')
				    : strstr(text.data, "<command-");
	struct sfs_buf command = { 0 };
	struct sfs_buf spelled = { 0 };

	if (!start || (start > text.data && start[-1] != '\n' && start[-1] != '>'))
		return false;

	const struct sfs_str before = sfs_str_trim(sfs_str_head(text, (size_t)(start - text.data)));
	const struct sfs_str after =
		add_command(&command, sfs_str_skip(text, (size_t)(start - text.data)));
	const bool is_command = command.len && (!before.len || sfs_str_ends(before, ">"));

	if (is_command) {
		sfs_add_paragraph(&spelled, before);
		sfs_add_paragraph(&spelled, sfs_buf_str(&command));
		sfs_add_paragraph(&spelled, after);
		sfs_conversation_correct(conversation, message);
		sfs_buf_release(&message->content);
		message->content = spelled;
		message->role = SFS_USER;
		message->kind = SFS_PLAIN;
	}
	sfs_buf_release(&command);
	return is_command;
}

/* The queue has a prompt without the wrappers that it gains on its way to the model. */
static void settle_queue(struct sfs_claude_place *place, const struct sfs_message *message,
			 bool is_new_prompt)
{
	struct sfs_buf typed = { 0 };
	struct sfs_buf injected = { 0 };

	if (!place->reader->queue.count)
		return;
	sfs_unwrap(&typed, &injected, sfs_buf_str(&message->content), sfs_claude_code.wrappers);
	if (!sfs_claude_queue_note_shown(place->reader, sfs_buf_str(&typed)) &&
	    !sfs_claude_queue_note_shown(place->reader, sfs_buf_str(&message->content)) &&
	    typed.len && is_new_prompt)
		sfs_claude_queue_before_prompt(place);
	sfs_buf_release(&typed);
	sfs_buf_release(&injected);
}

/* `origin` is the record, or the part of it, that says where the message came from. */
static void add_prompt(struct sfs_claude_place *place, struct sfs_message *message,
		       const json_object *origin)
{
	struct sfs_conversation *conversation = place->conversation;
	const bool is_typed = !is_from_program(origin) && !conversation->meta.subagent;
	const bool is_command =
		is_typed && message->kind == SFS_INJECTED && spell_command(conversation, message);

	settle_queue(place, message, is_typed && !is_command && !place->turn);
	if (is_typed) {
		sfs_claude_add_unwrapped(place, message);
		return;
	}
	/* A subagent's task becomes injected text by itself, once it has named the session. */
	if (!message->kind && (!conversation->meta.subagent || conversation->meta.first_prompt)) {
		sfs_conversation_correct(conversation, message);
		message->kind = SFS_INJECTED;
	}
	sfs_claude_add(place, message);
}

/* Accepting a plan with a cleared context starts a new root, as a rewind to the start does. */
static bool accepts_plan(const struct sfs_claude_place *place, const struct sfs_message *typed)
{
	const struct sfs_item *tail =
		sfs_conversation_find(place->conversation, place->conversation->tip);

	return !place->parent && tail &&
	       (sfs_json_get(place->record, "planContent") ||
		sfs_str_starts(sfs_buf_str(&typed->content), PLAN_OPENING)) &&
	       (place->reader->has_offered_plan ||
		sfs_json_time(place->record, "timestamp") - tail->time <= NO_TIME_TO_TYPE);
}

void sfs_claude_read_user(struct sfs_claude_place *place, const json_object *content)
{
	struct sfs_message typed = { 0 };
	struct sfs_message injected = { .kind = SFS_INJECTED };
	struct sfs_messages results = { 0 };
	const bool is_meta = sfs_json_flag(place->record, "isMeta");

	if (sfs_json_is_string(content))
		sfs_message_add_blocks(is_meta || is_wrapped(sfs_json_as_str(content)) ? &injected
										       : &typed,
				       content, NULL);
	SFS_JSON_EACH (block, content)
		sfs_message_add_blocks(
			is_meta || is_wrapped(sfs_json_str(block, "text")) ? &injected : &typed,
			block, &results);

	const bool is_command = sfs_str_starts(sfs_buf_str(&injected.content), "<command-") ||
				sfs_str_starts(sfs_buf_str(&injected.content), "<bash-input>");

	if (accepts_plan(place, &typed))
		sfs_claude_clear_context(place);
	if (results.count || (sfs_message_is_empty(&typed) && !is_command)) {
		sfs_claude_join_turn(place);
	} else {
		sfs_claude_pass_side_effects(place);
		place->turn = 0;
	}
	SFS_EACH (result, &results) {
		if (place->came_early) /* it was read before its call, and so without its tool's
					  name */
			result->former = sfs_message_fingerprint(result);
		sfs_claude_complete_result(place, result);
		sfs_claude_add(place, result);
	}
	if (!sfs_message_is_empty(&injected))
		add_prompt(place, &injected, place->record);
	if (sfs_json_flag(place->record, "isCompactSummary")) {
		typed.kind = SFS_COMPACTION;
		typed.retains = place->reader->summary_retains;
		if (!sfs_message_is_empty(&typed))
			sfs_claude_add(place, &typed);
		place->reader->summary = place->parent;
	} else if (!sfs_message_is_empty(&typed)) {
		add_prompt(place, &typed, place->record);
	}
	sfs_messages_release(&results);
}

void sfs_claude_read_queued_command(struct sfs_claude_place *place, const json_object *attachment)
{
	struct sfs_message prompt = { 0 };

	sfs_message_add_blocks(&prompt, sfs_json_get(attachment, "prompt"), NULL);
	if (is_wrapped(sfs_buf_str(&prompt.content)))
		prompt.kind = SFS_INJECTED;
	sfs_claude_join_turn(place);
	if (!sfs_message_is_empty(&prompt))
		add_prompt(place, &prompt, attachment);
}

void sfs_claude_read_notice(struct sfs_claude_place *place)
{
	struct sfs_message notice = { .role = SFS_SYSTEM, .kind = SFS_INJECTED };

	sfs_add_paragraph(&notice.content, sfs_json_str(place->record, "content"));
	if (!notice.content.len)
		return;
	if (spell_command(place->conversation, &notice))
		settle_queue(place, &notice, false);
	sfs_claude_join_turn(place);
	sfs_claude_add(place, &notice);
}
