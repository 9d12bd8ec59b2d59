#include "tests/support/support.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/process.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define SCRIPT(text) WORDS("/bin/sh", "-c", text)

struct outcome {
	int result;
	const char *output, *errors; /* kept */
};

static struct outcome run(struct sfs_process process)
{
	struct sfs_buf output = { 0 };
	struct sfs_buf errors = { 0 };

	process.output = &output;
	process.errors = &errors;

	const int result = sfs_process_run(&process);

	return (struct outcome){ result, keep(sfs_buf_detach(&output)),
				 keep(sfs_buf_detach(&errors)) };
}

TEST(arguments_stay_text_and_both_streams_and_the_status_come_back)
{
	const struct outcome outcome = run((struct sfs_process){
		WORDS("sh", "-c", "printf %s \"$0\"; echo bad >&2; exit 7", "a 'b' $(c) *") });

	assert_int_equal(outcome.result, 7);
	assert_string_equal(outcome.output, "a 'b' $(c) *");
	assert_string_equal(outcome.errors, "bad\n");
}

TEST(the_environment_and_the_directory_change_for_the_child_only)
{
	setenv("GONE", "1", true);
	setenv("GONE_NOT", "2", true);
	write_file("inner/file", "inside");

	const struct outcome outcome = run(
		(struct sfs_process){ SCRIPT("echo ${GONE-unset} $GONE_NOT $NEW $(cat file)"),
				      WORDS("GONE", "NEW=first", "NEW=a=b"), scratch("inner") });

	assert_string_equal(outcome.output, "unset 2 a=b inside\n");
	assert_string_equal(getenv("GONE"), "1");
}

TEST(input_longer_than_a_pipe_passes_through)
{
	const char *text = keep(sfs_sprintf("%*s", 1000000, "end"));

	assert_string_equal(
		run((struct sfs_process){ WORDS("cat"), .input = sfs_str(text) }).output, text);
}

TEST(each_way_of_failing_has_its_code)
{
	assert_fails(run((struct sfs_process){ WORDS("no-such-program") }).result, ENOENT,
		     "cannot run no-such-program");
	assert_fails(run((struct sfs_process){ WORDS("true"), .dir = scratch("absent") }).result,
		     ENOENT, "absent");
	assert_fails(run((struct sfs_process){ WORDS("yes"), .output_max = 100 }).result, EFBIG,
		     "more than 100 bytes");
	signal(SIGPIPE, SIG_IGN);
	assert_fails(run((struct sfs_process){ SCRIPT("kill -PIPE $$") }).result, ECANCELED,
		     "signal 13");
}

/* The lock is free once every process that inherited it has ended. */
TEST(a_silent_program_is_ended_with_its_descendants)
{
	const int held = open(scratch("."), O_RDONLY);
	const int wanted = open(scratch("."), O_RDONLY | O_CLOEXEC);

	assert_ok(flock(held, LOCK_EX));
	assert_fails(run((struct sfs_process){ SCRIPT("trap '' TERM; sleep 900 & wait"),
					       .silence_ms = 200 })
			     .result,
		     ETIMEDOUT, "silent for 0.2 s");
	sfs_close(held);
	assert_ok(flock(wanted, LOCK_EX));
	sfs_close(wanted);
}

TEST(a_descendant_that_keeps_the_pipes_is_not_waited_for)
{
	const struct outcome outcome = run((struct sfs_process){ SCRIPT("sleep 900 & echo $!") });
	uint64_t pid = 0;

	assert_int_equal(outcome.result, 0);
	assert_true(sfs_str_to_number(sfs_str_trim(sfs_str(outcome.output)), &pid));
	assert_ok(kill((pid_t)pid, SIGKILL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(arguments_stay_text_and_both_streams_and_the_status_come_back),
		TEST_ENTRY(the_environment_and_the_directory_change_for_the_child_only),
		TEST_ENTRY(input_longer_than_a_pipe_passes_through),
		TEST_ENTRY(each_way_of_failing_has_its_code),
		TEST_ENTRY(a_silent_program_is_ended_with_its_descendants),
		TEST_ENTRY(a_descendant_that_keeps_the_pipes_is_not_waited_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
