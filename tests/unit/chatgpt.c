#include "tests/support/lists.h"
#include "tests/support/reading.h"

/* A node of the mapping, with a comma before it. `rest` has the message's other members. */
/* `rest` has the message's other members. */
static const char *node(const char *id, const char *parent, const char *role, const char *rest)
{
	return PIECE("'%s':{'parent':'%s','message':{'author':{'role':'%s'},%s}}", id, parent, role,
		     rest);
}

static const char *tool(const char *id, const char *parent, const char *name, const char *rest)
{
	return PIECE("'%s':{'parent':'%s','message':{'author':{'role':'tool','name':'%s'},%s}}", id,
		     parent, name, rest);
}

static const char *text(const char *words)
{
	return PIECE("'content':{'content_type':'text','parts':['%s']}", words);
}

static const char *text_at(int second, const char *words)
{
	return PIECE("'create_time':17726000%d.5,%s", second, text(words));
}

static const char *typed(const char *type, const char *members)
{
	return PIECE("'content':{'content_type':'%s',%s}", type, members);
}

static const char *image(const char *pointer)
{
	return PIECE("{'content_type':'image_asset_pointer','asset_pointer':'%s'}", pointer);
}

static struct reading chat(const char *details, const char *nodes)
{
	write_json("gpt/conversations.json",
		   PIECE("[{'id':'c',%s'mapping':{'r':{'message':null},%s}}]", details, nodes));
	return read_session("chatgpt", "gpt", "c");
}

TEST(a_fork_can_hang_from_an_empty_message_and_the_current_node_need_not_be_newest)
{
	struct reading reading =
		chat("'current_node':'c',", LIST(node("d", "e", "assistant", text_at(40, "second")),
						 node("c", "e", "assistant", text_at(30, "first")),
						 node("e", "a", "assistant", text("")),
						 node("a", "s", "user", text_at(10, "go")),
						 node("s", "r", "system", text(""))));

	assert_string_equal(active_path(&reading), "user: go | assistant: first");
	assert_string_equal(other_paths(&reading), "user: go | assistant: second");
	assert_string_equal(problems_of(&reading), "");
	reading_release(&reading);
}

TEST(without_a_current_node_the_newest_leaf_is_active_and_the_oldest_prompt_names_it)
{
	struct reading reading = chat("'current_node':null,'title':null,",
				      LIST(node("b", "r", "user", text_at(20, "edited")),
					   node("a", "r", "user", text_at(10, "go"))));

	assert_string_equal(active_path(&reading), "user: edited");
	assert_string_equal(reading.conversation->meta.first_prompt, "go");
	assert_null(reading.conversation->meta.title);
	reading_release(&reading);
}

TEST(citations_become_links_and_cited_text_stays)
{
	const char *reply =
		LIST(text("\\ue203Six\\ue204 \\ue200t0\\ue201.\\ue200t1\\ue201 \\ue200open"),
		     "'metadata':{'content_references':[{'matched_text':' ','alt':''}",
		     "{'matched_text':'\\ue200t0\\ue201','alt':'(link)'}]}");
	struct reading reading = chat("", LIST(node("a", "r", "user", text("\\ue203mine")),
					       node("b", "a", "assistant", reply)));

	assert_string_equal(active_path(&reading),
			    "user: \ue203mine | assistant: Six (link). \ue200open");
	reading_release(&reading);
}

TEST(results_answer_the_call_above_them_and_reasoning_is_no_result)
{
	struct reading reading = chat(
		"",
		LIST(tool("a", "r", "a8km123", text("hm")),
		     node("b", "a", "assistant",
			  typed("thoughts", "'thoughts':[{'content':'so'}]")),
		     node("c", "b", "assistant", typed("reasoning_recap", "'content':'For 2s'")),
		     node("d", "c", "assistant", LIST("'recipient':'python'", text("f()"))),
		     tool("e", "d", "python", typed("execution_output", "'text':'6'")),
		     tool("f", "e", "python", typed("system_error", "'text':'no'"))));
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
	const char *older =
		"'metadata':{'user_context_message_data':{'about_model_message':'old'}}";
	const char *hidden = "'metadata':{'is_visually_hidden_from_conversation':true}";
	const char *speech = LIST("'parts':[{'content_type':'audio_transcription','text':'spoken'}",
				  "{'content_type':'odd','words':'a b'}]");
	struct reading reading =
		chat("", LIST(node("a", "r", "system", LIST(text(""), older)),
			      node("b", "a", "user",
				   typed("user_editable_context", "'user_profile':'terse'")),
			      node("c", "b", "user", LIST(text("unseen"), hidden)),
			      node("d", "c", "user", typed("multimodal_text", speech))));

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

	const char *parts = LIST(image("sediment://file_00000001"),
				 image("file-service://file-absent1"), "'look'");
	const char *uploads = LIST("{'id':'file_00000001'}", "{'id':'file-absent1','name':'p.png'}",
				   "{'id':'file-abcdef','mime_type':'text/plain'}");
	struct reading reading =
		chat("", node("a", "r", "user",
			      PIECE("'content':{'parts':[%s]},'metadata':{'attachments':[%s]}",
				    parts, uploads)));

	assert_string_equal(active_path(&reading),
			    "user: look\n\n[image: p.png] <image/gif> <text/plain>");
	reading_release(&reading);
}

TEST(a_missing_parent_or_a_ring_costs_no_message)
{
	struct reading reading =
		chat("'current_node':'b',", LIST(node("a", "r", "user", text_at(10, "one")),
						 node("b", "gone", "user", text_at(20, "two")),
						 node("c", "d", "user", text_at(30, "three")),
						 node("d", "c", "user", text_at(40, "four"))));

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
		sfs_buf_printf(&nodes,
			       ",'%d':{'parent':'%d','message':{'author':{'role':'user'},'content':"
			       "{'text':'x'}}}",
			       i, i - 1);

	struct reading reading = chat("", nodes.data + 1);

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
