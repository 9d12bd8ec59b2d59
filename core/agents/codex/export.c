/* Writes a legacy rollout, which needs no row in Codex's database. */
#include "core/agents/codex/codex.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/os.h"
#include "core/base/path.h"
#include "core/reader/setting.h"

static void open_line(struct sfs_buf *out, const char *type, sfs_time time)
{
	sfs_json_printf(out, "{'timestamp':%s,'type':%s,'payload':", sfs_time_millis(time).text,
			type);
}

/* An item is a line of its own or, within a compaction, an element. */
static void open_item(struct sfs_buf *out, bool as_line, const char *type, sfs_time time)
{
	if (as_line)
		open_line(out, "response_item", time);
	sfs_json_printf(out, "{'type':%s", type);
}

static void put_blocks(struct sfs_buf *out, const char *key, const struct sfs_message *message)
{
	sfs_json_printf(out, "%s:[", key);
	sfs_export_put_block(out, message->role == SFS_ASSISTANT ? "output_text" : "input_text",
			     "text", &message->content);
	SFS_EACH (image, &message->attachments) {
		sfs_json_printf(out, "{'type':'input_image'");
		sfs_export_put_data_url(out, "image_url", image);
		sfs_buf_putc(out, '}');
	}
	sfs_buf_putc(out, ']');
}

static void put_items(struct sfs_buf *out, bool as_lines, const struct sfs_message *message)
{
	const char *end = as_lines ? "}}\n" : "}";

	if (message->role == SFS_TOOL) {
		open_item(out, as_lines, "function_call_output", message->time);
		sfs_json_put_text(out, "call_id", message->tool_call_id);
		if (message->attachments.count)
			put_blocks(out, "output", message);
		else
			sfs_json_put_str(out, "output", sfs_buf_str(&message->content));
		sfs_buf_puts(out, end);
	} else if (message->content.len || message->attachments.count) {
		open_item(out, as_lines, "message", message->time);
		sfs_json_put_text(out, "role",
				  message->role == SFS_SYSTEM ? "developer"
							      : sfs_role_name(message->role));
		put_blocks(out, "content", message);
		sfs_export_mark_injected(out, message);
		sfs_buf_puts(out, end);
	}
	SFS_EACH (call, &message->calls) {
		open_item(out, as_lines, "function_call", message->time);
		sfs_json_printf(out, "'call_id':%s,'name':%s,'arguments':%s", call->id, call->name,
				call->arguments);
		sfs_buf_puts(out, end);
	}
}

/* Without these the thread loads, but is not listed and shows no turns. */
static void put_event(struct sfs_buf *out, const char *type, sfs_time time, struct sfs_str text)
{
	open_line(out, "event_msg", time);
	sfs_json_printf(out, "{'type':%s,'message':%.*s}}\n", type, SFS_STR_ARG(text));
}

static void put_compaction(struct sfs_buf *out, const struct sfs_message *summary)
{
	open_line(out, "compacted", summary->time);
	sfs_json_printf(out, "{'message':%.*s,'sesfs':{'keeps':%ju},'replacement_history':[",
			SFS_STR_ARG(summary->content), (uintmax_t)summary->retains);
	put_items(out, false, summary);
	for (size_t back = summary->retains; back; back--)
		put_items(out, false, summary - back);
	sfs_buf_puts(out, "]}}\n");
}

static void put_message(struct sfs_buf *out, struct sfs_export *export, struct sfs_message *message)
{
	const bool takes_images = message->role == SFS_USER || message->role == SFS_TOOL;

	sfs_export_drop_attachments(export, message, takes_images ? sfs_is_image : NULL);
	if (message->reasoning.len)
		sfs_export_cannot_hold(export, "reasoning without its encrypted form");
	if (message->role == SFS_TOOL && message->is_error)
		sfs_export_cannot_hold(export, "the mark on a result that failed");
	if (message->kind == SFS_COMPACTION) {
		put_compaction(out, message);
		return;
	}
	put_items(out, true, message);
	if (message->role == SFS_USER && !message->kind)
		put_event(out, "user_message", message->time, sfs_buf_str(&message->content));
	if (message->role == SFS_ASSISTANT && message->content.len)
		put_event(out, "agent_message", message->time, sfs_buf_str(&message->content));
}

/* Codex's screen takes no prompt in a thread unless its provider is one that Codex has. */
static char *choose_provider(const struct sfs_export *export)
{
	if (sfs_export_is_native(export) && export->provider)
		return sfs_strdup(export->provider);

	char *settings = sfs_path_join(export->root, "config.toml");
	char *chosen = sfs_toml_setting(settings, NULL, "model_provider");

	free(settings);
	return chosen ? chosen : sfs_strdup("openai");
}

static void put_header(struct sfs_buf *out, const struct sfs_export *export)
{
	char *provider = choose_provider(export);

	open_line(out, "session_meta", export->now);
	sfs_json_printf(
		out,
		"{'id':%s,'timestamp':%s,'cwd':%s,'originator':'sesfs','cli_version':'0.0.0',"
		"'source':'cli','model_provider':%s",
		export->id, sfs_time_millis(export->now).text, export->cwd, provider);
	sfs_export_put_origin(out, export);
	sfs_buf_puts(out, "}}\n");
	free(provider);
}

/* Codex names its files by local time. */
static char *new_path(const struct sfs_export *export)
{
	const time_t seconds = export->now / SFS_SECOND;
	struct sfs_word start = { "" };
	struct tm local = { 0 };

	localtime_r(&seconds, &local);
	strftime(start.text, sizeof(start.text), "%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S", &local);
	return sfs_sprintf("%s/sessions/%s-%s.jsonl", export->root, start.text, export->id);
}

/* Codex appends to the same file, so the row goes in with one write. */
static void add_title(struct sfs_export *export)
{
	char *path = sfs_path_join(export->root, "session_index.jsonl");
	const int fd = sfs_os.open(path, O_RDWR | O_CREAT | O_APPEND, 0600);
	struct sfs_buf row = { 0 };
	char last = '\n';

	if (fd >= 0 && pread(fd, &last, 1, lseek(fd, 0, SEEK_END) - 1) == 1 && last != '\n')
		sfs_buf_putc(&row, '\n');
	sfs_json_printf(&row, "{'id':%s,'thread_name':%s,'updated_at':%s}\n", export->id,
			export->meta->title, sfs_time_millis(export->now).text);
	if (fd < 0 || write(fd, row.data, row.len) != (ssize_t)row.len || sfs_os.fdatasync(fd))
		sfs_export_warn(export, "the title could not be added to %s", path);
	sfs_close(fd);
	sfs_buf_release(&row);
	free(path);
}

int sfs_codex_export(struct sfs_export *export)
{
	const char *stand_in = sfs_export_stand_in(export);

	put_header(&export->out, export);
	if (stand_in) /* only the screen shows it */
		put_event(&export->out, "user_message", export->messages->items[0].time,
			  sfs_str(stand_in));
	SFS_EACH (message, export->messages)
		put_message(&export->out, export, message);

	const int err = sfs_export_write(export, new_path(export));

	if (!err && export->meta->title)
		add_title(export);
	return err;
}
