/* Opening another program's SQLite database so that no file is made or changed. */
#ifndef SFS_READER_CONNECTION_H
#define SFS_READER_CONNECTION_H

#include "core/reader/database.h"

/*
 * Runs `work` on one state of the database, and returns what it returns. If the agent starts or
 * stops under it, `work` runs again, and must forget what it read before.
 */
int sfs_database_visit(const struct sfs_database *database, const char *path,
		       int (*work)(sqlite3 *db, void *context), void *context);

#endif
