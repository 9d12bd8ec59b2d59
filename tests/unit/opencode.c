#include "tests/support/reading.h"

#include <sqlite3.h>
#include <stdio.h>

#include "core/agents/opencode/opencode.h"
#include "core/reader/connection.h"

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

TEST(a_log_without_its_index_is_read_and_no_file_is_made_or_changed)
{
	sqlite3 *db = make_database();
	struct sfs_strings names = { 0 };
	struct stat before;
	struct stat after;

	sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_close(db);
	assert_int_equal(remove(scratch("o?c/opencode.db-shm")), 0);
	assert_int_equal(stat(scratch("o?c/opencode.db-wal"), &before), 0);
	expect("user: z | assistant: a", "");
	assert_ok(sfs_list_dir(&names, scratch("o?c")));
	assert_int_equal(names.count, 3);
	assert_int_equal(stat(scratch("o?c/opencode.db-wal"), &after), 0);
	assert_int_equal(after.st_size, before.st_size);
	assert_memory_equal(&after.st_mtim, &before.st_mtim, sizeof(after.st_mtim));
	sfs_strings_release(&names);
}

/* What a scan, and then reading, say once `sql` has run. */
static const char *complaints_after(const char *sql)
{
	struct sfs_scan scan = { .agent = &sfs_opencode, .root = scratch("o?c") };
	struct sfs_buf text = { 0 };

	assert_ok(sfs_remove_tree(scan.root));

	sqlite3 *db = make_database();

	run(db, sql);
	sqlite3_close(db);
	sfs_agent_scan(&scan);
	sfs_problems_add_all(&scan.skipped, &scan.damaged);
	SFS_EACH (problem, &scan.skipped)
		sfs_buf_printf(&text, "%s\n", problem->cause);
	SFS_EACH (source, &scan.found) {
		struct sfs_conversation *conversation = sfs_conversation_new(NULL, NULL);
		const int err = sfs_agent_read(conversation, source);

		sfs_buf_puts(&text, err ? sfs_error_text(err) : "it reads");
		sfs_conversation_free(conversation);
	}
	sfs_scan_release(&scan);
	return keep(sfs_buf_detach(&text));
}

TEST(a_changed_schema_is_named)
{
	assert_contains(complaints_after("ALTER TABLE session RENAME id TO x"),
			"no such column: id");
	assert_contains(complaints_after("ALTER TABLE session RENAME time_updated TO x"),
			"no such column: time_updated");
	assert_contains(complaints_after("ALTER TABLE session RENAME revert TO x"),
			"without session.revert\nit reads");
	assert_contains(complaints_after("ALTER TABLE session RENAME TO x"),
			"no such table: session");
	assert_contains(complaints_after("ALTER TABLE message RENAME data TO x"),
			"opencode.db: its schema has changed: no such column: data");
	assert_contains(complaints_after("ALTER TABLE part RENAME message_id TO x"),
			"no such column: message_id");
	assert_contains(complaints_after("ALTER TABLE part RENAME time_updated TO x"),
			"no such column: time_updated");
}

TEST(a_change_moves_the_version_of_its_own_session_alone)
{
	sqlite3 *db = make_database();
	const uint64_t version = expect("user: z | assistant: a", "");

	run(db, "INSERT INTO session VALUES('t', NULL, 2);"
		"INSERT INTO part VALUES('p', 'm', 't', 2, 2, '{}')");
	assert_int_equal(expect("user: z | assistant: a", ""), version);
	sqlite3_close(db);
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

/* Stands in for an OpenCode that starts, writes and stops while the first message is being read. */
static void write_meanwhile(SFS_UNUSED struct sfs_item *item, const struct sfs_message *message)
{
	sqlite3 *db;

	if (!sfs_str_is(sfs_buf_str(&message->content), "z"))
		return;
	assert_int_equal(sqlite3_open(scratch("o?c/opencode.db"), &db), SQLITE_OK);
	run(db, "UPDATE part SET data = json_set(data, '$.text', 'y') WHERE id = 'z';"
		"CREATE TABLE so_that_it_grows(x)");
	sqlite3_close(db);
}

TEST(an_idle_database_that_changes_under_the_reader_is_read_again)
{
	sqlite3_close(make_database());

	struct reading reading = read_session("opencode", "o?c", "s");

	sfs_conversation_restart(reading.conversation);
	reading.conversation->measure = write_meanwhile;
	assert_ok(sfs_agent_read(reading.conversation, &reading.source));
	assert_string_equal(active_path(&reading), "user: y | assistant: a");
	assert_string_equal(other_paths(&reading), "");
	reading_release(&reading);
}

static int query(sqlite3 *db, void *table)
{
	return sqlite3_exec(db, keep(sfs_sprintf("SELECT * FROM %s", (char *)table)), NULL, NULL,
			    NULL);
}

TEST(no_other_table_can_be_read)
{
	sqlite3 *db = make_database();
	const char *path = scratch("o?c/opencode.db");

	run(db, "CREATE TABLE account(token)");
	sqlite3_close(db);
	assert_int_equal(
		sfs_database_visit(&sfs_opencode_database, path, query, (char[]){ "part" }),
		SQLITE_OK);
	assert_int_equal(
		sfs_database_visit(&sfs_opencode_database, path, query, (char[]){ "account" }),
		SQLITE_AUTH);
}

TEST(bytes_that_are_not_utf8_are_marked)
{
	sqlite3 *db = make_database();

	run(db, "ALTER TABLE session ADD title; UPDATE session SET title = 'caf\xe9';"
		"UPDATE part SET data = json_set(data, '$.text', 'th\xe9') WHERE id = 'z'");
	sqlite3_close(db);

	struct reading reading = read_session("opencode", "o?c", "s");

	assert_string_equal(reading.conversation->meta.title, "caf\ufffd");
	assert_string_equal(active_path(&reading), "user: th\ufffd | assistant: a");
	assert_contains(problems_of(&reading), "not UTF-8");
	reading_release(&reading);
}

TEST(a_peek_stops_after_the_first_prompt)
{
	sqlite3 *db = make_database();

	run(db, "UPDATE part SET data = json_set(data, '$.text', 'prune the pear trees') WHERE id "
		"= 'z'");
	sqlite3_close(db);

	struct reading reading = peek_session("opencode", "o?c", "s");

	assert_true(reading.conversation->partial);
	assert_string_equal(active_path(&reading), "user: prune the pear trees");
	reading_release(&reading);
}

#define EARLY "o?c/project/p/storage/session"

TEST(each_layout_is_read_and_the_newest_copy_wins)
{
	write_json(EARLY "/info/s.json", "{'id':'s'}");
	write_json(EARLY "/message/s/m.json", "{'id':'m','role':'user'}");
	write_json(EARLY "/part/s/m/1.json", "{'type':'text','text':'early'}");
	expect("user: early", "");
	write_json("o?c/storage/session/p/s.json", "{'id':'s'}");
	write_json("o?c/storage/message/s/z.json",
		   "{'id':'z','role':'user','time':{'created':1000}}");
	write_json("o?c/storage/message/s/a.json",
		   "{'id':'a','role':'assistant','time':{'created':2000}}");
	write_json("o?c/storage/part/z/1.json", "{'type':'text','text':'later'}");
	write_json("o?c/storage/part/a/1.json", "{'type':'text','text':'ok'}");
	expect("user: later | assistant: ok", "");
	sqlite3_close(make_database());
	assert_string_equal(session_ids("opencode", "o?c"), "s");
	expect("user: z | assistant: a", "");
}

TEST(usage_counts_once_and_a_running_tool_has_no_result_yet)
{
	write_json("o?c/exports/s.json",
		   "{'info':{'id':'s','parentID':'p'},'messages':[{'info':{'id':'m','role':'"
		   "assistant',"
		   "'parentID':'x','tokens':{'input':7}},'parts':[{'type':'step-finish','tokens':{'"
		   "input':7}},"
		   "{'type':'tool','tool':'sh','state':{'status':'running'}}]}]}");

	struct reading reading = read_session("opencode", "o?c", "s");

	assert_string_equal(active_path(&reading), "assistant: {sh {}}");
	assert_int_equal(reading.conversation->meta.usage.input, 7);
	assert_true(reading.conversation->meta.subagent);
	reading_release(&reading);
}

static struct reading read_export(const char *version, const char *messages)
{
	write_json("oc/exports/s.json",
		   keep(sfs_sprintf("{'info':{'id':'s','version':'%s'},'messages':[%s]}", version,
				    messages)));
	return read_session("opencode", "oc", "s");
}

#define MESSAGE(id, role, rest, parts) \
	"{'info':{'id':'" id "','role':'" role "'" rest "},'parts':[" parts "]}"
#define CALL(id, tool, state) \
	"{'type':'tool','id':'" id "','callID':'" id "','tool':'" tool "','state':{" state "}}"

TEST(results_tell_of_exit_codes_and_of_what_the_user_said)
{
	struct reading reading = read_export(
		"1.19.5",
		MESSAGE("u", "user", "", "{'type':'text','synthetic':true,'text':'The following tool was executed by the user'}") "," MESSAGE(
			"a", "assistant", ",'path':{'cwd':'/srv/x'}",
			CALL("1", "bash", "'status':'completed','input':{'command':'make'},'output':'no','metadata':{'exit':2}") "," CALL(
				"2", "bash",
				"'status':'completed','input':{'command':'ls'},'output':'a','"
				"metadata':{'exit':0}") "," CALL("3", "question",
								 "'status':'completed','output':'b'"
								 ",'metadata':{'answers':[['red','"
								 "blue']]}") "," CALL("4", "edit",
										      "'status':'"
										      "error','"
										      "error':'The "
										      "user "
										      "rejected "
										      "permission "
										      "to use this "
										      "specific "
										      "tool call "
										      "with the "
										      "following "
										      "feedback: "
										      "not there'") ","
												    "{'type':'sticker','text':'hi'},{'type':'retry','error':'a b'}"));

	assert_contains(active_path(&reading), "tool!: [!make] no | tool: a | tool: [red\n\nblue] "
					       "b | tool!: [not there] The user");
	assert_int_equal(reading.conversation->formers.count, 1);
	assert_string_equal(reading.conversation->meta.cwd, "/srv/x");
	assert_string_equal(unknown_types_of(&reading), "sticker=1");
	reading_release(&reading);
}

static uint64_t output_tokens(const char *version, const char *message)
{
	struct reading reading = read_export(version, message);
	const uint64_t output = reading.conversation->meta.usage.output;

	reading_release(&reading);
	return output;
}

TEST(reasoning_counts_once_in_every_release_and_every_step_counts)
{
#define TOKENS "'tokens':{'output':10,'reasoning':4}"
	assert_int_equal(output_tokens("1.1.13", MESSAGE("a", "assistant", "," TOKENS, "")), 10);
	assert_int_equal(output_tokens("1.1.13", MESSAGE("a", "assistant",
							 ",'modelID':'gemini-3'," TOKENS, "")),
			 14);
	assert_int_equal(output_tokens("1.19.5", MESSAGE("a", "assistant", "," TOKENS, "")), 14);
	assert_int_equal(output_tokens("1.1.13", MESSAGE("a", "assistant", "," TOKENS,
							 "{'type':'step-finish'," TOKENS
							 "},{'type':'step-finish'," TOKENS "}")),
			 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(an_idle_database_is_read_in_order_of_time_and_gains_no_files),
		TEST_ENTRY(a_log_without_its_index_is_read_and_no_file_is_made_or_changed),
		TEST_ENTRY(a_changed_schema_is_named),
		TEST_ENTRY(a_change_moves_the_version_of_its_own_session_alone),
		TEST_ENTRY(a_part_changed_in_the_log_is_noticed_and_undo_is_a_branch),
		TEST_ENTRY(the_second_schema_wins),
		TEST_ENTRY(an_idle_database_that_changes_under_the_reader_is_read_again),
		TEST_ENTRY(no_other_table_can_be_read),
		TEST_ENTRY(bytes_that_are_not_utf8_are_marked),
		TEST_ENTRY(a_peek_stops_after_the_first_prompt),
		TEST_ENTRY(each_layout_is_read_and_the_newest_copy_wins),
		TEST_ENTRY(usage_counts_once_and_a_running_tool_has_no_result_yet),
		TEST_ENTRY(results_tell_of_exit_codes_and_of_what_the_user_said),
		TEST_ENTRY(reasoning_counts_once_in_every_release_and_every_step_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
