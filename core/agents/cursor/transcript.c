/* A transcript: lines of text and calls, with no ids, results, times or model. */
#include "core/agents/cursor/cursor.h"

#include <inttypes.h>

#include "core/base/path.h"
#include "core/message/message_json.h"
#include "core/reader/records.h"

struct reader {
	uint64_t calls; /* so far */
};

/* Hidden reasoning leaves a mark at the end of the text. */
static void drop_redactions(struct sfs_buf *content)
{
	struct sfs_str text = sfs_buf_str(content);

	while (sfs_str_take_end(&text, "[REDACTED]"))
		text = sfs_str_trim_end(text);
	if (text.len < content->len)
		sfs_buf_set_len(content, text.len);
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct reader *reader = state;
	struct sfs_message message = { 0 };

	if (sfs_json_is(record, "type", "turn_ended")) {
		message = (struct sfs_message){ .role = SFS_SYSTEM,
						.kind = SFS_INJECTED,
						.is_error = true };
		sfs_add_paragraph(&message.content, sfs_json_str(record, "error"));
	} else if (sfs_json_is(record, "role", "user") ||
		   sfs_json_is(record, "role", "assistant")) {
		sfs_role_parse(sfs_json_str(record, "role"), &message.role);
		sfs_message_add_blocks(
			&message, sfs_json_get(sfs_json_get(record, "message"), "content"), NULL);
	} else {
		sfs_conversation_pass_over(
			conversation,
			sfs_json_str(record, sfs_json_get(record, "role") ? "role" : "type"),
			record, NULL);
	}
	if (message.role == SFS_ASSISTANT)
		drop_redactions(&message.content);
	SFS_EACH (call, &message.calls) {
		if (!*call->id) {
			free(call->id);
			call->id = sfs_sprintf("call_%" PRIu64, ++reader->calls);
		}
	}
	if (!sfs_message_is_empty(&message))
		sfs_conversation_append_unwrapped(conversation, &message, sfs_cursor.wrappers);
	sfs_message_release(&message);
}

int sfs_cursor_transcript_read(struct sfs_conversation *conversation,
			       const struct sfs_source *source)
{
	static const struct sfs_record_reader records = { .state_size = sizeof(struct reader),
							  .record = read_record };
	struct sfs_meta *meta = &conversation->meta;

	if (!meta->id) {
		char *dir = sfs_path_parent(source->path);
		char *above = sfs_path_parent(dir);

		meta->id = sfs_path_stem(source->path);
		meta->subagent = sfs_same(sfs_path_name(dir), "subagents");
		if (meta->subagent)
			meta->parent = sfs_strdup(sfs_path_name(above));
		free(above);
		free(dir);
	}
	meta->updated = 0; /* so that it follows the file's time */
	return sfs_records_follow(conversation, source->path, &records);
}
