#include "tests/support/lists.h"
#include "tests/support/reading.h"

static const char *says(const char *role, const char *text)
{
	return PIECE("{'role':'%s','content':[{'type':'text','text':'%s'}]}", role, text);
}

static const char *result(const char *id, const char *status, const char *rest)
{
	return PIECE("{'type':'tool_result','toolUseID':'%s','run':{'status':'%s'%s}}", id, status,
		     rest);
}

static void write_thread(const char *details, const char *messages)
{
	write_json("amp/threads/T-1.json",
		   keep(sfs_sprintf("{'v':1,'created':1772600000000,%s'messages':[%s]}", details,
				    messages)));
}

static struct reading thread(const char *details, const char *messages)
{
	write_thread(details, messages);
	return read_session("amp", "amp", "T-1");
}

TEST(a_result_is_any_value_and_one_that_still_runs_is_not_shown)
{
	const char *results = LIST(result("a", "done", ",'result':{'output':'out','exitCode':2}"),
				   result("b", "done", ",'result':['x','y']"),
				   result("c", "done", ",'result':{'count':1}"),
				   result("d", "error", ",'error':{'message':'no'}"),
				   result("e", "rejected-by-user", ",'reason':'a rule'"),
				   result("f", "cancelled", ""), result("g", "in-progress", ""));
	struct reading reading = thread("", PIECE("{'role':'user','content':[%s]}", results));

	assert_string_equal(active_path(&reading),
			    json("tool!: out | tool: x\ny | tool: {'count':1} | tool!: no | tool!: "
				 "a rule | tool!: cancelled"));
	reading_release(&reading);
}

TEST(commands_and_queued_prompts_are_typed_and_hooks_and_mentions_are_not)
{
	const char *messages = LIST(
		"{'role':'user','fileMentions':{'files':[{'uri':'file:///n','content':'pears'}]},"
		"'content':[{'type':'text','text':'go'},"
		"{'type':'image','source':{'mediaType':'image/png','data':'aGk='}}]}",
		"{'role':'user','source':{'type':'hook'},'content':[{'type':'text','text':'stop'}]"
		"}",
		says("info", "note"),
		"{'role':'info','content':[{'type':'manual_bash_invocation','args':{'cmd':'ls'},"
		"'toolRun':{'status':'done','result':{'output':'n'}}}]}",
		"{'role':'info','content':[{'type':'odd','words':'a b'},"
		"{'type':'summary','summary':{'type':'message','summary':'so far'}}]}");
	struct reading reading = thread(
		PIECE("'queuedMessages':[{'queuedMessage':%s}],", says("user", "later")), messages);

	assert_string_equal(active_path(&reading),
			    "user/injected: file:///n\npears | user: go <image/png> | "
			    "user/injected: stop | user/injected: note | user: $ls | "
			    "user/injected: n | user/compaction: so far | user/unsent: later");
	assert_string_equal(unknown_types_of(&reading), "odd=1");
	reading_release(&reading);
}

TEST(a_reply_keeps_its_id_as_it_grows_and_has_its_usage)
{
	struct reading reading = thread(
		"", "{'role':'assistant','messageId':1,'content':[{'type':'text','text':'a'}]}");
	const sfs_id id = reading.conversation->tip;

	write_thread("", "{'role':'assistant','messageId':1,'content':[{'type':'text','text':'a'},{"
			 "'type':'thinking','thinking':'hm'},{'type':'text','text':'b'}],"
			 "'usage':{'model':'m','timestamp':'2026-03-04T05:06:07Z','inputTokens':3,'"
			 "outputTokens':4,'cacheReadInputTokens':5,'cacheCreationInputTokens':6}}");
	read_on(&reading);

	struct sfs_message reply = message_at(&reading, 1);

	assert_int_equal(reply.id, id);
	assert_string_equal(active_path(&reading), "assistant: (hm) a\n\nb");
	assert_memory_equal(&reply.usage, (&(struct sfs_usage){ 3, 4, 5, 6 }), sizeof(reply.usage));
	assert_int_not_equal(reply.usage_key, 0);
	sfs_message_release(&reply);
	reading_release(&reading);
}

TEST(the_place_is_decoded_and_a_handoff_is_no_subagent)
{
	struct reading reading =
		thread("'archived':true,'relationships':[{'threadID':'T-2','type':'fork','role':'"
		       "parent'},{'threadID':'T-0','type':'handoff','role':'child'}],"
		       "'env':{'initial':{'trees':[{'uri':'file:///srv/"
		       "a%20b','repository':{'ref':'refs/heads/dev','sha':'abc'}}]}},",
		       says("user", "go"));
	const struct sfs_meta *meta = &reading.conversation->meta;

	assert_string_equal(meta->cwd, "/srv/a b");
	assert_string_equal(meta->git_branch, "dev");
	assert_string_equal(meta->parent, "T-0");
	assert_true(meta->hidden && !meta->subagent);
	reading_release(&reading);
	reading = thread("'mainThreadID':'T-0',", says("user", "task"));
	assert_true(reading.conversation->meta.subagent);
	assert_string_equal(active_path(&reading), "user/injected: task");
	reading_release(&reading);
}

TEST(a_damaged_message_is_a_gap)
{
	struct reading reading = thread("", LIST(says("user", "one"), "7", says("user", "two")));

	assert_contains(active_path(&reading), "user: one | system/gap: ");
	assert_contains(problems_of(&reading), "no list of blocks");
	reading_release(&reading);
}

TEST(only_finished_threads_are_found_and_one_resumes_by_its_id)
{
	struct sfs_launch launch = { "T-1", scratch("amp/threads/T-1.json"), scratch("amp") };

	write_thread("", "");
	write_file("amp/threads/T-2.json.amptmp", "{");
	write_file("amp/secrets.json", "{}");
	assert_string_equal(session_ids("amp", "amp"), "T-1");
	assert_string_equal(discovered("amp"), "~/.local/share/amp");
	assert_ok(sfs_launch_plan(sfs_agent_find(SFS_STR("amp")), &launch));
	assert_string_equal(launch.argv.items[2], "continue");
	assert_string_equal(launch.argv.items[3], "T-1");
	sfs_launch_release(&launch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_result_is_any_value_and_one_that_still_runs_is_not_shown),
		TEST_ENTRY(commands_and_queued_prompts_are_typed_and_hooks_and_mentions_are_not),
		TEST_ENTRY(a_reply_keeps_its_id_as_it_grows_and_has_its_usage),
		TEST_ENTRY(the_place_is_decoded_and_a_handoff_is_no_subagent),
		TEST_ENTRY(a_damaged_message_is_a_gap),
		TEST_ENTRY(only_finished_threads_are_found_and_one_resumes_by_its_id),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
