/*
 * Interrupts each kind of change at each of its steps. Afterwards it must be whole or absent, and
 * present if it was acknowledged. SESFS_THOROUGH=1 gives the long form.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/agents/agent.h"
#include "core/base/file.h"
#include "tests/support/changes.h"
#include "tests/support/disk.h"
#include "tests/support/syncing.h"

struct outcomes {
	const char *before, *after;
};

static unsigned interruptions;

static struct outcomes rehearse(const struct change *change)
{
	struct outcomes sound;
	struct world world;

	disk_restore();
	change_prepare(&world, change);
	sound.before = describe_disk(CHANGES_DISK);
	assert_ok(change->make(&world));
	world_close(&world);
	sound.after = describe_disk(CHANGES_DISK);
	assert_string_not_equal(sound.before, sound.after);
	return sound;
}

static bool is_sound(const char *found, struct outcomes sound, bool acknowledged)
{
	interruptions++;
	return sfs_same(found, sound.after) || (!acknowledged && sfs_same(found, sound.before));
}

static void complain(const struct change *change, unsigned step, const char *found,
		     struct outcomes sound)
{
	fprintf(stderr, "before:\n%s\nafter:\n%s\nfound:\n%s\n", sound.before, sound.after, found);
	fail_msg("%s, at step %u", change->name, step);
}

/* A failed allocation ends the process, so that is tried in a child. */
static bool make_in_child(const struct change *change, struct world *world, unsigned nth,
			  bool *has_failed)
{
	const pid_t child = fork();
	int status;

	if (!child) {
		dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
		disk_fail((struct disk_fault){ DISK_NO_MEMORY }, nth);
		_exit(change->make(world) ? EXIT_FAILURE + 1 : EXIT_SUCCESS);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status) && WEXITSTATUS(status) <= EXIT_FAILURE);
	*has_failed = WEXITSTATUS(status) == EXIT_FAILURE;
	return !*has_failed;
}

/* Returns false if the change makes fewer than `nth` calls. */
static bool interrupt(const struct change *change, struct outcomes sound, struct disk_fault fault,
		      unsigned nth)
{
	struct world world;
	bool acknowledged;
	bool has_failed;

	change_prepare(&world, change);
	if (fault.cause == DISK_NO_MEMORY) {
		acknowledged = make_in_child(change, &world, nth, &has_failed);
	} else {
		disk_fail(fault, nth);
		acknowledged = !change->make(&world);
		has_failed = disk_has_failed();
		disk_restore();
		assert_true(acknowledged || fault.cause != DISK_SHORT_WRITE);
	}

	const char *live = fault.cause == DISK_NO_MEMORY ? "" : describe_world(&world);

	world_close(&world);

	const char *found = describe_disk(CHANGES_DISK);

	if (!is_sound(found, sound, acknowledged))
		complain(change, nth, found, sound);
	if (!sfs_str_starts(sfs_str(found), live))
		complain(change, nth, path_of("in the process that failed:\n%s", live), sound);
	expect_writable(CHANGES_DISK);
	return has_failed;
}

static void sweep_change(const struct change *change, struct disk_fault fault,
			 unsigned quick_stride)
{
	const struct outcomes sound = rehearse(change);
	unsigned nth = 1;

	while (interrupt(change, sound, fault, nth))
		nth += is_thorough() ? 1 : quick_stride;
	assert_true(nth > 1);
}

static void sweep(struct disk_fault fault, unsigned quick_stride)
{
	interruptions = 0;
	for (const struct change *change = changes; change->name; change++)
		sweep_change(change, fault, quick_stride);
	print_message("%u runs\n", interruptions);
}

TEST(one_call_fails)
{
	sweep((struct disk_fault){ EIO }, 1);
}

TEST(the_disk_fills_and_stays_full)
{
	sweep((struct disk_fault){ ENOSPC, true }, 2);
}

TEST(writes_are_short)
{
	sweep((struct disk_fault){ DISK_SHORT_WRITE }, 1);
}

TEST(memory_runs_out)
{
	sweep((struct disk_fault){ DISK_NO_MEMORY }, 67);
}

static const char *make_again(const struct change *change, const char *disk)
{
	struct world world;

	world_open(&world, path_of("%s/store", disk));
	assert_ok(change->make(&world));
	world_close(&world);
	return describe_disk(disk);
}

/* Returns how many outcomes are not sound; the first is a failure, unless a sync is ignored. */
static unsigned cut_power(const struct change *change, struct power_cuts cuts)
{
	const bool is_honest =
		!cuts.ignores_directories && !cuts.ignores_files && !cuts.ignored_file_sync;
	const struct outcomes sound = rehearse(change);
	struct world world;
	unsigned unsound = 0;

	cuts.root = CHANGES_DISK;
	change_prepare(&world, change);
	disk_watch(cuts);
	assert_ok(change->make(&world));

	const unsigned unacknowledged = disk_outcomes();

	disk_cut_power();
	disk_restore();
	world_close(&world);
	for (unsigned i = 0; i < disk_outcomes(); i++) {
		const char *disk = path_of("cut-%u", i);
		const char *found = describe_disk(disk);
		const bool is_repeated =
			change->is_many && i < unacknowledged && !sfs_same(found, sound.before);

		if (is_repeated)
			found = make_again(change, disk);
		unsound += !is_sound(found, sound, is_repeated || i >= unacknowledged);
		if (is_honest && unsound)
			complain(change, i, found, sound);
		if (is_honest)
			expect_writable(disk);
		assert_ok(sfs_remove_tree(scratch(disk)));
	}
	return unsound;
}

TEST(the_power_fails)
{
	interruptions = 0;
	for (const struct change *change = changes; change->name; change++)
		cut_power(change, (struct power_cuts){ .tries = is_thorough() ? 24 : 3 });
	print_message("%u outcomes\n", interruptions);
}

TEST(an_export_to_any_agent_is_whole_or_absent)
{
	const struct change *change = change_named("export");

	interruptions = 0;
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++) {
		if (!(*agent)->export)
			continue;
		change_exports_to((*agent)->name);
		sweep_change(change, (struct disk_fault){ EIO }, 3);
		if (is_thorough()) {
			sweep_change(change, (struct disk_fault){ ENOSPC, true }, 1);
			sweep_change(change, (struct disk_fault){ DISK_SHORT_WRITE }, 1);
			sweep_change(change, (struct disk_fault){ DISK_NO_MEMORY }, 1);
		}
		cut_power(change, (struct power_cuts){ .tries = is_thorough() ? 24 : 1 });
	}
	change_exports_to("nanocoder");
	print_message("%u runs\n", interruptions);
}

/* Returns false if sending makes fewer than `nth` calls. */
static bool interrupt_sending(struct disk_fault fault, unsigned nth)
{
	struct sfs_sync_report report;
	struct world here;
	struct world there;

	assert_ok(sfs_remove_tree(scratch("remote")));
	assert_ok(sfs_make_dirs(scratch("remote"), false));
	assert_ok(sfs_remove_tree(scratch("there")));
	change_prepare(&here, change_named("append several"));
	sync_store(&here);

	const char *before = describe_world(&here);

	assert_ok(change_named("append several")->make(&here));

	const char *after = describe_world(&here);

	disk_fail(fault, nth);

	const bool acknowledged = !try_sync(&report, &here) && !report.failed;
	const bool has_failed = disk_has_failed();

	disk_restore();
	world_open(&there, "there/store");
	sync_store(&there);
	assert_true(
		is_sound(describe_world(&there), (struct outcomes){ before, after }, acknowledged));
	sync_pair(&here, &there);
	assert_string_equal(describe_world(&here), after);
	assert_string_equal(describe_world(&there), after);
	world_close(&there);
	world_close(&here);
	return has_failed;
}

TEST(what_a_sync_sends_is_whole_or_absent)
{
	static const struct disk_fault faults[] = { { EIO }, { ENOSPC, true } };

	interruptions = 0;
	disk_restore();
	for (size_t i = 0; i < SFS_COUNT(faults); i++) {
		unsigned nth = 1;

		while (interrupt_sending(faults[i], nth))
			nth += is_thorough() ? 1 : 11;
		assert_true(nth > 1);
	}
	print_message("%u runs\n", interruptions);
}

TEST(that_test_fails_when_a_sync_is_taken_out)
{
	assert_true(cut_power(change_named("append"),
			      (struct power_cuts){ .tries = 1, .ignores_files = true }));
	assert_true(cut_power(change_named("create"),
			      (struct power_cuts){ .tries = 1, .ignores_directories = true }));

	/*
	 * The attachment's, and the one between a save's messages and the line that completes it.
	 */
	assert_true(cut_power(change_named("append several"),
			      (struct power_cuts){ .tries = 1, .ignored_file_sync = 1 }));
	assert_true(cut_power(change_named("save"),
			      (struct power_cuts){ .tries = 30, .ignored_file_sync = 1 }));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(one_call_fails),
		TEST_ENTRY(the_disk_fills_and_stays_full),
		TEST_ENTRY(writes_are_short),
		TEST_ENTRY(memory_runs_out),
		TEST_ENTRY(the_power_fails),
		TEST_ENTRY(an_export_to_any_agent_is_whole_or_absent),
		TEST_ENTRY(what_a_sync_sends_is_whole_or_absent),
		TEST_ENTRY(that_test_fails_when_a_sync_is_taken_out),
	};

	is_thorough();
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
