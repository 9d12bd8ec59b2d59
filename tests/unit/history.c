#include "tests/support/world.h"

#include <stdio.h>

#include "core/git/checkpoint.h"
#include "core/git/historian.h"
#include "core/git/history.h"

static struct world world;

/* What stock git prints, which must succeed. */
static const char *git(const char *repository, const char *arguments)
{
	struct sfs_buf out = { 0 };
	/* NOLINTNEXTLINE(cert-env33-c): the arguments are this file's own */
	FILE *pipe = popen(path_of("git -C store/%s %s", repository, arguments), "r");

	assert_non_null(pipe);
	for (int c; (c = fgetc(pipe)) != EOF;)
		sfs_buf_putc(&out, (char)c);
	assert_int_equal(pclose(pipe), 0);
	return keep(sfs_buf_detach(&out));
}

static const char *history(const char *arguments)
{
	return git(SFS_HISTORY_NAME, arguments);
}

static struct sfs_card *card_of(const char *name)
{
	return sfs_catalog_named(world.catalog, SFS_ALL, name);
}

static void update(const char *name)
{
	struct sfs_card *card = card_of(name);

	assert_ok(sfs_history_update(world.config.store, &(struct sfs_history_job){ &card, 1 }));
}

static void start(const char *name, const char *text)
{
	assert_ok(do_mkdir(&world, path_of("all/%s", name)));
	assert_ok(do_append(&world, path_of("all/%s/transcript.md", name), text));
}

static void add_many(const char *position, unsigned count)
{
	struct sfs_buf text = { 0 };

	for (unsigned i = 0; i < count; i++)
		sfs_buf_printf(&text, "## %s\n\nmessage %u\n\n", i % 3 ? "assistant" : "user", i);
	assert_ok(do_append(&world, path_of("%s/transcript.md", position), text.data));
	sfs_buf_release(&text);
}

static void expect_same_as_rebuilt(const char *name)
{
	const char *refs = history("for-each-ref");

	history("fsck --strict --no-dangling");
	assert_ok(sfs_repo_clear(world.config.store, SFS_HISTORY_NAME));
	update(name);
	assert_string_equal(history("for-each-ref"), refs);
}

static unsigned long counted(const char *what)
{
	const char *line = strstr(history("count-objects -v"), what);

	assert_non_null(line);
	return strtoul(line + strlen(what), NULL, 10);
}

static void change_at_random(uint64_t *seed, unsigned step)
{
	const char *branch = path_of("all/s/branches/b%u", random_below(seed, 4));
	const char *place = path_of("%u", random_below(seed, 12));

	if (!exists(&world, branch)) {
		assert_ok(do_mkdir(&world, branch));
		return;
	}
	switch (random_below(seed, 6)) {
	case 0:
		assert_ok(do_rmdir(&world, branch));
		break;
	case 1:
		if (exists(&world, path_of("%s/@%s", branch, place)))
			assert_ok(do_save(&world, path_of("%s/tip", branch), place));
		break;
	case 2:
		if (exists(&world, path_of("%s/messages/00004-user.md", branch)))
			assert_ok(do_save(&world, path_of("%s/messages/00004-user.md", branch),
					  path_of("edit %u", step)));
		break;
	default:
		add_many(branch, 1 + random_below(seed, 3));
	}
}

TEST(catching_up_in_any_steps_equals_a_rebuild)
{
	uint64_t seed = 8;

	world_open(&world, "store");
	start("s", "first");
	add_many("all/s", 12);
	for (unsigned step = 0; step < 90; step++) {
		change_at_random(&seed, step);
		if (random_below(&seed, 3))
			update("s");
	}
	update("s");
	assert_in_range(counted("packs: "), 1, 24);
	expect_same_as_rebuilt("s");
	world_close(&world);
}

TEST(an_append_writes_five_objects_across_the_ends_of_directories)
{
	world_open(&world, "store");
	start("s", "first");
	add_many("all/s", 197);
	update("s");
	for (unsigned n = 199; n <= 201; n++) {
		const unsigned long before = counted("in-pack: ");

		add_many("all/s", 1);
		update("s");
		assert_int_equal(counted("in-pack: "), before + 5);
	}
	assert_string_equal(history("ls-tree -r --name-only HEAD | sed -n '1p;99,100p;199,$p'"),
			    "000/00/00001-user.md\n000/00/00099-assistant.md\n"
			    "000/01/00100-assistant.md\n000/01/00199-user.md\n"
			    "000/02/00200-user.md\n000/02/00201-user.md\n");
	assert_int_equal(counted("count: "), 0);
	expect_same_as_rebuilt("s");
	world_close(&world);
}

static void checkpoint(const char *name, const char *text)
{
	struct sfs_capture capture = { 0 };
	struct sfs_site site;
	git_oid commit;

	write_file("project/shared", "in every checkpoint");
	write_file("project/file", text);
	assert_ok(do_save(&world, path_of("all/%s/meta.json", name),
			  path_of("{\"cwd\": \"%s\"}", scratch("project"))));
	assert_ok(sfs_site_find(&site, card_of(name), SFS_HEAD));
	assert_ok(sfs_checkpoint_make(&commit, &capture, &site));
	sfs_capture_release(&capture);
	sfs_site_release(&site);
}

/* `meanwhile` is what a user has had git do to both repositories. */
static void remove_after(const char *meanwhile)
{
	static const char *const repositories[] = { SFS_HISTORY_NAME, SFS_CHECKPOINTS_NAME };
	static const char dump[] = "cat-file --batch-all-objects --batch | tr -d '\\0'";
	struct sfs_strings ids = { 0 };

	world_open(&world, "store");
	start("secret", "a marker phrase");
	start("other", "harmless");
	checkpoint("secret", "a marker phrase");
	checkpoint("other", "harmless");
	update("other");
	update("secret");
	for (size_t i = 0; i < SFS_COUNT(repositories); i++) {
		git(repositories[i], meanwhile);
		assert_contains(git(repositories[i], dump), "marker");
	}
	sfs_strings_add(&ids, sfs_card_id(card_of("secret")));
	assert_ok(sfs_history_remove(world.config.store, &ids));
	assert_ok(sfs_checkpoints_remove(world.config.store, &ids));
	for (size_t i = 0; i < SFS_COUNT(repositories); i++) {
		git(repositories[i], "fsck --strict 2>&1");
		assert_lacks(git(repositories[i], dump), "marker");
		assert_contains(git(repositories[i], dump), "harmless");
	}
	assert_string_equal(cat(&world, "all/other/files/shared"), "in every checkpoint");
	sfs_strings_release(&ids);
	world_close(&world);
}

TEST(removing_a_session_takes_its_objects_and_no_others)
{
	remove_after("version");
}

TEST(removing_reaches_into_a_pack_of_git_gc)
{
	remove_after("gc -q");
}

TEST(removing_reaches_loose_objects)
{
	remove_after("-c 'alias.loosen=!mkdir old && mv objects/pack/* old && for p in old/*.pack; "
		     "do git unpack-objects -q <$p; done && rm -rf old' loosen");
}

static void no_complaint(SFS_UNUSED void *context, const char *subject, int err)
{
	fail_msg("%s: %s", subject, sfs_error_text(err));
}

TEST(following_opens_the_repository_only_after_a_change)
{
	struct sfs_historian historian = { .complain = no_complaint };

	world_open(&world, "store");
	start("s", "first");
	historian.catalog = world.catalog;
	assert_ok(sfs_historian_catch_up(&historian));
	world_reopen(&world);
	historian.catalog = world.catalog;
	write_file("store/" SFS_HISTORY_NAME "/config", "[unreadable");
	assert_ok(sfs_historian_catch_up(&historian));
	add_many("all/s", 1);
	assert_fails(sfs_historian_catch_up(&historian), EIO, "--rebuild");
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(catching_up_in_any_steps_equals_a_rebuild),
		TEST_ENTRY(an_append_writes_five_objects_across_the_ends_of_directories),
		TEST_ENTRY(removing_a_session_takes_its_objects_and_no_others),
		TEST_ENTRY(removing_reaches_into_a_pack_of_git_gc),
		TEST_ENTRY(removing_reaches_loose_objects),
		TEST_ENTRY(following_opens_the_repository_only_after_a_change),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
