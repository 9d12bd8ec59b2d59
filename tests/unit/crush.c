#include "tests/support/paths.h"
#include "tests/support/sql.h"

#include "tests/support/world.h"

#define ROOT "demo/.crush"
#define DATABASE ROOT "/crush.db"
#define GLOBAL ".local/share/crush"

#define SCHEMA                                                                                 \
	"CREATE TABLE sessions(id PRIMARY KEY, parent_session_id, title, summary_message_id,"  \
	" cost, created_at DEFAULT 1772602200, updated_at DEFAULT 1772602200);"                \
	"CREATE TABLE messages(id DEFAULT (hex(randomblob(8))), session_id DEFAULT `s`, role," \
	" parts, model, created_at DEFAULT 1772602200, updated_at, is_summary_message);"       \
	"CREATE TABLE files(content); INSERT INTO files VALUES(`" DECOY "`);"                  \
	"INSERT INTO sessions(id, title) VALUES(`s`, `Pears`);"

#define ROW(role, parts) "INSERT INTO messages(role, parts) VALUES(`" role "`, `[" parts "]`);"
#define PART(type, data) "{'type':'" type "','data':{" data "}}"
#define TEXT(words) PART("text", "'text':'" words "'")
#define FINISH PART("finish", "'reason':'end_turn'")
#define SAYS(role, words) ROW(role, TEXT(words) "," FINISH)

static const char *outline_after(const char *rows)
{
	sql_write(DATABASE, SCHEMA);
	sql_write(DATABASE, rows);
	return outline_of("crush", ROOT, "s");
}

static const char *cwd_of(const char *dir, const char *id)
{
	struct reading reading = read_session("crush", dir, id);
	const char *cwd = keep(sfs_strdup(reading.conversation->meta.cwd));

	reading_release(&reading);
	return cwd;
}

static void list_projects(const char *first, const char *second)
{
	write_json(GLOBAL "/projects.json", path_of("{'projects':[%s,%s]}", first, second));
}

static const char *project(const char *path, const char *data_dir)
{
	return path_of("{'path':'%s','data_dir':'%s'}", scratch(path), scratch(data_dir));
}

TEST(a_source_is_a_store_a_project_or_a_folder_of_projects)
{
	outline_after(SAYS("user", "go"));
	write_file("broken/.crush/crush.db", "This is no database, and hides no other one.");
	assert_string_equal(cwd_of(ROOT, "s"), scratch("demo"));
	assert_string_equal(cwd_of("demo", "s"), scratch("demo"));
	assert_string_equal(session_ids("crush", "."), "s");
	assert_contains(complaints_of("crush", "."), "not a database");
}

TEST(its_list_of_projects_leads_to_stores_elsewhere)
{
	assert_string_equal(discovered("crush"), "~/" GLOBAL);
	sql_write("moved/crush.db", SCHEMA);
	list_projects(project("demo", "moved"), project("gone", "gone/.crush"));
	assert_string_equal(cwd_of(GLOBAL, "s"), scratch("demo"));
	assert_string_equal(resume_command("crush", GLOBAL, "s"),
			    path_of("crush --session s --data-dir %s", scratch("moved")));
	list_projects(project("demo", "moved"), project("other", "moved"));
	assert_string_equal(session_ids("crush", GLOBAL), "s");
	assert_null(cwd_of(GLOBAL, "s"));
	write_file(GLOBAL "/projects.json", "{");
	assert_string_not_equal(complaints_of("crush", GLOBAL), "");
}

TEST(it_is_found_in_a_project_that_another_session_names)
{
	struct world world;

	outline_after(SAYS("user", "go"));
	write_json(".local/share/goose/sessions/old.jsonl",
		   path_of("{'working_dir':'%s'}\n{'role':'user','content':[{'type':'text','text':'"
			   "hi'}]}\n",
			   scratch("demo")));
	world_open(&world, "store");
	assert_string_equal(said(&world, "by-id/s"), "go");
	world_close(&world);
}

TEST(a_reply_that_streams_in_the_log_is_noticed_and_keeps_its_id)
{
	sqlite3 *db =
		sql_open(DATABASE,
			 "PRAGMA journal_mode = WAL;" SCHEMA ROW(
				 "assistant",
				 TEXT("so") "," PART("tool_call", "'name':'ls','input':'{\\'pa'")));
	struct reading before = read_session("crush", ROOT, "s");

	sql_run(db, "UPDATE messages SET parts = `[" TEXT("so then") "," PART(
			    "tool_call", "'name':'ls','input':'{}','finished':true") "]`");

	struct reading after = read_session("crush", ROOT, "s");

	assert_string_equal(active_path(&before), "assistant: so");
	assert_string_equal(active_path(&after), "assistant: so then {ls {}}");
	assert_int_not_equal(before.source.version, after.source.version);
	assert_int_equal(before.conversation->tip, after.conversation->tip);
	reading_release(&before);
	reading_release(&after);
	sqlite3_close(db);
}

TEST(failures_are_errors_and_a_call_may_lack_its_result)
{
	assert_string_equal(
		outline_after(
			ROW("tool", PART("tool_result", "'content':'denied','is_error':true")) ROW(
				"tool",
				PART("tool_result",
				     "'name':'bash','content':'Exit code 3\\n\\n<cwd>/</cwd>'"))
				ROW("tool",
				    PART("tool_result",
					 "'name':'bash','content':'Exit code 3\\nis a line'"))
					ROW("assistant",
					    PART("reasoning", "'thinking':'hm'") "," PART(
						    "tool_call",
						    "'name':'ls','input':''") "," FINISH)
						ROW("assistant",
						    PART("finish",
							 "'reason':'error','message':'Too busy'"))),
		"tool!: denied | tool!: Exit code 3\n\n<cwd>/</cwd> | tool: Exit code 3\nis a line "
		"| "
		"assistant: (hm) {ls {}} | assistant!: Too busy");
}

TEST(commands_and_answers_are_typed)
{
	const char *outline = outline_after(
		ROW("user", PART("shell_command", "'command':'make','output':'no','exit_code':2"))
			ROW("user",
			    TEXT("see") "," PART("binary", "'MIMEType':'image/png','Data':'aGk='"))
				ROW("tool", PART("tool_result",
						 "'name':'question','content':'Q1: Which?\\n"
						 "User provided: the\\nred\\n\\nQ2: Sure?\\nUser "
						 "answered: yes\\n\\nNotes:\\n- soon'")));

	assert_contains(outline, "user: !make | user/injected!: no | user: see <image/png> | "
				 "tool: [the\nred\n\nyes\n\n- soon] Q1");
}

TEST(a_finished_summary_is_a_compaction_and_the_repeated_prompt_is_injected)
{
	assert_contains(outline_after(SAYS("assistant", "one") SAYS("assistant", "two") ROW(
				"assistant",
				TEXT("thr")) SAYS("user", "The previous session was interrupted "
							  "because it got too long, the "
							  "initial user request was: "
							  "\\u0060go\\u0060") "UPDATE messages SET "
									      "is_summary_message "
									      "= rowid IN (1, 3);"
									      "UPDATE sessions SET "
									      "summary_message_id "
									      "= (SELECT id FROM "
									      "messages WHERE "
									      "rowid = 2)"),
			"user/compaction: one | user/compaction: two | assistant: thr | "
			"user/injected: The");
}

#define MESSAGE_ID "0b9c1d2e-0000-4000-8000-000000000001"

TEST(a_subagent_has_its_own_cost_and_a_title_is_no_session)
{
	outline_after("UPDATE sessions SET cost = 5.0;"
		      "INSERT INTO sessions(id, parent_session_id, cost) VALUES(`title-s`, `s`, 0),"
		      " (`" MESSAGE_ID "$$call`, `s`, 2.0)");

	const char *child_id = keep(sfs_session_id(MESSAGE_ID "$$call"));
	struct reading parent = read_session("crush", ROOT, "s");
	struct reading child = read_session("crush", ROOT, child_id);

	assert_string_equal(session_ids("crush", ROOT), path_of("%s s", child_id));
	assert_true(child.conversation->meta.subagent);
	assert_string_equal(child.conversation->meta.parent, "s");
	assert_float_equal(parent.conversation->meta.usage.cost, 3, 0);
	assert_float_equal(child.conversation->meta.usage.cost, 2, 0);
	assert_string_equal(resume_command("crush", ROOT, "s"), "crush --session s");
	assert_string_equal(resume_command("crush", ROOT, child_id),
			    "Crush does not resume a subagent");
	reading_release(&parent);
	reading_release(&child);
}

TEST(damage_an_unknown_part_and_a_changed_schema_are_told)
{
	assert_string_equal(outline_after(SAYS("user", "go") ROW("assistant", "{") ROW(
				    "assistant", PART("song", "'verse':'la la'") "," TEXT("done"))),
			    "user: go | system/gap: | assistant: done");

	struct reading reading = read_session("crush", ROOT, "s");

	assert_string_equal(unknown_types_of(&reading), "song=1");
	reading_release(&reading);
	sql_write(DATABASE, "ALTER TABLE messages RENAME parts TO body");
	assert_contains(complaints_of("crush", ROOT), "no such column: parts");
}

TEST(neither_its_settings_nor_its_copies_of_files_are_kept)
{
	outline_after(SAYS("user", "go"));
	list_projects(project("demo", ROOT), project("demo/src", ROOT));
	write_json(GLOBAL "/crush.json", "{'api_key':'" DECOY "'}");
	assert_string_equal(cwd_of(GLOBAL, "s"), scratch("demo"));
	expect_kept_without_decoy("demo", "s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_source_is_a_store_a_project_or_a_folder_of_projects),
		TEST_ENTRY(its_list_of_projects_leads_to_stores_elsewhere),
		TEST_ENTRY(it_is_found_in_a_project_that_another_session_names),
		TEST_ENTRY(a_reply_that_streams_in_the_log_is_noticed_and_keeps_its_id),
		TEST_ENTRY(failures_are_errors_and_a_call_may_lack_its_result),
		TEST_ENTRY(commands_and_answers_are_typed),
		TEST_ENTRY(a_finished_summary_is_a_compaction_and_the_repeated_prompt_is_injected),
		TEST_ENTRY(a_subagent_has_its_own_cost_and_a_title_is_no_session),
		TEST_ENTRY(damage_an_unknown_part_and_a_changed_schema_are_told),
		TEST_ENTRY(neither_its_settings_nor_its_copies_of_files_are_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
