#include "tests/support/reading.h"

static void session(const char *id, const char *details, const char *messages)
{
	write_json(keep(sfs_sprintf("nano/%s.json", id)),
		   keep(sfs_sprintf(
			   "{'id':'%s',%s,'provider':'p','model':'m','workingDirectory':'/srv/x',"
			   "'createdAt':'2026-03-04T05:06:07.000Z','messages':[%s]}",
			   id, details, messages)));
}

TEST(calls_failures_images_and_summaries_are_read_without_invented_times)
{
	session("a", "'title':'Mine','titleManuallySet':true",
		"{'role':'user','content':'<conversation-summary>\\nbefore'},"
		"{'role':'user','content':'go','images':[{'data':'aGk=','mediaType':'image/png'}]},"
		"{'role':'assistant','content':'','reasoning':'hm','tool_calls':[{'id':'c','"
		"function':{'name':'ls','arguments':{}}}]},"
		"{'role':'tool','tool_call_id':'c','content':'Error: no'}");

	struct reading reading = read_session("nanocoder", "nano", "a");

	assert_string_equal(
		active_path(&reading),
		json("state/settings: {'provider':'p','model':'m'} | user/compaction: "
		     "<conversation-summary>\nbefore | "
		     "user: go <image/png> | assistant: (hm) {ls {}} | tool!: Error: no"));
	assert_string_equal(reading.conversation->meta.title, "Mine");
	assert_string_equal(reading.conversation->meta.cwd, "/srv/x");
	SFS_EACH (item, &reading.conversation->items)
		assert_int_equal(item->time, 0);
	reading_release(&reading);
}

TEST(an_automatic_title_is_a_preview_even_with_half_an_emoji)
{
	session("a", "'title':'go \\ud83d...'", "{'role':'user','content':'go'}");

	struct reading reading = read_session("nanocoder", "nano", "a");

	assert_null(reading.conversation->meta.title);
	assert_string_equal(reading.conversation->meta.preview, "go \xef\xbf\xbd...");
	reading_release(&reading);
}

TEST(files_that_the_index_lacks_are_found_and_unfinished_ones_are_not)
{
	write_file("nano/sessions.json", "[]");
	write_file("nano/a.json.1234.tmp", "{");
	session("a", "'title':''", "");
	session("1772600000000", "'title':''", "");
	assert_string_equal(session_ids("nanocoder", "nano"), "1772600000000 a");
}

TEST(a_half_written_file_fails_and_is_named)
{
	session("a", "'title':''", "");

	struct reading reading = read_session("nanocoder", "nano", "a");
	struct sfs_conversation *again = sfs_conversation_new(NULL, NULL);

	write_json("nano/a.json", "{'messages':[");
	assert_fails(sfs_agent_read(again, &reading.source), EINVAL, "a.json");
	sfs_conversation_free(again);
	reading_release(&reading);
}

TEST(the_preferences_beat_the_variable_and_the_early_place_is_tried_too)
{
	assert_string_equal(discovered("nanocoder"),
			    "~/.local/share/nanocoder/sessions ~/.nanocoder-sessions");
	setenv("NANOCODER_DATA_DIR", "/data", 1);
	assert_string_equal(discovered("nanocoder"), "/data/sessions ~/.nanocoder-sessions");
	write_json(".config/nanocoder/nanocoder-preferences.json",
		   "{'nanocoder':{'sessions':{'directory':'~/mine'}}}");
	assert_string_equal(discovered("nanocoder"), "~/mine ~/.nanocoder-sessions");
	unsetenv("NANOCODER_DATA_DIR");
}

TEST(commands_and_answers_are_typed_and_nudges_are_not)
{
	session("a", "'title':'t'",
		"{'role':'user','content':'Bash command output:\\n```\\n$ make\\nEXIT_CODE: "
		"2\\nno\\n```'},"
		"{'role':'user','content':'[Executing custom command: /tidy]\\n\\nsteps'},"
		"{'role':'user','content':'why?\\n\\n[@a.c]<!--vscode-context-->x<!--/"
		"vscode-context-->'},"
		"{'role':'user','content':'Please continue with the task.'},"
		"{'role':'tool','name':'ask_user','content':'blue'},"
		"{'role':'tool','name':'execute_bash','content':'EXIT_CODE: 1'},"
		"{'role':'tool','name':'execute_bash','content':'EXIT_CODE: 0'}");

	struct reading reading = read_session("nanocoder", "nano", "a");

	assert_contains(
		active_path(&reading),
		"user: !make | user/injected!: EXIT_CODE: 2\nno | user: /tidy | user/injected: "
		"steps | user: why?\n\n[@a.c] | user/injected: "
		"<!--vscode-context-->x<!--/vscode-context--> | user/injected: Please continue "
		"with the task. | tool: [blue] blue | tool!: EXIT_CODE: 1 | tool: EXIT_CODE: 0");
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(calls_failures_images_and_summaries_are_read_without_invented_times),
		TEST_ENTRY(an_automatic_title_is_a_preview_even_with_half_an_emoji),
		TEST_ENTRY(files_that_the_index_lacks_are_found_and_unfinished_ones_are_not),
		TEST_ENTRY(a_half_written_file_fails_and_is_named),
		TEST_ENTRY(the_preferences_beat_the_variable_and_the_early_place_is_tried_too),
		TEST_ENTRY(commands_and_answers_are_typed_and_nudges_are_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
