/*
 * Kimi CLI's context.jsonl: the model's context in OpenAI's shape, without times. A compaction or a
 * clearing renames it to context_N.jsonl, counting from 1, and starts anew.
 */
#include "core/agents/kimi/parts.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/reader/records.h"

#define SUMMARY_MARK "<system>Previous context has been compacted"
#define SUMMARY_OFFSET_MAX SFS_MIB /* only the system prompt stands before it */

static const char *const left_out[] = { "_system_prompt", "_checkpoint", "_usage", NULL };

static bool is_summary(const json_object *record)
{
	const json_object *content = sfs_json_get(record, "content");

	return sfs_str_starts(sfs_json_is_string(content)
				      ? sfs_json_as_str(content)
				      : sfs_json_str(sfs_json_at(content, 0), "text"),
			      SUMMARY_MARK);
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	const struct sfs_source *const *source = state;
	const struct sfs_str role = sfs_json_str(record, "role");
	struct sfs_message message = { 0 };

	if (!role.len) {
		sfs_conversation_damage(conversation, "a message has no role");
	} else if (!sfs_role_parse(role, &message.role) || message.role == SFS_STATE) {
		sfs_conversation_pass_over(conversation, role, record, left_out);
	} else if (message.role != SFS_TOOL && is_summary(record)) {
		sfs_kimi_append_flat(conversation, *source,
				     (struct sfs_message){ .kind = SFS_COMPACTION }, record);
	} else if (message.role == SFS_USER) {
		struct sfs_prompt prompt = sfs_prompt_new(conversation, true);

		sfs_kimi_add_to_prompt(&prompt, *source, sfs_json_get(record, "content"));
		sfs_prompt_append(conversation, &prompt);
	} else {
		message.kind = message.role == SFS_SYSTEM ? SFS_INJECTED : SFS_PLAIN;
		sfs_kimi_append_flat(conversation, *source, message, record);
	}
}

static int read_file(struct sfs_conversation *conversation, const struct sfs_source *source,
		     const char *name, uint64_t end)
{
	static const struct sfs_record_reader records = { .record = read_record };
	char *path = sfs_path_beside(source->path, name);
	const int err = sfs_records_read(conversation, path, end, &records, (void *)&source);

	free(path);
	return err;
}

int sfs_kimi_read_context(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	const int err = read_file(conversation, source, SFS_KIMI_CONTEXT, UINT64_MAX);

	return err == -ENOENT && sfs_files_have(source->files, source->path) ? 0 : err;
}

/* Adds the summary that opens the file `name`, unless it is the last one again. */
static int take_summary(struct sfs_buf *out, struct sfs_kimi_summaries *summaries,
			const struct sfs_source *source, const char *name)
{
	struct sfs_conversation *context = sfs_conversation_new(NULL, NULL);
	struct sfs_message first = { 0 };

	context->files = source->files;

	const int err = read_file(context, source, name, SUMMARY_OFFSET_MAX);
	const struct sfs_item *item = context->items.count ? context->items.items : NULL;

	if (item && item->kind == SFS_COMPACTION && item->fingerprint != summaries->last &&
	    sfs_conversation_get(&first, context, item->id)) {
		summaries->last = item->fingerprint;
		sfs_buf_add_str(out, sfs_buf_str(&first.content));
	}
	sfs_message_release(&first);
	sfs_conversation_free(context);
	return err;
}

void sfs_kimi_next_summary(struct sfs_buf *out, struct sfs_kimi_summaries *summaries,
			   const struct sfs_source *source)
{
	for (int err = 0; !err && !out->len;) {
		char *name = sfs_sprintf("context_%u.jsonl", summaries->files_read + 1);

		err = take_summary(out, summaries, source, name);
		summaries->files_read += !err;
		free(name);
	}
	if (!out->len)
		take_summary(out, summaries, source, SFS_KIMI_CONTEXT);
}
