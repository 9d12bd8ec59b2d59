#include "tests/support/cursor.h"

#include <stdio.h>

TEST(bubbles_go_by_their_headers_and_make_whole_replies)
{
	sqlite3 *db = cursor_ide(IDE);

	PUT_CHAT(db, "s", "'name':'Gate','text':'later','modelConfig':{'modelName':'default'},",
		 "{'type':1,'text':'oil the gate "
		 "hinges','createdAt':'2026-03-04T05:06:09Z','modelInfo':{'modelName':"
		 "'m'}}",
		 "{'type':2,'thinking':{'text':'Hm'},'createdAt':'2026-03-04T05:06:07Z'}",
		 REPLY("b"),
		 "{'type':2,'toolFormerData':{'name':'t','status':'completed','rawArgs':'{\\'x\\':"
		 "1}','params':'{}','result':'{\\'output\\':\\'c\\'}'}}",
		 "{'type':2,'toolFormerData':{'additionalData':{'status':'error'}}}", REPLY("d"),
		 "{'type':2,'tokenCount':{'inputTokens':9,'outputTokens':2}}");
	cursor_put(db, "cursorDiskKV", "bubbleId:s:orphan", REPLY("no header names this"));

	struct reading reading = read_session("cursor", USER, "s");
	struct sfs_message last = message_at(&reading, 4);

	assert_string_equal(active_path(&reading),
			    json("user: oil the gate hinges | assistant: (Hm) b {t {'x':1}} | "
				 "tool: c | assistant: d "
				 "| user/unsent: later"));
	assert_string_equal(reading.conversation->meta.title, "Gate");
	assert_string_equal(last.model, "m");
	assert_int_equal(last.usage.input, 9);
	sfs_message_release(&last);
	reading_release(&reading);
	reading = peek_session("cursor", USER, "s");
	assert_true(reading.conversation->partial);
	assert_string_equal(reading.conversation->meta.first_prompt, "oil the gate hinges");
	reading_release(&reading);
	sqlite3_close(db);
}

TEST(a_call_fails_is_refused_or_still_runs)
{
	sqlite3 *db = cursor_ide(IDE);

	PUT_CHAT(db, "s", "",
		 TOOL("'status':'error','error':'{\\'modelVisibleErrorMessage\\':\\'No\\'}'"),
		 TOOL("'status':'completed','result':'{\\'output\\':\\'\\',\\'rejected\\':true}'"),
		 TOOL("'status':'completed','additionalData':{'total':1}"),
		 "{'type':2,'toolFormerData':{'name':'ask_question','result':'{\\'answers\\':[{\\'"
		 "freeformText\\':\\'Blue\\'}]}'}}",
		 TOOL("'status':'loading'"));
	cursor_expect(
		USER, "s",
		"assistant: {t {}} | tool!: No | assistant: {t {}} | tool!: | assistant: {t {}} | "
		"tool: {'total':1} | "
		"assistant: {ask_question {}} | tool: [Blue] {'answers':[{'freeformText':'Blue'}]} "
		"| assistant: {t {}}");
	sqlite3_close(db);
}

static void expect_edit(sqlite3 *db, const char *before, const char *after, const char *arguments)
{
	cursor_put(db, "cursorDiskKV", "composer.content.1", before);
	cursor_put(db, "cursorDiskKV", "composer.content.2", after);
	cursor_expect(USER, "s",
		      path_of("assistant: {t {%s}} | tool: The file was written.", arguments));
}

TEST(an_edit_is_worked_out_from_the_file_before_and_after)
{
	sqlite3 *db = cursor_ide(IDE);

	PUT_CHAT(db, "s", "",
		 TOOL("'params':'{}','result':'{\\'beforeContentId\\':\\'composer.content.1\\',\\'"
		      "afterContentId\\':\\'composer.content.2\\'}'"));
	expect_edit(db, "", "a\n", "'contents':'a\\n'");
	expect_edit(db, "a\nold one\nc\n", "a\nnew one\nc\n",
		    "'old_string':'old one','new_string':'new one'");
	expect_edit(db, "x\na\ny\na\nz\nw\n", "x\na\ny\nb\nz\nw\n",
		    "'old_string':'y\\na\\nz','new_string':'y\\nb\\nz'");
	expect_edit(db, "a\n", "a\na\n", "'old_string':'a\\n','new_string':'a\\na\\n'");
	expect_edit(db, "a", "", "'old_string':'a','new_string':''");
	sqlite3_close(db);
}

TEST(inline_bubbles_and_blobs_are_read_and_drafts_are_no_sessions)
{
	sqlite3 *db = cursor_ide(IDE);
	struct world world;

	cursor_put(db, "cursorDiskKV", "composerData:old",
		   "{'conversation':[" PROMPT("a") "," REPLY("b") "]}");
	cursor_put(db, "cursorDiskKV", "composerData:draft", "{'text':'a'}");
	cursor_sql(db,
		   "UPDATE cursorDiskKV SET value = CAST(value AS BLOB); INSERT INTO cursorDiskKV "
		   "VALUES('composerData:null', NULL)");
	sqlite3_close(db);
	world_open(&world, "store");
	assert_string_equal(names(&world, "by-id"), "old");
	assert_string_equal(said(&world, "by-id/old"), "a|b");
	assert_string_equal(cat(&world, "errors.log"), "");
	world_close(&world);
}

TEST(a_lost_or_damaged_row_costs_only_itself)
{
	sqlite3 *db = cursor_ide(IDE);
	struct world world;

	PUT_CHAT(db, "s", "", PROMPT("a"), "", REPLY("b"), "{'type", REPLY("c"),
		 "{'type':7,'text':'some words'}", "");

	struct reading reading = read_session("cursor", USER, "s");

	assert_string_equal(active_path(&reading),
			    "user: a | system/gap: | assistant: b | system/gap: | assistant: c");
	assert_string_equal(problems_of(&reading), "0: row bubbleId:s:b98 is missing\n0: row "
						   "bubbleId:s:b96 does not hold a JSON object");
	assert_string_equal(unknown_types_of(&reading), "bubble=1");
	reading_release(&reading);
	cursor_put(db, "cursorDiskKV", "composerData:bad", "[");
	sqlite3_close(db);
	world_open(&world, "store");
	assert_string_equal(names(&world, "by-id"), "s");
	assert_contains(cat(&world, "errors.log"),
			"row composerData:bad does not hold a JSON object");
	world_close(&world);
}

TEST(a_changed_schema_is_named_and_hides_no_other_store)
{
	struct world world;

	sqlite3_close(cursor_database(IDE, "CREATE TABLE chats(x)"));
	sqlite3_close(cursor_database(CLI, "CREATE TABLE meta(key, value)"));
	write_json(TRANSCRIPTS "t.jsonl", LINE("user", "a"));
	world_open(&world, "store");
	assert_string_equal(names(&world, "by-id"), "t");
	assert_contains(cat(&world, "status.json"),
			"its schema has changed: no such table: cursorDiskKV");
	assert_contains(cat(&world, "errors.log"), "its schema has changed: no such table: blobs");
	world_close(&world);
}

TEST(a_change_moves_the_version_of_its_own_chat_alone)
{
	sqlite3 *db = cursor_ide(IDE);

	PUT_CHAT(db, "other", "", PROMPT("a"));
	PUT_CHAT(db, "s", "'lastUpdatedAt':1,", PROMPT("a"), REPLY("b"));

	const uint64_t other = cursor_version(USER, "other");
	const uint64_t first = cursor_version(USER, "s");

	cursor_put(db, "cursorDiskKV", "bubbleId:s:b98", REPLY("b"));

	const uint64_t replaced = cursor_version(USER, "s");

	assert_int_not_equal(replaced, first);
	cursor_sql(db,
		   "UPDATE cursorDiskKV SET value = replace(value, '\"b\"', '\"c\"') WHERE key = "
		   "'bubbleId:s:b98'");
	assert_int_not_equal(cursor_version(USER, "s"), replaced);
	cursor_expect(USER, "s", "user: a | assistant: c");
	assert_int_equal(cursor_version(USER, "other"), other);
	sqlite3_close(db);
}

TEST(an_old_chat_has_the_same_version_whether_or_not_it_was_listed_before)
{
	sqlite3 *db = cursor_ide(IDE);

	PUT_CHAT(db, "old", "", PROMPT("a"), REPLY("b"));
	for (int i = 0; i < 10; i++)
		PUT_CHAT(db, path_of("later%d", i), "", PROMPT("a"));

	const uint64_t first = cursor_version(USER, "old");

	assert_int_equal(cursor_version(USER, "old"), first);
	cursor_put(db, "cursorDiskKV", "bubbleId:old:b98", REPLY("c"));
	for (int i = 0; i < 10; i++)
		PUT_CHAT(db, path_of("later%d", i), "", PROMPT("b"));

	const uint64_t second = cursor_version(USER, "old");

	assert_int_not_equal(second, first);
	sqlite3_close(db);
	assert_int_equal(rename(scratch(USER), scratch("moved")), 0);
	assert_int_equal(cursor_version("moved", "old"), second);
}

TEST(no_value_is_read_that_a_chat_does_not_name)
{
	sqlite3 *db = cursor_ide(IDE);

	cursor_sql(db, "INSERT INTO cursorDiskKV SELECT column1, zeroblob(4000000) FROM (VALUES "
		       "('agentKv:blob:1'), ('checkpointId:s:1'), ('bubbleId:gone:1'));"
		       "INSERT INTO ItemTable VALUES('other', zeroblob(4000000))");
	PUT_CHAT(db, "s", "", PROMPT("a"));
	sqlite3_close(db);
	sqlite3_memory_highwater(true);
	cursor_expect(USER, "s", "user: a");
	assert_in_range(sqlite3_memory_highwater(false), 1, 1000000);
}

static void expect_folder(const char *id, const char *folder)
{
	struct reading reading = read_session("cursor", USER, id);

	assert_true(sfs_same(reading.conversation->meta.cwd, folder));
	reading_release(&reading);
}

#define IN(folder) "'workspaceIdentifier':{'uri':{'fsPath':'" folder "'}}"

TEST(the_folder_is_found_in_each_of_its_places)
{
	sqlite3 *db = cursor_ide(IDE);
	sqlite3 *workspace = cursor_ide(USER "/workspaceStorage/w/state.vscdb");

	PUT_CHAT(db, "a", IN("/a") ",", PROMPT("a"));
	PUT_CHAT(db, "b", "", PROMPT("b"));
	PUT_CHAT(db, "c", "", PROMPT("c"));
	PUT_CHAT(db, "d", "", PROMPT("d"));
	PUT_CHAT(db, "child", "'subagentInfo':{'parentComposerId':'c'},", PROMPT("task"));
	cursor_sql(db, "CREATE TABLE composerHeaders(composerId, value)");
	cursor_put(db, "composerHeaders", "b", "{" IN("/b") "}");
	cursor_put(db, "ItemTable", "composer.composerHeaders",
		   "{'allComposers':[{'composerId':'c'," IN("/c") "}]}");
	write_json(USER "/workspaceStorage/w/workspace.json", "{'folder':'file:///d%20d'}");
	expect_folder("a", "/a");
	expect_folder("b", "/b");
	expect_folder("c", "/c");
	expect_folder("child", "/c");
	cursor_expect(USER, "child", "user/injected: task");
	expect_folder("d", NULL);
	cursor_put(workspace, "ItemTable", "composer.composerData",
		   "{'allComposers':[{'composerId':'d'}]}");
	expect_folder("d", "/d d");
	sqlite3_close(workspace);
	sqlite3_close(db);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(bubbles_go_by_their_headers_and_make_whole_replies),
		TEST_ENTRY(a_call_fails_is_refused_or_still_runs),
		TEST_ENTRY(an_edit_is_worked_out_from_the_file_before_and_after),
		TEST_ENTRY(inline_bubbles_and_blobs_are_read_and_drafts_are_no_sessions),
		TEST_ENTRY(a_lost_or_damaged_row_costs_only_itself),
		TEST_ENTRY(a_changed_schema_is_named_and_hides_no_other_store),
		TEST_ENTRY(a_change_moves_the_version_of_its_own_chat_alone),
		TEST_ENTRY(an_old_chat_has_the_same_version_whether_or_not_it_was_listed_before),
		TEST_ENTRY(no_value_is_read_that_a_chat_does_not_name),
		TEST_ENTRY(the_folder_is_found_in_each_of_its_places),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
