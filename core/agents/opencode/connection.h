/* Opens OpenCode's database so that no file changes, and only conversations can be read. */
#ifndef SFS_AGENTS_OPENCODE_CONNECTION_H
#define SFS_AGENTS_OPENCODE_CONNECTION_H

#include <sqlite3.h>

/*
 * Runs `work` on one snapshot of the database, and returns what it returns. If OpenCode starts or
 * stops under it, `work` runs again, and must forget what it read before.
 */
int sfs_opencode_with_database(const char *path, int (*work)(sqlite3 *db, void *context),
			       void *context);

/* Records the connection's last error, and returns a negative errno. */
int sfs_opencode_fail(sqlite3 *db);

#endif
