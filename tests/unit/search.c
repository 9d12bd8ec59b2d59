#include "tests/support/world.h"

#include <sys/file.h>
#include <unistd.h>

#include "core/search/db.h"
#include "core/search/frontier.h"
#include "core/search/search.h"
#include "core/search/shown.h"
#include "tests/support/history.h"

static const struct sfs_indexing patiently = { SFS_PATIENT };

/* The texts that a query finds, best first, joined by |. */
static const char *found(struct world *world, const char *text)
{
	struct sfs_buf texts = { 0 };
	struct sfs_query query;
	struct sfs_hits hits;
	struct sfs_shown_index index = { 0 };

	sfs_query_parse(&query, sfs_str(text));
	assert_ok(sfs_search(&hits, sfs_tree_index(world->tree), &query, SIZE_MAX, &patiently));
	assert_int_equal(hits.unsearched, 0);
	SFS_EACH (hit, &hits) {
		struct sfs_found place;
		struct sfs_found indexed;

		assert_ok(sfs_hit_find(&place, hit, NULL));
		assert_ok(sfs_hit_find(&indexed, hit, &index));
		assert_string_equal(indexed.path, place.path);
		sfs_found_release(&indexed);
		sfs_buf_printf(&texts, "%s%s", texts.len ? "|" : "",
			       cat(world, path_of("all/%s/%s", place.row.name, place.path)));
		sfs_buf_set_len(&texts, texts.len - 1);
		sfs_found_release(&place);
	}
	sfs_shown_index_release(&index);
	free(hits.items);
	sfs_query_release(&query);
	return keep(sfs_buf_detach(&texts));
}

#define assert_finds(query, texts) assert_string_equal(found(&world, query), texts)

TEST(words_phrases_prefixes_and_exclusions)
{
	struct world world;

	agent_session("a", "Connection refused|the connection was refused|refusal");
	world_open(&world, "store");
	assert_finds("REFUSED connection", "Connection refused|the connection was refused");
	assert_finds("\"connection refused\"", "Connection refused");
	assert_finds("“connection refused”", "Connection refused");
	assert_finds("\"was refused", "the connection was refused");
	assert_finds("refus* -connection", "refusal");
	assert_finds("\"connection w*\"", "the connection was refused");
	assert_finds("refused -\"was refused\"", "Connection refused");
	assert_finds("-refused", "refusal");
	assert_finds("refus", "");
	world_close(&world);
}

TEST(identifiers_paths_accents_and_scripts_without_spaces)
{
	static const char *const cases[][2] = {
		{ "call sfs_buf_add()", "buf_add" },
		{ "getUserName", "getusername" },
		{ "see src/main.c:12", "src/main.c" },
		{ "pass --no-verify", "--no-verify" },
		{ "un Café crème", "cafe CRÈME" },
		{ "re\u0301sume\u0301", "résumé" },
		{ "Straße", "STRASSE" },
		{ "Привет", "привет" },
		{ "数据库连接失败", "连接" },
		{ "データベースAPIに", "ベース api" },
		{ "검색엔진", "검색" },
		{ "ภาษาไทยง่าย", "ไทย" },
		{ "done🎉", "🎉" },
		{ "ＦＵＬＬ width", "full" },
	};
	struct world world;

	for (size_t i = 0; i < SFS_COUNT(cases); i++)
		agent_session(path_of("s%zu", i), cases[i][0]);
	world_open(&world, "store");
	for (size_t i = 0; i < SFS_COUNT(cases); i++)
		assert_finds(cases[i][1], cases[i][0]);
	assert_finds("接连", "");
	assert_finds("add_buf", "");
	world_close(&world);
}

TEST(no_text_is_taken_for_syntax)
{
	static const char *const pieces[] = { "\"",	"*",	 "-",	 " ",	   "(",
					      ")",	"'",	 "OR",	 "NOT",	   "NEAR",
					      "^",	":",	 "{",	 "+",	   "\xff",
					      "\\",	"role:", "tag:", "after:", "cat",
					      "\u0301", ";",	 "text", "%s",	   "user" };
	struct sfs_buf query = { 0 };
	struct world world;
	uint64_t seed = 1;

	agent_session("a", "cat or dog|cat|text: role:king");
	world_open(&world, "store");
	assert_finds("cat OR dog", "cat or dog");
	assert_finds("text:cat", "");
	assert_finds("role:king", "text: role:king");
	assert_finds("'; DROP TABLE words; --", "");
	for (int round = 0; round < 300; round++) {
		sfs_buf_clear(&query);
		for (uint32_t count = random_below(&seed, 9); count; count--)
			sfs_buf_puts(&query, pieces[random_below(&seed, SFS_COUNT(pieces))]);
		found(&world, sfs_buf_str(&query).data);
	}
	for (int i = 0; i < 500; i++)
		sfs_buf_printf(&query, " w%d -x%d", i, i);
	assert_finds(query.data, "");
	sfs_buf_release(&query);
	world_close(&world);
}

TEST(filters)
{
	struct world world;

	agent_session("a", "tea one|tea two");
	world_open(&world, "store");
	assert_ok(do_mkdir(&world, "all/mine"));
	assert_ok(do_append(&world, "all/mine/append/user", "tea three"));
	assert_ok(do_save(&world, "all/mine/meta.json", "{\"tags\":[\"hot drinks\"]}"));
	assert_finds("tea role:assistant", "tea two");
	assert_finds("tea -role:user", "tea two");
	assert_finds("tea agent:sesfs", "tea three");
	assert_finds("tea project:demo role:user", "tea one");
	assert_finds("tea project:/srv/demo role:user", "tea one");
	assert_finds("tea -project:demo", "tea three");
	assert_finds("tag:\"hot drinks\"", "tea three");
	assert_finds("tea after:2025-06-01", "tea three");
	assert_finds("before:2025-06-01", "tea two|tea one");
	assert_finds("tea agent:codex", "");
	world_close(&world);
}

TEST(every_branch_is_searched_and_a_copy_is_found_once)
{
	struct world world;

	agent_session("a", "first draft|carried over");
	world_open(&world, "store");
	assert_finds("draft", "first draft");
	assert_ok(do_save(&world, "by-id/a/transcript.md",
			  replaced(cat(&world, "by-id/a/transcript.md"), "first", "second")));
	assert_finds("first", "first draft");
	assert_finds("second", "second draft");
	assert_finds("carried", "carried over");
	assert_ok(do_switch(&world, "by-id/a", "main"));
	assert_ok(do_rmdir(&world, "by-id/a/branches/edit-1"));
	assert_finds("draft", "first draft");
	assert_finds("carried", "carried over");
	world_close(&world);
}

TEST(results_follow_growth_the_trash_and_deletion)
{
	struct world world;

	agent_session("a", "apple");
	agent_session("b", "apple pie");
	world_open(&world, "store");
	assert_finds("apple", "apple|apple pie");
	agent_session("a", "apple|pear");
	sfs_catalog_rescan(world.catalog);
	assert_finds("pear", "pear");
	assert_ok(do_mkdir(&world, "all/mine"));
	assert_ok(do_append(&world, "all/mine/append/user", "plum"));
	assert_finds("plum", "plum");
	assert_ok(do_rmdir(&world, "all/mine"));
	assert_finds("plum", "");
	assert_ok(do_rename(&world, ".trash/mine", "all/mine"));
	assert_finds("plum", "plum");
	assert_int_equal(unlink(agent_file("a")), 0);
	world_reopen(&world);
	assert_finds("apple", "apple pie");
	world_reopen(&world);
	assert_false(tree_holds("store-cache", "pear"));
	world_close(&world);
}

TEST(the_directory_lists_links_and_nothing_by_itself)
{
	struct world world;

	world_open(&world, "store");
	assert_ok(do_mkdir(&world, "all/s"));
	assert_ok(do_append(&world, "all/s/append/user", "a long sentence with a fox in it"));
	assert_ok(do_append(&world, "all/s/append/user", "fox"));
	assert_string_equal(cat(&world, "search/fox/01-s-2.md"), "fox\n");
	assert_string_equal(names(&world, "search/fox"), "01-s-2.md 02-s-1.md");
	assert_string_equal(names(&world, "search/hen"), "");
	assert_string_equal(names(&world, "search"), "");
	assert_false(exists(&world, "search/fox/03-s-1.md"));
	assert_false(exists(&world, "search/.git"));

	/* A name that was listed stays good when the order changes. */
	assert_ok(do_append(&world, "all/s/append/user", "fox fox fox"));
	assert_string_equal(cat(&world, "search/fox/01-s-2.md"), "fox\n");
	world_close(&world);
}

TEST(a_result_that_is_partial_says_so)
{
	struct sfs_query query;
	struct sfs_hits hits;
	struct world world;

	for (int i = 0; i < 3; i++)
		agent_session(path_of("s%d", i), "word");
	world_open(&world, "store");
	assert_int_equal(sfs_index_progress(sfs_tree_index(world.tree)).indexed, 0);
	sfs_query_parse(&query, SFS_STR("word"));
	assert_ok(sfs_search(&hits, sfs_tree_index(world.tree), &query, 10,
			     &(struct sfs_indexing){ -1 }));
	assert_int_equal(hits.count, 1);
	assert_int_equal(hits.unsearched, 2);
	assert_contains(cat(&world, "status.json"), "\"indexed\": 1");
	free(hits.items);
	sfs_query_release(&query);

	/* It has gone since the catalog looked, so it cannot be read. */
	agent_session("gone", "word");
	sfs_catalog_rescan(world.catalog);
	assert_int_equal(unlink(agent_file("gone")), 0);
	assert_contains(names(&world, "search/word"), "00-PARTIAL");
	sfs_catalog_rescan(world.catalog);
	assert_lacks(names(&world, "search/word"), "PARTIAL");
	assert_contains(cat(&world, "status.json"), "\"complete\": true");
	world_close(&world);
}

TEST(progress_does_not_wait_for_a_writer)
{
	struct world world;

	agent_session("a", "word");
	world_open(&world, "store");
	assert_finds("word", "word");

	const int lock = sfs_db_lock(&world.config, LOCK_EX);

	assert_int_equal(sfs_index_progress(sfs_tree_index(world.tree)).indexed, 1);
	sfs_close(lock);
	world_close(&world);
}

static const char *snippet(const char *text, const char *wanted)
{
	struct sfs_buf out = { 0 };
	struct sfs_query query;

	sfs_query_parse(&query, sfs_str(wanted));
	sfs_search_add_snippet(&out, sfs_str(text), &query, 32, "[", "]");
	sfs_query_release(&query);
	return keep(sfs_buf_detach(&out));
}

TEST(a_snippet_marks_the_best_match_and_cannot_drive_a_terminal)
{
	assert_string_equal(snippet("red, and much later on\nthe Red  Fox\033[2J", "red fox"),
			    "the [Red] [Fox]␛[2J");
	assert_string_equal(snippet("one two three four five Café_au lait", "\"cafe au\""),
			    "…five [Café_au] lait");
	assert_string_equal(snippet("no match", "role:user"), "no match");
}

static void change_at_random(struct world *world, uint64_t *seed, unsigned step,
			     struct sfs_buf *agents)
{
	const char *branch = path_of("b%u", random_below(seed, 3));

	/* Some of these are refused, as when the branch is not there. */
	switch (random_below(seed, 10)) {
	case 0:
		do_mkdir(world, path_of("by-id/a/branches/%s", branch));
		break;
	case 1:
		do_switch(world, "by-id/a", random_below(seed, 2) ? branch : "main");
		break;
	case 2:
		do_rmdir(world, path_of("by-id/a/branches/%s", branch));
		break;
	case 3:
		do_save(world, "by-id/a/current/tip", path_of("%u\n", 1 + random_below(seed, 4)));
		break;
	case 4:
		do_save(world, "by-id/a/messages/00001-user.md", path_of("word edited%u", step));
		break;
	case 5:
		assert_ok(do_append(world, "by-id/a/append/user", path_of("word typed%u", step)));
		break;
	default:
		sfs_buf_printf(agents, random_below(seed, 2) ? "|word said%u" : " revised%u", step);
		agent_session("a", agents->data);
		sfs_catalog_rescan(world->catalog);
	}
}

static size_t count_shown(const struct world *world)
{
	struct sfs_nodes nodes = { 0 };
	struct sfs_state *state;

	assert_ok(sfs_card_state(&state, sfs_catalog_by_id(world->catalog, "a")));
	sfs_shown_messages(&nodes, state);
	sfs_state_drop(state);
	free(nodes.items);
	return nodes.count;
}

TEST(the_index_has_each_shown_message_once_after_any_changes)
{
	for (uint64_t round = 1; round <= 12; round++) {
		struct sfs_buf agents = { 0 };
		struct world world;
		uint64_t seed = round;

		sfs_buf_puts(&agents, "word one|word two|word three");
		agent_session("a", agents.data);
		world_open(&world, path_of("store%u", (unsigned)round));
		for (unsigned step = 0; step < 25; step++) {
			const char *texts = found(&world, "word");

			assert_int_equal(1 + sfs_str_count(sfs_str(texts), '|'),
					 count_shown(&world));
			change_at_random(&world, &seed, step, &agents);
		}
		world_close(&world);
		sfs_buf_release(&agents);
	}
}

static int advance(struct world *world, struct sfs_frontier *frontier)
{
	struct sfs_nodes added = { 0 };
	struct sfs_state *state;

	sfs_catalog_rescan(world->catalog);
	assert_ok(sfs_card_state(&state, sfs_catalog_by_id(world->catalog, "a")));

	const int revised = sfs_frontier_advance(&added, frontier, state);

	*frontier = sfs_frontier_of(state);
	sfs_state_drop(state);
	free(added.items);
	return revised < 0 ? -1 : 10 * revised + (int)added.count;
}

TEST(a_session_that_only_grows_is_not_compared_whole)
{
	struct sfs_frontier frontier = { 0 };
	struct world world;

	agent_session("a", "one|two");
	world_open(&world, "store");
	assert_int_equal(advance(&world, &frontier), -1);
	agent_session("a", "one|two|three|four");
	assert_int_equal(advance(&world, &frontier), 2);
	agent_session("a", "one|two|three|four and more|five");
	assert_int_equal(advance(&world, &frontier), 12);
	assert_ok(do_mkdir(&world, "by-id/a/branches/idea"));
	assert_ok(do_switch(&world, "by-id/a", "idea"));
	assert_int_equal(advance(&world, &frontier), -1);
	assert_ok(do_append(&world, "by-id/a/append/user", "six"));
	assert_int_equal(advance(&world, &frontier), 1);
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(words_phrases_prefixes_and_exclusions),
		TEST_ENTRY(identifiers_paths_accents_and_scripts_without_spaces),
		TEST_ENTRY(no_text_is_taken_for_syntax),
		TEST_ENTRY(filters),
		TEST_ENTRY(every_branch_is_searched_and_a_copy_is_found_once),
		TEST_ENTRY(results_follow_growth_the_trash_and_deletion),
		TEST_ENTRY(the_directory_lists_links_and_nothing_by_itself),
		TEST_ENTRY(a_result_that_is_partial_says_so),
		TEST_ENTRY(progress_does_not_wait_for_a_writer),
		TEST_ENTRY(a_snippet_marks_the_best_match_and_cannot_drive_a_terminal),
		TEST_ENTRY(the_index_has_each_shown_message_once_after_any_changes),
		TEST_ENTRY(a_session_that_only_grows_is_not_compared_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
