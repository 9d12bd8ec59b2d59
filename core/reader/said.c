#include "core/reader/said.h"

#include "core/reader/corrections.h"

sfs_id sfs_conversation_append_command(struct sfs_conversation *conversation,
				       struct sfs_message *message,
				       const struct sfs_typed_command *command)
{
	struct sfs_message prompt = { .time = message->time };
	struct sfs_buf outcome = { 0 };

	sfs_buf_puts(&prompt.content, command->lead);
	sfs_buf_add_str(&prompt.content, sfs_str_trim(command->words));
	if (sfs_str_trim(command->outcome).len)
		sfs_buf_add_str(&outcome, command->outcome);
	sfs_conversation_correct(conversation, message);
	sfs_buf_release(&message->content);
	message->is_error |= command->failed;
	message->kind = outcome.len ? SFS_INJECTED : SFS_PLAIN;
	message->content = outcome.len ? outcome : prompt.content;
	if (outcome.len) {
		SFS_EACH (attachment, &message->attachments)
			SFS_PUSH(&prompt.attachments, *attachment);
		message->attachments.count = 0;
		prompt.id = sfs_split_id(message->id, SFS_PLAIN);
		sfs_conversation_interpose(conversation, &prompt);
	}
	return sfs_conversation_append(conversation, message);
}

void sfs_result_mark_failed(struct sfs_conversation *conversation, struct sfs_message *result)
{
	if (result->is_error)
		return;
	sfs_conversation_correct(conversation, result);
	result->is_error = true;
}

void sfs_result_add_answers(struct sfs_message *result, const json_object *answers,
			    const char *label)
{
	struct sfs_str text = sfs_json_as_str(answers);

	sfs_str_take(&text, label);
	sfs_add_paragraph(&result->said, sfs_str_trim(text));
	SFS_JSON_EACH (element, answers)
		sfs_result_add_answers(result, element, label);
	SFS_JSON_MEMBERS (member, answers)
		sfs_result_add_answers(result, sfs_json_value(member), label);
}

void sfs_result_find_answers(struct sfs_message *result, const char *label)
{
	struct sfs_str text = sfs_buf_str(&result->content);
	json_object *parsed = NULL;

	if (sfs_str_starts(text, "{\"answers\":") && !sfs_json_take(&parsed, &text))
		sfs_result_add_answers(result, sfs_json_get(parsed, "answers"), label);
	json_object_put(parsed);
}
