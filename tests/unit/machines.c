/*
 * Three machines, each with an agent that has its own copy of one session. The agents grow, rewind,
 * truncate, rewrite, delete and copy those between appends, keeps and syncs.
 */
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>

#include "core/actions/keeper.h"
#include "core/base/os.h"
#include "core/base/path.h"
#include "core/session/check.h"
#include "core/session/snapshots.h"
#include "tests/support/syncing.h"

#define ID "talk"
#define TALK "by-id/" ID

enum {
	MACHINES = 3,
	TURNS = 40,
	RECORDS_MAX = TURNS + 1,
	NO_PARENT = -1
};

/* A message says <N>, and a reply may go on with <N+>. No two messages share an N. */
struct card {
	int id, parent;
	unsigned word;
	bool is_reply, has_grown;
};

struct transcript {
	struct card cards[RECORDS_MAX];
	size_t count;
	bool exists;
};

struct agent {
	const char *format;
	bool has_tree; /* else a rewind drops what follows */
	bool has_side_files;
	void (*write)(const char *dir, const struct transcript *transcript);
};

struct machine {
	struct world world;
	const char *home, *agent_dir;
	struct transcript transcript;
	struct sfs_strings side_files;
};

struct game {
	uint64_t number, seed;
	const struct agent *agent;
	struct machine machines[MACHINES];
	unsigned words;
	struct sfs_strings safe; /* the words that have been kept or written */
	struct sfs_strings safe_side_files;
	struct sfs_buf moves;
};

static const char *text_of(const struct card *card)
{
	return card->has_grown ? path_of("<%u> <%u+>", card->word, card->word)
			       : path_of("<%u>", card->word);
}

static const char *role_of(const struct card *card)
{
	return card->is_reply ? "assistant" : "user";
}

static void write_log(const char *dir, const struct transcript *transcript)
{
	struct sfs_buf text = { 0 };

	for (size_t i = 0; i < transcript->count; i++) {
		const struct card *card = &transcript->cards[i];

		sfs_buf_printf(&text,
			       "{'type':'%s','uuid':'u%d','parentUuid':%s,'sessionId':'" ID "',"
			       "'timestamp':'2026-01-01T00:%02d:00Z','message':{'id':'r%d',"
			       "'role':'%s','content':[{'type':'text','text':'%s'}]}}\n",
			       role_of(card), card->id,
			       card->parent == NO_PARENT ? "null" : path_of("'u%d'", card->parent),
			       card->id, card->id, role_of(card), text_of(card));
	}
	write_json(path_of("%s/projects/p/" ID ".jsonl", dir), keep(sfs_buf_detach(&text)));
}

static void write_document(const char *dir, const struct transcript *transcript)
{
	struct sfs_buf text = { 0 };

	sfs_buf_puts(&text,
		     "{'sessionId':'" ID "','startTime':'2026-01-01T00:00:00Z','messages':[");
	for (size_t i = 0; i < transcript->count; i++) {
		const struct card *card = &transcript->cards[i];

		sfs_buf_printf(&text,
			       "%s{'id':'u%d','timestamp':'2026-01-01T00:%02d:00Z','type':'%s',"
			       "'content':'%s'}",
			       i ? "," : "", card->id, card->id, card->is_reply ? "gemini" : "user",
			       text_of(card));
	}
	sfs_buf_puts(&text, "]}");
	write_json(path_of("%s/tmp/p/chats/session-" ID ".json", dir), keep(sfs_buf_detach(&text)));
}

static void write_database(const char *dir, const struct transcript *transcript)
{
	const char *path = scratch(path_of("%s/opencode.db", dir));
	struct sfs_buf sql = { 0 };
	sqlite3 *db;

	sfs_buf_puts(&sql, "PRAGMA synchronous = OFF; BEGIN;"
			   "CREATE TABLE session(id, time_created, time_updated);"
			   "CREATE TABLE message(id, session_id, time_created, time_updated, data);"
			   "CREATE TABLE part(id, message_id, session_id, time_created, "
			   "time_updated, data);"
			   "INSERT INTO session VALUES('" ID "', 1767225600000, 1767225600000);");
	for (size_t i = 0; i < transcript->count; i++) {
		const struct card *card = &transcript->cards[i];

		sfs_buf_printf(&sql,
			       "INSERT INTO message VALUES('u%d', '" ID "', 1767225600000 + %d * "
			       "60000, 1, json_object('role', '%s'));"
			       "INSERT INTO part VALUES('p', 'u%d', '" ID "', 1, %u, "
			       "json_object('type', 'text', 'text', '%s'));",
			       card->id, card->id, role_of(card), card->id,
			       (unsigned)(sfs_key(text_of(card)) >> 40), text_of(card));
	}
	sfs_buf_puts(&sql, "COMMIT");
	assert_ok(sfs_remove_tree(path));
	assert_ok(sfs_make_parent(path, false));
	assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
	assert_int_equal(sqlite3_exec(db, sql.data, NULL, NULL, NULL), SQLITE_OK);
	sqlite3_close(db);
	sfs_buf_release(&sql);
}

static const struct agent agents[] = {
	{ "claude-code", true, true, write_log },
	{ "opencode", false, false, write_database },
	{ "claude-code", true, true, write_log },
	{ "gemini-cli", false, false, write_document },
};

static uint32_t roll(struct game *game, size_t bound)
{
	return random_below(&game->seed, (uint32_t)bound);
}

static void grow(struct game *game, struct transcript *transcript, size_t parent_count)
{
	const struct card *parent = parent_count ? &transcript->cards[parent_count - 1] : NULL;
	const struct card card = { .id = (int)game->words,
				   .parent = parent ? parent->id : NO_PARENT,
				   .word = game->words,
				   .is_reply = parent && !parent->is_reply };

	game->words++;
	if (!game->agent->has_tree)
		transcript->count = parent_count;
	transcript->cards[transcript->count++] = card;
}

static void drop_card(struct transcript *transcript, size_t index)
{
	const struct card dropped = transcript->cards[index];

	transcript->count--;
	for (size_t i = index; i < transcript->count; i++) {
		transcript->cards[i] = transcript->cards[i + 1];
		if (transcript->cards[i].parent == dropped.id)
			transcript->cards[i].parent = dropped.parent;
	}
}

static const char *side_file_path(const char *dir, const char *name)
{
	return path_of("%s/projects/p/" ID "/tool-results/%s", dir, name);
}

/* Either adds one or deletes them all. */
static const char *change_side_files(struct game *game, struct machine *machine)
{
	if (roll(game, 2)) {
		assert_ok(sfs_remove_tree(scratch(side_file_path(machine->agent_dir, ""))));
		sfs_strings_release(&machine->side_files);
		return "deletes its side files";
	}

	const char *name = path_of("%u.txt", game->words++);

	write_file(side_file_path(machine->agent_dir, name), name);
	sfs_strings_add(&machine->side_files, name);
	return "adds a side file";
}

static const char *change_transcript(struct game *game, struct transcript *transcript)
{
	const size_t at = roll(game, transcript->count);
	struct card *last = &transcript->cards[transcript->count - 1];

	switch (roll(game, 10)) {
	case 0:
		grow(game, transcript, at + 1);
		return path_of("rewinds to %zu", at + 1);
	case 1:
		transcript->count = at + 1;
		return path_of("truncates to %zu", at + 1);
	case 2:
		transcript->cards[at].word = game->words++;
		transcript->cards[at].has_grown = false;
		return path_of("rewrites %zu", at + 1);
	case 3:
		if (transcript->count > 1)
			drop_card(transcript, at);
		return path_of("drops %zu", at + 1);
	case 4:
		last->has_grown = last->is_reply;
		return "goes on with its reply";
	default:
		grow(game, transcript, transcript->count);
		return "grows";
	}
}

static void delete_files(struct machine *machine)
{
	assert_ok(sfs_remove_tree(scratch(machine->agent_dir)));
	sfs_strings_release(&machine->side_files);
	machine->transcript.exists = false;
}

static const char *agent_acts(struct game *game, struct machine *machine)
{
	const struct machine *other = &game->machines[roll(game, MACHINES)];
	const uint32_t move = roll(game, 12);
	const char *what = "does nothing";

	if (move == 0) {
		delete_files(machine);
		what = "deletes its files";
	} else if ((move == 1 || !machine->transcript.exists) && other->transcript.exists) {
		machine->transcript = other->transcript;
		what = path_of("copies from %td", other - game->machines);
	} else if (machine->transcript.exists && move == 2 && game->agent->has_side_files) {
		what = change_side_files(game, machine);
	} else if (machine->transcript.exists) {
		what = change_transcript(game, &machine->transcript);
	}
	if (machine->transcript.exists)
		game->agent->write(machine->agent_dir, &machine->transcript);
	sfs_catalog_rescan(machine->world.catalog);
	return what;
}

static const char *all_text(struct world *world)
{
	const char *others = TALK "/other-branches.md";

	return path_of("%s%s", cat(world, TALK "/transcript.md"),
		       exists(world, others) ? cat(world, others) : "");
}

static size_t occurrences(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static void give_up(const struct game *game, const char *why, const char *detail)
{
	fprintf(stderr, "%s\n%s", detail, sfs_buf_str(&game->moves).data);
	fail_msg("history %" PRIu64 " (%s): %s", game->number, game->agent->format, why);
}

/* The start of a reply may show twice: a branch that was built on it holds it as it was then. */
static void expect_once(const struct game *game, const char *text, const char *word)
{
	const size_t all = occurrences(text, word);
	const size_t grown = occurrences(text, path_of("%s <", word));

	if (!all)
		give_up(game, path_of("%s is on no branch", word), text);
	if (grown > 1 || all - grown > 1)
		give_up(game, path_of("%s is doubled", word), text);
}

/* Without `is_asked`, only a copy that is behind is brought up to date, as before a sync. */
static void keep_session(struct game *game, struct machine *machine, bool is_asked)
{
	const struct transcript *transcript = &machine->transcript;
	struct sfs_keep_result result = { 0 };

	if (is_asked)
		sfs_catalog_keep(&result, machine->world.catalog, NULL, NULL, NULL);
	else
		sfs_catalog_keep_up(&result, machine->world.catalog, NULL, NULL);
	if (result.failures.count)
		give_up(game, "keeping failed", result.failures.items[0]);
	for (size_t i = 0; transcript->exists && i < transcript->count; i++) {
		const struct card *card = &transcript->cards[i];

		sfs_strings_add_once(&game->safe, path_of("<%u>", card->word));
		if (card->has_grown)
			sfs_strings_add_once(&game->safe, path_of("<%u+>", card->word));
	}
	SFS_EACH (name, &machine->side_files)
		sfs_strings_add_once(&game->safe_side_files, *name);
}

static void append(struct game *game, struct machine *machine)
{
	struct sfs_str rest = sfs_str(names(&machine->world, TALK "/branches"));
	const char *word = path_of("<%u>", game->words++);
	struct sfs_str branch = { 0 };

	for (uint32_t left = roll(game, sfs_str_count(rest, ' ') + 1) + 1; left--;)
		sfs_str_split(&rest, ' ', &branch);
	assert_ok(do_append(&machine->world,
			    path_of(TALK "/branches/%.*s/append/user", SFS_STR_ARG(branch)), word));
	sfs_strings_add(&game->safe, word);
}

static void sync_machine(struct game *game, struct machine *machine)
{
	if (sfs_is_dir(scratch(path_of("%s/store/sessions/" ID, machine->home))))
		keep_session(game, machine, false);
	sync_store(&machine->world);
}

static void take_turn(struct game *game)
{
	struct machine *machine = &game->machines[roll(game, MACHINES)];
	const uint32_t move = roll(game, 20);
	const char *what;

	if (move < 10) {
		what = path_of("its agent %s", agent_acts(game, machine));
	} else if (move < 14) {
		sync_machine(game, machine);
		what = "syncs";
	} else if (move < 17) {
		keep_session(game, machine, true);
		what = "keeps";
	} else if (move < 19 && exists(&machine->world, TALK)) {
		append(game, machine);
		what = "appends";
	} else {
		world_reopen(&machine->world);
		what = "restarts";
	}
	sfs_buf_printf(&game->moves, "%td: %s\n", machine - game->machines, what);
}

static void open_machine(struct game *game, size_t index)
{
	struct machine *machine = &game->machines[index];
	struct world *world = &machine->world;

	machine->home = path_of("machine-%zu", index);
	machine->agent_dir = path_of("%s/agent", machine->home);
	machine->transcript = game->machines[0].transcript;
	game->agent->write(machine->agent_dir, &machine->transcript);
	world_open(world, path_of("%s/store", machine->home));
	sfs_strings_adopt(&world->config.sources,
			  sfs_sprintf("%s=%s", game->agent->format, scratch(machine->agent_dir)));
	world->config.no_discover = true;
	world_reopen(world);
}

static void expect_all_safe(const struct game *game, struct machine *machine)
{
	const char *text = all_text(&machine->world);

	SFS_EACH (word, &game->safe)
		expect_once(game, text, *word);
}

static void expect_sound(const struct game *game, const struct machine *machine)
{
	struct sfs_problems problems = { 0 };

	sfs_session_check(&problems, &machine->world.config, ID);
	if (problems.count)
		give_up(game, "check complains", problems.items[0].cause);
}

static void expect_side_files(const struct game *game, struct machine *machine)
{
	struct sfs_card *card = sfs_catalog_by_id(machine->world.catalog, ID);
	const char *back = path_of("%s/back", machine->home);
	struct sfs_source restored = { 0 };
	struct sfs_session *session;

	assert_ok(sfs_card_lock(&session, card));
	assert_ok(sfs_snapshots_restore(&restored, session, scratch(back)));
	sfs_card_unlock(card);
	sfs_source_release(&restored);
	SFS_EACH (name, &game->safe_side_files)
		if (!sfs_is_file(scratch(side_file_path(back, *name))))
			give_up(game, "a side file is not restored", *name);
}

static void expect_tree(const struct game *game, struct machine *machine, const char *tree)
{
	const char *own = whole_tree(&machine->world);

	if (!sfs_same(own, tree))
		give_up(game, "the trees differ", path_of("%s\n-- against --\n%s", tree, own));
}

static void end_game(struct game *game)
{
	for (size_t i = 0; i < MACHINES; i++)
		keep_session(game, &game->machines[i], true);
	for (size_t i = 0; i < 2 * MACHINES - 1; i++)
		sync_machine(game, &game->machines[i % MACHINES]);
	for (size_t i = 0; i < MACHINES; i++) {
		expect_all_safe(game, &game->machines[i]);
		delete_files(&game->machines[i]);
		sfs_catalog_rescan(game->machines[i].world.catalog);
	}

	struct machine *first = &game->machines[0];
	const char *tree = whole_tree(&first->world);

	expect_all_safe(game, first);
	expect_sound(game, first);
	if (game->agent->has_side_files)
		expect_side_files(game, first);
	for (size_t i = 1; i < MACHINES; i++)
		expect_tree(game, &game->machines[i], tree);
	assert_ok(sfs_remove_tree(first->world.config.cache));
	world_reopen(&first->world);
	expect_tree(game, first, tree);
}

/* No history cuts the power, and waiting for the disk would take most of the time. */
static int skip_sync(SFS_UNUSED int fd)
{
	return 0;
}

static uint64_t first_history = 1;
static uint64_t histories = 32;

TEST(machines_end_alike_with_each_kept_or_written_message_once)
{
	static uint64_t played;
	const uint64_t number = first_history + played++;
	struct game game = { number, number, &agents[number % SFS_COUNT(agents)] };

	game.machines[0].transcript.exists = true;
	grow(&game, &game.machines[0].transcript, 0);
	for (size_t i = 0; i < MACHINES; i++)
		open_machine(&game, i);
	keep_session(&game, &game.machines[0], true);
	for (unsigned turn = 0; turn < TURNS; turn++)
		take_turn(&game);
	end_game(&game);
	for (size_t i = 0; i < MACHINES; i++)
		world_close(&game.machines[i].world);
	sfs_strings_release(&game.safe);
	sfs_strings_release(&game.safe_side_files);
	sfs_buf_release(&game.moves);
}

/* test-machines [COUNT [FIRST]]. Each history has a directory of its own, and its number as seed.
 */
int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(machines_end_alike_with_each_kept_or_written_message_once),
	};
	uint64_t failed = 0;

	if ((argc > 1 && !sfs_str_to_number(sfs_str(argv[1]), &histories)) ||
	    (argc > 2 && !sfs_str_to_number(sfs_str(argv[2]), &first_history))) {
		print_error("usage: %s [COUNT [FIRST]]\n", argv[0]);
		return 2;
	}
	sfs_os.fsync = sfs_os.fdatasync = skip_sync;
	for (uint64_t i = 0; i < histories; i++)
		failed += cmocka_run_group_tests(tests, NULL, NULL) != 0;
	print_message("%" PRIu64 " of %" PRIu64 " histories failed\n", failed, histories);
	return failed != 0;
}
