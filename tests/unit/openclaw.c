#include "tests/support/paths.h"

#include <sqlite3.h>
#include <zstd.h>

#include "tests/support/pi_records.h"

#define SESSIONS "claw/agents/main/sessions/"
#define DATABASE "claw/agents/main/agent/openclaw-agent.sqlite"

static void run(const char *sql)
{
	sqlite3 *db;

	write_file("claw/agents/main/agent/other", "");
	assert_int_equal(sqlite3_open(scratch(DATABASE), &db), SQLITE_OK);
	assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
	sqlite3_close(db);
}

static void make_database(void)
{
	run("CREATE TABLE session_windows(session_id, session_key, updated_at, "
	    "previous_session_id, reason, spawned_by);"
	    "CREATE TABLE session_nodes(session_key, current_session_id, label);"
	    "CREATE TABLE transcript_events(session_id, seq INTEGER PRIMARY KEY, event_json, "
	    "created_at, event_zstd);"
	    "CREATE TABLE auth_profile_store(store_json);"
	    "INSERT INTO auth_profile_store VALUES('DECOY-MUST-NEVER-BE-SHOWN');"
	    "INSERT INTO session_windows VALUES('old', 'agent:main:main', 1, NULL, 'initial', "
	    "NULL),"
	    "('s', 'agent:main:main', 2, 'old', 'reset', NULL), ('sub', 'agent:main:sub', 3, NULL, "
	    "NULL, 'agent:main:main');"
	    "INSERT INTO session_nodes VALUES('agent:main:main', 's', 'Garden')");
}

static void add_event(const char *id, const char *event)
{
	run(keep(sfs_sprintf("INSERT INTO transcript_events VALUES('%s', NULL, '%s', 1, NULL)", id,
			     json(event))));
}

static void add_packed_event(const char *event, size_t cut)
{
	unsigned char packed[256];
	const size_t len = ZSTD_compress(packed, sizeof(packed), json(event), strlen(event), 1);
	struct sfs_buf hex = { 0 };

	assert_false(ZSTD_isError(len));
	for (size_t i = 0; i < len - cut; i++)
		sfs_buf_printf(&hex, "%02x", packed[i]);
	run(keep(sfs_sprintf("INSERT INTO transcript_events VALUES('s', NULL, NULL, 1, X'%s')",
			     hex.data)));
	sfs_buf_release(&hex);
}

static void expect_log(const char *log, const char *active, const char *others)
{
	write_json(SESSIONS "s.jsonl", log);

	struct reading reading = read_session("openclaw", "claw", "s");

	assert_string_equal(active_path(&reading), active);
	assert_string_equal(other_paths(&reading), others);
	reading_release(&reading);
}

TEST(it_is_found_under_each_of_its_names)
{
	assert_string_equal(discovered("openclaw"), "~/.openclaw ~/.clawdbot ~/.moltbot");
	assert_string_equal(discovered("qclaw"), "~/.qclaw");
}

TEST(copies_and_traces_are_no_sessions_and_the_database_wins)
{
	make_database();
	add_event("s", SAY("a", "", "row"));
	write_json(SESSIONS "s.jsonl", HEADER("s") SAY("a", "", "file"));
	write_json(SESSIONS "f.jsonl", HEADER("f"));
	write_json(SESSIONS "f.jsonl.reset.2026", HEADER("f"));
	write_json(SESSIONS "gone.jsonl.deleted.2026", HEADER("gone"));
	write_json(SESSIONS "f.checkpoint.1.jsonl", HEADER("copy"));
	write_json(SESSIONS "f.trajectory.jsonl", HEADER("trace"));
	write_json(SESSIONS "f.jsonl.bak-1", HEADER("backup"));
	assert_string_equal(session_ids("openclaw", "claw"), "f gone old s sub");
	expect_only_path("openclaw", "claw", "s", "user: row");
}

TEST(rows_may_be_compressed_and_a_damaged_one_costs_only_itself)
{
	make_database();
	add_packed_event(SAY("a", "", "one"), 0);
	add_packed_event(SAY("b", "a", "two"), 3);
	add_event("s", "[]");
	add_event("s", SAY("c", "b", "three"));

	struct reading reading = read_session("openclaw", "claw", "s");
	const struct sfs_meta *meta = &reading.conversation->meta;

	assert_string_equal(active_path(&reading), "user: one | system/gap: | user: three");
	assert_string_equal(problems_of(&reading), "0: event 2: its zstd data is damaged or too "
						   "long\n0: event 3: it is not a JSON object");
	assert_string_equal(meta->title, "Garden");
	assert_string_equal(meta->parent, "old");
	assert_string_equal(meta->fork_reason, "reset");
	reading_release(&reading);
}

static uint64_t version(void)
{
	struct reading reading = read_session("openclaw", "claw", "s");
	const uint64_t found = reading.source.version;

	assert_non_null(reading.source.part); /* so `keep` never copies the file */
	reading_release(&reading);
	return found;
}

TEST(a_new_event_or_label_is_noticed)
{
	make_database();

	const uint64_t empty = version();

	add_event("s", SAY("a", "", "one"));

	const uint64_t grown = version();

	run("UPDATE session_nodes SET label = 'Pond'");
	assert_int_not_equal(empty, grown);
	assert_int_not_equal(grown, version());
}

TEST(a_subagent_names_its_parent_by_key)
{
	make_database();
	add_event("sub", SAY("a", "", "task"));
	write_json(SESSIONS "child.jsonl", HEADER("child") SAY("a", "", "task"));
	write_json(SESSIONS "sessions.json",
		   "{'top':{'sessionId':'s'},'k':{'sessionId':'child','label':'Errand','spawnedBy':"
		   "'top','lastAccountId':'DECOY'}}");
	for (const char *const *id = (const char *[]){ "sub", "child", NULL }; *id; id++) {
		struct reading reading = read_session("openclaw", "claw", *id);

		assert_string_equal(active_path(&reading), "user/injected: task");
		assert_string_equal(reading.conversation->meta.parent, "s");
		assert_false(sfs_str_contains(sfs_str(reading.source.index_entry), "DECOY"));
		assert_int_equal(reading.source.side_files.count, 0);
		reading_release(&reading);
	}
}

TEST(a_changed_schema_gets_a_message)
{
	make_database();
	add_event("s", SAY("a", "", "one"));
	run("DROP TABLE session_nodes");

	struct reading reading = read_session("openclaw", "claw", "s");

	assert_string_equal(active_path(&reading), "user: one");
	assert_contains(problems_of(&reading), "its schema has changed");
	reading_release(&reading);
}

TEST(a_leaf_moves_the_tip_and_a_side_entry_does_not)
{
	expect_log(
		HEADER("s") SAY("a", "", "one") SAY("b", "a", "two")
			ENTRY("leaf", "c", "b", ",'targetId':'a'") SAY("d", "c", "three") ENTRY(
				"message", "e", "b",
				",'appendMode':'side','message':{'role':'user','content':'aside'}"),
		"user: one | user: three", "user: one | user: two | user: aside");
}

TEST(a_reset_is_a_compaction_and_a_live_file_is_read_on)
{
	write_json(SESSIONS "s.jsonl", HEADER("s") SAY("a", "", "one") SAY("b", "a", "two"));

	struct reading reading = read_session("openclaw", "claw", "s");

	append_json(SESSIONS "s.jsonl", ENTRY("reset", "c", "b", ",'firstKeptEntryId':'b'")
						ENTRY("novelty", "d", "c", ",'text':'x'"));
	assert_true(read_on(&reading));

	struct sfs_message reset = message_at(&reading, 3);

	assert_int_equal(reset.kind, SFS_COMPACTION);
	assert_int_equal(reset.retains, 1);
	assert_string_equal(unknown_types_of(&reading), "novelty=1");
	sfs_message_release(&reset);
	reading_release(&reading);
}

TEST(a_prompt_is_what_was_typed)
{
	expect_log(HEADER("s") SAY("a", "",
				   "Sender (untrusted metadata):\\n```json\\n{}\\n```\\n\\n[Mon "
				   "2026-03-09 15:38 GMT+8] one")
			   SAY("b", "a", "[Mon 2026-03-09 15:39 UTC] [x] two") SAY(
				   "c", "b",
				   "Chat: ⟦openclaw:ctx⟧\\nfamily\\n\\nthree\\nContext: "
				   "⟦openclaw:ctx⟧\\nmore")
				   SAY("d", "c", "[Mon 2026-03-09 15:40 UTC] [cron:7 water] go")
					   MESSAGE("e", "d",
						   "'role':'user','content':'peer','provenance':{'"
						   "kind':'inter_session'}"),
		   "user: one | user/injected: Sender (untrusted metadata):\n```json\n{}\n``` | "
		   "user: [x] two | user: three | user/injected: Chat: "
		   "⟦openclaw:ctx⟧\nfamily\n\nContext: ⟦openclaw:ctx⟧\nmore | user/injected: [Mon "
		   "2026-03-09 15:40 UTC] [cron:7 water] go | user/injected: peer",
		   "");
}

TEST(a_mirrored_reply_shows_once_and_an_exit_code_is_an_error)
{
	expect_log(HEADER("s") MESSAGE("a", "", "'role':'assistant','content':'hi'") MESSAGE(
			   "b", "a", "'role':'assistant','model':'delivery-mirror','content':'hi'")
			   MESSAGE("c", "b",
				   "'role':'assistant','model':'delivery-mirror','content':'bye'")
				   MESSAGE("d", "c",
					   "'role':'toolResult','content':'no','details':{'"
					   "exitCode':3}"),
		   "assistant: hi | system/injected: bye | tool!: no", "");
}

TEST(only_the_current_transcript_of_a_chat_resumes)
{
	make_database();
	write_json(SESSIONS "f.jsonl", HEADER("f"));
	write_json(SESSIONS "sessions.json", "{'agent:main:k':{'sessionId':'f'}}");
	assert_string_equal(
		resume_command("openclaw", "claw", "s"),
		keep(sfs_sprintf("OPENCLAW_STATE_DIR=%s openclaw tui --session agent:main:main",
				 scratch("claw"))));
	assert_contains(resume_command("openclaw", "claw", "f"),
			"openclaw tui --session agent:main:k");
	assert_contains(resume_command("openclaw", "claw", "old"), "only the current transcript");
	assert_string_equal(resume_command("qclaw", "claw", "f"),
			    "sesfs cannot start QClaw on a session");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(it_is_found_under_each_of_its_names),
		TEST_ENTRY(copies_and_traces_are_no_sessions_and_the_database_wins),
		TEST_ENTRY(rows_may_be_compressed_and_a_damaged_one_costs_only_itself),
		TEST_ENTRY(a_new_event_or_label_is_noticed),
		TEST_ENTRY(a_subagent_names_its_parent_by_key),
		TEST_ENTRY(a_changed_schema_gets_a_message),
		TEST_ENTRY(a_leaf_moves_the_tip_and_a_side_entry_does_not),
		TEST_ENTRY(a_reset_is_a_compaction_and_a_live_file_is_read_on),
		TEST_ENTRY(a_prompt_is_what_was_typed),
		TEST_ENTRY(a_mirrored_reply_shows_once_and_an_exit_code_is_an_error),
		TEST_ENTRY(only_the_current_transcript_of_a_chat_resumes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
