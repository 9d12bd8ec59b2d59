#include "tests/support/lists.h"
#include "tests/support/reading.h"

#define ROOT "00000000-0000-4000-8000-000000000000"

static const char *says(const char *id, const char *parent, const char *sender, int second,
			const char *text)
{
	return PIECE("{'uuid':'%s','parent_message_uuid':'%s','sender':'%s',"
		     "'created_at':'2026-03-04T05:06:%d.000000+00:00',"
		     "'content':[{'type':'text','text':'%s'}]}",
		     id, parent, sender, second, text);
}

static const char *forked(void)
{
	return LIST(says("a", ROOT, "human", 10, "go"), says("c", "a", "assistant", 30, " second"),
		    says("b", "a", "assistant", 20, "first"));
}

static struct reading chat(const char *messages)
{
	write_json("ai/conversations.json",
		   keep(sfs_sprintf("[{'uuid':'c','name':'','chat_messages':[%s]}]", messages)));
	return read_session("claude-ai", "ai", "c");
}

TEST(the_newest_leaf_is_active_and_a_second_root_is_a_branch)
{
	struct reading reading = chat(LIST(forked(), says("d", ROOT, "human", 15, "edited")));

	assert_string_equal(active_path(&reading), "user: go | assistant: second");
	assert_string_equal(other_paths(&reading), "user: go | assistant: first\nuser: edited");
	reading_release(&reading);
}

TEST(the_web_apps_own_form_names_its_leaf_and_model)
{
	write_json("ai/conversations.json",
		   PIECE("{'uuid':'c','model':'m','current_leaf_message_uuid':'b',"
			 "'chat_messages':[%s]}",
			 forked()));

	struct reading reading = read_session("claude-ai", "ai", "c");

	assert_string_equal(active_path(&reading), "user: go | assistant: first");
	assert_string_equal(reading.conversation->meta.model, "m");
	reading_release(&reading);
}

TEST(without_parents_messages_stay_in_order_and_text_stands_in_for_no_blocks)
{
	struct reading reading = chat(
		"{'sender':'human','text':'one','content':[],'created_at':'2026-03-05'},{'sender':'"
		"human','text':'two','created_at':'2026-03-04'},{'sender':'assistant','text':''}");

	assert_string_equal(active_path(&reading), "user: one | user: two");
	reading_release(&reading);
}

TEST(a_turn_is_split_at_each_result_which_finds_its_call_without_an_id)
{
	struct reading reading =
		chat("{'uuid':'a','sender':'assistant','text':'flattened','content':["
		     "{'type':'thinking','thinking':'hm'},{'type':'tool_use','name':'repl','input':"
		     "{}},{'type':'tool_use','name':'view','input':{}},"
		     "{'type':'tool_result','name':'repl','is_error':true,'content':[{'title':'t','"
		     "url':'u','text':'no'}]},"
		     "{'type':'text','text':'done'},{'type':'token_budget'},{'type':'novel','words'"
		     ":'a b'}]}");
	struct sfs_message calls = message_at(&reading, 1);
	struct sfs_message result = message_at(&reading, 2);

	assert_string_equal(
		active_path(&reading),
		"assistant: (hm) {repl {}} {view {}} | tool!: t\n\nu\n\nno | assistant: done");
	assert_string_equal(result.tool_call_id, calls.calls.items[0].id);
	assert_string_not_equal(result.tool_call_id, calls.calls.items[1].id);
	assert_string_equal(unknown_types_of(&reading), "novel=1");
	sfs_message_release(&calls);
	sfs_message_release(&result);
	reading_release(&reading);
}

TEST(documents_and_memory_are_injected_and_a_prompt_can_be_only_a_file)
{
	struct reading reading =
		chat("{'uuid':'a','sender':'human','attachments':[{'file_name':'n.txt','extracted_"
		     "content':'pears'}],"
		     "'files':[{'file_name':'p.png'}],'files_v2':[{'file_name':'p.png'}],'content':"
		     "[{'type':'injected_prompt_block','prompt':'March'}]}");

	assert_string_equal(active_path(&reading), "user/injected: n.txt\n\npears | user/injected: "
						   "March | user: [file: n.txt]\n\n[file: p.png]");
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(the_newest_leaf_is_active_and_a_second_root_is_a_branch),
		TEST_ENTRY(the_web_apps_own_form_names_its_leaf_and_model),
		TEST_ENTRY(without_parents_messages_stay_in_order_and_text_stands_in_for_no_blocks),
		TEST_ENTRY(a_turn_is_split_at_each_result_which_finds_its_call_without_an_id),
		TEST_ENTRY(documents_and_memory_are_injected_and_a_prompt_can_be_only_a_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
