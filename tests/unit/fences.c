#include "tests/support/world.h"

#define S "all/s"
#define TRANSCRIPT S "/transcript.md"

static struct world world;

static void begin(const char *output)
{
	world_open(&world, "store");
	assert_ok(do_mkdir(&world, S));
	assert_ok(
		do_append(&world, S "/messages.jsonl",
			  json(path_of("{'role':'user','content':'go'}\n"
				       "{'role':'assistant','content':'so','tool_calls':[{'id':'c',"
				       "'name':'Run','arguments':{'command':'ls'}}]}\n"
				       "{'role':'tool','tool_call_id':'c','content':'%s'}\n",
				       output))));
}

/* `text` without the lines that are just `fence`. */
static const char *without(const char *text, const char *fence)
{
	struct sfs_buf out = { 0 };

	for (struct sfs_str line, rest = sfs_str(text); sfs_str_split(&rest, '\n', &line);)
		if (!sfs_str_is(line, fence))
			sfs_buf_add(&out, line.data, line.len + 1);
	return keep(sfs_buf_detach(&out));
}

TEST(a_fence_is_longer_than_any_in_its_text)
{
	begin("a\\n```\\n  ``````\\nb");
	assert_string_equal(cat(&world, S "/messages/00003-tool.md"),
			    "### [result] Run (c)\n\n```````\na\n```\n  ``````\nb\n```````\n");
	world_close(&world);
}

TEST(an_empty_result_has_no_fence)
{
	begin(" \\n");
	assert_string_equal(cat(&world, S "/messages/00003-tool.md"), "### [result] Run (c)\n");
	world_close(&world);
}

TEST(no_edit_brings_a_fence_into_a_result)
{
	static const char *const cases[][2] = {
		{ "````\nnew\n````\n", "new" },
		{ "````\nold\nnew\n", "old\nnew" },
		{ "new\n````\n", "new" },
		{ "new\n````\nold\n````\n", "new\nold" },
		{ "````\nnew\n````\nmore\n", "new\nmore" },
		{ "````\r\nnew\r\n````\r\n", "new" },
		{ "````\n````\nnew\n````\n````\n", "````\nnew\n````" },
	};

	begin("old");

	const char *text = cat(&world, TRANSCRIPT);

	for (size_t i = 0; i < SFS_COUNT(cases); i++) {
		assert_ok(do_save(&world, TRANSCRIPT,
				  replaced(text, "````\nold\n````\n", cases[i][0])));
		assert_string_equal(said(&world, S), path_of("go|so|%s", cases[i][1]));
	}
	world_close(&world);
}

TEST(text_without_fences_saves_as_it_always_did)
{
	begin("````\\nold\\n````");

	const char *earlier = replaced(without(cat(&world, TRANSCRIPT), "`````"),
				       "````\ncommand: ls\n````\n", "command: ls\n");
	const char *log = cat(&world, S "/log.txt");

	assert_ok(do_save(&world, TRANSCRIPT, earlier));
	assert_string_equal(cat(&world, S "/log.txt"), log);
	assert_ok(do_save(&world, TRANSCRIPT, path_of("%s\nnext\n", earlier)));
	assert_string_equal(said(&world, S), "go|so|````\nold\n````|next");
	assert_ok(do_save(&world, TRANSCRIPT, replaced(earlier, "\nold\n", "\nnew\n")));
	assert_string_equal(said(&world, S), "go|so|````\nnew\n````");
	world_close(&world);
}

TEST(a_new_result_loses_its_fences_and_keeps_its_own_code_block)
{
	world_open(&world, "store");
	assert_ok(do_mkdir(&world, S));
	assert_ok(do_append(&world, TRANSCRIPT,
			    "## tool\n\n````\n\na\n````\n\n## tool\n\n```\nb\n```\n\n"
			    "## tool\n\n````\nc\n\n## user\n\n````\nd\n````\n"));
	assert_string_equal(said(&world, S), "\na|```\nb\n```|````\nc|````\nd\n````");
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_fence_is_longer_than_any_in_its_text),
		TEST_ENTRY(an_empty_result_has_no_fence),
		TEST_ENTRY(no_edit_brings_a_fence_into_a_result),
		TEST_ENTRY(text_without_fences_saves_as_it_always_did),
		TEST_ENTRY(a_new_result_loses_its_fences_and_keeps_its_own_code_block),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
