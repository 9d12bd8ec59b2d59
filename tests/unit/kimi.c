#include "tests/support/logs.h"

#define TEXT(text) "{'type':'text','text':'" text "'}"

/* Kimi Code */
#define CODE ".kimi-code/sessions/wd_x/s/"
#define LOG CODE "agents/main/wire.jsonl"
#define APPEND(origin, parts)                                                         \
	"{'type':'context.append_message','message':{'role':'user','origin':{" origin \
	"},'content':[" parts "]}}\n"
#define USER(text) APPEND("'kind':'user'", TEXT(text))
#define LOOP(type, rest)                                                                  \
	"{'type':'context.append_loop_event','time':1772600000000,'event':{'type':'" type \
	"'," rest "}}\n"
#define BEGIN(uuid) LOOP("step.begin", "'uuid':'" uuid "'")
#define SAY(text) LOOP("content.part", "'part':" TEXT(text))
#define END LOOP("step.end", "'usage':{'inputOther':7,'output':2,'inputCacheRead':30}")
#define CALL(id) LOOP("tool.call", "'toolCallId':'" id "','name':'Bash','args':{}")
#define RESULT(id, rest) LOOP("tool.result", "'toolCallId':'" id "','result':{" rest "}")
#define STEER(text) "{'type':'turn.steer','origin':{'kind':'user'},'input':[" TEXT(text) "]}\n"
#define UNDO(count) "{'type':'context.undo','count':" count "}\n"

/* Kimi CLI, in the folder for /srv/x */
#define CLI ".kimi/sessions/730f90969a4e22904419d4e0a1dc1cdd/s/"
#define WIRE CLI "wire.jsonl"
#define HEADER "{'type':'metadata','protocol_version':'1.8'}\n"
#define EVENT(type, payload) \
	"{'timestamp':1772600000.5,'message':{'type':'" type "','payload':{" payload "}}}\n"
#define TURN(text) EVENT("TurnBegin", "'user_input':'" text "'")
#define STEP EVENT("StepBegin", "")
#define PART(text) EVENT("ContentPart", "'type':'text','text':'" text "'")
#define NESTED(who, text) \
	EVENT("SubagentEvent", who ",'event':{'type':'ContentPart','payload':" TEXT(text) "}")
#define MARK "<system>Previous context has been compacted.</system>"
#define SUMMARY(text)                                                                     \
	"{'role':'_system_prompt','content':'Be good'}\n{'role':'user','content':[" TEXT( \
		MARK) "," TEXT(text) "]}\n"

static const char *code_path(void)
{
	return clean_path("kimi", ".kimi-code", "s");
}

static const char *cli_path(void)
{
	return clean_path("kimi", ".kimi", "s");
}

TEST(each_program_has_its_home_and_resumes_from_it)
{
	assert_string_equal(discovered("kimi"), "~/.kimi-code ~/.kimi");
	write_json(LOG, USER("go"));
	write_json(CODE "agents/agent-0/wire.jsonl", USER("go"));
	write_json(WIRE, TURN("go"));
	write_json(CLI "subagents/a/wire.jsonl", TURN("go"));
	write_json("both/sessions/w/new/agents/main/wire.jsonl", USER("go"));
	write_json("both/sessions/m/old/context.jsonl", "{'role':'user','content':'go'}\n");
	assert_string_equal(session_ids("kimi", ".kimi-code"), "s s-agent-0");
	assert_string_equal(session_ids("kimi", ".kimi"), "s s-a");
	assert_string_equal(resume_line("kimi", ".kimi-code", "s"), "kimi --session s");
	assert_string_equal(resume_line("kimi", ".kimi", "s"), "kimi --session s");
	assert_string_equal(resume_line("kimi", "both", "new"),
			    "KIMI_CODE_HOME=~/both kimi --session new");
	assert_string_equal(resume_line("kimi", "both", "old"),
			    "KIMI_SHARE_DIR=~/both kimi --session old");
	assert_contains(resume_line("kimi", ".kimi-code", "s-agent-0"),
			"does not resume a subagent");
}

TEST(a_step_is_one_reply_though_results_come_before_its_end)
{
	write_json(LOG, "{'type':'turn.prompt','input':[" TEXT("go") "]}\n" USER("go")
				BEGIN("failed") BEGIN("1"));
	append_json(LOG, "{'type':'llm.request','model':'m'}\n" LOOP(
				 "content.part", "'part':{'type':'think','think':'hm'}"));
	append_json(LOG, CALL("a") RESULT("a", "'output':'no','isError':true") CALL("b"));
	append_json(LOG, RESULT("b", "'output':[" TEXT("yes") "],'note':'cut'") END BEGIN("2")
				 CALL("unanswered"));

	struct reading reading = read_session("kimi", ".kimi-code", "s");

	assert_string_equal(code_path(),
			    json("user: go | state/settings: {'model':'m'} | assistant: (hm) {Bash "
				 "{}} {Bash {}} | "
				 "tool!: no | tool: yes\n\ncut | assistant: {Bash {}}"));
	assert_int_equal(reading.conversation->meta.usage.input, 7);
	assert_int_equal(reading.conversation->meta.usage.cache_read, 30);
	assert_int_equal(follow_line_by_line("kimi", ".kimi-code", "s", LOG), 0);
	reading_release(&reading);
}

TEST(the_origin_says_what_was_typed)
{
	write_json(LOG, APPEND("'kind':'injection'", TEXT("rules")));
	append_json(LOG, APPEND("'kind':'skill_activation','trigger':'user-slash','skillName':'"
				"greet','skillArgs':'all'",
				TEXT("Greet")));
	append_json(LOG, APPEND("'kind':'shell_command'",
				TEXT("<bash-input>\\na &amp;&amp; b &lt;c &x\\n</bash-input>")));
	append_json(LOG, RESULT("a", "'output':'User rejected the plan. Feedback:\\n\\nshorter'"));
	append_json(LOG, RESULT("b", "'output':'{\\'answers\\':{\\'Which?\\':\\'rye\\'}}'"));
	assert_string_equal(code_path(),
			    json("user/injected: rules | user/injected: Greet | user: /skill:greet "
				 "all | user: !a && b <c &x | "
				 "tool: [shorter] User rejected the plan. Feedback:\n\nshorter | "
				 "tool: [rye] {'answers':{'Which?':'rye'}}"));
}

TEST(a_steer_shows_once_and_as_unsent_if_it_never_joins_the_context)
{
	write_json(LOG, USER("go") STEER("sent") BEGIN("1") USER("sent") STEER("lost") BEGIN("2")
				SAY("ok") BEGIN("3") STEER("waits"));
	assert_string_equal(
		code_path(),
		"user: go | user: sent | assistant: ok | user/unsent: lost | user/unsent: waits");
	assert_true(follow_line_by_line("kimi", ".kimi-code", "s", LOG) > 0);
}

TEST(an_undo_branches_but_never_past_a_compaction)
{
	write_json(LOG, USER("a") "{'type':'context.apply_compaction','summary':'sum','"
				  "compactedCount':1,'keptUserMessageCount':1}\n");
	append_json(LOG, USER("b") APPEND("'kind':'injection'", TEXT("r")) USER("c") UNDO("3")
				 UNDO("2") USER("d"));
	append_json(LOG, "{'type':'context.clear'}\n" UNDO("1"));

	struct reading reading = read_session("kimi", ".kimi-code", "s");

	assert_string_equal(code_path(),
			    "user: a | user/compaction: sum | user: d | system/compaction:");
	assert_string_equal(
		other_paths(&reading),
		"user: a | user/compaction: sum | user: b | user/injected: r | user: c");
	reading_release(&reading);
}

TEST(an_old_compaction_retains_its_tail_and_any_has_its_usage)
{
	write_json(LOG,
		   USER("a") USER("b") BEGIN("1") SAY("ok") "{'type':'usage.record','usageScope':'"
							    "session','usage':{'output':5}}\n");
	append_json(LOG, "{'type':'context.apply_compaction','summary':{'content':[" TEXT(
				 "sum") "]},'count':1}\n");

	struct reading reading = read_session("kimi", ".kimi-code", "s");
	struct sfs_message summary = message_at(&reading, 4);

	assert_string_equal(summary.content.data, "sum");
	assert_int_equal(summary.retains, 2);
	assert_int_equal(summary.usage.output, 5);
	sfs_message_release(&summary);
	reading_release(&reading);
}

#define IMAGE(url) "{'type':'image_url','imageUrl':{'url':'" url "'}}"

TEST(a_blob_is_read_only_from_the_agents_own_folder)
{
	write_file(CODE "agents/main/blobs/b", "png");
	write_file(CODE "state.json", "{}");
	write_json(LOG, APPEND("'kind':'user'",
			       IMAGE("blobref:image/png;b") "," IMAGE(
				       "data:image/gif;base64,AAAA") "," IMAGE("blobref:a/b;../../"
									       "../state.json")));
	assert_string_equal(code_path(),
			    "user: [media not in the store: blobref:a/b;../../../state.json] "
			    "<image/png> <image/gif>");
}

TEST(the_state_names_titles_and_parents)
{
	write_json(LOG, USER("go") "{'type':'forked'}\n");
	write_json(CODE "agents/agent-1/wire.jsonl",
		   APPEND("'kind':'system_trigger','name':'subagent'", TEXT("count")));
	write_json(CODE "state.json",
		   "{'cwd':'/srv/x','title':'Fork: "
		   "go','titleKind':'replaceable','forkedFrom':'p','archived':true,"
		   "'agents':{'agent-1':{'parentAgentId':'agent-0'}}}");

	struct reading fork = read_session("kimi", ".kimi-code", "s");
	struct reading subagent = read_session("kimi", ".kimi-code", "s-agent-1");
	const struct sfs_meta *meta = &fork.conversation->meta;

	assert_true(meta->hidden && !meta->title);
	assert_string_equal(meta->parent, "p");
	assert_string_equal(meta->forked_from, sfs_id_text(fork.conversation->tip).text);
	assert_string_equal(subagent.conversation->meta.parent, "s-agent-0");
	assert_string_equal(subagent.conversation->meta.cwd, "/srv/x");
	assert_string_equal(subagent.conversation->meta.first_prompt, "count");
	write_json(CODE "state.json", "{'title':'go','isCustomTitle':true}");
	assert_true(read_on(&fork));
	assert_string_equal(meta->title, "go");
	reading_release(&fork);
	reading_release(&subagent);
}

TEST(an_imported_session_has_whole_messages_and_damage_costs_one)
{
	write_json(".kimi-code/sessions/w/ses_old/agents/main/wire.jsonl",
		   "{'type':'context.append_message','message':{'role':'assistant','toolCalls':[{'"
		   "id':'c','function':{'name':'Shell','arguments':'{cut'}}]}}\n"
		   "{'type':'context.app\n{'type':'novel','note':'a b'}\n"
		   "{'type':'context.append_message','message':{'role':'tool','toolCallId':'c','"
		   "content':'<system>ERROR: no</system>'}}\n");

	struct reading reading = read_session("kimi", ".kimi-code", "ses_old");

	assert_string_equal(
		active_path(&reading),
		"assistant: {Shell \"{cut\"} | system/gap: | tool!: <system>ERROR: no</system>");
	assert_string_equal(unknown_types_of(&reading), "novel=1");
	assert_string_equal(reading.conversation->meta.parent, "old");
	reading_release(&reading);
}

TEST(the_wire_joins_parts_across_other_events)
{
	write_json(".kimi/kimi.json", "{'work_dirs':[{'path':'/srv/y'},{'path':'/srv/x'}]}");
	write_json(WIRE, HEADER TURN("go") STEP PART("o") PART("k")
				 EVENT("ToolCall",
				       "'id':'a','function':{'name':'Shell','arguments':null}"));
	append_json(WIRE, EVENT("ToolCallPart", "'arguments_part':'{\\'n\\''")
				  NESTED("'agent_id':'a','parent_tool_call_id':'a'", "x y"));
	append_json(WIRE, EVENT("ToolCallPart", "'arguments_part':':1}'")
				  EVENT("ToolCall",
					"'id':'b','function':{'name':'Shell','arguments':'{cut'}"));
	append_json(WIRE, EVENT("ToolResult",
				"'tool_call_id':'a','return_value':{'is_error':true,'message':'The "
				"tool call is rejected by the user. User feedback: no'}"));
	append_json(WIRE,
		    EVENT("StatusUpdate", "'token_usage':{'input_other':7}") STEP PART("done"));

	struct reading reading = read_session("kimi", ".kimi", "s");

	assert_string_equal(cli_path(),
			    json("user: go | assistant: ok {Shell {'n':1}} {Shell '{cut'} | "
				 "tool!: [no] The tool call is rejected by the user. User "
				 "feedback: no | assistant: done"));
	assert_string_equal(reading.conversation->meta.cwd, "/srv/x");
	assert_int_equal(reading.conversation->meta.usage.input, 7);
	assert_int_equal(reading.conversation->parts.count, 0);
	assert_int_equal(follow_line_by_line("kimi", ".kimi", "s", WIRE), 1);
	reading_release(&reading);
}

TEST(summaries_come_from_the_contexts_in_order)
{
	write_json(WIRE, TURN("a") STEP PART("b") TURN("c") EVENT("CompactionEnd", "") PART("d")
				 EVENT("CompactionEnd", "") TURN("/clear"));
	write_json(CLI "context_1.jsonl", "{'role':'user','content':'a'}\n");
	write_json(CLI "context_2.jsonl", SUMMARY("one"));
	write_json(CLI "context_3.jsonl", SUMMARY("one"));
	write_json(CLI "context.jsonl", SUMMARY("two"));

	struct reading reading = read_session("kimi", ".kimi", "s");
	struct sfs_message summary = message_at(&reading, 4);

	assert_string_equal(cli_path(),
			    "user: a | assistant: b | user: c | user/compaction: " MARK
			    "\n\none | assistant: d | "
			    "user/compaction: " MARK "\n\ntwo | user: /clear | system/compaction:");
	assert_int_equal(summary.retains, 2);
	assert_int_equal(reading.source.side_files.count, 5);
	sfs_message_release(&summary);
	reading_release(&reading);
}

TEST(the_context_serves_until_the_wire_has_a_turn)
{
	write_json(WIRE, HEADER);
	write_json(CLI "context.jsonl",
		   "{'role':'_checkpoint','id':0}\n{'role':'user','content':'<system>CHECKPOINT "
		   "0</system>'}\n"
		   "{'role':'user','content':'go'}\n{'role':'assistant','content':[" TEXT(
			   "ok") "]}\n");

	struct reading reading = read_session("kimi", ".kimi", "s");

	assert_string_equal(
		cli_path(),
		"user/injected: <system>CHECKPOINT 0</system> | user: go | assistant: ok");
	append_json(WIRE, TURN("go"));
	assert_false(read_on(&reading));
	assert_string_equal(active_path(&reading), "user: go");
	reading_release(&reading);
}

TEST(a_side_question_is_a_branch_and_an_old_subagent_a_part)
{
	write_json(WIRE, TURN("go") EVENT("BtwBegin", "'question':'why'")
				 EVENT("BtwEnd", "'response':'so'"));
	append_json(WIRE, NESTED("'task_tool_call_id':'c'", "inner") STEP PART("ok"));

	struct reading reading = read_session("kimi", ".kimi", "s");

	assert_string_equal(cli_path(), "user: go | assistant: ok");
	assert_string_equal(other_paths(&reading), "user: go | user: /btw why | assistant: so");
	assert_true(sfs_strings_have(&reading.conversation->parts, "c"));
	reading.source.part = sfs_strdup("c");
	sfs_conversation_restart(reading.conversation);
	assert_ok(sfs_agent_read(reading.conversation, &reading.source));
	assert_string_equal(active_path(&reading), "assistant: inner");
	assert_string_equal(reading.conversation->meta.id, "s-c");
	assert_string_equal(reading.conversation->meta.parent, "s");
	reading_release(&reading);
}

TEST(no_login_is_kept)
{
	write_json(LOG, USER("go"));
	write_json(".kimi/sessions/m/t/wire.jsonl", TURN("go"));
	write_file(".kimi-code/credentials/a.json", DECOY);
	write_file(".kimi-code/config.toml", DECOY);
	write_file(".kimi/config.toml", DECOY);
	expect_no_login_kept(2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(each_program_has_its_home_and_resumes_from_it),
		TEST_ENTRY(a_step_is_one_reply_though_results_come_before_its_end),
		TEST_ENTRY(the_origin_says_what_was_typed),
		TEST_ENTRY(a_steer_shows_once_and_as_unsent_if_it_never_joins_the_context),
		TEST_ENTRY(an_undo_branches_but_never_past_a_compaction),
		TEST_ENTRY(an_old_compaction_retains_its_tail_and_any_has_its_usage),
		TEST_ENTRY(a_blob_is_read_only_from_the_agents_own_folder),
		TEST_ENTRY(the_state_names_titles_and_parents),
		TEST_ENTRY(an_imported_session_has_whole_messages_and_damage_costs_one),
		TEST_ENTRY(the_wire_joins_parts_across_other_events),
		TEST_ENTRY(summaries_come_from_the_contexts_in_order),
		TEST_ENTRY(the_context_serves_until_the_wire_has_a_turn),
		TEST_ENTRY(a_side_question_is_a_branch_and_an_old_subagent_a_part),
		TEST_ENTRY(no_login_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
