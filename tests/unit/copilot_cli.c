#include "tests/support/joined.h"
#include "tests/support/reading.h"
#include "tests/support/world.h"

#define LOG ".copilot/session-state/s/events.jsonl"
#define EVENT(id, type, data) "{'id':'" id "','type':'" type "','data':{" data "}}\n"
#define BY(agent, id, type, data) \
	"{'agentId':'" agent "','id':'" id "','type':'" type "','data':{" data "}}\n"
#define START EVENT("0", "session.start", "'sessionId':'s','context':{'cwd':'/w','branch':'b'}")
#define PROMPT(id, text) EVENT(id, "user.message", "'content':'" text "'")
#define REPLY(id, text) EVENT(id, "assistant.message", "'content':'" text "'")
#define CALL(id, name, arguments) \
	"'toolRequests':[{'toolCallId':'" id "','name':'" name "','arguments':" arguments "}]"
#define SHUTDOWN(id, input, output)                                                            \
	EVENT(id, "session.shutdown",                                                          \
	      "'modelMetrics':{'m':{'usage':{'inputTokens':" #input ",'outputTokens':" #output \
	      ",'cacheReadTokens':40}}}")
#define COUNTED(id, output) \
	EVENT(id, "assistant.message", "'content':'r','model':'m','outputTokens':" #output)

static struct reading read_log(const char *events)
{
	write_json(LOG, events);
	return read_session("copilot-cli", ".copilot", "s");
}

static void expect(const char *events, const char *path)
{
	struct reading reading = read_log(events);

	assert_string_equal(active_path(&reading), json(path));
	assert_string_equal(problems_of(&reading), "");
	reading_release(&reading);
}

static void expect_usage(const char *id, uint64_t input, uint64_t output, uint64_t cached)
{
	struct reading reading = read_session("copilot-cli", ".copilot", id);

	assert_int_equal(reading.conversation->meta.usage.input, input);
	assert_int_equal(reading.conversation->meta.usage.output, output);
	assert_int_equal(reading.conversation->meta.usage.cache_read, cached);
	reading_release(&reading);
}

TEST(both_layouts_are_found_and_the_folder_wins)
{
	assert_string_equal(discovered("copilot-cli"), "~/.copilot");
	setenv("COPILOT_HOME", "/c", 1);
	assert_string_equal(discovered("copilot-cli"), "/c");
	unsetenv("COPILOT_HOME");
	write_json(LOG, PROMPT("1", "new"));
	write_json(".copilot/session-state/s.jsonl", PROMPT("1", "old"));
	write_json(".copilot/session-state/flat.jsonl", PROMPT("1", "flat"));
	write_file(".copilot/session-state/empty/workspace.yaml", "name: x\n");
	assert_string_equal(session_ids("copilot-cli", ".copilot"), "flat s");
}

static void expect_title(const char *details, const char *title)
{
	write_file(".copilot/session-state/s/workspace.yaml", details);

	struct reading reading = read_log(JOINED(START, PROMPT("1", "Oil the gate")));

	assert_true(sfs_same(reading.conversation->meta.title, title));
	assert_string_equal(reading.conversation->meta.cwd, "/w");
	assert_string_equal(reading.conversation->meta.git_branch, "b");
	reading_release(&reading);
}

TEST(the_title_is_a_name_that_does_not_repeat_the_prompt)
{
	expect_title("\xef\xbb\xbfid: s\r\nname: 'Gate: it''s stuck'\r\n", "Gate: it's stuck");
	expect_title("summary: Hinges\n", "Hinges");
	expect_title("name: Oil the gate\nuser_named: false\n", NULL);
	expect_title("name: Oil\nuser_named: true\n", "Oil");
	expect_title("name: [", NULL);
}

TEST(only_typed_words_are_prompts)
{
	expect(JOINED(START, EVENT("1", "system.message", "'content':'You are a model.'"),
		      EVENT("2", "user.message",
			    "'content':'t','transformedContent':'<sel>it</"
			    "sel>\\n<current_datetime>t</current_datetime>\\nt\\n<note>n</note>'"),
		      EVENT("3", "user.message",
			    "'content':'','transformedContent':'Go "
			    "on.','isAutopilotContinuation':true"),
		      EVENT("4", "user.message", "'content':'Fold it.','source':'skill-pdf'"),
		      EVENT("5", "system.notification", "'content':'It ended.'"),
		      EVENT("6", "tool.user_requested",
			    "'toolCallId':'c','arguments':{'command':'ls'}"),
		      EVENT("7", "tool.execution_complete",
			    "'toolCallId':'c','result':{'content':'gate'}")),
	       "user/injected: <sel>it</sel>\n\n<note>n</note> | user: t | user/injected: Go on. | "
	       "user/injected: Fold it. | user/injected: It ended. | user: !ls | user/injected: "
	       "gate");
}

TEST(results_show_failures_reasons_and_answers)
{
	expect(JOINED(EVENT("1", "assistant.message", CALL("a", "apply_patch", "'*** Begin'")),
		      EVENT("2", "tool.execution_start",
			    "'toolCallId':'a','arguments':'*** Begin'"),
		      EVENT("3", "tool.execution_complete",
			    "'toolCallId':'a','success':false,'error':{'message':'The user "
			    "rejected this tool call. User feedback: Not now'}"),
		      EVENT("4", "tool.execution_complete",
			    "'toolCallId':'b','success':true,'result':{'content':'User responded: "
			    "Blue','detailedContent':'x y'}"),
		      EVENT("5", "tool.execution_complete",
			    "'toolCallId':'c','success':true,'shellExecution':{'exitCode':3},'"
			    "result':{'content':'no'}"),
		      EVENT("6", "session.error", "'message':'No model.'")),
	       "assistant: {apply_patch '*** Begin'} | tool!: [Not now] The user rejected this "
	       "tool call. User feedback: Not now | "
	       "tool: [Blue] User responded: Blue | tool!: no | system/injected!: No model.");
}

TEST(a_waiting_call_has_no_result_and_a_steering_prompt_keeps_its_place)
{
	expect(JOINED(PROMPT("1", "a"), EVENT("2", "assistant.message", CALL("c", "bash", "{}")),
		      EVENT("3", "permission.requested", "'intention':'Run it now'"),
		      EVENT("4", "user.message", "'content':'b','delivery':'steering'")),
	       "user: a | assistant: {bash {}} | user: b");
}

TEST(reasoning_shows_once_whichever_event_has_it)
{
	expect(JOINED(EVENT("1", "assistant.reasoning", "'content':'x'"), REPLY("2", "a"),
		      EVENT("3", "assistant.message", "'content':'b','reasoningText':'y'"),
		      EVENT("4", "assistant.reasoning", "'content':'y'"),
		      EVENT("5", "assistant.turn_end", ""),
		      EVENT("6", "assistant.reasoning", "'content':'z'"),
		      EVENT("7", "assistant.turn_end", "")),
	       "assistant: (x) a | assistant: (y) b | assistant: (z)");
}

TEST(an_image_is_found_by_its_asset)
{
	expect(JOINED(EVENT("1", "session.binary_asset",
			    "'assetId':'x','mimeType':'image/png','data':'AAAA'"),
		      EVENT("2", "user.message",
			    "'content':'a','attachments':[{'assetId':'x'},{'mimeType':'image/"
			    "gif','data':'AAAA'},{'type':'file'}]")),
	       "user: a <image/png> <image/gif>");
}

TEST(a_compaction_retains_what_came_while_it_ran)
{
	struct reading reading = read_log(JOINED(
		PROMPT("1", "a"), EVENT("2", "session.compaction_start", ""), REPLY("3", "b"),
		EVENT("4", "session.compaction_complete", "'summaryContent':'c'"),
		EVENT("5", "session.compaction_complete",
		      "'summaryContent':'d','customInstructions':'briefly'")));
	struct sfs_message summary = message_at(&reading, 3);

	assert_string_equal(active_path(&reading), "user: a | assistant: b | user/compaction: c | "
						   "user: /compact briefly | user/compaction: d");
	assert_int_equal(summary.retains, 1);
	sfs_message_release(&summary);
	reading_release(&reading);
}

TEST(interleaved_subagents_are_sessions_of_their_own)
{
	expect(JOINED(START,
		      EVENT("1", "assistant.message", CALL("c", "task", "{'description':'Look'}")),
		      BY("x", "2", "subagent.started", "'toolCallId':'c'"),
		      BY("x", "3", "user.message", "'content':'Find oil','source':'agent-s'"),
		      EVENT("4", "assistant.message", "'content':'old','parentToolCallId':'y'"),
		      BY("x", "5", "assistant.message", CALL("d", "task", "{}")),
		      BY("z", "6", "subagent.started", "'toolCallId':'d'"),
		      BY("z", "7", "assistant.message", "'content':'deep'"),
		      BY("never", "8", "subagent.failed", "'error':'It broke.'"),
		      REPLY("9", "done")),
	       "assistant: {task {'description':'Look'}} | assistant: done");
	assert_string_equal(session_ids("copilot-cli", ".copilot"), "s s-x s-y s-z");

	struct reading child = read_session("copilot-cli", ".copilot", "s-x");
	struct reading grandchild = read_session("copilot-cli", ".copilot", "s-z");

	assert_string_equal(active_path(&child), "user/injected: Find oil | assistant: {task {}}");
	assert_true(child.conversation->meta.subagent);
	assert_string_equal(child.conversation->meta.title, "Look");
	assert_string_equal(child.conversation->meta.cwd, "/w");
	assert_string_equal(child.conversation->meta.parent, "s");
	assert_string_equal(grandchild.conversation->meta.parent, "s-x");
	reading_release(&child);
	reading_release(&grandchild);
}

TEST(totals_at_shutdowns_count_once)
{
	write_json(LOG, JOINED(COUNTED("1", 5), SHUTDOWN("2", 100, 5), COUNTED("3", 7),
			       SHUTDOWN("4", 250, 12)));
	expect_usage("s", 210, 12, 40);

	/* Each total is of one run. */
	write_json(LOG, JOINED(COUNTED("1", 5), SHUTDOWN("2", 100, 5), COUNTED("3", 7),
			       SHUTDOWN("4", 150, 7)));
	expect_usage("s", 170, 12, 80);

	write_json(LOG, JOINED(EVENT("1", "assistant.message", "'content':'r','outputTokens':5"),
			       SHUTDOWN("2", 100, 5)));
	expect_usage("s", 60, 5, 40);

	write_json(LOG, JOINED(BY("x", "1", "assistant.message",
				  "'content':'r','model':'m','outputTokens':3"),
			       COUNTED("2", 5), SHUTDOWN("3", 100, 8)));
	expect_usage("s", 60, 5, 40);
	expect_usage("s-x", 0, 3, 0);
}

TEST(a_usage_record_goes_to_its_reply_even_if_the_session_is_killed)
{
	write_json(
		LOG,
		JOINED(EVENT("1", "session.usage_record",
			     "'usage':{'inputTokens':100,'outputTokens':5,'cacheReadTokens':40}"),
		       COUNTED("2", 5)));
	expect_usage("s", 60, 5, 40);
	append_json(LOG, SHUTDOWN("3", 100, 5));
	expect_usage("s", 60, 5, 40);
}

TEST(a_fork_names_its_parent)
{
	struct reading reading = read_log(
		JOINED(PROMPT("1", "a"), EVENT("2", "session.info",
					       "'infoType':'fork','message':'Forked from \\'a "
					       "(old)\\' (p) as \\'a (fork)\\' (s).'")));

	assert_string_equal(reading.conversation->meta.parent, "p");
	assert_string_equal(reading.conversation->meta.forked_from,
			    sfs_id_text(reading.conversation->tip).text);
	reading_release(&reading);
}

TEST(growth_is_read_on_and_a_rewind_is_seen_though_the_file_is_longer)
{
	struct reading reading = read_log(JOINED(START, PROMPT("1", "one")));

	append_json(LOG, PROMPT("2", "two") "{'type':'user.mess");
	assert_true(read_on(&reading));
	assert_string_equal(active_path(&reading), "user: one | user: two");
	write_json(LOG, JOINED(START, PROMPT("1", "one"),
			       EVENT("3", "session.info",
				     "'infoType':'rewind','message':'It was rewound.'"),
			       PROMPT("4", "three")));
	assert_false(read_on(&reading));
	assert_string_equal(active_path(&reading), "user: one | user: three");
	reading_release(&reading);
}

TEST(a_kept_session_still_has_what_a_rewind_cut)
{
	struct world world;

	write_json(LOG, JOINED(START, PROMPT("1", "one"), PROMPT("2", "two")));
	world_open(&world, "store");
	assert_ok(do_mkdir(&world, "by-id/s/bookmarks/mark"));
	write_json(LOG, JOINED(START, PROMPT("1", "one"), PROMPT("4", "three")));
	world_reopen(&world);
	assert_string_equal(said(&world, "by-id/s"), "one|three");
	assert_contains(cat(&world, "by-id/s/other-branches.md"), "two");
	world_close(&world);
}

TEST(damage_costs_only_its_event)
{
	write_json(LOG, JOINED("\xef\xbb\xbf",
			       PROMPT("1", "a\xe2\x80\xa8"
					   "b"),
			       "\r\n{'id':'2','type':'user.message','data':{'content':'cut",
			       PROMPT("3", "c"), PROMPT("4", "split\nover lines"),
			       PROMPT("5", "d\\ud800")));

	struct sfs_buf bytes = { 0 };

	sfs_buf_puts(&bytes, read_file(LOG));
	sfs_buf_add(&bytes, "\0\0\0", 3);
	sfs_buf_printf(&bytes, "%s%*s%s", json("{'type':'user.message','data':{'content':'"),
		       2000000, "e", json("'}}\n"));
	sfs_buf_puts(&bytes, json(EVENT("7", "novel.event", "'text':'some words'")));
	write_bytes(LOG, sfs_buf_str(&bytes));
	sfs_buf_release(&bytes);

	struct reading reading = read_session("copilot-cli", ".copilot", "s");
	struct sfs_message last = message_at(&reading, 6);

	assert_contains(active_path(&reading),
			"user: a\xe2\x80\xa8"
			"b | system/gap: | user: c | system/gap: | user: d\xef\xbf\xbd | user:  ");
	assert_int_equal(last.content.len, 2000000);
	assert_string_equal(unknown_types_of(&reading), "novel.event=1");
	sfs_message_release(&last);
	reading_release(&reading);
}

static struct sfs_message *add(struct sfs_messages *list, enum sfs_role role, enum sfs_kind kind,
			       const char *text)
{
	struct sfs_message *message = sfs_messages_add(list);

	*message = (struct sfs_message){ .role = role, .kind = kind };
	sfs_buf_puts(&message->content, text);
	return message;
}

TEST(an_export_reads_back_with_its_summary_ahead_of_what_that_retains)
{
	struct sfs_meta meta = { .id = sfs_strdup("origin"),
				 .title = sfs_strdup("Gate: \"stuck\"") };
	struct sfs_messages messages = { 0 };
	struct sfs_export export = { &meta, &messages, scratch(".copilot"), "/srv/demo" };

	add(&messages, SFS_USER, SFS_INJECTED, "note");
	sfs_message_attach(add(&messages, SFS_USER, SFS_PLAIN, "a"), "image/png", SFS_STR("png"));
	sfs_message_add_call(add(&messages, SFS_ASSISTANT, SFS_PLAIN, "b"), "c", "bash", NULL);
	add(&messages, SFS_TOOL, SFS_PLAIN, "no")->is_error = true;
	messages.items[messages.count - 1].tool_call_id = sfs_strdup("c");
	add(&messages, SFS_USER, SFS_COMPACTION, "S")->retains = 2;
	add(&messages, SFS_USER, SFS_PLAIN, "d");
	assert_ok(sfs_export_run(sfs_agent_find(SFS_STR("copilot-cli")), &export));

	struct reading reading = read_session("copilot-cli", ".copilot", export.id);

	assert_string_equal(active_path(&reading),
			    "user/injected: note | user: a <image/png> | user/compaction: S | "
			    "assistant: b {bash {}} | tool!: no | user: d");
	assert_string_equal(reading.conversation->meta.parent, "origin");
	assert_string_equal(reading.conversation->meta.title, meta.title);
	assert_string_equal(reading.conversation->meta.cwd, "/srv/demo");
	reading_release(&reading);
	sfs_export_release(&export);
	sfs_messages_release(&messages);
	sfs_meta_release(&meta);
}

TEST(it_resumes_by_id_in_the_named_home)
{
	struct sfs_launch launch = { "s", "/other/session-state/s/events.jsonl", "/other" };

	assert_ok(sfs_launch_plan(sfs_agent_find(SFS_STR("copilot-cli")), &launch));
	assert_int_equal(launch.argv.count, 3);
	assert_string_equal(path_of("%s %s %s %s", launch.environment.items[0],
				    launch.argv.items[0], launch.argv.items[1],
				    launch.argv.items[2]),
			    "COPILOT_HOME=/other copilot --resume s");
	sfs_launch_release(&launch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(both_layouts_are_found_and_the_folder_wins),
		TEST_ENTRY(the_title_is_a_name_that_does_not_repeat_the_prompt),
		TEST_ENTRY(only_typed_words_are_prompts),
		TEST_ENTRY(results_show_failures_reasons_and_answers),
		TEST_ENTRY(a_waiting_call_has_no_result_and_a_steering_prompt_keeps_its_place),
		TEST_ENTRY(reasoning_shows_once_whichever_event_has_it),
		TEST_ENTRY(an_image_is_found_by_its_asset),
		TEST_ENTRY(a_compaction_retains_what_came_while_it_ran),
		TEST_ENTRY(interleaved_subagents_are_sessions_of_their_own),
		TEST_ENTRY(totals_at_shutdowns_count_once),
		TEST_ENTRY(a_usage_record_goes_to_its_reply_even_if_the_session_is_killed),
		TEST_ENTRY(a_fork_names_its_parent),
		TEST_ENTRY(growth_is_read_on_and_a_rewind_is_seen_though_the_file_is_longer),
		TEST_ENTRY(a_kept_session_still_has_what_a_rewind_cut),
		TEST_ENTRY(damage_costs_only_its_event),
		TEST_ENTRY(an_export_reads_back_with_its_summary_ahead_of_what_that_retains),
		TEST_ENTRY(it_resumes_by_id_in_the_named_home),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
