#include "tests/support/reading.h"

#include <unistd.h>
#include <zlib.h>

#define DIR "logs/session_20260304_050607_aaaaaaaa"
#define CHILD "logs/session_20260304_050608_bbbbbbbb"
#define UNIFIED "logs/unified/u"
#define PROMPT "{'role':'user','content':'go on','message_id':'m1'}\n"

TEST(a_folder_gives_its_details_and_the_system_prompt_once)
{
	write_json(DIR "/meta.json", "{'session_id':'a','username':'ana','git_branch':'dev','title'"
				     ":'go on','title_source':'auto','total_messages':1,"
				     "'config':{'active_model':'m','models':[{'alias':'m','"
				     "provider':'p'}]},'stats':{'session_prompt_tokens':7},"
				     "'system_prompt':{'role':'system','content':'rules'}}");
	write_json(DIR "/messages.jsonl", "{'role':'system','content':'rules'}\n" PROMPT);

	struct reading reading = read_session("vibe", "logs", "a");
	const struct sfs_meta *meta = &reading.conversation->meta;

	append_json(DIR "/messages.jsonl",
		    "{'role':'assistant','reasoning_content':'hm','tool_calls':[{'id':'c','"
		    "function':{'name':'ls','arguments':'{}'}}]}\n"
		    "{'role':'tool','tool_call_id':'c','content':'<tool_error>no'}\n"
		    "{'role':'user','injected':true,'content':[{'text':'a\u2028b'},{'text':'"
		    "caf\xe9'}]}\n");
	assert_null(meta->title);
	assert_string_equal(meta->user, "ana");
	assert_string_equal(meta->git_branch, "dev");
	assert_int_equal(meta->usage.input, 7);
	assert_true(read_on(&reading));
	assert_string_equal(active_path(&reading),
			    json("state/settings: {'provider':'p','model':'m'} | system/injected: "
				 "rules | user: go on | "
				 "assistant: (hm) {ls {}} | tool!: <tool_error>no | user/injected: "
				 "a\u2028b\ncaf\ufffd"));
	reading_release(&reading);
}

TEST(a_single_file_is_a_session_and_caches_are_not)
{
	write_json(DIR ".json",
		   "{'metadata':{'session_id':'a','agent_config':{'active_model':'m'}},"
		   "'messages':[{'role':'system','content':'rules'}," PROMPT "]}");
	write_file("logs/.session_index.json", "[");
	write_file(CHILD ".json.tmp", "{");

	struct reading reading = read_session("vibe", "logs", "a");

	assert_string_equal(session_ids("vibe", "logs"), "a");
	assert_string_equal(
		active_path(&reading),
		json("state/settings: {'model':'m'} | system/injected: rules | user: go on"));
	reading_release(&reading);
}

TEST(forks_compacted_children_and_subagents_know_their_parent)
{
	write_json(DIR "/meta.json", "{'session_id':'aaaaaaaa-1'}");
	write_json(DIR "/messages.jsonl",
		   PROMPT "{'role':'assistant','content':'x','message_id':'m2'}\n");
	write_json(DIR "/agents/explore_1_2_c/meta.json", "{'session_id':'c'}");
	write_json(DIR "/agents/explore_1_2_c/messages.jsonl", PROMPT);
	write_json(CHILD "/meta.json", "{'session_id':'b','parent_session_id':'aaaaaaaa-1'}");
	write_json(CHILD "/messages.jsonl",
		   PROMPT "{'role':'assistant','content':'y','message_id':'m3'}\n");

	struct reading child = read_session("vibe", "logs", "b");
	struct reading subagent = read_session("vibe", "logs", "c");

	assert_string_equal(child.conversation->meta.forked_from,
			    sfs_id_text(sfs_native_id(SFS_STR("m1"), 0)).text);
	assert_false(child.conversation->meta.subagent);
	assert_true(subagent.conversation->meta.subagent);
	assert_string_equal(subagent.conversation->meta.parent, "aaaaaaaa-1");
	write_json(CHILD "/messages.jsonl",
		   "{'role':'user','injected':true,'content':'<compaction_summary>s'}\n");
	assert_false(read_on(&child));
	assert_string_equal(active_path(&child), "user/compaction: <compaction_summary>s");
	assert_string_equal(child.conversation->meta.fork_reason, "compaction");
	reading_release(&child);
	reading_release(&subagent);
}

TEST(images_come_from_the_store_and_nowhere_else)
{
	write_file("private.png", "private");
	write_file(DIR "/attachments/a.png", "image");
	assert_int_equal(symlink(scratch("private.png"), scratch(DIR "/attachments/link.png")), 0);
	write_json(DIR "/meta.json", "{'session_id':'a'}");
	write_json(
		DIR "/messages.jsonl",
		keep(sfs_sprintf(
			"{'role':'user','images':[{'path':'/moved/a.png','mime_type':'image/png'},"
			"{'source':{'kind':'inline','data':'aGk='},'mime_type':'image/gif'},"
			"{'source':{'path':'%s'}},{'path':'link.png'}]}\n",
			scratch("private.png"))));

	struct reading reading = read_session("vibe", "logs", "a");

	assert_contains(
		active_path(&reading),
		"private.png]\n\n[image not in the store: link.png] <image/png> <image/gif>");
	assert_lacks(active_path(&reading), "octet-stream");
	assert_true(
		sfs_strings_have(&reading.source.side_files, scratch(DIR "/attachments/a.png")));
	reading_release(&reading);
}

static void write_unified(const char *projection)
{
	write_json(UNIFIED "/CURRENT",
		   "{'store_format':'mistral.vibe.unified-session-store/v1','generation':'01'}");
	write_json(UNIFIED "/generations/01/manifest.json",
		   keep(sfs_sprintf("{'projection_state':%s,'recovery_journal_segment':{'path':'"
				    "journal/02.jsonl','first_sequence':2}}",
				    projection)));
}

TEST(the_unified_store_is_a_snapshot_and_a_journal)
{
	write_unified("{'path':'p.json'}");
	write_json(UNIFIED "/generations/01/p.json",
		   "{'snapshot':{'history':{'entries':[{'type':'message','id':'1','role':'user','"
		   "content':[{'type':'text','text':'go'}]},"
		   "{'type':'message','id':'2','role':'user','content':'removed'},{'type':'"
		   "reasoning','id':'3','text':'hm'},"
		   "{'type':'effect','id':'4','state':{'status':'running'}}]}}}");
	write_json(UNIFIED "/journal/02.jsonl",
		   "{'sequence':1,'type':'projection_delta','payload':{'delta':[{'op':'remove_"
		   "entry','id':'1'}]}}\n"
		   "{'sequence':2,'type':'projection_delta','payload':{'delta':[{'op':'remove_"
		   "entry','id':'2'},"
		   "{'op':'replace_entry','id':'4','entry':{'type':'effect','id':'4','detail':{'"
		   "toolName':'ls'},'state':{'status':'failed','error':{'message':'no'}}}},"
		   "{'op':'append_entry','entry':{'type':'checkpoint','id':'5','kind':'compaction',"
		   "'message':'s'}}]}}\n"
		   "{'sequence':3,'type':'projection_adv");

	struct reading reading = read_session("vibe", "logs", "u");

	assert_string_equal(
		active_path(&reading),
		"user: go | assistant: (hm) {ls {}} | tool!: no | system/compaction: s");
	append_json(UNIFIED "/journal/02.jsonl",
		    "anced','payload':{'snapshot':{'history':{'entries':[{'type':'message','role':'"
		    "user','content':'new'}]}}}}\n");
	read_on(&reading);
	assert_string_equal(active_path(&reading), "user: new");
	reading_release(&reading);
}

TEST(chunks_may_be_compressed_but_may_not_lie_elsewhere)
{
	write_unified("{'chunks':['a','b']}");
	write_json(UNIFIED "/chunks/a.json", "[{'type':'message','role':'user','content':'go'}]");

	gzFile file = gzopen(scratch(UNIFIED "/chunks/b.json.gz"), "w");

	gzputs(file, json("[{'type':'message','role':'assistant','content':'ok'}]"));
	gzclose(file);

	struct reading reading = read_session("vibe", "logs", "u");
	struct sfs_conversation *again = sfs_conversation_new(NULL, NULL);

	assert_string_equal(active_path(&reading), "user: go | assistant: ok");
	write_file("other.json", "[]");
	write_unified("{'chunks':['../../../../other']}");
	assert_fails(sfs_agent_read(again, &reading.source), EPERM, "outside");
	sfs_conversation_free(again);
	reading_release(&reading);
}

TEST(the_home_and_the_save_dir_are_honoured)
{
	assert_string_equal(discovered("vibe"), "~/.vibe/logs/session");
	setenv("VIBE_HOME", scratch("v"), 1);
	assert_string_equal(discovered("vibe"), "~/v/logs/session");
	write_file("v/config.toml",
		   "[other]\nsave_dir = '/no'\n[session_logging]\nsave_dir = \"/a #b\" # mine\n");
	assert_string_equal(discovered("vibe"), "/a #b");
	unsetenv("VIBE_HOME");
}

TEST(shell_commands_answers_and_refusals_are_the_users)
{
	write_json(DIR "/meta.json", "{'session_id':'a'}");
	write_file(DIR "/messages.jsonl",
		   "{\"role\":\"user\",\"injected\":true,\"content\":\"Manual `!` command result "
		   "from the user. Use this as context only.\\n\\nCommand: `make`\\n\\nWorking "
		   "directory: `/x`\\n\\nExit code: 2\\n\\nno\"}\n"
		   "{\"role\":\"tool\",\"name\":\"ask_user_question\",\"content\":\"answers: "
		   "[{'question': 'answer', 'answer': \\\"it's\\\\nred\\\", 'is_other': True}]\"}\n"
		   "{\"role\":\"tool\",\"name\":\"exit_plan_mode\",\"content\":\"message: Staying "
		   "in plan mode. User feedback: shorter\"}\n"
		   "{\"role\":\"tool\",\"name\":\"bash\",\"content\":\"Tool execution not "
		   "permitted.\"}\n");

	struct reading reading = read_session("vibe", "logs", "a");

	assert_contains(active_path(&reading),
			"user: !make | user/injected!: Working directory: `/x`\n\nExit code: "
			"2\n\nno | tool: [it's\nred] answers");
	assert_contains(active_path(&reading), "| tool: [shorter] message");
	assert_contains(active_path(&reading), "| tool!: Tool execution not permitted.");
	reading_release(&reading);
}

TEST(usage_leaves_out_the_cache_and_what_a_compacted_parent_spent)
{
	write_json(DIR "/meta.json", "{'session_id':'aaaaaaaa','stats':{'session_prompt_tokens':"
				     "100,'session_cached_tokens':60}}");
	write_json(DIR "/messages.jsonl", PROMPT);
	write_json(CHILD "/meta.json", "{'session_id':'b','parent_session_id':'aaaaaaaa','stats':{'"
				       "session_prompt_tokens':130,'session_cached_tokens':70}}");
	write_json(CHILD "/messages.jsonl",
		   "{'role':'user','injected':true,'content':'<compaction_summary>'}\n");

	struct reading reading = read_session("vibe", "logs", "b");

	append_json(CHILD "/messages.jsonl", PROMPT);
	assert_true(read_on(&reading));
	assert_int_equal(reading.conversation->meta.usage.input, 20);
	assert_int_equal(reading.conversation->meta.usage.cache_read, 10);
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_folder_gives_its_details_and_the_system_prompt_once),
		TEST_ENTRY(a_single_file_is_a_session_and_caches_are_not),
		TEST_ENTRY(forks_compacted_children_and_subagents_know_their_parent),
		TEST_ENTRY(images_come_from_the_store_and_nowhere_else),
		TEST_ENTRY(the_unified_store_is_a_snapshot_and_a_journal),
		TEST_ENTRY(chunks_may_be_compressed_but_may_not_lie_elsewhere),
		TEST_ENTRY(the_home_and_the_save_dir_are_honoured),
		TEST_ENTRY(shell_commands_answers_and_refusals_are_the_users),
		TEST_ENTRY(usage_leaves_out_the_cache_and_what_a_compacted_parent_spent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
