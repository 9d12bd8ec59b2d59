#include "tests/support/reading.h"

#include <sqlite3.h>

static void run(sqlite3 *db, const char *sql)
{
	assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

/* The ids run against the times, as they do when their clock wraps. */
static sqlite3 *make_database(void)
{
	sqlite3 *db;

	write_file("o?c/other", "");
	assert_int_equal(sqlite3_open(scratch("o?c/opencode.db"), &db), SQLITE_OK);
	run(db, "PRAGMA journal_mode = WAL;"
		"CREATE TABLE session(id, revert, time_updated);"
		"CREATE TABLE message(id, session_id, time_created, time_updated, data);"
		"CREATE TABLE part(id, message_id, session_id, time_created, time_updated, data);"
		"INSERT INTO session VALUES('s', NULL, 1);"
		"INSERT INTO message VALUES('z', 's', 1, 1, json_object('role', 'user')), ('a', "
		"'s', 2, 2, json_object('role', 'assistant'));"
		"INSERT INTO part SELECT id, id, 's', 1, 1, json_object('type', 'text', 'text', "
		"id) FROM message");
	return db;
}

static uint64_t expect(const char *active, const char *others)
{
	struct reading reading = read_session("opencode", "o?c", "s");
	const uint64_t version = reading.source.version;

	assert_string_equal(active_path(&reading), active);
	assert_string_equal(other_paths(&reading), others);
	reading_release(&reading);
	return version;
}

TEST(an_idle_database_is_read_in_order_of_time_and_gains_no_files)
{
	sqlite3_close(make_database());
	expect("user: z | assistant: a", "");
	assert_false(sfs_is_file(scratch("o?c/opencode.db-wal")));
	assert_false(sfs_is_file(scratch("o?c/opencode.db-shm")));
}

TEST(a_part_changed_in_the_log_is_noticed_and_undo_is_a_branch)
{
	sqlite3 *db = make_database();
	const uint64_t version = expect("user: z | assistant: a", "");

	run(db, "UPDATE part SET data = json_set(data, '$.text', 'b') WHERE id = 'a'");
	assert_int_not_equal(expect("user: z | assistant: b", ""), version);
	run(db, "UPDATE session SET revert = json_object('messageID', 'a')");
	expect("user: z", "user: z | assistant: b");
	sqlite3_close(db);
}

TEST(the_second_schema_wins)
{
	sqlite3 *db = make_database();

	run(db, "CREATE TABLE session_v2 AS SELECT * FROM session;"
		"CREATE TABLE session_message(id, session_id, type, seq, time_created, "
		"time_updated, data);"
		"INSERT INTO session_message VALUES('m', 's', 'user', 1, 1, 1, json_object('text', "
		"'new'))");
	sqlite3_close(db);
	assert_string_equal(session_ids("opencode", "o?c"), "s");
	expect("user: new", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(an_idle_database_is_read_in_order_of_time_and_gains_no_files),
		TEST_ENTRY(a_part_changed_in_the_log_is_noticed_and_undo_is_a_branch),
		TEST_ENTRY(the_second_schema_wins),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
