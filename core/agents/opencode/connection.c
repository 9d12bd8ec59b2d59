#include "core/agents/opencode/connection.h"

#include <pthread.h>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/hash.h"
#include "core/base/path.h"
#include "core/reader/scan.h"

enum {
	BUSY_TIMEOUT_MS = 2000,
	ATTEMPTS = 5
};

static sqlite3_vfs *system_vfs;
static sqlite3_vfs reading_vfs;

/*
 * SQLite would wait on a pipe in place of its log or journal. And even a read-only connection would
 * create the log, and open it for writing.
 */
static int open_for_reading(SFS_UNUSED sqlite3_vfs *vfs, const char *name, sqlite3_file *file,
			    int flags, int *opened)
{
	file->pMethods = NULL;
	if (name && sfs_is_special_file(name))
		return SQLITE_CANTOPEN;
	if (flags & SQLITE_OPEN_WAL)
		flags = (flags & ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) |
			SQLITE_OPEN_READONLY;
	return system_vfs->xOpen(system_vfs, name, file, flags, opened);
}

static void register_vfs(void)
{
	system_vfs = sqlite3_vfs_find(NULL);
	if (!system_vfs)
		return;
	reading_vfs = *system_vfs;
	reading_vfs.zName = "sesfs-reading";
	reading_vfs.xOpen = open_for_reading;
	sqlite3_vfs_register(&reading_vfs, 0);
}

/* The same file holds accounts and credentials. */
static int authorise(SFS_UNUSED void *context, int action, const char *table,
		     SFS_UNUSED const char *column, SFS_UNUSED const char *database,
		     SFS_UNUSED const char *view)
{
	static const char *const readable[] = { "session",    "message",	 "part",
						"session_v2", "session_message", "sqlite_master" };

	for (size_t i = 0; action == SQLITE_READ && i < SFS_COUNT(readable); i++)
		if (sfs_same(table, readable[i]))
			return SQLITE_OK;
	return action == SQLITE_SELECT || action == SQLITE_FUNCTION || action == SQLITE_TRANSACTION
		       ? SQLITE_OK
		       : SQLITE_DENY;
}

static bool has_companion(const char *path, const char *suffix)
{
	char *real = realpath(path, NULL);
	char *companion = sfs_sprintf("%s%s", real ? real : path, suffix);
	const bool exists = sfs_is_file(companion);

	free(companion);
	free(real);
	return exists;
}

static uint64_t stamp(const char *path)
{
	struct stat st;

	return stat(path, &st) ? 0 : sfs_hash_stat(0, &st);
}

static char *make_uri(const char *path, const char *query)
{
	char *absolute = sfs_path_absolute(path);
	struct sfs_buf uri = { 0 };

	sfs_buf_puts(&uri, "file://");
	for (const char *c = absolute; *c; c++) {
		if (strchr("%?#", *c))
			sfs_buf_printf(&uri, "%%%02x", (unsigned)*c);
		else
			sfs_buf_putc(&uri, *c);
	}
	sfs_buf_puts(&uri, query);
	free(absolute);
	return sfs_buf_detach(&uri);
}

int sfs_opencode_fail(sqlite3 *db)
{
	return sfs_fail(EIO, "%s", sqlite3_errmsg(db));
}

static int attempt(const char *path, int (*work)(sqlite3 *db, void *context), void *context)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	/* With no log, nobody has it open, and joining in the locking would create files. */
	const uint64_t before = stamp(path);
	const bool has_log = has_companion(path, "-wal");
	const bool is_idle = !has_log && !has_companion(path, "-journal");
	const char *sharing = has_companion(path, "-shm") ? "?readonly_shm=1" : "";
	char *uri = make_uri(path, is_idle ? "?immutable=1" : sharing);
	sqlite3 *db = NULL;
	int err;

	pthread_once(&once, register_vfs);
	if (sqlite3_open_v2(uri, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, reading_vfs.zName) ||
	    sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS) ||
	    sqlite3_set_authorizer(db, authorise, NULL) ||
	    sqlite3_exec(db, "BEGIN; SELECT count(*) FROM sqlite_master", NULL, NULL, NULL))
		err = sfs_opencode_fail(db);
	else
		err = work(db, context);
	sqlite3_close(db);
	free(uri);
	if (is_idle ? stamp(path) != before : err && has_log && !has_companion(path, "-wal"))
		return sfs_fail(ESTALE, "the database changed while it was being read");
	return err;
}

int sfs_opencode_with_database(const char *path, int (*work)(sqlite3 *db, void *context),
			       void *context)
{
	int err = -ESTALE;

	if (sfs_is_special_file(path))
		return sfs_fail(EINVAL, SFS_NOT_REGULAR);
	for (int i = 0; err == -ESTALE && i < ATTEMPTS; i++)
		err = attempt(path, work, context);
	return err;
}
