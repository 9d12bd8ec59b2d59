/* One composer. Its headers give the order of the bubbles, whose times tie and run backwards. */
#include "core/agents/cursor/cursor.h"
#include "core/base/error.h"
#include "core/reader/flat.h"

enum bubble_type {
	FROM_USER = 1,
	FROM_MODEL = 2
};

/* Reasoning, text and a call each have a bubble, and together make one reply. */
struct reader {
	struct sfs_conversation *conversation;
	const struct sfs_source *source;
	struct sfs_query values;
	char *model;
	struct sfs_message reply, result; /* held back until the next one starts */
	bool has_result;
};

static void note_model(struct reader *reader, const json_object *holder)
{
	const char *name = sfs_json_text(holder, "modelName");

	if (name)
		sfs_set_string(&reader->model, sfs_same(name, "default") ? NULL : name);
}

static void end_reply(struct reader *reader)
{
	if (!sfs_message_is_empty(&reader->reply) || !sfs_usage_is_empty(&reader->reply.usage))
		sfs_conversation_append(reader->conversation, &reader->reply);
	if (reader->has_result)
		sfs_conversation_append(reader->conversation, &reader->result);
	sfs_message_release(&reader->reply);
	sfs_message_release(&reader->result);
	reader->has_result = false;
}

/* `index` tells apart the messages of one bubble. */
static void place(struct sfs_message *message, const json_object *bubble, unsigned index)
{
	message->id = sfs_native_id(sfs_json_str(bubble, "bubbleId"), index);
	message->time = sfs_json_time(bubble, "createdAt");
}

/* Adds nothing if `text` is empty. */
static void append_text(struct reader *reader, struct sfs_message message, struct sfs_str text)
{
	if (!text.len)
		return;
	end_reply(reader);
	sfs_add_paragraph(&message.content, text);
	sfs_conversation_append(reader->conversation, &message);
}

static void read_reply(struct reader *reader, const json_object *bubble)
{
	const struct sfs_str reasoning = sfs_json_str(sfs_json_get(bubble, "thinking"), "text");
	const struct sfs_str text = sfs_json_str(bubble, "text");
	const json_object *tool = sfs_json_get(bubble, "toolFormerData");
	const json_object *counts = sfs_json_get(bubble, "tokenCount");
	const struct sfs_usage usage = { .input = sfs_json_amount(counts, "inputTokens"),
					 .output = sfs_json_amount(counts, "outputTokens") };
	const bool has_words = reasoning.len || text.len;
	const bool has_call = sfs_json_str(tool, "name").len;
	struct sfs_message *reply = &reader->reply;

	if (reply->calls.count ? has_words || has_call : reply->content.len && has_words)
		end_reply(reader);
	if (sfs_message_is_empty(reply)) {
		reply->role = SFS_ASSISTANT;
		place(reply, bubble, 0);
		sfs_set_string(&reply->model, reader->model);
	}
	sfs_add_paragraph(&reply->reasoning, reasoning);
	sfs_add_paragraph(&reply->content, text);
	sfs_usage_add(&reply->usage, &usage);
	if (!sfs_usage_is_empty(&usage))
		reply->usage_key = reply->id; /* a duplicated chat keeps the ids of its bubbles */
	if (has_call) {
		place(&reader->result, bubble, 1);
		reader->has_result =
			sfs_cursor_read_tool(reply, &reader->result, &reader->values, tool);
	}
}

static void read_bubble(struct reader *reader, const json_object *bubble)
{
	const json_object *error = sfs_json_get(bubble, "errorDetails");
	struct sfs_message prompt = { .kind = sfs_json_flag(bubble, "isSimulatedMsg") ? SFS_INJECTED
										      : SFS_PLAIN };
	struct sfs_message failure = { .role = SFS_SYSTEM, .kind = SFS_INJECTED, .is_error = true };

	note_model(reader, sfs_json_get(bubble, "modelInfo"));
	place(&prompt, bubble, 0);
	place(&failure, bubble, 2);
	if (sfs_json_int(bubble, "type") == FROM_USER)
		append_text(reader, prompt, sfs_json_str(bubble, "text"));
	else if (sfs_json_int(bubble, "type") == FROM_MODEL)
		read_reply(reader, bubble);
	else
		sfs_conversation_pass_over(reader->conversation, SFS_STR("bubble"), bubble, NULL);
	append_text(reader, failure, sfs_json_str(error, "message"));
}

static void note_damage(struct reader *reader, const char *key, const char *fault)
{
	char *cause = sfs_sprintf("row %s %s", key, fault);

	end_reply(reader);
	sfs_conversation_damage(reader->conversation, cause);
	free(cause);
}

/* NULL if it is no JSON object. The caller releases it. */
static json_object *parse_object(struct sfs_conversation *conversation, struct sfs_str value)
{
	json_object *object = NULL;

	if (!sfs_conversation_parse(&object, conversation, value) && sfs_json_is_object(object))
		return object;
	json_object_put(object);
	return NULL;
}

static bool has_seen_enough(struct sfs_conversation *conversation)
{
	return sfs_conversation_ends_peek(conversation) || conversation->spool.err;
}

/* A header is written before its bubble, so one that lacks it is a gap only if more follow. */
static void read_headers(struct reader *reader, const json_object *headers)
{
	char *missing = NULL;

	SFS_JSON_EACH (header, headers) {
		if (has_seen_enough(reader->conversation))
			break;

		char *key = sfs_sprintf("bubbleId:%s:%s", reader->source->part,
					sfs_json_as_text(sfs_json_get(header, "bubbleId")));
		const struct sfs_str value = sfs_cursor_value(&reader->values, key);
		json_object *bubble = value.len ? parse_object(reader->conversation, value) : NULL;

		if (value.len && missing)
			note_damage(reader, missing, "is missing");
		sfs_set_string(&missing, value.len ? NULL : key);
		if (bubble) {
			sfs_json_set_text(bubble, "bubbleId", sfs_json_text(header, "bubbleId"));
			read_bubble(reader, bubble);
		} else if (value.len) {
			note_damage(reader, key, "does not hold a JSON object");
		}
		json_object_put(bubble);
		free(key);
	}
	free(missing);
}

static void read_relations(struct sfs_meta *meta, const json_object *composer)
{
	if (!meta->cwd)
		sfs_set_string(&meta->cwd, sfs_cursor_named_folder(composer));
	if (!meta->parent)
		sfs_set_string(&meta->parent, sfs_json_text(sfs_json_get(composer, "subagentInfo"),
							    "parentComposerId"));
	meta->subagent = meta->parent != NULL;
}

/* Only later releases have this table, so a failure means nothing. */
static void read_header_row(struct reader *reader, sqlite3 *db)
{
	struct sfs_query rows =
		sfs_query_prepare(db, "SELECT value FROM composerHeaders WHERE composerId = ?1");
	json_object *header =
		parse_object(reader->conversation, sfs_cursor_value(&rows, reader->source->part));

	read_relations(&reader->conversation->meta, header);
	json_object_put(header);
	sfs_query_finish(&rows);
}

static void read_composer(struct reader *reader, sqlite3 *db, const json_object *composer)
{
	struct sfs_conversation *conversation = reader->conversation;
	struct sfs_meta *meta = &conversation->meta;
	const json_object *headers = sfs_json_get(composer, "fullConversationHeadersOnly");

	read_relations(meta, composer);
	read_header_row(reader, db);
	note_model(reader, sfs_json_get(composer, "modelConfig"));
	read_headers(reader, headers);
	SFS_JSON_EACH (bubble,
		       sfs_json_count(headers) ? NULL : sfs_json_get(composer, "conversation"))
		read_bubble(reader, bubble);
	end_reply(reader);
	if (!conversation->tip)
		return; /* an empty draft, of which there are many */
	append_text(reader, (struct sfs_message){ .kind = SFS_UNSENT },
		    sfs_str_trim(sfs_json_str(composer, "text")));
	if (!meta->cwd)
		meta->cwd = sfs_cursor_listed_folder(db, reader->source->path,
						     meta->parent ? meta->parent
								  : reader->source->part);
	if (!meta->model)
		sfs_set_string(&meta->model, reader->model);
	sfs_flat_offer_title(meta, sfs_json_text(composer, "name"));
	sfs_flat_note_times(meta, sfs_json_time(composer, "createdAt"),
			    sfs_json_time(composer, "lastUpdatedAt"));
	if (!meta->updated)
		meta->updated = meta->created; /* the file's time is that of the latest chat */
}

static int read_in(sqlite3 *db, void *context)
{
	struct reader *reader = context;
	char *key = sfs_sprintf("composerData:%s", reader->source->part);
	int err = 0;

	sfs_conversation_restart(reader->conversation);
	sfs_conversation_at(reader->conversation, reader->source->path, 0);
	reader->values = sfs_cursor_values(db);

	const struct sfs_str value = sfs_cursor_value(&reader->values, key);
	json_object *composer = value.len ? parse_object(reader->conversation, value) : NULL;

	if (composer)
		read_composer(reader, db, composer);
	else if (value.len)
		err = sfs_fail(EINVAL, "row %s does not hold a JSON object", key);
	json_object_put(composer);
	sfs_set_string(&reader->model, NULL);
	free(key);
	return sfs_query_finish(&reader->values) ? reader->values.err : err;
}

int sfs_cursor_ide_read(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	return sfs_database_visit(&sfs_cursor_ide_database, source->path, read_in,
				  &(struct reader){ conversation, source });
}
