#include "tests/support/logs.h"

#include <sqlite3.h>

#define LOG ".kiro/sessions/cli/s.jsonl"
#define DETAILS ".kiro/sessions/cli/s.json"
#define DATA ".local/share/kiro-cli"
#define RECORD(kind, id, blocks)                                                                   \
	"{'version':'v1','kind':'" kind "','data':{'message_id':'" id "','content':[" blocks "]}}" \
	"\n"
#define BLOCK(kind, data) "{'kind':'" kind "','data':" data "}"
#define TEXT(text) BLOCK("text", "'" text "'")
#define RESULT(status, block) \
	BLOCK("toolResult", "{'toolUseId':'c','status':'" status "','content':[" block "]}")
#define RAN(status) \
	BLOCK("json", "{'exit_status':'exit status: " status "','stdout':'out','stderr':''}")
#define EXCHANGE(user, assistant) "{'user':{'content':{" user "}},'assistant':{" assistant "}}"
#define SIMPLE_TALK(id)           \
	"{'conversation_id':'" id \
	"','history':[" EXCHANGE("'Prompt':{'prompt':'go'}", "'Response':{'content':'ok'}") "]}"

/* Runs `sql` with `value`, which is JSON with ' for ", as its parameter. */
static void store(const char *dir, const char *sql, const char *value)
{
	sqlite3_stmt *statement;
	sqlite3 *db;

	write_file(keep(sfs_sprintf("%s/other", dir)), "");
	assert_int_equal(sqlite3_open(scratch(keep(sfs_sprintf("%s/data.sqlite3", dir))), &db),
			 SQLITE_OK);
	assert_int_equal(
		sqlite3_exec(db,
			     "CREATE TABLE IF NOT EXISTS conversations(key PRIMARY KEY, value);"
			     "CREATE TABLE IF NOT EXISTS conversations_v2(key, conversation_id, "
			     "value, created_at, updated_at);"
			     "CREATE TABLE IF NOT EXISTS auth_kv AS SELECT '" DECOY "' AS value",
			     NULL, NULL, NULL),
		SQLITE_OK);
	assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), SQLITE_OK);
	sqlite3_bind_text(statement, 1, json(value), -1, SQLITE_STATIC);
	assert_int_equal(sqlite3_step(statement), SQLITE_DONE);
	sqlite3_finalize(statement);
	sqlite3_close(db);
}

#define NEW_ROW(id)                                                                   \
	"INSERT INTO conversations_v2 VALUES('/srv/x', '" id "', ?1, 1772600000000, " \
	"1772600009000)"

TEST(both_stores_are_found_and_a_log_wins_over_a_row)
{
	assert_string_equal(discovered("kiro"), "~/.kiro ~/" DATA);
	write_json("both/sessions/cli/s.jsonl", RECORD("Prompt", "1", TEXT("from the log")));
	store("both", NEW_ROW("s"), SIMPLE_TALK("s"));
	store("both", NEW_ROW("t"), SIMPLE_TALK("t"));
	store("both", "INSERT INTO conversations VALUES('/srv/y', ?1)", SIMPLE_TALK("u"));
	store(DATA, NEW_ROW("v"), SIMPLE_TALK("v"));
	assert_string_equal(session_ids("kiro", "both"), "s t u");
	assert_string_equal(clean_path("kiro", "both", "s"), "user: from the log");
	assert_string_equal(clean_path("kiro", "both", "u"), "user: go | assistant: ok");
	assert_string_equal(resume_line("kiro", "both", "s"),
			    "KIRO_HOME=~/both kiro-cli chat --resume-id s");
	assert_string_equal(resume_line("kiro", DATA, "v"), "kiro-cli chat --resume-id v");
	assert_contains(resume_line("kiro", "both", "t"), "only in its own directory");
}

TEST(pieces_join_and_a_failed_command_is_an_error_despite_its_status)
{
	write_json(LOG, RECORD("Prompt", "1",
			       TEXT("go") "," BLOCK("image",
						    "{'format':'png','source':{'data':[1,2]}}")));
	append_json(LOG, RECORD("AssistantMessage", "2", TEXT("ok")));
	append_json(LOG, RECORD("AssistantMessage", "2",
				TEXT("") "," BLOCK("toolUse",
						   "{'toolUseId':'c','name':'shell','input':{}}")));
	append_json(LOG, RECORD("ToolResults", "3",
				RESULT("success", RAN("0")) "," RESULT("success", RAN("10"))));
	append_json(LOG, RECORD("ToolResults", "4", RESULT("error", BLOCK("json", "{'n':1}"))));
	append_json(LOG, RECORD("AssistantMessage", "2", TEXT("later")) "{'kind':'Clear'}\n");
	assert_string_equal(clean_path("kiro", ".kiro", "s"),
			    json("user: go <image/png> | assistant: ok {shell {}} | tool: out | "
				 "tool!: out\n\nexit status: 10 | "
				 "tool!: {'n':1} | assistant: later | system/compaction:"));
	assert_int_equal(follow_line_by_line("kiro", ".kiro", "s", LOG), 0);
}

TEST(only_a_parent_makes_a_subagent)
{
	write_json(LOG, RECORD("Prompt", "1", TEXT("go")));
	write_json(DETAILS, "{'cwd':'/srv/x','title':'go','session_created_reason':'subagent',"
			    "'session_state':{'rts_model_state':{'model_info':{'model_id':'m'}}}}");

	struct reading reading = read_session("kiro", ".kiro", "s");

	assert_false(reading.conversation->meta.subagent);
	assert_null(reading.conversation->meta.title);
	assert_string_equal(reading.conversation->meta.model, "m");
	write_json(DETAILS, "{'parent_session_id':'p','session_created_reason':'rewind'}");
	assert_true(read_on(&reading));
	assert_string_equal(reading.conversation->meta.fork_reason, "rewind");
	write_json(DETAILS, "{'parent_session_id':'p','session_created_reason':'subagent'}");
	assert_false(read_on(&reading));
	assert_string_equal(active_path(&reading), "user/injected: go");
	reading_release(&reading);
}

TEST(damage_costs_a_record_and_new_kinds_are_counted)
{
	write_json(
		LOG,
		"{'kind':'Prompt','data':{}}\n{'kind':'Novel','data':{'summary':'a b'}}\n" RECORD(
			"Prompt", "1", TEXT("go") "," BLOCK("sound", "'a b'")));

	struct reading reading = read_session("kiro", ".kiro", "s");

	assert_string_equal(active_path(&reading),
			    json("system/gap: | user: go\n\n{'kind':'sound','data':'a b'}"));
	assert_string_equal(problems_of(&reading), "1: a message has no content");
	assert_string_equal(unknown_types_of(&reading), "Novel=1 sound=1");
	reading_release(&reading);
}

#define REFUSAL(prompt)                          \
	"'CancelledToolUses':{'prompt':'" prompt \
	"','tool_use_results':[{'tool_use_id':'c','status':'Error','content':[{'Text':'no'}]}]}"
#define CALL "'ToolUse':{'content':'','tool_uses':[{'id':'c','name':'fs_write','args':{}}]}"

TEST(a_row_tells_typed_refusals_from_fixed_ones)
{
	store(DATA, NEW_ROW("s"),
	      "{'latest_summary':['sum',{}],'next_message':{'content':{'Prompt':{'prompt':'next'}}}"
	      ",'history':["
	      "[{'additional_context':'hook','content':{'Prompt':{'prompt':'go'}}},{" CALL
	      "}]," EXCHANGE(REFUSAL("not there"),
			     CALL) "," EXCHANGE(REFUSAL("The user interrupted the tool execution."),
						"'Response':{'content':'ok'}") "]}");
	assert_string_equal(clean_path("kiro", DATA, "s"),
			    "user/compaction: sum | user/injected: hook | user: go | assistant: "
			    "{fs_write {}} | tool!: no | "
			    "user: not there | assistant: {fs_write {}} | tool!: no | "
			    "user/injected: The user interrupted the tool execution. | assistant: "
			    "ok | user/unsent: next");
}

TEST(a_damaged_row_is_named_and_hides_no_other)
{
	struct sfs_scan scan = { .agent = sfs_agent_find(SFS_STR("kiro")), .root = scratch(DATA) };
	struct sfs_conversation *conversation = sfs_conversation_new(NULL, NULL);

	store(DATA, NEW_ROW("bad"), "{'turns':[]}");
	store(DATA, NEW_ROW("good"), SIMPLE_TALK("good"));
	sfs_agent_scan(&scan);
	assert_int_equal(scan.found.count, 2);
	assert_fails(sfs_agent_read(conversation, &scan.found.items[0]), EINVAL,
		     "the value for /srv/x: it has no history");
	assert_ok(sfs_agent_read(conversation, &scan.found.items[1]));
	assert_string_equal(conversation->meta.cwd, "/srv/x");
	assert_int_equal(conversation->meta.updated, 1772600009000);
	sfs_conversation_free(conversation);
	sfs_scan_release(&scan);
}

TEST(no_login_is_kept)
{
	write_json(LOG, RECORD("Prompt", "1", TEXT("go")));
	write_file(".kiro/settings/mcp.json", DECOY);
	store(DATA, NEW_ROW("t"), SIMPLE_TALK("t"));
	store(DATA, "INSERT INTO conversations VALUES('/srv/y', ?1)", SIMPLE_TALK("u"));
	expect_no_login_kept(3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(both_stores_are_found_and_a_log_wins_over_a_row),
		TEST_ENTRY(pieces_join_and_a_failed_command_is_an_error_despite_its_status),
		TEST_ENTRY(only_a_parent_makes_a_subagent),
		TEST_ENTRY(damage_costs_a_record_and_new_kinds_are_counted),
		TEST_ENTRY(a_row_tells_typed_refusals_from_fixed_ones),
		TEST_ENTRY(a_damaged_row_is_named_and_hides_no_other),
		TEST_ENTRY(no_login_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
