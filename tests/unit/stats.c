#include "tests/support/world.h"

#include "core/search/stats.h"
#include "tests/support/history.h"

/* Each tally as "name sessions messages input output cents unpriced", joined by |. */
static const char *table(struct world *world, enum sfs_grouping grouping)
{
	struct sfs_buf text = { 0 };
	struct sfs_stats stats;

	sfs_stats_gather(&stats, world->catalog, (struct sfs_stats_scope){ 0 });
	SFS_EACH (tally, &stats.groups[grouping])
		sfs_buf_printf(&text, "%s%s %d %d %d %d %.0f %d", text.len ? "|" : "", tally->name,
			       (int)tally->sessions, (int)tally->messages, (int)tally->usage.input,
			       (int)tally->usage.output, tally->usage.cost * 100,
			       (int)tally->unpriced);
	sfs_stats_release(&stats);
	return keep(sfs_buf_detach(&text));
}

TEST(each_grouping_adds_up)
{
	struct world world;

	agent_session("a", "q|a|q|a");
	agent_session("b", "q|a");
	world_open(&world, "store");
	assert_string_equal(table(&world, SFS_PER_PROJECT), "demo 2 6 3000 600 0 3600");
	assert_string_equal(table(&world, SFS_PER_AGENT), "claude-code 2 6 3000 600 0 3600");
	assert_string_equal(table(&world, SFS_PER_MODEL), "demo-1 2 3 3000 600 0 3600");
	setenv("TZ", "UTC0", 1);
	assert_string_equal(table(&world, SFS_PER_DAY), "2025-03-04 2 6 3000 600 0 3600");
	setenv("TZ", "EAST-13", 1);
	assert_string_equal(table(&world, SFS_PER_DAY), "2025-03-05 2 6 3000 600 0 3600");
	unsetenv("TZ");
	world_close(&world);
}

TEST(what_a_fork_or_a_save_copies_counts_once)
{
	struct world world;

	agent_session("a", "first|reply|next|other");
	write_file(".claude/projects/-srv-demo/b.jsonl",
		   read_file(".claude/projects/-srv-demo/a.jsonl"));
	world_open(&world, "store");
	assert_string_equal(table(&world, SFS_PER_AGENT), "claude-code 1 4 2000 400 0 2400");
	assert_ok(do_save(&world, "by-id/a/transcript.md",
			  replaced(cat(&world, "by-id/a/transcript.md"), "reply", "edited")));
	assert_string_equal(table(&world, SFS_PER_AGENT), "claude-code 1 5 2000 400 0 2400");
	world_close(&world);
}

TEST(a_recorded_cost_beats_a_price_and_a_missing_price_is_not_zero)
{
	struct world world;

	write_json(
		".config/sesfs/config.json",
		"{'prices': {'demo-*': {'input': 1000}, 'demo-1': {'input': 100, 'output': 500}}}");
	agent_session("a", "q|a");
	world_open(&world, "store");
	assert_ok(do_mkdir(&world, "all/s"));
	assert_ok(do_append(&world, "all/s/messages.jsonl",
			    json("{'role':'assistant','content':'x','model':'demo-2',"
				 "'usage':{'input_tokens':100,'output_tokens':7}}\n"
				 "{'role':'assistant','content':'y','model':'demo-3',"
				 "'usage':{'input_tokens':5,'cost':3}}\n")));
	assert_string_equal(table(&world, SFS_PER_MODEL),
			    "demo-1 1 1 1000 200 20 0|demo-2 1 1 100 7 10 7|demo-3 1 1 5 0 300 0");
	assert_ok(do_rmdir(&world, "all/s"));
	assert_string_equal(table(&world, SFS_PER_MODEL), "demo-1 1 1 1000 200 20 0");
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(each_grouping_adds_up),
		TEST_ENTRY(what_a_fork_or_a_save_copies_counts_once),
		TEST_ENTRY(a_recorded_cost_beats_a_price_and_a_missing_price_is_not_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
