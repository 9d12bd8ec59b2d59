/* For tests of the readers of databases. What these return as text is kept until the test ends. */
#ifndef SFS_TESTS_SQL_H
#define SFS_TESTS_SQL_H

#include <sqlite3.h>

#include "tests/support/decoy.h"
#include "tests/support/reading.h"

/* In `sql`, each ' stands for " and each ` for ', so that JSON needs no backslashes. */
sqlite3 *sql_open(const char *relative, const char *sql); /* the caller closes it */
void sql_run(sqlite3 *db, const char *sql);
void sql_write(const char *relative, const char *sql); /* opens, runs and closes */

/* The active path of a session under `dir`, as active_path() gives it. */
const char *outline_of(const char *agent, const char *dir, const char *id);
uint64_t version_of(const char *agent, const char *dir, const char *id);

/* What scanning `dir` and reading each of its sessions complain of, a line each. */
const char *complaints_of(const char *agent, const char *dir);

/*
 * Keeps every session that is discovered, and removes `dir`. The session `id` must then read as
 * before, and DECOY must be in none of its views, nor in the store or the cache.
 */
void expect_kept_without_decoy(const char *dir, const char *id);

#endif
