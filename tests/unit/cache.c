#include "tests/support/world.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/catalog/private.h"
#include "core/search/search.h"
#include "tests/support/history.h"

enum {
	OTHERS = 20
};

static void expect_everything(struct world *world)
{
	assert_string_equal(said(world, "by-id/a"), "apple|pear");
	assert_contains(names(world, "search/pear"), "01-");
	assert_lacks(names(world, "search/pear"), "PARTIAL");
}

static void set_age(const char *relative, time_t seconds)
{
	const struct timespec then = { time(NULL) - seconds };

	assert_int_equal(
		utimensat(AT_FDCWD, scratch(relative), (struct timespec[]){ then, then }, 0), 0);
}

TEST(a_session_is_parsed_once)
{
	struct sfs_strings files = { 0 };
	struct stat before;
	struct stat after;
	struct world world;

	agent_session("a", "apple|pear");
	world_open(&world, "store");
	expect_everything(&world);
	files_under(&files, "store-cache/parsed");
	assert_int_equal(files.count, 1);
	assert_int_equal(stat(scratch(files.items[0]), &before), 0);
	world_reopen(&world);
	expect_everything(&world);
	assert_int_equal(stat(scratch(files.items[0]), &after), 0);
	assert_int_equal(sfs_hash_stat(0, &before), sfs_hash_stat(0, &after));
	sfs_strings_release(&files);
	world_close(&world);
}

/* Reads other sessions until `id` has only its state in memory. */
static void put_to_rest(struct world *world, const char *id)
{
	said(world, path_of("by-id/%s", id));
	for (int i = 0; i < OTHERS; i++)
		said(world, path_of("by-id/other-%d", i));
	assert_null(sfs_catalog_by_id(world->catalog, id)->session);
	assert_non_null(sfs_catalog_by_id(world->catalog, id)->published);
}

TEST(a_resting_session_is_read_without_loading_and_sees_every_change)
{
	static const char *const ids[] = { "grown", "written", "named", "deleted" };
	struct world world;
	struct world other;

	for (size_t i = 0; i < SFS_COUNT(ids); i++)
		agent_session(ids[i], "apple|pear");
	for (int i = 0; i < OTHERS; i++)
		agent_session(path_of("other-%d", i), "plum");
	world_open(&world, "store");
	world_open(&other, "store");
	for (size_t i = 0; i < SFS_COUNT(ids); i++) {
		put_to_rest(&world, ids[i]);
		assert_string_equal(said(&world, path_of("by-id/%s", ids[i])), "apple|pear");
		assert_null(sfs_catalog_by_id(world.catalog, ids[i])->session);
	}
	assert_ok(do_append(&world, "by-id/written/append/user", "fig"));
	assert_string_equal(said(&world, "by-id/written"), "apple|pear|fig");
	assert_ok(do_save(&other, "by-id/named/meta.json", json("{'title':'Fruit'}")));
	assert_contains(cat(&world, "by-id/named/meta.json"), "Fruit");
	agent_session("grown", "apple|pear|lime");
	assert_int_equal(unlink(agent_file("deleted")), 0);
	sfs_catalog_rescan(world.catalog);
	assert_string_equal(said(&world, "by-id/grown"), "apple|pear|lime");
	assert_false(exists(&world, "by-id/deleted"));
	world_close(&other);
	world_close(&world);
}

TEST(the_cache_can_be_removed_while_in_use)
{
	struct world world;

	agent_session("a", "apple|pear");
	world_open(&world, "store");
	expect_everything(&world);
	assert_ok(sfs_remove_tree(world.config.cache));
	expect_everything(&world);
	world_reopen(&world);
	expect_everything(&world);
	assert_true(tree_holds("store-cache/parsed", "pear"));
	world_close(&world);
}

enum damage {
	EMPTIED,
	HALVED,
	START_OVERWRITTEN,
	END_OVERWRITTEN,
	DAMAGES
};

static void damage_cache(enum damage damage)
{
	struct sfs_strings files = { 0 };

	files_under(&files, "store-cache");
	assert_true(files.count >= 3);
	SFS_EACH (file, &files) {
		const int fd = open(scratch(*file), O_WRONLY);
		const off_t size = lseek(fd, 0, SEEK_END);
		const off_t from = damage == END_OVERWRITTEN ? size / 2 : 0;
		const off_t to = damage == END_OVERWRITTEN ? size : 16;

		if (damage <= HALVED)
			assert_int_equal(ftruncate(fd, damage == HALVED ? size / 2 : 0), 0);
		else
			assert_ok(sfs_write_at(fd, (uint64_t)from,
					       sfs_str(path_of("%*s", (int)(to - from), "x"))));
		close(fd);
	}
	sfs_strings_release(&files);
}

TEST(a_damaged_cache_is_rebuilt_whether_in_use_or_not)
{
	agent_session("a", "apple|pear");
	for (int round = 0; round < 2 * DAMAGES; round++) {
		struct world world;

		world_open(&world, "store");
		expect_everything(&world);
		world_reopen(&world);
		expect_everything(&world);
		damage_cache(round / 2);
		if (round % 2)
			world_reopen(&world);
		expect_everything(&world);
		world_close(&world);
		assert_ok(sfs_remove_tree(scratch("store-cache")));
	}
}

TEST(everything_works_where_there_can_be_no_cache)
{
	struct world world;

	agent_session("a", "apple|pear");
	write_file("store-cache", "a file is in the way");
	world_open(&world, "store");
	expect_everything(&world);
	world_close(&world);
}

TEST(a_deleted_session_is_forgotten_whether_in_use_or_not)
{
	struct world world;

	agent_session("a", "apple");
	agent_session("b", "banana");
	agent_session("c", "cherry");
	world_open(&world, "store");
	assert_string_equal(said(&world, "by-id/a"), "apple");
	assert_string_equal(said(&world, "by-id/b"), "banana");
	assert_string_equal(said(&world, "by-id/c"), "cherry");
	assert_int_equal(unlink(agent_file("a")), 0);
	sfs_catalog_rescan(world.catalog);
	world_close(&world);
	assert_false(tree_holds("store-cache", "apple"));
	assert_int_equal(unlink(agent_file("b")), 0);
	world_open(&world, "store");
	world_close(&world);
	assert_false(tree_holds("store-cache", "banana"));
	assert_true(tree_holds("store-cache/parsed", "cherry"));
}

TEST(a_run_without_a_source_leaves_its_cache_alone)
{
	struct world world;

	agent_session("a", "apple|pear");
	world_open(&world, "store");
	expect_everything(&world);
	world.config.no_discover = true;
	world_reopen(&world);
	assert_string_equal(names(&world, "search/pear"), "");
	sfs_cache_sweep(world.catalog);
	world_close(&world);
	assert_true(tree_holds("store-cache/parsed", "pear"));
	assert_true(tree_holds("store-cache/search", "pear"));
}

TEST(what_a_crash_left_goes_once_it_is_old)
{
	static const char *const strays[] = { "store-cache/.sesfs-0123456789ab.tmp",
					      "store-cache/parsed/0123456789abcdef.01234567",
					      "store-cache/parsed/0123456789abcdef" };
	struct world world;

	world_open(&world, "store");
	for (size_t i = 0; i < SFS_COUNT(strays); i++) {
		write_file(strays[i], "half");
		sfs_cache_sweep(world.catalog);
		assert_true(sfs_is_file(scratch(strays[i])));
		set_age(strays[i], 7200);
		sfs_cache_sweep(world.catalog);
		assert_false(sfs_is_file(scratch(strays[i])));
	}
	world_close(&world);
}

TEST(past_the_limit_the_least_recently_used_goes_and_still_reads)
{
	struct sfs_strings files = { 0 };
	struct world world;

	write_json(".config/sesfs/config.json", "{'cache': {'max_mib': 0.15}}");
	agent_session("a", path_of("q|apple%*s", 100000, "."));
	agent_session("b", path_of("q|banana%*s", 100000, "."));
	world_open(&world, "store");
	assert_contains(said(&world, "by-id/a"), "apple");
	files_under(&files, "store-cache/parsed");
	set_age(files.items[0], 60);
	assert_contains(said(&world, "by-id/b"), "banana");
	world_reopen(&world);
	assert_false(tree_holds("store-cache", "apple"));
	assert_true(tree_holds("store-cache", "banana"));
	assert_contains(said(&world, "by-id/a"), "apple");
	sfs_strings_release(&files);
	world_close(&world);
}

TEST(purging_the_index_leaves_no_word)
{
	struct world world;

	agent_session("a", "apple|pear");
	world_open(&world, "store");
	expect_everything(&world);
	assert_true(tree_holds("store-cache/search", "pear"));
	assert_ok(sfs_index_purge(&world.config));
	assert_false(tree_holds("store-cache/search", "pear"));
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_session_is_parsed_once),
		TEST_ENTRY(a_resting_session_is_read_without_loading_and_sees_every_change),
		TEST_ENTRY(the_cache_can_be_removed_while_in_use),
		TEST_ENTRY(a_damaged_cache_is_rebuilt_whether_in_use_or_not),
		TEST_ENTRY(everything_works_where_there_can_be_no_cache),
		TEST_ENTRY(a_deleted_session_is_forgotten_whether_in_use_or_not),
		TEST_ENTRY(a_run_without_a_source_leaves_its_cache_alone),
		TEST_ENTRY(what_a_crash_left_goes_once_it_is_old),
		TEST_ENTRY(past_the_limit_the_least_recently_used_goes_and_still_reads),
		TEST_ENTRY(purging_the_index_leaves_no_word),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
