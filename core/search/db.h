/*
 * The search index: one SQLite file for each store, opened for each use, under a lock on its
 * directory. It holds words and no text. FTS5 cannot take a message out of such a table, so one
 * that is gone only loses its row in `messages`, and the index starts anew once many have.
 * `words` has every word as it stands, for search; `stems` is for recall, as stems.h says.
 * `traces` is for blame, as core/changes/traces.h says.
 * `frontiers` has one for each session that is indexed whole; see frontier.h.
 * A run is the messages that were numbered one after another for one session.
 */
#ifndef SFS_SEARCH_DB_H
#define SFS_SEARCH_DB_H

#include <sqlite3.h>

#include "core/catalog/catalog.h"

/* The first failure stays in `err`, and later calls do nothing. -EBADMSG means damage. */
struct sfs_db {
	sqlite3 *sql;
	fts5_api *fts;
	int lock; /* -1 for a temporary index, where the cache cannot hold one */
	int err;
	char *path;
	SFS_ARRAY(sqlite3_stmt *) statements;
};

/* The bits of a message's `traits` are 1 << role, where the user is a person, and these. */
enum sfs_trait {
	SFS_TRAIT_FOR_USER = 1 << SFS_STATE, /* a program's text in the user's role */
	SFS_TRAIT_CHAT = SFS_TRAIT_FOR_USER << 1,
};

enum sfs_db_mode {
	SFS_DB_GLANCE, /* fails rather than wait for the lock or make anything */
	SFS_DB_READ,   /* fails rather than make anything */
	SFS_DB_WRITE,
	SFS_DB_TEMPORARY,
};

void sfs_db_open(struct sfs_db *out, const struct sfs_config *config, enum sfs_db_mode mode);
int sfs_db_close(struct sfs_db *db); /* returns `err`, and removes a damaged index */

/* Takes flock() on the indexes' directory, making it if need be. Gives a descriptor to close. */
int sfs_db_lock(const struct sfs_config *config, int operation);

/* Starts again with an empty index, and no failure. */
void sfs_db_clear(struct sfs_db *db);

void sfs_db_run(struct sfs_db *db, const char *sql);
int64_t sfs_db_number(struct sfs_db *db, const char *sql);

/* Lasts until the index is closed or cleared. NULL after a failure, which the next two accept. */
sqlite3_stmt *sfs_db_prepare(struct sfs_db *db, const char *sql);
void sfs_db_bind(sqlite3_stmt *statement, const uint64_t *numbers, size_t count);
bool sfs_db_step(struct sfs_db *db, sqlite3_stmt *statement); /* whether there is a row */

/* Binds the first parameters to numbers, making the statement ready to run again. */
#define SFS_DB_BIND(statement, ...)                               \
	sfs_db_bind(statement, (const uint64_t[]){ __VA_ARGS__ }, \
		    sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

/* The same, and runs a statement that gives no rows. */
#define SFS_DB_RUN(db, statement, ...) \
	(SFS_DB_BIND(statement, __VA_ARGS__), sfs_db_step(db, statement))

static inline uint64_t sfs_db_column(sqlite3_stmt *statement, int column)
{
	return (uint64_t)sqlite3_column_int64(statement, column);
}

#endif
