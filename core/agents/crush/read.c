#include "core/agents/crush/crush.h"

#include "core/reader/flat.h"
#include "core/reader/rows.h"

/* One of Crush's messages, which makes several of ours. */
struct builder {
	struct sfs_conversation *conversation;
	struct sfs_message words;
	struct sfs_messages later; /* results, and what the person's own commands printed */
	const json_object *finish; /* NULL while the message streams */
};

static bool opens_question(struct sfs_str line)
{
	uint64_t number;

	return sfs_str_take(&line, "Q") && sfs_str_take_number(&line, &number) &&
	       sfs_str_starts(line, ": ");
}

/* Each question is followed by its answers, and perhaps by a list of notes. */
static void find_answers(struct sfs_message *result)
{
	struct sfs_str rest = sfs_buf_str(&result->content);
	struct sfs_buf said = { 0 };
	struct sfs_str line;
	bool is_answer = false;

	while (sfs_str_split(&rest, '\n', &line)) {
		if (opens_question(line))
			is_answer = false;
		else if (sfs_str_take(&line, "User provided: ") ||
			 sfs_str_take(&line, "User selected: ") ||
			 sfs_str_take(&line, "User answered: "))
			is_answer = true;
		if (sfs_str_is(line, "Notes:")) {
			is_answer = true;
		} else if (is_answer) {
			sfs_buf_add_str(&said, line);
			sfs_buf_putc(&said, '\n');
		}
	}
	sfs_add_paragraph(&result->said, sfs_str_trim(sfs_buf_str(&said)));
	sfs_buf_release(&said);
}

/* Crush does not count it as an error, but says so last, before the directory. */
static bool reports_exit_code(struct sfs_str output)
{
	struct sfs_str last = { 0 };
	struct sfs_str line;

	while (sfs_str_split(&output, '\n', &line))
		if (line.len && !sfs_str_starts(line, "<cwd>"))
			last = line;
	return sfs_str_starts(last, "Exit code ");
}

static void attach(struct sfs_message *message, const char *media_type, struct sfs_str data)
{
	if (data.len && !sfs_message_attach_encoded(message, media_type, data))
		sfs_add_paragraph(&message->content, SFS_STR("[file: its data cannot be decoded]"));
}

static void add_result(struct builder *builder, const json_object *data)
{
	struct sfs_message *result = sfs_messages_add(&builder->later);
	const struct sfs_str content = sfs_json_str(data, "content");

	result->role = SFS_TOOL;
	result->is_error = sfs_json_flag(data, "is_error") ||
			   (sfs_json_is(data, "name", "bash") && reports_exit_code(content));
	sfs_set_string(&result->tool_call_id, sfs_json_text(data, "tool_call_id"));
	sfs_set_string(&result->tool_name, sfs_json_text(data, "name"));
	sfs_add_paragraph(&result->content, content);
	attach(result, sfs_json_text(data, "mime_type"), sfs_json_str(data, "data"));
	if (sfs_json_is(data, "name", "question") && !result->is_error)
		find_answers(result);
}

static void add_command(struct builder *builder, const json_object *data)
{
	struct sfs_message output = { .kind = SFS_INJECTED,
				      .is_error = sfs_json_int(data, "exit_code") != 0 };

	sfs_add_paragraph(&builder->words.content, SFS_STR("!"));
	sfs_buf_add_str(&builder->words.content, sfs_json_str(data, "command"));
	sfs_add_paragraph(&output.content, sfs_json_str(data, "output"));
	if (output.content.len)
		*sfs_messages_add(&builder->later) = output;
}

static void add_image(struct sfs_message *message, struct sfs_str url)
{
	if (sfs_str_starts(url, "data:"))
		attach(message, NULL, url);
	else
		sfs_buf_printf(&message->content, "%s[image: %.*s]",
			       message->content.len ? "\n\n" : "", SFS_STR_ARG(url));
}

static void add_part(struct builder *builder, const json_object *part)
{
	static const char *const left_out[] = { "finish", "tool_call", NULL };
	const struct sfs_str type = sfs_json_str(part, "type");
	const json_object *data = sfs_json_get(part, "data");
	struct sfs_message *words = &builder->words;

	if (sfs_str_is(type, "text"))
		sfs_add_paragraph(&words->content, sfs_json_str(data, "text"));
	else if (sfs_str_is(type, "reasoning"))
		sfs_add_paragraph(&words->reasoning, sfs_json_str(data, "thinking"));
	else if (sfs_str_is(type, "tool_call") &&
		 (builder->finish || sfs_json_flag(data, "finished"))) /* else it is arriving */
		sfs_message_add_call(words, sfs_json_text(data, "id"), sfs_json_text(data, "name"),
				     sfs_json_str(data, "input").len ? sfs_json_get(data, "input")
								     : NULL);
	else if (sfs_str_is(type, "tool_result"))
		add_result(builder, data);
	else if (sfs_str_is(type, "shell_command"))
		add_command(builder, data);
	else if (sfs_str_is(type, "binary"))
		attach(words, sfs_json_text(data, "MIMEType"), sfs_json_str(data, "Data"));
	else if (sfs_str_is(type, "image_url"))
		add_image(words, sfs_json_str(data, "url"));
	else
		sfs_conversation_pass_over(builder->conversation, type, part, left_out);
}

static void complete_reply(struct builder *builder, const json_object *row,
			   const json_object *session)
{
	const char *summary_id = sfs_json_text(session, "summary_message_id");
	const bool is_summary = sfs_json_amount(row, "is_summary_message") ||
				(summary_id && sfs_json_is(row, "id", summary_id));
	const struct sfs_model_choice choice = { sfs_json_text(row, "provider"),
						 sfs_json_text(row, "model") };
	struct sfs_message *reply = &builder->words;

	reply->is_error = sfs_json_is(builder->finish, "reason", "error") ||
			  sfs_json_is(builder->finish, "reason", "canceled") ||
			  sfs_json_is(builder->finish, "reason", "content_filter");
	sfs_add_paragraph(&reply->content, sfs_json_str(builder->finish, "message"));
	sfs_add_paragraph(&reply->content, sfs_json_str(builder->finish, "details"));
	if (is_summary && builder->finish && !reply->is_error) {
		reply->role = SFS_USER;
		reply->kind = SFS_COMPACTION;
	} else if (!sfs_message_is_empty(reply)) {
		sfs_set_string(&reply->model, choice.model);
		sfs_conversation_choose_model(builder->conversation, choice, reply->time);
	}
}

static void read_message(void *session, struct sfs_conversation *conversation, json_object *row)
{
	const struct sfs_str id = sfs_json_str(row, "id");
	const sfs_time time = sfs_json_time(row, "created_at");
	struct builder builder = { conversation, { .id = sfs_native_id(id, 0), .time = time } };
	unsigned index = 0;

	if (!sfs_row_role(&builder.words.role, conversation, row))
		return;

	json_object *parts = sfs_row_json(conversation, row, "parts", json_type_array);

	SFS_JSON_EACH (part, parts)
		if (sfs_json_is(part, "type", "finish"))
			builder.finish = sfs_json_get(part, "data");
	SFS_JSON_EACH (part, parts)
		add_part(&builder, part);
	if (builder.words.role == SFS_ASSISTANT)
		complete_reply(&builder, row, session);
	if (!sfs_message_is_empty(&builder.words))
		sfs_conversation_append_unwrapped(conversation, &builder.words, sfs_crush.wrappers);
	SFS_EACH (message, &builder.later) {
		message->id = sfs_native_id(id, ++index);
		message->time = time;
		sfs_conversation_append(conversation, message);
	}
	sfs_message_release(&builder.words);
	sfs_messages_release(&builder.later);
	json_object_put(parts);
}

/* Crush adds a subagent's cost to its parent's. Its counts of tokens are the last request's. */
static double own_cost(sqlite3 *db, const json_object *session)
{
	json_object *children = sfs_row_find(
		db, "SELECT total(cost) AS cost FROM sessions WHERE parent_session_id = ?1",
		sfs_json_text(session, "id"));
	const double cost = sfs_json_number(session, "cost") - sfs_json_number(children, "cost");

	json_object_put(children);
	return SFS_MAX(cost, 0);
}

#define OF_SESSION(columns) "SELECT " columns " FROM messages WHERE session_id = ?1"
#define LAST " ORDER BY rowid DESC LIMIT 1"

static int read_rows(struct sfs_conversation *conversation, sqlite3_stmt *row)
{
	static const struct sfs_rows rows = {
		OF_SESSION("rowid") " ORDER BY created_at, rowid",
		"SELECT id, role, parts, * FROM messages WHERE rowid = ?1", read_message
	};
	struct sfs_meta *meta = &conversation->meta;
	json_object *session = sfs_row_to_record(row);
	const char *title = sfs_json_text(session, "title");

	sfs_set_string(&meta->parent, sfs_json_text(session, "parent_session_id"));
	meta->subagent = meta->parent != NULL;
	meta->created = sfs_json_time(session, "created_at");

	const int err = sfs_rows_read(conversation, row, &rows, session);

	meta->usage.cost = own_cost(sqlite3_db_handle(row), session);
	if (!sfs_same(title, "New Session") && !sfs_same(title, "Untitled Session") &&
	    !sfs_same(title, "New Agent Session"))
		sfs_flat_offer_title(meta, title);
	json_object_put(session);
	return err;
}

/* A reply grows in its row many times in the second that `updated_at` can tell. */
const struct sfs_database sfs_crush_database = {
	.tables = { "sessions", "messages" },
	.schemas[0] = { "sessions", "id", "updated_at",
			.details = { "parent_session_id", "title", "created_at" },
			.list_query = "SELECT * FROM sessions WHERE id NOT LIKE 'title-%' "
				      "ORDER BY updated_at DESC, id",
			.cheap_query = OF_SESSION("id, updated_at") LAST,
			.thorough_queries = { OF_SESSION("parts") " AND role = 'assistant'" LAST },
			.last_time_query = OF_SESSION("created_at") LAST, .read = read_rows },
};
