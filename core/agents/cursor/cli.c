/*
 * A chat of the CLI: blobs that are named by their hash. The root is protobuf, and lists the
 * messages now in context and the archives of those that summaries replaced. Messages are JSON.
 */
#include "core/agents/cursor/cursor.h"
#include "core/base/error.h"
#include "core/base/path.h"
#include "core/message/message_json.h"
#include "core/reader/flat.h"
#include "core/reader/workspace.h"

/* The numbers of protobuf fields, in the root and in an archive. */
enum {
	MESSAGES = 1,
	ARCHIVE_SUMMARY = 2,
	ROOT_FOLDERS = 9,
	ROOT_ARCHIVES = 13,
};

enum wire_type {
	VARINT = 0,
	FIXED_64 = 1,
	DELIMITED = 2,
	FIXED_32 = 5,
};

#define HEADER "SELECT value FROM meta WHERE key = '0'"

static const struct sfs_database database = { .tables = { "blobs", "meta" } };

struct reader {
	struct sfs_conversation *conversation;
	const char *path;
	struct sfs_query blobs;
	bool has_archives;
	struct sfs_map preamble; /* the hashes of the ids of its messages */
};

static bool take_varint(struct sfs_str *bytes, uint64_t *out)
{
	*out = 0;
	for (unsigned shift = 0; bytes->len && shift < 64; shift += 7) {
		const unsigned char byte = (unsigned char)bytes->data[0];

		*bytes = sfs_str_skip(*bytes, 1);
		*out |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

/* Takes one field off `*bytes`. Its value is empty if it is a varint. False if it is malformed. */
static bool take_field(struct sfs_str *bytes, uint64_t *number, struct sfs_str *value)
{
	uint64_t tag;
	uint64_t len;

	if (!take_varint(bytes, &tag))
		return false;

	const uint64_t type = tag & 7;

	if (type == FIXED_64 || type == FIXED_32)
		len = type == FIXED_64 ? 8 : 4;
	else if ((type != VARINT && type != DELIMITED) || !take_varint(bytes, &len))
		return false;
	if (type == VARINT)
		len = 0;
	if (len > bytes->len)
		return false;
	*number = tag >> 3;
	*value = sfs_str_head(*bytes, len);
	*bytes = sfs_str_skip(*bytes, len);
	return true;
}

/* Takes all up to the next field with this number. */
static bool take_next(struct sfs_str *bytes, uint64_t wanted, struct sfs_str *value)
{
	for (uint64_t number; take_field(bytes, &number, value);)
		if (number == wanted)
			return true;
	*bytes = *value = (struct sfs_str){ 0 };
	return false;
}

static struct sfs_str first_field(struct sfs_str bytes, uint64_t number)
{
	struct sfs_str value;

	take_next(&bytes, number, &value);
	return value;
}

static bool is_protobuf(struct sfs_str bytes)
{
	struct sfs_str value;

	for (uint64_t number; bytes.len;)
		if (!take_field(&bytes, &number, &value))
			return false;
	return true;
}

static bool decode_hex(struct sfs_buf *out, struct sfs_str text)
{
	for (uint64_t byte; text.len; text = sfs_str_skip(text, 2)) {
		if (!sfs_hex_parse(sfs_str_head(text, 2), 2, &byte))
			return false;
		sfs_buf_putc(out, (char)byte);
	}
	return true;
}

/* The name of a blob's row. One that is too long for a hash is cut, and names none. */
static struct sfs_word name_of(struct sfs_str id)
{
	struct sfs_word name = { "" };

	for (size_t i = 0; i < id.len && 2 * i + 2 < sizeof(name.text); i++)
		memcpy(name.text + 2 * i, sfs_hex((unsigned char)id.data[i], 2).text, 2);
	return name;
}

static void note_damage(const struct reader *reader, const char *name)
{
	char *cause = sfs_sprintf("blob %s is missing or damaged", name);

	sfs_conversation_damage(reader->conversation, cause);
	free(cause);
}

/* Fills the empty `out`. If the blob is damaged, the fields before the damage still count. */
static void load_protobuf(struct sfs_buf *out, struct reader *reader, const char *name)
{
	const struct sfs_str bytes = sfs_cursor_value(&reader->blobs, name);

	sfs_add_paragraph(out, bytes);
	if (!sqlite3_data_count(reader->blobs.row) || !is_protobuf(bytes))
		note_damage(reader, name);
}

/* NULL if it is missing or damaged. The caller releases it. */
static json_object *load_message(struct reader *reader, struct sfs_str id)
{
	json_object *object = NULL;

	sfs_conversation_parse(&object, reader->conversation,
			       sfs_cursor_value(&reader->blobs, name_of(id).text));
	return object;
}

static const json_object *options_of(const json_object *object)
{
	return sfs_json_get(sfs_json_get(object, "providerOptions"), "cursor");
}

/* Its bytes are base64 or a data: URL, or else an object that has them as hex. */
static void add_image(struct sfs_message *message, const json_object *block)
{
	const json_object *image = sfs_json_get(block, "image");
	const char *media_type = sfs_json_text(block, "mimeType");
	struct sfs_buf bytes = { 0 };

	if (decode_hex(&bytes, sfs_json_str(image, "hex")) && bytes.len)
		sfs_message_attach(message, media_type, sfs_buf_str(&bytes));
	else if (!sfs_message_attach_encoded(message, media_type, sfs_json_as_str(image)))
		sfs_add_paragraph(&message->content, SFS_STR("[image]"));
	sfs_buf_release(&bytes);
}

static void fill_result(struct sfs_message *result, const json_object *object,
			const json_object *block)
{
	const json_object *output = sfs_json_get(block, "result");

	result->role = SFS_TOOL;
	result->is_error =
		sfs_json_flag(block, "isError") ||
		sfs_json_flag(sfs_json_get(options_of(object), "highLevelToolCallResult"),
			      "isError");
	sfs_set_string(&result->tool_call_id, sfs_json_text(block, "toolCallId"));
	sfs_set_string(&result->tool_name, sfs_json_text(block, "toolName"));
	if (sfs_json_is_string(output))
		sfs_add_paragraph(&result->content, sfs_json_as_str(output));
	else if (output)
		sfs_json_add(&result->content, output);
}

static void add_blocks(struct sfs_message *message, struct sfs_messages *results,
		       const json_object *object)
{
	const json_object *content = sfs_json_get(object, "content");

	sfs_add_paragraph(&message->content, sfs_json_as_str(content));
	SFS_JSON_EACH (block, content) {
		if (!message->model)
			sfs_set_string(&message->model,
				       sfs_json_text(options_of(block), "modelName"));
		if (sfs_json_is(block, "type", "reasoning"))
			sfs_add_paragraph(&message->reasoning, sfs_json_str(block, "text"));
		else if (sfs_json_is(block, "type", "tool-call"))
			sfs_message_add_call(message, sfs_json_text(block, "toolCallId"),
					     sfs_json_text(block, "toolName"),
					     sfs_json_get(block, "args"));
		else if (sfs_json_is(block, "type", "tool-result"))
			fill_result(sfs_messages_add(results), object, block);
		else if (sfs_json_is(block, "type", "image"))
			add_image(message, block);
		else if (!sfs_json_is(block, "type", "redacted-reasoning"))
			sfs_message_add_blocks(message, block, NULL);
	}
}

/* Two messages with the same words are one blob, and the second then derives an id of its own. */
static void append_message(const struct reader *reader, struct sfs_str id,
			   const json_object *object)
{
	struct sfs_message message = { .id = sfs_native_id(id, 0) };
	struct sfs_messages results = { 0 };

	if (sfs_json_flag(options_of(object), "isSummary"))
		message.kind = SFS_COMPACTION;
	else if (sfs_json_is(object, "role", "assistant"))
		message.role = SFS_ASSISTANT;
	else if (!sfs_json_is(object, "role", "user"))
		message.kind = SFS_INJECTED;
	sfs_set_string(&message.model, sfs_json_text(options_of(object), "modelName"));
	add_blocks(&message, &results, object);
	if (!sfs_message_is_empty(&message))
		sfs_conversation_append_unwrapped(reader->conversation, &message,
						  sfs_cursor.wrappers);
	SFS_EACH (result, &results) {
		result->id = sfs_native_id(id, 1 + (unsigned)(result - results.items));
		sfs_conversation_append(reader->conversation, result);
	}
	sfs_message_release(&message);
	sfs_messages_release(&results);
}

/* Leaves out the system prompt, and the copy of a summary that an archive holds. */
static void append_messages(struct reader *reader, struct sfs_str fields)
{
	struct sfs_conversation *conversation = reader->conversation;

	for (struct sfs_str id; take_next(&fields, MESSAGES, &id);) {
		if (sfs_conversation_ends_peek(conversation))
			return;
		if (sfs_map_find(&reader->preamble, sfs_hash(0, id)))
			continue;

		json_object *object = load_message(reader, id);

		if (!sfs_json_text(object, "role"))
			note_damage(reader, name_of(id).text);
		else if (!sfs_json_is(object, "role", "system") &&
			 !(reader->has_archives && sfs_json_flag(options_of(object), "isSummary")))
			append_message(reader, id, object);
		json_object_put(object);
	}
}

/*
 * The messages that stay in context ahead of a summary, such as the description of the machine.
 * They opened the chat, and showing them first keeps its start as it was before the summary.
 */
static struct sfs_str find_preamble(struct reader *reader, struct sfs_str root)
{
	for (struct sfs_str rest = root, id;
	     reader->has_archives && take_next(&rest, MESSAGES, &id);) {
		json_object *object = load_message(reader, id);
		const bool is_summary = sfs_json_flag(options_of(object), "isSummary");

		json_object_put(object);
		if (is_summary)
			return sfs_str_head(root, root.len - rest.len);
	}
	return (struct sfs_str){ 0 };
}

static void append_archive(struct reader *reader, struct sfs_str id)
{
	struct sfs_message summary = { .id = sfs_native_id(id, 0), .kind = SFS_COMPACTION };
	struct sfs_buf archive = { 0 };

	load_protobuf(&archive, reader, name_of(id).text);
	append_messages(reader, sfs_buf_str(&archive));
	sfs_add_paragraph(&summary.content, first_field(sfs_buf_str(&archive), ARCHIVE_SUMMARY));
	if (summary.content.len)
		sfs_conversation_append(reader->conversation, &summary);
	sfs_buf_release(&archive);
}

static void read_root(struct reader *reader, struct sfs_str root)
{
	reader->has_archives = first_field(root, ROOT_ARCHIVES).len;
	reader->conversation->meta.cwd = sfs_uri_path(first_field(root, ROOT_FOLDERS));

	const struct sfs_str preamble = find_preamble(reader, root);
	struct sfs_str id;

	append_messages(reader, preamble);
	for (struct sfs_str rest = preamble; take_next(&rest, MESSAGES, &id);)
		sfs_map_mark(&reader->preamble, sfs_hash(0, id));
	for (struct sfs_str rest = root; take_next(&rest, ROOT_ARCHIVES, &id);)
		append_archive(reader, id);
	sfs_map_release(&reader->preamble);
	append_messages(reader, sfs_str_skip(root, preamble.len));
}

static void read_details(const struct reader *reader, const json_object *header)
{
	struct sfs_meta *meta = &reader->conversation->meta;
	json_object *details =
		sfs_flat_load_details(reader->conversation, reader->path, "meta.json");
	const char *title = sfs_json_text(details, "title");
	char *dir = sfs_path_parent(reader->path);

	if (!title)
		title = sfs_json_text(header, "name");
	meta->id = sfs_strdup(sfs_path_name(dir));
	if (!meta->model && !sfs_json_is(header, "lastUsedModel", "default"))
		sfs_set_string(&meta->model, sfs_json_text(header, "lastUsedModel"));
	sfs_flat_offer_title(meta, sfs_same(title, "New Agent") ? NULL : title);
	sfs_flat_note_times(meta, sfs_json_time(header, "createdAt"),
			    sfs_json_time(details, "updatedAtMs"));
	json_object_put(details);
	free(dir);
}

/* It is JSON, as hex. A chat that has only just begun has none. */
static int load_header(json_object **out, sqlite3 *db)
{
	struct sfs_query query = sfs_query_prepare(db, HEADER);
	const struct sfs_str hex = sfs_cursor_value(&query, NULL);
	struct sfs_buf text = { 0 };
	const bool is_sound = !hex.len || (decode_hex(&text, hex) &&
					   !sfs_json_parse_file(out, sfs_buf_str(&text)));

	sfs_buf_release(&text);
	if (sfs_query_finish(&query))
		return query.err;
	return is_sound ? 0 : sfs_fail(EINVAL, "row 0 of its table meta is not JSON in hex");
}

static int read_in(sqlite3 *db, void *context)
{
	struct reader *reader = context;
	json_object *header = NULL;
	struct sfs_buf root = { 0 };
	const int err = load_header(&header, db);

	if (err)
		return err;
	sfs_conversation_restart(reader->conversation);
	sfs_conversation_at(reader->conversation, reader->path, 0);
	reader->blobs = sfs_query_prepare(db, "SELECT data AS value FROM blobs WHERE id = ?1");
	if (!reader->blobs.err && sfs_json_str(header, "latestRootBlobId").len)
		load_protobuf(&root, reader, sfs_json_text(header, "latestRootBlobId"));
	read_root(reader, sfs_buf_str(&root));
	if (!reader->blobs.err)
		read_details(reader, header);
	sfs_buf_release(&root);
	json_object_put(header);
	return sfs_query_finish(&reader->blobs);
}

int sfs_cursor_cli_read(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	return sfs_database_visit(&database, source->path, read_in,
				  &(struct reader){ conversation, source->path });
}

static int hash_header(sqlite3 *db, void *hash)
{
	struct sfs_query query = sfs_query_prepare(db, HEADER);

	*(uint64_t *)hash = sfs_hash(0, sfs_cursor_value(&query, NULL));
	return sfs_query_finish(&query);
}

/*
 * A commit shows some time after its bytes are in the log, so for a chat that has a log the times
 * of the files are not enough. Any other is not opened.
 */
uint64_t sfs_cursor_cli_version(const struct sfs_source *source)
{
	char *log = sfs_sprintf("%s-wal", source->path);
	uint64_t version = 0;
	struct stat st;

	if (sfs_is_file(log))
		sfs_database_visit(&database, source->path, hash_header, &version);
	version = sfs_hash_number(version, sfs_cursor_stamp(source->path));
	SFS_EACH (path, &source->side_files)
		if (sfs_files_stat(&st, NULL, *path))
			version = sfs_hash_stat(version, &st);
	free(log);
	return version;
}
