/* Where Hermes puts a person's words: after a skill's text, or into a tool's result. */
#include "core/agents/hermes/hermes.h"

#define SKILL_OPENS "[IMPORTANT: The user has invoked the \""
#define STEER_OPENS "[OUT-OF-BAND USER MESSAGE"
#define STEER_CLOSES "[/OUT-OF-BAND USER MESSAGE]"

/* What follows the last `word` in `text`; `data` is NULL if there is none. */
static struct sfs_str after_last(struct sfs_str text, const char *word)
{
	for (size_t at = text.len; at--;) {
		struct sfs_str rest = sfs_str_skip(text, at);

		if (sfs_str_take(&rest, word))
			return rest;
	}
	return (struct sfs_str){ 0 };
}

static struct sfs_str before_first(struct sfs_str text, const char *word)
{
	const struct sfs_str head = sfs_str_between(text, "", word);

	return head.data ? head : text;
}

/* Words typed during a turn end the text, so a file that only quotes the markers has none. */
static struct sfs_str steering_in(struct sfs_str text)
{
	struct sfs_str opening;

	text = sfs_str_trim(text);
	if (!sfs_str_take_end(&text, STEER_CLOSES))
		return (struct sfs_str){ 0 };
	text = after_last(text, STEER_OPENS);
	sfs_str_split(&text, '\n', &opening);
	return sfs_str_trim(text);
}

/* The part of `text` that was typed after a skill's command, or along with a preloaded skill. */
static struct sfs_str instruction_in(struct sfs_str text)
{
	const struct sfs_str opening = before_first(text, "\n");

	if (sfs_str_contains(opening, "\" skill is auto-loaded."))
		return after_last(text, "with the terminal tool using the absolute path.");
	if (sfs_str_contains(opening, " skill bundle,"))
		return sfs_str_between(text, "\nUser instruction: ", "\n\n[Loaded as part of the ");
	return before_first(after_last(text, "instruction alongside the skill invocation: "),
			    "\n\n[Runtime note:");
}

/* Appends the skill's text as injected, and leaves in `prompt` the command as it was typed. */
static void split_skill(struct sfs_conversation *conversation, struct sfs_message *prompt)
{
	const struct sfs_str text = sfs_buf_str(&prompt->content);
	const struct sfs_str words = sfs_str_trim(instruction_in(text));
	const size_t start = words.len ? (size_t)(words.data - text.data) : text.len;
	struct sfs_message skill = { .kind = SFS_INJECTED, .time = prompt->time };
	struct sfs_str name = { 0 };
	struct sfs_buf typed = { 0 };

	if (sfs_str_starts(text, SKILL_OPENS))
		name = sfs_str_between(text, SKILL_OPENS, "\"");
	if (!name.len && !words.len)
		return;
	if (name.len)
		sfs_buf_printf(&typed, "%s%.*s%s", sfs_str_starts(name, "/") ? "" : "/",
			       SFS_STR_ARG(name), words.len ? " " : "");
	sfs_buf_add_str(&typed, words);
	sfs_add_paragraph(&skill.content, sfs_str_trim(sfs_str_head(text, start)));
	sfs_add_paragraph(&skill.content, sfs_str_trim(sfs_str_skip(text, start + words.len)));
	skill.id = sfs_split_id(prompt->id, SFS_INJECTED);
	sfs_conversation_append(conversation, &skill);
	sfs_buf_release(&prompt->content);
	prompt->content = typed;
}

static void unwrap_steering(struct sfs_message *prompt)
{
	struct sfs_buf typed = { 0 };

	sfs_add_paragraph(&typed, steering_in(sfs_buf_str(&prompt->content)));
	if (typed.len) {
		sfs_buf_release(&prompt->content);
		prompt->content = typed;
	}
}

/* A result has no flag for failure, but is nearly always a JSON object that tells. */
static void judge_result(struct sfs_message *result)
{
	struct sfs_str text = sfs_str_trim(sfs_buf_str(&result->content));
	const struct sfs_str steering = steering_in(text);
	json_object *outcome = NULL;

	if (!sfs_str_starts(text, "{") || sfs_json_take(&outcome, &text))
		result->is_error = sfs_str_starts(text, "Error executing tool");
	else if (sfs_json_get(outcome, "success"))
		result->is_error = !sfs_json_flag(outcome, "success");
	else
		result->is_error = json_object_get_boolean(sfs_json_get(outcome, "error")) ||
				   sfs_json_is_object(sfs_json_get(outcome, "error")) ||
				   sfs_json_int(outcome, "exit_code");
	if (sfs_json_get(outcome, "question"))
		sfs_add_paragraph(&result->said, sfs_json_str(outcome, "user_response"));
	sfs_add_paragraph(&result->said, steering);
	json_object_put(outcome);
}

void sfs_hermes_append(struct sfs_conversation *conversation, struct sfs_message *message)
{
	const struct sfs_str text = sfs_str_trim(sfs_buf_str(&message->content));
	const bool is_prompt = sfs_is_prompt(message->role, message->kind);

	if (message->role == SFS_TOOL)
		judge_result(message);
	else if (is_prompt && sfs_str_starts(text, "[IMPORTANT: The "))
		split_skill(conversation, message);
	else if (is_prompt && sfs_str_starts(text, STEER_OPENS))
		unwrap_steering(message);
	sfs_conversation_append_unwrapped(conversation, message, sfs_hermes.wrappers);
}
