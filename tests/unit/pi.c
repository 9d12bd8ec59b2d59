#include "tests/support/reading.h"

#define FILE_PATH "pi/sessions/--demo--/2026_s1.jsonl"
#define HEADER "{'type':'session','version':3,'id':'s1','cwd':'/demo'}\n"
#define ENTRY(type, id, parent, rest) \
	"{'type':'" type "','id':'" id "','parentId':'" parent "'," rest "}\n"
#define SAY(id, parent, text) \
	ENTRY("message", id, parent, "'message':{'role':'user','content':'" text "'}")

static struct reading read_text(const char *text)
{
	write_json(FILE_PATH, text);
	return read_session("pi", "pi", "s1");
}

TEST(the_last_entry_of_any_type_picks_the_branch_and_labels_are_bookmarks)
{
	struct reading reading =
		read_text(HEADER SAY("a", "", "one") SAY("b", "a", "two") SAY("c", "a", "three"));

	append_json(FILE_PATH, ENTRY("label", "d", "b", "'targetId':'a','label':'start'"));
	assert_true(read_on(&reading));
	assert_string_equal(active_path(&reading), "user: one | user: two");
	assert_string_equal(other_paths(&reading), "user: one | user: three");
	assert_string_equal(reading.conversation->labels.items[0].name, "start");
	reading_release(&reading);
}

TEST(repeated_ids_and_headers_make_no_cycle_and_a_missing_parent_is_a_gap)
{
	struct reading reading = read_text(HEADER SAY("a", "", "one") SAY(
		"b", "a", "two") HEADER SAY("a", "b", "three") SAY("c", "gone", "four"));

	assert_string_equal(active_path(&reading),
			    "user: one | user: two | user: three | system/gap: | user: four");
	reading_release(&reading);
}

TEST(ids_survive_the_migration_from_version_1)
{
	struct reading reading =
		read_text("{'type':'session','id':'s1','modelId':'m'}\n"
			  "{'type':'message','message':{'role':'user','content':'one'}}\n"
			  "{'type':'compaction','summary':'sum','firstKeptEntryIndex':1}\n");
	struct sfs_message summary = message_at(&reading, 2);

	assert_int_equal(summary.retains, 1);
	reading_release(&reading);
	reading = read_text(
		"{'type':'session','version':3,'id':'s1','modelId':'m'}\n" SAY("x", "", "one")
			ENTRY("compaction", "y", "x", "'summary':'sum','firstKeptEntryId':'x'"));
	assert_int_equal(reading.conversation->tip, summary.id);
	sfs_message_release(&summary);
	reading_release(&reading);
}

TEST(a_message_in_an_entry_of_unknown_type_is_kept)
{
	struct reading reading = read_text(
		HEADER ENTRY("Message", "a", "", "'message':{'role':'user','content':'one'}"));

	assert_string_equal(active_path(&reading), "user: one");
	reading_release(&reading);
}

TEST(a_chain_of_any_depth_is_read)
{
	enum {
		DEPTH = 20000
	};
	struct sfs_buf text = { 0 };

	sfs_buf_puts(&text, HEADER);
	for (int i = 0; i < DEPTH; i++)
		sfs_buf_printf(&text, SAY("%d", "%d", "more"), i + 1, i);

	struct reading reading = read_text(keep(sfs_buf_detach(&text)));
	const struct sfs_conversation *read = reading.conversation;

	assert_int_equal(sfs_conversation_span(read, read->items.items[0].id, read->tip), DEPTH);
	reading_release(&reading);
}

TEST(an_aborted_reply_may_have_no_content)
{
	struct reading reading = read_text(HEADER SAY("a", "", "one") ENTRY(
		"message", "b", "a",
		"'message':{'role':'assistant','content':null,'stopReason':'aborted','errorMessage'"
		":'Stopped'}"));

	assert_string_equal(active_path(&reading), "user: one | assistant!: Stopped");
	reading_release(&reading);
}

TEST(a_cost_in_quotes_is_a_number)
{
	struct reading reading =
		read_text(HEADER ENTRY("usage", "a", "", "'usage':{'cost':{'total':'0.25'}}"));

	assert_true(reading.conversation->meta.usage.cost == 0.25);
	reading_release(&reading);
}

TEST(a_shell_command_and_a_skill_read_as_typed_and_the_last_piece_keeps_the_id)
{
	struct reading reading = read_text(
		HEADER ENTRY("message", "a", "",
			     "'message':{'role':'bashExecution','command':'make','output':'no','"
			     "exitCode':2}") ENTRY("message", "b", "a",
						   "'message':{'role':'bashExecution','command':'"
						   "true','excludeFromContext':true}")
			SAY("c", "b",
			    "<skill name=\\'pdf\\' "
			    "location=\\'/s\\'>\\nsteps\\n</skill>\\n\\nsplit it")
				ENTRY("compaction", "d", "c",
				      "'summary':'sum','firstKeptEntryId':'c'")
					SAY("e", "d",
					    "<file name=\\'/a\\'>\\nx\\n</file>\\nexplain"));
	struct sfs_message summary = message_at(&reading, 6);

	assert_string_equal(active_path(&reading),
			    json("user: !make | user/injected!: no | user: !!true | user: "
				 "/skill:pdf split it | user/injected: <skill name='pdf' "
				 "location='/s'>\nsteps\n</skill> | user/compaction: sum | "
				 "user/injected: <file name='/a'>\nx\n</file> | user: explain"));
	assert_int_equal(summary.parent, sfs_native_id(SFS_STR("c"), 0));
	assert_int_equal(summary.retains, 2);
	assert_int_equal(reading.conversation->formers.count, 4);
	sfs_message_release(&summary);
	reading_release(&reading);
}

TEST(an_unknown_entry_with_text_is_counted)
{
	struct reading reading = read_text(HEADER ENTRY("aside", "a", "", "'text':'x'")
						   ENTRY("custom", "b", "a", "'data':'a b'"));

	assert_string_equal(unknown_types_of(&reading), "aside=1");
	reading_release(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(the_last_entry_of_any_type_picks_the_branch_and_labels_are_bookmarks),
		TEST_ENTRY(repeated_ids_and_headers_make_no_cycle_and_a_missing_parent_is_a_gap),
		TEST_ENTRY(ids_survive_the_migration_from_version_1),
		TEST_ENTRY(a_message_in_an_entry_of_unknown_type_is_kept),
		TEST_ENTRY(a_chain_of_any_depth_is_read),
		TEST_ENTRY(an_aborted_reply_may_have_no_content),
		TEST_ENTRY(a_cost_in_quotes_is_a_number),
		TEST_ENTRY(
			a_shell_command_and_a_skill_read_as_typed_and_the_last_piece_keeps_the_id),
		TEST_ENTRY(an_unknown_entry_with_text_is_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
