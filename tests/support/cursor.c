#include "tests/support/cursor.h"

void cursor_sql(sqlite3 *db, const char *sql)
{
	assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

sqlite3 *cursor_database(const char *path, const char *schema)
{
	sqlite3 *db;

	write_file(path, "");
	assert_int_equal(sqlite3_open(scratch(path), &db), SQLITE_OK);
	cursor_sql(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF");
	cursor_sql(db, schema);
	return db;
}

sqlite3 *cursor_ide(const char *path)
{
	return cursor_database(
		path, "CREATE TABLE ItemTable(key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);"
		      "CREATE TABLE cursorDiskKV(key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);"
		      "INSERT INTO ItemTable VALUES('cursorAuth/accessToken', '" DECOY "')");
}

void cursor_put(sqlite3 *db, const char *table, const char *key, const char *value)
{
	cursor_sql(db,
		   keep(sfs_sprintf("INSERT INTO %s VALUES('%s', '%s')", table, key, json(value))));
}

void cursor_put_chat(sqlite3 *db, const char *id, const char *fields, const char *const *bubbles)
{
	struct sfs_buf composer = { 0 };

	sfs_buf_printf(&composer, "{%s'fullConversationHeadersOnly':[", fields);
	for (size_t i = 0; bubbles[i]; i++) {
		/* The keys run against the order. */
		sfs_buf_printf(&composer, "%s{'bubbleId':'b%zu'}", i ? "," : "", 99 - i);
		if (*bubbles[i])
			cursor_put(db, "cursorDiskKV", path_of("bubbleId:%s:b%zu", id, 99 - i),
				   bubbles[i]);
	}
	sfs_buf_puts(&composer, "]}");
	cursor_put(db, "cursorDiskKV", path_of("composerData:%s", id), composer.data);
	sfs_buf_release(&composer);
}

void cursor_expect(const char *root, const char *id, const char *path)
{
	struct reading reading = read_session("cursor", root, id);

	assert_string_equal(active_path(&reading), json(path));
	reading_release(&reading);
}

uint64_t cursor_version(const char *root, const char *id)
{
	struct reading reading = read_session("cursor", root, id);
	const uint64_t version = reading.source.version;

	reading_release(&reading);
	return version;
}
