/* Puts a thread together from its own file, those it starts from, and those it left behind. */
#include "core/agents/codex/codex.h"

#include "core/agents/codex/stream.h"
#include "core/base/error.h"
#include "core/message/name.h"
#include "core/reader/records.h"

enum {
	HEADER_START_MAX = 1024 /* bytes of blank or damaged lines before a header */
};

struct reader {
	struct sfs_codex_stream stream;
	uint64_t end_ordinal; /* records from here on are not wanted; 0 for no limit */
};

/* The part of another file that a thread starts with. */
struct base {
	char *path;
	uint64_t end_offset, end_ordinal;
};

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct reader *reader = state;
	const json_object *payload = sfs_json_get(record, "payload");
	const uint64_t ordinal = sfs_json_amount(record, "ordinal");
	const struct sfs_str type = sfs_json_str(record, "type");

	if (reader->end_ordinal && ordinal >= reader->end_ordinal)
		return;
	if (sfs_json_get(record, "ordinal") && ordinal < reader->stream.first_ordinal &&
	    !sfs_str_is(type, "session_meta"))
		return;
	reader->stream.conversation = conversation;
	reader->stream.time = sfs_json_time(record, "timestamp");
	if (payload)
		sfs_codex_stream_take(&reader->stream, type, payload);
	else if (sfs_str_is(type, "response_item"))
		sfs_conversation_damage(conversation, "a response item has no payload");
	else
		sfs_codex_stream_take(&reader->stream, SFS_STR("response_item"), record);
}

static void pause_reader(void *state, SFS_UNUSED struct sfs_conversation *conversation)
{
	sfs_codex_stream_flush(&((struct reader *)state)->stream);
}

static void release_reader(void *state)
{
	sfs_codex_stream_release(&((struct reader *)state)->stream);
}

static const struct sfs_record_reader records = {
	.state_size = sizeof(struct reader),
	.record = read_record,
	.pause = pause_reader,
	.release = release_reader,
};

static void take_header(void *state, SFS_UNUSED struct sfs_conversation *conversation,
			json_object *record)
{
	json_object **header = state;

	if (!*header && sfs_json_is(record, "type", "session_meta"))
		*header = json_object_get(sfs_json_get(record, "payload"));
	else if (!*header && !sfs_json_get(record, "type") && sfs_json_get(record, "id"))
		*header = json_object_get(record);
}

/* Only a file's first header is its own. NULL if it has none; the caller releases it. */
static json_object *load_header(const struct sfs_files *files, const char *path)
{
	static const struct sfs_record_reader headers = { .record = take_header };
	struct sfs_conversation *ignored = sfs_conversation_new(NULL, NULL);
	json_object *header = NULL;

	ignored->files = files;
	sfs_records_read(ignored, path, HEADER_START_MAX, &headers, &header);
	sfs_conversation_free(ignored);
	return header;
}

bool sfs_codex_is_bare(const char *path)
{
	json_object *header = load_header(NULL, path);
	const bool is_bare = header && !sfs_json_get(header, "cwd");

	json_object_put(header);
	return is_bare;
}

const char *sfs_codex_spawner_of(const json_object *header)
{
	const json_object *spawn = sfs_json_get(
		sfs_json_get(sfs_json_get(header, "source"), "subagent"), "thread_spawn");
	const char *parent = sfs_json_text(spawn, "parent_thread_id");

	return parent ? parent : sfs_json_text(header, "parent_thread_id");
}

static void describe(struct sfs_meta *meta, const json_object *header)
{
	const json_object *git = sfs_json_get(header, "git");
	const json_object *subagent = sfs_json_get(sfs_json_get(header, "source"), "subagent");
	const char *parent = sfs_codex_spawner_of(header);

	if (sfs_json_str(header, "id").len)
		sfs_set_string(&meta->id, sfs_json_text(header, "id"));
	meta->created = sfs_json_time(header, "timestamp");
	meta->subagent = subagent || parent;
	sfs_set_string(&meta->parent, parent ? parent : sfs_json_text(header, "forked_from_id"));
	if (!sfs_json_is(header, "session_id", meta->id))
		sfs_set_string(&meta->root, sfs_json_text(header, "session_id"));
	sfs_set_string(&meta->cwd, sfs_json_text(header, "cwd"));
	sfs_set_string(&meta->provider, sfs_json_text(header, "model_provider"));
	sfs_set_string(&meta->git_branch, sfs_json_text(git, "branch"));
	sfs_set_string(&meta->git_commit, sfs_json_text(git, "commit_hash"));
	sfs_export_read_origin(meta, header);
}

/* Reads the history that `header` takes from other files, the oldest first. */
static void read_bases(struct reader *reader, struct sfs_conversation *conversation,
		       const struct sfs_source *source, json_object *header)
{
	SFS_ARRAY(struct base) bases = { 0 };
	struct sfs_map met = { 0 };

	for (header = json_object_get(header); sfs_json_get(header, "history_base");) {
		const json_object *link = sfs_json_get(header, "history_base");
		const char *rollout = sfs_json_as_text(sfs_json_get(link, "thread_id"));
		const struct base base = {
			sfs_map_mark(&met, sfs_key(rollout))
				? sfs_codex_find_rollout(source, rollout)
				: NULL,
			sfs_json_amount(link, "end_byte_offset"),
			sfs_json_amount(link, "end_ordinal_exclusive"),
		};

		json_object_put(header);
		header = base.path ? load_header(source->files, base.path) : NULL;
		if (base.path)
			SFS_PUSH(&bases, base);
		else
			sfs_conversation_damage(conversation,
						"the rollout that this one starts from is missing");
	}
	json_object_put(header);
	while (bases.count) {
		const struct base base = bases.items[--bases.count];
		/* Ordinals can repeat, so the offset decides where there is one. */
		const uint64_t end = base.end_offset ? base.end_offset : UINT64_MAX;

		reader->end_ordinal = base.end_offset ? 0 : SFS_MAX(base.end_ordinal, 1);

		const int err = sfs_records_read(conversation, base.path, end, &records, reader);

		if (err)
			sfs_conversation_damage(conversation, sfs_error_text(err));
		sfs_strings_add_once(&conversation->borrowed, base.path);
		free(base.path);
	}
	reader->end_ordinal = 0;
	sfs_map_release(&met);
	free(bases.items);
}

static void begin_rollout(struct reader *reader, struct sfs_conversation *conversation,
			  const struct sfs_source *source, const char *path, json_object *header)
{
	conversation->tip = 0;
	sfs_conversation_at(conversation, path, 1);
	reader->stream.first_ordinal = sfs_json_amount(header, "subagent_history_start_ordinal");
	if (!reader->stream.first_ordinal)
		read_bases(reader, conversation, source, header);
}

/* What it shares with the live rollout gets the same ids, so the rest becomes a branch. */
static void read_reverted(struct sfs_conversation *conversation, const struct sfs_source *source,
			  const char *path)
{
	struct reader reader = { 0 };
	json_object *header = load_header(source->files, path);

	begin_rollout(&reader, conversation, source, path, header);

	const int err = sfs_records_read(conversation, path, UINT64_MAX, &records, &reader);

	if (err)
		sfs_conversation_warn(conversation, sfs_error_text(err));
	release_reader(&reader);
	json_object_put(header);
}

static int read_first_generation(struct sfs_conversation *conversation, const char *path)
{
	struct reader reader = { 0 };
	json_object *document;
	const int err = sfs_conversation_load(&document, conversation, path);

	if (err)
		return err;
	describe(&conversation->meta, sfs_json_get(document, "session"));
	if (!sfs_json_is_array(sfs_json_get(document, "items")))
		sfs_conversation_warn(conversation, "the session has no \"items\"");
	SFS_JSON_EACH (item, sfs_json_get(document, "items"))
		read_record(&reader, conversation, item);
	pause_reader(&reader, conversation);
	release_reader(&reader);
	json_object_put(document);
	return 0;
}

static int read_rollouts(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	struct reader *reader = sfs_records_state(conversation, &records);

	/* A file can be met before its header is whole. */
	if (!sfs_records_resumed(conversation) || !conversation->items.count) {
		json_object *header = load_header(source->files, source->path);

		describe(&conversation->meta, header);
		for (size_t i = source->side_files.count; i-- && !conversation->peek;)
			read_reverted(conversation, source, source->side_files.items[i]);
		begin_rollout(reader, conversation, source, source->path, header);
		json_object_put(header);
	}
	return sfs_records_follow(conversation, source->path, &records);
}

int sfs_codex_read(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	const struct sfs_str thread = sfs_codex_thread_of(source->path);

	if (!conversation->meta.id)
		conversation->meta.id = sfs_strndup(thread.data, thread.len);

	const int err = sfs_str_ends(sfs_str(source->path), ".json")
				? read_first_generation(conversation, source->path)
				: read_rollouts(conversation, source);

	if (!err && source->index_entry) {
		struct sfs_str last = sfs_str(source->index_entry);
		struct sfs_str first = { 0 };

		sfs_str_split(&last, '\n', &first);
		free(conversation->meta.title);
		conversation->meta.title = first.len ? sfs_strndup(first.data, first.len) : NULL;
		sfs_meta_note_title(&conversation->meta);
		if (last.len)
			sfs_set_string(&conversation->meta.title, last.data);
	}
	return err;
}
