#include "tests/support/reading.h"

#include "core/base/path.h"

static struct sfs_message *add(struct sfs_messages *list, enum sfs_role role, const char *text)
{
	struct sfs_message *message = sfs_messages_add(list);

	message->role = role;
	sfs_buf_puts(&message->content, text);
	return message;
}

/* A gap, an empty reply, calls without ids, and a result that comes late. */
static void make_awkward(struct sfs_messages *list)
{
	sfs_message_attach(add(list, SFS_USER, "go \"é\""), "image/png", SFS_STR("png"));
	add(list, SFS_SYSTEM, "gap")->kind = SFS_GAP;
	add(list, SFS_ASSISTANT, "");
	sfs_message_add_call(add(list, SFS_ASSISTANT, "ok"), NULL, "a b", NULL);
	add(list, SFS_USER, "wait");
	add(list, SFS_TOOL, "7");
}

static void make_compacted(struct sfs_messages *list)
{
	add(list, SFS_USER, "old");
	add(list, SFS_ASSISTANT, "kept");
	add(list, SFS_USER, "sum")->kind = SFS_COMPACTION;
	list->items[2].retains = 1;
	add(list, SFS_USER, "new");
}

static void round_trip(const char *agent, void (*make)(struct sfs_messages *list),
		       const char *expected)
{
	struct sfs_meta meta = { 0 };
	struct sfs_messages messages = { 0 };
	struct sfs_export export = { &meta, &messages, scratch(agent), "/srv/demo" };
	struct sfs_buf shown = { 0 };

	sfs_set_string(&meta.id, "origin");
	sfs_set_string(&meta.title, "A title");
	make(&messages);
	assert_ok(sfs_export_run(sfs_agent_find(sfs_str(agent)), &export));

	struct reading reading = read_session(agent, agent, export.id);
	struct sfs_str rest = sfs_str(active_path(&reading));

	for (struct sfs_str message; sfs_str_split(&rest, '|', &message);)
		if (!sfs_str_contains(message, "state/settings"))
			sfs_buf_printf(&shown, "%.*s;", SFS_STR_ARG(sfs_str_trim(message)));
	assert_string_equal(sfs_buf_str(&shown).data, expected);
	assert_string_equal(other_paths(&reading), "");
	assert_string_equal(problems_of(&reading), "");
	assert_string_equal(reading.conversation->meta.parent, "origin");
	assert_string_equal(reading.conversation->meta.title, "A title");
	assert_string_equal(reading.conversation->meta.cwd, "/srv/demo");
	sfs_buf_release(&shown);
	reading_release(&reading);
	sfs_export_release(&export);
	sfs_messages_release(&messages);
	sfs_meta_release(&meta);
}

static const char *const formats[] = { "gemini-cli", "claude-code", "codex", "pi", "opencode" };

TEST(awkward_input_comes_back_as_a_conversation_that_a_model_takes)
{
	for (size_t i = 0; i < SFS_COUNT(formats); i++)
		round_trip(formats[i], make_awkward,
			   "user: go \"é\" <image/png>;assistant: ok {a_b {}};tool: 7;user: wait;");
}

TEST(a_title_for_codex_goes_on_a_line_of_its_own_in_the_index)
{
	write_json("codex/session_index.jsonl", "{'id':'other'}");
	round_trip("codex", make_compacted,
		   "user: old;assistant: kept;user/compaction: sum;user: new;");
	assert_contains(read_file("codex/session_index.jsonl"), json("{'id':'other'}\n{'id':"));
}

TEST(a_compaction_is_kept_or_else_applied)
{
	round_trip(formats[0], make_compacted, "user/injected: sum;assistant: kept;user: new;");
	for (size_t i = 1; i < SFS_COUNT(formats); i++)
		round_trip(formats[i], make_compacted,
			   "user: old;assistant: kept;user/compaction: sum;user: new;");
}

/* `check` fills the export's list, and runs it. */
static void with_each_exporter(void (*check)(const char *name, struct sfs_export *export))
{
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++) {
		struct sfs_meta meta = { 0 };
		struct sfs_messages messages = { 0 };
		struct sfs_export export = { &meta, &messages, scratch((*agent)->name),
					     "/srv/demo" };

		if ((*agent)->export)
			check((*agent)->name, &export);
		sfs_export_release(&export);
		sfs_messages_release(&messages);
	}
}

static void check_injected(const char *name, struct sfs_export *export)
{
	bool has_warned = false;

	add(export->messages, SFS_SYSTEM, "be kind");
	add(export->messages, SFS_USER, "a skill")->kind = SFS_INJECTED;
	add(export->messages, SFS_USER, "go");
	assert_ok(sfs_export_run(sfs_agent_find(sfs_str(name)), export));
	SFS_EACH (warning, &export->warnings)
		has_warned |= sfs_str_contains(sfs_str(*warning), "nobody typed");

	struct reading reading = read_session(name, name, export->id);

	assert_int_equal(has_warned, sfs_same(name, "tars") || sfs_same(name, "logician") ||
					     sfs_same(name, "nanocoder"));
	assert_null(strstr(active_path(&reading), "user: be kind"));
	assert_contains(active_path(&reading), has_warned ? "user: a skill | user: go"
							  : "user/injected: a skill | user: go");
	reading_release(&reading);
}

TEST(injected_text_does_not_come_back_as_typed_without_a_warning)
{
	with_each_exporter(check_injected);
}

static void expect_listed_by(const char *agent, const char *member)
{
	struct sfs_meta meta = { .name = (char[]){ "its-name" } };
	struct sfs_messages messages = { 0 };
	struct sfs_export export = { &meta, &messages, scratch(agent), "/srv/demo" };

	add(&messages, SFS_ASSISTANT, "unasked");
	assert_ok(sfs_export_run(sfs_agent_find(sfs_str(agent)), &export));
	assert_contains(read_file(sfs_path_within(export.path, sfs_env("HOME"))), json(member));

	struct reading reading = read_session(agent, agent, export.id);

	assert_string_equal(active_path(&reading), "assistant: unasked");
	reading_release(&reading);
	sfs_export_release(&export);
	sfs_messages_release(&messages);
}

TEST(a_session_without_a_prompt_gets_something_to_be_listed_by)
{
	expect_listed_by("claude-code", "'customTitle':'its-name'");
	expect_listed_by("codex", "'user_message','message':'its-name'");
}

static void check_separators(const char *name, struct sfs_export *export)
{
	static const char text[] = "a\u2028b\u2029\u2028\u2026\\\u2029c";

	add(export->messages, SFS_USER, text);
	assert_ok(sfs_export_run(sfs_agent_find(sfs_str(name)), export));

	const char *file = read_file(sfs_path_within(export->path, sfs_env("HOME")));
	struct reading reading = read_session(name, name, export->id);

	assert_null(strstr(file, "\u2028"));
	assert_null(strstr(file, "\u2029"));
	assert_contains(active_path(&reading), text);
	reading_release(&reading);
}

TEST(no_export_holds_a_raw_line_separator)
{
	with_each_exporter(check_separators);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(awkward_input_comes_back_as_a_conversation_that_a_model_takes),
		TEST_ENTRY(a_title_for_codex_goes_on_a_line_of_its_own_in_the_index),
		TEST_ENTRY(a_compaction_is_kept_or_else_applied),
		TEST_ENTRY(a_session_without_a_prompt_gets_something_to_be_listed_by),
		TEST_ENTRY(injected_text_does_not_come_back_as_typed_without_a_warning),
		TEST_ENTRY(no_export_holds_a_raw_line_separator),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
