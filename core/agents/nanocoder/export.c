#include "core/agents/nanocoder/nanocoder.h"

#include <inttypes.h>

#include "core/base/path.h"
#include "core/export/flat.h"
#include "core/export/index_file.h"

enum {
	DEFAULT_MAX_SESSIONS = 100
};

static void put_call(struct sfs_buf *out, const struct sfs_call *call, SFS_UNUSED size_t index)
{
	sfs_json_printf(out, "{'id':%s,'function':{'name':%s,'arguments':%-s}}", call->id,
			call->name, call->arguments);
}

static void put_images(struct sfs_buf *out, const struct sfs_message *message)
{
	sfs_json_printf(out, "'images':[");
	SFS_EACH (image, &message->attachments) {
		sfs_json_printf(out, "{");
		sfs_export_put_base64(out, "data", image);
		sfs_json_printf(out, "'mediaType':%s}", image->media_type);
	}
	sfs_buf_putc(out, ']');
}

static void add_message(struct sfs_buf *out, struct sfs_export *export, struct sfs_message *message)
{
	sfs_export_drop_attachments(export, message,
				    message->role == SFS_USER ? sfs_is_image : NULL);
	if (message->kind == SFS_COMPACTION) {
		message->role = SFS_USER;
		sfs_flat_wrap(message, SFS_NANOCODER_SUMMARY, "\n</conversation-summary>");
	}
	if (message->is_error && !sfs_nanocoder_is_failure(sfs_buf_str(&message->content)))
		sfs_flat_wrap(message, "Error: ", "");
	sfs_flat_open(out, message);
	if (message->reasoning.len)
		sfs_json_put_str(out, "reasoning", sfs_buf_str(&message->reasoning));
	sfs_flat_put_calls(out, message, put_call);
	if (message->attachments.count)
		put_images(out, message);
	sfs_buf_putc(out, '}');
}

static const json_object *latest_row(const json_object *index)
{
	const json_object *latest = NULL;

	SFS_JSON_EACH (row, index)
		if (sfs_json_time(row, "lastAccessedAt") >= sfs_json_time(latest, "lastAccessedAt"))
			latest = row;
	return latest;
}

/* Resuming switches to these, so they must be ones that the user has set up in Nanocoder. */
static void put_model(struct sfs_buf *out, struct sfs_export *export, const json_object *index)
{
	const char *provider = export->provider;
	const char *model = export->model;

	if (!sfs_export_is_native(export)) {
		const json_object *latest = latest_row(index);

		provider = latest ? sfs_json_text(latest, "provider") : provider;
		model = latest ? sfs_json_text(latest, "model") : model;
		sfs_export_warn(export,
				latest ? "the provider and model are those last used in Nanocoder"
				       : "choose a provider and model in Nanocoder after resuming");
	}
	sfs_json_printf(out, "'provider':%s,'model':%s", provider ? provider : "",
			model ? model : "");
}

/* What the session file and its row share, without the closing brace. */
static void open_row(struct sfs_buf *out, struct sfs_export *export, const json_object *index)
{
	const struct sfs_word now = sfs_time_millis(export->now);

	sfs_json_printf(out,
			"{'id':%s,'title':%s,'titleManuallySet':%-s,'createdAt':%s,"
			"'lastAccessedAt':%s,'messageCount':%ju",
			export->id, sfs_meta_label(export->meta),
			export->meta->title ? "true" : NULL, now.text, now.text,
			(uintmax_t) export->messages->count);
	put_model(out, export, index);
	sfs_json_put_text(out, "workingDirectory", export->cwd);
}

static void warn_if_full(struct sfs_export *export, const json_object *index)
{
	json_object *settings = sfs_nanocoder_settings();
	const uint64_t chosen = sfs_json_amount(settings, "maxSessions");
	const uint64_t limit = chosen ? chosen : DEFAULT_MAX_SESSIONS;

	if (sfs_json_count(index) >= limit)
		sfs_export_warn(export,
				"Nanocoder keeps %" PRIu64
				" sessions, so this one will make it delete "
				"the least recently used; raise nanocoder.sessions.maxSessions",
				limit);
	json_object_put(settings);
}

int sfs_nanocoder_export(struct sfs_export *export)
{
	/* Adding the row reports a damaged index. */
	json_object *index = sfs_files_json(NULL, export->root, SFS_NANOCODER_INDEX);

	sfs_export_cut_to_context(export);
	sfs_export_warn_of_injected(export);
	warn_if_full(export, index);
	open_row(&export->details, export, index);
	sfs_buf_add_str(&export->out, sfs_buf_str(&export->details));
	sfs_buf_putc(&export->details, '}');
	sfs_export_put_origin(&export->out, export);
	sfs_json_printf(&export->out, "'messages':[");
	SFS_EACH (message, export->messages)
		add_message(&export->out, export, message);
	sfs_buf_puts(&export->out, "]}");
	json_object_put(index);
	return sfs_export_write_listed(export, sfs_sprintf("%s/%s.json", export->root, export->id),
				       SFS_NANOCODER_INDEX, "[]");
}
