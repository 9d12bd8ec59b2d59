#include "core/reader/pieces.h"

struct sfs_prompt sfs_prompt_new(const struct sfs_conversation *conversation, bool is_typed)
{
	const bool follows_task = conversation->meta.subagent && conversation->meta.first_prompt;

	return (struct sfs_prompt){ .message.kind =
					    is_typed && !follows_task ? SFS_PLAIN : SFS_INJECTED };
}

void sfs_prompt_add(struct sfs_prompt *prompt, struct sfs_str text,
		    const struct sfs_wrapper *wrappers)
{
	if (prompt->message.kind == SFS_INJECTED)
		sfs_add_paragraph(&prompt->message.content, text);
	else
		sfs_unwrap(&prompt->message.content, &prompt->context, text, wrappers);
}

void sfs_prompt_append(struct sfs_conversation *conversation, struct sfs_prompt *prompt)
{
	struct sfs_message *message = &prompt->message;
	struct sfs_message context = { .id = message->id,
				       .time = message->time,
				       .kind = SFS_INJECTED,
				       .content = prompt->context };
	const bool has_words = !sfs_message_is_empty(message);

	if (has_words)
		context.id = sfs_split_id(message->id, SFS_INJECTED);
	if (context.content.len)
		sfs_conversation_append(conversation, &context);
	if (has_words)
		sfs_conversation_append(conversation, message);
	sfs_message_release(&context);
	sfs_message_release(message);
	prompt->context = (struct sfs_buf){ 0 };
}

sfs_id sfs_append_unless_empty(struct sfs_conversation *conversation, struct sfs_message *message)
{
	if (!sfs_message_is_empty(message))
		return sfs_conversation_append(conversation, message);
	sfs_message_release(message);
	return 0;
}

void sfs_append_shell_command(struct sfs_conversation *conversation, struct sfs_str command,
			      sfs_id id, sfs_time time)
{
	struct sfs_message typed = { .id = id, .time = time };

	sfs_buf_putc(&typed.content, '!');
	sfs_buf_add_str(&typed.content, command);
	sfs_conversation_append(conversation, &typed);
}

void sfs_append_clearing(struct sfs_conversation *conversation, sfs_id id, sfs_time time)
{
	struct sfs_message clearing = {
		.id = id, .time = time, .role = SFS_SYSTEM, .kind = SFS_COMPACTION
	};

	sfs_conversation_append(conversation, &clearing);
}

static bool has_reply(const struct sfs_conversation *conversation, sfs_id id)
{
	const struct sfs_item *item = sfs_conversation_find(conversation, id);

	return item && item->role == SFS_ASSISTANT;
}

void sfs_reply_open(struct sfs_message *out, struct sfs_conversation *conversation, sfs_id id)
{
	if (has_reply(conversation, id))
		sfs_conversation_get(out, conversation, id);
	out->id = id;
	out->role = SFS_ASSISTANT;
}

sfs_id sfs_reply_store(struct sfs_conversation *conversation, struct sfs_message *reply)
{
	const sfs_id id = reply->id;

	if (has_reply(conversation, id)) {
		sfs_conversation_revise(conversation, reply);
		return id;
	}
	return sfs_append_unless_empty(conversation, reply);
}
