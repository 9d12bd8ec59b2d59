#include "core/reader/flat.h"

#include "core/base/error.h"
#include "core/base/utf8.h"
#include "core/message/message_json.h"
#include "core/reader/layout.h"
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

int sfs_flat_load_session(json_object **out, struct sfs_conversation *conversation,
			  const char *path)
{
	const int err = sfs_conversation_load(out, conversation, path);

	return err || sfs_json_is_array(sfs_json_get(*out, "messages"))
		       ? err
		       : sfs_fail(EINVAL, "%s: it has no list of messages", path);
}

json_object *sfs_flat_load_details(struct sfs_conversation *conversation, const char *path,
				   const char *side_file)
{
	char *beside = sfs_path_beside(path, side_file);
	json_object *details;
	int err = sfs_conversation_load(&details, conversation, beside);

	if (!err && !sfs_json_is_object(details))
		err = sfs_fail(EINVAL, "it is not a JSON object");
	if (err && err != -ENOENT && !sfs_records_resumed(conversation))
		sfs_conversation_warn(conversation, sfs_problem_cause(err, beside));
	if (err)
		json_object_put(details);
	free(beside);
	return err ? NULL : details;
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
