#include "tests/support/paths.h"
#include "tests/support/sql.h"

#define ROOT ".local/share/goose"
#define DATABASE ROOT "/sessions/sessions.db"
#define ID "20260304_1-053000"

#define SCHEMA                                                                                  \
	"CREATE TABLE sessions(id PRIMARY KEY, name, description, user_set_name, session_type," \
	" working_dir, created_at, updated_at, extension_data, accumulated_input_tokens,"       \
	" accumulated_output_tokens, parent_session_id, provider_name, model_config_json);"     \
	"CREATE TABLE messages(id INTEGER PRIMARY KEY AUTOINCREMENT, message_id,"               \
	" session_id DEFAULT `20260304_1`, role, content_json,"                                 \
	" created_timestamp DEFAULT 1772602200, metadata_json);"                                \
	"CREATE INDEX by_session ON messages(session_id);"                                      \
	"INSERT INTO sessions(id, name, working_dir, created_at, updated_at, extension_data)"   \
	" VALUES(`20260304_1`, `CLI Session`, `/srv/demo`, `2026-03-04 05:30:00`,"              \
	" `2026-03-04 05:30:00`, `{'key':'" DECOY "'}`);"

#define ROW(role, blocks, metadata)                                                            \
	"INSERT INTO messages(role, content_json, metadata_json) VALUES(`" role "`, `[" blocks \
	"]`, `{" metadata "}`);"
#define TEXT(words) "{'type':'text','text':'" words "'}"
#define SAYS(role, words) ROW(role, TEXT(words), "")
#define HIDES(role, words) ROW(role, TEXT(words), "'userVisible':false")
#define COMPACTS HIDES("user", "so far") HIDES("assistant", "Your context was compacted.")
#define COMPACTED "user/compaction: so far | assistant/injected: Your context was compacted."

static const char *outline_after(const char *rows)
{
	assert_ok(sfs_remove_tree(scratch(ROOT)));
	sql_write(DATABASE, SCHEMA);
	sql_write(DATABASE, rows);
	return outline_of("goose", ROOT, ID);
}

TEST(it_is_found_in_its_usual_and_its_chosen_directory)
{
	assert_string_equal(discovered("goose"), "~/" ROOT);
	setenv("GOOSE_PATH_ROOT", scratch("chosen"), 1);
	assert_string_equal(discovered("goose"), "~/chosen/data ~/" ROOT);
	unsetenv("GOOSE_PATH_ROOT");
}

TEST(a_result_is_shown_once_and_failures_are_errors)
{
	assert_string_equal(
		outline_after(ROW("assistant",
				  "{'type':'thinking','thinking':'hm'},"
				  "{'type':'toolRequest','id':'a','toolCall':{'value':{'name':'"
				  "shell','arguments':{}}}},"
				  "{'type':'toolRequest','id':'b','toolCall':{'status':'error','"
				  "error':'bad'}}",
				  "") ROW("user",
					  "{'type':'toolResponse','id':'a','toolResult':{'value':["
					  "{'type':'resource','resource':{'text':'out'},'"
					  "annotations':{'audience':['assistant']}},"
					  "{'type':'text','text':'out','annotations':{'audience':['"
					  "user']}}]}},"
					  "{'type':'toolResponse','id':'b','toolResult':{'status':'"
					  "error','error':'no'}},"
					  "{'type':'toolResponse','id':'c','toolResult':{'value':{'"
					  "isError':true,"
					  "'content':[{'type':'image','data':'aGk=','mimeType':'"
					  "image/png'}]}}}",
					  "")),
		json("assistant: (hm) {shell {}} {invalid 'bad'} | tool: out | tool!: no | "
		     "tool!: <image/png>"));
}

TEST(only_typed_text_is_a_prompt)
{
	assert_string_equal(
		outline_after(HIDES("user", "a recipe") SAYS("user", "<info-msg>noon</info-msg>go")
				      ROW("assistant", "{'type':'systemNotification','msg':'note'}",
					  "") ROW("user",
						  "{'type':'actionRequired','data':{'user_data':{'"
						  "colour':'red'}}}",
						  "'userVisible':false")),
		"user/injected: a recipe | user/injected: <info-msg>noon</info-msg> | user: go | "
		"system/injected: note | user: red");
}

TEST(a_prompt_that_a_compaction_copies_is_shown_once_and_retained)
{
	const char *expected = "user: go | " COMPACTED " | assistant: done";

	assert_string_equal(outline_after(SAYS("user", "go") COMPACTS HIDES("user", "go")
						  SAYS("assistant", "done")),
			    expected);
	assert_string_equal(outline_after(HIDES("user", "go") COMPACTS SAYS("user", "go")
						  SAYS("assistant", "done")),
			    expected);

	struct reading reading = read_session("goose", ROOT, ID);
	struct sfs_message summary = message_at(&reading, 2);

	assert_int_equal(summary.retains, 1);
	sfs_message_release(&summary);
	reading_release(&reading);
}

TEST(a_copy_in_the_middle_of_a_turn_is_injected_and_a_new_prompt_is_no_copy)
{
	assert_string_equal(outline_after(SAYS("user", "go") SAYS("assistant", "on")
						  COMPACTS SAYS("user", "go")),
			    "user: go | assistant: on | " COMPACTED " | user/injected: go");
	assert_string_equal(outline_after(SAYS("user", "go") COMPACTS SAYS("user", "stop")),
			    "user: go | " COMPACTED " | user: stop");
}

TEST(renumbered_rows_change_the_version_and_keep_their_ids)
{
	outline_after(SAYS("user", "go") "UPDATE messages SET message_id = `m`");

	struct reading before = read_session("goose", ROOT, ID);

	sql_write(DATABASE, "UPDATE messages SET id = id + 10");

	struct reading after = read_session("goose", ROOT, ID);

	assert_int_not_equal(before.source.version, after.source.version);
	assert_int_equal(before.conversation->tip, after.conversation->tip);
	reading_release(&before);
	reading_release(&after);
}

TEST(a_number_that_is_given_out_again_is_another_session)
{
	outline_after("INSERT INTO sessions(id, created_at, session_type, parent_session_id) "
		      "VALUES(`20260304_2`, `2026-03-04T06:00:01Z`, `sub_agent`, `20260304_1`)");

	struct reading child = read_session("goose", ROOT, "20260304_2-060001");

	assert_true(child.conversation->meta.subagent);
	assert_string_equal(child.conversation->meta.parent, ID);
	reading_release(&child);
	sql_write(DATABASE, "UPDATE sessions SET created_at = `2026-03-04 07:00:00`");
	assert_string_equal(session_ids("goose", ROOT), "20260304_1-070000 20260304_2-070000");
}

TEST(times_are_utc_and_a_peek_stops_at_the_first_prompt)
{
	setenv("TZ", "JST-9", 1);
	tzset();
	outline_after(SAYS("user", "prune the pear trees") SAYS(
		"assistant",
		"done") "UPDATE messages SET created_timestamp = 1772602260 WHERE id = 2");

	struct reading reading = peek_session("goose", ROOT, ID);
	const struct sfs_meta *meta = &reading.conversation->meta;

	assert_string_equal(active_path(&reading), "user: prune the pear trees");
	assert_string_equal(sfs_time_text(meta->created).text, "2026-03-04T05:30:00Z");
	assert_string_equal(sfs_time_text(meta->updated).text, "2026-03-04T05:31:00Z");
	assert_null(meta->title);
	reading_release(&reading);
	setenv("TZ", "UTC", 1);
	tzset();
}

TEST(usage_leaves_out_cached_tokens_and_a_greater_total_wins)
{
	outline_after(ROW("assistant", TEXT("a"),
			  "'usage':{'inputTokens':10,'outputTokens':2,'cacheReadTokens':7}"));

	struct reading reading = read_session("goose", ROOT, ID);

	assert_int_equal(reading.conversation->meta.usage.input, 3);
	sql_write(DATABASE, "UPDATE sessions SET accumulated_output_tokens = 50");
	read_on(&reading);
	assert_int_equal(reading.conversation->meta.usage.output, 50);
	reading_release(&reading);
}

TEST(damage_costs_its_row_and_an_unknown_block_is_counted)
{
	outline_after(SAYS("user", "go") ROW("assistant", "{", "") ROW(
		"assistant",
		"{'type':'song','verse':'la la'},{'type':'redactedThinking','data':'x y'}," TEXT(
			"done"),
		""));

	struct reading reading = read_session("goose", ROOT, ID);

	assert_string_equal(active_path(&reading), "user: go | system/gap: | assistant: done");
	assert_contains(problems_of(&reading), "row 2: content_json does not hold a JSON array");
	assert_string_equal(unknown_types_of(&reading), "song=1");
	reading_release(&reading);
}

TEST(a_changed_schema_is_named_and_an_old_one_reads)
{
	assert_string_equal(
		outline_after(SAYS("user", "go") "ALTER TABLE messages DROP message_id;"
						 "ALTER TABLE messages DROP metadata_json;"
						 "ALTER TABLE sessions DROP parent_session_id"),
		"user: go");
	assert_string_equal(complaints_of("goose", ROOT), "");
	sql_write(DATABASE, "ALTER TABLE messages RENAME content_json TO body");
	assert_contains(complaints_of("goose", ROOT), "no such column: content_json");
}

#define LINE(role, words) "{'role':'" role "','created':1772602200,'content':[" TEXT(words) "]}\r\n"

TEST(an_old_file_is_followed_until_the_database_has_it)
{
	write_json(ROOT "/sessions/20260304_053000.jsonl",
		   "\xef\xbb\xbf{'working_dir':'/srv/old','description':'Pears'}\r\n" LINE(
			   "user", "go") "{'role':oops\n" LINE("assistant", "on"));

	struct reading reading = read_session("goose", ROOT, "20260304_053000");

	append_json(ROOT "/sessions/20260304_053000.jsonl", LINE("user", "more") "{'role':'ass");
	assert_true(read_on(&reading));
	assert_string_equal(active_path(&reading),
			    "user: go | system/gap: | assistant: on | user: more");
	assert_string_equal(reading.conversation->meta.cwd, "/srv/old");
	assert_string_equal(reading.conversation->meta.title, "Pears");
	reading_release(&reading);
	assert_contains(resume_command("goose", ROOT, "20260304_053000"), "only the sessions in");
	sql_write(DATABASE, SCHEMA "UPDATE sessions SET id = `20260304_053000`");
	assert_string_equal(session_ids("goose", ROOT), "20260304_053000");
	assert_string_equal(outline_of("goose", ROOT, "20260304_053000"), "");
}

TEST(it_is_resumed_by_its_own_id)
{
	outline_after(SAYS("user", "go"));
	assert_string_equal(resume_command("goose", ROOT, ID),
			    "goose session --resume --session-id 20260304_1");
	sql_write("backup/goose/sessions/sessions.db", SCHEMA);
	assert_contains(resume_command("goose", "backup/goose", ID), "/backup goose session");
}

TEST(the_settings_of_extensions_are_never_read)
{
	outline_after(SAYS("user", "go"));

	const uint64_t version = version_of("goose", ROOT, ID);

	sql_write(DATABASE, "UPDATE sessions SET extension_data = `" DECOY "`");
	assert_int_equal(version_of("goose", ROOT, ID), version);
	expect_kept_without_decoy(ROOT, ID);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(it_is_found_in_its_usual_and_its_chosen_directory),
		TEST_ENTRY(a_result_is_shown_once_and_failures_are_errors),
		TEST_ENTRY(only_typed_text_is_a_prompt),
		TEST_ENTRY(a_prompt_that_a_compaction_copies_is_shown_once_and_retained),
		TEST_ENTRY(a_copy_in_the_middle_of_a_turn_is_injected_and_a_new_prompt_is_no_copy),
		TEST_ENTRY(renumbered_rows_change_the_version_and_keep_their_ids),
		TEST_ENTRY(a_number_that_is_given_out_again_is_another_session),
		TEST_ENTRY(times_are_utc_and_a_peek_stops_at_the_first_prompt),
		TEST_ENTRY(usage_leaves_out_cached_tokens_and_a_greater_total_wins),
		TEST_ENTRY(damage_costs_its_row_and_an_unknown_block_is_counted),
		TEST_ENTRY(a_changed_schema_is_named_and_an_old_one_reads),
		TEST_ENTRY(an_old_file_is_followed_until_the_database_has_it),
		TEST_ENTRY(it_is_resumed_by_its_own_id),
		TEST_ENTRY(the_settings_of_extensions_are_never_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
