#include "tests/support/paths.h"
#include "tests/support/sql.h"

#include <fcntl.h>

#include "tests/support/world.h"

#define ROOT ".hermes"
#define DATABASE ROOT "/state.db"

#define SCHEMA                                                                                 \
	"CREATE TABLE sessions(id PRIMARY KEY, source DEFAULT `cli`, model, model_config,"     \
	" system_prompt, parent_session_id, started_at DEFAULT 1772602200.5, end_reason,"      \
	" input_tokens, estimated_cost_usd);"                                                  \
	"CREATE TABLE messages(id INTEGER PRIMARY KEY AUTOINCREMENT, session_id DEFAULT `s`, " \
	"role,"                                                                                \
	" content, tool_call_id, tool_calls, timestamp, codex_message_items, observed,"        \
	" active DEFAULT 1, compacted DEFAULT 0);"                                             \
	"CREATE INDEX by_session ON messages(session_id, timestamp);"                          \
	"CREATE TABLE gateway_routing AS SELECT `" DECOY "`;"                                  \
	"INSERT INTO sessions(id, system_prompt) VALUES(`s`, `" DECOY "`);"

#define LIVE "1, 0"
#define COMPACTED "0, 1"
#define UNDONE "0, 0"
#define ROW(second, role, words, flags)                                                          \
	"INSERT INTO messages(timestamp, role, content, active, compacted) VALUES(1772602200.5 " \
	"+ " #second ", `" role "`, `" words "`, " flags ");"
#define SUMMARY "[CONTEXT COMPACTION] so far"

static const char *outline_after(const char *rows)
{
	assert_ok(sfs_remove_tree(scratch(ROOT)));
	sql_write(DATABASE, SCHEMA);
	sql_write(DATABASE, rows);
	return outline_of("hermes", ROOT, "s");
}

static uint32_t retained_by(size_t n)
{
	struct reading reading = read_session("hermes", ROOT, "s");
	struct sfs_message summary = message_at(&reading, n);
	const uint32_t retains = summary.retains;

	sfs_message_release(&summary);
	reading_release(&reading);
	return retains;
}

TEST(each_profile_is_read_and_resumed_as_its_own)
{
	assert_string_equal(discovered("hermes"), "~/" ROOT);
	outline_after("");
	sql_write(ROOT "/profiles/work/state.db", SCHEMA "UPDATE sessions SET id = `w`");
	assert_string_equal(resume_command("hermes", ROOT, "s"), "hermes --resume s");
	assert_string_equal(resume_command("hermes", ROOT, "w"),
			    "hermes --resume w --profile work");
	assert_string_equal(
		resume_command("hermes", ROOT "/profiles/work", "w"),
		path_of("HERMES_HOME=%s hermes --resume w", scratch(ROOT "/profiles/work")));
}

TEST(an_undone_turn_is_noticed_and_becomes_a_branch)
{
	outline_after(ROW(1, "user", "a", LIVE) ROW(2, "user", "b", LIVE)
			      ROW(3, "assistant", "c", LIVE));

	const uint64_t version = version_of("hermes", ROOT, "s");

	sql_write(DATABASE, "UPDATE messages SET active = 0 WHERE id > 1");
	assert_int_not_equal(version_of("hermes", ROOT, "s"), version);
	assert_string_equal(outline_of("hermes", ROOT, "s"), "user: a");
	sql_write(DATABASE, ROW(4, "user", "b", LIVE));

	struct reading reading = read_session("hermes", ROOT, "s");

	assert_string_equal(active_path(&reading), "user: a | user: b");
	assert_string_equal(other_paths(&reading), "user: a | user: b | assistant: c");
	reading_release(&reading);
}

TEST(the_copies_of_two_compactions_are_shown_once_and_retained)
{
	assert_string_equal(
		outline_after(
			ROW(1, "user", "a", COMPACTED) ROW(2, "assistant", "b", COMPACTED) ROW(
				3, "user", "c", COMPACTED) ROW(1, "user", "a", COMPACTED)
				ROW(4, "assistant", SUMMARY, COMPACTED) ROW(
					3, "user", "c", COMPACTED) ROW(5, "tool", "long", COMPACTED)
					ROW(6, "user", SUMMARY " again", LIVE) ROW(5, "tool",
										   "pruned", LIVE)
						ROW(7, "user", "c",
						    LIVE) "UPDATE messages SET tool_call_id = `t` "
							  "WHERE role = `tool`"),
		"user: a | assistant: b | user: c | user/compaction: " SUMMARY " | tool: long | "
		"user/compaction: " SUMMARY " again | user: c");
	assert_int_equal(retained_by(4), 1);
	assert_int_equal(retained_by(6), 1);
}

TEST(the_last_copy_tells_whether_a_message_was_undone)
{
	assert_string_equal(outline_after(ROW(1, "user", "a", UNDONE) ROW(2, "user", SUMMARY, LIVE)
						  ROW(1, "user", "a", LIVE)),
			    "user: a | user/compaction: " SUMMARY);
	assert_string_equal(outline_after(ROW(1, "user", "a", COMPACTED) ROW(
				    2, "user", SUMMARY, LIVE) ROW(1, "user", "a", UNDONE)),
			    "user/compaction: " SUMMARY);
}

TEST(a_summary_is_parted_from_the_copy_whose_row_it_shares)
{
	assert_string_equal(outline_after(ROW(1, "user", "a", COMPACTED) ROW(
				    1, "user",
				    "[PRIOR CONTEXT — for reference only; not a new message]\na\n\n"
				    "[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]\n\n" SUMMARY,
				    LIVE)),
			    "user: a | user/compaction: " SUMMARY);
	assert_int_equal(retained_by(2), 1);
	assert_contains(
		outline_after(ROW(1, "user",
				  SUMMARY "\n--- END OF CONTEXT SUMMARY — respond to "
					  "the message below, not the summary above ---\n\ngo on",
				  LIVE)),
		"above --- | user: go on");
}

#define SKILL "[IMPORTANT: The user has invoked the 'plan' skill]\nSteps"
#define STEER "[OUT-OF-BAND USER MESSAGE — direct]\nstop\n[/OUT-OF-BAND USER MESSAGE]"

TEST(typed_words_are_told_from_what_hermes_adds)
{
	assert_string_equal(
		outline_after(ROW(1, "user",
				  SKILL "\nan instruction alongside the skill invocation: a shed",
				  LIVE) ROW(2, "user", SKILL,
					    LIVE) ROW(3, "user", "[ASYNC DELEGATION done]", LIVE)
				      ROW(4, "user", "[System note: late]\n\n[WIP] go",
					  LIVE) ROW(5, "user", STEER, LIVE)
					      ROW(6, "user", "chatter",
						  LIVE) "UPDATE messages SET observed = id = 6"),
		json("user/injected: " SKILL "\nan instruction alongside the skill invocation: | "
		     "user: /plan a shed | user/injected: " SKILL " | user: /plan | "
		     "user/injected: [ASYNC DELEGATION done] | user/injected: [System note: late] "
		     "| "
		     "user: [WIP] go | user: stop | user/injected: chatter"));
}

static const char *result_of(const char *content)
{
	return outline_after(path_of(ROW(1, "tool", "%s", LIVE), content));
}

TEST(a_result_tells_of_failure_and_of_what_was_typed)
{
	assert_contains(result_of("{'success':false}"), "tool!: {");
	assert_contains(result_of("{'error':'no'}"), "tool!: {");
	assert_contains(result_of("{'exit_code':2,'error':null}"), "tool!: {");
	assert_contains(result_of("{'exit_code':0,'error':null}"), "tool: {");
	assert_contains(result_of("{'question':'Which?','user_response':'red'}"), "tool: [red] {");
	assert_contains(result_of("{'error':'no'}\n\n" STEER), "tool!: [stop] {");
	assert_contains(result_of("a file with " STEER " in it"), "tool: a file");
}

TEST(content_may_start_with_nul_or_lie_in_another_column)
{
	assert_string_equal(
		outline_after(
			"INSERT INTO messages(role, content, codex_message_items, tool_calls) "
			"VALUES"
			"(`user`, char(0) || "
			"`json:[{'type':'text','text':'see'},{'type':'image_url',"
			"'image_url':{'url':'data:image/png;base64,aGk='}}]`, NULL, NULL),"
			"(`assistant`, ``, `[{'content':[{'type':'output_text','text':'so'}]}]`,"
			" `[{'id':'a','function':{'name':'ls','arguments':'{}'}}]`)"),
		"user: see <image/png> | assistant: so {ls {}}");
}

TEST(a_parent_means_a_subagent_or_a_continuation_and_a_platform_is_a_tag)
{
	outline_after("UPDATE sessions SET end_reason = `compression`;"
		      "INSERT INTO sessions(id, source, parent_session_id, model_config, "
		      "input_tokens) VALUES"
		      "(`child`, `cli`, `s`, `{'_delegate_from':'s'}`, 0), (`next`, `telegram`, "
		      "`s`, NULL, 7)");

	struct reading child = read_session("hermes", ROOT, "child");
	struct reading next = read_session("hermes", ROOT, "next");

	assert_true(child.conversation->meta.subagent);
	assert_null(child.conversation->meta.fork_reason);
	assert_false(next.conversation->meta.subagent);
	assert_string_equal(next.conversation->meta.fork_reason, "compaction");
	assert_true(sfs_strings_have(&next.conversation->meta.tags, "telegram"));
	assert_int_equal(next.conversation->meta.usage.input, 7);
	reading_release(&child);
	reading_release(&next);
}

TEST(a_corrupt_page_costs_only_its_rows)
{
	static const char zeros[4096];
	struct sfs_buf file = { 0 };

	/* Each row fills a page. */
	outline_after(ROW(1, "user", "first", LIVE) ROW(2, "assistant", "second", LIVE) ROW(
		3, "user", "third", LIVE) "UPDATE messages SET observed = zeroblob(3000); VACUUM");
	assert_ok(sfs_file_read(&file, scratch(DATABASE), SIZE_MAX));

	const char *row = memmem(file.data, file.len, "second", strlen("second"));
	const size_t page = (size_t)(row - file.data) / sizeof(zeros);
	const int fd = open(scratch(DATABASE), O_WRONLY);

	assert_ok(sfs_write_at(fd, page * sizeof(zeros), (struct sfs_str){ zeros, sizeof(zeros) }));
	sfs_close(fd);
	sfs_buf_release(&file);
	assert_string_equal(outline_of("hermes", ROOT, "s"),
			    "user: first | system/gap: | user: third");
	assert_contains(complaints_of("hermes", ROOT), "malformed");
}

TEST(an_old_schema_reads_and_an_unknown_role_or_a_changed_schema_is_told)
{
	outline_after(ROW(1, "user", "go", LIVE) ROW(
		2, "critic", "not bad",
		LIVE) "ALTER TABLE messages DROP active; ALTER TABLE messages DROP compacted");

	struct reading reading = read_session("hermes", ROOT, "s");

	assert_string_equal(active_path(&reading), "user: go");
	assert_string_equal(unknown_types_of(&reading), "critic=1");
	assert_string_equal(complaints_of("hermes", ROOT), "");
	reading_release(&reading);
	sql_write(DATABASE, "ALTER TABLE messages RENAME content TO body");
	assert_contains(complaints_of("hermes", ROOT), "no such column: content");
}

TEST(old_files_are_read_unless_the_database_has_their_session)
{
	const char *document = "{'session_id':'x','messages':[{'role':'user','content':'whole'}]}";

	outline_after("");
	write_json(ROOT "/sessions/session_s.json", document);
	write_json(ROOT "/sessions/session_d.json", document);
	write_json(ROOT "/sessions/session_l.json", document);
	write_json(ROOT "/sessions/request_dump_d.json", document);
	write_json(ROOT "/sessions/l.jsonl",
		   "{'role':'session_meta','model':'m','tools':['a b']}\n");

	struct reading log = read_session("hermes", ROOT, "l");

	append_json(ROOT "/sessions/l.jsonl", "{'role':'user','content':'go'}\n");
	assert_true(read_on(&log));
	assert_contains(active_path(&log), "} | user: go");
	assert_string_equal(log.conversation->meta.model, "m");
	assert_string_equal(unknown_types_of(&log), "");
	assert_string_equal(session_ids("hermes", ROOT), "d l s");
	assert_string_equal(outline_of("hermes", ROOT, "d"), "user: whole");
	reading_release(&log);
}

TEST(no_login_and_no_other_table_is_kept)
{
	outline_after(ROW(1, "user", "a", LIVE) ROW(2, "user", "b", UNDONE)
			      ROW(3, "user", "c", LIVE));
	write_file(ROOT "/.env", DECOY);
	write_file(ROOT "/auth.json", DECOY);
	write_file(ROOT "/sessions/sessions.json", DECOY);
	write_json(ROOT "/sessions/l.jsonl", "{'role':'user','content':'go'}\n");
	expect_kept_without_decoy(ROOT, "s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(each_profile_is_read_and_resumed_as_its_own),
		TEST_ENTRY(an_undone_turn_is_noticed_and_becomes_a_branch),
		TEST_ENTRY(the_copies_of_two_compactions_are_shown_once_and_retained),
		TEST_ENTRY(the_last_copy_tells_whether_a_message_was_undone),
		TEST_ENTRY(a_summary_is_parted_from_the_copy_whose_row_it_shares),
		TEST_ENTRY(typed_words_are_told_from_what_hermes_adds),
		TEST_ENTRY(a_result_tells_of_failure_and_of_what_was_typed),
		TEST_ENTRY(content_may_start_with_nul_or_lie_in_another_column),
		TEST_ENTRY(a_parent_means_a_subagent_or_a_continuation_and_a_platform_is_a_tag),
		TEST_ENTRY(a_corrupt_page_costs_only_its_rows),
		TEST_ENTRY(an_old_schema_reads_and_an_unknown_role_or_a_changed_schema_is_told),
		TEST_ENTRY(old_files_are_read_unless_the_database_has_their_session),
		TEST_ENTRY(no_login_and_no_other_table_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
