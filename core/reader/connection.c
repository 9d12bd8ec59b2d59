#include "core/reader/connection.h"

#include <pthread.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/path.h"

enum {
	BUSY_TIMEOUT_MS = 2000,
	ATTEMPTS = 5
};

/* One of SQLite's own ways to reach files, with open_for_reading() in front of it. */
static struct reading_vfs {
	sqlite3_vfs vfs;
	sqlite3_vfs *system;
} locking, lockless;

/*
 * SQLite would wait on a pipe in place of its log or journal. And even a read-only connection would
 * create the log, and open it for writing.
 */
static int open_for_reading(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
			    int *opened)
{
	sqlite3_vfs *system = ((struct reading_vfs *)vfs)->system;

	file->pMethods = NULL;
	if (name && sfs_is_special_file(name))
		return SQLITE_CANTOPEN;
	if (flags & SQLITE_OPEN_WAL)
		flags = (flags & ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) |
			SQLITE_OPEN_READONLY;
	return system->xOpen(system, name, file, flags, opened);
}

/* SQLite takes an empty database's log for a leftover, and would remove it. */
static int delete_nothing(SFS_UNUSED sqlite3_vfs *vfs, SFS_UNUSED const char *name,
			  SFS_UNUSED int syncs)
{
	return SQLITE_OK;
}

static void register_vfs(struct reading_vfs *reading, const char *system, const char *name)
{
	reading->system = sqlite3_vfs_find(system);
	reading->vfs = *reading->system;
	reading->vfs.zName = name;
	reading->vfs.xOpen = open_for_reading;
	reading->vfs.xDelete = delete_nothing;
	sqlite3_vfs_register(&reading->vfs, 0);
}

static void register_both(void)
{
	register_vfs(&locking, "unix", "sesfs-locking");
	register_vfs(&lockless, "unix-none", "sesfs-lockless");
}

static int authorise(void *context, int action, const char *table, const char *column,
		     SFS_UNUSED const char *name, SFS_UNUSED const char *view)
{
	const struct sfs_database *database = context;
	bool is_allowed = action == SQLITE_SELECT || action == SQLITE_FUNCTION;

	for (size_t i = 0; action == SQLITE_READ && i < SFS_COUNT(database->tables); i++)
		is_allowed |= sfs_same(table, database->tables[i]);
	for (size_t i = 0; action == SQLITE_READ && i < SFS_COUNT(database->withheld); i++)
		if (is_allowed && column && sfs_same(column, database->withheld[i]))
			return SQLITE_IGNORE;
	return is_allowed ? SQLITE_OK : SQLITE_DENY;
}

/* Of the database, or with a suffix of a file that goes with it. 0 if there is none. */
static uint64_t stamp(const char *path, const char *suffix)
{
	char *real = realpath(path, NULL);
	char *beside = sfs_sprintf("%s%s", real ? real : path, suffix);
	struct stat st;
	const bool exists = !stat(beside, &st) && S_ISREG(st.st_mode);

	free(beside);
	free(real);
	st.st_ctim =
		(struct timespec){ 0 }; /* run as root, SQLite sets the owner of what it opens */
	return exists ? sfs_hash_stat(0, &st) : 0;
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

/*
 * Joining in SQLite's locking is safe only beside the files that it needs: a log with its index in
 * shared memory, or a rollback journal. Without them it would create some. The database is then
 * read with no lock, and must not change meanwhile. A backup often has a log without its index.
 */
static int attempt(const struct sfs_database *database, const char *path,
		   int (*work)(sqlite3 *db, void *context), void *context)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const uint64_t before = stamp(path, "");
	const uint64_t log = stamp(path, "-wal");
	const bool is_shared = log ? stamp(path, "-shm") : stamp(path, "-journal");
	const bool has_lone_log = log && !is_shared;
	char *uri = make_uri(path, is_shared || log ? "?readonly_shm=1" : "?immutable=1");
	sqlite3 *db = NULL;
	int err;

	pthread_once(&once, register_both);
	if (sqlite3_open_v2(uri, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI,
			    (has_lone_log ? &lockless : &locking)->vfs.zName) ||
	    sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS) ||
	    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL) ||
	    /* In this mode SQLite builds the log's index in its own memory. */
	    (has_lone_log &&
	     sqlite3_exec(db, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL)) ||
	    sqlite3_exec(db, "BEGIN; SELECT count(*) FROM sqlite_master", NULL, NULL, NULL) ||
	    sqlite3_set_authorizer(db, authorise, (void *)database))
		err = sfs_fail(
			EIO, "%s",
			sqlite3_extended_errcode(db) == SQLITE_READONLY_ROLLBACK
				? "a write to it was cut off, which its agent will undo on starting"
				: sqlite3_errmsg(db));
	else
		err = work(db, context);
	sqlite3_close(db);
	free(uri);
	if (is_shared ? err && log && !stamp(path, "-wal")
		      : stamp(path, "") != before || (log && stamp(path, "-wal") != log))
		return sfs_fail(ESTALE, "the database changed while it was being read");
	return err;
}

int sfs_database_visit(const struct sfs_database *database, const char *path,
		       int (*work)(sqlite3 *db, void *context), void *context)
{
	int err = -ESTALE;

	if (sfs_is_special_file(path))
		return sfs_fail(EINVAL, SFS_NOT_REGULAR);
	for (int i = 0; err == -ESTALE && i < ATTEMPTS; i++)
		err = attempt(database, path, work, context);
	return err;
}
