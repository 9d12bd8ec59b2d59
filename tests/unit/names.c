#include "tests/support/support.h"

#include "core/message/name.h"

#define RANDOM_ID "5e551011-0000-4000-8000-0000000000aa"

/* `said` has prompts, and titles after an =. It ends with NULL. */
static const char *name_for(const char *id, const char *const *said)
{
	struct sfs_meta meta = { .id = sfs_strdup(id),
				 .created = sfs_time_parse(SFS_STR("2026-03-04T23:30:00-05:00")) };

	for (; *said; said++) {
		if (**said == '=')
			sfs_set_string(&meta.title, *said + 1);
		else
			sfs_meta_note_words(&meta, sfs_str(*said));
		sfs_meta_note_title(&meta);
	}

	const char *name = keep(sfs_meta_default_name(&meta));

	sfs_meta_release(&meta);
	return name;
}

#define assert_named(words, ...)                                                        \
	assert_string_equal(name_for(RANDOM_ID, (const char *[]){ __VA_ARGS__, NULL }), \
			    "2026-03-05-" words "-5e551011")

TEST(a_name_has_the_date_six_words_and_the_random_part_of_the_id)
{
	assert_named("why-doesnt-ünï-код-build", "Why doesn't Ünï/код build?");
	assert_named("untitled", "...");
	assert_named("abcdefghijklmnopqrstuvwxyzabcdefghijklm",
		     "abcdefghijklmnopqrstuvwxyzabcdefghijklmnop q");
	assert_string_equal(name_for("019b7c00-0000-7000-8000-0000cafe00aa",
				     (const char *[]){ "b c d e f g h", NULL }),
			    "2026-03-05-b-c-d-e-f-g-cafe00aa");
}

TEST(opening_filler_is_left_out_and_so_is_a_loose_end)
{
	assert_named("fix-the-login-test", "Hey, can you please fix the login test?");
	assert_named("prune-old-pear-trees", "prune old pear trees in the orchard");
	assert_named("segfault-in-parser", "I am getting this error: a segfault in parser");
	assert_named("sort-pears", "sort pears");
}

TEST(a_prompt_that_says_nothing_gives_way_to_the_next)
{
	assert_named("count-the-pears", "hi", "yes", "continue", "Count the pears",
		     "And plums too");
	assert_named("continue", "hi", "continue", "ok");
	assert_named("hi", "hi");
	assert_named("修复登录测试", "修复登录测试", "count the pears");
}

TEST(a_command_names_a_session_only_by_what_it_asks)
{
	assert_named("untitled", "/model opus", "!git status", "/compact keep the tests");
	assert_named("map-the-north-orchard", "/survey map the north orchard");
	assert_named("review-158", "/review 158");
	assert_named("security-review", "/security-review", "yes");
	assert_named("fix-both-findings", "/security-review", "fix both findings");
}

TEST(a_link_or_a_path_counts_by_its_end)
{
	assert_named("review-pull-88", "review https://example.org/acme/orchard/pull/88#top");
	assert_named("cc-fails", "/usr/bin/cc fails");
}

TEST(a_pasted_plan_is_named_by_its_heading)
{
	assert_named("graft-the-quinces",
		     "Implement the following plan:\n\n# Plan: Graft the quinces\n\nFirst");
	assert_named("run-this-script-a-comment", "run this script\n```\n# a comment in it\n```");
}

TEST(the_first_title_wins_and_a_later_one_changes_nothing)
{
	assert_named("pear-census", "count the pears", "=Pear census", "=Plum census", "now plums");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_name_has_the_date_six_words_and_the_random_part_of_the_id),
		TEST_ENTRY(opening_filler_is_left_out_and_so_is_a_loose_end),
		TEST_ENTRY(a_prompt_that_says_nothing_gives_way_to_the_next),
		TEST_ENTRY(a_command_names_a_session_only_by_what_it_asks),
		TEST_ENTRY(a_link_or_a_path_counts_by_its_end),
		TEST_ENTRY(a_pasted_plan_is_named_by_its_heading),
		TEST_ENTRY(the_first_title_wins_and_a_later_one_changes_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
