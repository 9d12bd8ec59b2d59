/*
 * Sessions in an agent's SQLite database. It is opened so that no file is made or changed, and only
 * the listed tables can be read: the same file may hold logins.
 */
#ifndef SFS_READER_DATABASE_H
#define SFS_READER_DATABASE_H

#include <sqlite3.h>

#include "core/reader/conversation.h"
#include "core/reader/scan.h"

/* The tables of one generation of the agent, which is passed over if `sessions` is absent. */
struct sfs_schema {
	const char *sessions;	  /* the table with a row for each session */
	const char *id, *updated; /* its columns for these */
	const char *details[6];	  /* others that read() looks at, but can do without */

	/*
	 * A session's version is the hash of its row, and of what queries by its id give. The cheap
	 * one runs for every session. The thorough ones would read the whole database, so they run
	 * only for the sessions that were updated last.
	 */
	const char *cheap_query, *thorough_queries[3];

	/* Adds the messages of the session in `row`. */
	int (*read)(struct sfs_conversation *conversation, sqlite3_stmt *row);

	/* Optional: lists the sessions, the latest first, in place of all rows and all columns. */
	const char *list_query;

	/* Optional: gives the time of a session's last message, for a peek, in place of `updated`.
	 */
	const char *last_time_query;
};

struct sfs_database {
	const char *tables[8];
	struct sfs_schema schemas[2]; /* the newest first, since it wins for a shared id */
	const char *withheld[4];      /* columns that read as NULL, in whichever table */
};

/* Adds the sessions whose ids are not in `seen`, and puts them there. Each id is a `part`. */
void sfs_database_scan(const struct sfs_database *database, struct sfs_scan *scan,
		       struct sfs_map *seen, const char *path);

/*
 * For a layout whose patterns match databases: replaces each *.db that the scan found by its
 * sessions. Any other file stays unless a database, or a file before it, has its session. The id of
 * that is the file's name, less its ending and any `prefix`.
 */
void sfs_database_expand(const struct sfs_database *database, struct sfs_scan *scan,
			 const char *prefix);

int sfs_database_read(const struct sfs_database *database, struct sfs_conversation *conversation,
		      const struct sfs_source *source);

/* A query with one parameter. Its first failure sticks, and names a column that has gone. */
struct sfs_query {
	sqlite3_stmt *row;
	int err;
};

struct sfs_query sfs_query_prepare(sqlite3 *db, const char *sql);
bool sfs_query_first(struct sfs_query *query, const char *parameter);
bool sfs_query_next(struct sfs_query *query);
int sfs_query_finish(struct sfs_query *query);

#define SFS_QUERY_EACH(query, parameter)                                \
	for (bool has_row = sfs_query_first(query, parameter); has_row; \
	     has_row = sfs_query_next(query))

/* Empty if there is no such column. Valid until the next row. */
struct sfs_str sfs_column(sqlite3_stmt *row, const char *name);

#endif
