#include "tests/support/claude.h"

#include "core/message/name.h"

TEST(the_lines_of_a_reply_are_one_message_and_its_usage_counts_once)
{
	prompt("u1", NULL, "go");
	reply_line("a1", "u1", "api", 2, "{'type':'thinking','thinking':'hm'}");
	reply_line("a2", "a1", "api", 2, "{'type':'text','text':'ok'}");
	call("a3", "a2", "api", "Ls");
	result("r1", "a3", "Ls", "x");
	reply_line("a4", "a3", "api", 9,
		   "{'type':'tool_use','id':'t-Cat','name':'Cat','input':{}}");

	struct reading reading = read_s1();
	struct sfs_message tool = message_at(&reading, 3);

	assert_string_equal(
		active_path(&reading),
		"user: go | assistant: (hm) ok {Ls {}} | tool: x | assistant: {Cat {}}");
	assert_int_equal(reading.conversation->meta.usage.input, 10);
	assert_int_equal(reading.conversation->meta.usage.output, 9);
	assert_string_equal(tool.tool_name, "Ls");
	sfs_message_release(&tool);
	reading_release(&reading);
}

TEST(parallel_calls_and_progress_are_no_branches)
{
	prompt("u1", NULL, "go");
	call("a1", "u1", "api", "A");
	call("a2", "a1", "api", "B");
	record("progress", "p1", "a1", "'data':{'message':'hidden'}");
	result("r2", "a2", "B", "b");
	result("r1", "a1", "A", "a");
	record("progress", "p2", "p1", "'data':{}");
	reply("a3", "r2", "done");
	record("system", "y1", "a3", "'subtype':'turn_duration'");
	prompt("u2", "y1", "more");
	expect_paths("user: go | assistant: {A {}} {B {}} | tool: b | tool: a | assistant: done | "
		     "user: more",
		     "");
}

TEST(a_reply_of_many_lines_is_stored_in_proportion_to_them_with_its_highest_usage)
{
	enum {
		CALLS = 500,
		BYTES_A_CALL = 200
	};

	prompt("l0", NULL, "go");
	for (int i = 1; i <= CALLS; i++)
		reply_line(keep(sfs_sprintf("l%d", i)), keep(sfs_sprintf("l%d", i - 1)), "m1", i,
			   keep(sfs_sprintf("{'type':'tool_use','id':'t-%d','name':'Bash'}", i)));
	result("r", "l500", "500", "done");
	for (int i = CALLS + 1; i <= 2 * CALLS; i++)
		reply_line(keep(sfs_sprintf("l%d", i)), "r", "m1", i, "");

	struct reading reading = read_s1();
	const struct sfs_spool *spool = &reading.conversation->spool;
	struct sfs_message calls = message_at(&reading, 2);
	struct sfs_message answer = message_at(&reading, 3);

	assert_int_equal(calls.calls.count, CALLS);
	assert_int_equal(calls.usage.output, 2 * CALLS);
	assert_int_equal(reading.conversation->meta.usage.output, 2 * CALLS);
	assert_string_equal(answer.tool_name, "Bash");
	assert_in_range(spool->written + spool->pending.len, 1, CALLS * BYTES_A_CALL);
	sfs_message_release(&calls);
	sfs_message_release(&answer);
	reading_release(&reading);
}

TEST(a_rewind_is_a_branch)
{
	prompt("u1", NULL, "one");
	reply("a1", "u1", "1");
	prompt("u2", "a1", "two");
	reply("a2", "u2", "2");
	prompt("u3", "a1", "three");
	expect_paths("user: one | assistant: 1 | user: three",
		     "user: one | assistant: 1 | user: two | assistant: 2");
}

TEST(a_reply_given_again_is_a_branch)
{
	prompt("u1", NULL, "one");
	reply("a1", "u1", "first");
	reply("a2", "u1", "second");
	expect_paths("user: one | assistant: second", "user: one | assistant: first");
}

TEST(a_compaction_continues_the_history_and_knows_its_kept_tail)
{
	prompt("u1", NULL, "one");
	reply("a1", "u1", "1");
	prompt("u2", "a1", "two");
	reply("a2", "u2", "2");
	record("system", "b", NULL,
	       "'subtype':'compact_boundary','logicalParentUuid':'a1','compactMetadata':"
	       "{'preservedSegment':{'headUuid':'u2','anchorUuid':'s','tailUuid':'a2'}}");
	record("user", "s", "b", "'isCompactSummary':true,'message':{'content':'so far'}");
	prompt("u3", "a2", "three");

	struct reading reading = read_s1();
	struct sfs_message summary = message_at(&reading, 5);

	assert_string_equal(active_path(&reading),
			    "user: one | assistant: 1 | user: two | assistant: 2 | "
			    "user/compaction: so far | user: three");
	assert_int_equal(summary.retains, 2);
	sfs_message_release(&summary);
	reading_release(&reading);
}

TEST(a_missing_parent_leaves_a_gap_and_keeps_the_history)
{
	prompt("u1", NULL, "one");
	reply("a1", "u1", "1");
	prompt("u2", "lost", "two");
	expect_paths("user: one | assistant: 1 | system/gap: | user: two", "");
}

TEST(a_repeated_uuid_neither_doubles_nor_loops)
{
	prompt("u1", "a1", "one");
	reply("a1", "u1", "1");
	prompt("u1", "a1", "one");
	prompt("a1", "a1", "other words");
	expect_paths("user: one | assistant: 1 | user: other words", "");
}

TEST(injected_text_is_marked_and_does_not_name_the_session)
{
	prompt("u1", NULL, "<command-name>/clear</command-name>");
	record("user", "u2", "u1", "'isMeta':true,'message':{'content':'a caveat'}");
	record("user", "u3", "u2",
	       "'message':{'content':[{'type':'text','text':'<ide_opened_file>x'},"
	       "{'type':'text','text':'Why, tell me?'},{'type':'image','source':"
	       "{'type':'base64','media_type':'image/png','data':'aGk='}}]}");
	record("attachment", "q", "u3",
	       "'attachment':{'type':'queued_command','prompt':'and this'}");

	struct reading reading = read_s1();

	assert_string_equal(
		active_path(&reading),
		"user: /clear | user/injected: a caveat | "
		"user/injected: <ide_opened_file>x | user: Why, tell me? <image/png> | user: and "
		"this");
	assert_contains(keep(sfs_meta_default_name(&reading.conversation->meta)),
			"2026-03-04-why-tell-me-");
	reading_release(&reading);
}

TEST(a_damaged_line_costs_that_line)
{
	prompt("u1", NULL, "one");
	append_json(FILE_PATH, "{'type':'assistant','uuid':'a1','mess\n");
	prompt("u2", "a1", "two \\ud83d");

	struct reading reading = read_s1();

	assert_string_equal(active_path(&reading),
			    "user: one | system/gap: | user: two \xef\xbf\xbd");
	assert_string_equal(problems_of(&reading), "2: bad JSON: it is cut short");
	reading_release(&reading);
}

TEST(a_growing_file_is_read_on_and_a_rewritten_one_anew)
{
	prompt("u1", NULL, "one");
	append_json(FILE_PATH, "{'type':'user','uuid':'u2','parentUuid':'u1',");

	struct reading reading = read_s1();

	assert_string_equal(active_path(&reading), "user: one");
	append_json(FILE_PATH, "'message':{'content':'two'}}\n");
	assert_true(read_on(&reading));
	assert_string_equal(active_path(&reading), "user: one | user: two");
	write_file(FILE_PATH, "");
	prompt("u9", NULL, "other");
	assert_false(read_on(&reading));
	assert_string_equal(active_path(&reading), "user: other");
	reading_release(&reading);
}

TEST(the_best_kind_of_title_wins)
{
	prompt("u1", NULL, "one");
	append_json(FILE_PATH, "{'type':'custom-title','customTitle':'Old'}\n"
			       "{'type':'custom-title','customTitle':'Mine'}\n"
			       "{'type':'ai-title','aiTitle':'Theirs'}\n"
			       "{'type':'file-history-snapshot','messageId':'u1'}\n");

	struct reading reading = read_s1();

	assert_string_equal(reading.conversation->meta.title, "Mine");
	reading_release(&reading);
}

TEST(subagents_of_every_generation_are_sessions)
{
	const char *line = "{'type':'user','uuid':'x','parentUuid':null,'isSidechain':true,"
			   "'sessionId':'s1','message':{'content':'task'}}\n";

	prompt("u1", NULL, "one");
	record("user", "inline", NULL, "'isSidechain':true,'message':{'content':'inner'}");
	reply("a1", "u1", "1");
	write_json("claude/projects/-demo/agent-flat.jsonl", line);
	write_json("claude/projects/-demo/s1/subagents/workflows/w/agent-deep.jsonl", line);
	write_json("claude/projects/-demo/s1/subagents/journal.jsonl", line);
	write_json("claude/projects/-demo/memory/agent-no.jsonl", line);
	assert_string_equal(session_ids("claude-code", "claude"), "deep flat inline s1");
	expect_paths("user: one | assistant: 1", "");

	struct reading reading = read_session("claude-code", "claude", "inline");

	assert_string_equal(active_path(&reading), "user/injected: inner");
	assert_true(reading.conversation->meta.subagent);
	assert_string_equal(reading.conversation->meta.parent, "s1");
	reading_release(&reading);
}

TEST(a_hook_written_before_its_parent_is_no_gap_unless_the_parent_never_comes)
{
	prompt("u1", NULL, "one");
	record("attachment", "h2", "h1", "'attachment':{}");
	record("attachment", "h1", "u1", "'attachment':{}");
	reply("a1", "h2", "1");
	expect_paths("user: one | assistant: 1", "");
	record("attachment", "h3", "lost", "'attachment':{}");
	prompt("u2", "h3", "two");
	expect_paths("user: one | assistant: 1 | system/gap: | user: two", "");
}

TEST(a_null_text_says_nothing_and_a_count_in_quotes_is_a_number)
{
	record("assistant", "a1", NULL,
	       "'message':{'content':[{'type':'text','text':null},{'text':null},{},{'type':'new'}],"
	       "'usage':{'input_tokens':'12','output_tokens':'many'}}");

	struct reading reading = read_session("claude-code", "claude", "s1");

	assert_string_equal(active_path(&reading), json("assistant: {'type':'new'}"));
	assert_int_equal(reading.conversation->meta.usage.input, 12);
	assert_int_equal(reading.conversation->meta.usage.output, 0);
	reading_release(&reading);
}

TEST(a_peek_stops_at_the_first_prompt_and_takes_the_time_from_the_end)
{
	prompt("u1", NULL, "count pears");
	reply("a1", "u1", keep(sfs_sprintf("%100000s", "long")));
	append_json(FILE_PATH, "{'type':'progress','timestamp':'2026-05-06T07:08:09Z'}\n");

	struct reading reading = peek_session("claude-code", "claude", "s1");

	assert_true(reading.conversation->partial);
	assert_string_equal(active_path(&reading), "user: count pears");
	assert_string_equal(reading.conversation->meta.cwd, "/srv/demo");
	assert_int_equal(reading.conversation->meta.updated,
			 sfs_time_parse(SFS_STR("2026-05-06T07:08:09Z")));
	reading_release(&reading);
}

TEST(a_summary_is_a_title_only_once_its_leaf_is_in_the_file)
{
	append_json(FILE_PATH, "{'type':'summary','summary':'Mine','leafUuid':'a1'}\n"
			       "{'type':'summary','summary':'Other','leafUuid':'elsewhere'}\n");
	prompt("u1", NULL, "go");

	struct reading reading = read_s1();

	assert_null(reading.conversation->meta.title);
	reply("a1", "u1", "ok");
	assert_true(read_on(&reading));
	assert_string_equal(reading.conversation->meta.title, "Mine");
	append_json(FILE_PATH, "{'type':'summary','summary':'Later','leafUuid':'a1'}\n");
	assert_true(read_on(&reading));
	assert_string_equal(reading.conversation->meta.title, "Later");
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(the_lines_of_a_reply_are_one_message_and_its_usage_counts_once),
		TEST_ENTRY(parallel_calls_and_progress_are_no_branches),
		TEST_ENTRY(
			a_reply_of_many_lines_is_stored_in_proportion_to_them_with_its_highest_usage),
		TEST_ENTRY(a_rewind_is_a_branch),
		TEST_ENTRY(a_reply_given_again_is_a_branch),
		TEST_ENTRY(a_compaction_continues_the_history_and_knows_its_kept_tail),
		TEST_ENTRY(a_missing_parent_leaves_a_gap_and_keeps_the_history),
		TEST_ENTRY(a_repeated_uuid_neither_doubles_nor_loops),
		TEST_ENTRY(injected_text_is_marked_and_does_not_name_the_session),
		TEST_ENTRY(a_damaged_line_costs_that_line),
		TEST_ENTRY(a_growing_file_is_read_on_and_a_rewritten_one_anew),
		TEST_ENTRY(the_best_kind_of_title_wins),
		TEST_ENTRY(subagents_of_every_generation_are_sessions),
		TEST_ENTRY(
			a_hook_written_before_its_parent_is_no_gap_unless_the_parent_never_comes),
		TEST_ENTRY(a_null_text_says_nothing_and_a_count_in_quotes_is_a_number),
		TEST_ENTRY(a_peek_stops_at_the_first_prompt_and_takes_the_time_from_the_end),
		TEST_ENTRY(a_summary_is_a_title_only_once_its_leaf_is_in_the_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
