/* Damage to each line of a journal in turn. SESFS_THOROUGH=1 tries every byte. */
#include "core/journal/repair.h"
#include "core/session/check.h"
#include "tests/support/changes.h"
#include "tests/support/disk.h"

enum {
	MESSAGES = 8
};

struct subject {
	struct world world;
	const char *id, *path;
	struct sfs_str sound;
};

/* Line 1 makes the session, and line N + 1 holds "word-N". */
static void prepare(struct subject *subject)
{
	struct world *world = &subject->world;

	disk_restore();
	world_open(world, "store");
	assert_ok(do_mkdir(world, "all/s"));
	for (int n = 1; n <= MESSAGES; n++)
		assert_ok(do_append(world, "all/s/append/user", path_of("word-%d", n)));
	assert_ok(do_mkdir(world, "all/s/bookmarks/end"));
	subject->id = path_of("%s", sfs_card_id(sfs_catalog_named(world->catalog, SFS_ALL, "s")));
	subject->path = path_of("store/sessions/%s/" SFS_JOURNAL_NAME, subject->id);
	subject->sound = sfs_str(read_file(subject->path));
}

/* The line of the first problem, or 0 if there is none. */
static uint64_t first_problem(const struct subject *subject)
{
	struct sfs_problems problems = { 0 };

	sfs_session_check(&problems, &subject->world.config, subject->id);

	const uint64_t line = problems.count ? problems.items[0].line : 0;

	sfs_problems_release(&problems);
	return line;
}

/* Every message but that of `line` is there once. */
static void expect_the_rest(struct subject *subject, uint64_t line)
{
	world_reopen(&subject->world);

	const char *text = said(&subject->world, path_of("by-id/%s", subject->id));

	for (unsigned n = 1; n <= MESSAGES; n++) {
		const char *word = path_of("word-%u", n);

		if (n + 1 != line) {
			assert_contains(text, word);
			assert_lacks(strstr(text, word) + 1, word);
		}
	}
}

static struct sfs_repair repair(const struct subject *subject, struct sfs_str damaged)
{
	struct sfs_buf kept = { 0 };
	struct sfs_repair done;

	assert_ok(sfs_journal_repair(&done, scratch(subject->path)));
	assert_non_null(keep(done.original));
	assert_ok(sfs_file_read(&kept, done.original, damaged.len));
	assert_true(sfs_str_equal(sfs_buf_str(&kept), damaged));
	assert_ok(sfs_remove_tree(done.original));
	assert_int_equal(first_problem(subject), 0);
	sfs_buf_release(&kept);
	return done;
}

static void flip(struct subject *subject, size_t at, unsigned bit)
{
	char *bytes = sfs_strndup(subject->sound.data, subject->sound.len);
	const struct sfs_str damaged = { keep(bytes), subject->sound.len };
	const uint64_t line = 1 + sfs_str_count(sfs_str_head(subject->sound, at), '\n');

	bytes[at] = (char)(bytes[at] ^ (1 << bit));
	write_bytes(subject->path, damaged);
	assert_int_equal(first_problem(subject), line);
	expect_the_rest(subject, line);
	repair(subject, damaged);
	expect_the_rest(subject, bytes[at] == '\n' ? line : 0);
}

TEST(a_flipped_bit_is_named_and_costs_one_entry_until_it_is_repaired)
{
	struct subject subject;
	uint64_t seed = 1;

	prepare(&subject);
	/* The last byte is left out: an entry that only lacks its LF is not damaged. */
	for (size_t at = 0; at + 1 < subject.sound.len; at++)
		if (is_thorough() || subject.sound.data[at] == '\n' || !random_below(&seed, 30))
			flip(&subject, at, random_below(&seed, 8));
	world_close(&subject.world);
}

TEST(a_missing_line_is_named_and_costs_one_entry)
{
	struct subject subject;

	prepare(&subject);

	struct sfs_str rest = subject.sound;
	uint64_t number = 1;

	for (struct sfs_str line; sfs_str_split(&rest, '\n', &line) && rest.len; number++) {
		const char *damaged = path_of("%.*s%s", (int)(line.data - subject.sound.data),
					      subject.sound.data, rest.data);

		write_file(subject.path, damaged);
		assert_int_equal(first_problem(&subject), number);
		expect_the_rest(&subject, number);
		assert_int_equal(repair(&subject, sfs_str(damaged)).lost, 1);
		expect_the_rest(&subject, number);
	}
	assert_int_equal(number, MESSAGES + 2);
	world_close(&subject.world);
}

TEST(a_sound_journal_is_not_rewritten)
{
	struct subject subject;
	struct sfs_repair done;

	prepare(&subject);
	assert_ok(sfs_journal_repair(&done, scratch(subject.path)));
	assert_null(done.original);
	assert_string_equal(read_file(subject.path), subject.sound.data);
	world_close(&subject.world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_flipped_bit_is_named_and_costs_one_entry_until_it_is_repaired),
		TEST_ENTRY(a_missing_line_is_named_and_costs_one_entry),
		TEST_ENTRY(a_sound_journal_is_not_rewritten),
	};

	is_thorough();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
