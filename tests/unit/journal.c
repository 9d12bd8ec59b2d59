#include "tests/support/support.h"

#include "core/journal/journal.h"

#define PATH "store/sessions/s/journal.jsonl"

/* A journal, and the words of the entries that it has delivered. */
struct opened {
	struct sfs_journal journal;
	struct sfs_buf words;
};

static void forget_words(void *context)
{
	sfs_buf_clear(&((struct opened *)context)->words);
}

static int note_word(void *context, const struct sfs_entry *entry)
{
	struct sfs_buf *words = &((struct opened *)context)->words;

	sfs_buf_printf(words, "%s%s", words->len ? " " : "", sfs_json_text(entry->object, "word"));
	return 0;
}

static void open_at(struct opened *out, const char *path)
{
	out->words = (struct sfs_buf){ 0 };
	sfs_journal_init(&out->journal, scratch(path),
			 (struct sfs_journal_reader){ forget_words, note_word, out });
}

static void close_journal(struct opened *opened)
{
	sfs_journal_release(&opened->journal);
	sfs_buf_release(&opened->words);
}

static void commit(struct opened *opened, const char *word)
{
	assert_ok(sfs_journal_begin(&opened->journal));
	assert_ok(sfs_journal_commit(&opened->journal,
				     sfs_str(keep(sfs_sprintf("\"word\":\"%s\"", word)))));
	sfs_journal_end(&opened->journal);
}

static void append_to(const char *path, const char *word)
{
	struct opened opened;

	open_at(&opened, path);
	commit(&opened, word);
	close_journal(&opened);
}

static const char *words_at(const char *path, size_t problems)
{
	struct opened opened;

	open_at(&opened, path);
	assert_ok(sfs_journal_read(&opened.journal));
	assert_int_equal(opened.journal.problems.count, problems);

	const char *words = keep(sfs_buf_detach(&opened.words));

	close_journal(&opened);
	return words;
}

static const char *three_entries(void)
{
	append_to(PATH, "a");
	append_to(PATH, "b");
	append_to(PATH, "c");
	return read_file(PATH);
}

TEST(two_handles_see_each_others_entries)
{
	struct opened first;
	struct opened second;

	open_at(&first, PATH);
	open_at(&second, PATH);
	commit(&first, "a");
	commit(&second, "b");
	commit(&first, "c");
	assert_ok(sfs_journal_read(&second.journal));
	assert_string_equal(first.words.data, "a b c");
	assert_string_equal(second.words.data, "a b c");
	close_journal(&first);
	close_journal(&second);
}

TEST(a_cut_at_any_byte_drops_only_the_unfinished_line)
{
	const struct sfs_str whole = sfs_str(three_entries());
	static const char *const expected[] = { "z", "a z", "a b z", "a b c z" };

	for (size_t len = 0; len <= whole.len; len++) {
		/* A line that lacks only its LF is whole. */
		const size_t lines = sfs_str_count(sfs_str_head(whole, len + 1), '\n');

		write_bytes(PATH, sfs_str_head(whole, len));
		append_to(PATH, "z");
		assert_string_equal(words_at(PATH, 0), expected[lines]);
	}
}

TEST(a_change_that_is_not_committed_leaves_nothing)
{
	struct opened opened;

	open_at(&opened, PATH);
	assert_ok(sfs_journal_begin(&opened.journal));
	assert_ok(sfs_journal_stage(&opened.journal, SFS_STR("\"word\":\"no\"")));
	sfs_journal_end(&opened.journal);
	assert_false(sfs_is_dir(scratch("store/sessions/s")));
	commit(&opened, "yes");
	close_journal(&opened);
	assert_string_equal(words_at(PATH, 0), "yes");
}

TEST(the_order_of_the_lines_does_not_matter)
{
	struct sfs_str rest = sfs_str(three_entries());
	const char *reversed = "";

	for (struct sfs_str line; sfs_str_split(&rest, '\n', &line);)
		reversed = keep(sfs_sprintf("%.*s\n%s%.*s\n", SFS_STR_ARG(line), reversed,
					    SFS_STR_ARG(line)));
	write_file(PATH, reversed);
	assert_string_equal(words_at(PATH, 0), "a b c");
}

TEST(a_journal_saved_with_crlf_reads_the_same)
{
	struct sfs_str rest = sfs_str(three_entries());

	write_file(PATH, "");
	for (struct sfs_str line; sfs_str_split(&rest, '\n', &line);)
		append_file(PATH, keep(sfs_sprintf("%.*s\r\n", SFS_STR_ARG(line))));
	assert_string_equal(words_at(PATH, 0), "a b c");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(two_handles_see_each_others_entries),
		TEST_ENTRY(a_cut_at_any_byte_drops_only_the_unfinished_line),
		TEST_ENTRY(a_change_that_is_not_committed_leaves_nothing),
		TEST_ENTRY(the_order_of_the_lines_does_not_matter),
		TEST_ENTRY(a_journal_saved_with_crlf_reads_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
