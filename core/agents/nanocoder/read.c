#include "core/agents/nanocoder/nanocoder.h"

#include "core/agents/flat.h"
#include "core/base/error.h"
#include "core/base/path.h"

bool sfs_nanocoder_is_failure(struct sfs_str result)
{
	return sfs_str_starts(result, "Error: ") || sfs_str_starts(result, "⚒ Validation failed");
}

static void read_message(struct sfs_conversation *conversation, const json_object *record)
{
	struct sfs_message message = { 0 };
	json_object *structured = sfs_json_get(record, "structuredContent");

	if (!sfs_flat_read(&message, conversation, record))
		return;
	sfs_add_paragraph(&message.reasoning, sfs_json_str(record, "reasoning"));
	SFS_JSON_EACH (image, sfs_json_get(record, "images"))
		if (!sfs_message_attach_encoded(&message, sfs_json_text(image, "mediaType"),
						sfs_json_str(image, "data")))
			sfs_conversation_warn(conversation, "an image cannot be decoded");
	if (structured)
		sfs_message_set_extra(&message, "structured_content", json_object_get(structured));
	message.is_error =
		message.role == SFS_TOOL && sfs_nanocoder_is_failure(sfs_buf_str(&message.content));
	if (message.role == SFS_USER &&
	    sfs_str_starts(sfs_buf_str(&message.content), SFS_NANOCODER_SUMMARY))
		message.kind = SFS_COMPACTION;
	sfs_conversation_append(conversation, &message);
}

static void read_details(struct sfs_meta *meta, const json_object *session, const char *path)
{
	struct sfs_str id = sfs_str(sfs_path_name(path));

	/* Nanocoder loads by file name, and so a copy under another name is another session. */
	sfs_str_take_end(&id, ".json");
	meta->id = sfs_strndup(id.data, id.len);
	sfs_set_string(sfs_json_flag(session, "titleManuallySet") ? &meta->title : &meta->preview,
		       sfs_json_text(session, "title"));
	sfs_set_string(&meta->cwd, sfs_json_text(session, "workingDirectory"));
	sfs_set_string(&meta->provider, sfs_json_text(session, "provider"));
	sfs_set_string(&meta->model, sfs_json_text(session, "model"));
	sfs_export_read_origin(meta, session);
	sfs_flat_note_times(meta, sfs_json_time(session, "createdAt"),
			    sfs_json_time(session, "lastAccessedAt"));
}

int sfs_nanocoder_read(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	json_object *session;
	int err = sfs_json_load(&session, source->path);
	const json_object *messages = sfs_json_get(session, "messages");

	if (!err && !sfs_json_is_array(messages))
		err = sfs_fail(EINVAL, "%s: it has no list of messages", source->path);
	if (!err) {
		json_object *settings = json_object_new_object();

		read_details(&conversation->meta, session, source->path);
		sfs_json_set_text(settings, "provider", conversation->meta.provider);
		sfs_json_set_text(settings, "model", conversation->meta.model);
		sfs_flat_append_state(conversation, SFS_SETTINGS, settings);
		sfs_conversation_at(conversation, source->path, 0);
		SFS_JSON_EACH (record, messages)
			read_message(conversation, record);
	}
	json_object_put(session);
	return err;
}
