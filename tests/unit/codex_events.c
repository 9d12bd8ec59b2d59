/* What Codex's events and usage records add to its response items. */
#include "tests/support/paths.h"

#define ROLLOUT "codex/sessions/2026/rollout-2026-01-02T03-04-05-t.jsonl"

static void line_at(int second, const char *type, const char *payload)
{
	append_json(ROLLOUT,
		    keep(sfs_sprintf(
			    "{'timestamp':'2026-01-02T03:04:%02dZ','type':'%s','payload':{%s}}\n",
			    second, type, payload)));
}

static void item(const char *payload)
{
	line_at(30, "response_item", payload);
}

static void event(const char *payload)
{
	line_at(30, "event_msg", payload);
}

static void say(const char *role, const char *text)
{
	item(keep(
		sfs_sprintf("'type':'message','role':'%s','content':[{'text':'%s'}]", role, text)));
}

static void announce(const char *type, const char *text)
{
	event(keep(sfs_sprintf("'type':'%s_message','message':'%s'", type, text)));
}

static void call(const char *id, const char *name)
{
	item(keep(sfs_sprintf("'type':'function_call','call_id':'%s','name':'%s'", id, name)));
}

static void output(const char *id, const char *text)
{
	item(keep(sfs_sprintf("'type':'function_call_output','call_id':'%s','output':'%s'", id,
			      text)));
}

static void count(int second, int total, int last)
{
	line_at(second, "event_msg",
		keep(sfs_sprintf("'type':'token_count','info':{'total_token_usage':{'input_tokens':"
				 "%d},'last_token_usage':{'input_tokens':%d}}",
				 total, last)));
}

static void record(const char *response, int tokens)
{
	line_at(30, "token_usage_record",
		keep(sfs_sprintf("'response_id':'%s','usage':{'input_tokens':%d}", response,
				 tokens)));
}

static struct reading read_thread(void)
{
	return read_session("codex", "codex", "t");
}

static void expect(const char *active)
{
	expect_only_path("codex", "codex", "t", active);
}

TEST(an_editors_context_and_codexs_warnings_are_not_the_prompt)
{
	say("user",
	    "# Files mentioned by the user:\\n## a.c\\n## My request for Codex:\\nmend it\\n");
	say("user", "Warning: apply_patch was requested via shell.");
	say("user", "# My plan\\nas typed");
	expect("user/injected: # Files mentioned by the user:\n## a.c\n## My request for Codex: | "
	       "user: mend it | user/injected: Warning: apply_patch was requested via shell. | "
	       "user: # My plan\nas typed");
}

TEST(a_shell_command_reads_as_typed)
{
	say("user", "<user_shell_command>\\n<command>\\nmake\\n</command>\\n<result>\\nExit code: "
		    "2\\nno\\n</result>\\n</user_shell_command>");
	expect("user: !make | user/injected!: Exit code: 2\nno");
}

TEST(words_that_only_an_event_has_are_shown_in_order_and_no_others)
{
	announce("user", "go");
	say("user", "go");
	announce("agent", "looking");
	announce("agent", "found");
	say("assistant", "found");
	say("assistant", "done");
	announce("agent", "done");
	announce("user", "thanks");
	event("'type':'error','message':'over the limit'");
	event("'type':'task_complete','error':{'message':'over the limit'}");
	expect("user: go | assistant: looking | assistant: found | assistant: done | user: thanks "
	       "| system/injected!: over the limit");
}

TEST(an_events_message_changes_no_id_and_splits_no_reply)
{
	say("user", "go");
	item("'type':'reasoning','summary':[{'text':'hm'}]");
	say("assistant", "ok");
	say("user", "more");

	struct reading before = read_thread();

	write_file(ROLLOUT, "");
	event("'type':'thread_goal_updated','goal':{'objective':'ship'}");
	say("user", "go");
	item("'type':'reasoning','summary':[{'text':'hm'}]");

	struct reading after = read_thread();

	event("'type':'thread_goal_updated','goal':{'objective':'ship soon'}");
	event("'type':'thread_goal_updated','goal':{'objective':'ship soon','status':'paused'}");
	event("'type':'thread_goal_updated','turnId':'1','goal':{'objective':'its own'}");
	say("assistant", "ok");
	say("user", "more");
	assert_true(read_on(&after));
	assert_string_equal(active_path(&after), "user: /goal ship | user: go | assistant: (hm) ok "
						 "| user: /goal ship soon | user: more");
	SFS_EACH (old, &before.conversation->items)
		assert_int_equal(sfs_conversation_find(after.conversation, old->id)->fingerprint,
				 old->fingerprint);
	reading_release(&before);
	reading_release(&after);
}

TEST(a_review_shows_its_command_and_its_findings_once)
{
	static const char end[] =
		"'type':'exited_review_mode','review_output':{'overall_explanation':'sound','"
		"findings':[{'title':'leak','body':'free it'}]}";

	event("'type':'entered_review_mode','target':{'instructions':'the locks'}");
	announce("user", "the locks");
	event(end);
	event("'type':'entered_review_mode','user_facing_hint':'current changes'");
	announce("user", "Review the changes.");
	event(end);
	say("assistant", "sound\\n\\nleak: free it");
	event("'type':'task_complete'");
	expect("user: /review the locks | assistant: sound\n\nleak\n\nfree it | user: /review "
	       "current changes | user/injected: Review the changes. | assistant: sound\n\nleak: "
	       "free it");
}

TEST(a_searchs_results_follow_its_call)
{
	event("'type':'web_search_end','call_id':'w','results':[{'title':'Pears','snippet':'ripe'}"
	      "]");
	item("'type':'web_search_call','id':'w'");
	say("assistant", "so");
	expect("assistant: {web_search {}} | tool: Pears\n\nripe\n | assistant: so");
}

TEST(output_that_the_model_was_not_given_is_added_and_the_rest_is_not_repeated)
{
	call("a", "exec_command");
	event("'type':'exec_command_end','call_id':'a','aggregated_output':'one\\ntwo\\nthree'");
	output("a", "one\\n…1 tokens truncated…\\nthree");
	call("b", "exec");
	event("'type':'item_completed','item':{'type':'CommandExecution','id':'x','aggregated_"
	      "output':'four'}");
	event("'type':'item_completed','item':{'type':'McpToolCall','id':'y','result':{'isError':"
	      "true,'content':[{'text':'five'}]}}");
	output("b", "four");
	event("'type':'exec_command_end','call_id':'a','aggregated_output':'six'");
	output("c", "polled");
	output("d", "six");
	event("'type':'task_complete'");
	expect("assistant: {exec_command {}} | tool: one\n…1 tokens truncated…\nthree | tool: "
	       "two\n | assistant: {exec {}} | tool: four | tool!: five\n | tool: polled | tool: "
	       "six");
}

TEST(a_failure_is_told_by_the_text_or_by_an_event_before_or_after)
{
	call("a", "apply_patch");
	call("b", "lookup");
	output("a", "patch rejected by user");
	event("'type':'mcp_tool_call_end','call_id':'b','result':{'Err':'down'}");
	output("b", "b");
	output("c", "Process running with session ID 1");
	event("'type':'exec_command_end','call_id':'c','exit_code':1");
	output("d", "Command: 1\\n2\\n3\\n4\\n5\\nProcess exited with code 1");
	output("e", "Command: 1\\nOutput:\\nExit code: 1");

	struct reading reading = read_thread();

	assert_int_equal(reading.conversation->formers.count, 4);
	assert_contains(active_path(&reading), "tool!: patch rejected by user | ");
	assert_contains(active_path(&reading),
			"tool!: b | tool!: Process running with session ID 1 | tool!: Command");
	assert_contains(active_path(&reading), "tool: Command: 1\nOutput:");
	reading_release(&reading);
}

TEST(answers_to_questions_are_said)
{
	call("q", "request_user_input");
	output("q", "{\\'answers\\':{\\'size\\':{\\'answers\\':[\\'Large\\',\\'user_note: if "
		    "cheap\\']}}}");

	struct reading reading = read_thread();

	assert_contains(active_path(&reading), "tool: [Large\n\nif cheap] {");
	reading_release(&reading);
}

TEST(a_request_counts_once_however_it_is_reported)
{
	say("assistant", "a");
	record("1", 1);
	count(30, 1, 1);
	count(30, 11, 10);
	record("2", 10);
	record("3", 100);
	line_at(30, "compacted", "'message':'sum'");
	count(30, 11, 0);
	say("assistant", "b");
	record("4", 1000);
	event("'type':'task_complete'");
	count(30, 1011, 1000);

	struct reading reading = read_thread();

	assert_int_equal(reading.conversation->meta.usage.input, 1111);
	reading_release(&reading);
}

TEST(what_a_subagent_copied_from_its_parent_is_neither_typed_nor_its_usage)
{
	line_at(20, "session_meta",
		"'id':'t','timestamp':'2026-01-02T03:04:20Z','parent_thread_id':'p'");
	say("user", "theirs");
	say("assistant", "a");
	count(10, 100, 100);
	line_at(10, "event_msg", "'type':'task_complete'");
	say("user", "task");
	say("assistant", "b");
	count(30, 105, 5);
	event("'type':'task_complete'");
	say("user", "typed");
	expect("user/injected: theirs | assistant: a | user/injected: task | assistant: b | user: "
	       "typed");

	struct reading reading = read_thread();

	assert_int_equal(reading.conversation->meta.usage.input, 5);
	reading_release(&reading);
}

TEST(unknown_types_are_counted_and_a_turn_can_name_the_directory)
{
	line_at(30, "turn_context", "'cwd':'/srv/x'");
	line_at(30, "whisper", "'text':'a'");
	line_at(30, "world_state", "'text':'a'");
	item("'type':'sketch','text':'a'");
	event("'type':'aside','text':'a'");
	event("'type':'item_completed','item':{'type':'Poll','text':'a'}");
	event("'type':'agent_reasoning','text':'a'");

	struct reading reading = read_thread();

	assert_string_equal(unknown_types_of(&reading), "Poll=1 aside=1 sketch=1 whisper=1");
	assert_string_equal(reading.conversation->meta.cwd, "/srv/x");
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(an_editors_context_and_codexs_warnings_are_not_the_prompt),
		TEST_ENTRY(a_shell_command_reads_as_typed),
		TEST_ENTRY(words_that_only_an_event_has_are_shown_in_order_and_no_others),
		TEST_ENTRY(an_events_message_changes_no_id_and_splits_no_reply),
		TEST_ENTRY(a_review_shows_its_command_and_its_findings_once),
		TEST_ENTRY(a_searchs_results_follow_its_call),
		TEST_ENTRY(
			output_that_the_model_was_not_given_is_added_and_the_rest_is_not_repeated),
		TEST_ENTRY(a_failure_is_told_by_the_text_or_by_an_event_before_or_after),
		TEST_ENTRY(answers_to_questions_are_said),
		TEST_ENTRY(a_request_counts_once_however_it_is_reported),
		TEST_ENTRY(what_a_subagent_copied_from_its_parent_is_neither_typed_nor_its_usage),
		TEST_ENTRY(unknown_types_are_counted_and_a_turn_can_name_the_directory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
