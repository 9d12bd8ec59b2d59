/* The exporters for Vibe, TARS, Logician and Nanocoder. */
#include "tests/support/reading.h"

#include "core/base/path.h"
#include "core/message/message_json.h"

#define TURN                                                                                       \
	"{'role':'user','content':'go','attachments':[{'media_type':'image/png','data':'aGk='}]}," \
	"{'role':'assistant','content':'so','reasoning':'hm','tool_calls':[{'id':'c','name':'ls'," \
	"'arguments':{'a':1}}]},"                                                                  \
	"{'role':'tool','tool_call_id':'c','content':'no','is_error':true},{'role':'assistant','"  \
	"content':'done'}"
#define COMPACTED                                                                           \
	"{'role':'user','content':'old'},{'role':'user','content':'kept'},"                 \
	"{'role':'user','kind':'compaction','keeps':1,'content':'s'},{'role':'assistant','" \
	"content':'new'}"

/* Its texts are kept. */
struct exported {
	int err;
	const char *id, *path, *dir, *warnings, *outline;
};

static struct exported export_to(const char *format, const char *written)
{
	struct sfs_meta meta = { 0 };
	struct sfs_messages messages = { 0 };
	struct sfs_export export = { &meta, &messages, scratch("out"), "/srv/x" };
	struct sfs_buf warnings = { 0 };
	struct exported out = { 0 };
	json_object *list;

	sfs_set_string(&meta.id, "origin");
	sfs_set_string(&meta.title, "Mine");
	assert_ok(sfs_json_parse(&list, sfs_str(json(keep(sfs_sprintf("[%s]", written))))));
	SFS_JSON_EACH (message, list)
		assert_ok(sfs_messages_from_written(&messages, message));
	out.err = sfs_export_run(sfs_agent_find(sfs_str(format)), &export);
	out.id = keep(sfs_strdup(export.id));
	out.path = keep(sfs_strdup(export.path));
	out.dir = keep(sfs_path_parent(export.path));
	SFS_EACH (warning, &export.warnings)
		sfs_buf_printf(&warnings, "%s\n", *warning);
	out.warnings = keep(sfs_buf_detach(&warnings));
	if (!out.err) {
		struct reading reading = read_session(format, "out", out.id);

		out.outline = active_path(&reading);
		assert_string_equal(reading.conversation->meta.title, "Mine");
		assert_string_equal(reading.conversation->meta.cwd, "/srv/x");
		assert_string_equal(reading.conversation->meta.parent, "origin");
		assert_string_equal(problems_of(&reading), "");
		reading_release(&reading);
	}
	json_object_put(list);
	sfs_export_release(&export);
	sfs_messages_release(&messages);
	sfs_meta_release(&meta);
	return out;
}

static const char *text_at(const char *dir, const char *name)
{
	return read_file(sfs_path_within(keep(sfs_path_join(dir, name)),
					 keep(sfs_path_parent(scratch("out")))));
}

TEST(vibe_gets_every_required_key_and_the_prompt_outside_the_log)
{
	const struct exported out = export_to("vibe", "{'role':'system','content':'rules'}," TURN);
	const char *details = text_at(out.dir, "meta.json");

	assert_string_equal(out.outline, "system/injected: rules | user: go <image/png> | "
					 "assistant: (hm) so {ls {\"a\":1}} | "
					 "tool!: <tool_error>no</tool_error> | assistant: done");
	assert_contains(details, json("'git_commit':null,'git_branch':null,'username':'"));
	assert_contains(details, json("'total_messages':4"));
	assert_contains(text_at(out.dir, "messages.jsonl"), json("'arguments':'{\\'a\\':1}'"));
	assert_true(sfs_str_ends(sfs_str(out.dir), keep(sfs_sprintf("_%.8s", out.id))));
	assert_string_equal(export_to("vibe", COMPACTED).outline,
			    "user/compaction: <compaction_summary>\ns\n</compaction_summary> | "
			    "user: kept | assistant: new");
}

TEST(tars_gets_tool_lines_and_a_row_beside_the_others)
{
	write_json("out/sessions/sessions.json", "{'other':{'n':12345678901234567890123}}\n");

	const struct exported out = export_to("tars", TURN);

	assert_contains(out.outline,
			"user: go\n\n[attachment left out: image/png] | assistant: so | "
			"assistant: {ls {\"a\":1}} | tool!: no | assistant: done");
	assert_contains(out.warnings, "cannot hold reasoning");
	assert_contains(read_file("out/sessions/sessions.json"), "12345678901234567890123");
	assert_contains(export_to("tars", COMPACTED).outline,
			"system/compaction: [COMPACTION SUMMARY]\ns | user: kept | assistant: new");
}

TEST(no_line_for_tars_reaches_its_limit)
{
	enum {
		REPEATS = 40000,
		LINE_LIMIT = 65536
	};
	struct sfs_buf text = { 0 };

	for (int i = 0; i < REPEATS; i++)
		sfs_buf_puts(&text, "é\\u0001~");

	const struct exported out = export_to(
		"tars",
		keep(sfs_sprintf("{'role':'assistant','content':'%s','tool_calls':[{'id':'c'"
				 ",'name':'ls','arguments':{'a':'%s'}}]},"
				 "{'role':'tool','tool_call_id':'c','content':'%s'}",
				 text.data, text.data, text.data)));
	struct sfs_str lines = sfs_str(text_at(out.dir, sfs_path_name(out.path)));
	size_t said = 0;

	for (struct sfs_str line; sfs_str_split(&lines, '\n', &line);) {
		assert_in_range(line.len, 1, LINE_LIMIT - 1);
		said += sfs_str_contains(line, "\"assistant\"") ? sfs_str_count(line, '~') : 0;
	}
	assert_int_equal(said, REPEATS);
	assert_contains(out.warnings, "was split");
	assert_contains(out.warnings, "cut short");
	sfs_buf_release(&text);
}

TEST(logician_gets_entries_and_turns_and_their_exact_count)
{
	const struct exported out = export_to("logician", TURN);

	assert_string_equal(out.outline, "user: go\n\n[attachment left out: image/png] | "
					 "assistant: (hm) so {ls {\"a\":1}} | "
					 "tool!: no | assistant: done");
	assert_contains(text_at(out.dir, "meta.json"), json("'messageCount':5"));
	assert_int_equal(sfs_str_count(sfs_str(text_at(out.dir, "messages.jsonl")), '\n'), 5);
	assert_lacks(text_at(out.dir, "messages.jsonl"), "null");
	assert_string_equal(export_to("logician", COMPACTED).outline,
			    "user: old | user: kept | system/compaction: s | assistant: new");
}

TEST(nanocoder_gets_a_model_it_knows_and_a_warning_when_it_is_full)
{
	write_json("out/sessions.json", "[{'provider':'local','model':'small'}]");
	write_json(".config/nanocoder/nanocoder-preferences.json",
		   "{'nanocoder':{'sessions':{'maxSessions':2}}}");

	const struct exported out = export_to("nanocoder", TURN);

	assert_string_equal(
		out.outline,
		json("state/settings: {'provider':'local','model':'small'} | user: go <image/png> "
		     "| "
		     "assistant: (hm) so {ls {'a':1}} | tool!: Error: no | assistant: done"));
	assert_contains(read_file("out/sessions.json"), out.id);
	assert_lacks(out.warnings, "delete");
	assert_contains(export_to("nanocoder", COMPACTED).warnings,
			"delete the least recently used");
}

TEST(a_damaged_index_is_left_alone_and_nothing_is_added)
{
	write_file("out/sessions.json", "[{");

	const struct exported out = export_to("nanocoder", TURN);

	assert_fails(out.err, EINVAL, "sessions.json");
	assert_string_equal(read_file("out/sessions.json"), "[{");
	assert_false(sfs_is_file(out.path));
}

static int plan_launch(struct sfs_launch *launch, const char *format, const char *root)
{
	sfs_launch_release(launch);
	*launch = (struct sfs_launch){ .id = "id", .root = root };
	return sfs_launch_plan(sfs_agent_find(sfs_str(format)), launch);
}

TEST(a_launch_tells_the_agent_of_another_store_or_says_that_it_cannot)
{
	struct sfs_launch launch = { 0 };

	assert_ok(plan_launch(&launch, "vibe", "/v/logs/session"));
	assert_true(sfs_strings_have(&launch.environment, "VIBE_HOME=/v"));
	assert_ok(plan_launch(&launch, "nanocoder", "/n/sessions"));
	assert_true(sfs_strings_have(&launch.environment, "NANOCODER_DATA_DIR=/n"));
	assert_fails(plan_launch(&launch, "vibe", "/elsewhere"), ENOTSUP, "save_dir");
	sfs_launch_release(&launch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(vibe_gets_every_required_key_and_the_prompt_outside_the_log),
		TEST_ENTRY(tars_gets_tool_lines_and_a_row_beside_the_others),
		TEST_ENTRY(no_line_for_tars_reaches_its_limit),
		TEST_ENTRY(logician_gets_entries_and_turns_and_their_exact_count),
		TEST_ENTRY(nanocoder_gets_a_model_it_knows_and_a_warning_when_it_is_full),
		TEST_ENTRY(a_damaged_index_is_left_alone_and_nothing_is_added),
		TEST_ENTRY(a_launch_tells_the_agent_of_another_store_or_says_that_it_cannot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
