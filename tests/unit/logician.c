#include "tests/support/reading.h"

#define LOG "store/sessions/sessions/s/messages.jsonl"
#define DETAILS "store/sessions/sessions/s/meta.json"

static void entry(const char *type, const char *id, const char *parent, const char *rest)
{
	append_json(
		LOG,
		keep(sfs_sprintf(
			"{'type':'%s','id':'%s','parentId':'%s','timestamp':1772600000000,%s}\n",
			type, id, parent, rest)));
}

static void say(const char *id, const char *parent, const char *role, const char *text)
{
	entry("message", id, parent,
	      keep(sfs_sprintf("'message':{'role':'%s','content':'%s'}", role, text)));
}

static void turn(const char *id, const char *parent, const char *prompt, const char *chunks)
{
	entry("custom", id, parent,
	      keep(sfs_sprintf("'customType':'tui_turn','data':{'id':'turn_1','userMessage':{'"
			       "content':'%s'},"
			       "'assistantMessage':{'chunks':[%s]}}",
			       prompt, chunks)));
}

static void expect_paths(const char *active, const char *others)
{
	struct reading reading = read_session("logician", "store", "s");

	assert_string_equal(active_path(&reading), json(active));
	assert_string_equal(other_paths(&reading), others);
	reading_release(&reading);
}

TEST(a_turn_stored_twice_is_read_once_and_gives_reasoning_and_failures)
{
	static const char chunks[] =
		"{'type':'thinking','contentText':'hm'},"
		"{'type':'tool','tool':{'tool_name':'ls','tool_call_id':'c','result':'no','isError'"
		":true}},"
		"{'type':'content','contentText':'do'},{'type':'content','contentText':'ne'}";

	say("1", "", "user", "go");
	entry("message", "2", "1",
	      "'message':{'role':'assistant','content':null,'tool_calls':[{'id':'c','name':'ls','"
	      "arguments':'{}'}]}");
	entry("message", "3", "2", "'message':{'role':'tool','content':'no','tool_call_id':'c'}");
	say("4", "3", "assistant", "done");
	turn("5", "4", "go", chunks);
	turn("6", "5", "go", chunks);
	expect_paths("user: go | assistant: (hm) {ls {}} | tool!: no | assistant: done", "");
}

TEST(a_turn_that_is_the_only_copy_is_read_and_can_grow)
{
	turn("1", "", "go", "{'type':'content','contentText':'Hel'}");
	turn("2", "1", "go", "{'type':'content','contentText':'Hello'}");
	turn("3", "2", "again", "{'type':'content','contentText':'Hello'}");
	expect_paths("user: go | assistant: Hello | user: again | assistant: Hello", "");
}

TEST(the_leaf_comes_from_the_details_unless_they_lag)
{
	say("1", "", "user", "go");
	say("2", "1", "assistant", "kept");
	say("3", "1", "assistant", "discarded");
	write_json(DETAILS,
		   "{'version':3,'messageCount':3,'activeLeafId':'2','name':'New Session'}");
	expect_paths("user: go | assistant: kept", "user: go | assistant: discarded");

	struct reading reading = read_session("logician", "store", "s");

	assert_null(reading.conversation->meta.title);
	say("4", "2", "user", "more");
	assert_true(read_on(&reading));
	assert_string_equal(active_path(&reading), "user: go | assistant: kept | user: more");
	reading_release(&reading);
}

TEST(settings_come_once_and_unknown_entries_are_links)
{
	entry("model_change", "1", "", "'model':'m'");
	entry("settings_change", "2", "1", "'key':'model','value':'m'");
	entry("thinking_level_change", "3", "2", "'thinkingLevel':'low'");
	entry("active_tools_change", "4", "3", "'activeToolNames':['ls']");
	entry("settings_change", "5", "4", "'key':'theme','value':null");
	entry("future", "6", "5", "'x':1");
	say("7", "6", "user", "go");
	expect_paths(
		"state/settings: {'model':'m'} | state/settings: {'thinking_level':'low'} | "
		"state/settings: {'tool_config':{'tools_custom':true,'tools_enabled':['ls']}} | "
		"state/settings: {'theme':null} | user: go",
		"");
}

TEST(labels_are_bookmarks_and_summaries_know_what_they_keep)
{
	say("1", "", "user", "a");
	entry("label", "2", "1", "'targetId':'1','label':'gone'");
	entry("branch_summary", "3", "2", "'summary':'tried','fromId':'2'");
	entry("label", "4", "3", "'targetId':'1'");
	entry("label", "5", "4", "'targetId':'3','label':'here'");
	say("6", "5", "user", "b");
	entry("compaction", "7", "6", "'summary':'s','firstKeptEntryId':'2'");
	entry("compaction", "8", "7", "'summary':'t','firstKeptEntryId':'invented'");

	struct reading reading = read_session("logician", "store", "s");
	struct sfs_message known = message_at(&reading, 4);
	struct sfs_message invented = message_at(&reading, 5);

	assert_contains(active_path(&reading),
			"assistant/branch-summary: tried | user: b | system/compaction: s");
	assert_int_equal(known.retains, 2);
	assert_int_equal(invented.retains, 0);
	assert_int_equal(reading.conversation->labels.count, 1);
	assert_string_equal(reading.conversation->labels.items[0].name, "here");
	sfs_message_release(&known);
	sfs_message_release(&invented);
	reading_release(&reading);
}

TEST(bare_lines_chain_in_file_order_and_go_by_their_time)
{
	write_json(LOG, "{'role':'user','content':'a','timestamp':1772600000001}\n"
			"{'role':'assistant','content':'b','timestamp':1772600000002}\n");
	say("3", "1772600000002", "user", "c");
	write_file("store/sessions/sessions/empty/meta.json", "{}");
	expect_paths("user: a | assistant: b | user: c", "");
	assert_string_equal(session_ids("logician", "store"), "s");
}

TEST(an_unknown_type_or_role_loses_no_text)
{
	entry("Message", "1", "", "'message':{'role':'critic','content':'hm'}");

	struct reading reading = read_session("logician", "store", "s");

	assert_string_equal(active_path(&reading), "system/injected: hm");
	assert_string_equal(problems_of(&reading), "1: a message has an unknown role");
	reading_release(&reading);
}

TEST(a_repeated_id_loses_nothing_and_the_later_line_wins)
{
	say("1", "", "user", "go");
	say("2", "1", "assistant", "first");
	say("2", "1", "assistant", "second");
	say("3", "2", "user", "on");
	expect_paths("user: go | assistant: second | user: on", "user: go | assistant: first");
}

TEST(a_nudge_is_injected_once_and_unknown_types_are_counted)
{
	say("1", "", "user", "go");
	say("2", "1", "user", "[continuation-nudge:todo] on");
	turn("3", "2", "go",
	     "{'type':'user','contentText':'[continuation-nudge:todo] "
	     "on'},{'type':'chart','caption':'a b'}");
	entry("aside", "4", "3", "'text':'x'");
	expect_paths("user: go | user/injected: [continuation-nudge:todo] on", "");

	struct reading reading = read_session("logician", "store", "s");

	assert_string_equal(unknown_types_of(&reading), "aside=1 chart=1");
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_turn_stored_twice_is_read_once_and_gives_reasoning_and_failures),
		TEST_ENTRY(a_turn_that_is_the_only_copy_is_read_and_can_grow),
		TEST_ENTRY(the_leaf_comes_from_the_details_unless_they_lag),
		TEST_ENTRY(settings_come_once_and_unknown_entries_are_links),
		TEST_ENTRY(labels_are_bookmarks_and_summaries_know_what_they_keep),
		TEST_ENTRY(bare_lines_chain_in_file_order_and_go_by_their_time),
		TEST_ENTRY(an_unknown_type_or_role_loses_no_text),
		TEST_ENTRY(a_repeated_id_loses_nothing_and_the_later_line_wins),
		TEST_ENTRY(a_nudge_is_injected_once_and_unknown_types_are_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
