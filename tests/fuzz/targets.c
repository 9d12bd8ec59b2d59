/* The targets other than the readers. They start from the session "notes" of the fixture store. */
#include "tests/fuzz/fuzz.h"

#include <limits.h>

#include "core/base/json_sieve.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/changes/heredocs.h"
#include "core/message/patch.h"
#include "core/message/place.h"

#define NOTES_ID "460ecd33-f453-4dc4-858c-a578b0648960"
#define NOTES "all/notes/"
#define NOTES_JOURNAL "sessions/" NOTES_ID "/" SFS_JOURNAL_NAME
#define JOURNAL "store/" NOTES_JOURNAL

static void open_with(struct sandbox *sandbox, struct sfs_str journal)
{
	REQUIRE(!sfs_remove_tree("store") && !sfs_file_write(JOURNAL, journal, 0));
	sandbox_open(sandbox, NULL);
}

static void open_notes(struct sandbox *sandbox)
{
	static struct sfs_buf journal;

	if (!journal.len)
		REQUIRE(!sfs_file_read(
			&journal, SESFS_TESTS_DIR "/fixtures/store-v1/" NOTES_JOURNAL, SFS_MIB));
	open_with(sandbox, sfs_buf_str(&journal));
}

/* A line that is no object is sealed as an entry's members, to get it past the checksum. */
static void seal_lines(struct sfs_buf *out, struct sfs_str input)
{
	struct sfs_frame frame = { .version = SFS_JOURNAL_VERSION };

	for (struct sfs_str line; sfs_str_split(&input, '\n', &line);) {
		if (sfs_str_starts(line, "\"")) {
			frame.clock++;
			frame.prev = frame.sum;
			sfs_entry_seal(out, &frame, line);
		} else {
			sfs_buf_add_str(out, line);
			sfs_buf_puts(out, input.len ? "\n" : "");
		}
	}
}

/* Whatever a journal holds, a message that it accepts can be read back. */
static void fuzz_journal(struct sfs_str input)
{
	struct sfs_buf text = { 0 };
	struct sandbox sandbox;

	seal_lines(&text, input);
	open_with(&sandbox, sfs_buf_str(&text));
	sandbox_inspect(&sandbox);
	if (!sandbox_write(&sandbox, "by-id/" NOTES_ID "/append/user", SFS_STR("the last word"),
			   true)) {
		sandbox_close(&sandbox);
		sandbox_open(&sandbox, NULL);
		REQUIRE(!sandbox_read(&text, &sandbox, "by-id/" NOTES_ID "/transcript.md"));
		REQUIRE(sfs_str_ends(sfs_buf_str(&text), "the last word\n"));
	}
	sandbox_close(&sandbox);
	sfs_buf_release(&text);
}

/* A refusal changes nothing; and once a file is taken, saving it as it reads is no change. */
static void write_to(const struct sandbox *sandbox, const char *path, struct sfs_str input,
		     bool appends)
{
	const uint64_t before = sfs_journal_stamp(JOURNAL);
	struct sfs_buf text = { 0 };

	if (sandbox_write(sandbox, path, input, appends)) {
		REQUIRE(appends || sfs_journal_stamp(JOURNAL) == before);
	} else if (!sandbox_read(&text, sandbox, path)) {
		const uint64_t after = sfs_journal_stamp(JOURNAL);

		REQUIRE(!sandbox_write(sandbox, path, sfs_buf_str(&text), false));
		REQUIRE(sfs_journal_stamp(JOURNAL) == after);
	}
	sfs_buf_release(&text);
}

static void write_each(const char *const *paths, struct sfs_str input, bool appends)
{
	struct sandbox sandbox;

	open_notes(&sandbox);
	for (const char *const *path = paths; *path; path++)
		write_to(&sandbox, *path, input, false);
	if (appends)
		write_to(&sandbox, paths[0], input, true);
	sandbox_inspect(&sandbox);
	sandbox_close(&sandbox);
}

static void fuzz_markdown(struct sfs_str input)
{
	write_each((const char *[]){ NOTES "transcript.md",
				     NOTES "branches/main/messages/00003-assistant.md", NULL },
		   input, true);
}

static void fuzz_jsonl(struct sfs_str input)
{
	write_each((const char *[]){ NOTES "messages.jsonl", NULL }, input, true);
}

static void fuzz_settings(struct sfs_str input)
{
	struct sfs_config config = { .path = sfs_strdup("config.json") };

	REQUIRE(!sfs_file_write(config.path, input, 0));
	sfs_config_load(&config);
	sfs_config_release(&config);
	write_each((const char *[]){ NOTES "meta.json", NOTES "settings.json", NOTES "plan.json",
				     NULL },
		   input, false);
}

/* Reading changes nothing, whatever the path. */
static void read_each_line(const char *dir, const char *suffix, struct sfs_str input)
{
	struct sfs_buf text = { 0 };
	struct sandbox sandbox;

	open_notes(&sandbox);

	const uint64_t before = sfs_journal_stamp(JOURNAL);

	for (struct sfs_str line; sfs_str_split(&input, '\n', &line);) {
		char *path = sfs_sprintf("%s%.*s%s", dir, SFS_STR_ARG(line), suffix);

		sandbox_read(&text, &sandbox, path);
		free(path);
	}
	REQUIRE(sfs_journal_stamp(JOURNAL) == before);
	sandbox_close(&sandbox);
	sfs_buf_release(&text);
}

static void fuzz_slices(struct sfs_str input)
{
	read_each_line(NOTES "slices/", "", input);
}

static void fuzz_positions(struct sfs_str input)
{
	struct sfs_str rest = input;
	struct sfs_str first = { 0 };

	read_each_line(NOTES, "/transcript.md", input);
	sfs_str_split(&rest, '\n', &first);
	write_each((const char *[]){ NOTES "branches/idea/tip", NULL }, first, false);
}

static void fuzz_queries(struct sfs_str input)
{
	read_each_line("search/", "", input);
}

static void require_inside(const char *path)
{
	char *place = sfs_place_of("/srv/demo", path);
	char *name = sfs_place_name("/srv/demo", place);
	struct sfs_str rest = sfs_str(name);

	for (struct sfs_str part; sfs_str_split(&rest, '/', &part);)
		REQUIRE(part.len && part.len <= NAME_MAX && !sfs_str_is(part, ".") &&
			!sfs_str_is(part, "..") && !sfs_str_is_nocase(part, ".git") &&
			!memchr(part.data, '\n', part.len));
	free(name);
	free(place);
}

/* The input is a patch, a shell script, and the file. An edit that does not fit changes nothing. */
static void fuzz_patches(struct sfs_str input)
{
	struct sfs_buf arguments = { 0 };
	struct sfs_edits edits = { 0 };
	struct sfs_buf text = { 0 };
	size_t cursor = 0;

	sfs_buf_puts(&arguments, "{");
	sfs_json_put_str(&arguments, "command", input);
	sfs_buf_puts(&arguments, "}");
	sfs_call_heredocs(
		&edits, &(struct sfs_call){ .name = (char *)"Bash", .arguments = arguments.data });
	sfs_patch_read(&edits, input, SFS_STR(""));
	sfs_patch_read(&edits, input, SFS_STR("named"));
	sfs_buf_add_str(&text, input);
	SFS_EACH (edit, &edits) {
		const uint64_t before = sfs_hash(0, sfs_buf_str(&text));

		require_inside(edit->path);
		REQUIRE(sfs_edit_apply(&text, &cursor, edit) ||
			sfs_hash(0, sfs_buf_str(&text)) == before);
	}
	sfs_buf_release(&text);
	sfs_edits_release(&edits);
	sfs_buf_release(&arguments);
}

/* The sieve of fuzz_sieve(), done to a tree. */
static void sift(json_object *value, bool is_inner)
{
	struct sfs_strings keys = { 0 };

	SFS_JSON_EACH (item, value)
		sift(item, is_inner);
	SFS_JSON_MEMBERS (member, value)
		if (is_inner ? !sfs_same(sfs_json_key(member), "a")
			     : sfs_same(sfs_json_key(member), "x"))
			sfs_strings_add(&keys, sfs_json_key(member));
	SFS_EACH (key, &keys)
		json_object_object_del(value, *key);
	if (!is_inner && sfs_json_get(value, "in"))
		sift(sfs_json_get(value, "in"), true);
	sfs_strings_release(&keys);
}

static char *outcome_of(int err, json_object *value)
{
	sift(value, false);

	char *text = err ? sfs_strdup(sfs_error_text(err)) : sfs_json_print(value);

	json_object_put(value);
	return text;
}

/* With a sieve and without, json-c says the same of any text, and stops at the same place. */
static void fuzz_sieve(struct sfs_str input)
{
	const struct sfs_sieve inner = { (const char *const[]){ "a", NULL }, .keeps_keys = true };
	const struct sfs_sieve outer = { (const char *const[]){ "x", NULL },
					 .inner = (const struct sfs_inner_sieve[]){
						 { "in", &inner }, { 0 } } };
	struct sfs_str rests[] = { input, input };
	struct sfs_buf scratch = { 0 };
	json_object *value;
	int err = sfs_json_take(&value, &rests[0]);
	char *whole = outcome_of(err, value);

	err = sfs_json_take_sifted(&value, &rests[1], &outer, &scratch);

	char *sifted = outcome_of(err, value);

	REQUIRE(sfs_same(whole, sifted) && rests[0].len == rests[1].len);
	sfs_buf_release(&scratch);
	free(whole);
	free(sifted);
}

void fuzz_run(const char *target, struct sfs_str input)
{
	static const struct {
		const char *name;
		void (*run)(struct sfs_str input);
	} targets[] = {
		{ "journal", fuzz_journal }, { "markdown", fuzz_markdown },
		{ "jsonl", fuzz_jsonl },     { "settings", fuzz_settings },
		{ "slices", fuzz_slices },   { "positions", fuzz_positions },
		{ "queries", fuzz_queries }, { "patches", fuzz_patches },
		{ "sieve", fuzz_sieve },
	};

	for (size_t i = 0; i < SFS_COUNT(targets); i++) {
		if (sfs_same(targets[i].name, target)) {
			targets[i].run(input);
			return;
		}
	}
	REQUIRE(sfs_agent_find(sfs_str(target)));
	REQUIRE(!sfs_remove_tree("store"));
	fuzz_reader(target, input);
}
