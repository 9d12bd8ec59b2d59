/* Replays the log, or takes the document that holds its outcome. */
#include "core/agents/gemini_cli/gemini_cli.h"

#include "core/agents/gemini_cli/parts.h"
#include "core/agents/gemini_cli/private.h"
#include "core/agents/gemini_cli/results.h"
#include "core/base/path.h"
#include "core/reader/records.h"
#include "core/reader/said.h"

#define SHELL_START "I ran the following shell command:\n```sh\n"
#define SHELL_MIDDLE "\n```\n\nThis produced the following result:"

/* The opening context lists the project's directory, and the header has its hash. */
static void note_directory(const struct sfs_gemini_reader *reader, struct sfs_meta *meta,
			   struct sfs_str text)
{
	struct sfs_str line;

	while (!meta->cwd && sfs_str_split(&text, '\n', &line)) {
		line = sfs_str_trim(line);
		if (sfs_str_take(&line, "- ") && sfs_key(sfs_sha256(line).text) == reader->project)
			meta->cwd = sfs_strndup(line.data, line.len);
	}
}

/* A result is recorded in its call, and often again in the next message. */
static bool is_new_result(struct sfs_gemini_reader *reader, const struct sfs_message *result,
			  bool in_call)
{
	const uint64_t name = sfs_hash(1, sfs_str(result->tool_name));

	if (in_call)
		sfs_map_mark(&reader->results, name);
	if (!result->tool_call_id)
		return in_call || !sfs_map_find(&reader->results, name);
	return sfs_map_mark(&reader->results, sfs_key(result->tool_call_id));
}

static void add_rest(struct sfs_gemini_reader *reader, struct sfs_conversation *conversation,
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

/* On resuming, Gemini CLI copies the results that are only in the reply ID to a message
 * ID_response. */
static bool lists_copied_results(struct sfs_gemini_reader *reader,
				 const struct sfs_conversation *conversation,
				 const json_object *record, struct sfs_gemini_entry entry)
{
	struct sfs_str id = sfs_json_str(record, "id");
	const struct sfs_gemini_entry *reply = sfs_str_take_end(&id, "_response")
						       ? sfs_gemini_find(reader, sfs_hash(0, id))
						       : NULL;

	if (!reply)
		return false;
	entry.before = reply + 1 < reader->list.items + reader->list.count ? reply[1].before
									   : conversation->tip;
	sfs_gemini_push(reader, entry);
	return true;
}

/* `made` is what the record converts to. */
static void add_messages(struct sfs_gemini_reader *reader, struct sfs_conversation *conversation,
			 const json_object *record, struct sfs_messages *made, int64_t retains)
{
	struct sfs_message *own = &made->items[0];
	struct sfs_gemini_entry entry = sfs_gemini_describe(record, own);
	struct sfs_gemini_entry *known = sfs_gemini_find(reader, entry.key);
	const bool is_reply = own->role == SFS_ASSISTANT;
	const size_t corrections = conversation->formers.count;

	if (!known && lists_copied_results(reader, conversation, record, entry))
		return;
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
		sfs_gemini_push(reader, entry);
	}
	add_rest(reader, conversation, made, entry.key, is_reply);
}

void sfs_gemini_read_message(struct sfs_gemini_reader *reader,
			     struct sfs_conversation *conversation, const json_object *record,
			     int64_t retains)
{
	struct sfs_messages made = { 0 };

	sfs_gemini_cli_convert(&made, record, reader->reply_type);
	add_messages(reader, conversation, record, &made, retains);
	sfs_messages_release(&made);
}

static void read_or_hold(struct sfs_gemini_reader *reader, struct sfs_conversation *conversation,
			 json_object *record)
{
	struct sfs_messages made = { 0 };

	sfs_gemini_cli_convert(&made, record, reader->reply_type);
	if (!sfs_gemini_hold(reader, record, &made.items[0])) {
		sfs_gemini_read_held(reader, conversation);
		add_messages(reader, conversation, record, &made, -1);
	}
	sfs_messages_release(&made);
}

static void merge_metadata(struct sfs_gemini_reader *reader, struct sfs_meta *meta,
			   const json_object *fields)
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
	struct sfs_gemini_reader *reader = state;
	const json_object *changes = sfs_json_get(record, "$set");

	if (sfs_json_text(record, "$rewindTo")) {
		sfs_gemini_read_held(reader, conversation);

		const struct sfs_gemini_entry *entry =
			sfs_gemini_find(reader, sfs_key(sfs_json_text(record, "$rewindTo")));

		sfs_gemini_rewind(reader, conversation,
				  entry ? (size_t)(entry - reader->list.items) : 0);
	} else if (sfs_json_get(record, "$patch")) {
		sfs_gemini_patch_list(reader, conversation, sfs_json_get(record, "$patch"));
	} else if (sfs_json_text(record, "id") || sfs_json_get(record, "content")) {
		read_or_hold(reader, conversation, record);
	} else if (changes) {
		merge_metadata(reader, &conversation->meta, changes);
		if (sfs_json_is_array(sfs_json_get(changes, "messages"))) {
			sfs_gemini_read_held(reader, conversation);
			sfs_gemini_replace_list(reader, conversation,
						sfs_json_get(changes, "messages"));
		}
	} else {
		sfs_gemini_read_held(reader, conversation);
		if (!sfs_json_get(record, "sessionId") && !sfs_json_get(record, "messages") &&
		    !sfs_json_get(record, "history") && sfs_json_first_member(record))
			pass_over(conversation, record);
		merge_metadata(reader, &conversation->meta, record);
		SFS_JSON_EACH (message, sfs_json_get(record, "messages"))
			sfs_gemini_read_message(reader, conversation, message, -1);
	}
}

static void pause_reading(void *state, struct sfs_conversation *conversation)
{
	struct sfs_gemini_reader *reader = state;

	reader->has_guessed = reader->held.count;
	sfs_gemini_read_held(reader, conversation);
}

static void release_reader(void *state)
{
	struct sfs_gemini_reader *reader = state;

	sfs_gemini_drop_held(reader);
	free(reader->held.items);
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

	struct sfs_gemini_reader reader = { .folder = sfs_gemini_cli_project(source),
					    .reply_type = reply_type };
	const json_object *history =
		sfs_json_is_array(document) ? document : sfs_json_get(document, "history");

	if (!history && !sfs_json_is_array(sfs_json_get(document, "messages")))
		sfs_conversation_warn(conversation, "the session has no \"messages\"");
	name_checkpoint(&conversation->meta, source->path);
	read_record(&reader, conversation, document);
	SFS_JSON_EACH (message, history)
		sfs_gemini_read_message(&reader, conversation, message, -1);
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
		.state_size = sizeof(struct sfs_gemini_reader),
		.record = read_record,
		.pause = pause_reading,
		.release = release_reader,
		.title_marks = { "\"summary\":" },
	};
	struct sfs_gemini_reader *reader = sfs_records_state(conversation, &records);

	if (reader->has_guessed)
		return -ESTALE;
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
