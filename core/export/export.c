#include "core/export/export.h"

#include "core/base/base64.h"
#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/mounts.h"
#include "core/export/normalise.h"
#include "core/message/message_json.h"

/* Takes from the settings what exporters can use, and warns of the rest. */
static void take_settings(struct sfs_export *export, const json_object *settings)
{
	SFS_JSON_MEMBERS (member, settings) {
		const char *key = sfs_json_key(member);
		const char *text = sfs_json_as_str(sfs_json_value(member)).data;

		if (sfs_same(key, "provider"))
			sfs_set_string(&export->provider, text);
		else if (sfs_same(key, "model"))
			sfs_set_string(&export->model, text);
		else if (sfs_same(key, "thinking_level"))
			sfs_set_string(&export->thinking_level, text);
		else if (sfs_json_value(member))
			sfs_export_warn(export, "the setting \"%s\" was left out", key);
	}
}

static void note_tip(struct sfs_export *export)
{
	sfs_set_string(&export->provider, export->meta->provider);
	sfs_set_string(&export->model, export->meta->model);
	SFS_EACH (message, export->messages) {
		json_object *state = NULL;

		if (message->model)
			sfs_set_string(&export->model, message->model);
		if (message->role != SFS_STATE)
			export->tip = message->id;
		else if (sfs_json_parse(&state, sfs_buf_str(&message->content)))
			continue;
		if (message->kind == SFS_SETTINGS)
			take_settings(export, state);
		else if (sfs_json_first_member(state))
			sfs_export_warn(export, "the plan was left out");
		json_object_put(state);
	}
}

int sfs_export_prepare(struct sfs_export *export, const char *name, const char *title)
{
	const char *cwd = export->cwd ? export->cwd : export->meta->cwd;

	export->target_name = name;
	export->target_title = title;
	export->now = sfs_now();
	export->directory =
		cwd && !sfs_is_dir(cwd) ? sfs_strdup(cwd) : sfs_path_resolve(cwd ? cwd : ".");
	export->cwd = export->directory;
	note_tip(export);
	sfs_export_normalise(export);
	return export->messages->count ? 0 : sfs_fail(ENODATA, "there are no messages to export");
}

void sfs_export_release(struct sfs_export *export)
{
	sfs_buf_release(&export->out);
	sfs_buf_release(&export->details);
	free(export->directory);
	free(export->provider);
	free(export->model);
	free(export->thinking_level);
	free(export->id);
	free(export->path);
	sfs_strings_release(&export->warnings);
	*export = (struct sfs_export){ 0 };
}

void sfs_export_warn(struct sfs_export *export, const char *format, ...)
{
	struct sfs_buf text = { 0 };
	va_list args;

	va_start(args, format);
	sfs_buf_vprintf(&text, format, args);
	va_end(args);
	sfs_strings_add_once(&export->warnings, sfs_buf_str(&text).data);
	sfs_buf_release(&text);
}

void sfs_export_cannot_hold(struct sfs_export *export, const char *what)
{
	sfs_export_warn(export, "%s cannot hold %s", export->target_title, what);
}

void sfs_export_drop_attachments(struct sfs_export *export, struct sfs_message *message,
				 bool (*stays)(const struct sfs_attachment *attachment))
{
	for (size_t i = 0; i < message->attachments.count;) {
		const char *type = message->attachments.items[i].media_type;

		if (stays && stays(&message->attachments.items[i])) {
			i++;
			continue;
		}
		sfs_export_warn(export, "%s cannot hold %s attachments in %s messages",
				export->target_title, type, sfs_role_name(message->role));
		sfs_buf_printf(&message->content, "%s[attachment left out: %s]",
			       message->content.len ? "\n\n" : "", type);
		sfs_message_drop_attachment(message, i);
	}
}

void sfs_export_cut_to_context(struct sfs_export *export)
{
	struct sfs_messages *all = export->messages;
	struct sfs_messages context = { 0 };
	size_t end = all->count;

	while (end && all->items[end - 1].kind != SFS_COMPACTION)
		end--;
	if (!end)
		return;

	struct sfs_message *summary = &all->items[end - 1];
	const size_t first = end - 1 - summary->retains;

	summary->retains = 0;
	summary->time = all->items[first].time;
	*sfs_messages_add(&context) = *summary;
	*summary = (struct sfs_message){ 0 };
	for (size_t i = first; i < all->count; i++) {
		if (i != end - 1) {
			*sfs_messages_add(&context) = all->items[i];
			all->items[i] = (struct sfs_message){ 0 };
		}
	}
	if (first)
		sfs_export_cannot_hold(export, "the messages that a summary replaced");
	sfs_messages_release(all);
	*all = context;
}

const char *sfs_export_stand_in(const struct sfs_export *export)
{
	const struct sfs_meta *meta = export->meta;

	SFS_EACH (message, export->messages)
		if (message->role == SFS_USER && !message->kind)
			return NULL;
	return meta->title || !meta->name ? sfs_meta_label(meta) : meta->name;
}

bool sfs_export_is_native(const struct sfs_export *export)
{
	return sfs_same(export->meta->agent, export->target_name);
}

/* JSON allows these raw, but a loader that uses Node's readline can end a record there. */
static void escape_separators(struct sfs_buf *out, struct sfs_str json)
{
	for (const char *lead; json.len && (lead = memchr(json.data, 0xe2, json.len));) {
		const size_t before = (size_t)(lead - json.data);

		sfs_buf_add(out, json.data, before);
		json = sfs_str_skip(json, before);
		if (sfs_str_take(&json, "\u2028"))
			sfs_buf_puts(out, "\\u2028");
		else if (sfs_str_take(&json, "\u2029"))
			sfs_buf_puts(out, "\\u2029");
		else if (sfs_str_take(&json, "\xe2"))
			sfs_buf_putc(out, '\xe2');
	}
	sfs_buf_add_str(out, json);
}

int sfs_export_write(struct sfs_export *export, char *path)
{
	struct sfs_buf escaped = { 0 };

	free(export->path);
	export->path = path;
	escape_separators(&escaped, sfs_buf_str(&export->out));

	const int err =
		sfs_file_write(path, sfs_buf_str(&escaped), SFS_WRITE_DURABLE | SFS_WRITE_NEW);

	sfs_buf_release(&escaped);
	return err;
}

void sfs_export_put_base64(struct sfs_buf *out, const char *key,
			   const struct sfs_attachment *attachment)
{
	sfs_json_add_key(out, key);
	sfs_buf_putc(out, '"');
	sfs_base64_encode(out, sfs_buf_str(&attachment->data));
	sfs_buf_putc(out, '"');
}

void sfs_export_put_data_url(struct sfs_buf *out, const char *key,
			     const struct sfs_attachment *attachment)
{
	struct sfs_buf url = { 0 };

	sfs_buf_printf(&url, "data:%s;base64,", attachment->media_type);
	sfs_base64_encode(&url, sfs_buf_str(&attachment->data));
	sfs_json_put_str(out, key, sfs_buf_str(&url));
	sfs_buf_release(&url);
}

void sfs_export_put_origin(struct sfs_buf *out, const struct sfs_export *export)
{
	sfs_json_printf(out, "'sesfs':{'parent':%s", export->meta->id);
	sfs_message_put_id(out, "forked_from", export->tip);
	sfs_json_printf(out, "'cwd':%s}", export->cwd);
}

void sfs_export_read_origin(struct sfs_meta *meta, const json_object *object)
{
	const json_object *origin = sfs_json_get(object, "sesfs");

	if (!sfs_json_str(origin, "parent").len)
		return;
	sfs_set_string(&meta->parent, sfs_json_text(origin, "parent"));
	sfs_set_string(&meta->forked_from, sfs_json_text(origin, "forked_from"));
}

void sfs_export_mark_injected(struct sfs_buf *out, const struct sfs_message *message)
{
	if (message->role == SFS_SYSTEM || (message->role == SFS_USER && message->kind))
		sfs_json_printf(out, "'sesfs':{'injected':true}");
}

bool sfs_export_is_marked_injected(const json_object *object)
{
	return sfs_json_flag(sfs_json_get(object, "sesfs"), "injected");
}

void sfs_export_warn_of_injected(struct sfs_export *export)
{
	SFS_EACH (message, export->messages)
		if (message->role == SFS_USER && message->kind == SFS_INJECTED)
			sfs_export_cannot_hold(export, "the mark on text that nobody typed");
}

void sfs_export_put_block(struct sfs_buf *out, const char *type, const char *key,
			  const struct sfs_buf *text)
{
	if (text->len)
		sfs_json_printf(out, "{'type':%s,%s:%.*s}", type, key, SFS_STR_ARG(*text));
}

void sfs_export_put_call(struct sfs_buf *out, const char *type, const char *arguments_key,
			 const struct sfs_call *call)
{
	sfs_json_printf(out, "{'type':%s,'id':%s,'name':%s,%s:%-s}", type, call->id, call->name,
			arguments_key, call->arguments);
}
