#include "core/agents/flat.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/os.h"
#include "core/base/path.h"
#include "core/base/utf8.h"
#include "core/message/message_json.h"
#include "core/reader/records.h"

bool sfs_flat_read(struct sfs_message *out, struct sfs_conversation *conversation,
		   const json_object *record)
{
	const struct sfs_str role = sfs_str_trim(sfs_json_str(record, "role"));

	if (!role.len) {
		sfs_conversation_damage(conversation, "a message has no role");
		return false;
	}
	if (!sfs_role_parse(role, &out->role) || out->role == SFS_STATE) {
		sfs_conversation_warn(conversation, "a message has an unknown role");
		out->role = SFS_SYSTEM;
		out->kind = SFS_INJECTED;
	}
	sfs_message_add_blocks(out, sfs_json_get(record, "content"), NULL);
	sfs_message_add_calls(out, sfs_json_get(record, "tool_calls"));
	if (out->role == SFS_TOOL) {
		sfs_set_string(&out->tool_call_id, sfs_json_text(record, "tool_call_id"));
		sfs_set_string(&out->tool_name, sfs_json_text(record, "name"));
	}
	return true;
}

void sfs_flat_open(struct sfs_buf *out, const struct sfs_message *message)
{
	sfs_buf_putc(out, '{');
	sfs_json_put_text(out, "role", sfs_role_name(message->role));
	sfs_json_put_str(out, "content", sfs_buf_str(&message->content));
	sfs_json_put_text(out, "tool_call_id", message->tool_call_id);
	sfs_json_put_text(out, "name", message->tool_name);
}

void sfs_flat_put_calls(struct sfs_buf *out, const struct sfs_message *message,
			void (*put)(struct sfs_buf *out, const struct sfs_call *call, size_t index))
{
	if (!message->calls.count)
		return;
	sfs_json_add_key(out, "tool_calls");
	sfs_buf_putc(out, '[');
	for (size_t i = 0; i < message->calls.count; i++) {
		sfs_json_add_comma(out);
		sfs_buf_putc(out, '{');
		sfs_json_put_text(out, "id", message->calls.items[i].id);
		put(out, &message->calls.items[i], i);
		sfs_buf_putc(out, '}');
	}
	sfs_buf_putc(out, ']');
}

void sfs_flat_wrap(struct sfs_message *message, const char *before, const char *after)
{
	struct sfs_buf text = { 0 };

	if (sfs_str_contains(sfs_buf_str(&message->content), before))
		return;
	sfs_buf_puts(&text, before);
	sfs_buf_add_str(&text, sfs_buf_str(&message->content));
	sfs_buf_puts(&text, after);
	sfs_buf_release(&message->content);
	message->content = text;
}

json_object *sfs_flat_load_details(struct sfs_conversation *conversation, const char *path)
{
	json_object *details;
	int err = sfs_json_load(&details, path);

	if (!err && !sfs_json_is_object(details))
		err = sfs_fail(EINVAL, "it is not a JSON object");
	if (!err)
		return details;
	json_object_put(details);
	if (err != -ENOENT && !sfs_records_resumed(conversation)) {
		struct sfs_str cause = sfs_str(sfs_error_text(err));

		if (sfs_str_take(&cause, path))
			sfs_str_take(&cause, ": ");
		sfs_conversation_at(conversation, path, 0);
		sfs_conversation_warn(conversation, cause.data);
	}
	return NULL;
}

void sfs_flat_append_state(struct sfs_conversation *conversation, enum sfs_kind kind,
			   json_object *state)
{
	struct sfs_message message = { .id = sfs_native_id(sfs_str(sfs_kind_name(kind)), 0),
				       .role = SFS_STATE,
				       .kind = kind };

	if (sfs_json_first_member(state)) {
		sfs_json_add(&message.content, state);
		sfs_conversation_append(conversation, &message);
	}
	json_object_put(state);
}

static bool is_cut_from_prompt(const struct sfs_meta *meta, struct sfs_str title)
{
	struct sfs_str prompt = sfs_str(meta->first_prompt);
	struct sfs_buf line = { 0 };

	if (sfs_str_ends(title, "…") || sfs_str_ends(title, "..."))
		return true;
	sfs_utf8_add_line(&line, title, SIZE_MAX);
	if (sfs_str_take_end(&prompt, "…"))
		sfs_buf_set_len(&line, SFS_MIN(line.len, prompt.len));

	const bool repeats = sfs_str_starts(prompt, sfs_buf_str(&line).data);

	sfs_buf_release(&line);
	return repeats;
}

void sfs_flat_offer_title(struct sfs_meta *meta, const char *title)
{
	const bool is_preview = is_cut_from_prompt(meta, sfs_str(title));

	sfs_set_string(&meta->title, is_preview ? NULL : title);
	sfs_set_string(&meta->preview, is_preview ? title : NULL);
}

void sfs_flat_note_times(struct sfs_meta *meta, sfs_time created, sfs_time updated)
{
	if (created)
		meta->created = created;
	meta->updated = SFS_MAX(meta->updated, updated);
}

int sfs_flat_write_folder(struct sfs_export *export, const char *dir, struct sfs_str details,
			  struct sfs_str log)
{
	char *details_path = sfs_path_join(dir, "meta.json");
	int err = sfs_file_write(details_path, details, SFS_WRITE_DURABLE | SFS_WRITE_NEW);

	if (!err) {
		err = sfs_export_write(export, sfs_path_join(dir, "messages.jsonl"), log);
		if (err && !sfs_os.unlink(details_path))
			rmdir(dir);
	}
	free(details_path);
	return err;
}
