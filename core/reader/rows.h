/* Rows of a database as records, so that one reader serves an agent's tables and its older files.
 */
#ifndef SFS_READER_ROWS_H
#define SFS_READER_ROWS_H

#include "core/reader/database.h"

/*
 * An object with a member for each column that is not NULL: a number for a real, and else the text.
 * The caller releases it.
 */
json_object *sfs_row_to_record(sqlite3_stmt *row);

/* The first row that `sql` gives for `parameter`, or NULL. The caller releases it. */
json_object *sfs_row_find(sqlite3 *db, const char *sql, const char *parameter);

/* The rows of one session. Each is fetched by itself, so a corrupt page costs only its own. */
struct sfs_rows {
	const char *order_query; /* their rowids, in order, by the session's id */
	const char *row_query;	 /* one of them, by its rowid */
	void (*record)(void *state, struct sfs_conversation *conversation, json_object *record);
};

/* `session` has the column "id". When peeking, it stops once the session has a name. */
int sfs_rows_read(struct sfs_conversation *conversation, sqlite3_stmt *session,
		  const struct sfs_rows *rows, void *state);

/*
 * The JSON value of a column, which a file's record has as it is and a row as text. NULL if it is
 * absent or of another type than `type`, which is noted as damage. The caller releases it.
 */
json_object *sfs_row_json(struct sfs_conversation *conversation, const json_object *record,
			  const char *column, json_type type);

/* Reads the column "role". If that names none, it notes the damage and returns false. */
bool sfs_row_role(enum sfs_role *out, struct sfs_conversation *conversation,
		  const json_object *record);

/* Starts the conversation with the model of a session that records only its latest. */
void sfs_row_note_model(struct sfs_conversation *conversation, struct sfs_model_choice choice);

#endif
