/* The unified store: a snapshot of the interface's entries, and a journal of changes. */
#include "core/agents/vibe/vibe.h"

#define ZLIB_CONST
#include <zlib.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/message/message_json.h"
#include "core/reader/records.h"

#define STORE_FORMAT "mistral.vibe.unified-session-store/v1"

enum {
	GZIP_WINDOW = 16 + MAX_WBITS,
	INFLATE_STEP = 64 * 1024,
};

struct history {
	json_object *entries; /* an array, always */
	uint64_t first_sequence;
};

static int gunzip(struct sfs_buf *bytes)
{
	z_stream stream = { .next_in = (const Bytef *)bytes->data, .avail_in = (uInt)bytes->len };
	struct sfs_buf plain = { 0 };
	int result = inflateInit2(&stream, GZIP_WINDOW);

	while (result == Z_OK && plain.len <= SFS_RECORD_MAX) {
		stream.next_out = (Bytef *)sfs_buf_reserve(&plain, INFLATE_STEP);
		stream.avail_out = INFLATE_STEP;
		result = inflate(&stream, Z_NO_FLUSH);
		sfs_buf_set_len(&plain, plain.len + INFLATE_STEP - stream.avail_out);
	}
	inflateEnd(&stream);
	sfs_buf_release(bytes);
	*bytes = plain;
	return result == Z_STREAM_END ? 0
				      : sfs_fail(EINVAL, "its gzip data is damaged or too long");
}

/* Loads a document of the session in `dir`, and frees `path`. */
static int load(json_object **out, struct sfs_conversation *conversation, const char *dir,
		char *path)
{
	struct sfs_buf bytes = { 0 };
	int err = sfs_files_read_within(&bytes, conversation->files, dir, path);

	*out = NULL;
	sfs_conversation_at(conversation, path, 0);
	if (!err) {
		if (sfs_str_starts(sfs_buf_str(&bytes), "\x1f\x8b"))
			err = gunzip(&bytes);
		if (!err)
			err = sfs_conversation_parse(out, conversation, sfs_buf_str(&bytes));
		if (err)
			sfs_fail_within(err, "%s", path);
	}
	sfs_buf_release(&bytes);
	free(path);
	return err;
}

static void add_entries(struct history *history, const json_object *entries)
{
	SFS_JSON_EACH (entry, entries)
		sfs_json_push(history->entries, json_object_get(entry));
}

static void set_entries(struct history *history, const json_object *entries)
{
	json_object_put(history->entries);
	history->entries = json_object_new_array();
	add_entries(history, entries);
}

static const json_object *snapshot_entries(const json_object *holder)
{
	return sfs_json_get(sfs_json_get(sfs_json_get(holder, "snapshot"), "history"), "entries");
}

static int add_chunk(struct history *history, struct sfs_conversation *conversation,
		     const char *dir, const json_object *chunk)
{
	const char *name =
		sfs_json_as_text(sfs_json_is_object(chunk) ? sfs_json_get(chunk, "sha256") : chunk);
	json_object *entries;
	int err = load(&entries, conversation, dir, sfs_sprintf("%s/chunks/%s.json", dir, name));

	if (err == -ENOENT)
		err = load(&entries, conversation, dir,
			   sfs_sprintf("%s/chunks/%s.json.gz", dir, name));
	add_entries(history, entries);
	json_object_put(entries);
	return err;
}

static void apply(struct history *history, const json_object *change)
{
	json_object *entry = sfs_json_get(change, "entry");
	const bool removes = sfs_json_is(change, "op", "remove_entry");

	if (sfs_json_is(change, "op", "set_history_entries"))
		set_entries(history, sfs_json_get(change, "entries"));
	if (entry && sfs_json_is(change, "op", "append_entry"))
		sfs_json_push(history->entries, json_object_get(entry));
	if (!removes && !(entry && sfs_json_is(change, "op", "replace_entry")))
		return;
	for (size_t i = sfs_json_count(history->entries); i--;) {
		if (!sfs_json_is(sfs_json_at(history->entries, i), "id",
				 sfs_json_text(change, "id")))
			continue;
		if (removes)
			json_object_array_del_idx(history->entries, i, 1);
		else
			json_object_array_put_idx(history->entries, i, json_object_get(entry));
		return;
	}
}

static void replay(void *state, SFS_UNUSED struct sfs_conversation *conversation,
		   json_object *record)
{
	struct history *history = state;
	const json_object *payload = sfs_json_get(record, "payload");

	if (sfs_json_get(record, "sequence") &&
	    sfs_json_amount(record, "sequence") < history->first_sequence)
		return;
	if (sfs_json_is(record, "type", "projection_advanced") && snapshot_entries(payload))
		set_entries(history, snapshot_entries(payload));
	if (sfs_json_is(record, "type", "projection_delta"))
		SFS_JSON_EACH (change, sfs_json_get(payload, "delta"))
			apply(history, change);
}

static int replay_journal(struct history *history, struct sfs_conversation *conversation,
			  const char *dir, const json_object *segment)
{
	static const struct sfs_record_reader journal = { .record = replay };
	const char *name = sfs_path_name(sfs_json_as_text(sfs_json_get(segment, "path")));
	char *path = sfs_sprintf("%s/journal/%s", dir, name);
	int err = 0;

	history->first_sequence = sfs_json_amount(segment, "first_sequence");
	if (sfs_files_have(conversation->files, path))
		err = sfs_records_read(conversation, path, UINT64_MAX, &journal, history);
	free(path);
	return err;
}

static int load_generation(struct history *history, struct sfs_conversation *conversation,
			   const char *dir, const char *generation)
{
	json_object *manifest;
	json_object *snapshot = NULL;
	int err = load(&manifest, conversation, dir,
		       sfs_sprintf("%s/generations/%s/manifest.json", dir, generation));
	const json_object *projection = sfs_json_get(manifest, "projection_state");
	const json_object *chunks = sfs_json_get(projection, "chunks");

	if (!err && !sfs_json_count(chunks))
		err = load(&snapshot, conversation, dir,
			   sfs_sprintf("%s/generations/%s/%s", dir, generation,
				       sfs_json_as_text(sfs_json_get(projection, "path"))));
	set_entries(history, snapshot_entries(snapshot));
	SFS_JSON_EACH (chunk, chunks)
		err = err ? err : add_chunk(history, conversation, dir, chunk);
	if (!err)
		err = replay_journal(history, conversation, dir,
				     sfs_json_get(manifest, "recovery_journal_segment"));
	json_object_put(snapshot);
	json_object_put(manifest);
	return err;
}

static int load_current(struct history *history, struct sfs_conversation *conversation,
			const char *path)
{
	char *dir = sfs_path_parent(path);
	json_object *current;
	int err = sfs_conversation_load(&current, conversation, path);

	if (!err && !(sfs_json_is(current, "store_format", STORE_FORMAT) &&
		      sfs_json_text(current, "generation")))
		err = sfs_fail(ENOTSUP, "%s: this is not a " STORE_FORMAT, path);
	if (!err)
		err = load_generation(history, conversation, dir,
				      sfs_json_text(current, "generation"));
	json_object_put(current);
	free(dir);
	return err;
}

/* The messages so far, and reasoning that waits for the reply it belongs to. */
struct builder {
	struct sfs_conversation *conversation;
	const struct sfs_source *source;
	struct sfs_message reply;
};

static void flush_reply(struct builder *builder)
{
	if (!sfs_message_is_empty(&builder->reply))
		sfs_conversation_append(builder->conversation, &builder->reply);
	sfs_message_release(&builder->reply);
}

static struct sfs_message *open_message(struct builder *builder, const json_object *entry,
					enum sfs_role role)
{
	struct sfs_message *message = &builder->reply;

	if (role != SFS_ASSISTANT)
		flush_reply(builder);
	if (sfs_message_is_empty(message)) {
		message->id = sfs_native_id(sfs_json_str(entry, "id"), role == SFS_TOOL);
		message->time = sfs_json_time(entry, role == SFS_TOOL ? "updatedAt" : "createdAt");
		message->role = role;
	}
	return message;
}

static void read_message(struct builder *builder, const json_object *entry)
{
	const bool is_reply = sfs_json_is(entry, "role", "assistant");
	const bool is_prompt = sfs_json_is(entry, "role", "user");
	struct sfs_message *message = open_message(builder, entry,
						   is_reply    ? SFS_ASSISTANT
						   : is_prompt ? SFS_USER
							       : SFS_SYSTEM);
	const json_object *content = sfs_json_get(entry, "content");

	message->kind = is_reply || is_prompt ? SFS_PLAIN : SFS_INJECTED;
	sfs_add_paragraph(&message->content, sfs_json_as_str(content));
	SFS_JSON_EACH (block, content) {
		const json_object *resource = sfs_json_get(block, "resource");

		if (sfs_json_is(block, "type", "image"))
			sfs_vibe_add_image(message, builder->source,
					   sfs_json_get(block, "attachment"));
		else
			sfs_message_add_blocks(message, resource ? resource : block, NULL);
	}
	flush_reply(builder);
}

/* An effect is a call and, once it has ended, its result. */
static void read_effect(struct builder *builder, const json_object *entry)
{
	const json_object *detail = sfs_json_get(entry, "detail");
	const json_object *state = sfs_json_get(entry, "state");
	const json_object *output = sfs_json_get(state, "output");
	const bool failed = sfs_json_is(state, "status", "failed") ||
			    sfs_json_is(state, "status", "cancelled") ||
			    sfs_json_is(state, "status", "skipped");

	sfs_message_add_call(open_message(builder, entry, SFS_ASSISTANT),
			     sfs_json_text(entry, "id"), sfs_json_text(detail, "toolName"),
			     sfs_json_get(detail, "input"));
	flush_reply(builder);
	if (!failed && !sfs_json_is(state, "status", "completed"))
		return;

	struct sfs_message *result = open_message(builder, entry, SFS_TOOL);

	result->is_error = failed;
	sfs_set_string(&result->tool_call_id, sfs_json_text(entry, "id"));
	sfs_add_paragraph(&result->content, sfs_json_str(state, "outputText"));
	if (!result->content.len)
		sfs_message_add_blocks(result, output, NULL);
	sfs_add_paragraph(&result->content, sfs_json_str(sfs_json_get(state, "error"), "message"));
	sfs_add_paragraph(&result->content, sfs_json_str(state, "reason"));
	if (sfs_str_ends(sfs_json_str(detail, "toolName"), "ask_user_question"))
		SFS_JSON_EACH (answer, sfs_json_get(output, "answers"))
			sfs_add_paragraph(&result->said, sfs_json_str(answer, "answer"));
	sfs_conversation_append(builder->conversation, result);
}

static void read_entry(struct builder *builder, const json_object *entry)
{
	static const char *const left_out[] = { "notice", "callback", "checkpoint", NULL };

	if (sfs_json_is(entry, "type", "message")) {
		read_message(builder, entry);
	} else if (sfs_json_is(entry, "type", "effect")) {
		read_effect(builder, entry);
	} else if (sfs_json_is(entry, "type", "reasoning")) {
		struct sfs_buf *reasoning = &open_message(builder, entry, SFS_ASSISTANT)->reasoning;
		const json_object *summary =
			sfs_json_str(entry, "text").len ? NULL : sfs_json_get(entry, "summary");

		sfs_add_paragraph(reasoning, sfs_json_str(entry, "text"));
		sfs_add_paragraph(reasoning, sfs_json_as_str(summary));
		SFS_JSON_EACH (line, summary)
			sfs_add_paragraph(reasoning, sfs_json_as_str(line));
	} else if (sfs_json_is(entry, "type", "checkpoint") &&
		   sfs_json_is(entry, "kind", "compaction")) {
		struct sfs_message *summary = open_message(builder, entry, SFS_SYSTEM);

		summary->kind = SFS_COMPACTION;
		sfs_add_paragraph(&summary->content, sfs_json_str(entry, "message"));
		sfs_add_paragraph(&summary->content,
				  sfs_json_str(sfs_json_get(entry, "details"), "summary"));
		sfs_conversation_append(builder->conversation, summary);
	} else {
		sfs_conversation_pass_over(builder->conversation, sfs_json_str(entry, "type"),
					   entry, left_out);
	}
}

int sfs_vibe_read_unified(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct builder builder = { .conversation = conversation, .source = source };
	struct history history = { 0 };
	int err = load_current(&history, conversation, source->path);

	/* Vibe keeps two generations, so the one that CURRENT named can be gone by now. */
	if (err == -ENOENT)
		err = load_current(&history, conversation, source->path);
	if (!err) {
		SFS_JSON_EACH (entry, history.entries)
			read_entry(&builder, entry);
		flush_reply(&builder);
	}
	json_object_put(history.entries);
	return err;
}
