#include "core/export/flat.h"

#include <unistd.h>

#include "core/base/file.h"
#include "core/base/json.h"
#include "core/base/os.h"
#include "core/base/path.h"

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
