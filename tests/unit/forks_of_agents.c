/* The agents that keep the format of Codex, pi, Gemini CLI or OpenCode in another place. */
#include "tests/support/paths.h"

#include <sqlite3.h>

#include "tests/support/pi_records.h"

static void make_database(const char *path, const char *text)
{
	sqlite3 *db;

	write_file(path, "");
	assert_int_equal(sqlite3_open(scratch(path), &db), SQLITE_OK);
	assert_int_equal(
		sqlite3_exec(
			db,
			keep(sfs_sprintf(
				"CREATE TABLE session AS SELECT 's' id, 1 time_updated;"
				"CREATE TABLE message AS SELECT 'm' id, 's' session_id, 1 "
				"time_created, 1 time_updated, json_object('role', 'user') data;"
				"CREATE TABLE part AS SELECT 'p' id, 'm' message_id, 's' "
				"session_id, 1 time_created, 1 time_updated, json_object('type', "
				"'text', 'text', '%s') data",
				text)),
			NULL, NULL, NULL),
		SQLITE_OK);
	sqlite3_close(db);
}

TEST(each_has_its_own_place_and_nothing_is_exported_to_it)
{
	static const char *const places[][2] = {
		{ "kilo-cli", "~/.local/share/kilo" },
		{ "mimo-code", "~/.local/share/mimocode" },
		{ "icodemate", "~/.local/share/icodemate" },
		{ "prime-agent", "~/.prime/agent" },
		{ "trae-cli", "~/.trae/cli" },
		{ "tabnine-cli", "~/.tabnine/agent" },
	};

	for (size_t i = 0; i < SFS_COUNT(places); i++) {
		assert_string_equal(discovered(places[i][0]), places[i][1]);
		assert_null(sfs_agent_find(sfs_str(places[i][0]))->export);
	}
}

TEST(kilo_prefers_its_own_database_and_resumes_as_itself)
{
	make_database("k/opencode.db", "earlier");
	expect_only_path("kilo-cli", "k", "s", "user: earlier");
	make_database("k/kilo.db", "later");
	expect_only_path("kilo-cli", "k", "s", "user: later");
	assert_string_equal(resume_command("kilo-cli", "k", "s"),
			    keep(sfs_sprintf("KILO_DB=%s kilo --session s", scratch("k/kilo.db"))));
}

TEST(the_other_forks_of_opencode_read_only_their_own_databases)
{
	make_database("d/mimocode.db", "mimo");
	make_database("d/icodemate.db", "mate");
	expect_only_path("mimo-code", "d", "s", "user: mimo");
	expect_only_path("icodemate", "d", "s", "user: mate");
	assert_string_equal(session_ids("opencode", "d"), "");
	assert_string_equal(resume_command("mimo-code", "d", "s"),
			    "sesfs cannot start MiMo Code on a session");
}

TEST(prime_agent_gives_a_reply_the_usage_of_its_subagents)
{
	write_json("p/sessions/s.jsonl",
		   HEADER("s")
			   MESSAGE("a", "", "'role':'assistant','content':'ok','usage':{'input':5}")
				   ENTRY("child_usage_attributed", "b", "a",
					 ",'targetId':'a','aggregateUsage':{'input':12}")
					   SAY("c", "b", "more"));

	struct reading reading = read_session("prime-agent", "p", "s");

	assert_string_equal(active_path(&reading), "assistant: ok | user: more");
	assert_int_equal(reading.conversation->meta.usage.input, 12);
	reading_release(&reading);
}

TEST(trae_has_rollouts)
{
	write_json("t/sessions/2026/rollout-2026-01-02T03-04-05-s.jsonl",
		   "{'type':'response_item','payload':{'role':'user','content':'go'}}\n");
	expect_only_path("trae-cli", "t", "s", "user: go");
}

TEST(tabnine_has_its_own_type_for_replies)
{
	write_json("t/tmp/p/chats/session-1.jsonl",
		   "{'sessionId':'s'}\n{'id':'a','type':'tabnine','content':'ok'}\n");
	expect_only_path("tabnine-cli", "t", "s", "assistant: ok");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(each_has_its_own_place_and_nothing_is_exported_to_it),
		TEST_ENTRY(kilo_prefers_its_own_database_and_resumes_as_itself),
		TEST_ENTRY(the_other_forks_of_opencode_read_only_their_own_databases),
		TEST_ENTRY(prime_agent_gives_a_reply_the_usage_of_its_subagents),
		TEST_ENTRY(trae_has_rollouts),
		TEST_ENTRY(tabnine_has_its_own_type_for_replies),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
