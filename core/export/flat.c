#include "core/export/flat.h"

#include <unistd.h>

#include "core/base/file.h"
#include "core/base/os.h"
#include "core/base/path.h"

void sfs_flat_open(struct sfs_buf *out, const struct sfs_message *message)
{
	sfs_json_printf(out, "{'role':%s,'content':%.*s,'tool_call_id':%s,'name':%s",
			sfs_role_name(message->role), SFS_STR_ARG(message->content),
			message->tool_call_id, message->tool_name);
}

void sfs_flat_put_calls(struct sfs_buf *out, const struct sfs_message *message,
			void (*put)(struct sfs_buf *out, const struct sfs_call *call, size_t index))
{
	if (!message->calls.count)
		return;
	sfs_json_printf(out, "'tool_calls':[");
	for (size_t i = 0; i < message->calls.count; i++)
		put(out, &message->calls.items[i], i);
	sfs_json_printf(out, "]");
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

int sfs_flat_write_folder(struct sfs_export *export, char *dir)
{
	char *details_path = sfs_path_join(dir, "meta.json");
	int err = sfs_file_write(details_path, sfs_buf_str(&export->details),
				 SFS_WRITE_DURABLE | SFS_WRITE_NEW);

	if (!err) {
		err = sfs_export_write(export, sfs_path_join(dir, "messages.jsonl"));
		if (err && !sfs_os.unlink(details_path))
			rmdir(dir);
	}
	free(details_path);
	free(dir);
	return err;
}
