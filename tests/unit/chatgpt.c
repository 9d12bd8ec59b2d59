#include "tests/support/reading.h"

/* A node of the mapping, with a comma before it. `rest` has the message's other members. */
#define NODE(id, parent, role, rest) \
	",'" id "':{'parent':'" parent "','message':{'author':{'role':'" role "'}," rest "}}"
#define TEXT(text) "'content':{'content_type':'text','parts':['" text "']}"
#define AT(second) "'create_time':17726000" #second ".5,"
#define TOOL(id, parent, name, rest)                                                        \
	",'" id "':{'parent':'" parent "','message':{'author':{'role':'tool','name':'" name \
	"'}," rest "}}"
#define IMAGE(pointer) "{'content_type':'image_asset_pointer','asset_pointer':'" pointer "'}"

static struct reading chat(const char *details, const char *nodes)
{
	write_json(
		"gpt/conversations.json",
		keep(sfs_sprintf("[{'id':'c',%s'mapping':{'r':{'parent':null,'message':null}%s}}]",
				 details, nodes)));
	return read_session("chatgpt", "gpt", "c");
}

TEST(a_fork_can_hang_from_an_empty_message_and_the_current_node_need_not_be_newest)
{
	struct reading reading =
		chat("'current_node':'c',",
		     NODE("d", "e", "assistant", AT(40) TEXT("second"))
			     NODE("c", "e", "assistant", AT(30) TEXT("first"))
				     NODE("e", "a", "assistant", TEXT(""))
					     NODE("a", "s", "user", AT(10) TEXT("go"))
						     NODE("s", "r", "system", TEXT("")));

	assert_string_equal(active_path(&reading), "user: go | assistant: first");
	assert_string_equal(other_paths(&reading), "user: go | assistant: second");
	assert_string_equal(problems_of(&reading), "");
	reading_release(&reading);
}

TEST(without_a_current_node_the_newest_leaf_is_active_and_the_oldest_prompt_names_it)
{
	struct reading reading = chat("'current_node':null,'title':null,",
				      NODE("b", "r", "user", AT(20) TEXT("edited"))
					      NODE("a", "r", "user", AT(10) TEXT("go")));

	assert_string_equal(active_path(&reading), "user: edited");
	assert_string_equal(reading.conversation->meta.first_prompt, "go");
	assert_null(reading.conversation->meta.title);
	reading_release(&reading);
}

TEST(citations_become_links_and_cited_text_stays)
{
	struct reading reading =
		chat("", NODE("a", "r", "user", TEXT("\\ue203mine")) NODE(
				 "b", "a", "assistant",
				 TEXT("\\ue203Six\\ue204 "
				      "\\ue200cite\\ue202t0\\ue201.\\ue200cite\\ue202t1\\ue201 "
				      "\\ue200open") ",'metadata':{'content_references':[{'matched_"
						     "text':'\\ue200cite\\ue202t0\\ue201','alt':'("
						     "link)'},{'matched_text':' ','alt':''}]}"));

	assert_string_equal(active_path(&reading),
			    "user: \ue203mine | assistant: Six (link). \ue200open");
	reading_release(&reading);
}

TEST(results_answer_the_call_above_them_and_reasoning_is_no_result)
{
	struct reading reading = chat(
		"",
		TOOL("a", "r", "a8km123", TEXT("hm")) NODE(
			"b", "a", "assistant",
			"'content':{'content_type':'thoughts','thoughts':[{'content':'so'}]}")
			NODE("c", "b", "assistant",
			     "'content':{'content_type':'reasoning_recap','content':'Thought for "
			     "2s'}") NODE("d", "c", "assistant",
					  "'recipient':'python','content':{'content_type':'code','"
					  "text':'f()'}") TOOL("e", "d", "python",
							       "'content':{'content_type':'"
							       "execution_output','text':'6'}")
				TOOL("f", "e", "python",
				     "'content':{'content_type':'system_error','text':'no'}"));
	struct sfs_message call = message_at(&reading, 3);
	struct sfs_message last = message_at(&reading, 5);

	assert_string_equal(active_path(&reading),
			    json("assistant: (hm) | assistant: (so) | assistant: {python 'f()'} | "
				 "tool: 6 | tool!: no"));
	assert_string_equal(last.tool_call_id, call.calls.items[0].id);
	assert_string_equal(unknown_types_of(&reading), "");
	sfs_message_release(&call);
	sfs_message_release(&last);
	reading_release(&reading);
}

TEST(instructions_and_hidden_prompts_are_injected_and_speech_is_typed)
{
	struct reading reading = chat(
		"",
		NODE("a", "r", "system",
		     TEXT("") ",'metadata':{'user_context_message_data':{'about_model_message':'"
			      "old'}}") NODE("b", "a", "user",
					     "'content':{'content_type':'user_editable_context','"
					     "user_instructions':'terse'}")
			NODE("c", "b", "user",
			     TEXT("unseen") ",'metadata':{'is_visually_hidden_from_conversation':"
					    "true}")
				NODE("d", "c", "user",
				     "'content':{'parts':[{'content_type':'audio_transcription','"
				     "text':'spoken'},{'content_type':'odd','words':'a b'}]}"));

	assert_string_equal(active_path(&reading), "system/injected: old | user/injected: terse | "
						   "user/injected: unseen | user: spoken");
	assert_string_equal(unknown_types_of(&reading), "odd=1");
	reading_release(&reading);
}

TEST(an_image_is_found_in_any_folder_and_typed_by_its_bytes_or_else_named)
{
	write_file("gpt/user-1/file_00000001.dat", "GIF89a");
	write_file("gpt/file-abcdef-notes.txt", "notes");
	write_file("gpt/file-absent12-other.png", "another file, whose id starts alike");

	struct reading reading = chat(
		"",
		NODE("a", "r", "user",
		     "'content':{'parts':[" IMAGE("sediment://file_00000001") "," IMAGE(
			     "file-service://file-absent1") ",'look']},"
							    "'metadata':{'attachments':[{'id':'"
							    "file_00000001'},{'id':'file-absent1','"
							    "name':'p.png'},{'id':'file-abcdef','"
							    "mime_type':'text/plain'}]}"));

	assert_string_equal(active_path(&reading),
			    "user: look\n\n[image: p.png] <image/gif> <text/plain>");
	reading_release(&reading);
}

TEST(a_missing_parent_or_a_ring_costs_no_message)
{
	struct reading reading =
		chat("'current_node':'b',",
		     NODE("a", "r", "user", AT(10) TEXT("one"))
			     NODE("b", "gone", "user", AT(20) TEXT("two"))
				     NODE("c", "d", "user", AT(30) TEXT("three"))
					     NODE("d", "c", "user", AT(40) TEXT("four")));

	assert_contains(active_path(&reading), "user: one | system/gap: ");
	assert_contains(other_paths(&reading), "user: three | user: four");
	assert_contains(problems_of(&reading), "is missing");
	reading_release(&reading);
}

TEST(a_very_long_conversation_takes_no_stack)
{
	enum {
		LENGTH = 30000
	};
	struct sfs_buf nodes = { 0 };

	for (int i = LENGTH; i > 0; i--)
		sfs_buf_printf(&nodes, NODE("node-%d", "node-%d", "user", TEXT("x")), i, i - 1);

	struct reading reading = chat("", nodes.data);

	assert_int_equal(sfs_conversation_count_after(reading.conversation, 0), LENGTH);
	sfs_buf_release(&nodes);
	reading_release(&reading);
}

TEST(it_has_no_usual_place_and_takes_no_other_services_list)
{
	assert_string_equal(discovered("chatgpt"), "");
	write_json("other/conversations.json", "[{'uuid':'x','chat_messages':[]}]");
	assert_string_equal(session_ids("chatgpt", "other"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(
			a_fork_can_hang_from_an_empty_message_and_the_current_node_need_not_be_newest),
		TEST_ENTRY(
			without_a_current_node_the_newest_leaf_is_active_and_the_oldest_prompt_names_it),
		TEST_ENTRY(citations_become_links_and_cited_text_stays),
		TEST_ENTRY(results_answer_the_call_above_them_and_reasoning_is_no_result),
		TEST_ENTRY(instructions_and_hidden_prompts_are_injected_and_speech_is_typed),
		TEST_ENTRY(an_image_is_found_in_any_folder_and_typed_by_its_bytes_or_else_named),
		TEST_ENTRY(a_missing_parent_or_a_ring_costs_no_message),
		TEST_ENTRY(a_very_long_conversation_takes_no_stack),
		TEST_ENTRY(it_has_no_usual_place_and_takes_no_other_services_list),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
