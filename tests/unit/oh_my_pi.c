#include "tests/support/paths.h"

#include "tests/support/pi_records.h"

#define LOG "omp/sessions/-demo/2026_s.jsonl"
#define TITLE(text) "{'type':'title','title':'" text "','pad':'  '}\n"

static struct reading read_log(const char *log)
{
	write_json(LOG, log);
	return read_session("oh-my-pi", "omp", "s");
}

TEST(the_title_stands_before_the_header_and_is_rewritten_in_place)
{
	struct reading reading = read_log(TITLE("old") HEADER("s") SAY("a", "", "one"));

	assert_string_equal(reading.conversation->meta.title, "old");
	write_json(LOG, TITLE("new") HEADER("s") SAY("a", "", "one") SAY("b", "a", "two"));
	assert_false(read_on(&reading));
	assert_string_equal(reading.conversation->meta.title, "new");
	assert_string_equal(problems_of(&reading), "");
	append_json(LOG, ENTRY("title_change", "c", "b", ",'title':'last'"));
	assert_true(read_on(&reading));
	assert_string_equal(reading.conversation->meta.title, "last");
	reading_release(&reading);
}

TEST(its_own_entries_are_links_in_the_chain)
{
	struct reading reading = read_log(
		HEADER("s") ENTRY("model_change", "a", "", ",'model':'p/m/x'")
			ENTRY("model_change", "b", "a", ",'model':'p/small','role':'smol'") ENTRY(
				"model_usage", "c", "b", ",'usage':{'input':7,'reasoningTokens':2}")
				ENTRY("session_init", "d", "c", ",'systemPrompt':'be brief'")
					ENTRY("novelty", "e", "d", ",'text':'x'")
						ENTRY("reset_boundary", "f", "e", "")
							SAY("g", "f", "one"));

	assert_string_equal(active_path(&reading),
			    json("state/settings: {'provider':'p','model':'m/x'} | "
				 "user/compaction: The context was cleared here. | user: one"));
	assert_int_equal(reading.conversation->meta.usage.input, 7);
	assert_int_equal(reading.conversation->meta.usage.reasoning, 2);
	assert_string_equal(unknown_types_of(&reading), "novelty=1");
	reading_release(&reading);
}

TEST(typed_text_is_told_from_the_programs)
{
	write_json(
		LOG,
		HEADER("s") MESSAGE("a", "", "'role':'developer','content':'rule'") MESSAGE(
			"b", "a", "'role':'user','attribution':'agent','content':'go on'")
			MESSAGE("c", "b",
				"'role':'pythonExecution','code':'1/0','output':'no','exitCode':1")
				MESSAGE("d", "c",
					"'role':'fileMention','files':[{'path':'a.c','content':'"
					"int'}]") ENTRY("custom_message", "e", "d",
							",'customType':'skill-prompt','attribution'"
							":'user','content':'steps','details':{'"
							"name':'pdf','args':'split'}")
					MESSAGE("f", "e",
						"'role':'toolResult','toolName':'ask','content':'x'"
						",'details':{'results':[{'selectedOptions':['red'],"
						"'customInput':'dark'},{'selectedOptions':['"
						"default'],'timedOut':true}]}"));
	expect_only_path("oh-my-pi", "omp", "s",
			 "system/injected: rule | user/injected: go on | user: $ 1/0 | "
			 "user/injected!: no | user/injected: a.c\n\nint | user: /skill:pdf split "
			 "| user/injected: steps | tool: [red\n\ndark] x");
}

TEST(an_image_is_read_from_the_blobs_and_from_nowhere_else)
{
	write_file("omp/blobs/ab", "png");
	write_file("omp/agent.db", "login");

	struct reading reading = read_log(
		HEADER("s") MESSAGE("a", "",
				    "'role':'user','content':[{'type':'image','mimeType':'image/"
				    "png','data':'blob:sha256:ab'},{'type':'image','data':'blob:"
				    "sha256:../agent.db'}]"));

	assert_string_equal(active_path(&reading), "user: [image not in the store] <image/png>");
	assert_int_equal(reading.conversation->borrowed.count, 1);
	reading_release(&reading);
}

TEST(a_subagent_is_in_the_folder_of_its_parent)
{
	write_json("omp/sessions/-demo/2026_s/Scout.jsonl", HEADER("t") SAY("a", "", "task"));

	struct reading reading = read_session("oh-my-pi", "omp", "t");

	assert_string_equal(active_path(&reading), "user/injected: task");
	assert_string_equal(reading.conversation->meta.parent, "s");
	reading_release(&reading);
}

TEST(it_is_found_and_resumed_as_itself)
{
	write_json(LOG, HEADER("s"));
	assert_string_equal(discovered("oh-my-pi"), "~/.omp/agent");
	assert_string_equal(resume_command("oh-my-pi", "omp", "s"),
			    keep(sfs_sprintf("omp --resume %s", scratch(LOG))));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(the_title_stands_before_the_header_and_is_rewritten_in_place),
		TEST_ENTRY(its_own_entries_are_links_in_the_chain),
		TEST_ENTRY(typed_text_is_told_from_the_programs),
		TEST_ENTRY(an_image_is_read_from_the_blobs_and_from_nowhere_else),
		TEST_ENTRY(a_subagent_is_in_the_folder_of_its_parent),
		TEST_ENTRY(it_is_found_and_resumed_as_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
