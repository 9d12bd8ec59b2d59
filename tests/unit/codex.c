#include "tests/support/reading.h"

#include <zstd.h>

#define ROLLOUT(id) "codex/sessions/2026/rollout-2026-01-02T03-04-05-" id ".jsonl"
#define LINE(type, payload) "{'type':'" type "','payload':{" payload "}}\n"
#define HEADER(id, rest) LINE("session_meta", "'id':'" id "'" rest)
#define SAY(role, text)                                                                           \
	LINE("response_item", "'type':'message','role':'" role "','content':[{'text':'" text "'}" \
			      "]")
#define TURN(text)        \
	SAY("user", text) \
	LINE("event_msg", "'type':'user_message','message':'" text "'") SAY("assistant", "ok")
#define TOKENS                                                                                    \
	LINE("event_msg", "'type':'token_count','info':{'total_token_usage':{'input_tokens':9},'" \
			  "last_token_usage':{'input_tokens':9,'cached_input_tokens':4}}")

static void expect(const char *id, const char *active, const char *others)
{
	struct reading reading = read_session("codex", "codex", id);

	assert_string_equal(active_path(&reading), active);
	assert_string_equal(other_paths(&reading), others);
	reading_release(&reading);
}

TEST(text_in_tags_is_injected_unless_an_event_says_it_was_typed)
{
	write_json(ROLLOUT("t"), HEADER("t", "") SAY("user", "<env>x</env>") TURN("<b>y</b>"));
	expect("t", "user/injected: <env>x</env> | user: <b>y</b> | assistant: ok", "");
}

TEST(a_rollback_is_a_branch)
{
	write_json(ROLLOUT("t"),
		   HEADER("t", "") TURN("a")
			   LINE("event_msg", "'type':'thread_rolled_back','num_turns':1")
				   TURN("b"));
	expect("t", "user: b | assistant: ok", "user: a | assistant: ok");
}

TEST(a_revert_is_one_session_with_the_lost_turns_as_a_branch)
{
	write_json(ROLLOUT("t"), HEADER("t", "") TURN("a") TURN("b"));
	write_json(ROLLOUT("t_r"),
		   keep(sfs_sprintf(
			   HEADER("t", ",'history_base':{'thread_id':'t','end_byte_offset':%zu}")
				   TURN("c"),
			   strlen(HEADER("t", "") TURN("a")))));
	assert_string_equal(session_ids("codex", "codex"), "t");
	expect("t", "user: a | assistant: ok | user: c | assistant: ok",
	       "user: a | assistant: ok | user: b | assistant: ok");
}

TEST(a_base_that_is_gone_is_a_gap)
{
	write_json(ROLLOUT("f"), HEADER("f", ",'history_base':{'thread_id':'t'}") TURN("a"));
	expect("f", "system/gap: | user: a | assistant: ok", "");
}

TEST(a_fork_keeps_its_first_header_and_repeated_counts_add_nothing)
{
	write_json(ROLLOUT("f"), HEADER("f", ",'forked_from_id':'t'") HEADER("t", "") TURN("a"));

	struct reading reading = read_session("codex", "codex", "f");

	append_json(ROLLOUT("f"), TOKENS TOKENS TURN("b"));
	assert_true(read_on(&reading));
	assert_string_equal(reading.conversation->meta.parent, "t");
	assert_int_equal(reading.conversation->meta.usage.input, 5);
	reading_release(&reading);
}

static void write_compressed(const char *path, const char *text)
{
	char packed[1024];
	const size_t len = ZSTD_compress(packed, sizeof(packed), json(text), strlen(text), 1);

	assert_false(ZSTD_isError(len));
	write_bytes(path, (struct sfs_str){ packed, len });
}

TEST(a_compressed_rollout_is_read_unless_a_plain_one_is_beside_it)
{
	write_compressed(ROLLOUT("t") ".zst", HEADER("t", "") TURN("cold"));
	expect("t", "user: cold | assistant: ok", "");
	write_json(ROLLOUT("t"), HEADER("t", "") TURN("warm"));
	assert_string_equal(session_ids("codex", "codex"), "t");
	expect("t", "user: warm | assistant: ok", "");
}

TEST(a_fork_finds_its_base_archived_and_compressed_and_takes_only_its_part)
{
	write_compressed("codex/archived_sessions/rollout-2026-01-02T03-04-05-t.jsonl.zst",
			 HEADER("t", "") TURN("a") TURN("b"));
	write_json(ROLLOUT("f"),
		   keep(sfs_sprintf(
			   HEADER("f", ",'history_base':{'thread_id':'t','end_byte_offset':%zu}"),
			   strlen(HEADER("t", "") TURN("a")))));
	assert_string_equal(session_ids("codex", "codex"), "f t");
	expect("f", "user: a | assistant: ok", "");
}

TEST(the_last_name_in_the_index_is_the_title)
{
	write_json(ROLLOUT("t"), HEADER("t", "") TURN("a"));
	write_json("codex/session_index.jsonl",
		   "{'id':'t','thread_name':'old'}\ntorn\n{'id':'t','thread_name':'new'}\r\n"
		   "{'id':'other','thread_name':'not this'}");

	struct reading reading = read_session("codex", "codex", "t");

	assert_string_equal(reading.conversation->meta.title, "new");
	reading_release(&reading);
}

TEST(the_first_two_generations_are_read)
{
	write_json("codex/sessions/rollout-2025-04-17-first.json",
		   "{'session':{'id':'first'},'items':[{'role':'user','content':[{'text':'a'}]}]}");
	write_json(ROLLOUT("bare"), "{'id':'bare','instructions':null}\n{'record_type':'state'}\n"
				    "{'type':'message','role':'user','content':[{'text':'b'}]}\n");
	expect("first", "user: a", "");
	expect("bare", "user: b", "");
}

#define CALL(id)              \
	LINE("response_item", \
	     "'type':'function_call','name':'sh','call_id':'" id "','arguments':'{}'")
#define OUTPUT(id, text)      \
	LINE("response_item", \
	     "'type':'function_call_output','call_id':'" id "','output':'" text "'")

TEST(an_output_may_be_late_or_missing_and_its_exit_code_marks_a_failure)
{
	write_json(ROLLOUT("t"), HEADER("t", "") CALL("1") CALL("2") SAY("assistant", "wait")
					 OUTPUT("1", "Exit code: 2"));
	expect("t", "assistant: {sh {}} {sh {}} | assistant: wait | tool!: Exit code: 2", "");
}

TEST(a_compaction_does_not_repeat_the_history_that_it_holds)
{
	write_json(
		ROLLOUT("t"),
		HEADER("t", "") TURN("a") LINE(
			"compacted",
			"'message':'short','replacement_history':[{'role':'user','content':'a'}]"));
	expect("t", "user: a | assistant: ok | user/compaction: short", "");
}

TEST(a_subagent_names_its_parent_and_starts_at_its_own_history)
{
	write_json(
		ROLLOUT("s"),
		HEADER("s",
		       ",'subagent_history_start_ordinal':2,'source':{'subagent':{'thread_spawn':{'"
		       "parent_thread_id':'t'}}}") "{'ordinal':1,'type':'response_item','payload':{"
						   "'role':'user','content':'theirs'}}\n"
						   "{'ordinal':2,'type':'response_item','payload':{"
						   "'role':'user','content':'mine'}}\n");

	struct reading reading = read_session("codex", "codex", "s");

	assert_string_equal(active_path(&reading), "user/injected: mine");
	assert_true(reading.conversation->meta.subagent);
	assert_string_equal(reading.conversation->meta.parent, "t");
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(text_in_tags_is_injected_unless_an_event_says_it_was_typed),
		TEST_ENTRY(a_rollback_is_a_branch),
		TEST_ENTRY(a_revert_is_one_session_with_the_lost_turns_as_a_branch),
		TEST_ENTRY(a_base_that_is_gone_is_a_gap),
		TEST_ENTRY(a_fork_keeps_its_first_header_and_repeated_counts_add_nothing),
		TEST_ENTRY(a_compressed_rollout_is_read_unless_a_plain_one_is_beside_it),
		TEST_ENTRY(a_fork_finds_its_base_archived_and_compressed_and_takes_only_its_part),
		TEST_ENTRY(the_last_name_in_the_index_is_the_title),
		TEST_ENTRY(the_first_two_generations_are_read),
		TEST_ENTRY(an_output_may_be_late_or_missing_and_its_exit_code_marks_a_failure),
		TEST_ENTRY(a_compaction_does_not_repeat_the_history_that_it_holds),
		TEST_ENTRY(a_subagent_names_its_parent_and_starts_at_its_own_history),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
