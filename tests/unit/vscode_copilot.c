#include "tests/support/joined.h"
#include "tests/support/reading.h"
#include "tests/support/world.h"

#define USER ".config/Code/User"
#define CHATS USER "/workspaceStorage/w/chatSessions/"
#define LOG CHATS "s.jsonl"
#define FIRST "{'kind':0,'v':{'sessionId':'s','requests':[]}}\n"
#define SET(keys, value) "{'kind':1,'k':[" keys "],'v':" value "}\n"
#define PUSH(keys, items) "{'kind':2,'k':[" keys "],'v':[" items "]}\n"
#define CUT(keys, length, items) "{'kind':2,'k':[" keys "],'i':" #length ",'v':[" items "]}\n"
#define REQUEST(id, more) "{'requestId':'" id "','message':{'text':'" id "'}" more "}"
#define ASK(id) PUSH("'requests'", REQUEST(id, ""))
#define RESPONSE(index) "'requests'," #index ",'response'"
#define ROUNDS(rounds, more) ",'result':{'metadata':{'toolCallRounds':[" rounds "]" more "}}"
#define ROUND(id, text, call)                                                            \
	"{'id':'" id "','response':'" text "','toolCalls':[{'id':'" id "','name':'" call \
	"','arguments':'{}'}]}"
#define RESULT(id, value) "'" id "':{'content':[{'value':" value "}]}"
#define INVOKE(id, more) \
	"{'kind':'toolInvocationSerialized','toolId':'t','toolCallId':'" id "'" more "}"

static struct reading read_log(const char *patches)
{
	write_json(LOG, patches);
	return read_session("vscode-copilot", USER, "s");
}

static void expect(const char *patches, const char *path)
{
	struct reading reading = read_log(patches);

	assert_string_equal(active_path(&reading), json(path));
	assert_string_equal(other_paths(&reading), "");
	assert_string_equal(problems_of(&reading), "");
	reading_release(&reading);
}

static void expect_requests(const char *requests, const char *path)
{
	expect(keep(sfs_sprintf(FIRST PUSH("'requests'", "%s"), requests)), path);
}

TEST(chats_are_found_in_forks_and_servers_and_the_log_wins)
{
	write_file(".vscode-server/data/User/x", "");
	assert_string_equal(discovered("vscode-copilot"), "~/" USER " ~/.vscode-server/data/User");
	write_json(CHATS "s.json", "{'requests':[" REQUEST("old", "") "]}");
	write_json(USER "/globalStorage/emptyWindowChatSessions/e.json",
		   "{'requests':[" REQUEST("e", "") "]}");
	write_json(USER "/workspaceStorage/w/GitHub.copilot-chat/transcripts/t.jsonl", FIRST);
	expect(JOINED(FIRST, ASK("new")), "user: new");
	assert_string_equal(session_ids("vscode-copilot", USER), "e s");
}

static void expect_folder(const char *workspace, const char *folder)
{
	write_json(USER "/workspaceStorage/w/workspace.json", workspace);

	struct reading reading = read_log(JOINED(FIRST, ASK("a"), SET("'customTitle'", "'Gate'")));

	assert_true(sfs_same(reading.conversation->meta.cwd, folder));
	assert_string_equal(reading.conversation->meta.title, "Gate");
	reading_release(&reading);
}

TEST(the_folder_comes_from_the_workspace)
{
	expect_folder("{'folder':'file:///a%20b/%C3%a9/100%'}", "/a b/\xc3\xa9/100%");
	expect_folder("{'folder':'vscode-remote://ssh-remote%2Bh/srv/x'}", "/srv/x");
	expect_folder("{'folder':'file:///c%3A/x'}", "c:/x");
	expect_folder("{'workspace':'file:///p/all.code-workspace'}", "/p");
	expect_folder("{'workspace':'file:///Workspaces/1/workspace.json'}", NULL);
	expect_folder("{'folder':'nowhere'}", NULL);
}

TEST(each_kind_of_patch_is_replayed)
{
	expect(JOINED(FIRST, ASK("a"), PUSH(RESPONSE(0), "{'value':'I wi'}"),
		      CUT(RESPONSE(0), 0, "{'value':'I will'}"), ASK("b"),
		      PUSH(RESPONSE(0), "{'value':' go'}"),
		      SET("'requests',1,'response'", "[{'value':'x'}]"),
		      "{'kind':3,'k':['requests',1,'response']}\n",
		      SET("'inputState','inputText'", "'c'"),
		      "{'kind':1,'k':['inputState','inputText']}\n"),
	       "user: a | assistant: I will go | user: b");
}

TEST(a_request_that_was_taken_back_is_a_branch_but_one_written_again_is_not)
{
	struct reading reading = read_log(
		JOINED(FIRST, ASK("a"), ASK("b"), PUSH(RESPONSE(1), "{'value':'x'}"), ASK("c"),
		       CUT("'requests'", 0,
			   REQUEST("a", ",'response':[{'value':'y'}]") "," REQUEST("d", ""))));

	assert_string_equal(active_path(&reading), "user: a | assistant: y | user: d");
	assert_string_equal(other_paths(&reading),
			    "user: a | assistant: y | user: b | assistant: x | user: c");
	reading_release(&reading);
}

TEST(the_rounds_replace_the_screen_and_the_reply_keeps_its_id)
{
	struct reading reading =
		read_log(JOINED(FIRST, ASK("a"), PUSH(RESPONSE(0), "{'value':'Loo'}")));
	const sfs_id running = reading.conversation->tip;

	append_json(
		LOG,
		JOINED(PUSH(RESPONSE(0), INVOKE("uuid", "")),
		       SET("'requests',0,'result'",
			   "{'usage':{'promptTokens':9,'completionTokens':2},'metadata':{'"
			   "resolvedModel':'m','toolCallRounds':[" ROUND(
				   "c", "Looking",
				   "read_file") "],'toolCallResults':{" RESULT("c",
									       "{'node':{'children'"
									       ":[{'text':'1'},{'"
									       "children':[{'text':"
									       "'2','"
									       "lineBreakBefore':"
									       "true},{'text':'3'}]"
									       "}]}}") "}}}")));
	read_on(&reading);

	struct sfs_message reply = message_at(&reading, 2);

	assert_string_equal(active_path(&reading),
			    "user: a | assistant: Looking {read_file {}} | tool: 1\n23");
	assert_int_equal(reply.id, running);
	assert_string_equal(reply.model, "m");
	assert_int_equal(reply.usage.input, 9);
	assert_int_equal(reply.usage.output, 2);
	sfs_message_release(&reply);
	reading_release(&reading);
}

TEST(the_screen_has_each_invocation_once_and_no_bare_fence)
{
	expect_requests(
		REQUEST("a",
			",'response':[{'kind':'thinking','value':'Hm'},{'value':'See '},"
			"{'kind':'inlineReference','inlineReference':{'path':'/w/"
			"f.c'}}," INVOKE("1", ",'invocationMessage':'Starting'") "," INVOKE(
				"1", ",'isComplete':true,'isConfirmed':{'type':5},'"
				     "pastTenseMessage':{'value':'Skipped'},'toolSpecificData':{'"
				     "commandLine':{'original':'ls'}}") ",{'value':'Now'},{'value':"
									"'\\n```\\n'},{'kind':'"
									"textEditGroup','uri':{'"
									"path':'/"
									"f'},'edits':[[{'text':'x'}"
									"]]},{'value':'\\n```\\n'},"
									"{'value':'Done'}]"),
		"user: a | assistant: (Hm) See `f.c` {t {'command':'ls'}} | tool!: Skipped | "
		"assistant: Now {textEditGroup {'filePath':'/f','edits':[{'text':'x'}]}} | "
		"assistant: Done");
}

TEST(a_failed_request_keeps_the_words_that_only_the_screen_has)
{
	expect_requests(
		REQUEST("a",
			",'response':[{'value':'x'}],'result':{'errorDetails':{'"
			"message':'Failed'},'metadata':{'toolCallRounds':[{'response':"
			"''}]}}") "," REQUEST("b",
					      ",'confirmation':'Try "
					      "Again','response':[{'value':'y'}," INVOKE(
						      "1",
						      "") ",{'value':'z'}]" ROUNDS(ROUND("c", "y",
											 "t") ",{'"
											      "resp"
											      "onse"
											      "':''"
											      "}",
										   "")),
		"user: a | assistant: x | system/injected!: Failed | user/injected: b | "
		"assistant: y {t {}} | assistant: z");
}

TEST(results_show_failures_and_answers_even_from_the_next_request)
{
	expect_requests(
		REQUEST("a",
			ROUNDS(ROUND("1", "", "t") "," ROUND("2", "", "vscode_askQuestions"),
			       ",'toolCallResults':{" RESULT(
				       "1",
				       "'String replacement failed: no "
				       "match'") "}")) "," REQUEST("b",
								   ROUNDS("",
									  ",'"
									  "to"
									  "ol"
									  "Ca"
									  "ll"
									  "Re"
									  "su"
									  "lt"
									  "s'"
									  ":"
									  "{" RESULT("2",
										     "'{\\'"
										     "answers\\':{"
										     "\\'q\\':{\\'"
										     "freeText\\':"
										     "\\'Blue\\'}}}"
										     "'") "}")),
		"user: a | assistant: {t {}} | tool!: String replacement failed: no match | "
		"assistant: {vscode_askQuestions {}} | "
		"tool: [Blue] {'answers':{'q':{'freeText':'Blue'}}} | user: b");
}

TEST(a_summary_follows_its_round_in_an_earlier_request)
{
	expect_requests(REQUEST("a", ROUNDS("{'id':'r','response':'x'}", "")) "," REQUEST(
				"b", ROUNDS("{'response':'y'}",
					    ",'summaries':[{'toolCallRoundId':'r','text':'S'},{'"
					    "toolCallRoundId':'gone','text':'T'}]")),
			"user: a | assistant: x | user/compaction: S | user: b | assistant: y | "
			"user/compaction: T");
}

TEST(attached_context_is_injected_and_unsent_words_are_marked)
{
	expect_requests(
		REQUEST("a", ",'variableData':{'variables':[{'name':'f','value':{'path':'/"
			     "f'}},{'name':'rules','value':'Be good.','automaticallyAdded':true},"
			     "{'kind':'image','value':{'$base64':'AAAA'}},{'kind':'image','"
			     "mimeType':'image/gif','value':{'0':71}}]}"),
		"user/injected: [attached: /f] | user: a <image/png> <image/gif>");
	expect(JOINED(FIRST, ASK("a"),
		      SET("'pendingRequests'", "[{'request':" REQUEST("b", "") "}]"),
		      SET("'inputState'", "{'inputText':'c'}")),
	       "user: a | user/unsent: b | user/unsent: c");
	expect(JOINED(FIRST, SET("'inputState'", "{'inputText':'c'}")), "");
}

TEST(a_log_without_its_first_line_is_still_read)
{
	struct reading reading = read_log(JOINED(
		ASK("a"), PUSH(RESPONSE(0), "{'value':'x'},{'kind':'novel','text':'some words'}")));

	assert_string_equal(active_path(&reading), "user: a | assistant: x");
	assert_string_equal(problems_of(&reading), "1: the log lacks its first line");
	assert_string_equal(unknown_types_of(&reading), "novel=1");
	reading_release(&reading);
}

TEST(a_lost_line_leaves_later_patches_with_their_own_requests)
{
	struct reading reading = read_log(JOINED(
		FIRST, ASK("a"), "{'kind':2,'k':['requ\n", PUSH(RESPONSE(1), "{'value':'x'}"),
		ASK("c"), PUSH(RESPONSE(2), "{'value':'y'}"), SET("'requests',999999", "1"),
		"{'kind':7}\n{'kind':2,'k':['req"));

	assert_contains(active_path(&reading),
			"user: a | system/gap: | assistant: x | user: c | assistant: y");
	assert_contains(problems_of(&reading),
			"7: a patch does not fit the chat\n8: a patch is of an unknown kind");
	assert_lacks(problems_of(&reading), "9:");
	reading_release(&reading);
}

TEST(a_deep_result_is_read)
{
	struct sfs_buf node = { 0 };

	for (int i = 0; i < 200; i++)
		sfs_buf_puts(&node, "{'children':[");
	sfs_buf_puts(&node, "{'text':'leaf'}");
	for (int i = 0; i < 200; i++)
		sfs_buf_puts(&node, "]}");
	expect_requests(keep(sfs_sprintf(REQUEST("a", ROUNDS(ROUND("1", "", "t"),
							     ",'toolCallResults':{" RESULT(
								     "1", "{'node':%s}") "}")),
					 node.data)),
			"user: a | assistant: {t {}} | tool: leaf");
	sfs_buf_release(&node);
}

TEST(a_document_of_another_shape_is_named_and_hides_no_other)
{
	struct world world;

	write_json(CHATS "odd.json", "{'turns':[]}");
	write_json(LOG, JOINED(FIRST, ASK("a")));
	world_open(&world, "store");
	assert_string_equal(said(&world, "by-id/s"), "a");
	assert_contains(cat(&world, "errors.log"), "it has no list of requests");
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(chats_are_found_in_forks_and_servers_and_the_log_wins),
		TEST_ENTRY(the_folder_comes_from_the_workspace),
		TEST_ENTRY(each_kind_of_patch_is_replayed),
		TEST_ENTRY(a_request_that_was_taken_back_is_a_branch_but_one_written_again_is_not),
		TEST_ENTRY(the_rounds_replace_the_screen_and_the_reply_keeps_its_id),
		TEST_ENTRY(the_screen_has_each_invocation_once_and_no_bare_fence),
		TEST_ENTRY(a_failed_request_keeps_the_words_that_only_the_screen_has),
		TEST_ENTRY(results_show_failures_and_answers_even_from_the_next_request),
		TEST_ENTRY(a_summary_follows_its_round_in_an_earlier_request),
		TEST_ENTRY(attached_context_is_injected_and_unsent_words_are_marked),
		TEST_ENTRY(a_log_without_its_first_line_is_still_read),
		TEST_ENTRY(a_lost_line_leaves_later_patches_with_their_own_requests),
		TEST_ENTRY(a_deep_result_is_read),
		TEST_ENTRY(a_document_of_another_shape_is_named_and_hides_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
