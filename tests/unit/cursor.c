/* The CLI, the transcripts, and what holds across the three stores. */
#include "tests/support/cursor.h"
#include "tests/support/joined.h"

TEST(each_usual_directory_is_looked_in)
{
	assert_string_equal(discovered("cursor"), "~/.cursor ~/.config/cursor ~/" USER);
	setenv("CURSOR_DATA_DIR", "/d", 1);
	assert_string_equal(discovered("cursor"), "~/.cursor /d ~/.config/cursor ~/" USER);
	unsetenv("CURSOR_DATA_DIR");
}

static void set_root(sqlite3 *db, const char *fields)
{
	cursor_sql(db,
		   path_of("REPLACE INTO blobs VALUES('%s', x'%s'); REPLACE INTO meta VALUES('0', "
			   "lower(hex('"
			   "{\"latestRootBlobId\":\"%s\",\"name\":\"New "
			   "Agent\",\"blobEncryptionKey\":\"" DECOY "\"}')))",
			   fields, fields, fields));
}

/* Each id is one byte, so 0a01NN lists the message NN. Field 9, 4a, is the folder. */
static sqlite3 *make_cli(void)
{
	sqlite3 *db = cursor_database(CLI, "CREATE TABLE blobs(id TEXT PRIMARY KEY, data); CREATE "
					   "TABLE meta(key PRIMARY KEY, value)");

	cursor_put(db, "blobs", "01", "{'role':'system','content':'You are a model.'}");
	cursor_put(db, "blobs", "02", "{'role':'user','content':'<user_info>Linux</user_info>'}");
	cursor_put(db, "blobs", "03",
		   "{'role':'user','content':[{'type':'text','text':'<user_query>\\na\\n</"
		   "user_query>'},{'type':'image','mimeType':'image/png','image':{'hex':'00'}}]}");
	cursor_put(
		db, "blobs", "04",
		"{'role':'assistant','content':[{'type':'reasoning','text':'Hm'},{'type':'redacted-"
		"reasoning','data':'x'},{'type':'tool-call','toolCallId':'c','toolName':'Shell','"
		"args':"
		"{}}]}");
	cursor_put(
		db, "blobs", "05",
		"{'role':'tool','content':[{'type':'tool-result','toolCallId':'c','result':'no','"
		"isError':true}]}");
	cursor_put(db, "blobs", "06",
		   "{'role':'user','content':'S','providerOptions':{'cursor':{'isSummary':true}}}");
	cursor_put(db, "blobs", "07", "{'role':'user','content':'<user_query>b</user_query>'}");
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
	cursor_sql(db, "INSERT INTO blobs VALUES('aa', x'0a01030a01040a0105120153')");
	set_root(db, "0a01010a01020a01060a01070a01076a01aa");
	write_json(".cursor/chats/h/s/meta.json", "{'title':'Gate'}");
	assert_int_not_equal(cursor_version(".cursor", "s"), reading.source.version);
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
	cursor_expect(".cursor", "s", "user: b | system/gap: | tool!: no");
	set_root(db, "0a01070a7f");
	cursor_expect(".cursor", "s", "system/gap: | user: b");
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
	sqlite3 *db = cursor_ide(IDE);

	PUT_CHAT(db, "ide", "", PROMPT("a"));
	sqlite3_close(db);
	sqlite3_close(make_cli());
	write_json(TRANSCRIPTS "ide/ide.jsonl", LINE("user", "copy"));
	write_json(TRANSCRIPTS "s/s.jsonl", LINE("user", "copy"));
	write_json(TRANSCRIPTS "alone/alone.jsonl", LINE("user", "new"));
	write_json(TRANSCRIPTS "alone.jsonl", LINE("user", "old"));
	write_json("backup/projects/p/agent-transcripts/ide.jsonl", LINE("user", "copy"));
	assert_string_equal(session_ids("cursor", ".cursor"), "alone s");
	cursor_expect(".cursor", "alone", "user: new");
	cursor_expect(".cursor", "s", CLI_START);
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
	sqlite3 *db = cursor_ide(IDE);
	struct world world;

	cursor_put(db, "cursorDiskKV", "secret", DECOY);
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
		TEST_ENTRY(a_chat_of_the_cli_goes_by_its_root_and_a_summary_only_adds_to_it),
		TEST_ENTRY(a_missing_or_cut_blob_is_a_gap),
		TEST_ENTRY(a_transcript_is_read_on_and_its_subagent_has_a_parent),
		TEST_ENTRY(a_database_beats_a_transcript_in_whichever_usual_directory),
		TEST_ENTRY(keeping_copies_the_messages_and_no_login),
		TEST_ENTRY(only_a_chat_of_the_cli_resumes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
