#include "tests/support/reading.h"

#include "core/base/utf8.h"

#define SAY(id, text) "{'id':'" id "','type':'user','content':'" text "'}"
#define RESULT "[{'functionResponse':{'id':'c','name':'ls','response':{'output':'7'}}}]"

static void expect(const char *log, const char *active, const char *others)
{
	write_json("g/tmp/p/chats/session-1.jsonl",
		   keep(sfs_sprintf("{'sessionId':'s','projectHash':'h'}\n%s\n", log)));

	struct reading reading = read_session("gemini-cli", "g", "s");

	assert_string_equal(active_path(&reading), active);
	assert_string_equal(other_paths(&reading), others);
	reading_release(&reading);
}

TEST(a_rewritten_reply_and_its_repeated_result_show_once)
{
	expect("{'id':'a','type':'gemini','content':''}\n"
	       "{'id':'a','type':'gemini','content':'','toolCalls':[{'id':'c','name':'ls','result'"
	       ":" RESULT "}]}\n"
	       "{'id':'b','type':'user','content':" RESULT "}",
	       "assistant: {ls {}} | tool: 7", "");
}

TEST(a_rewind_is_a_branch)
{
	expect(SAY("a", "one") SAY("b", "two") "{'$rewindTo':'b'}" SAY("c", "three"),
	       "user: one | user: three", "user: one | user: two");
}

TEST(a_new_list_with_a_summary_is_a_compaction_and_doubles_nothing)
{
	expect(SAY("a", "one") SAY("b", "two") "{'$set':{'messages':[" SAY(
		       "x", "s</state_snapshot>") "," SAY("y", "two") "]}}",
	       "user: one | user: two | user/compaction: s</state_snapshot>", "");
}

#define REPLY(id, text) "{'id':'" id "','type':'gemini','content':'" text "'}"
#define TURNS SAY("a", "one") REPLY("b", "1") SAY("c", "two") REPLY("d", "2")
#define REWRITTEN \
	SAY("s", "s</state_snapshot>") REPLY("k", "Got it") SAY("c2", "two") REPLY("d2", "2")
#define PATCH "{'$patch':{'removeIds':['a','b','c','d']}}"
#define SHOWN_TURNS "user: one | assistant: 1 | user: two | assistant: 2"
#define COMPACTED SHOWN_TURNS " | user/compaction: s</state_snapshot> | assistant: Got it"

static uint32_t retained_by(size_t n)
{
	struct reading reading = read_session("gemini-cli", "g", "s");
	struct sfs_message summary = message_at(&reading, n);
	const uint32_t retains = summary.retains;

	assert_int_equal(summary.kind, SFS_COMPACTION);
	assert_string_equal(unknown_types_of(&reading), "");
	sfs_message_release(&summary);
	reading_release(&reading);
	return retains;
}

TEST(a_patch_makes_a_compaction_of_the_messages_before_it)
{
	expect(TURNS REWRITTEN PATCH, COMPACTED, "");
	assert_int_equal(retained_by(5), 2);
}

TEST(a_second_summary_does_not_retain_from_the_answer_to_the_first)
{
	expect(TURNS REWRITTEN PATCH SAY("e", "three") SAY("t", "t</state_snapshot>")
		       REPLY("l", "Got it") SAY(
			       "e2", "three") "{'$patch':{'removeIds':['s','k','c2','d2','e']}}",
	       COMPACTED " | user: three | user/compaction: t</state_snapshot> | assistant: Got it",
	       "");
	assert_int_equal(retained_by(8), 1);
}

TEST(a_rewrite_that_was_caught_before_its_patch_is_read_again)
{
	expect(TURNS SAY("s", "s</state_snapshot>"), SHOWN_TURNS " | user: s</state_snapshot>", "");

	struct reading reading = read_session("gemini-cli", "g", "s");

	append_json("g/tmp/p/chats/session-1.jsonl",
		    REPLY("k", "Got it") SAY("c2", "two") REPLY("d2", "2") PATCH "\n");
	assert_false(read_on(&reading));
	assert_string_equal(active_path(&reading), COMPACTED);
	append_json("g/tmp/p/chats/session-1.jsonl", SAY("e", "three") "\n");
	assert_true(read_on(&reading));
	reading_release(&reading);
}

TEST(a_list_that_is_recorded_again_doubles_nothing_but_a_repeated_prompt_stays)
{
	expect(TURNS SAY("w", "one") REPLY("x", "1") SAY("y", "two") REPLY("z", "2") PATCH,
	       SHOWN_TURNS, "");
	expect(TURNS SAY("w", "one") "{'id':'x','type':'gemini','content':'1','tokens':{'input':5}}"
				     "{'$patch':{'updates':[{'id':'a','content':'masked'}]}}",
	       SHOWN_TURNS " | user: one | assistant: 1", "");
}

TEST(a_repeated_prompt_outlasts_a_patch_that_follows_it)
{
	expect(TURNS SAY("w", "one") "{'$patch':{'updates':[{'id':'a','content':'masked'}]}}",
	       SHOWN_TURNS " | user: one", "");
	expect(TURNS SAY("w", "one") "{'$patch':{'removeIds':['w']}}", SHOWN_TURNS,
	       SHOWN_TURNS " | user: one");
}

TEST(what_a_patch_takes_off_the_end_is_a_branch)
{
	expect(TURNS "{'$patch':{'removeIds':['c','d','unknown',7],'orderIds':['a','unknown','b',"
		     "null]}}" SAY("e", "three"),
	       "user: one | assistant: 1 | user: three", SHOWN_TURNS);
}

TEST(a_resumed_export_has_each_result_once_and_rewinds_in_the_new_order)
{
	expect(SAY("a", "one") "{'id':'b','type':'gemini','toolCalls':[{'id':'c','name':'ls','"
			       "result':" RESULT "}]}" REPLY("d", "seven")
				       SAY("o",
					   "<session_context>") "{'id':'b_response','type':'user','"
								"content':" RESULT "}"
								"{'$patch':{'orderIds':['o','a','b'"
								",'b_response','d']}}{'$rewindTo':'"
								"b_response'}" SAY("e", "two"),
	       "user: one | assistant: {ls {}} | tool: 7 | user: two",
	       "user: one | assistant: {ls {}} | tool: 7 | assistant: seven | user/injected: "
	       "<session_context>");
}

TEST(calls_in_the_content_win_over_their_second_copy)
{
	expect("{'id':'a','type':'gemini','thoughts':[{'subject':'copy'}],'toolCalls':[{'name':'ls'"
	       "}],"
	       "'content':[{'text':'why','thought':true},{'functionCall':{'name':'ls'}}]}",
	       "assistant: (why) {ls {}}", "");
}

TEST(a_resumed_document_is_one_session_and_a_later_line_has_its_title)
{
	write_json("g/tmp/p/chats/session-1.json",
		   "{'sessionId':'s','messages':[" SAY("a", "old") "]}");
	write_json("g/tmp/p/.project_root", SFS_UTF8_BOM "/srv/demo\r\n");

	struct reading reading = read_session("gemini-cli", "g", "s");

	assert_string_equal(active_path(&reading), "user: old");
	assert_string_equal(reading.conversation->meta.cwd, "/srv/demo");
	reading_release(&reading);
	expect(SAY("a", "new") "{'$set':{'summary':'Title'}}", "user: new", "");
	assert_string_equal(session_ids("gemini-cli", "g"), "s");
	reading = read_session("gemini-cli", "g", "s");
	assert_string_equal(reading.conversation->meta.title, "Title");
	reading_release(&reading);
}

TEST(a_checkpoint_is_a_session_named_by_its_tag)
{
	write_json("g/tmp/p/checkpoint-before.json",
		   "{'history':[{'role':'user','parts':[{'text':'a'}]},{'role':'model','parts':[{'"
		   "text':'b'}]}]}");

	struct reading reading = read_session("gemini-cli", "g", session_ids("gemini-cli", "g"));

	assert_string_equal(active_path(&reading), "user: a | assistant: b");
	assert_string_equal(reading.conversation->meta.title, "before");
	reading_release(&reading);
}

TEST(a_subagent_lies_in_a_folder_named_after_its_parent)
{
	write_json("g/tmp/p/chats/s/c.jsonl",
		   "{'sessionId':'c','kind':'subagent'}\n" SAY("a", "task"));

	struct reading reading = read_session("gemini-cli", "g", "c");

	assert_true(reading.conversation->meta.subagent);
	assert_string_equal(reading.conversation->meta.parent, "s");
	reading_release(&reading);
}

TEST(typed_words_are_told_from_hooks_files_and_editors)
{
	expect(SAY("a", "<hook_context>h</hook_context>\\n\\none")
		       SAY("a", "<hook_context>h</hook_context>\\n\\none") SAY(
			       "b", "two\\n--- Content from referenced files ---\\nf\\n--- End of "
				    "content ---")
			       SAY("c",
				   "User steering update:\\n<user_input>\\nthree\\n</user_input>")
				       SAY("d", "System: Potential loop detected."),
	       "user/injected: <hook_context>h</hook_context> | user: one | user/injected: --- "
	       "Content from referenced files ---\nf\n--- End of content --- | user: two | user: "
	       "three | user/injected: System: Potential loop detected.",
	       "");
}

TEST(a_shell_command_reads_as_typed)
{
	expect(SAY("a", "I ran the following shell command:\\n```sh\\nls\\n```\\n\\nThis produced "
			"the following result:"),
	       "user: !ls | user/injected: I ran the following shell "
	       "command:\n```sh\nls\n```\n\nThis produced the following result:",
	       "");
}

static const char *shown_result(const char *tool, const char *output)
{
	write_json(
		"g/tmp/p/chats/session-1.jsonl",
		keep(sfs_sprintf(
			"{'sessionId':'s'}\n{'id':'a','type':'gemini','toolCalls':[{'id':'c','name'"
			":'%s','result':[{'functionResponse':{'response':{'output':'%s'}}}]}]}\n",
			tool, output)));

	struct reading reading = read_session("gemini-cli", "g", "s");
	const char *path = active_path(&reading);

	reading_release(&reading);
	return strstr(path, "| ") + strlen("| ");
}

TEST(an_exit_code_after_the_output_marks_a_failure)
{
	assert_contains(shown_result("run_shell_command",
				     "Output: x\\nExit Code: 2\\nProcess Group PGID: 7"),
			"tool!: ");
	assert_contains(shown_result("run_shell_command", "Output: x\\nExit Code: 2\\nmore"),
			"tool: ");
	assert_contains(shown_result("run_shell_command", "Exit Code: 0\\nSignal: (none)"),
			"tool: ");
	assert_contains(shown_result("read_file", "Exit Code: 2"), "tool: ");
}

TEST(answers_and_feedback_on_a_plan_are_said)
{
	assert_contains(shown_result("ask_user", "{\\'answers\\':{\\'0\\':\\'blue\\'}}"),
			"tool: [blue] ");
	assert_contains(
		shown_result("exit_plan_mode",
			     "Plan rejected. User feedback: shorter\\n\\nThe plan is stored at: p"),
		"tool: [shorter] ");
}

TEST(a_spilled_result_is_read_but_only_from_its_folder)
{
	write_file("g/tmp/p/tool-outputs/session-s/c.txt", "all of it");
	write_file("g/tmp/p/private", "hidden");
	assert_string_equal(shown_result("grep",
					 "Output too large. Showing first 1. For full output see: "
					 "/moved/tool-outputs/session-s/c.txt\\na"),
			    "tool: all of it");
	assert_lacks(shown_result("grep", "Output too large. Showing first 1. For full output see: "
					  "/moved/tool-outputs/../private\\na"),
		     "hidden");
}

TEST(an_unknown_line_with_text_is_counted)
{
	write_json("g/tmp/p/chats/session-1.jsonl",
		   "{'sessionId':'s','summary':'a b'}\n{'$note':'a b'}\n");

	struct reading reading = read_session("gemini-cli", "g", "s");

	assert_string_equal(unknown_types_of(&reading), "$note=1");
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_rewritten_reply_and_its_repeated_result_show_once),
		TEST_ENTRY(a_rewind_is_a_branch),
		TEST_ENTRY(a_new_list_with_a_summary_is_a_compaction_and_doubles_nothing),
		TEST_ENTRY(a_patch_makes_a_compaction_of_the_messages_before_it),
		TEST_ENTRY(a_second_summary_does_not_retain_from_the_answer_to_the_first),
		TEST_ENTRY(a_rewrite_that_was_caught_before_its_patch_is_read_again),
		TEST_ENTRY(
			a_list_that_is_recorded_again_doubles_nothing_but_a_repeated_prompt_stays),
		TEST_ENTRY(a_repeated_prompt_outlasts_a_patch_that_follows_it),
		TEST_ENTRY(what_a_patch_takes_off_the_end_is_a_branch),
		TEST_ENTRY(a_resumed_export_has_each_result_once_and_rewinds_in_the_new_order),
		TEST_ENTRY(calls_in_the_content_win_over_their_second_copy),
		TEST_ENTRY(a_resumed_document_is_one_session_and_a_later_line_has_its_title),
		TEST_ENTRY(a_checkpoint_is_a_session_named_by_its_tag),
		TEST_ENTRY(a_subagent_lies_in_a_folder_named_after_its_parent),
		TEST_ENTRY(typed_words_are_told_from_hooks_files_and_editors),
		TEST_ENTRY(a_shell_command_reads_as_typed),
		TEST_ENTRY(an_exit_code_after_the_output_marks_a_failure),
		TEST_ENTRY(answers_and_feedback_on_a_plan_are_said),
		TEST_ENTRY(a_spilled_result_is_read_but_only_from_its_folder),
		TEST_ENTRY(an_unknown_line_with_text_is_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
