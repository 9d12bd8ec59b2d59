#include "core/reader/rows.h"

#include <math.h>

#include "core/base/error.h"
#include "core/reader/flat.h"

/* NULL for SQL's NULL, and for a real that JSON cannot hold. */
static json_object *column_value(sqlite3_stmt *row, int index)
{
	if (sqlite3_column_type(row, index) == SQLITE_FLOAT) {
		const double number = sqlite3_column_double(row, index);

		return isfinite(number) ? json_object_new_double(number) : NULL;
	}

	const char *text = (const char *)sqlite3_column_text(row, index);
	const size_t len = (size_t)sqlite3_column_bytes(row, index);

	return text ? sfs_json_new_str((struct sfs_str){ text, len }) : NULL;
}

json_object *sfs_row_to_record(sqlite3_stmt *row)
{
	json_object *record = json_object_new_object();

	for (int i = 0; i < sqlite3_column_count(row); i++) {
		const char *name = sqlite3_column_name(row, i);
		json_object *value = sfs_json_get(record, name) ? NULL : column_value(row, i);

		if (value)
			sfs_json_set(record, name, value);
	}
	return record;
}

json_object *sfs_row_find(sqlite3 *db, const char *sql, const char *parameter)
{
	struct sfs_query query = sfs_query_prepare(db, sql);
	json_object *record =
		sfs_query_first(&query, parameter) ? sfs_row_to_record(query.row) : NULL;

	sfs_query_finish(&query);
	return record;
}

/* Takes a failure that is the file's own, and so would only come again, for a gap. */
static void forgive_corruption(struct sfs_conversation *conversation, struct sfs_query *query)
{
	if (query->err && sqlite3_errcode(sqlite3_db_handle(query->row)) == SQLITE_CORRUPT) {
		sfs_conversation_damage(conversation, sfs_error_text(query->err));
		query->err = 0;
	}
}

int sfs_rows_read(struct sfs_conversation *conversation, sqlite3_stmt *session,
		  const struct sfs_rows *rows, void *state)
{
	sqlite3 *db = sqlite3_db_handle(session);
	struct sfs_query one = sfs_query_prepare(db, rows->row_query);

	if (one.err)
		return sfs_query_finish(&one);

	struct sfs_query order = sfs_query_prepare(db, rows->order_query);

	SFS_QUERY_EACH (&order, sfs_column(session, "id").data) {
		if (sfs_conversation_ends_peek(conversation))
			break;
		if (sfs_query_first(&one, (const char *)sqlite3_column_text(order.row, 0))) {
			json_object *record = sfs_row_to_record(one.row);

			rows->record(state, conversation, record);
			json_object_put(record);
		}
		forgive_corruption(conversation, &one);
		if (one.err)
			break;
	}

	const int err = sfs_query_finish(&order);

	return sfs_query_finish(&one) ? one.err : err;
}

json_object *sfs_row_json(struct sfs_conversation *conversation, const json_object *record,
			  const char *column, json_type type)
{
	json_object *member = sfs_json_get(record, column);
	json_object *value = NULL;
	int err = 0;

	if (!sfs_json_is_string(member))
		value = json_object_get(member);
	else if (sfs_json_as_str(member).len)
		err = sfs_conversation_parse(&value, conversation, sfs_json_as_str(member));
	if (!err && (!value || json_object_is_type(value, type)))
		return value;

	const char *id = sfs_json_text(record, "id");
	char *cause = sfs_sprintf("%s%s%s%s does not hold a JSON %s", id ? "row " : "",
				  id ? id : "", id ? ": " : "", column, json_type_to_name(type));

	sfs_conversation_damage(conversation, cause);
	free(cause);
	json_object_put(value);
	return NULL;
}

bool sfs_row_role(enum sfs_role *out, struct sfs_conversation *conversation,
		  const json_object *record)
{
	const bool is_known = sfs_role_parse(sfs_str_trim(sfs_json_str(record, "role")), out) &&
			      *out != SFS_STATE;

	if (!is_known)
		sfs_conversation_damage(conversation, "a message has no known role");
	return is_known;
}

void sfs_row_note_model(struct sfs_conversation *conversation, struct sfs_model_choice choice)
{
	json_object *settings = json_object_new_object();

	sfs_set_string(&conversation->meta.provider, choice.provider);
	sfs_set_string(&conversation->meta.model, choice.model);
	sfs_json_set_text(settings, "provider", choice.provider);
	sfs_json_set_text(settings, "model", choice.model);
	sfs_json_set_text(settings, "thinking_level", choice.thinking_level);
	sfs_flat_append_state(conversation, SFS_SETTINGS, settings);
}
