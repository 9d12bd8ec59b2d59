/* fs/fuse/policy, against a model of the kernel's caches. SESFS_GAMES sets how many runs. */
#include "fs/fuse/policy/retries.h"
#include "tests/support/kernel.h"
#include "tests/support/support.h"

enum {
	SEEDS = 300,
	FLAWED_SEEDS_MAX = 5000,
	ROUNDS = 4,
	CALLS = 8,
	HEIR = KERNEL_THREADS + 1,
	BYSTANDER
};

/* An open file, and all that has been read from it. */
struct holder {
	struct kernel_file file;
	char oldest; /* the letter that was acknowledged when the open began */
	char bytes[KERNEL_FILE_MAX];
	uint64_t offset;
};

static struct holder holders[BYSTANDER + 1];
static const char *fault;

static void expect(bool holds, const char *otherwise)
{
	if (!holds && !fault)
		fault = otherwise;
}

/* `before` was acknowledged when the call that gave `bytes` began. */
static void expect_version(const struct holder *holder, const char *bytes, uint64_t size,
			   struct kernel_version before)
{
	expect(size > 0, "an empty file");
	expect(!memchr(bytes, '\0', size), "a NUL");
	for (uint64_t i = 0; i < size; i++)
		expect(bytes[i] == bytes[0], "a mix of versions");
	expect(bytes[0] >= holder->oldest, "an old version");
	if (bytes[0] == before.letter && kernel_written().letter == before.letter)
		expect(size >= before.size, "an append is missing");
}

static void read_on(struct holder *holder, pid_t thread)
{
	const struct kernel_version before = kernel_acknowledged();

	holder->offset = kernel_read(holder->bytes, &holder->file, thread, holder->offset);
	expect_version(holder, holder->bytes, holder->offset, before);
}

static void map_whole(const struct holder *holder, pid_t thread, bool seeks)
{
	const struct kernel_version before = kernel_acknowledged();
	const uint64_t size = (seeks ? kernel_seek_end : kernel_fstat)(&holder->file, thread);
	char bytes[KERNEL_FILE_MAX] = "";

	expect(kernel_map(bytes, &holder->file, size) == size, "SIGBUS");
	expect_version(holder, bytes, size, before);
	expect(kernel_sendfile(bytes, &holder->file, 0) >= size, "a short copy");
	expect_version(holder, bytes, size, before);
}

static bool begin_holding(struct holder *holder, pid_t thread)
{
	*holder = (struct holder){ .oldest = kernel_acknowledged().letter };
	expect(kernel_open(&holder->file, thread, false), "ESTALE from an open");
	expect(holder->file.access == SFS_CACHED, "a reader cannot map the file");
	if (holder->file.access == SFS_UNCACHED)
		kernel_close(&holder->file);
	return holder->file.inode != NULL;
}

static void save(pid_t thread)
{
	struct kernel_file file;

	expect(kernel_open(&file, thread, true), "ESTALE from a writer's open");
	if (file.inode) {
		kernel_change(kernel_random(2));
		kernel_close(&file);
	}
}

static void use_file(struct holder *holder, pid_t thread)
{
	const uint32_t choice = kernel_random(8);

	if (!holder->file.inode)
		begin_holding(holder, thread);
	else if (choice < 4)
		read_on(holder, thread);
	else if (choice < 6)
		map_whole(holder, thread, choice % 2);
	else
		kernel_close(&holder->file);
}

/* The first thread is the agent. The others look, read, and now and then write. */
static void work(pid_t thread)
{
	for (int i = 0; i < CALLS; i++) {
		const uint32_t choice = kernel_random(40);

		if (thread == 1)
			kernel_change(choice < 3);
		else if (choice == 0)
			save(thread);
		else if (choice == 1)
			expect(kernel_chmod(thread), "ESTALE from chmod");
		else if (choice < 10)
			kernel_stat(thread);
		else
			use_file(&holders[thread], thread);
	}
}

static void check_quiet_moment(void)
{
	struct holder *fresh = &holders[BYSTANDER];

	expect(kernel_stat(BYSTANDER) == kernel_acknowledged().size, "a wrong size");
	for (pid_t thread = 1; thread <= KERNEL_THREADS; thread++)
		if (holders[thread].file.inode && kernel_random(2))
			map_whole(&holders[thread], HEIR, false);
	if (kernel_random(2) && begin_holding(fresh, BYSTANDER)) {
		map_whole(fresh, BYSTANDER, false);
		read_on(fresh, BYSTANDER);
		expect(fresh->offset == kernel_acknowledged().size, "a wrong length");
		kernel_close(&fresh->file);
	}
}

/* Gives the first fault, or NULL. */
static const char *run(uint64_t seed, bool remembers_names, enum kernel_flaw flaw)
{
	fault = NULL;
	memset(holders, 0, sizeof(holders));
	kernel_start(seed, remembers_names, flaw);
	for (int round = 0; round < ROUNDS; round++) {
		kernel_run(work);
		check_quiet_moment();
	}
	kernel_stop();
	return fault;
}

static void expect_no_fault(bool remembers_names)
{
	uint64_t seeds = SEEDS;

	sfs_str_to_number(sfs_str(getenv("SESFS_GAMES")), &seeds);
	for (uint64_t seed = 1; seed <= seeds; seed++)
		if (run(seed, remembers_names, FLAW_NONE))
			fail_msg("seed %u: %s", (unsigned)seed, fault);
}

TEST(every_reader_gets_one_version_and_its_appends)
{
	expect_no_fault(false);
}

TEST(so_it_does_when_the_kernel_remembers_the_name)
{
	expect_no_fault(true);
}

static void expect_fault(enum kernel_flaw flaw, const char *wanted)
{
	uint64_t seed = 1;

	while (!sfs_same(run(seed, false, flaw), wanted))
		assert_true(++seed < FLAWED_SEEDS_MAX);
}

TEST(the_model_shows_why_each_rule_is_needed)
{
	expect_fault(FLAW_SHARES, "a NUL");
	expect_fault(FLAW_ANYONE_GROWS, "a NUL");
	expect_fault(FLAW_ANSWER_GROWS, "SIGBUS");
	expect_fault(FLAW_FORGETS_RETRIES, "ESTALE from a writer's open");
}

TEST(a_retry_is_awaited_until_it_comes_or_is_given_up)
{
	struct sfs_retries retries = { 0 };

	sfs_retries_note(&retries, 7, 0, SFS_TO_READ);
	sfs_retries_note(&retries, 8, 0, SFS_TO_WRITE);
	sfs_retries_note(&retries, 0, 0, SFS_TO_READ);
	sfs_retries_note(&retries, 7, 1, SFS_NO_PURPOSE);
	sfs_retries_note(&retries, 0, 1, SFS_NO_PURPOSE);
	assert_int_equal(sfs_retries_find(&retries, 7, 2), SFS_NO_PURPOSE);
	assert_int_equal(sfs_retries_find(&retries, 8, 2), SFS_TO_WRITE);
	assert_int_equal(sfs_retries_find(&retries, 0, 2), SFS_TO_READ);
	assert_int_equal(sfs_retries_find(&retries, 8, 60000), SFS_NO_PURPOSE);
	sfs_retries_release(&retries);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_reader_gets_one_version_and_its_appends),
		cmocka_unit_test(so_it_does_when_the_kernel_remembers_the_name),
		cmocka_unit_test(the_model_shows_why_each_rule_is_needed),
		cmocka_unit_test(a_retry_is_awaited_until_it_comes_or_is_given_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
