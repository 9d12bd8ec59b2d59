#include "tests/support/reading.h"

#define SAY(id, text) "{'id':'" id "','type':'user','content':'" text "'}"
#define RESULT "[{'functionResponse':{'id':'c','name':'ls','response':{'output':'7'}}}]"

static void expect(const char *log, const char *active, const char *others)
{
	write_json("g/tmp/p/chats/session-1.jsonl",
		   keep(sfs_format("{'sessionId':'s','projectHash':'h'}\n%s\n", log)));

	struct reading reading = read_session("gemini-cli", "g", "s");

	assert_string_equal(active_path(&reading), active);
	assert_string_equal(other_paths(&reading), others);
	reading_release(&reading);
}

TEST(a_rewritten_reply_and_its_repeated_result_show_once)
{
	expect("{'id':'a','type':'gemini','content':''}\n"
	       "{'id':'a','type':'gemini','content':'','toolCalls':[{'id':'c','name':'ls','result'"
	       ":" RESULT "}]}\n"
	       "{'id':'b','type':'user','content':" RESULT "}",
	       "assistant: {ls {}} | tool: 7", "");
}

TEST(a_rewind_is_a_branch)
{
	expect(SAY("a", "one") SAY("b", "two") "{'$rewindTo':'b'}" SAY("c", "three"),
	       "user: one | user: three", "user: one | user: two");
}

TEST(a_new_list_with_a_summary_is_a_compaction_and_doubles_nothing)
{
	expect(SAY("a", "one") SAY("b", "two") "{'$set':{'messages':[" SAY(
		       "x", "s</state_snapshot>") "," SAY("y", "two") "]}}",
	       "user: one | user: two | user/compaction: s</state_snapshot>", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_rewritten_reply_and_its_repeated_result_show_once),
		TEST_ENTRY(a_rewind_is_a_branch),
		TEST_ENTRY(a_new_list_with_a_summary_is_a_compaction_and_doubles_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
