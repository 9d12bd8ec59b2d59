#include "tests/support/world.h"

#define S "all/s"

static struct world world;

static void begin(void)
{
	world_open(&world, "store");
	assert_ok(do_mkdir(&world, S));
	assert_ok(do_append(&world, S "/messages.jsonl",
			    json("{'role':'system','content':'1'}\n{'role':'user','content':'2','"
				 "kind':'injected'}\n"
				 "{'role':'user','content':'3'}\n"
				 "{'role':'assistant','content':'4','reasoning':'unsaid','tool_"
				 "calls':[{'id':'c','name':'Tool'}]}\n")));
	assert_ok(do_mkdir(&world, S "/bookmarks/mark"));
	assert_ok(do_append(&world, S "/messages.jsonl",
			    json("{'role':'tool','content':'5','is_error':true}\n{'role':'tool','"
				 "content':'6'}\n"
				 "{'role':'assistant','content':'7'}\n{'role':'user','content':'8'}"
				 "\n{'role':'assistant','content':'9'}\n")));
}

TEST(each_term_selects_what_it_says)
{
	static const char *const cases[][2] = {
		{ "7", "7" },
		{ "3-5", "3|4|5" },
		{ "8-", "8|9" },
		{ "8-99", "8|9" },
		{ "99", "" },
		{ "first-2", "1|2" },
		{ "last-2", "8|9" },
		{ "last-0", "" },
		{ "around-2", "1|2|3|4|5" },
		{ "around-5", "2|3|4|5|6|7|8" },
		{ "since-mark", "5|6|7|8|9" },
		{ "tokens-3", "7|8|9" },
		{ "user", "2|3|8" },
		{ "assistant", "4|7|9" },
		{ "tool", "5|6" },
		{ "errors", "5" },
		{ "chat", "3|4|7|8|9" },
		{ "chat,last-2", "8|9" },
		{ "last-4,user", "8" },
		{ "user,3-", "3|8" },
		{ "line-1", "1|2|3|4" },
		{ "line-9999", "" },
	};

	begin();
	for (size_t i = 0; i < SFS_COUNT(cases); i++) {
		assert_string_equal(said(&world, path_of(S "/slices/%s.jsonl", cases[i][0])),
				    cases[i][1]);
		assert_int_equal(*cat(&world, path_of(S "/slices/%s.md", cases[i][0])),
				 *cases[i][1] ? '#' : '\0');
	}
	assert_lacks(cat(&world, S "/slices/chat.md"), "unsaid");
	assert_lacks(cat(&world, S "/slices/chat.jsonl"), "Tool");
	world_close(&world);
}

TEST(a_line_that_grep_names_is_in_the_middle_of_its_slice)
{
	begin();

	const char *text = cat(&world, S "/transcript.md");
	const char *heading = strstr(text, "## tool [5 ");
	const size_t line =
		1 + sfs_str_count((struct sfs_str){ text, (size_t)(heading - text) }, '\n');

	assert_string_equal(said(&world, path_of(S "/slices/line-%zu.jsonl", line)),
			    "2|3|4|5|6|7|8");
	assert_string_equal(said(&world, path_of(S "/slices/line-%zu.jsonl", line - 2)),
			    "1|2|3|4|5|6|7");
	world_close(&world);
}

TEST(what_does_not_parse_is_not_there)
{
	static const char *const bad[] = { "7",
					   "0.md",
					   "5-3.md",
					   "last-.md",
					   "last-x.md",
					   "users.md",
					   "chat,.md",
					   ",chat.md",
					   ".md",
					   "since-nobody.md",
					   "99999999999999999999.md" };

	begin();
	for (size_t i = 0; i < SFS_COUNT(bad); i++)
		assert_false(exists(&world, path_of(S "/slices/%s", bad[i])));
	assert_string_equal(names(&world, S "/slices"), "brief.md chat.md last-10.md user.md");
	world_close(&world);
}

TEST(a_position_opens_by_number_or_id_and_takes_no_messages_itself)
{
	begin();
	assert_string_equal(said(&world, S "/@3"), "1|2|3");
	assert_string_equal(said(&world, path_of(S "/@%.12s/@2", cat(&world, S "/@3/tip"))), "1|2");
	assert_false(exists(&world, S "/@0") || exists(&world, S "/@10") ||
		     exists(&world, S "/bookmarks/mark/@5"));
	assert_ok(do_append(&world, S "/@3/append/assistant", "other"));
	assert_string_equal(said(&world, S), "1|2|3|other");
	assert_string_equal(said(&world, S "/slices/since-main.jsonl"), "other");
	assert_string_equal(cat(&world, S "/tree.txt"), "1-3  system: 1\n"
							"├─ 4  assistant: 4  [bookmark mark]\n"
							"│  5-9  tool: 5  [main]\n"
							"└─ 4  assistant: other  [* edit-1]\n");
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(each_term_selects_what_it_says),
		TEST_ENTRY(a_line_that_grep_names_is_in_the_middle_of_its_slice),
		TEST_ENTRY(what_does_not_parse_is_not_there),
		TEST_ENTRY(a_position_opens_by_number_or_id_and_takes_no_messages_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
