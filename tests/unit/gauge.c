/* Telling that a message has passed the limit, in text that is still being written. */
#include "tests/support/support.h"

#include <sys/mman.h>

#include "core/base/limits.h"
#include "fs/tree/gauge.h"

#define ROOM (SFS_RECORD_MAX + 4096)

/* NULs, whose pages cost nothing until they are written. */
static char *blank_text(void)
{
	char *text = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(text, MAP_FAILED);
	return text;
}

static void put(char *text, size_t offset, struct sfs_str line)
{
	memcpy(text + offset, line.data, line.len);
}

static const struct sfs_file_type *row_named(const struct sfs_file_type *dir, const char *name)
{
	const struct sfs_file_type *const *row = dir->rows;

	while (!sfs_same((*row)->name, name))
		row++;
	return *row;
}

static int check(const char *file, const char *text, size_t len)
{
	return sfs_gauge_check(&(struct sfs_gauge){ 0 }, row_named(&sfs_position_type, file),
			       (struct sfs_str){ text, len });
}

TEST(a_heading_starts_a_message_of_a_transcript_and_any_line_one_of_jsonl)
{
	char *text = blank_text();

	assert_ok(check("transcript.md", text, SFS_RECORD_MAX));
	assert_fails(check("transcript.md", text, SFS_RECORD_MAX + 1), EFBIG, "limit of 256 MiB");
	assert_fails(check("messages.jsonl", text, ROOM), EFBIG, "limit of 256 MiB");
	put(text, SFS_MIB, SFS_STR("\nplain\n"));
	assert_ok(check("messages.jsonl", text, ROOM));
	assert_fails(check("transcript.md", text, ROOM), EFBIG, "limit of 256 MiB");
	put(text, SFS_MIB, SFS_STR("\n## user\n"));
	assert_ok(check("transcript.md", text, ROOM));
	assert_fails(check("note", text, ROOM), EFBIG, "limit of 256 MiB");
	munmap(text, ROOM);
}

TEST(a_message_that_has_ended_past_the_limit_counts)
{
	char *text = blank_text();

	put(text, SFS_RECORD_MAX + 1, SFS_STR("\n## user\n"));
	assert_fails(check("transcript.md", text, ROOM), EFBIG, "limit of 256 MiB");
	munmap(text, ROOM);
}

TEST(verbatim_text_counts_as_it_would_be_escaped)
{
	const struct sfs_file_type *type = row_named(&sfs_append_type, "user");
	const size_t most = SFS_RECORD_MAX / strlen("\\u0000");
	struct sfs_gauge gauge = { 0 };
	char *text = blank_text();

	assert_ok(sfs_gauge_check(&gauge, type, (struct sfs_str){ text, most / 2 }));
	assert_ok(sfs_gauge_check(&gauge, type, (struct sfs_str){ text, most }));
	assert_fails(sfs_gauge_check(&gauge, type, (struct sfs_str){ text, most + 1 }), EFBIG,
		     "limit of 256 MiB");
	munmap(text, ROOM);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_heading_starts_a_message_of_a_transcript_and_any_line_one_of_jsonl),
		TEST_ENTRY(a_message_that_has_ended_past_the_limit_counts),
		TEST_ENTRY(verbatim_text_counts_as_it_would_be_escaped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
