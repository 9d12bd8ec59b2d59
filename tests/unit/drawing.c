/* tree.txt of sessions with many forks. */
#include "tests/support/world.h"

#define DRAWING "by-id/s1/tree.txt"

static void prompt(const char *uuid, const char *parent)
{
	append_json(
		".claude/projects/-demo/s1.jsonl",
		path_of("{'type':'user','uuid':'%s','parentUuid':'%s','message':{'content':'%s'},"
			"'timestamp':'2026-03-04T05:06:07Z'}\n",
			uuid, parent, uuid));
}

/* Each prompt after the first is typed twice, and the session goes on from the second. */
static void rewind_often(unsigned rewinds)
{
	prompt("kept0", "");
	for (unsigned i = 1; i <= rewinds; i++) {
		prompt(path_of("left%u", i), path_of("kept%u", i - 1));
		prompt(path_of("kept%u", i), path_of("kept%u", i - 1));
	}
}

/* Without the names of the agent's other branches, which come from hashes. */
static const char *drawing(void)
{
	struct sfs_buf out = { 0 };
	struct world world;

	world_open(&world, "store");
	for (struct sfs_str rest = sfs_str(cat(&world, DRAWING)), line;
	     sfs_str_split(&rest, '\n', &line);) {
		if (sfs_str_contains(line, "  [alt-"))
			line.len -= strlen("  [alt-000000]");
		sfs_buf_printf(&out, "%.*s\n", SFS_STR_ARG(line));
	}
	world_close(&world);
	return keep(sfs_buf_detach(&out));
}

TEST(a_few_forks_nest)
{
	rewind_often(2);
	assert_string_equal(drawing(), "1  user: kept0\n"
				       "├─ 2  user: kept1\n"
				       "│  ├─ 3  user: kept2  [* main]\n"
				       "│  └─ 3  user: left2\n"
				       "└─ 2  user: left1\n");
}

TEST(many_forks_hang_from_a_trunk)
{
	struct sfs_buf expected = { 0 };

	rewind_often(300);
	sfs_buf_puts(&expected, "1  user: kept0\n");
	for (unsigned i = 1; i <= 300; i++)
		sfs_buf_printf(&expected, "├─ %u  user: left%u\n%u  user: kept%u%s\n", i + 1, i,
			       i + 1, i, i == 300 ? "  [* main]" : "");
	assert_string_equal(drawing(), keep(sfs_buf_detach(&expected)));
}

TEST(the_trunk_is_where_the_forks_are_though_main_leaves_it)
{
	rewind_often(20);
	prompt("again", "kept0");
	assert_contains(drawing(), "1  user: kept0\n"
				   "├─ 2  user: again  [* main]\n"
				   "├─ 2  user: left1\n"
				   "2  user: kept1\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_few_forks_nest),
		TEST_ENTRY(many_forks_hang_from_a_trunk),
		TEST_ENTRY(the_trunk_is_where_the_forks_are_though_main_leaves_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
