#include "tests/support/support.h"

#include "core/reader/typed.h"

static const struct sfs_wrapper wrappers[] = {
	{ "<ide_", .wraps = SFS_WRAPS_PART },
	{ "# Context", "## Request:", .wraps = SFS_WRAPS_PART },
	{ "<query>", .wraps = SFS_WRAPS_TYPED },
	{ "<notice>" },
	{ 0 },
};

/* "TYPED|INJECTED", after a + if the text had a wrapper. */
static const char *unwrapped(const char *text)
{
	struct sfs_buf typed = { 0 };
	struct sfs_buf injected = { 0 };
	const bool is_wrapped = sfs_unwrap(&typed, &injected, sfs_str(text), wrappers);
	const char *result =
		keep(sfs_sprintf("%s%s|%s", is_wrapped ? "+" : "", sfs_buf_str(&typed).data,
				 sfs_buf_str(&injected).data));

	sfs_buf_release(&typed);
	sfs_buf_release(&injected);
	return result;
}

TEST(words_before_and_after_wrappers_are_typed)
{
	assert_string_equal(
		unwrapped("<ide_a x='1'>1</ide_a> <ide_b>2</ide_b>go\non\n<ide_c>3</ide_c>\n"),
		"+go\non|<ide_a x='1'>1</ide_a>\n\n<ide_b>2</ide_b>\n\n<ide_c>3</ide_c>");
	assert_string_equal(unwrapped("# Context\nx.c\n## Request:\ngo"),
			    "+go|# Context\nx.c\n## Request:");
	assert_string_equal(unwrapped("<ide_a>1</ide_a>\n<query>\ngo\n</query>"),
			    "+go|<ide_a>1</ide_a>");
	assert_string_equal(unwrapped("<notice>1</notice> Read it."),
			    "+|<notice>1</notice> Read it.");
}

TEST(a_quoted_or_unclosed_wrapper_is_left_as_typed)
{
	assert_string_equal(unwrapped(" why <ide_a>1</ide_a> "), " why <ide_a>1</ide_a> |");
	assert_string_equal(unwrapped("see\n<ide_a>1</ide_a>\nwhy?"),
			    "see\n<ide_a>1</ide_a>\nwhy?|");
	assert_string_equal(unwrapped("<ide_a> is what?"), "<ide_a> is what?|");
	assert_string_equal(unwrapped("see\n<notice>"), "see\n<notice>|");
}

static const char *said_in(const char *text)
{
	struct sfs_message result = { .role = SFS_TOOL };

	sfs_buf_puts(&result.content, text);
	sfs_result_find_said(&result, "Refused.", "Reason:", "(end)");

	const char *said = keep(sfs_buf_detach(&result.said));

	sfs_message_release(&result);
	return said;
}

TEST(a_reason_is_found_only_in_a_result_that_is_a_refusal)
{
	assert_string_equal(said_in("Refused. Reason: too slow (end) Stop."), "too slow");
	assert_string_equal(said_in("Refused. Reason: too slow"), "too slow");
	assert_string_equal(said_in("Refused."), "");
	assert_string_equal(said_in("log.txt: Refused. Reason: too slow"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(words_before_and_after_wrappers_are_typed),
		TEST_ENTRY(a_quoted_or_unclosed_wrapper_is_left_as_typed),
		TEST_ENTRY(a_reason_is_found_only_in_a_result_that_is_a_refusal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
