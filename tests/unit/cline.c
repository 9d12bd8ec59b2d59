/* Cline, Roo Code and Kilo Code. */
#include "tests/support/reading.h"

#include <fcntl.h>

#include "tests/support/world.h"

#define HISTORY "s/tasks/t/api_conversation_history.json"
#define SCREEN "s/tasks/t/ui_messages.json"

#define TEXT(text) "{'type':'text','text':'" text "'}"
#define JOINED(...) joined((const char *[]){ __VA_ARGS__, NULL })
#define LIST(...) path_of("[%s]", JOINED(__VA_ARGS__))
#define USER(...) path_of("{'role':'user','content':%s}", LIST(__VA_ARGS__))
#define REPLY(...) path_of("{'role':'assistant','content':%s}", LIST(__VA_ARGS__))
#define AT(second, members) "{'ts':17726000" second "000," members "}"
#define CALL(id, name, input) \
	"{'type':'tool_use','id':'" id "','name':'" name "','input':{" input "}}"
#define RESULT(id, content) "{'type':'tool_result','tool_use_id':'" id "','content':" content "}"
#define SAY(second, type, text) AT(second, "'type':'say','say':'" type "','text':'" text "'")
#define TOKENS "{\\'tokensIn\\':100,\\'tokensOut\\':5,\\'cacheReads\\':30,\\'cost\\':0.5}"
#define REQUEST(second) SAY(second, "api_req_started", TOKENS)
#define TASK "<task>\\ngo\\n</task>"

static const char *joined(const char *const *items)
{
	return items[1] ? path_of("%s,%s", *items, joined(items + 1)) : *items;
}

static const char *path_of_session(const char *agent, const char *id)
{
	struct reading reading = read_session(agent, "s", id);
	const char *path = active_path(&reading);

	reading_release(&reading);
	return path;
}

#define SHOWN(...) shown_of(LIST(__VA_ARGS__))

static const char *shown_of(const char *history)
{
	write_json(HISTORY, history);
	return path_of_session("cline", "t");
}

static void make_old(const char *file)
{
	assert_int_equal(utimensat(AT_FDCWD, scratch(file), (struct timespec[]){ { 1 }, { 1 } }, 0),
			 0);
}

TEST(typed_words_are_told_from_the_editors_text_and_from_mentioned_files)
{
	write_json(HISTORY,
		   LIST(USER(TEXT("<task>\\nsay </task> "
				  "now\\n</task>\\n\\n<file_content>\\n</task>\\n</file_content>"),
			     "{'type':'image','source':{'media_type':'image/png','data':'aGk='}}",
			     TEXT("<environment_details>\\n# Current Working Directory (/srv/a "
				  "(b)) Files\\n</environment_details>"))));

	struct reading reading = read_session("cline", "s", "t");

	assert_contains(
		active_path(&reading),
		"user/injected: <file_content>\n</task>\n</file_content>\n\n<environment_details>");
	assert_contains(active_path(&reading),
			"</environment_details> | user: say </task> now <image/png>");
	assert_string_equal(reading.conversation->meta.cwd, "/srv/a (b)");
	reading_release(&reading);
	assert_contains(
		SHOWN(USER(TEXT("[TASK RESUMPTION]\\n<user_message>[a] Result:</user_message>"))),
		"| user: [a] Result:");
	assert_string_equal(
		SHOWN(USER(TEXT("[TASK RESUMPTION] a\\n\\nNew "
				"instructions:\\n<user_message>\\non\\n</user_message>"))),
		"user/injected: [TASK RESUMPTION] a\n\nNew instructions: | user: on");
}

TEST(xml_in_a_reply_becomes_a_call_and_nothing_in_it_is_unescaped)
{
	assert_string_equal(
		SHOWN(REPLY(TEXT(
			      "<thinking>\\nhm\\n</thinking>\\nA "
			      "<b>tag</b>.\\n<write_to_file>\\n<path> a.xml </path>\\n<content>\\n "
			      "<path>&lt;</path><content>x</content>\\n</content>\\n</"
			      "write_to_file>")),
		      USER(TEXT("[write_to_file for a.xml] Result:"), TEXT("saved"))),
		json("assistant: (hm) A <b>tag</b>. {write_to_file {'path':'a.xml','content':' "
		     "<path>&lt;</path><content>x</content>'}} | tool: [write_to_file for a.xml] "
		     "Result:\n\nsaved"));
}

TEST(nested_arguments_are_flat_for_one_file_and_a_list_for_more)
{
	assert_contains(
		SHOWN(REPLY(TEXT(
			"<read_file><args>\\n<file><path>a</path></file></args></read_file>"))),
		json("{read_file {'path':'a'}}"));
	assert_contains(SHOWN(REPLY(TEXT("<read_file><args><file><path>a</path></"
					 "file><file><path>b</path></file></args></read_file>"))),
			json("{read_file {'files':[{'path':'a'},{'path':'b'}]}}"));
}

TEST(a_call_that_is_cut_off_stays_text_and_one_that_was_not_run_failed)
{
	assert_string_equal(
		SHOWN(REPLY(TEXT("<read_file><path>a\\n[Response interrupted by user]"))),
		"assistant: <read_file><path>a\n[Response interrupted by user]");
	assert_contains(
		SHOWN(REPLY(TEXT("<read_file></read_file><list_files></list_files>")),
		      USER(TEXT("[read_file] Result:\\nx"),
			   TEXT("Tool [list_files] was not executed"))),
		"| tool: [read_file] Result:\nx | tool!: Tool [list_files] was not executed");
}

TEST(text_answers_native_calls_by_name_and_a_quoted_wrapper_is_no_prompt)
{
	write_json(
		HISTORY,
		LIST(REPLY(CALL("1", "read_file", ""), CALL("2", "list_files", ""),
			   CALL("3", "read_file", "")),
		     USER(TEXT("[list_files] Result:\\nError.c"), TEXT("[read_file] Result:"),
			  TEXT(TASK),
			  TEXT("[read_file] Result:\\n<feedback>\\nx\\n</feedback>\\n[list_files] "
			       "Result:"))));

	struct reading reading = read_session("cline", "s", "t");

	assert_int_equal(reading.conversation->items.count, 4);
	for (size_t n = 2; n <= 4; n++) {
		struct sfs_message result = message_at(&reading, n);

		assert_string_equal(result.tool_call_id, n == 2 ? "2" : n == 3 ? "1" : "3");
		assert_int_equal(result.said.len, 0);
		assert_false(result.is_error);
		sfs_message_release(&result);
	}
	reading_release(&reading);
}

TEST(what_the_user_is_shown_is_the_reply_and_feedback_on_it_is_a_prompt)
{
	assert_string_equal(SHOWN(REPLY(CALL("1", "attempt_completion", "'result':'Done.'")),
				  USER(TEXT("[attempt_completion] Result: Done"),
				       TEXT("<feedback>\\nmore\\n</feedback>"))),
			    "assistant: Done. {attempt_completion {}} | tool: [attempt_completion] "
			    "Result: Done | user: more");
}

static const char *result_of(const char *tool, const char *content)
{
	return strstr(SHOWN(REPLY(path_of(CALL("1", "%s", ""), tool)),
			    USER(path_of(RESULT("1", "'%s'"), content))),
		      "| tool");
}

TEST(answers_and_reasons_are_said_and_failures_are_errors)
{
	assert_contains(result_of("ask_followup_question", "<answer>\\nyes\\n</answer>"),
			"| tool: [yes] ");
	assert_contains(result_of("write_to_file", "[write_to_file] Result:\\nThe user denied this "
						   "operation:\\n<feedback>\\nno\\n</feedback>"),
			"| tool!: [no] ");
	assert_contains(
		result_of("apply_diff", "{\\'status\\':\\'denied\\',\\'feedback\\':\\'no\\'}"),
		"| tool!: [no] ");
	assert_contains(result_of("apply_diff", "{\\'status\\':\\'approved\\',\\'feedback\\':\\'"
						"ok\\'}\\n\\nUnable to apply diff"),
			"| tool!: [ok] ");
	assert_contains(result_of("execute_command",
				  "Command is still "
				  "running\\nout\\n\\n<user_message>\\nstop\\n</user_message>"),
			"| tool: [stop] ");
	assert_contains(result_of("edit_file", "No luck\\n\\n<error_details>"), "| tool!: No luck");
	assert_contains(
		result_of("replace_in_file", "Saved.\\n<final_file_content><error_details>"),
		"| tool: Saved.");
}

TEST(the_screen_gives_times_reasoning_and_usage_with_retries)
{
	write_json(HISTORY, LIST(USER(TEXT(TASK)), REPLY(TEXT("ok"))));
	write_json(SCREEN,
		   LIST(AT("01",
			   "'say':'api_req_started','conversationHistoryIndex':-1,'text':'" TOKENS
			   "'"),
			AT("02",
			   "'say':'api_req_started','conversationHistoryIndex':-1,'text':'" TOKENS
			   "'"),
			SAY("03", "reasoning", "hm")));

	struct reading cline = read_session("cline", "s", "t");
	struct reading roo = read_session("roo-code", "s", "t");

	assert_string_equal(active_path(&cline), "user: go | assistant: (hm) ok");
	assert_int_equal(cline.conversation->items.items[0].time, 1772600001000);
	assert_int_equal(cline.conversation->items.items[1].time, 1772600003000);
	assert_int_equal(cline.conversation->meta.usage.input, 200);
	assert_int_equal(roo.conversation->meta.usage.input, 140);
	assert_int_equal(roo.conversation->meta.usage.cache_read, 60);
	reading_release(&cline);
	reading_release(&roo);
}

static void write_busy_screen(void)
{
	write_json(SCREEN, LIST(SAY("00", "text", "go"), REQUEST("01"), SAY("02", "text", "first"),
				SAY("03", "command", "ls"), SAY("04", "command_output", "a"),
				SAY("05", "command_output", "a b"),
				SAY("06", "user_feedback", "and"), REQUEST("07"),
				SAY("08", "text", "second"), SAY("09", "novelty", "some words"),
				REQUEST("10"), SAY("12", "completion_result", "third")));
}

#define BUSY_START                                                                    \
	"user: go | assistant: first {execute_command {\"command\":\"ls\"}} | tool: " \
	"[execute_command] Result:\na b | user: and | assistant: second | "

TEST(the_screen_stands_in_for_a_history_that_is_missing_empty_or_cut_off)
{
	write_busy_screen();

	struct reading reading = read_session("roo-code", "s", "t");

	assert_string_equal(active_path(&reading), BUSY_START "assistant: third");
	assert_string_equal(unknown_types_of(&reading), "novelty=1");
	reading_release(&reading);
	write_file(HISTORY, "");
	make_old(HISTORY);
	assert_string_equal(path_of_session("roo-code", "t"), BUSY_START "assistant: third");
	write_json(HISTORY, path_of("[%s,{'role':'assis", USER(TEXT("<task>\\nwhole\\n</task>"))));
	make_old(HISTORY);
	reading = read_session("cline", "s", "t");
	assert_contains(active_path(&reading), "user: whole | assistant: first {");
	assert_int_equal(reading.conversation->problems.count, 1);
	reading_release(&reading);
}

TEST(a_history_that_is_being_written_fails_so_that_the_last_reading_stays)
{
	write_json(HISTORY, "[]");
	write_busy_screen();

	struct reading reading = read_session("cline", "s", "t");

	write_json(HISTORY, "[{'role':");
	assert_fails(sfs_agent_read(reading.conversation, &reading.source), EINVAL,
		     "api_conversation_history.json");
	reading_release(&reading);
}

TEST(what_a_summary_deleted_is_read_from_the_screen)
{
	write_busy_screen();
	write_json(HISTORY, LIST(AT("01", "'role':'user','content':'" TASK "'"),
				 AT("11", "'role':'assistant','content':'sum','isSummary':true"),
				 AT("11", "'role':'user','content':'note'"),
				 AT("13", "'role':'assistant','content':'last'")));

	struct reading reading = read_session("roo-code", "s", "t");

	assert_string_equal(active_path(&reading), BUSY_START
			    "system/compaction: sum | user/injected: note | assistant: last");
	assert_int_equal(reading.conversation->meta.usage.output, 15);
	reading_release(&reading);
}

TEST(a_summary_that_deleted_nothing_adds_nothing_and_changes_no_id)
{
#define FIRST                                           \
	AT("01", "'role':'user','content':'" TASK "'"), \
		AT("02", "'role':'assistant','content':'one'")
#define LAST AT("13", "'role':'assistant','content':[{'type':'reasoning','text':'hm'}]")
	write_busy_screen();
	write_json(HISTORY, LIST(FIRST, LAST));

	struct reading before = read_session("kilo-code", "s", "t");

	write_json(HISTORY,
		   LIST(FIRST,
			AT("12",
			   "'role':'assistant','content':'sum','isSummary':true,'condenseId':'k'"),
			"{'type':'reasoning','encrypted_content':'a b'}", LAST));

	struct reading after = read_session("kilo-code", "s", "t");

	assert_contains(active_path(&after),
			"user: go | assistant: one | system/compaction: sum | assistant: (hm)");
	assert_string_equal(unknown_types_of(&after), "");
	assert_int_equal(after.conversation->tip, before.conversation->tip);
	reading_release(&before);
	reading_release(&after);
}

TEST(a_subtask_has_its_parent_and_a_record_without_a_role_is_a_gap)
{
	write_json("s/tasks/_index.json", "{}");
	write_json("s/tasks/t/history_item.json", "{'workspace':'/srv/w','parentTaskId':'p'}");
	write_json(HISTORY, LIST(USER(TEXT(TASK)), "7", REPLY(TEXT("ok"))));

	struct reading reading = read_session("roo-code", "s", "t");

	assert_string_equal(session_ids("roo-code", "s"), "t");
	assert_string_equal(reading.conversation->meta.parent, "p");
	assert_string_equal(reading.conversation->meta.cwd, "/srv/w");
	assert_contains(active_path(&reading), "user/injected: go | system/gap: ");
	assert_contains(active_path(&reading), "| assistant: ok");
	reading_release(&reading);
}

static void session(const char *messages)
{
	write_json("s/sessions/t/t.messages.json",
		   path_of("{'sessionId':'t','agent':'lead','messages':[%s]}", messages));
}

TEST(a_session_has_prompts_reminders_outcomes_and_usage)
{
	session(JOINED(
		USER(TEXT("<user_input mode=\\'act\\'><mode_notice>n</mode_notice>go</user_input>"),
		     "{'type':'file','path':'a','content':'x'}"),
		"{'role':'user','content':'remember','metadata':{'userRunSpan':0}}",
		"{'role':'assistant','metrics':{'inputTokens':100,'cacheReadTokens':30}}",
		USER(RESULT("1",
			    "'{\\'query\\':\\'q\\',\\'error\\':\\'no\\',\\'success\\':false}'"),
		     RESULT("2", "[{'query':'a','result':'1'},{'query':'b','result':'2'}]")),
		USER(TEXT("<user_command slash=\\'team\\'>build</user_command>"))));
	write_json("s/sessions/t/t.json", "{'cwd':'/srv/x','metadata':{'title':'Mine "
					  "(fork)','fork':{'forkedFromSessionId':'o'}}}");

	struct reading reading = read_session("cline", "s", "t");
	const struct sfs_meta *meta = &reading.conversation->meta;

	assert_contains(active_path(&reading),
			"user/injected: <mode_notice>n</mode_notice>\n\na\n\nx | user: go | "
			"user/injected: remember | ");
	assert_contains(active_path(&reading),
			"| tool!: no | tool: a\n\n1\n\nb\n\n2 | user: /team build");
	assert_int_equal(meta->usage.input, 70);
	assert_string_equal(meta->title, "Mine");
	assert_string_equal(meta->parent, "o");
	assert_false(meta->subagent);
	reading_release(&reading);
}

TEST(a_session_hides_its_task_and_has_subagents_beside_it)
{
	write_json(HISTORY, LIST(USER(TEXT(TASK))));
	session(USER(TEXT("new")));
	write_json("s/sessions/t/a.messages.json",
		   "{'agent':'subagent','messages':[{'role':'user','content':'sub'}]}");
	assert_string_equal(session_ids("cline", "s"), "t t__a");
	assert_string_equal(path_of_session("cline", "t"), "user: new");
	assert_string_equal(path_of_session("cline", "t__a"), "user/injected: sub");
}

TEST(a_sessions_compaction_counts_unless_its_messages_have_changed)
{
	write_json("s/sessions/t/t.compaction.json",
		   "{'source_message_count':2,'messages':[{'role':'user','content':'sum','metadata'"
		   ":{'kind':'compaction_summary'}},{'id':'2','role':'assistant'}]}");
	session("{'id':'1','role':'user','content':'a'},{'id':'2','role':'assistant','content':'b'}"
		",{'id':'3','role':'user','content':'c'}");

	struct reading reading = read_session("cline", "s", "t");
	struct sfs_message summary = message_at(&reading, 3);

	assert_string_equal(active_path(&reading),
			    "user: a | assistant: b | system/compaction: sum | user: c");
	assert_int_equal(summary.retains, 1);
	sfs_message_release(&summary);
	reading_release(&reading);
	session("{'id':'1','role':'user','content':'a'},{'id':'9','role':'assistant','content':'z'"
		"}");
	assert_string_equal(path_of_session("cline", "t"), "user: a | assistant: z");
}

TEST(each_is_found_by_its_variables_and_in_the_editors)
{
	write_file(".vscode-server/data/User/x", "");
	assert_string_equal(discovered("roo-code"),
			    "~/.vscode-mock/global-storage "
			    "~/.config/Code/User/globalStorage/rooveterinaryinc.roo-cline "
			    "~/.vscode-server/data/User/globalStorage/rooveterinaryinc.roo-cline");
	assert_contains(
		discovered("kilo-code"),
		"~/.kilocode/cli/global ~/.config/Code/User/globalStorage/kilocode.kilo-code");
	assert_contains(discovered("cline"),
			"~/.cline/data ~/.config/Code/User/globalStorage/saoudrizwan.claude-dev");
	setenv("CLINE_DIR", "/c", 1);
	assert_contains(discovered("cline"), "/c/data ~/.config");
	setenv("CLINE_DATA_DIR", "/d", 1);
	setenv("CLINE_SESSION_DATA_DIR", scratch("s/sessions"), 1);
	assert_contains(discovered("cline"), "/d ~/s/sessions ~/.config");
	session("");
	assert_string_equal(session_ids("cline", "s/sessions"), "t");
	unsetenv("CLINE_DIR");
	unsetenv("CLINE_DATA_DIR");
	unsetenv("CLINE_SESSION_DATA_DIR");
}

static const char *command(const char *agent, const char *root, const char *file)
{
	struct sfs_launch launch = { "t", path_of("%s/%s", scratch(root), file), scratch(root) };
	const int err = sfs_launch_plan(sfs_agent_find(sfs_str(agent)), &launch);
	const char *line =
		err ? "refused"
		    : path_of("%s%s %s %s", launch.environment.count ? "told " : "",
			      launch.argv.items[0], launch.argv.items[1], launch.argv.items[2]);

	sfs_launch_release(&launch);
	return line;
}

TEST(what_a_command_can_open_is_resumed)
{
	assert_string_equal(command("cline", ".cline/data", "t.messages.json"), "cline --id t");
	assert_string_equal(command("cline", "s", "t.messages.json"), "told cline --id t");
	assert_string_equal(command("cline", "s", "a.messages.json"), "refused");
	assert_string_equal(command("cline", ".cline/data", "ui_messages.json"), "refused");
	assert_string_equal(command("roo-code", ".vscode-mock/global-storage", "x"),
			    "roo --session-id t");
	assert_string_equal(command("roo-code", "s", "x"), "refused");
	write_json("s/t.json", "{'messages_path':'/elsewhere/t.messages.json'}");
	assert_string_equal(command("cline", "s", "t.messages.json"), "refused");
	assert_string_equal(command("kilo-code", "s", "x"), "refused");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(typed_words_are_told_from_the_editors_text_and_from_mentioned_files),
		TEST_ENTRY(xml_in_a_reply_becomes_a_call_and_nothing_in_it_is_unescaped),
		TEST_ENTRY(nested_arguments_are_flat_for_one_file_and_a_list_for_more),
		TEST_ENTRY(a_call_that_is_cut_off_stays_text_and_one_that_was_not_run_failed),
		TEST_ENTRY(text_answers_native_calls_by_name_and_a_quoted_wrapper_is_no_prompt),
		TEST_ENTRY(what_the_user_is_shown_is_the_reply_and_feedback_on_it_is_a_prompt),
		TEST_ENTRY(answers_and_reasons_are_said_and_failures_are_errors),
		TEST_ENTRY(the_screen_gives_times_reasoning_and_usage_with_retries),
		TEST_ENTRY(the_screen_stands_in_for_a_history_that_is_missing_empty_or_cut_off),
		TEST_ENTRY(a_history_that_is_being_written_fails_so_that_the_last_reading_stays),
		TEST_ENTRY(what_a_summary_deleted_is_read_from_the_screen),
		TEST_ENTRY(a_summary_that_deleted_nothing_adds_nothing_and_changes_no_id),
		TEST_ENTRY(a_subtask_has_its_parent_and_a_record_without_a_role_is_a_gap),
		TEST_ENTRY(a_session_has_prompts_reminders_outcomes_and_usage),
		TEST_ENTRY(a_session_hides_its_task_and_has_subagents_beside_it),
		TEST_ENTRY(a_sessions_compaction_counts_unless_its_messages_have_changed),
		TEST_ENTRY(each_is_found_by_its_variables_and_in_the_editors),
		TEST_ENTRY(what_a_command_can_open_is_resumed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
