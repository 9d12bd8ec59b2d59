#include "tests/support/paths.h"
#include "tests/support/sql.h"

#include <zstd.h>

#include "tests/support/world.h"

#define ROOT ".local/share/zed"
#define DATABASE ROOT "/threads/threads.db"

#define SCHEMA                                                                                   \
	"CREATE TABLE IF NOT EXISTS threads(id PRIMARY KEY, summary DEFAULT `Pears`,"            \
	" updated_at DEFAULT `2026-03-04T05:30:00.123456789+00:00`, data_type, data, parent_id," \
	" folder_paths, folder_paths_order, created_at)"

#define USER(blocks) "{'User':{'id':'u','content':[" blocks "]}}"
#define AGENT(blocks, results) "{'Agent':{'content':[" blocks "],'tool_results':{" results "}}}"
#define TEXT(words) "{'Text':'" words "'}"
#define THREAD(messages) "{'version':'0.3.0','messages':[" messages "]}"

/* As Zed does, in a frame that does not state its size. */
static void save(const char *id, const char *thread)
{
	const char *text = json(thread);
	const size_t room = ZSTD_compressBound(strlen(text));
	char *frame = sfs_alloc(room);
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	sqlite3 *db = sql_open(DATABASE, SCHEMA);
	sqlite3_stmt *insert;

	ZSTD_CCtx_setParameter(zstd, ZSTD_c_contentSizeFlag, 0);
	sqlite3_prepare_v2(db, "REPLACE INTO threads(id, data) VALUES(?, ?)", -1, &insert, NULL);
	sqlite3_bind_text(insert, 1, id, -1, SQLITE_STATIC);
	sqlite3_bind_blob64(insert, 2, frame, ZSTD_compress2(zstd, frame, room, text, strlen(text)),
			    free);
	assert_int_equal(sqlite3_step(insert), SQLITE_DONE);
	sqlite3_finalize(insert);
	sqlite3_close(db);
	ZSTD_freeCCtx(zstd);
}

static const char *outline_after(const char *thread)
{
	save("t", thread);
	return outline_of("zed", ROOT, "t");
}

TEST(it_is_found_in_a_flatpak_too_and_cannot_be_resumed)
{
	assert_string_equal(discovered("zed"), "~/" ROOT " ~/.var/app/dev.zed.Zed/data/zed");
	save("t", THREAD(""));
	assert_contains(resume_command("zed", ROOT, "t"), "cannot start Zed");
}

TEST(a_mention_stands_in_the_prompt_and_its_content_is_injected)
{
	assert_string_equal(
		outline_after(
			"{'draft_prompt':[{'type':'text','text':'and "
			"'},{'type':'resource_link','name':'b.c'}],"
			"'messages':[" USER(TEXT("fix ") ",{'Mention':{'uri':{'File':{'abs_path':'/"
							 "a.c'}},'content':'int a;'}}," TEXT(
								 " now") ",{'Image':{'source':'aGk="
									 "'}}") ",'Resume',{'"
										"Compaction':{'"
										"Summary':'so "
										"far'}},{'"
										"Compaction':{'"
										"ProviderNative':{}"
										"}}]}"),
		"user/injected: int a; | user: fix @/a.c now <image/png> | "
		"user/injected: Continue where you left off | user/compaction: so far | "
		"user/unsent: and @b.c");
}

TEST(results_follow_the_order_of_their_calls_in_either_shape)
{
	assert_string_equal(
		outline_after(THREAD(
			AGENT("{'Thinking':{'text':'hm'}},{'RedactedThinking':'x y'},"
			      "{'ToolUse':{'id':'a','name':'one','input':{'type':'json','value':{'"
			      "n':1}}}},"
			      "{'ToolUse':{'id':'b','name':'two','input':{'type':'text','value':'v'"
			      ",'n':2}}}",
			      "'c':{'tool_use_id':'c','content':'C'},"
			      "'b':{'tool_use_id':'b','is_error':true,'content':[" TEXT(
				      "B") "]},"
					   "'a':{'tool_use_id':'a','content':" TEXT("A") "}"))),
		json("assistant: (hm) {one {'n':1}} {two {'type':'text','value':'v','n':2}} | "
		     "tool: A | "
		     "tool!: B | tool: C"));
}

TEST(older_threads_read_beside_new_ones)
{
	save("new", THREAD(USER(TEXT("go"))));
	sql_write(DATABASE, "INSERT INTO threads(id, data) VALUES(`t`, `{'messages':["
			    "{'role':'user','text':'go','context':'a file'},"
			    "{'role':'assistant','segments':[{'type':'thinking','text':'hm'}],"
			    "'tool_uses':[{'id':'a','name':'ls','input':{}}]},"
			    "{'role':'user','tool_results':[{'tool_use_id':'a','content':'A'}]},"
			    "{'role':'assistant','tool_uses':[{'id':'b','name':'ls','input':{}}],"
			    "'tool_results':[{'tool_use_id':'b','content':" TEXT("B") "}]}]}`)");
	assert_string_equal(
		outline_of("zed", ROOT, "t"),
		"user/injected: a file | user: go | assistant: (hm) {ls {}} | tool: A | "
		"assistant: {ls {}} | tool: B");
	assert_string_equal(outline_of("zed", ROOT, "new"), "user: go");
}

TEST(a_reply_that_grows_is_noticed_and_keeps_its_id)
{
	save("t", THREAD(USER(TEXT("go")) "," AGENT(TEXT("so"), "")));

	struct reading before = read_session("zed", ROOT, "t");

	save("t", THREAD(USER(TEXT("go")) "," AGENT(TEXT("so then it went on"), "")));

	struct reading after = read_session("zed", ROOT, "t");

	assert_int_not_equal(before.source.version, after.source.version);
	assert_int_equal(before.conversation->tip, after.conversation->tip);
	reading_release(&before);
	reading_release(&after);
}

TEST(the_later_columns_give_the_place_and_parent_and_may_be_missing)
{
	save("t",
	     "{'messages':[],'request_token_usage':{'u':{'input_tokens':2},'v':{'input_tokens':3}},"
	     "'initial_project_snapshot':{'timestamp':'2026-03-01T00:00:00Z','worktree_snapshots':"
	     "[{'worktree_path':'/old','git_state':{'current_branch':'fix'}}]}}");
	sql_write(DATABASE, "UPDATE threads SET parent_id = `p`, folder_paths = `/a\n/b\n/c`,"
			    " folder_paths_order = `1,2,0`");

	struct reading reading = read_session("zed", ROOT, "t");
	const struct sfs_meta *meta = &reading.conversation->meta;

	assert_string_equal(meta->cwd, "/c");
	assert_true(meta->subagent);
	assert_int_equal(meta->usage.input, 5);
	sql_write(DATABASE,
		  "ALTER TABLE threads DROP parent_id; ALTER TABLE threads DROP folder_paths;"
		  "ALTER TABLE threads DROP created_at");
	read_on(&reading);
	meta = &reading.conversation->meta;
	assert_string_equal(meta->cwd, "/old");
	assert_string_equal(meta->git_branch, "fix");
	assert_string_equal(sfs_time_text(meta->created).text, "2026-03-01T00:00:00Z");
	assert_string_equal(complaints_of("zed", ROOT), "");
	reading_release(&reading);
}

TEST(a_bad_row_is_named_and_hides_no_other)
{
	save("cut", THREAD(USER(TEXT("go"))));
	save("t", THREAD(USER(TEXT("go")) ",7,{'Song':{'verse':'la la'}}," AGENT(TEXT("on"), "")));
	sql_write(DATABASE, "UPDATE threads SET data = substr(data, 1, 20) WHERE id = `cut`");
	assert_contains(complaints_of("zed", ROOT),
			"thread cut: cannot decompress: it is cut short");
	assert_contains(complaints_of("zed", ROOT), "a message has no known shape");
	sql_write(DATABASE, "DELETE FROM threads WHERE id = `cut`");

	struct reading reading = read_session("zed", ROOT, "t");

	assert_string_equal(active_path(&reading), "user: go | system/gap: | assistant: on");
	assert_string_equal(unknown_types_of(&reading), "Song=1");
	reading_release(&reading);
	sql_write(DATABASE, "ALTER TABLE threads RENAME data TO body");
	assert_contains(complaints_of("zed", ROOT), "no such column: data");
}

TEST(a_frame_that_grows_past_the_limit_is_refused)
{
	/* 2,100 blocks of four bytes, each of which stands for 128 KiB of one letter. */
	struct sfs_buf frame = { 0 };

	for (int i = 0; i < 2100; i++)
		sfs_buf_puts(&frame, "02001061");
	save("t", THREAD(""));
	sql_write(DATABASE, path_of("UPDATE threads SET data = x`28b52ffd0058%s`", frame.data));
	assert_contains(complaints_of("zed", ROOT), "longer than the limit of 256 MiB");
	sfs_buf_release(&frame);
}

TEST(a_kept_thread_outlasts_its_deletion_and_nothing_beside_it_is_kept)
{
	save("t", THREAD(USER(TEXT("go")) "," AGENT(TEXT("on"), "")));
	sql_write(ROOT "/db/0-stable/db.sqlite", "CREATE TABLE kv AS SELECT `" DECOY "`");
	expect_kept_without_decoy(ROOT, "t");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(it_is_found_in_a_flatpak_too_and_cannot_be_resumed),
		TEST_ENTRY(a_mention_stands_in_the_prompt_and_its_content_is_injected),
		TEST_ENTRY(results_follow_the_order_of_their_calls_in_either_shape),
		TEST_ENTRY(older_threads_read_beside_new_ones),
		TEST_ENTRY(a_reply_that_grows_is_noticed_and_keeps_its_id),
		TEST_ENTRY(the_later_columns_give_the_place_and_parent_and_may_be_missing),
		TEST_ENTRY(a_bad_row_is_named_and_hides_no_other),
		TEST_ENTRY(a_frame_that_grows_past_the_limit_is_refused),
		TEST_ENTRY(a_kept_thread_outlasts_its_deletion_and_nothing_beside_it_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
