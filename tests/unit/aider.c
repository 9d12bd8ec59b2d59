#include "tests/support/reading.h"

#include "tests/support/world.h"

#define FILE_NAME ".aider.chat.history.md"
#define HEADER "\n# aider chat started at 2026-03-04 05:06:07\n\n"
#define BANNER(format)                                                                  \
	"> /bin/aider --api-key x=DECOY-MUST-NEVER-BE-SHOWN  \n> Model: m with " format \
	" edit format  \n"
#define OPENING(format)                                                              \
	"state/settings: {\"model\":\"m\"} | system/injected: Model: m with " format \
	" edit format | "
#define BLOCK(old, new) "```c\n<<<<<<< SEARCH\n" old "=======\n" new ">>>>>>> REPLACE\n```\n"

static struct sfs_scan scan_of(const char *dir)
{
	struct sfs_scan scan = { .agent = sfs_agent_find(SFS_STR("aider")), .root = scratch(dir) };

	sfs_agent_scan(&scan);
	return scan;
}

static const char *id_of_run(size_t n)
{
	struct sfs_scan scan = scan_of("p");

	assert_true(n < scan.found.count);

	const char *id = keep(sfs_strdup(scan.found.items[n].part));

	sfs_scan_release(&scan);
	return id;
}

static struct reading read_run(const char *history)
{
	write_file("p/" FILE_NAME, history);
	return read_session("aider", "p", id_of_run(0));
}

static const char *shown(const char *history)
{
	struct reading reading = read_run(history);
	const char *path = active_path(&reading);

	reading_release(&reading);
	return path;
}

/* What follows the prompt, in a run whose edit format is "diff". */
static const char *turn(const char *text)
{
	static const char opening[] = OPENING("diff") "user: go | ";
	const char *path = shown(path_of(HEADER BANNER("diff") "\n#### go  \n\n%s", text));

	assert_memory_equal(path, opening, strlen(opening));
	return path + strlen(opening);
}

TEST(two_spaces_tell_markers_from_the_markdown_of_a_reply)
{
	assert_string_equal(turn("# Title\n\n#### Heading\n\n> quoted\n\nend\n\n> Commit 1 x  \n"),
			    "assistant: # Title\n\n#### Heading\n\n> quoted\n\nend | "
			    "system/injected: Commit 1 x");
}

TEST(adjacent_lines_are_one_prompt_and_an_echo_or_a_blank_is_none)
{
	assert_string_equal(shown(HEADER "#### a  \n####   \n####   b  \n\n#### <blank>  \n\n#### "
					 "/ask why  \n\n####  why  \n\n#### why  \n"),
			    "user: a\n\n  b | user: /ask why | user: why");
	assert_string_equal(shown(HEADER "#### /add a  \n\n#### a  \n"), "user: /add a | user: a");
}

TEST(a_notice_of_several_lines_is_no_reply_and_may_end_in_typed_words)
{
	assert_string_equal(
		turn("ok\n\n> Commit 1 x  \n> tests\n\nfailed\n  \n> here\nend  \n"
		     "> Add the output to the chat?\n(y/n/instructions) mend it  \n\nyes\n"),
		"assistant: ok | system/injected: Commit 1 x\ntests\n\nfailed\n  \n> here\nend\n"
		"Add the output to the chat?\n(y/n/instructions) | user: mend it | assistant: yes");
}

TEST(stripped_spaces_crlf_a_mark_of_byte_order_and_a_cut_end_read_alike)
{
	static const char *const forms[] = {
		HEADER "> aider  \n\n#### go  \n\nok\n\n> Commit 1  \n",
		HEADER "> aider\n\n#### go\n\nok\n\n> Commit 1\n",
		HEADER "> aider  \n\n#### go  \n\nok\n\n> Commit 1",
		("\xef\xbb\xbf# aider chat started at 2026-03-04 05:06:07\r\n\r\n"
		 "> aider  \r\n\r\n#### go  \r\n\r\nok\r\n\r\n> Commit 1  \r\n"),
	};

	for (size_t i = 0; i < SFS_COUNT(forms); i++)
		assert_string_equal(shown(forms[i]),
				    "user: go | assistant: ok | system/injected: Commit 1");
}

TEST(usage_reasoning_and_a_change_of_model_are_read)
{
	struct reading reading = read_run(HEADER BANNER(
		"diff") "\n#### go  \n\n"
			"<thinking-content-7bbeb8e1441453ad999a0bbba8a46d4b>\nhm\n</"
			"thinking-content-7bbeb8e1441453ad999a0bbba8a46d4b>\n\nok\n\n"
			"> Tokens: 12.5k sent, 1.2k cache write, 3k cache hit, 16 received.\nCost: "
			"$0.25 message, $0.50 session.  \n"
			"\n#### /model n  \n> Main model: n with whole edit format  \n\nmore\n\n"
			"> Tokens: 21,523 sent, 4 received. Cost: $0.50 request, $9 session.  \n");
	const struct sfs_meta *meta = &reading.conversation->meta;

	assert_contains(active_path(&reading), "user: go | assistant: (hm) ok | user: /model n");
	assert_int_equal(meta->usage.input, 8300 + 21523);
	assert_int_equal(meta->usage.cache_write, 1200);
	assert_int_equal(meta->usage.cache_read, 3000);
	assert_int_equal(meta->usage.output, 20);
	assert_float_equal(meta->usage.cost, 0.75, 1e-6);
	assert_string_equal(meta->model, "n");
	assert_string_equal(meta->cwd, scratch("p"));
	assert_int_equal(meta->updated, sfs_time_parse(SFS_STR("2026-03-04 05:06:07")));
	reading_release(&reading);
}

TEST(blocks_become_calls_with_the_path_that_aider_edited)
{
	assert_string_equal(
		turn("Two:\n\n**a.c**\n" BLOCK("x\n", "y\n") "\n" BLOCK(
			"", "z\n") "Done.\n\n> Applied edit to src/a.c  \n> Commit 1  \n"),
		json("assistant: Two:\n\nDone. {edit_block "
		     "{'path':'src/a.c','search':'x\\n','replace':'y\\n'}} "
		     "{edit_block {'path':'src/a.c','search':'','replace':'z\\n'}} | "
		     "tool: Applied edit to src/a.c | tool: Applied edit to src/a.c | "
		     "system/injected: Commit 1"));
	assert_contains(turn("Try this.\n" BLOCK("x\n", "y\n") "\n> Applied edit to b.c  \n"),
			json("assistant: Try this. {edit_block {'path':'b.c',"));
}

TEST(a_block_that_aider_did_nothing_with_stays_text)
{
	assert_string_equal(turn("a.c\n" BLOCK("x\n", "y\n") "\n> ^C again to exit  \n"),
			    "assistant: a.c\n```c\n<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> "
			    "REPLACE\n``` | system/injected: ^C again to exit");
}

TEST(only_the_blocks_that_failed_or_were_refused_are_errors)
{
	assert_contains(
		turn("a.c\n" BLOCK("x\n", "y\n") "a.c\n" BLOCK(
			"p\n",
			"q\n") "\n> The LLM did not conform to the edit format.  \n"
			       "> # 1 SEARCH/REPLACE block failed to match!\n\n<<<<<<< "
			       "SEARCH\np\n=======\nq\n>>>>>>> REPLACE\n\n"
			       "# The other 1 SEARCH/REPLACE block were applied successfully.  \n"),
		"| tool: Applied edit to a.c | tool!: The LLM did not conform to the edit format. "
		"| system/injected: ");
	assert_contains(
		turn("a.c\n" BLOCK("", "y\n") "b.c\n" BLOCK(
			"", "y\n") "\n> Skipping edits to a.c  \n> Applied edit to b.c  \n"),
		"| tool!: Skipping edits to a.c | tool: Applied edit to b.c");
	assert_contains(
		turn("a.c\n" BLOCK("", "y\n") "\n> Did not apply edit to a.c (--dry-run)  \n"),
		"| tool!: Did not apply");
}

TEST(whole_files_diffs_patches_and_commands_become_calls)
{
	assert_string_equal(
		shown(HEADER BANNER("whole") "\nRun:\n```\nls\n```\na.md\n````\n" BLOCK(
			"", "") "````\n\n> Applied edit to a.md  \n"),
		json(OPENING("whole") "assistant: Run:\n```\nls\n``` {whole_file "
				      "{'path':'a.md','content':"
				      "'```c\\n<<<<<<< SEARCH\\n=======\\n>>>>>>> "
				      "REPLACE\\n```\\n'}} | tool: Applied edit to a.md"));
	assert_contains(turn("```diff\n--- a/x\n+++ b/x\n-1\n--- y\n+++ y\n+2\n```\n\n> Applied "
			     "edit to y  \n> Applied edit to x  \n"),
			json("{unified_diff {'path':'x','diff':'--- a/x\\n+++ b/x\\n-1\\n'}} "
			     "{unified_diff {'path':'y','diff':'--- y\\n+++ y\\n+2\\n'}} | tool: "
			     "Applied edit to x | tool: Applied edit to y"));
	assert_contains(turn("*** Begin Patch\n*** End Patch\n\n> Applied edit to y  \n"),
			json("{apply_patch {'patch':'*** Begin Patch\\n*** End Patch'}} | tool: "
			     "Applied edit to y"));
	assert_contains(
		turn("ok\n\n> Run shell command? (Y)es/(N)o [Yes]: y  \n> Running make  \n"),
		json("assistant: ok {run {'command':'make'}} | tool:"));
}

TEST(clearing_empties_the_context_and_a_run_without_talk_has_no_messages)
{
	assert_contains(turn("ok\n\n#### /clear  \n"), "user: /clear | system/compaction:");
	assert_string_equal(shown(HEADER BANNER("diff") "> ^C KeyboardInterrupt  \n"), "");
}

TEST(an_append_changes_only_the_last_run_and_no_id)
{
	struct reading before = read_run(HEADER "#### one  \n\nok\n\n");
	const char *first = id_of_run(0);

	append_file("p/" FILE_NAME, "> Tokens: 1 sent, 1 received.  \n" HEADER "#### two  \n");

	struct reading after = read_session("aider", "p", first);
	struct sfs_scan old = scan_of("p");

	assert_int_equal(after.conversation->tip, before.conversation->tip);
	assert_string_not_equal(id_of_run(1), first);
	append_file("p/" FILE_NAME, "\nmore\n\n");

	struct sfs_scan new = scan_of("p");

	assert_int_equal(sfs_source_stamp(&new.found.items[0]),
			 sfs_source_stamp(&old.found.items[0]));
	assert_int_not_equal(sfs_source_stamp(&new.found.items[1]),
			     sfs_source_stamp(&old.found.items[1]));
	sfs_scan_release(&old);
	sfs_scan_release(&new);
	reading_release(&before);
	reading_release(&after);
}

TEST(a_run_is_found_after_a_checkout_has_moved_it_and_missed_once_it_is_gone)
{
	struct reading reading = read_run(HEADER "#### one  \n");

	write_file("p/" FILE_NAME,
		   "# aider chat started at 2020-01-01 00:00:00\n\n#### old  \n" HEADER
		   "#### one  \n");
	sfs_conversation_restart(reading.conversation);
	assert_ok(sfs_agent_read(reading.conversation, &reading.source));
	assert_string_equal(active_path(&reading), "user: one");
	write_file("p/" FILE_NAME, "");
	assert_fails(sfs_agent_read(reading.conversation, &reading.source), ENOENT,
		     "the run is gone");
	reading_release(&reading);
}

TEST(a_scan_looks_at_one_name_in_a_project_and_at_all_of_a_zip)
{
	write_file("p/sub/" FILE_NAME, HEADER "#### one  \n");
	assert_string_equal(session_ids("aider", "p"), "");
	write_zip("p.zip", (const char *[]){ "src/p/" FILE_NAME, HEADER "#### one  \n", NULL });
	assert_contains(session_ids("aider", "p.zip"), "aider-");
}

static int plan(struct sfs_launch *launch, size_t run)
{
	*launch = (struct sfs_launch){ id_of_run(run), scratch("p/" FILE_NAME), scratch("p") };
	return sfs_launch_plan(sfs_agent_find(SFS_STR("aider")), launch);
}

TEST(only_the_last_run_resumes)
{
	struct sfs_launch launch;

	write_file("p/" FILE_NAME, HEADER "#### one  \n" HEADER "#### two  \n" HEADER);
	assert_fails(plan(&launch, 0), ENOTSUP, "last run");
	sfs_launch_release(&launch);
	assert_ok(plan(&launch, 1));
	assert_string_equal(launch.argv.items[1], "--restore-chat-history");
	assert_string_equal(launch.argv.items[3], scratch("p/" FILE_NAME));
	sfs_launch_release(&launch);
}

TEST(the_command_line_is_never_shown)
{
	assert_lacks(turn("ok\n"), "DECOY");
	assert_string_equal(shown(HEADER "> aider -m a\n\nb --key DECOY  \n\n#### go  \n"),
			    "user: go");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(two_spaces_tell_markers_from_the_markdown_of_a_reply),
		TEST_ENTRY(adjacent_lines_are_one_prompt_and_an_echo_or_a_blank_is_none),
		TEST_ENTRY(a_notice_of_several_lines_is_no_reply_and_may_end_in_typed_words),
		TEST_ENTRY(stripped_spaces_crlf_a_mark_of_byte_order_and_a_cut_end_read_alike),
		TEST_ENTRY(usage_reasoning_and_a_change_of_model_are_read),
		TEST_ENTRY(blocks_become_calls_with_the_path_that_aider_edited),
		TEST_ENTRY(a_block_that_aider_did_nothing_with_stays_text),
		TEST_ENTRY(only_the_blocks_that_failed_or_were_refused_are_errors),
		TEST_ENTRY(whole_files_diffs_patches_and_commands_become_calls),
		TEST_ENTRY(clearing_empties_the_context_and_a_run_without_talk_has_no_messages),
		TEST_ENTRY(an_append_changes_only_the_last_run_and_no_id),
		TEST_ENTRY(a_run_is_found_after_a_checkout_has_moved_it_and_missed_once_it_is_gone),
		TEST_ENTRY(a_scan_looks_at_one_name_in_a_project_and_at_all_of_a_zip),
		TEST_ENTRY(only_the_last_run_resumes),
		TEST_ENTRY(the_command_line_is_never_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
