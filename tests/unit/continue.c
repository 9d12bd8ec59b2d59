#include "tests/support/lists.h"
#include "tests/support/reading.h"

static const char counted[] = "{'message':{'role':'assistant','content':'ok','usage':{"
			      "'prompt_tokens':100,'completion_tokens':7,'model':'m',"
			      "'prompt_tokens_details':{'cached_tokens':40}}}}";

static const char *says(const char *role, const char *text)
{
	return PIECE("{'message':{'role':'%s','content':'%s'}}", role, text);
}

static const char *call_state(const char *id, const char *status, const char *text)
{
	return PIECE("{'toolCallId':'%s','status':'%s','output':[{'content':'%s'}]}", id, status,
		     text);
}

static struct reading session(const char *details, const char *history)
{
	write_json("cn/sessions/s.json",
		   keep(sfs_sprintf("{'sessionId':'another',%s'history':[%s]}", details, history)));
	return read_session("continue", "cn", "s");
}

TEST(a_result_is_shown_once_wherever_it_is_stored)
{
	const char *again = "{'message':{'role':'tool','toolCallId':'a','content':'twice'},"
			    "'contextItems':[{'content':'twice'}]}";
	const char *states = LIST(call_state("a", "errored", "twice"),
				  call_state("b", "done", "once"), call_state("c", "calling", ""));
	struct reading reading = session(
		"",
		LIST(PIECE("{'message':{'role':'assistant','content':'go'},'toolCallStates':[%s]}",
			   states),
		     again,
		     PIECE("{'message':{'role':'assistant','content':'on'},'toolCallState':%s}",
			   call_state("a", "canceled", "older")),
		     says("assistant", "")));

	assert_string_equal(
		active_path(&reading),
		"assistant: go | tool!: twice | tool: once | assistant: on | tool!: older");
	reading_release(&reading);
}

TEST(answers_and_commands_are_typed_and_attached_files_are_not)
{
	const char *history = LIST(
		"{'message':{'role':'user','content':[{'type':'text','text':'go'},"
		"{'type':'imageUrl','imageUrl':{'url':'data:image/png;base64,aGk='}},"
		"{'type':'odd','words':'a b'}]},'contextItems':[{'content':'pears'}]}",
		says("thinking", "hm"),
		"{'message':{'role':'assistant'},'toolCallStates':["
		"{'toolCallId':'a','status':'done','toolCall':{'function':{'name':'AskQuestion'}},"
		"'output':[{'content':'User answered: \\'blue\\''}]},"
		"{'toolCallId':'shell-1','status':'done','parsedArgs':{'command':'ls'},"
		"'output':[{'content':'n'}]}]}");
	struct reading reading = session("", history);

	assert_string_equal(active_path(&reading),
			    json("user/injected: pears | user: go <image/png> | assistant: (hm) | "
				 "tool: [blue] User answered: 'blue' | tool: [!ls] n"));
	assert_string_equal(unknown_types_of(&reading), "odd=1");
	reading_release(&reading);
}

TEST(a_summary_follows_its_item_and_the_clis_is_not_doubled)
{
	struct reading reading = session(
		"",
		"{'message':{'role':'assistant','content':'all'},'conversationSummary':'all'},"
		"{'message':{'role':'assistant','content':'more'},'conversationSummary':'so far'}");

	assert_string_equal(active_path(&reading),
			    "user/compaction: all | assistant: more | user/compaction: so far");
	reading_release(&reading);
}

TEST(a_fork_shares_its_usage_keys_and_a_total_counts_only_if_no_reply_has_usage)
{
	struct reading reading =
		session("'usage':{'promptTokens':900},", LIST(says("user", "go"), counted));
	struct reading fork = session("", LIST(says("user", "go"), counted, counted));
	struct sfs_message replies[] = { message_at(&reading, 2), message_at(&fork, 2),
					 message_at(&fork, 3) };

	assert_int_equal(reading.conversation->meta.usage.input, 60);
	assert_int_equal(reading.conversation->meta.usage.cache_read, 40);
	assert_int_equal(replies[0].usage_key, replies[1].usage_key);
	assert_int_not_equal(replies[1].usage_key, replies[2].usage_key);
	for (size_t i = 0; i < SFS_COUNT(replies); i++)
		sfs_message_release(&replies[i]);
	reading_release(&fork);
	reading_release(&reading);
	reading = session("'usage':{'promptTokens':900},", says("assistant", "ok"));
	assert_int_equal(reading.conversation->meta.usage.input, 900);
	reading_release(&reading);
}

TEST(the_index_gives_the_start_and_its_damage_hides_no_session)
{
	write_json("cn/sessions/sessions.json",
		   "[{'session_id':'old'},{'sessionId':'s','dateCreated':'1772600000000'}]");

	struct reading reading = session(
		"'title':'New Session','workspaceDirectory':'vscode-remote://box/srv/a%20b',",
		LIST(says("user", "go"), "{}", says("user", "on")));

	assert_int_equal(reading.conversation->meta.created, 1772600000000);
	assert_string_equal(reading.conversation->meta.cwd, "/srv/a b");
	assert_null(reading.conversation->meta.title);
	assert_contains(active_path(&reading), "user: go | system/gap: ");
	reading_release(&reading);
	write_file("cn/sessions/sessions.json", "[{");
	assert_string_equal(session_ids("continue", "cn"), "s");
}

TEST(it_resumes_as_a_fork_in_the_directory_that_it_is_told_of)
{
	struct sfs_launch launch = { "s", "/cn/sessions/s.json", "/cn" };

	assert_string_equal(discovered("continue"), "~/.continue");
	assert_ok(sfs_launch_plan(sfs_agent_find(SFS_STR("continue")), &launch));
	assert_string_equal(launch.argv.items[1], "--fork");
	assert_string_equal(launch.environment.items[0], "CONTINUE_GLOBAL_DIR=/cn");
	sfs_launch_release(&launch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_result_is_shown_once_wherever_it_is_stored),
		TEST_ENTRY(answers_and_commands_are_typed_and_attached_files_are_not),
		TEST_ENTRY(a_summary_follows_its_item_and_the_clis_is_not_doubled),
		TEST_ENTRY(
			a_fork_shares_its_usage_keys_and_a_total_counts_only_if_no_reply_has_usage),
		TEST_ENTRY(the_index_gives_the_start_and_its_damage_hides_no_session),
		TEST_ENTRY(it_resumes_as_a_fork_in_the_directory_that_it_is_told_of),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
