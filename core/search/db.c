#include "core/search/db.h"

#include <fcntl.h>
#include <sys/file.h>

#include "core/base/error.h"
#include "core/base/lock.h"
#include "core/base/os.h"
#include "core/base/path.h"
#include "core/catalog/parsed.h"
#include "core/search/search.h"
#include "core/search/words.h"
#include "core/secrets/mask.h"

static const char schema[] =
	"PRAGMA auto_vacuum = FULL;"
	"BEGIN;"
	"CREATE TABLE sessions(session INTEGER PRIMARY KEY, version INTEGER, chats INTEGER);"
	"CREATE TABLE frontiers(session INTEGER PRIMARY KEY, frontier BLOB);"
	"CREATE TABLE runs(first INTEGER PRIMARY KEY, session INTEGER);"
	"CREATE TABLE messages(number INTEGER PRIMARY KEY, session INTEGER, message INTEGER,"
	"  traits INTEGER, time INTEGER);"
	"CREATE INDEX by_session ON messages(session);"
	"CREATE TABLE traces(number INTEGER, session INTEGER, message INTEGER, time INTEGER,"
	"  call INTEGER, is_blind INTEGER, path TEXT, prints BLOB);"
	"CREATE INDEX by_number ON traces(number);"
	"CREATE TABLE counts(added INTEGER, removed INTEGER);"
	"INSERT INTO counts VALUES (0, 0);"
	"CREATE VIRTUAL TABLE words USING fts5(rest, chat, content = '', tokenize = sesfs);"
	"CREATE VIRTUAL TABLE stems USING fts5(text, content = '', columnsize = 0, tokenize = "
	"sesfs);"
	"INSERT INTO stems(stems, rank) VALUES ('automerge', 8), ('hashsize', 4194304);"
	"INSERT INTO words(words, rank) VALUES ('automerge', 8), ('hashsize', 4194304);"
	"PRAGMA user_version = 1;" /* marks the tables as made */
	"COMMIT;";

static void check(struct sfs_db *db, int result)
{
	if (db->err || result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
		return;

	/* The statements are fixed, so a plain error means that the tables are not as made. */
	const bool is_damage = result == SQLITE_CORRUPT || result == SQLITE_NOTADB ||
			       result == SQLITE_ERROR || result == SQLITE_CONSTRAINT;
	const int code = is_damage ? EBADMSG : result == SQLITE_FULL ? ENOSPC : EIO;

	db->err = sfs_fail(code, "the search index %s: %s", db->path, sqlite3_errmsg(db->sql));
}

void sfs_db_run(struct sfs_db *db, const char *sql)
{
	if (!db->err)
		check(db, sqlite3_exec(db->sql, sql, NULL, NULL, NULL));
}

sqlite3_stmt *sfs_db_prepare(struct sfs_db *db, const char *sql)
{
	sqlite3_stmt *statement = NULL;

	if (!db->err)
		check(db, sqlite3_prepare_v2(db->sql, sql, -1, &statement, NULL));
	SFS_PUSH(&db->statements, statement);
	return statement;
}

void sfs_db_bind(sqlite3_stmt *statement, const uint64_t *numbers, size_t count)
{
	sqlite3_reset(statement);
	for (size_t i = 0; statement && i < count; i++)
		sqlite3_bind_int64(statement, (int)i + 1, (int64_t)numbers[i]);
}

bool sfs_db_step(struct sfs_db *db, sqlite3_stmt *statement)
{
	const int result = db->err ? SQLITE_DONE : sqlite3_step(statement);

	check(db, result);
	return result == SQLITE_ROW;
}

int64_t sfs_db_number(struct sfs_db *db, const char *sql)
{
	sqlite3_stmt *statement = sfs_db_prepare(db, sql);
	const int64_t number = sfs_db_step(db, statement) ? sqlite3_column_int64(statement, 0) : 0;

	sqlite3_reset(statement);
	return number;
}

/* It has no state, but FTS5 wants a pointer. */
static int make_tokenizer(void *context, SFS_UNUSED const char **arguments, SFS_UNUSED int count,
			  Fts5Tokenizer **out)
{
	*out = context;
	return SQLITE_OK;
}

static void free_tokenizer(SFS_UNUSED Fts5Tokenizer *tokenizer)
{
}

static int tokenize(SFS_UNUSED Fts5Tokenizer *tokenizer, void *context, SFS_UNUSED int flags,
		    const char *text, int len, int (*add)(void *, int, const char *, int, int, int))
{
	struct sfs_words words = { { text, (size_t)len } };
	int result = SQLITE_OK;

	while (result == SQLITE_OK && sfs_words_next(&words))
		result = add(context, 0, words.word, (int)words.len, (int)words.start,
			     (int)words.end);
	return result;
}

static void add_tokenizer(struct sfs_db *db)
{
	fts5_tokenizer tokenizer = { make_tokenizer, free_tokenizer, tokenize };
	sqlite3_stmt *statement = sfs_db_prepare(db, "SELECT fts5(?1)");
	fts5_api *api = NULL;

	if (statement)
		sqlite3_bind_pointer(statement, 1, (void *)&api, "fts5_api_ptr", NULL);
	sfs_db_step(db, statement);
	sqlite3_reset(statement);
	db->fts = api;
	if (api)
		check(db, api->xCreateTokenizer(api, "sesfs", db->sql, &tokenizer, NULL));
}

static void open_file(struct sfs_db *db)
{
	check(db, sqlite3_open_v2(db->path, &db->sql, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
				  NULL));
	add_tokenizer(db);
}

static void close_file(struct sfs_db *db)
{
	while (db->statements.count)
		sqlite3_finalize(db->statements.items[--db->statements.count]);
	sqlite3_close(db->sql);
	db->sql = NULL;
}

static void remove_files(const struct sfs_db *db)
{
	char *journal = sfs_sprintf("%s-journal", db->path);

	sfs_remove_tree(journal);
	sfs_remove_tree(db->path);
	free(journal);
}

void sfs_db_clear(struct sfs_db *db)
{
	close_file(db);
	db->err = 0;
	if (db->lock >= 0) {
		remove_files(db);

		/* SQLite would let others read it. */
		const int fd = sfs_os.open(db->path, O_WRONLY | O_CREAT, 0600);

		db->err = fd < 0 ? sfs_fail_errno("%s", db->path) : 0;
		sfs_close(fd);
	}
	open_file(db);
	sfs_db_run(db, schema);
}

int sfs_db_lock(const struct sfs_config *config, int operation)
{
	char *dir = sfs_path_join(config->cache, "search");
	int fd = sfs_os.open(dir, O_RDONLY | O_DIRECTORY, 0);

	if (fd < 0 && !sfs_make_dirs(dir, false))
		fd = sfs_os.open(dir, O_RDONLY | O_DIRECTORY, 0);

	int result = fd < 0 ? sfs_fail_errno("%s", dir) : fd;

	if (result >= 0 && sfs_lock(fd, operation, "another sesfs that uses the search index") < 0)
		result = sfs_fail_errno("%s", dir);
	if (result < 0)
		sfs_close(fd);
	free(dir);
	return result;
}

/* Each way of masking has an index of its own, since a search there must not confirm a secret. */
static uint64_t content_key(const struct sfs_config *config)
{
	return sfs_key(config->store) ^ (config->redacts ? sfs_masking_key(config->settings) : 0);
}

void sfs_db_open(struct sfs_db *out, const struct sfs_config *config, enum sfs_db_mode mode)
{
	static const int locks[] = { [SFS_DB_GLANCE] = LOCK_SH | LOCK_NB,
				     [SFS_DB_READ] = LOCK_SH,
				     [SFS_DB_WRITE] = LOCK_EX };

	*out = (struct sfs_db){ .lock = -1 };
	if (mode == SFS_DB_TEMPORARY) {
		out->path = sfs_strdup("");
		sfs_db_clear(out);
		return;
	}
	/* Each build has its own index, or two running at once would keep clearing one. */
	out->path = sfs_sprintf("%s/search/%s-%s.db", config->cache,
				sfs_hex(sfs_cache_version(), 16).text,
				sfs_hex(content_key(config), 16).text);
	out->lock = sfs_db_lock(config, locks[mode]);
	out->err = SFS_MIN(out->lock, 0);
	if (out->err)
		return;
	open_file(out);
	if (sfs_db_number(out, "PRAGMA user_version") == 1)
		return;
	if (mode == SFS_DB_WRITE)
		sfs_db_clear(out);
	else
		out->err = sfs_fail(EBADMSG, "there is no search index yet");
}

int sfs_db_close(struct sfs_db *db)
{
	close_file(db);
	free(db->statements.items);
	if (db->err == -EBADMSG && db->lock >= 0)
		remove_files(db);
	sfs_close(db->lock);
	free(db->path);
	return db->err;
}

/* The directory stays, since it is the lock. Where there can be none, there is no index. */
int sfs_index_purge(const struct sfs_config *config)
{
	const int lock = sfs_db_lock(config, LOCK_EX);
	char *dir = sfs_path_join(config->cache, "search");
	const int err = sfs_remove_matching(dir, "*");

	sfs_close(lock);
	free(dir);
	return err;
}
