#include "core/agents/chatgpt/chatgpt.h"

#include "core/base/error.h"
#include "core/base/path.h"

/* Private-use characters. A reference stands between the first two, and visible text between the
 * last two. */
#define MARK_START "\xee\x88"
#define REFERENCE_OPENS MARK_START "\x80"
#define REFERENCE_CLOSES MARK_START "\x81"
#define CITED_OPENS MARK_START "\x83"
#define CITED_CLOSES MARK_START "\x84"

struct filling {
	struct sfs_message *out;
	struct sfs_conversation *conversation;
	const struct sfs_source *source;
	const json_object *metadata;
	struct sfs_map references; /* by their `matched_text` */
	struct sfs_map files;	   /* the ids of those that have been dealt with */
	struct sfs_buf notes;	   /* on those that are missing */
};

static const char *const left_out[] = { "reasoning_recap", "audio_asset_pointer",
					"real_time_user_audio_video_asset_pointer", NULL };

/* Takes one mark off `*text`, or a whole reference, which becomes the link that it stands for. */
static void take_mark(struct sfs_buf *out, struct sfs_str *text, const struct sfs_map *references)
{
	const size_t mark_len = strlen(REFERENCE_OPENS);
	struct sfs_str rest = *text;

	if (sfs_str_take(text, CITED_OPENS) || sfs_str_take(text, CITED_CLOSES))
		return;
	if (sfs_str_take(&rest, REFERENCE_OPENS)) {
		const char *next = memmem(rest.data, rest.len, REFERENCE_OPENS, mark_len);
		const char *end = memmem(rest.data, next ? (size_t)(next - rest.data) : rest.len,
					 REFERENCE_CLOSES, mark_len);

		if (end) {
			const struct sfs_str span = { text->data,
						      (size_t)(end - text->data) + mark_len };

			sfs_buf_add_str(
				out,
				sfs_json_str(sfs_map_get(references, sfs_hash(0, span)), "alt"));
			*text = sfs_str_skip(*text, span.len);
			return;
		}
	}
	sfs_buf_putc(out, *text->data);
	*text = sfs_str_skip(*text, 1);
}

static void add_text(struct filling *self, struct sfs_str text)
{
	struct sfs_buf plain = { 0 };

	for (const char *mark;
	     self->out->role == SFS_ASSISTANT && text.len &&
	     (mark = memmem(text.data, text.len, MARK_START, strlen(MARK_START)));) {
		sfs_buf_add(&plain, text.data, (size_t)(mark - text.data));
		text = sfs_str_skip(text, (size_t)(mark - text.data));
		take_mark(&plain, &text, &self->references);
	}
	sfs_buf_add_str(&plain, text);
	sfs_add_paragraph(&self->out->content, sfs_buf_str(&plain));
	sfs_buf_release(&plain);
}

/* Newer exports name every asset *.dat, so its first bytes say what it is. */
static const char *media_type_of(struct sfs_str bytes, const json_object *upload)
{
	static const struct {
		size_t offset;
		const char *magic, *media_type;
	} types[] = {
		{ 0, "\x89PNG", "image/png" },	   { 0, "\xff\xd8\xff", "image/jpeg" },
		{ 0, "GIF8", "image/gif" },	   { 8, "WEBPVP8", "image/webp" },
		{ 0, "%PDF-", "application/pdf" },
	};
	const char *stated = sfs_json_text(upload, "mime_type");

	for (size_t i = 0; i < SFS_COUNT(types); i++)
		if (sfs_str_starts(sfs_str_skip(bytes, types[i].offset), types[i].magic))
			return types[i].media_type;
	return stated ? stated : sfs_json_text(upload, "mimeType");
}

/* A listing only counts messages, so it does without the bytes. */
static bool attach(struct filling *self, const char *path, const json_object *upload)
{
	struct sfs_conversation *conversation = self->conversation;
	char *dir = sfs_path_parent(self->source->path);
	struct sfs_buf bytes = { 0 };
	const int err = conversation->peek
				? 0
				: sfs_files_read_within(&bytes, conversation->files, dir, path);

	if (err)
		sfs_conversation_warn(conversation, sfs_error_text(err));
	else
		sfs_message_attach(self->out, media_type_of(sfs_buf_str(&bytes), upload),
				   sfs_buf_str(&bytes));
	sfs_buf_release(&bytes);
	free(dir);
	return !err;
}

static const json_object *upload_with(const struct filling *self, struct sfs_str id)
{
	SFS_JSON_EACH (upload, sfs_json_get(self->metadata, "attachments"))
		if (sfs_str_equal(sfs_json_str(upload, "id"), id))
			return upload;
	return NULL;
}

/* `pointer` is an asset's id, with or without a scheme. */
static void add_file(struct filling *self, const char *type, struct sfs_str pointer)
{
	struct sfs_str id = pointer;

	if (!sfs_str_take(&id, "file-service://"))
		sfs_str_take(&id, "sediment://");
	if (!sfs_map_mark(&self->files, sfs_hash(0, id)))
		return;

	const json_object *upload = upload_with(self, id);
	const char *path = sfs_download_asset(&sfs_chatgpt_download, self->source, id);
	const struct sfs_str name = sfs_json_str(upload, "name");

	if (!path || !attach(self, path, upload))
		sfs_buf_printf(&self->notes, "%s[%s: %.*s]", self->notes.len ? "\n" : "", type,
			       SFS_STR_ARG(name.len ? name : id));
}

static void add_thoughts(struct sfs_buf *reasoning, const json_object *thoughts)
{
	SFS_JSON_EACH (thought, thoughts) {
		sfs_add_paragraph(reasoning, sfs_json_str(thought, "summary"));
		sfs_add_paragraph(reasoning, sfs_json_str(thought, "content"));
	}
}

/* Adds a content or one of its parts, whatever its type, by the members that hold text. */
static void add_part(struct filling *self, const json_object *part)
{
	static const char *const texts[] = { "title",
					     "url",
					     "text",
					     "result",
					     "user_profile",
					     "user_instructions",
					     "model_set_context" };
	const struct sfs_str type = sfs_json_str(part, "content_type");
	bool is_known = sfs_json_get(part, "parts") || sfs_json_get(part, "thoughts");

	if (sfs_str_is(type, "image_asset_pointer")) {
		add_file(self, "image", sfs_json_str(part, "asset_pointer"));
		return;
	}
	add_text(self, sfs_json_as_str(part));
	add_thoughts(&self->out->reasoning, sfs_json_get(part, "thoughts"));
	for (size_t i = 0; i < SFS_COUNT(texts); i++) {
		add_text(self, sfs_json_str(part, texts[i]));
		is_known |= sfs_json_text(part, texts[i]) != NULL;
	}
	SFS_JSON_EACH (inner, sfs_json_get(part, "parts"))
		add_part(self, inner);
	if (!is_known && !sfs_json_is_string(part))
		sfs_conversation_pass_over(self->conversation, type, part, left_out);
}

void sfs_chatgpt_read_content(struct sfs_message *out, struct sfs_conversation *conversation,
			      const struct sfs_source *source, const json_object *message)
{
	struct filling self = { out, conversation, source, sfs_json_get(message, "metadata") };
	const json_object *instructions = sfs_json_get(self.metadata, "user_context_message_data");

	SFS_JSON_EACH (reference, sfs_json_get(self.metadata, "content_references"))
		sfs_map_put(&self.references, sfs_hash(0, sfs_json_str(reference, "matched_text")),
			    reference);
	add_part(&self, sfs_json_get(message, "content"));
	if (!out->content.len) { /* older exports have the custom instructions only here */
		add_text(&self, sfs_json_str(instructions, "about_user_message"));
		add_text(&self, sfs_json_str(instructions, "about_model_message"));
	}
	SFS_JSON_EACH (upload, sfs_json_get(self.metadata, "attachments"))
		add_file(&self, "file", sfs_json_str(upload, "id"));
	sfs_add_paragraph(&out->content, sfs_buf_str(&self.notes));
	sfs_map_release(&self.references);
	sfs_map_release(&self.files);
	sfs_buf_release(&self.notes);
}
