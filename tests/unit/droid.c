#include "tests/support/logs.h"

#define PROJECT ".factory/sessions/-srv-x/"
#define LOG PROJECT "s.jsonl"
#define HEADER(id, rest) "{'type':'session_start','id':'" id "','cwd':'/srv/x'" rest "}\n"
#define MESSAGE(id, role, rest, blocks)                                                           \
	"{'type':'message','id':'" id "','message':{'role':'" role "'" rest ",'content':[" blocks \
	"]}}\n"
#define TEXT(text) "{'type':'text','text':'" text "'}"
#define USER(id, text) MESSAGE(id, "user", "", TEXT(text))
#define REPLY(id, text) MESSAGE(id, "assistant", "", TEXT(text))
#define RESULT(text) "{'type':'tool_result','tool_use_id':'c','content':'" text "'}"
#define SUMMARY(rest) "{'type':'compaction_state','id':'z','summaryText':'sum'" rest "}\n"
#define NOTICE ",'visibility':'user_only'"

static const char *shown(void)
{
	return clean_path("droid", ".factory", "s");
}

TEST(its_variable_replaces_the_home)
{
	assert_string_equal(discovered("droid"), "~/.factory");
	write_json(LOG, HEADER("s", ""));
	write_json(".factory/sessions/top.jsonl", HEADER("top", ""));
	write_json(".factory/sessions/btw/side.jsonl", HEADER("side", ""));
	write_file(LOG ".lock", "");
	write_json("b/.factory/sessions/s.jsonl", HEADER("s", ""));
	write_json("c/sessions/s.jsonl", HEADER("s", ""));
	assert_string_equal(session_ids("droid", ".factory"), "s side top");
	assert_string_equal(resume_line("droid", ".factory", "s"), "droid --resume s");
	assert_string_equal(resume_line("droid", "b/.factory", "s"),
			    "FACTORY_HOME_OVERRIDE=~/b droid --resume s");
	assert_contains(resume_line("droid", "c", "s"), "only if it is the .factory folder");
}

TEST(reminders_files_and_notices_were_not_typed)
{
	write_json(LOG, MESSAGE("1", "user", ",'visibility':'llm_only'", TEXT("rules")));
	append_json(LOG,
		    MESSAGE("2", "user", "",
			    TEXT("<system-reminder>r</system-reminder>") "," TEXT(
				    "see @a") "," TEXT("Contents of /a (lines 1-1 of 1):\\nA")));
	append_json(LOG, MESSAGE("3", "user", NOTICE, TEXT("Switched")));
	append_json(LOG, USER("4", "Contents of /a (as I see them):\\nwrong"));
	assert_string_equal(
		shown(),
		"user/injected: rules | user/injected: <system-reminder>r</system-reminder>\n\n"
		"Contents of /a (lines 1-1 of 1):\nA | user: see @a | system/injected: Switched | "
		"user: Contents of /a (as I see them):\nwrong");
}

TEST(a_shell_command_an_answer_and_a_comment_were_typed)
{
	write_json(LOG, USER("1", "{\\'type\\':\\'bash_result\\',\\'command\\':\\'ls\\',\\'"
				  "stderr\\':\\'no\\',\\'exitCode\\':2}"));
	append_json(LOG, MESSAGE("2", "user", "", RESULT("1. [question] Which?\\n[answer] rye")));
	append_json(LOG,
		    MESSAGE("3", "user", "",
			    RESULT("Specification was approved.\\n\\nUser comment: be brief")));
	assert_string_equal(
		shown(),
		"user: !ls | user/injected!: no | tool: [rye] 1. [question] Which?\n[answer] rye | "
		"tool: [be brief] Specification was approved.\n\nUser comment: be brief");
}

TEST(a_repeated_id_loses_nothing)
{
	write_json(LOG, HEADER("s", "") USER("1", "go"));
	append_json(LOG, MESSAGE("2", "assistant", ",'modelId':'m'",
				 "{'type':'thinking','thinking':'hm'},{'type':'tool_use','id':'c','"
				 "name':'Edit','input':{}}"));
	append_json(LOG,
		    MESSAGE("2", "user", NOTICE, RESULT("Error: Tool execution cancelled by user"))
			    USER("2", "again"));
	assert_string_equal(
		shown(),
		json("user: go | state/settings: {'model':'m'} | assistant: (hm) {Edit {}} | "
		     "tool!: Error: Tool execution cancelled by user | user: again"));
	assert_int_equal(follow_line_by_line("droid", ".factory", "s", LOG), 0);
}

TEST(a_summary_retains_what_follows_its_anchor_and_a_serialization_is_none)
{
	write_json(LOG, USER("1", "go") MESSAGE("2", "user", "", RESULT("a") "," RESULT("b"))
				REPLY("3", "ok"));
	append_json(LOG, SUMMARY(",'summaryKind':'provider_switch_serialization'")
				 SUMMARY(",'anchorMessage':{'id':'2'}"));

	struct reading reading = read_session("droid", ".factory", "s");
	struct sfs_message summary = message_at(&reading, 5);

	assert_string_equal(shown(),
			    "user: go | tool: a | tool: b | assistant: ok | user/compaction: sum");
	assert_int_equal(summary.retains, 1);
	sfs_message_release(&summary);
	reading_release(&reading);
}

TEST(a_compacted_session_counts_only_its_own_tokens)
{
	write_json(PROJECT "old.settings.json",
		   "{'tokenUsage':{'inputTokens':70,'outputTokens':7}}");
	write_json(PROJECT "s.settings.json",
		   "{'model':'m','tokenUsage':{'inputTokens':100,'outputTokens':9}}");
	write_json(LOG, HEADER("s", ",'parent':'old'") SUMMARY(""));

	struct reading reading = read_session("droid", ".factory", "s");

	assert_string_equal(reading.conversation->meta.fork_reason, "compaction");
	assert_string_equal(reading.conversation->meta.model, "m");
	append_json(LOG, USER("1", "go"));
	assert_true(read_on(&reading));
	assert_int_equal(reading.conversation->meta.usage.input, 30);
	assert_int_equal(reading.conversation->meta.usage.output, 2);
	reading_release(&reading);
}

TEST(a_fork_and_a_subagent_name_their_parents)
{
	write_json(LOG, HEADER("s", ",'parent':'old','forkedAtMessageId':'1'") USER("1", "go"));
	write_json(PROJECT "t.jsonl", HEADER("t", ",'callingSessionId':'s'") USER("1", "count"));

	struct reading fork = read_session("droid", ".factory", "s");
	struct reading subagent = read_session("droid", ".factory", "t");

	assert_string_equal(fork.conversation->meta.forked_from,
			    sfs_id_text(fork.conversation->tip).text);
	assert_string_equal(subagent.conversation->meta.parent, "s");
	assert_string_equal(active_path(&subagent), "user/injected: count");
	reading_release(&fork);
	reading_release(&subagent);
}

TEST(a_session_is_hidden_until_it_has_talk_and_a_new_title_rewrites_it)
{
	write_json(LOG, HEADER("s", ",'title':'New Session'") MESSAGE(
				"h", "user", ",'hookEventName':'SessionStart'", TEXT("ran")));

	struct reading reading = read_session("droid", ".factory", "s");

	assert_true(reading.conversation->meta.hidden);
	assert_null(reading.conversation->meta.title);
	append_json(LOG, USER("1", "go"));
	assert_true(read_on(&reading));
	assert_false(reading.conversation->meta.hidden);

	const sfs_id prompt = reading.conversation->tip;

	write_json(LOG,
		   HEADER("s", ",'title':'go','sessionTitle':'A longer title than before it had'")
			   USER("1", "go") REPLY("2", "ok"));
	assert_false(read_on(&reading));
	assert_string_equal(reading.conversation->meta.title, "A longer title than before it had");
	assert_non_null(sfs_conversation_find(reading.conversation, prompt));
	reading_release(&reading);
}

TEST(the_format_of_its_output_stream_is_reported)
{
	write_json(LOG,
		   "{'type':'message','role':'user','text':'go'}\n{'type':'completion','finalText':"
		   "'a b'}\n"
		   "{'type':'todo_state','todos':{'todos':'1. [pending] x'}}\n" USER("1", "on"));

	struct reading reading = read_session("droid", ".factory", "s");

	assert_string_equal(active_path(&reading), "system/gap: | user: on");
	assert_string_equal(problems_of(&reading), "1: a message has no content");
	assert_string_equal(unknown_types_of(&reading), "completion=1");
	reading_release(&reading);
}

TEST(no_login_is_kept)
{
	write_json(LOG, HEADER("s", ",'parent':'../../auth'") SUMMARY("") USER("1", "go"));
	write_json(PROJECT "s.settings.json", "{}");
	write_json(".factory/auth.settings.json", "{'token':'" DECOY "'}");
	write_json(".factory/auth.json", "{'token':'" DECOY "'}");
	write_json(".factory/settings.json", "{'apiKey':'" DECOY "'}");
	expect_no_login_kept(1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(its_variable_replaces_the_home),
		TEST_ENTRY(reminders_files_and_notices_were_not_typed),
		TEST_ENTRY(a_shell_command_an_answer_and_a_comment_were_typed),
		TEST_ENTRY(a_repeated_id_loses_nothing),
		TEST_ENTRY(a_summary_retains_what_follows_its_anchor_and_a_serialization_is_none),
		TEST_ENTRY(a_compacted_session_counts_only_its_own_tokens),
		TEST_ENTRY(a_fork_and_a_subagent_name_their_parents),
		TEST_ENTRY(a_session_is_hidden_until_it_has_talk_and_a_new_title_rewrites_it),
		TEST_ENTRY(the_format_of_its_output_stream_is_reported),
		TEST_ENTRY(no_login_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
