#include "tests/support/joined.h"
#include "tests/support/reading.h"
#include "tests/support/world.h"

#include <sqlite3.h>

#include "core/base/path.h"

#define USER ".config/Cursor/User"
#define IDE USER "/globalStorage/state.vscdb"
#define CLI ".cursor/chats/h/s/store.db"
#define TRANSCRIPTS ".cursor/projects/p/agent-transcripts/"
#define DECOY "DECOY-MUST-NEVER-BE-SHOWN"
#define PROMPT(text) "{'type':1,'text':'" text "'}"
#define REPLY(text) "{'type':2,'text':'" text "'}"
#define LINE(role, text) \
	"{'role':'" role "','message':{'content':[{'type':'text','text':'" text "'}]}}\n"

static void run(sqlite3 *db, const char *sql)
{
	assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

static sqlite3 *make_database(const char *path, const char *schema)
{
	sqlite3 *db;

	write_file(path, "");
	assert_int_equal(sqlite3_open(scratch(path), &db), SQLITE_OK);
	run(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF");
	run(db, schema);
	return db;
}

static sqlite3 *make_ide(const char *path)
{
	return make_database(
		path, "CREATE TABLE ItemTable(key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);"
		      "CREATE TABLE cursorDiskKV(key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);"
		      "INSERT INTO ItemTable VALUES('cursorAuth/accessToken', '" DECOY "')");
}

/* `value` is JSON with ' for ". */
static void put(sqlite3 *db, const char *table, const char *key, const char *value)
{
	run(db, keep(sfs_sprintf("INSERT INTO %s VALUES('%s', '%s')", table, key, json(value))));
}

/* `bubbles` ends with NULL. An empty one has a header but no row. */
static void put_chat(sqlite3 *db, const char *id, const char *fields, const char *const *bubbles)
{
	struct sfs_buf composer = { 0 };

	sfs_buf_printf(&composer, "{%s'fullConversationHeadersOnly':[", fields);
	for (size_t i = 0; bubbles[i]; i++) {
		/* The keys run against the order. */
		sfs_buf_printf(&composer, "%s{'bubbleId':'b%zu'}", i ? "," : "", 99 - i);
		if (*bubbles[i])
			put(db, "cursorDiskKV", path_of("bubbleId:%s:b%zu", id, 99 - i),
			    bubbles[i]);
	}
	sfs_buf_puts(&composer, "]}");
	put(db, "cursorDiskKV", path_of("composerData:%s", id), composer.data);
	sfs_buf_release(&composer);
}

#define PUT_CHAT(db, id, fields, ...) \
	put_chat(db, id, fields, (const char *const[]){ __VA_ARGS__, NULL })

static void expect(const char *root, const char *id, const char *path)
{
	struct reading reading = read_session("cursor", root, id);

	assert_string_equal(active_path(&reading), json(path));
	reading_release(&reading);
}

static uint64_t version_of(const char *root, const char *id)
{
	struct reading reading = read_session("cursor", root, id);
	const uint64_t version = reading.source.version;

	reading_release(&reading);
	return version;
}

TEST(each_usual_directory_is_looked_in)
{
	assert_string_equal(discovered("cursor"), "~/.cursor ~/.config/cursor ~/" USER);
	setenv("CURSOR_DATA_DIR", "/d", 1);
	assert_string_equal(discovered("cursor"), "~/.cursor /d ~/.config/cursor ~/" USER);
	unsetenv("CURSOR_DATA_DIR");
}

TEST(bubbles_go_by_their_headers_and_make_whole_replies)
{
	sqlite3 *db = make_ide(IDE);

	PUT_CHAT(db, "s", "'name':'Gate','text':'later','modelConfig':{'modelName':'default'},",
		 "{'type':1,'text':'a','createdAt':'2026-03-04T05:06:09Z','modelInfo':{'modelName':"
		 "'m'}}",
		 "{'type':2,'thinking':{'text':'Hm'},'createdAt':'2026-03-04T05:06:07Z'}",
		 REPLY("b"),
		 "{'type':2,'toolFormerData':{'name':'t','status':'completed','rawArgs':'{\\'x\\':"
		 "1}','params':'{}','result':'{\\'output\\':\\'c\\'}'}}",
		 "{'type':2,'toolFormerData':{'additionalData':{'status':'error'}}}", REPLY("d"),
		 "{'type':2,'tokenCount':{'inputTokens':9,'outputTokens':2}}");
	put(db, "cursorDiskKV", "bubbleId:s:orphan", REPLY("no header names this"));

	struct reading reading = read_session("cursor", USER, "s");
	struct sfs_message last = message_at(&reading, 4);

	assert_string_equal(active_path(&reading),
			    json("user: a | assistant: (Hm) b {t {'x':1}} | tool: c | assistant: d "
				 "| user/unsent: later"));
	assert_string_equal(reading.conversation->meta.title, "Gate");
	assert_string_equal(last.model, "m");
	assert_int_equal(last.usage.input, 9);
	sfs_message_release(&last);
	reading_release(&reading);
	reading = peek_session("cursor", USER, "s");
	assert_true(reading.conversation->partial);
	assert_string_equal(reading.conversation->meta.first_prompt, "a");
	reading_release(&reading);
	sqlite3_close(db);
}

#define TOOL(more) "{'type':2,'toolFormerData':{'name':'t'," more "}}"

TEST(a_call_fails_is_refused_or_still_runs)
{
	sqlite3 *db = make_ide(IDE);

	PUT_CHAT(db, "s", "",
		 TOOL("'status':'error','error':'{\\'modelVisibleErrorMessage\\':\\'No\\'}'"),
		 TOOL("'status':'completed','result':'{\\'output\\':\\'\\',\\'rejected\\':true}'"),
		 TOOL("'status':'completed','additionalData':{'total':1}"),
		 "{'type':2,'toolFormerData':{'name':'ask_question','result':'{\\'answers\\':[{\\'"
		 "freeformText\\':\\'Blue\\'}]}'}}",
		 TOOL("'status':'loading'"));
	expect(USER, "s",
	       "assistant: {t {}} | tool!: No | assistant: {t {}} | tool!: | assistant: {t {}} | "
	       "tool: {'total':1} | "
	       "assistant: {ask_question {}} | tool: [Blue] {'answers':[{'freeformText':'Blue'}]} "
	       "| assistant: {t {}}");
	sqlite3_close(db);
}

static void expect_edit(sqlite3 *db, const char *before, const char *after, const char *arguments)
{
	put(db, "cursorDiskKV", "composer.content.1", before);
	put(db, "cursorDiskKV", "composer.content.2", after);
	expect(USER, "s", path_of("assistant: {t {%s}} | tool: The file was written.", arguments));
}

TEST(an_edit_is_worked_out_from_the_file_before_and_after)
{
	sqlite3 *db = make_ide(IDE);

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
	sqlite3 *db = make_ide(IDE);
	struct world world;

	put(db, "cursorDiskKV", "composerData:old",
	    "{'conversation':[" PROMPT("a") "," REPLY("b") "]}");
	put(db, "cursorDiskKV", "composerData:draft", "{'text':'a'}");
	run(db, "UPDATE cursorDiskKV SET value = CAST(value AS BLOB); INSERT INTO cursorDiskKV "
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
	sqlite3 *db = make_ide(IDE);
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
	put(db, "cursorDiskKV", "composerData:bad", "[");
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

	sqlite3_close(make_database(IDE, "CREATE TABLE chats(x)"));
	sqlite3_close(make_database(CLI, "CREATE TABLE meta(key, value)"));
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
	sqlite3 *db = make_ide(IDE);

	PUT_CHAT(db, "other", "", PROMPT("a"));
	PUT_CHAT(db, "s", "'lastUpdatedAt':1,", PROMPT("a"), REPLY("b"));

	const uint64_t other = version_of(USER, "other");
	const uint64_t first = version_of(USER, "s");

	put(db, "cursorDiskKV", "bubbleId:s:b98", REPLY("b"));

	const uint64_t replaced = version_of(USER, "s");

	assert_int_not_equal(replaced, first);
	run(db, "UPDATE cursorDiskKV SET value = replace(value, '\"b\"', '\"c\"') WHERE key = "
		"'bubbleId:s:b98'");
	assert_int_not_equal(version_of(USER, "s"), replaced);
	expect(USER, "s", "user: a | assistant: c");
	assert_int_equal(version_of(USER, "other"), other);
	sqlite3_close(db);
}

TEST(no_value_is_read_that_a_chat_does_not_name)
{
	sqlite3 *db = make_ide(IDE);

	run(db, "INSERT INTO cursorDiskKV SELECT column1, zeroblob(4000000) FROM (VALUES "
		"('agentKv:blob:1'), ('checkpointId:s:1'), ('bubbleId:gone:1'));"
		"INSERT INTO ItemTable VALUES('other', zeroblob(4000000))");
	PUT_CHAT(db, "s", "", PROMPT("a"));
	sqlite3_close(db);
	sqlite3_memory_highwater(true);
	expect(USER, "s", "user: a");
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
	sqlite3 *db = make_ide(IDE);
	sqlite3 *workspace = make_ide(USER "/workspaceStorage/w/state.vscdb");

	PUT_CHAT(db, "a", IN("/a") ",", PROMPT("a"));
	PUT_CHAT(db, "b", "", PROMPT("b"));
	PUT_CHAT(db, "c", "", PROMPT("c"));
	PUT_CHAT(db, "d", "", PROMPT("d"));
	PUT_CHAT(db, "child", "'subagentInfo':{'parentComposerId':'c'},", PROMPT("task"));
	run(db, "CREATE TABLE composerHeaders(composerId, value)");
	put(db, "composerHeaders", "b", "{" IN("/b") "}");
	put(db, "ItemTable", "composer.composerHeaders",
	    "{'allComposers':[{'composerId':'c'," IN("/c") "}]}");
	write_json(USER "/workspaceStorage/w/workspace.json", "{'folder':'file:///d%20d'}");
	expect_folder("a", "/a");
	expect_folder("b", "/b");
	expect_folder("c", "/c");
	expect_folder("child", "/c");
	expect(USER, "child", "user/injected: task");
	expect_folder("d", NULL);
	put(workspace, "ItemTable", "composer.composerData",
	    "{'allComposers':[{'composerId':'d'}]}");
	expect_folder("d", "/d d");
	sqlite3_close(workspace);
	sqlite3_close(db);
}

static void set_root(sqlite3 *db, const char *fields)
{
	run(db, path_of("REPLACE INTO blobs VALUES('%s', x'%s'); REPLACE INTO meta VALUES('0', "
			"lower(hex('"
			"{\"latestRootBlobId\":\"%s\",\"name\":\"New "
			"Agent\",\"blobEncryptionKey\":\"" DECOY "\"}')))",
			fields, fields, fields));
}

/* Each id is one byte, so 0a01NN lists the message NN. Field 9, 4a, is the folder. */
static sqlite3 *make_cli(void)
{
	sqlite3 *db = make_database(CLI, "CREATE TABLE blobs(id TEXT PRIMARY KEY, data); CREATE "
					 "TABLE meta(key PRIMARY KEY, value)");

	put(db, "blobs", "01", "{'role':'system','content':'You are a model.'}");
	put(db, "blobs", "02", "{'role':'user','content':'<user_info>Linux</user_info>'}");
	put(db, "blobs", "03",
	    "{'role':'user','content':[{'type':'text','text':'<user_query>\\na\\n</"
	    "user_query>'},{'type':'image','mimeType':'image/png','image':{'hex':'00'}}]}");
	put(db, "blobs", "04",
	    "{'role':'assistant','content':[{'type':'reasoning','text':'Hm'},{'type':'redacted-"
	    "reasoning','data':'x'},{'type':'tool-call','toolCallId':'c','toolName':'Shell','args':"
	    "{}}]}");
	put(db, "blobs", "05",
	    "{'role':'tool','content':[{'type':'tool-result','toolCallId':'c','result':'no','"
	    "isError':true}]}");
	put(db, "blobs", "06",
	    "{'role':'user','content':'S','providerOptions':{'cursor':{'isSummary':true}}}");
	put(db, "blobs", "07", "{'role':'user','content':'<user_query>b</user_query>'}");
	set_root(db, "0a01010a01020a01030a01040a010550054a0966696c653a2f2f2f77");
	return db;
}

#define CLI_START                                                                              \
	"user/injected: <user_info>Linux</user_info> | user: a <image/png> | assistant: (Hm) " \
	"{Shell {}} | tool!: no"

TEST(a_chat_of_the_cli_goes_by_its_root_and_a_summary_only_adds_to_it)
{
	sqlite3 *db = make_cli();
	struct reading reading = read_session("cursor", ".cursor", "s");
	struct sfs_message result = message_at(&reading, 4);

	assert_string_equal(active_path(&reading), CLI_START);
	assert_string_equal(reading.conversation->meta.cwd, "/w");
	assert_null(reading.conversation->meta.title);
	run(db, "INSERT INTO blobs VALUES('aa', x'0a01030a01040a0105120153')");
	set_root(db, "0a01010a01020a01060a01070a01076a01aa");
	write_json(".cursor/chats/h/s/meta.json", "{'title':'Gate'}");
	assert_int_not_equal(version_of(".cursor", "s"), reading.source.version);
	read_on(&reading);
	assert_string_equal(active_path(&reading),
			    CLI_START " | user/compaction: S | user: b | user: b");
	assert_int_equal(sfs_conversation_find(reading.conversation, result.id)->parent,
			 result.parent);
	assert_string_equal(reading.conversation->meta.title, "Gate");
	sfs_message_release(&result);
	reading_release(&reading);
	sqlite3_close(db);
}

TEST(a_missing_or_cut_blob_is_a_gap)
{
	sqlite3 *db = make_cli();

	set_root(db, "0a01070a01ff0a0105");
	expect(".cursor", "s", "user: b | system/gap: | tool!: no");
	set_root(db, "0a01070a7f");
	expect(".cursor", "s", "system/gap: | user: b");
	sqlite3_close(db);
}

TEST(a_transcript_is_read_on_and_its_subagent_has_a_parent)
{
	write_json(TRANSCRIPTS "t/t.jsonl",
		   LINE("user",
			"<timestamp>now</timestamp>\\n<user_query>\\n<b>a</b>\\n</user_query>"));
	write_json(TRANSCRIPTS "t/subagents/u.jsonl",
		   LINE("user", "<user_query>task</user_query>"));

	struct reading reading = read_session("cursor", ".cursor", "t");
	struct reading child = read_session("cursor", ".cursor", "u");

	append_json(TRANSCRIPTS "t/t.jsonl",
		    JOINED(LINE("assistant", "b\\n\\n[REDACTED]"), LINE("assistant", "[REDACTED]"),
			   "{'role':'assistant','message':{'content':[{'type':'tool_use','name':'"
			   "Shell','input':{}}]}}\n",
			   "{'type':'turn_ended','status':'success'}\n{'type':'turn_ended','error':"
			   "'It broke'}\n{'type':'novel','text':'x'}\n"));
	assert_true(read_on(&reading));
	assert_string_equal(
		active_path(&reading),
		"user/injected: <timestamp>now</timestamp> | user: <b>a</b> | assistant: b | "
		"assistant: {Shell {}} | system/injected!: It broke");
	assert_string_equal(unknown_types_of(&reading), "novel=1");
	assert_string_equal(active_path(&child), "user/injected: task");
	assert_string_equal(child.conversation->meta.parent, "t");
	reading_release(&child);
	reading_release(&reading);
}

TEST(a_database_beats_a_transcript_in_whichever_usual_directory)
{
	sqlite3 *db = make_ide(IDE);

	PUT_CHAT(db, "ide", "", PROMPT("a"));
	sqlite3_close(db);
	sqlite3_close(make_cli());
	write_json(TRANSCRIPTS "ide/ide.jsonl", LINE("user", "copy"));
	write_json(TRANSCRIPTS "s/s.jsonl", LINE("user", "copy"));
	write_json(TRANSCRIPTS "alone/alone.jsonl", LINE("user", "new"));
	write_json(TRANSCRIPTS "alone.jsonl", LINE("user", "old"));
	write_json("backup/projects/p/agent-transcripts/ide.jsonl", LINE("user", "copy"));
	assert_string_equal(session_ids("cursor", ".cursor"), "alone s");
	expect(".cursor", "alone", "user: new");
	expect(".cursor", "s", CLI_START);
	assert_string_equal(session_ids("cursor", "backup"), "ide");
}

static void expect_no_decoy(const char *dir)
{
	struct sfs_strings paths = { 0 };

	sfs_files_match(&paths, NULL, scratch(dir), "**/*");
	assert_true(paths.count > 0);
	SFS_EACH (path, &paths) {
		struct sfs_buf bytes = { 0 };

		assert_lacks(*path, "/kept/"); /* where a copy would be compressed */
		assert_ok(sfs_files_read(&bytes, NULL, *path));
		assert_false(sfs_str_contains(sfs_buf_str(&bytes), DECOY));
		sfs_buf_release(&bytes);
	}
	sfs_strings_release(&paths);
}

TEST(keeping_copies_the_messages_and_no_login)
{
	sqlite3 *db = make_ide(IDE);
	struct world world;

	put(db, "cursorDiskKV", "secret", DECOY);
	PUT_CHAT(db, "ide", "'blobEncryptionKey':'" DECOY "',", PROMPT("a"),
		 TOOL("'params':'{}','result':'{\\'afterContentId\\':\\'secret\\'}'"));
	sqlite3_close(db);
	sqlite3_close(make_cli());
	world_open(&world, "store");
	assert_ok(do_mkdir(&world, "by-id/ide/bookmarks/mark"));
	assert_ok(do_mkdir(&world, "by-id/s/bookmarks/mark"));

	const char *ide = cat(&world, "by-id/ide/messages.jsonl");
	const char *cli = cat(&world, "by-id/s/messages.jsonl");

	assert_lacks(path_of("%s%s%s%s", ide, cli, cat(&world, "by-id/ide/meta.json"),
			     cat(&world, "by-id/s/meta.json")),
		     DECOY);
	assert_ok(sfs_remove_tree(scratch(".cursor")));
	assert_ok(sfs_remove_tree(scratch(USER)));
	expect_no_decoy(".");
	world_reopen(&world);
	assert_string_equal(cat(&world, "by-id/ide/messages.jsonl"), ide);
	assert_string_equal(cat(&world, "by-id/s/messages.jsonl"), cli);
	world_close(&world);
	expect_no_decoy(".");
}

TEST(only_a_chat_of_the_cli_resumes)
{
	const struct sfs_agent *cursor = sfs_agent_find(SFS_STR("cursor"));
	struct sfs_launch cli = { "s", scratch(CLI), scratch(".cursor") };
	struct sfs_launch ide = { "s", scratch(IDE), scratch(USER) };

	assert_ok(sfs_launch_plan(cursor, &cli));
	assert_int_equal(cli.environment.count, 0);
	assert_int_equal(cli.argv.count, 3);
	assert_string_equal(
		path_of("%s %s %s", cli.argv.items[0], cli.argv.items[1], cli.argv.items[2]),
		"cursor-agent --resume s");
	assert_fails(sfs_launch_plan(cursor, &ide), ENOTSUP, "only the chats that it began");
	sfs_launch_release(&cli);
	sfs_launch_release(&ide);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(each_usual_directory_is_looked_in),
		TEST_ENTRY(bubbles_go_by_their_headers_and_make_whole_replies),
		TEST_ENTRY(a_call_fails_is_refused_or_still_runs),
		TEST_ENTRY(an_edit_is_worked_out_from_the_file_before_and_after),
		TEST_ENTRY(inline_bubbles_and_blobs_are_read_and_drafts_are_no_sessions),
		TEST_ENTRY(a_lost_or_damaged_row_costs_only_itself),
		TEST_ENTRY(a_changed_schema_is_named_and_hides_no_other_store),
		TEST_ENTRY(a_change_moves_the_version_of_its_own_chat_alone),
		TEST_ENTRY(no_value_is_read_that_a_chat_does_not_name),
		TEST_ENTRY(the_folder_is_found_in_each_of_its_places),
		TEST_ENTRY(a_chat_of_the_cli_goes_by_its_root_and_a_summary_only_adds_to_it),
		TEST_ENTRY(a_missing_or_cut_blob_is_a_gap),
		TEST_ENTRY(a_transcript_is_read_on_and_its_subagent_has_a_parent),
		TEST_ENTRY(a_database_beats_a_transcript_in_whichever_usual_directory),
		TEST_ENTRY(keeping_copies_the_messages_and_no_login),
		TEST_ENTRY(only_a_chat_of_the_cli_resumes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
