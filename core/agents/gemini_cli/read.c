/*
 * Replays the log while keeping Gemini CLI's own list of messages. Whatever the log takes off the
 * end of that list becomes a branch; whatever it drops or masks further up stays as first recorded.
 */
#include "core/agents/gemini_cli/gemini_cli.h"

#include "core/agents/gemini_cli/parts.h"
#include "core/agents/gemini_cli/results.h"
#include "core/base/path.h"
#include "core/reader/records.h"
#include "core/reader/said.h"

#define SHELL_START "I ran the following shell command:\n```sh\n"
#define SHELL_MIDDLE "\n```\n\nThis produced the following result:"

struct entry {
	uint64_t key;	    /* hash of its own id */
	uint64_t signature; /* hash of its words, which finds it again under a new id */
	sfs_id before, id;  /* the tip before it, and its message if it made one */
	bool is_notice;	    /* never sent to the model, so never in a rewritten list */
	bool is_unwrapped;
};

struct reader {
	SFS_ARRAY(struct entry) list;
	struct sfs_map places;	/* an entry's key to its index, which may be stale */
	struct sfs_map results; /* the calls of the last reply that have their result */
	uint64_t project;	/* hash of `projectHash` */
	char *folder;		/* the project's, in tmp/ */
	const char *reply_type;
};

static struct entry *find_entry(const struct reader *reader, uint64_t key)
{
	const struct sfs_map_slot *slot = sfs_map_find(&reader->places, key);

	if (!slot || slot->number >= reader->list.count ||
	    reader->list.items[slot->number].key != key)
		return NULL;
	return &reader->list.items[slot->number];
}

static void push_entry(struct reader *reader, struct entry entry)
{
	sfs_map_insert(&reader->places, entry.key)->number = reader->list.count;
	SFS_PUSH(&reader->list, entry);
}

static struct entry describe_entry(const json_object *record, const struct sfs_message *own)
{
	const struct sfs_str id = sfs_json_str(record, "id");

	return (struct entry){ .key = id.len ? sfs_hash(0, id) : 0,
			       .signature = sfs_hash(sfs_hash_number(0, own->role),
						     sfs_buf_str(&own->content)),
			       .is_notice = own->role == SFS_SYSTEM };
}

/* The opening context lists the project's directory, and the header has its hash. */
static void note_directory(const struct reader *reader, struct sfs_meta *meta, struct sfs_str text)
{
	struct sfs_str line;

	while (!meta->cwd && sfs_str_split(&text, '\n', &line)) {
		line = sfs_str_trim(line);
		if (sfs_str_take(&line, "- ") && sfs_key(sfs_sha256(line).text) == reader->project)
			meta->cwd = sfs_strndup(line.data, line.len);
	}
}

/* A result is recorded in its call, and often again in the next message. */
static bool is_new_result(struct reader *reader, const struct sfs_message *result, bool in_call)
{
	const uint64_t name = sfs_hash(1, sfs_str(result->tool_name));

	if (in_call)
		sfs_map_mark(&reader->results, name);
	if (!result->tool_call_id)
		return in_call || !sfs_map_find(&reader->results, name);
	return sfs_map_mark(&reader->results, sfs_key(result->tool_call_id));
}

static void add_rest(struct reader *reader, struct sfs_conversation *conversation,
		     struct sfs_messages *made, uint64_t key, bool in_calls)
{
	for (size_t i = 1; i < made->count; i++) {
		struct sfs_message *message = &made->items[i];

		if (key)
			message->id = sfs_id_from_hash(sfs_hash_number(
				key, message->tool_call_id ? sfs_key(message->tool_call_id) : i));
		if (message->role == SFS_TOOL)
			sfs_gemini_cli_complete_result(message, conversation, reader->folder);
		if (sfs_conversation_span(conversation, message->id, conversation->tip))
			sfs_conversation_revise(conversation, message);
		else if (message->role != SFS_TOOL || is_new_result(reader, message, in_calls))
			sfs_conversation_append(conversation, message);
	}
}

static sfs_id append_own(struct sfs_conversation *conversation, struct sfs_message *own)
{
	const struct sfs_str text = sfs_buf_str(&own->content);
	struct sfs_typed_command shell = { .lead = "!", .outcome = text };

	if (own->role == SFS_USER && sfs_str_starts(text, SHELL_START))
		shell.words = sfs_str_between(text, SHELL_START, SHELL_MIDDLE);
	if (!shell.words.len)
		return sfs_conversation_append_unwrapped(conversation, own,
							 sfs_gemini_cli.wrappers);
	return sfs_conversation_append_command(conversation, own, &shell);
}

/* `retains` is negative unless the message is a summary. */
static void read_message(struct reader *reader, struct sfs_conversation *conversation,
			 const json_object *record, int64_t retains)
{
	struct sfs_messages made = { 0 };

	sfs_gemini_cli_convert(&made, record, reader->reply_type);

	struct sfs_message *own = &made.items[0];
	struct entry entry = describe_entry(record, own);
	struct entry *known = entry.key ? find_entry(reader, entry.key) : NULL;
	const bool is_reply = own->role == SFS_ASSISTANT;
	const size_t corrections = conversation->formers.count;

	if (own->role == SFS_SYSTEM && !sfs_json_is(record, "type", "info") &&
	    !sfs_json_is(record, "type", "warning") && !own->is_error)
		sfs_conversation_warn(conversation,
				      "a message of unknown type is shown as a notice");
	own->usage_key = sfs_usage_key_at(own->time, &own->usage);
	if (retains >= 0) {
		own->kind = SFS_COMPACTION;
		own->retains = (uint32_t)retains;
	}
	if (own->kind == SFS_INJECTED)
		note_directory(reader, &conversation->meta, sfs_buf_str(&own->content));
	if (known && known->id) {
		own->id = known->id;
		/* A prompt that comes again unchanged stays as it was unwrapped. */
		if (!known->is_unwrapped || known->signature != entry.signature)
			sfs_conversation_revise(conversation, own);
		known->signature = entry.signature;
	} else {
		entry.before = conversation->tip;
		if (is_reply) {
			sfs_map_release(&reader->results);
			sfs_conversation_choose_model(
				conversation, (struct sfs_model_choice){ .model = own->model },
				own->time);
		}
		own->id = sfs_native_id(sfs_json_str(record, "id"), 0);
		if (is_reply || !sfs_message_is_empty(own))
			entry.id = append_own(conversation, own);
		entry.is_unwrapped = conversation->formers.count > corrections;
		push_entry(reader, entry);
	}
	add_rest(reader, conversation, &made, entry.key, is_reply);
	sfs_messages_release(&made);
}

/* Takes the entry at `index`, and all after it, off the list. */
static void rewind_to(struct reader *reader, struct sfs_conversation *conversation, size_t index)
{
	if (index < reader->list.count) {
		conversation->tip = reader->list.items[index].before;
		reader->list.count = index;
	}
}

/* One message of a rewritten list. */
struct match {
	struct entry entry;
	bool is_old, is_summary;
};

/* Pairs messages with entries from the end backwards. Returns the index after the last paired. */
static size_t match_list(struct match *matches, const struct reader *reader,
			 const json_object *list)
{
	size_t limit = reader->list.count;
	size_t end = 0;

	for (size_t i = sfs_json_count(list); i--;) {
		struct sfs_messages made = { 0 };

		sfs_gemini_cli_convert(&made, sfs_json_at(list, i), reader->reply_type);

		const struct entry entry = describe_entry(sfs_json_at(list, i), &made.items[0]);
		const struct entry *old = entry.key ? find_entry(reader, entry.key) : NULL;

		for (size_t j = limit; reader->list.items && !old && j--;)
			if (reader->list.items[j].signature == entry.signature)
				old = &reader->list.items[j];
		if (old) {
			limit = (size_t)(old - reader->list.items);
			end = SFS_MAX(end, limit + 1);
			matches[i] = (struct match){ .entry = *old, .is_old = true };
			matches[i].entry.key = entry.key;
		} else {
			matches[i].is_summary =
				made.items[0].role == SFS_USER &&
				sfs_str_contains(sfs_buf_str(&made.items[0].content),
						 "</state_snapshot>");
		}
		sfs_messages_release(&made);
	}
	return end;
}

static uint32_t count_retained(const struct sfs_conversation *conversation,
			       const struct match *after, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (after[i].is_old && after[i].entry.id)
			return sfs_conversation_span(conversation, after[i].entry.id,
						     conversation->tip)
				       ? sfs_conversation_count_after(conversation,
								      after[i].entry.before)
				       : 0;
	return 0;
}

static void replace_list(struct reader *reader, struct sfs_conversation *conversation,
			 const json_object *list)
{
	const size_t count = sfs_json_count(list);
	struct match *matches = sfs_alloc((count + 1) * sizeof(*matches));
	size_t end = match_list(matches, reader, list);
	bool is_compaction = false;

	for (size_t i = 0; i < count; i++)
		is_compaction |= matches[i].is_summary;
	while (end < reader->list.count && reader->list.items[end].is_notice)
		end++;
	if (!is_compaction)
		rewind_to(reader, conversation, end);
	reader->list.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (matches[i].is_old)
			push_entry(reader, matches[i].entry);
		else if (matches[i].is_summary)
			read_message(reader, conversation, sfs_json_at(list, i),
				     count_retained(conversation, matches + i, count - i));
		else
			read_message(reader, conversation, sfs_json_at(list, i), -1);
	}
	free(matches);
}

static void merge_metadata(struct reader *reader, struct sfs_meta *meta, const json_object *fields)
{
	if (sfs_json_str(fields, "sessionId").len)
		sfs_set_string(&meta->id, sfs_json_text(fields, "sessionId"));
	if (sfs_json_text(fields, "projectHash"))
		reader->project = sfs_key(sfs_json_text(fields, "projectHash"));
	if (sfs_json_text(fields, "summary"))
		sfs_set_string(&meta->title, sfs_json_text(fields, "summary"));
	if (!meta->created)
		meta->created = sfs_json_time(fields, "startTime");
	meta->updated = SFS_MAX(meta->updated, sfs_json_time(fields, "lastUpdated"));
	meta->subagent |= sfs_json_is(fields, "kind", "subagent");
	sfs_export_read_origin(meta, fields);
	if (!meta->cwd)
		sfs_set_string(&meta->cwd, sfs_json_text(sfs_json_get(fields, "sesfs"), "cwd"));
}

/* A line that is no message has no type, but its first key tells what it does. */
static void pass_over(struct sfs_conversation *conversation, const json_object *record)
{
	const char *type = sfs_json_text(record, "type");

	sfs_conversation_pass_over(
		conversation, sfs_str(type ? type : sfs_json_key(sfs_json_first_member(record))),
		record, NULL);
}

static void read_record(void *state, struct sfs_conversation *conversation, json_object *record)
{
	struct reader *reader = state;
	const json_object *changes = sfs_json_get(record, "$set");

	if (sfs_json_text(record, "$rewindTo")) {
		const struct entry *entry =
			find_entry(reader, sfs_key(sfs_json_text(record, "$rewindTo")));

		rewind_to(reader, conversation, entry ? (size_t)(entry - reader->list.items) : 0);
	} else if (sfs_json_text(record, "id") || sfs_json_get(record, "content")) {
		read_message(reader, conversation, record, -1);
	} else if (changes) {
		merge_metadata(reader, &conversation->meta, changes);
		if (sfs_json_is_array(sfs_json_get(changes, "messages")))
			replace_list(reader, conversation, sfs_json_get(changes, "messages"));
	} else {
		if (!sfs_json_get(record, "sessionId") && !sfs_json_get(record, "messages") &&
		    !sfs_json_get(record, "history") && sfs_json_first_member(record))
			pass_over(conversation, record);
		merge_metadata(reader, &conversation->meta, record);
		SFS_JSON_EACH (message, sfs_json_get(record, "messages"))
			read_message(reader, conversation, message, -1);
	}
}

static void release_reader(void *state)
{
	struct reader *reader = state;

	free(reader->list.items);
	free(reader->folder);
	sfs_map_release(&reader->places);
	sfs_map_release(&reader->results);
}

/* A checkpoint has a tag, but no id. */
static void name_checkpoint(struct sfs_meta *meta, const char *path)
{
	struct sfs_str tag = sfs_str(sfs_path_name(path));
	char *folder = sfs_path_parent(path);

	if (sfs_str_take(&tag, "checkpoint-") && sfs_str_take_end(&tag, ".json") && !meta->id) {
		meta->title = sfs_strndup(tag.data, tag.len);
		meta->id = sfs_sprintf(
			"checkpoint-%s",
			sfs_hex(sfs_hash(sfs_key(sfs_path_name(folder)), tag), 16).text);
	}
	free(folder);
}

static int read_document(struct sfs_conversation *conversation, const struct sfs_source *source,
			 const char *reply_type)
{
	json_object *document;
	const int err = sfs_conversation_load(&document, conversation, source->path);

	if (err)
		return err;

	struct reader reader = { .folder = sfs_gemini_cli_project(source),
				 .reply_type = reply_type };
	const json_object *history =
		sfs_json_is_array(document) ? document : sfs_json_get(document, "history");

	if (!history && !sfs_json_is_array(sfs_json_get(document, "messages")))
		sfs_conversation_warn(conversation, "the session has no \"messages\"");
	name_checkpoint(&conversation->meta, source->path);
	read_record(&reader, conversation, document);
	SFS_JSON_EACH (message, history)
		read_message(&reader, conversation, message, -1);
	release_reader(&reader);
	json_object_put(document);
	return 0;
}

/* Gemini CLI also takes one indented object under the name of a log. */
static bool is_document(const struct sfs_source *source)
{
	struct sfs_buf start = { 0 };
	struct sfs_input file;

	if (sfs_str_ends(sfs_str(source->path), ".json"))
		return true;
	if (!sfs_files_open(&file, source->files, source->path))
		file.read(file.state, &start, 0, 2);

	const bool is_indented =
		sfs_str_is(sfs_buf_str(&start), "{\n") || sfs_str_is(sfs_buf_str(&start), "{\r");

	sfs_input_close(&file);
	sfs_buf_release(&start);
	return is_indented;
}

static int read_log(struct sfs_conversation *conversation, const struct sfs_source *source,
		    const char *reply_type)
{
	static const struct sfs_record_reader records = {
		.state_size = sizeof(struct reader),
		.record = read_record,
		.release = release_reader,
		.title_marks = { "\"summary\":" },
	};
	struct reader *reader = sfs_records_state(conversation, &records);

	reader->reply_type = reply_type;
	if (!reader->folder)
		reader->folder = sfs_gemini_cli_project(source);
	return sfs_records_follow(conversation, source->path, &records);
}

int sfs_gemini_cli_read(struct sfs_conversation *conversation, const struct sfs_source *source,
			const char *reply_type)
{
	struct sfs_meta *meta = &conversation->meta;
	char *dir = sfs_path_parent(source->path);

	if (!meta->cwd)
		meta->cwd = sfs_gemini_cli_directory(source);

	const int err = !sfs_records_resumed(conversation) && is_document(source)
				? read_document(conversation, source, reply_type)
				: read_log(conversation, source, reply_type);

	if (meta->subagent && !sfs_same(sfs_path_name(dir), "chats"))
		sfs_set_string(&meta->parent, sfs_path_name(dir));
	free(dir);
	return err;
}
