/* What two or three stores make of changes that none of the others had seen. */
#include "core/base/path.h"
#include "tests/support/syncing.h"

static void open_pair(struct world *a, struct world *b)
{
	world_open(a, "a");
	world_open(b, "b");
	assert_ok(do_mkdir(a, "all/s"));
	assert_ok(do_append(a, "all/s/append/user", "one"));
	sync_pair(a, b);
}

static void meet(struct world *a, struct world *b)
{
	sync_pair(a, b);
	assert_string_equal(whole_tree(a), whole_tree(b));
}

static void close_pair(struct world *a, struct world *b)
{
	world_close(a);
	world_close(b);
}

static void append_on_both(struct world *a, struct world *b)
{
	assert_ok(do_append(a, "all/s/append/user", "from a"));
	/* The later clock wins. */
	assert_ok(do_append(b, "all/s/append/user", "from b"));
	assert_ok(do_append(b, "all/s/append/user", "b again"));
}

TEST(concurrent_appends_become_two_branches)
{
	struct world a;
	struct world b;

	open_pair(&a, &b);
	append_on_both(&a, &b);
	meet(&a, &b);
	assert_string_equal(names(&a, "all/s/branches"), "main main.1");
	assert_string_equal(said(&a, "all/s/branches/main"), "one|from b|b again");
	assert_string_equal(said(&a, "all/s/branches/main.1"), "one|from a");

	assert_ok(do_append(&a, "all/s/branches/main.1/append/user", "more"));
	assert_ok(do_append(&b, "all/s/append/user", "on"));
	meet(&a, &b);
	assert_string_equal(names(&a, "all/s/branches"), "main main.1");
	assert_string_equal(said(&b, "all/s/branches/main.1"), "one|from a|more");

	assert_ok(do_rmdir(&b, "all/s/branches/main.1"));
	meet(&b, &a);
	assert_string_equal(names(&a, "all/s/branches"), "main");
	close_pair(&a, &b);
}

TEST(a_named_loser_outlives_its_machines_next_append)
{
	struct world a;
	struct world b;

	open_pair(&a, &b);
	append_on_both(&a, &b);
	sync_store(&a);
	sync_store(&b);
	assert_ok(do_rename(&b, "all/s/branches/main.1", "all/s/branches/theirs"));
	assert_ok(do_append(&a, "all/s/append/user", "a again"));
	meet(&a, &b);
	assert_string_equal(said(&a, "all/s/branches/theirs"), "one|from a");
	close_pair(&a, &b);
}

TEST(an_append_outlives_a_concurrent_discard)
{
	struct world a;
	struct world b;

	open_pair(&a, &b);
	assert_ok(do_mkdir(&a, "all/s/branches/x"));
	sync_pair(&a, &b);
	assert_ok(do_append(&a, "all/s/branches/x/append/user", "late"));
	assert_ok(do_append(&b, "all/s/append/user", "tick"));
	assert_ok(do_rmdir(&b, "all/s/branches/x"));
	meet(&a, &b);
	assert_string_equal(said(&b, "all/s/branches/x"), "one|late");
	close_pair(&a, &b);
}

static void share_a_message(struct world *world)
{
	assert_ok(do_mkdir(world, "all/s/branches/x"));
	assert_ok(do_append(world, "all/s/branches/x/append/user", "shared"));
	assert_ok(do_switch(world, "all/s", "x"));
	assert_ok(do_mkdir(world, "all/s/branches/y"));
}

TEST(two_rewinds_that_each_relied_on_the_other_branch_strand_nothing)
{
	struct world a;
	struct world b;

	open_pair(&a, &b);
	share_a_message(&a);
	sync_pair(&a, &b);
	assert_ok(do_save(&a, "all/s/branches/x/tip", "1"));
	assert_ok(do_save(&b, "all/s/branches/y/tip", "1"));
	assert_string_equal(names(&a, "all/s/branches"), "main x y");
	meet(&a, &b);
	assert_contains(cat(&a, "all/s/other-branches.md"), "shared");
	close_pair(&a, &b);
}

TEST(a_discard_that_saw_the_rewind_takes_the_messages_with_it)
{
	struct world a;
	struct world b;

	open_pair(&a, &b);
	share_a_message(&a);
	assert_ok(do_save(&a, "all/s/branches/x/tip", "1"));
	assert_ok(do_rmdir(&a, "all/s/branches/y"));
	meet(&a, &b);
	assert_string_equal(names(&b, "all/s/branches"), "main x");
	close_pair(&a, &b);
}

TEST(concurrent_notes_and_tags_are_joined)
{
	struct world a;
	struct world b;

	open_pair(&a, &b);
	assert_ok(do_save(&a, "all/s/branches/main/note", "of a\n"));
	assert_ok(do_save(&b, "all/s/branches/main/note", "of b\n"));
	assert_ok(do_save(&a, "all/s/meta.json", json("{'tags':['x','both']}")));
	assert_ok(do_save(&b, "all/s/meta.json", json("{'tags':['y','both']}")));
	meet(&a, &b);
	assert_contains(cat(&a, "all/s/branches/main/note"), "of a\n");
	assert_contains(cat(&a, "all/s/branches/main/note"), "of b\n");
	assert_string_equal(names(&a, "by-tag"), "both x y");

	assert_ok(do_save(&a, "all/s/branches/main/note", "settled"));
	meet(&a, &b);
	assert_string_equal(cat(&b, "all/s/branches/main/note"), "settled");
	close_pair(&a, &b);
}

TEST(an_unseen_message_beats_trashing)
{
	struct world a;
	struct world b;

	open_pair(&a, &b);
	assert_ok(do_rename(&a, "all/s", ".trash/s"));
	assert_ok(do_append(&b, "all/s/append/user", "still here"));
	meet(&a, &b);
	assert_string_equal(said(&a, "all/s"), "one|still here");

	assert_ok(do_rename(&a, "all/s", ".trash/s"));
	meet(&a, &b);
	assert_string_equal(names(&b, ".trash"), "s");
	close_pair(&a, &b);
}

TEST(a_trashing_that_saw_everything_holds)
{
	struct world a;
	struct world b;

	open_pair(&a, &b);
	assert_ok(do_append(&a, "all/s/append/user", "two"));
	assert_ok(do_rename(&a, "all/s", ".trash/s"));
	assert_ok(do_mkdir(&b, "all/s/bookmarks/p"));
	assert_ok(do_mkdir(&b, "all/s/bookmarks/q"));
	assert_ok(do_rename(&b, "all/s", ".trash/s"));
	meet(&a, &b);
	assert_string_equal(names(&a, ".trash"), "s");
	close_pair(&a, &b);
}

TEST(of_two_sessions_with_one_name_the_younger_gets_a_suffix_until_it_is_free)
{
	struct world a;
	struct world b;

	open_pair(&a, &b);
	assert_ok(do_mkdir(&a, "all/twin"));
	assert_ok(do_mkdir(&b, "all/twin"));
	meet(&a, &b);
	assert_contains(names(&a, "all"), "s twin twin-");
	assert_ok(do_rename(&a, "all/twin", "all/elder"));
	meet(&a, &b);
	assert_string_equal(names(&a, "all"), "elder s twin");
	close_pair(&a, &b);
}

static void agent_says(const char *id, const char *parent, const char *text)
{
	append_json(".claude/projects/p/abc.jsonl",
		    path_of("{'type':'user','uuid':'%s','parentUuid':%s,'sessionId':'abc',"
			    "'timestamp':'2026-01-01T00:00:00Z','message':{'role':'user','content':"
			    "'%s'}}\n",
			    id, parent, text));
}

TEST(two_machines_adopt_one_agents_session)
{
	struct world a;
	struct world b;

	agent_says("m1", "null", "first");
	world_open(&a, "a");
	assert_ok(do_mkdir(&a, "by-id/abc/bookmarks/p"));
	assert_ok(do_mkdir(&a, "by-id/abc/bookmarks/q"));
	assert_ok(do_append(&a, "by-id/abc/append/user", "from a"));
	agent_says("m2", "'m1'", "second");
	world_open(&b, "b");
	assert_ok(do_append(&b, "by-id/abc/append/user", "from b"));
	meet(&a, &b);
	assert_ok(sfs_remove_tree(scratch(".claude")));
	world_reopen(&a);
	world_reopen(&b);
	meet(&a, &b);

	const char *everything = path_of("%s%s", cat(&a, "by-id/abc/transcript.md"),
					 cat(&a, "by-id/abc/other-branches.md"));

	assert_string_equal(names(&a, "by-id/abc/branches"), "edit-1 edit-1.1 main");
	assert_string_equal(said(&a, "by-id/abc/branches/main"), "first|second");
	assert_contains(everything, "from a");
	assert_contains(everything, "from b");
	assert_lacks(replaced(everything, "\nfirst\n", ""), "\nfirst\n");
	close_pair(&a, &b);
}

struct game {
	uint64_t seed;
	struct world stores[3];
	struct sfs_strings written;
};

static const char *pick(struct game *game, struct world *world, const char *dir)
{
	struct sfs_str rest = sfs_str(names(world, dir));
	struct sfs_str name = { 0 };
	uint32_t skip = random_below(&game->seed, (uint32_t)sfs_str_count(rest, ' ') + 1);

	while (sfs_str_split(&rest, ' ', &name) && skip)
		skip--;
	return name.len ? path_of("%s/%.*s", dir, SFS_STR_ARG(name)) : NULL;
}

/* Names are drawn from few, so that they collide. */
static void change_session(struct game *game, struct world *world, const char *session)
{
	const char *branch = pick(game, world, path_of("%s/branches", session));
	const char *name = path_of("n%u", random_below(&game->seed, 3));
	const char *text = path_of("<%zu>", game->written.count);
	int err;

	switch (random_below(&game->seed, 16)) {
	case 0:
		err = do_mkdir(world, path_of("%s/branches/%s", session, name));
		break;
	case 1:
		err = do_mkdir(world, path_of("%s/bookmarks/%s", session, name));
		break;
	case 2:
		err = do_switch(world, session, sfs_path_name(branch));
		break;
	case 3:
		err = do_rename(world, branch, path_of("%s/branches/%s", session, name));
		break;
	case 4:
		err = do_rename(world, session, path_of("all/%s", name));
		break;
	case 5:
		err = do_rename(world, session, path_of(".trash/%s", sfs_path_name(session)));
		break;
	case 6:
	case 7:
		err = do_save(world, path_of("%s/tip", branch), *said(world, branch) ? "1" : "0");
		break;
	case 8:
		err = do_save(world, path_of("%s/note", branch), name);
		break;
	default:
		assert_ok(do_append(world, path_of("%s/append/user", branch), text));
		sfs_strings_add(&game->written, text);
		return;
	}
	if (err != -EEXIST && err != -EPERM && err != -ENOTEMPTY)
		assert_ok(err);
}

static void take_turn(struct game *game)
{
	struct world *world = &game->stores[random_below(&game->seed, SFS_COUNT(game->stores))];
	const char *session = pick(game, world, "all");
	const char *trashed = pick(game, world, ".trash");
	const uint32_t move = random_below(&game->seed, 40);

	if (move < 7)
		sync_store(world);
	else if (move == 7)
		world_reopen(world);
	else if (move == 8 && trashed)
		do_rename(world, trashed, path_of("all/%s", sfs_path_name(trashed)));
	else if (move == 9 || !session)
		do_mkdir(world, path_of("all/n%u", random_below(&game->seed, 3)));
	else
		change_session(game, world, session);
}

static void play(uint64_t seed)
{
	enum {
		TURNS = 150
	};
	struct game game = { seed };

	assert_ok(sfs_remove_tree(scratch("remote")));
	for (size_t i = 0; i < SFS_COUNT(game.stores); i++)
		world_open(&game.stores[i], path_of("%u-%zu", (unsigned)seed, i));
	for (unsigned turn = 0; turn < TURNS; turn++)
		take_turn(&game);
	for (size_t i = 0; i < 2 * SFS_COUNT(game.stores); i++)
		sync_store(&game.stores[i % SFS_COUNT(game.stores)]);

	const char *tree = whole_tree(&game.stores[0]);

	assert_true(game.written.count > TURNS / 5);
	SFS_EACH (text, &game.written)
		assert_contains(tree, path_of("\n%s\n", *text));
	for (size_t i = 0; i < SFS_COUNT(game.stores); i++) {
		assert_string_equal(whole_tree(&game.stores[i]), tree);
		world_reopen(&game.stores[i]);
		assert_string_equal(whole_tree(&game.stores[i]), tree);
		world_close(&game.stores[i]);
	}
	sfs_strings_release(&game.written);
}

static uint64_t games = 3;

/* Read before a test clears the environment. */
__attribute__((constructor)) static void count_games(void)
{
	sfs_str_to_number(sfs_str(getenv("SESFS_GAMES")), &games);
}

TEST(three_stores_that_change_and_sync_at_random_end_alike_and_lose_nothing)
{
	for (uint64_t seed = 1; seed <= games; seed++)
		play(seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(concurrent_appends_become_two_branches),
		TEST_ENTRY(a_named_loser_outlives_its_machines_next_append),
		TEST_ENTRY(an_append_outlives_a_concurrent_discard),
		TEST_ENTRY(two_rewinds_that_each_relied_on_the_other_branch_strand_nothing),
		TEST_ENTRY(a_discard_that_saw_the_rewind_takes_the_messages_with_it),
		TEST_ENTRY(concurrent_notes_and_tags_are_joined),
		TEST_ENTRY(an_unseen_message_beats_trashing),
		TEST_ENTRY(a_trashing_that_saw_everything_holds),
		TEST_ENTRY(
			of_two_sessions_with_one_name_the_younger_gets_a_suffix_until_it_is_free),
		TEST_ENTRY(two_machines_adopt_one_agents_session),
		TEST_ENTRY(three_stores_that_change_and_sync_at_random_end_alike_and_lose_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
