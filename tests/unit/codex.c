#include "tests/support/reading.h"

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
		   keep(sfs_format(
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(text_in_tags_is_injected_unless_an_event_says_it_was_typed),
		TEST_ENTRY(a_rollback_is_a_branch),
		TEST_ENTRY(a_revert_is_one_session_with_the_lost_turns_as_a_branch),
		TEST_ENTRY(a_base_that_is_gone_is_a_gap),
		TEST_ENTRY(a_fork_keeps_its_first_header_and_repeated_counts_add_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
