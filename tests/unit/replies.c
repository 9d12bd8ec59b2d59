/* A reply that an agent writes in blocks, as followers and editors meet it. */
#include "core/views/follow.h"
#include "tests/support/world.h"

#define LOG ".claude/projects/-p/s.jsonl"
#define S "by-id/s"
#define TRANSCRIPT S "/transcript.md"
#define JSONL S "/messages.jsonl"

#define THINKING "{'type':'thinking','thinking':'hmm'}"
#define TEXT "{'type':'text','text':'I will'}"
#define CALL(id) "{'type':'tool_use','id':'" id "','name':'Bash','input':{'command':'ls'}}"

static struct world world;
static unsigned records;

static void add_record(const char *type, const char *message)
{
	records++;
	append_json(LOG, path_of("{'type':'%s','uuid':'u%u','parentUuid':%s,'message':%s}\n", type,
				 records, records > 1 ? path_of("'u%u'", records - 1) : "null",
				 message));
	if (records > 1)
		sfs_catalog_rescan(world.catalog);
}

static void add_prompt(const char *text)
{
	add_record("user", path_of("{'role':'user','content':'%s'}", text));
}

static void add_block(const char *reply, const char *block)
{
	add_record("assistant",
		   path_of("{'id':'%s','role':'assistant','content':[%s]}", reply, block));
}

static void add_result(const char *id)
{
	add_record("user", path_of("{'role':'user','content':[{'type':'tool_result','tool_use_id':'"
				   "%s','content':'done'}]}",
				   id));
}

static void begin(void)
{
	records = 0;
	add_prompt("fix teh bug");
	world_open(&world, "store");
}

static struct sfs_text *open_text(const char *path)
{
	struct sfs_file *file;
	struct sfs_text *text;
	struct sfs_attr attr;

	assert_ok(sfs_tree_walk(&file, world.tree, path, true));
	assert_ok(sfs_file_stat(&attr, &text, file));
	sfs_file_drop(file);
	return text;
}

/* Moves `*text` on, and gives all that its reader has had. */
static const char *follow(struct sfs_text **text, const char *path)
{
	struct sfs_text *fresh = open_text(path);
	struct sfs_text *next = sfs_text_follow(*text, fresh);
	struct sfs_buf bytes = { 0 };

	sfs_text_drop(fresh);
	sfs_text_drop(*text);
	*text = next;
	assert_ok(sfs_text_read(&bytes, next, 0, SIZE_MAX));
	return keep(sfs_buf_detach(&bytes));
}

TEST(a_follower_who_came_during_a_reply_gets_it_again_whole)
{
	begin();
	add_block("a", THINKING);

	const char *first = cat(&world, JSONL);
	struct sfs_text *text = open_text(JSONL);

	add_block("a", CALL("c1"));
	follow(&text, JSONL);
	add_result("c1");
	assert_string_equal(follow(&text, JSONL),
			    path_of("%s%s", first, cat(&world, S "/slices/2-.jsonl")));
	sfs_text_drop(text);
	world_close(&world);
}

TEST(a_follower_goes_on_getting_blocks_after_an_earlier_message_is_rewritten)
{
	begin();
	add_block("a", TEXT);

	struct sfs_text *text = open_text(TRANSCRIPT);

	write_file(LOG, replaced(read_file(LOG), "teh", "that"));
	add_prompt("more");
	add_block("b", THINKING);
	follow(&text, TRANSCRIPT);
	add_block("b", CALL("c1"));
	assert_string_equal(follow(&text, TRANSCRIPT),
			    replaced(cat(&world, TRANSCRIPT), "that", "teh"));
	sfs_text_drop(text);
	world_close(&world);
}

TEST(a_buffer_from_any_moment_of_a_reply_forks)
{
	static const char *const blocks[] = { THINKING, TEXT, CALL("c1"), CALL("c2") };
	const char *transcripts[SFS_COUNT(blocks)];
	const char *replies[SFS_COUNT(blocks)];

	begin();
	for (size_t i = 0; i < SFS_COUNT(blocks); i++) {
		add_block("a", blocks[i]);
		transcripts[i] = cat(&world, TRANSCRIPT);
		replies[i] = cat(&world, S "/messages/00002-assistant.md");
	}
	add_result("c2");

	const char *whole = cat(&world, TRANSCRIPT);

	for (size_t i = 0; i < SFS_COUNT(blocks); i++) {
		assert_ok(do_save(&world, TRANSCRIPT,
				  path_of("%s\nstop\n", replaced(transcripts[i], "teh", "the"))));
		assert_string_equal(said(&world, S),
				    i ? "fix the bug|I will|stop" : "fix the bug||stop");
		assert_string_equal(cat(&world, S "/messages/00002-assistant.md"), replies[i]);
		assert_ok(do_switch(&world, S, "main"));
		assert_string_equal(cat(&world, TRANSCRIPT), whole);
	}
	assert_ok(do_save(&world, S "/messages/00002-assistant.md",
			  replaced(replies[2], "will", "shall")));
	assert_string_equal(said(&world, S), "fix teh bug|I shall");
	world_close(&world);
}

TEST(a_call_that_has_been_answered_in_the_buffer_cannot_be_cut)
{
	begin();
	add_block("a", TEXT);

	const char *before = cat(&world, TRANSCRIPT);

	add_block("a", CALL("c1"));
	add_result("c1");
	assert_fails(do_save(&world, TRANSCRIPT,
			     path_of("%s\n%s", before, cat(&world, S "/slices/3.md"))),
		     EINVAL, "a tool call was altered, added or removed");
	add_prompt("more");
	assert_fails(do_save(&world, S "/messages/00002-assistant.md", "I will\n"), EINVAL,
		     "a tool call was altered, added or removed");
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_follower_who_came_during_a_reply_gets_it_again_whole),
		TEST_ENTRY(a_follower_goes_on_getting_blocks_after_an_earlier_message_is_rewritten),
		TEST_ENTRY(a_buffer_from_any_moment_of_a_reply_forks),
		TEST_ENTRY(a_call_that_has_been_answered_in_the_buffer_cannot_be_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
