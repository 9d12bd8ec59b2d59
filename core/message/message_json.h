/* A message as JSON: the fields that the journal and messages.jsonl have in common. */
#ifndef SFS_MESSAGE_MESSAGE_JSON_H
#define SFS_MESSAGE_MESSAGE_JSON_H

#include "core/message/message.h"

/* Adds the members from `time` on, but for `origin`, the attachments and the extra fields. */
void sfs_message_put_fields(struct sfs_buf *out, const struct sfs_message *message);
void sfs_message_put_id(struct sfs_buf *out, const char *key, sfs_id id); /* unless it is 0 */
void sfs_usage_put(struct sfs_buf *out, const struct sfs_usage *usage);	  /* unless empty */

/* Reads the simple fields that a stored and a written message have in common. */
void sfs_message_read_fields(struct sfs_message *out, const json_object *object);

/* Reads sesfs's own names for the counts, and OpenAI's and Anthropic's. */
struct sfs_usage sfs_usage_from_json(const json_object *usage);

/* The journal's form, which docs/journal.md describes. */
void sfs_message_put_stored(struct sfs_buf *out, const struct sfs_message *message);
int sfs_message_from_stored(struct sfs_message *out, const json_object *object);

/*
 * Adds to `message` what an OpenAI or Anthropic `content` holds: a string, or blocks of text,
 * thinking, calls, images and documents. Each tool result among them becomes a message of its own
 * in `results`. A block that has no place in a message is named in the text.
 */
void sfs_message_add_blocks(struct sfs_message *message, const json_object *content,
			    struct sfs_messages *results);

/* Adds `tool_calls`, whether flat or with OpenAI's `function` level. */
void sfs_message_add_calls(struct sfs_message *message, const json_object *calls);

/*
 * Adds the messages that `object` stands for, in sesfs's, OpenAI's or Anthropic's shape, leaving
 * their ids unset. Fails with -EINVAL, and then adds nothing.
 */
int sfs_messages_from_written(struct sfs_messages *out, const json_object *object);

/* Says in the text which attachments `object` only names, as a line of another session does. */
void sfs_message_note_unattached(struct sfs_message *message, const json_object *object);

#endif
