#include "tests/support/logs.h"

#define LOG ".qwen/projects/p/chats/s.jsonl"
#define SUBAGENT ".qwen/projects/p/subagents/s/agent-a"
#define RECORD(uuid, parent, rest) \
	"{'uuid':'" uuid "','parentUuid':'" parent "','sessionId':'s','cwd':'/srv/x'," rest "}\n"
#define MESSAGE(type, parts) "'type':'" type "','message':{'parts':[" parts "]}"
#define TEXT(text) "{'text':'" text "'}"
#define USER(uuid, parent, text) RECORD(uuid, parent, MESSAGE("user", TEXT(text)))
#define REPLY(uuid, parent, text) RECORD(uuid, parent, MESSAGE("assistant", TEXT(text)))
#define SYSTEM(uuid, parent, subtype, payload) \
	RECORD(uuid, parent,                   \
	       "'type':'system','subtype':'" subtype "','systemPayload':{" payload "}")
#define CALL(id) "{'functionCall':{'id':'" id "','name':'edit','args':{}}}"
#define RESULT(id, response) "{'functionResponse':{'id':'" id "','response':{" response "}}}"
#define ENTRY(text) "{'parts':[" TEXT(text) "]}"
#define COMPRESSION(uuid, parent, entries) \
	SYSTEM(uuid, parent, "chat_compression", "'compressedHistory':[" entries "]")

static void write_log(const char *const *records)
{
	write_file(LOG, "");
	while (*records)
		append_json(LOG, *records++);
}

#define WRITE_LOG(...) write_log((const char *const[]){ __VA_ARGS__, NULL })

static const char *shown(void)
{
	return clean_path("qwen-code", ".qwen", "s");
}

TEST(its_directory_follows_its_variables_and_its_setting)
{
	assert_string_equal(discovered("qwen-code"), "~/.qwen");
	write_json(".qwen/settings.json", "{'advanced':{'runtimeOutputDir':'~/run'}}");
	assert_string_equal(discovered("qwen-code"), "~/run ~/.qwen");
	setenv("QWEN_RUNTIME_DIR", scratch("other"), 1);
	assert_string_equal(discovered("qwen-code"), "~/other ~/.qwen");
	unsetenv("QWEN_RUNTIME_DIR");
}

TEST(only_sessions_are_found_and_only_listed_ones_resume)
{
	WRITE_LOG(USER("1", "", "go"));
	write_json(".qwen/projects/p/chats/s.ledger.jsonl", "{}");
	write_json(".qwen/projects/p/chats/archive/old.jsonl", USER("1", "", "go"));
	write_json(SUBAGENT ".jsonl", USER("1", "", "go"));
	write_json("copy/projects/p/chats/s.jsonl", USER("1", "", "go"));
	assert_string_equal(session_ids("qwen-code", ".qwen"), "old s s-a");
	assert_string_equal(resume_line("qwen-code", ".qwen", "s"), "qwen --resume s");
	assert_string_equal(resume_line("qwen-code", "copy", "s"),
			    "QWEN_RUNTIME_DIR=~/copy qwen --resume s");
	assert_contains(resume_line("qwen-code", ".qwen", "old"), "does not resume");
	assert_contains(resume_line("qwen-code", ".qwen", "s-a"), "does not resume");
}

TEST(a_rewind_branches_and_no_other_system_record_moves_the_tip)
{
	WRITE_LOG(USER("1", "", "go"), SYSTEM("2", "1", "ui_telemetry", "'text':'a b'"),
		  REPLY("3", "2", "ok"), USER("4", "3", "wrong"), SYSTEM("5", "3", "rewind", ""),
		  SYSTEM("6", "4", "custom_title", "'customTitle':'Named'"),
		  SYSTEM("7", "", "session_artifact_snapshot", "'summary':'a b'"));

	struct reading reading = read_session("qwen-code", ".qwen", "s");

	assert_string_equal(shown(), "user: go | assistant: ok");
	assert_string_equal(reading.conversation->meta.title, "Named");
	append_json(LOG, USER("8", "5", "right"));
	assert_true(read_on(&reading));
	assert_string_equal(active_path(&reading), "user: go | assistant: ok | user: right");
	assert_string_equal(other_paths(&reading), "user: go | assistant: ok | user: wrong");
	reading_release(&reading);
}

TEST(records_with_one_uuid_are_one_reply_even_on_one_line)
{
	WRITE_LOG(USER("1", "", "go"),
		  "{'uuid':'2','parentUuid':'1'," MESSAGE("assistant",
							  "{'text':'hm','thought':true}") "}",
		  RECORD("2", "1", MESSAGE("assistant", CALL("c"))), REPLY("2", "1", "ok"),
		  RECORD("3", "2",
			 MESSAGE("tool_result",
				 RESULT("c", "'output':'no'")) ",'toolCallResult':{'status':'"
							       "cancelled'}"));
	assert_string_equal(shown(), "user: go | assistant: (hm) ok {edit {}} | tool!: no");
	assert_int_equal(follow_line_by_line("qwen-code", ".qwen", "s", LOG), 0);
}

TEST(files_hooks_and_notices_were_not_typed)
{
	WRITE_LOG(
		RECORD("1", "",
		       MESSAGE("user", TEXT("see @a") "," TEXT("\\n--- Content from referenced "
							       "files ---") "," TEXT("\\nA"))),
		RECORD("2", "1",
		       MESSAGE("user",
			       TEXT("go") "," TEXT(
				       "<qwen:user-prompt-submit-context>h</"
				       "qwen:user-prompt-submit-context>") ",{'inlineData':{'"
									   "mimeType':'image/"
									   "png','data':'AAAA'}}")),
		RECORD("3", "2", "'subtype':'cron'," MESSAGE("user", TEXT("tick"))),
		RECORD("4", "3",
		       "'subtype':'mid_turn_user_message','systemPayload':{'displayText':'wait'}"
		       "," MESSAGE("user",
				   TEXT("\\n[User message received during tool execution]: wait"))),
		RECORD("5", "4",
		       "'systemPayload':{'displayText':'short'}," MESSAGE("user", TEXT("long"))));
	assert_string_equal(
		shown(),
		"user/injected: \n--- Content from referenced files ---\nA | user: see @a | "
		"user/injected: "
		"<qwen:user-prompt-submit-context>h</qwen:user-prompt-submit-context> | "
		"user: go <image/png> | user/injected: tick | user: wait | "
		"user/injected: long | user: short");
}

TEST(a_command_and_an_answer_are_typed_but_not_what_the_command_sends)
{
	WRITE_LOG(SYSTEM("1", "", "slash_command",
			 "'phase':'invocation','rawCommand':'/greet all','sentToModel':true"),
		  SYSTEM("2", "1", "slash_command",
			 "'phase':'result','rawCommand':'/greet all','outputHistoryItems':[" TEXT(
				 "Sent") "]"),
		  USER("3", "2", "Greet all"),
		  RECORD("4", "3",
			 MESSAGE("tool_result",
				 RESULT("c", "'output':'User has provided the following "
					     "answers:\\n\\n**A**: rye\\n**B**: two'"))),
		  USER("5", "4", "thanks"));
	assert_string_equal(shown(),
			    "user: /greet all | system/injected: Sent | user/injected: Greet all | "
			    "tool: [rye\ntwo] User has provided the following answers:\n\n**A**: "
			    "rye\n**B**: two | user: thanks");
}

TEST(a_command_that_never_expanded_takes_no_later_prompt)
{
	WRITE_LOG(RECORD("1", "",
			 "'timestamp':'2026-03-04T05:06:07Z','type':'system','subtype':'slash_"
			 "command',"
			 "'systemPayload':{'phase':'invocation','rawCommand':'/"
			 "greet','sentToModel':true}"),
		  RECORD("2", "1",
			 "'timestamp':'2026-03-04T05:06:30Z'," MESSAGE("user", TEXT("mine"))));
	assert_string_equal(shown(), "user: /greet | user: mine");
}

TEST(a_compression_gives_its_summary_once_and_retains_what_it_repeats)
{
	WRITE_LOG(USER("1", "", "old"), USER("2", "1", "new"), REPLY("3", "2", "ok"),
		  COMPRESSION("4", "3", ENTRY("old") "," ENTRY("new")),
		  COMPRESSION("5", "4", ENTRY("<system-reminder>x</system-reminder>")),
		  COMPRESSION("6", "5",
			      ENTRY("sum") "," ENTRY("Got it.") "," ENTRY("new") "," ENTRY("ok")),
		  COMPRESSION("7", "6", ENTRY("sum")));

	struct reading reading = read_session("qwen-code", ".qwen", "s");
	struct sfs_message summary = message_at(&reading, 4);

	assert_string_equal(shown(),
			    "user: old | user: new | assistant: ok | user/compaction: sum");
	assert_int_equal(summary.retains, 2);
	sfs_message_release(&summary);
	reading_release(&reading);
}

#define COUNTS(total)                                                             \
	",'usageMetadata':{'promptTokenCount':100,'cachedContentTokenCount':40,'" \
	"candidatesTokenCount':9,'thoughtsTokenCount':5,'totalTokenCount':" total "}"

TEST(thoughts_count_once_and_a_fork_shares_its_usage)
{
	WRITE_LOG(RECORD("1", "", MESSAGE("assistant", TEXT("a")) COUNTS("109")),
		  RECORD("2", "1", MESSAGE("assistant", TEXT("b")) COUNTS("114")));
	write_json(".qwen/projects/p/chats/f.jsonl",
		   RECORD("9", "",
			  MESSAGE("assistant", TEXT("a")) COUNTS(
				  "109") ",'forkedFrom':{'sessionId':'s','messageUuid':'1'}"));

	struct reading source = read_session("qwen-code", ".qwen", "s");
	struct reading fork = read_session("qwen-code", ".qwen", "f");
	struct sfs_message original = message_at(&source, 1);
	struct sfs_message copy = message_at(&fork, 1);

	assert_int_equal(original.usage.input, 60);
	assert_int_equal(original.usage.cache_read, 40);
	assert_int_equal(source.conversation->meta.usage.output, 9 + 14);
	assert_int_equal(copy.usage_key, original.usage_key);
	assert_string_equal(fork.conversation->meta.parent, "s");
	assert_string_equal(fork.conversation->meta.forked_from, sfs_id_text(original.id).text);
	sfs_message_release(&original);
	sfs_message_release(&copy);
	reading_release(&source);
	reading_release(&fork);
}

TEST(a_subagent_is_named_within_its_session_and_has_no_prompts)
{
	write_json(SUBAGENT ".jsonl", USER("1", "", "count") USER("2", "1", "more"));
	write_json(SUBAGENT ".meta.json",
		   "{'description':'Count','parentSessionId':'s','parentAgentId':'b'}");

	struct reading reading = read_session("qwen-code", ".qwen", "s-a");

	assert_string_equal(active_path(&reading), "user/injected: count | user/injected: more");
	assert_string_equal(reading.conversation->meta.parent, "s-b");
	assert_string_equal(reading.conversation->meta.title, "Count");
	reading_release(&reading);
}

TEST(a_lost_record_is_a_gap_and_a_new_subtype_is_counted)
{
	WRITE_LOG(USER("1", "", "go"), REPLY("3", "2", "ok"), RECORD("4", "3", "'type':'user'"),
		  SYSTEM("5", "4", "novel", "'note':'a b'"), USER("6", "5", "on"));

	struct reading reading = read_session("qwen-code", ".qwen", "s");

	assert_string_equal(active_path(&reading),
			    "user: go | system/gap: | assistant: ok | system/gap: | user: on");
	assert_string_equal(
		problems_of(&reading),
		"2: the record that this one follows is missing\n3: a message has no parts");
	assert_string_equal(unknown_types_of(&reading), "novel=1");
	reading_release(&reading);
}

TEST(an_export_reads_back_with_its_compaction_and_origin)
{
	WRITE_LOG(USER("1", "", "go"),
		  RECORD("2", "1", MESSAGE("assistant", "{'text':'hm','thought':true}," CALL("c"))),
		  RECORD("3", "2",
			 MESSAGE("tool_result",
				 RESULT("c", "'error':'no'") ",{'inlineData':{'mimeType':'image/"
							     "png','data':'AAAA'}}")),
		  COMPRESSION("4", "3", ENTRY("sum") ",{'parts':[" CALL("c") "]}"),
		  RECORD("5", "4", "'subtype':'cron'," MESSAGE("user", TEXT("tick"))),
		  SYSTEM("6", "5", "custom_title", "'customTitle':'Named'"));

	struct reading source = read_session("qwen-code", ".qwen", "s");
	struct sfs_messages messages = { 0 };
	struct sfs_export export = { &source.conversation->meta, &messages, scratch("out"),
				     "/srv/é 𝄞" };

	for (size_t n = 1; n <= source.conversation->items.count; n++) {
		struct sfs_message *message = sfs_messages_add(&messages);

		*message = message_at(&source, n);
		SFS_EACH (image, &message->attachments)
			sfs_buf_add(&image->data, "\0\0", 3);
	}
	assert_ok(sfs_export_run(source.source.agent, &export));
	assert_contains(export.path, "/out/projects/-srv-----/chats/");

	struct reading copy = read_session("qwen-code", "out", export.id);
	struct sfs_message summary = message_at(&copy, 4);

	assert_string_equal(active_path(&copy), active_path(&source));
	assert_int_equal(summary.retains, 2);
	assert_string_equal(copy.conversation->meta.parent, "s");
	assert_string_equal(copy.conversation->meta.title, "Named");
	sfs_message_release(&summary);
	reading_release(&copy);
	reading_release(&source);
	sfs_export_release(&export);
	sfs_messages_release(&messages);
}

TEST(no_login_is_kept)
{
	WRITE_LOG(USER("1", "", "go"));
	write_file(".qwen/oauth_creds.json", DECOY);
	write_json(".qwen/settings.json", "{'env':{'KEY':'" DECOY "'}}");
	expect_no_login_kept(1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(its_directory_follows_its_variables_and_its_setting),
		TEST_ENTRY(only_sessions_are_found_and_only_listed_ones_resume),
		TEST_ENTRY(a_rewind_branches_and_no_other_system_record_moves_the_tip),
		TEST_ENTRY(records_with_one_uuid_are_one_reply_even_on_one_line),
		TEST_ENTRY(files_hooks_and_notices_were_not_typed),
		TEST_ENTRY(a_command_and_an_answer_are_typed_but_not_what_the_command_sends),
		TEST_ENTRY(a_command_that_never_expanded_takes_no_later_prompt),
		TEST_ENTRY(a_compression_gives_its_summary_once_and_retains_what_it_repeats),
		TEST_ENTRY(thoughts_count_once_and_a_fork_shares_its_usage),
		TEST_ENTRY(a_subagent_is_named_within_its_session_and_has_no_prompts),
		TEST_ENTRY(a_lost_record_is_a_gap_and_a_new_subtype_is_counted),
		TEST_ENTRY(an_export_reads_back_with_its_compaction_and_origin),
		TEST_ENTRY(no_login_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
