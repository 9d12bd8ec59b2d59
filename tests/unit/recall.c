#include "tests/support/world.h"

#include "core/search/recall.h"
#include "tests/support/history.h"

/* The ids of the sessions that a question finds, best first, joined by spaces. */
static const char *recalled(struct world *world, const char *text)
{
	struct sfs_question question = { 0 };
	struct sfs_buf ids = { 0 };
	struct sfs_query query;
	struct sfs_hits hits;

	sfs_query_parse(&query, sfs_str(text));
	assert_ok(sfs_recall(&hits, &question, sfs_tree_index(world->tree), &query, SIZE_MAX,
			     &(struct sfs_indexing){ SFS_PATIENT }));
	SFS_EACH (hit, &hits)
		sfs_buf_printf(&ids, "%s%s", ids.len ? " " : "", sfs_card_id(hit->card));
	free(hits.items);
	sfs_question_release(&question);
	sfs_query_release(&query);
	return keep(sfs_buf_detach(&ids));
}

#define assert_recalls(question, ids) assert_string_equal(recalled(&world, question), ids)

TEST(any_word_in_any_form_finds_a_session_and_more_words_rank_higher)
{
	struct world world;

	agent_session("a", "first topic|we chained the hooks");
	agent_session("b", "second topic|one hook fails");
	agent_session("c", "third topic|it is in the worktree");
	world_open(&world, "store");
	assert_recalls("what did we decide about hook chaining", "a b");
	assert_recalls("work tree", "c");
	assert_recalls("what is it", "");
	assert_recalls("\"unheard OR (of*", "");
	world_close(&world);
}

TEST(the_parts_of_an_identifier_are_words)
{
	struct world world;

	agent_session("a", "first topic|call parseHTTPHeaders");
	agent_session("b", "second topic|set retry_limit");
	agent_session("c", "third topic|the graft knife");
	world_open(&world, "store");
	assert_recalls("parsing a header", "a");
	assert_recalls("http", "a");
	assert_recalls("parsehttpheaders", "a");
	assert_recalls("limits of retries", "b");
	assert_recalls("graftKnife", "c");
	world_close(&world);
}

TEST(a_slip_is_forgiven_but_a_word_that_is_there_is_not_corrected)
{
	struct world world;

	agent_session("a", "first topic|simpler onboarding of form");
	agent_session("b", "second farm|the farm");
	world_open(&world, "store");
	assert_recalls("onbaording", "a");
	assert_recalls("onbording", "a");
	assert_recalls("onboarrding", "a");
	assert_recalls("onboarsing", "a");
	assert_recalls("farm", "b");
	world_close(&world);
}

TEST(rare_words_and_near_words_count_for_more)
{
	struct world world;

	agent_session("a", "same start|pear north south east west left right top bottom blight");
	agent_session("b", "same start|north south east west pear blight left right top bottom");
	agent_session("c", "same start|north south east west left right top bottom pear tree");
	agent_session("d", "same start|north south east west left right top bottom quince tree");
	world_open(&world, "store");
	assert_recalls("pear blight", "b a c");
	assert_true(sfs_str_starts(sfs_str(recalled(&world, "pear quince")), "d "));
	world_close(&world);
}

TEST(what_was_said_outweighs_a_tools_output_and_filters_tell_them_apart)
{
	struct world world;

	agent_session("said", "same start|a ladder");
	world_open(&world, "store");
	assert_ok(do_mkdir(&world, "all/output"));
	assert_ok(do_append(
		&world, "all/output/messages.jsonl",
		json("{'role':'user','content':'same start'}\n{'role':'assistant','content':'a "
		     "rope'}\n{'role':'tool','content':'tallLadders'}\n")));

	const char *output = sfs_card_id(sfs_catalog_named(world.catalog, SFS_ALL, "output"));

	assert_recalls("ladder", path_of("said %s", output));
	assert_recalls("ladder in:chat", "said");
	assert_recalls("ladder -in:chat", output);
	assert_recalls("ladder role:tool", output);
	assert_recalls("ladder role:user", "");
	assert_recalls("ladder -tallladders", "said");
	assert_recalls("ladder before:2025-06-01", "said");
	assert_recalls("ladder project:demo", "said");
	assert_recalls("ladder session:output", output);
	assert_recalls("ladder -session:said", output);
	assert_string_equal(names(&world, "search/tallladders in:chat"), "");
	assert_contains(names(&world, "search/ladder in:chat session:said"), "01-");
	world_close(&world);
}

TEST(a_message_that_has_gone_is_not_the_answer)
{
	struct world world;

	agent_session("a", "first topic|one|two|three|four|five|six|seven");
	agent_session("b", "second topic");
	world_open(&world, "store");
	assert_recalls("quince", "");
	assert_ok(do_mkdir(&world, "by-id/b/branches/x"));
	assert_ok(do_append(&world, "by-id/b/branches/x/append/user", "a quince"));
	assert_recalls("quinces", "b");
	assert_contains(cat(&world, "recall/quinces.md"), "/branches/x/slices/chat,around-2.md`");
	assert_ok(do_rmdir(&world, "by-id/b/branches/x"));
	assert_recalls("quinces", "");
	world_close(&world);
}

TEST(the_directory_gives_each_session_its_passage_and_a_path_to_its_turn)
{
	struct world world;

	agent_session("a", path_of("first topic|pears %600s so the blight hit the pears|and then?",
				   "filler"));
	world_open(&world, "store");

	const char *name = names(&world, "all");
	const char *path = path_of("all/%s/slices/chat,around-2.md", name);
	const char *answers = cat(&world, "recall/pear blight.md");

	assert_contains(answers, path_of("## 1. %s\n", name));
	assert_contains(answers, path_of("`%s`", path));
	assert_contains(answers, "the blight hit the pears");
	assert_contains(cat(&world, path), "and then?");
	assert_string_equal(names(&world, "recall/pear blight"), path_of("01-%s", name));
	assert_true(exists(&world, path_of("recall/pear blight/01-%s/transcript.md", name)));
	assert_true(exists(&world, path_of("recall/pear blight/01-old%s", strrchr(name, '-'))));
	assert_string_equal(names(&world, "recall"), "");
	assert_contains(cat(&world, "recall/unheard.md"), "No session");
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(any_word_in_any_form_finds_a_session_and_more_words_rank_higher),
		TEST_ENTRY(the_parts_of_an_identifier_are_words),
		TEST_ENTRY(a_slip_is_forgiven_but_a_word_that_is_there_is_not_corrected),
		TEST_ENTRY(rare_words_and_near_words_count_for_more),
		TEST_ENTRY(what_was_said_outweighs_a_tools_output_and_filters_tell_them_apart),
		TEST_ENTRY(a_message_that_has_gone_is_not_the_answer),
		TEST_ENTRY(the_directory_gives_each_session_its_passage_and_a_path_to_its_turn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
