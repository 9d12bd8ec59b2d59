/* What a person typed in Claude Code, wherever it was filed; and text that hides in its records. */
#include "tests/support/claude.h"

#define WORKING "user: go | assistant: {ls {}} | tool: ok"

static void queue(const char *operation, const char *text)
{
	append_json(FILE_PATH,
		    keep(sfs_sprintf("{'type':'queue-operation','operation':'%s',"
				     "'timestamp':'2026-03-04T05:06:07Z','content':'%s'}\n",
				     operation, text)));
}

static void start_work(void)
{
	prompt("u1", NULL, "go");
	call("a1", "u1", "m1", "ls");
}

TEST(a_prompt_that_only_the_queue_has_stands_where_the_model_saw_it)
{
	start_work();
	queue("enqueue", "quinces too");
	queue("enqueue", "<task-notification>done</task-notification>");
	queue("remove", "");
	queue("remove", "");
	result("r1", "a1", "ls", "ok");
	reply("a2", "r1", "both");
	expect_paths(WORKING " | user: quinces too | user/injected: "
			     "<task-notification>done</task-notification> | assistant: both",
		     "");
}

TEST(a_queued_prompt_that_comes_back_is_shown_once)
{
	start_work();
	queue("enqueue", "one");
	queue("enqueue", "two");
	queue("enqueue", "three");
	result("r1", "a1", "ls", "ok");
	record("attachment", "q1", "r1", "'attachment':{'type':'queued_command','prompt':'one'}");
	queue("remove", "");
	reply("a2", "q1", "done");
	queue("dequeue", "");
	queue("dequeue", "");
	prompt("u2", "a2", "<ide_file>x</ide_file>two\\nthree");
	reply("a3", "u2", "again");
	expect_paths(WORKING " | user: one | assistant: done | user/injected: "
			     "<ide_file>x</ide_file> | user: two\nthree | assistant: again",
		     "");
}

TEST(a_prompt_that_is_taken_back_is_unsent_unless_it_is_sent_after_all)
{
	start_work();
	queue("enqueue", "wait");
	queue("popAll", "wait");
	result("r1", "a1", "ls", "ok");
	prompt("u2", "r1", "wait a moment");
	queue("enqueue", "never mind");
	queue("popAll", "never mind");
	prompt("u3", "u2", "plums");
	expect_paths(WORKING " | user: wait a moment | user/unsent: never mind | user: plums", "");
}

TEST(a_waiting_prompt_is_on_a_branch_until_its_place_is_known)
{
	start_work();
	result("r1", "a1", "ls", "ok");
	queue("enqueue", "quinces too");

	struct reading reading = read_s1();

	assert_string_equal(active_path(&reading), WORKING);
	assert_string_equal(other_paths(&reading), WORKING " | user/unsent: quinces too");
	queue("remove", "");
	reply("a2", "r1", "both");
	assert_true(read_on(&reading));
	assert_string_equal(active_path(&reading),
			    WORKING " | user: quinces too | assistant: both");
	assert_string_equal(other_paths(&reading), "");
	reading_release(&reading);
}

TEST(commands_read_as_they_were_typed)
{
	prompt("u1", NULL,
	       "<command-message>survey</command-message>\\n<command-name>/survey</"
	       "command-name>\\n<command-args>north side</command-args>");
	prompt("u2", "u1", "<bash-input>git pull</bash-input>");
	prompt("u3", "u2", "<bash-stdout>x</bash-stdout>");
	record("system", "s1", "u3",
	       "'subtype':'local_command','content':'<command-name>/mcp</command-name>'");
	prompt("u4", "s1",
	       "<command-message>The pdf skill is "
	       "loading</command-message><command-name>pdf</command-name>");
	prompt("u5", "u4",
	       "<local-command-stdout>the tag "
	       "<command-name>/x</command-name></local-command-stdout>");
	expect_paths("user: /survey north side | user: !git pull | user/injected: "
		     "<bash-stdout>x</bash-stdout> | user: /mcp | "
		     "user/injected: <command-message>The pdf skill is "
		     "loading</command-message><command-name>pdf</command-name> | "
		     "user/injected: <local-command-stdout>the tag "
		     "<command-name>/x</command-name></local-command-stdout>",
		     "");
}

TEST(hooks_and_other_agents_are_not_the_user)
{
	prompt("u1", NULL, "Stop hook feedback: lint");
	prompt("u2", "u1", "<teammate-message id=a>hi</teammate-message>");
	record("user", "u3", "u2", "'origin':{'kind':'peer'},'message':{'content':'hello'}");
	record("user", "u4", "u3",
	       "'isMeta':true,'message':{'content':'<system-reminder>a</system-reminder> b'}");
	prompt("u5", "u4", "Operation stopped by hook: busy");
	expect_paths("user/injected: Stop hook feedback: lint | user/injected: <teammate-message "
		     "id=a>hi</teammate-message> | "
		     "user/injected: hello | user/injected: <system-reminder>a</system-reminder> b "
		     "| user/injected: Operation stopped by hook: busy",
		     "");
}

static void expect_said(size_t n, const char *words)
{
	struct reading reading = read_s1();
	struct sfs_message message = message_at(&reading, n);

	assert_string_equal(sfs_buf_str(&message.said).data, words);
	sfs_message_release(&message);
	reading_release(&reading);
}

TEST(a_reason_and_an_answer_are_said_in_their_results)
{
	start_work();
	result("r1", "a1", "ls",
	       "The user doesn\\u0027t want to proceed. To tell you how to proceed, the user "
	       "said:\\nuse find");
	result("r2", "r1", "ls",
	       "User has answered your questions: \\'Which?\\'=\\'Pears\\', \\'When?\\'=\\'Now\\'. "
	       "You can now continue.");
	record("user", "r3", "r2",
	       "'toolUseResult':{'questions':[],'answers':{'Which?':'Plums'}},'message':{'content':"
	       "[{'type':'tool_result','tool_use_id':'t-ls','content':'Plums'}]}");
	result("r4", "r3", "ls", "notes.txt: the user said:\\nnothing");
	result("r5", "r4", "ls",
	       "The user doesn\\u0027t want to go on, the user said:\\nThe user wants to clarify "
	       "these questions.");
	expect_said(7, "");
	expect_said(3, "use find");
	expect_said(4, "Pears\n\nNow");
	expect_said(5, "Plums");
	expect_said(6, "");
}

TEST(an_accepted_plan_goes_on_with_a_cleared_context_and_a_rewind_to_the_start_does_not)
{
	prompt("u1", NULL, "plan it");
	call("a1", "u1", "m1", "ExitPlanMode");
	record("progress", "h1", NULL, "'data':{'hookName':'SessionStart:clear'}");
	prompt("u2", "h1", "do it");
	prompt("u3", NULL, "Implement the following plan: b");
	expect_paths("user: plan it | assistant: {ExitPlanMode {}} | system/compaction: | user: do "
		     "it | system/compaction: | user: Implement the following plan: b",
		     "");
	prompt("u4", NULL, "anew");

	struct reading reading = read_s1();

	assert_string_equal(active_path(&reading), "user: anew");
	reading_release(&reading);
}

TEST(rows_written_again_before_a_compaction_make_no_branch)
{
	prompt("u1", NULL, "one");
	reply("a1", "u1", "two");
	prompt("u2", "a1", "three");
	prompt("u1", NULL, "one");
	record("system", "c1", NULL, "'subtype':'compact_boundary','logicalParentUuid':'u1'");
	record("user", "s1", "c1", "'isCompactSummary':true,'message':{'content':'sum'}");
	expect_paths("user: one | assistant: two | user: three | user/compaction: sum", "");
}

TEST(a_result_written_before_its_call_follows_it_and_is_shown_even_if_that_never_comes)
{
	prompt("u1", NULL, "go");
	result("r1", "a1", "ls", "ok");
	record("progress", "p1", "r1", "'data':{}");
	expect_paths("user: go", "user: go | tool: ok");
	call("a1", "u1", "m1", "ls");
	reply("a2", "p1", "done");
	expect_paths(WORKING " | assistant: done", "");
	result("r2", "lost", "cat", "late");
	reply("a3", "r2", "end");

	struct reading reading = read_s1();

	assert_contains(active_path(&reading), "system/gap: | tool: late | assistant: end");
	reading_release(&reading);
}

TEST(a_reply_that_was_never_written_is_still_a_gap)
{
	prompt("u1", NULL, "go");
	record("progress", "p1", "lost", "'toolUseID':'x','data':{'hookName':'Stop'}");

	struct reading reading = read_s1();

	assert_contains(problems_of(&reading), "2: the record that this one follows is missing");
	reading_release(&reading);
}

TEST(a_spilled_result_goes_on_after_its_preview_and_names_no_other_file)
{
	start_work();
	write_file("claude/projects/-demo/s1/tool-results/b.txt", "one\ntwo\nthree");
	write_file("claude/projects/-demo/s1/secret", "no");
	result("r1", "a1", "ls",
	       "<persisted-output>\\nSaved to: /x/tool-results/b.txt\\nPreview (first "
	       "2KB):\\none\\ntw\\n...\\n</persisted-output>");
	result("r2", "r1", "ls", "<persisted-output>\\nSaved to: /x/tool-results/../secret\\n");

	struct reading reading = read_s1();
	struct sfs_message spilled = message_at(&reading, 3);

	assert_true(
		sfs_str_ends(sfs_buf_str(&spilled.content), "</persisted-output>\n\ntwo\nthree"));
	assert_true(sfs_str_ends(sfs_message_seen(&spilled), "</persisted-output>"));
	assert_true(sfs_str_ends(sfs_str(active_path(&reading)), "../secret\n"));
	sfs_message_release(&spilled);
	reading_release(&reading);
}

TEST(a_servers_tool_has_a_result_and_an_advisor_its_own_usage)
{
	prompt("u1", NULL, "go");
	reply_line("a1", "u1", "m1", 1,
		   "{'type':'server_tool_use','id':'s','name':'advisor','input':{}}");
	reply_line("a2", "a1", "m1", 1,
		   "{'type':'advisor_tool_result','tool_use_id':'s','content':{'text':'Prune.'}}");
	record("assistant", "a3", "a2",
	       "'message':{'id':'m1','model':'m','content':[{'type':'text','text':'Will do.'}],"
	       "'usage':{'input_tokens':10,'output_tokens':2,'iterations':[{'type':'message','"
	       "output_tokens':2},"
	       "{'type':'compaction','output_tokens':30},{'type':'advisor_message','model':'big','"
	       "output_tokens':400}]}}");

	struct reading reading = read_s1();
	struct sfs_message advice = message_at(&reading, 3);

	assert_string_equal(
		active_path(&reading),
		"user: go | assistant: {advisor {}} | tool: Prune. | assistant: Will do.");
	assert_int_equal(reading.conversation->tip, sfs_native_id(SFS_STR("a2"), 0));
	assert_string_equal(advice.model, "big");
	assert_int_equal(advice.usage.output, 400);
	assert_int_equal(reading.conversation->meta.usage.output, 432);
	assert_string_equal(reading.conversation->meta.model, "m");
	sfs_message_release(&advice);
	reading_release(&reading);
}

TEST(a_type_that_nobody_knows_is_counted_if_it_holds_text)
{
	prompt("u1", NULL, "go");
	record("whisper", "w1", "u1", "'words':'psst, over here'");
	record("whisper", "w2", "w1", "'words':'and over here'");
	record("tick", "t1", "w2", "'n':'1'");
	record("attachment", "h1", "t1",
	       "'attachment':{'type':'hook_success','content':'all is well'}");
	record("attachment", "h2", "h1", "'attachment':{'type':'memo','text':'hm'}");
	record("attachment", "h3", "h2",
	       "'attachment':{'type':'prompt_snapshot','systemPrompt':['be kind']}");
	append_json(FILE_PATH,
		    "{'type':'api-request-blob','message':{'role':'user','content':'a copy'}}\n");
	append_json(FILE_PATH,
		    "{'type':'call-started','name':'Write','input':{'content':'a copy'}}\n");
	reply_line("a1", "h3", "m1", 1, "{'type':'song','verse':'la la'}");
	reply_line("a2", "a1", "m2", 1, "{'type':'tool_reference','tool_name':'Fetch'}");

	struct reading reading = read_s1();

	assert_contains(active_path(&reading), "Fetch");
	assert_string_equal(unknown_types_of(&reading), "attachment/memo=1 song=1 whisper=2");
	reading_release(&reading);
}

TEST(it_resumes_in_the_directory_whose_folder_holds_the_file)
{
	prompt("u1", NULL, "go");
	append_json(FILE_PATH, "{'type':'user','uuid':'u2','parentUuid':'u1','cwd':'/"
			       "demo','message':{'content':'a'}}\n");
	prompt("u3", "u2", "b");

	struct reading reading = read_s1();

	assert_string_equal(reading.conversation->meta.cwd, "/srv/demo");
	assert_string_equal(reading.conversation->meta.resume_dir, "/demo");
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_prompt_that_only_the_queue_has_stands_where_the_model_saw_it),
		TEST_ENTRY(a_queued_prompt_that_comes_back_is_shown_once),
		TEST_ENTRY(a_prompt_that_is_taken_back_is_unsent_unless_it_is_sent_after_all),
		TEST_ENTRY(a_waiting_prompt_is_on_a_branch_until_its_place_is_known),
		TEST_ENTRY(commands_read_as_they_were_typed),
		TEST_ENTRY(hooks_and_other_agents_are_not_the_user),
		TEST_ENTRY(a_reason_and_an_answer_are_said_in_their_results),
		TEST_ENTRY(
			an_accepted_plan_goes_on_with_a_cleared_context_and_a_rewind_to_the_start_does_not),
		TEST_ENTRY(rows_written_again_before_a_compaction_make_no_branch),
		TEST_ENTRY(
			a_result_written_before_its_call_follows_it_and_is_shown_even_if_that_never_comes),
		TEST_ENTRY(a_reply_that_was_never_written_is_still_a_gap),
		TEST_ENTRY(a_spilled_result_goes_on_after_its_preview_and_names_no_other_file),
		TEST_ENTRY(a_servers_tool_has_a_result_and_an_advisor_its_own_usage),
		TEST_ENTRY(a_type_that_nobody_knows_is_counted_if_it_holds_text),
		TEST_ENTRY(it_resumes_in_the_directory_whose_folder_holds_the_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
