#include "tests/support/reading.h"

#define LOG "ws/sessions/a.jsonl"
#define INDEX "ws/sessions/sessions.json"
#define PROMPT "{'role':'user','content':'go','timestamp':'2026-03-04T05:06:07Z'}\n"

TEST(a_tool_line_is_a_call_and_its_result_even_if_the_arguments_are_cut)
{
	write_json(LOG, "{'role':'system','content':'[COMPACTION SUMMARY]\\nx'}\n"
			"{'role':'system','content':'## Active Plan'}\n" PROMPT
			"{'role':'tool','content':'no','tool_name':'exec','tool_call_id':'c','tool_"
			"args':'{cut','tool_is_error':true}\n"
			"{'role':'assistant','content':'\\u003cok','reasoning_blocks':[{'type':'"
			"thinking','text':'hm'}]}\n");

	struct reading reading = read_session("tars", "ws", "a");

	assert_string_equal(active_path(&reading),
			    "system/compaction: [COMPACTION SUMMARY]\nx | system/injected: ## "
			    "Active Plan | user: go | "
			    "assistant: {exec \"{cut\"} | tool!: no | assistant: (hm) <ok");
	reading_release(&reading);
}

TEST(settings_and_tasks_are_state_and_their_change_keeps_the_ids)
{
	write_json(LOG, PROMPT);
	write_json(INDEX,
		   "{'a':{'title':'worker:x','kind':'worker','hidden':true,'current_dir':'/srv/x',"
		   "'pinned_at':'2026-03-04T05:06:07Z'}}");

	struct reading reading = read_session("tars", "ws", "a");
	const sfs_id id = reading.conversation->tip;
	const struct sfs_meta *meta = &reading.conversation->meta;

	assert_true(meta->hidden && meta->pinned);
	assert_string_equal(meta->kind, "worker");
	assert_string_equal(meta->title, "worker:x");
	write_json("ws/sessions/a.tasks.json", "{'tasks':[]}");
	assert_false(read_on(&reading));
	assert_string_equal(active_path(&reading), json("state/settings: {'current_dir':'/srv/x'} "
							"| state/plan: {'tasks':[]} | user: go"));
	assert_int_equal(reading.conversation->tip, id);

	write_file(INDEX, "{");
	append_json(LOG, PROMPT);
	assert_true(read_on(&reading));
	assert_contains(active_path(&reading), "user: go | user: go");
	assert_string_equal(reading.conversation->meta.kind, "worker");
	assert_string_equal(problems_of(&reading), "");
	reading_release(&reading);
}

TEST(a_fork_names_its_parents_message_with_or_without_ids)
{
	write_json(LOG, PROMPT "{'id':'m2','role':'assistant','content':'ok'}\n");
	write_json("ws/sessions/b.jsonl", PROMPT PROMPT);
	write_file("ws/sessions/c.jsonl", read_file(LOG));
	write_json(INDEX, "{'b':{'title':'Fork: go','parent_session_id':'a','root_session_id':'a',"
			  "'forked_from_message_id':'legacy_00','fork_reason':'why'},"
			  "'c':{'parent_session_id':'a','forked_from_message_id':'m2','forked_from_"
			  "index':1}}");

	struct reading a = read_session("tars", "ws", "a");
	struct reading b = read_session("tars", "ws", "b");
	struct reading c = read_session("tars", "ws", "c");

	assert_string_equal(b.conversation->meta.forked_from,
			    sfs_id_text(a.conversation->items.items[0].id).text);
	assert_string_equal(c.conversation->meta.forked_from,
			    sfs_id_text(a.conversation->tip).text);
	assert_string_equal(b.conversation->meta.root, "a");
	assert_string_equal(b.conversation->meta.fork_reason, "why");
	assert_null(b.conversation->meta.title);
	reading_release(&a);
	reading_release(&b);
	reading_release(&c);
}

TEST(a_damaged_index_hides_no_transcript_and_a_rewrite_starts_again)
{
	write_json(LOG, PROMPT PROMPT);
	write_file(INDEX, "{,}");

	struct reading reading = read_session("tars", "ws", "a");

	assert_string_equal(active_path(&reading), "user: go | user: go");
	write_json(LOG, "{'role':'system','content':'[COMPACTION SUMMARY]'}\n" PROMPT PROMPT);
	assert_false(read_on(&reading));
	assert_contains(active_path(&reading), "system/compaction");
	reading_release(&reading);
}

TEST(the_variable_beats_the_setting)
{
	assert_string_equal(discovered("tars"), "~/.tars/workspace");
	write_file(".tars/config/config.yaml",
		   "# workspace_dir: /no\r\nworkspace_dir: ~/w#1 # mine\r\n");
	assert_string_equal(discovered("tars"), "~/w#1");
	setenv("TARS_WORKSPACE_DIR", "/ws", 1);
	assert_string_equal(discovered("tars"), "/ws");
	unsetenv("TARS_WORKSPACE_DIR");
}

TEST(the_workspace_is_read_only_where_tars_reads_it)
{
	static const char *const cases[][2] = {
		{ "tools:\n  workspace_dir: /no\nworkspace_dir: /w\n", "/w" },
		{ "runtime:\n  workspace_dir: /no\nworkspace_dir: /w\n", "/w" },
		{ "tools:\n  workspace_dir: /no\nruntime: {workspace_dir: /w}\n", "/w" },
		{ "\xef\xbb\xbf---\r\n'workspace_dir' : '/it''s #1' # mine\r\n", "/it's #1" },
		{ "workspace_dir:\n  \"/caf\\xe9\"\n", "/caf\xc3\xa9" },
		{ "dir: &dir /w\nworkspace_dir: *dir\n", "/w" },
		{ "a: &a {workspace_dir: /no}\n<<: *a\nworkspace_dir: /w\n", "/w" },
		{ "a: &a {}\nb: &b {workspace_dir: /w}\nruntime:\n  <<: [*a, *b]\n", "/w" },
		{ "runtime: &self {<<: [*self, *self]}\n", "~/.tars/workspace" },
		{ "notes: |\n  workspace_dir: /no\n", "~/.tars/workspace" },
		{ "workspace_dir: ~\n", "~/.tars/workspace" },
		{ "workspace_dir: [/no]\n", "~/.tars/workspace" },
		{ "workspace_dir: '/no\n", "~/.tars/workspace" },
		{ "", "~/.tars/workspace" },
	};

	for (size_t i = 0; i < SFS_COUNT(cases); i++) {
		write_file(".tars/config/config.yaml", cases[i][0]);
		assert_string_equal(discovered("tars"), cases[i][1]);
	}
}

TEST(an_exit_code_marks_a_failure_and_an_unknown_block_is_counted)
{
	write_json(LOG, "{'role':'tool','tool_name':'exec','content':'{\\'exit_code\\':0,'}\n"
			"{'role':'tool','tool_name':'exec','content':'{\\'exit_code\\':2,'}\n"
			"{'role':'assistant','content':'a','reasoning_blocks':[{'type':'plan','"
			"steps':'a b'}]}\n");

	struct reading reading = read_session("tars", "ws", "a");

	assert_contains(
		active_path(&reading),
		json("tool: {'exit_code':0, | assistant: {exec {}} | tool!: {'exit_code':2,"));
	assert_string_equal(unknown_types_of(&reading), "plan=1");
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_tool_line_is_a_call_and_its_result_even_if_the_arguments_are_cut),
		TEST_ENTRY(settings_and_tasks_are_state_and_their_change_keeps_the_ids),
		TEST_ENTRY(a_fork_names_its_parents_message_with_or_without_ids),
		TEST_ENTRY(a_damaged_index_hides_no_transcript_and_a_rewrite_starts_again),
		TEST_ENTRY(the_variable_beats_the_setting),
		TEST_ENTRY(the_workspace_is_read_only_where_tars_reads_it),
		TEST_ENTRY(an_exit_code_marks_a_failure_and_an_unknown_block_is_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
