#include "tests/support/world.h"

#define S "all/s"
#define TRANSCRIPT S "/transcript.md"
#define JSONL S "/messages.jsonl"

static struct world world;

/* Makes the session from lines of JSON, in which ' stands for ". */
static void begin(const char *lines)
{
	world_open(&world, "store");
	assert_ok(do_mkdir(&world, S));
	assert_ok(do_append(&world, JSONL, json(lines)));
}

static void begin_plainly(void)
{
	begin("{'role':'user','content':'one'}\n{'role':'assistant','content':'two'}\n{'role':'"
	      "user','content':'three'}\n");
}

static void begin_richly(void)
{
	begin("{'role':'user','content':[{'type':'text','text':'look'},"
	      "{'type':'image_url','image_url':{'url':'data:image/png;base64,Zmlyc3Q='}},"
	      "{'type':'image','source':{'type':'base64','media_type':'image/"
	      "gif','data':'c2Vjb25k'}}]}\n"
	      "{'role':'assistant','content':'I "
	      "will','reasoning':'hmm','model':'m','usage':{'prompt_tokens':7},'mine':[1.50],"
	      "'tool_calls':[{'id':'c1','function':{'name':'Bash','arguments':'{\\'command\\':\\'"
	      "ls\\\\n-l\\'}'}}]}\n"
	      "{'role':'user','content':[{'type':'tool_result','tool_use_id':'c1','content':'out "
	      "\\u001b[0m\\r\\nput\\n\\n','is_error':true}]}\n");
}

static int edit(const char *path, const char *old, const char *new)
{
	return do_save(&world, path, replaced(cat(&world, path), old, new));
}

/* Message `n` with its heading, and the blank line before that. */
static const char *section(unsigned n)
{
	return path_of("\n%s", cat(&world, path_of(S "/branches/main/slices/%u.md", n)));
}

static void expect(const char *branches, const char *contents)
{
	assert_string_equal(names(&world, S "/branches"), branches);
	assert_string_equal(said(&world, S), contents);
}

TEST(every_part_is_laid_out_for_reading)
{
	begin_richly();
	assert_string_equal(cat(&world, S "/messages/00002-assistant.md"),
			    "### [reasoning]\n\nhmm\n\n### [reply]\n\nI will\n\n### [call] Bash "
			    "(c1)\n\n````\ncommand:\nls\n-l\n````\n");
	assert_string_equal(cat(&world, S "/messages/00003-tool.md"),
			    "### [error] Bash (c1)\n\n````\nout ␛[0m␍\nput\n````\n");

	const char *first = names(&world, S "/attachments");

	assert_int_equal(strlen(first), strlen("00001-12345678.png 00001-12345678.gif"));
	assert_contains(cat(&world, TRANSCRIPT), path_of("](attachments/%.18s)", first));
	assert_contains("first second", cat(&world, path_of(S "/attachments/%.18s", first)));
	world_close(&world);
}

TEST(a_line_like_a_marker_is_text_where_no_marker_can_be)
{
	static const char *const texts[] = {
		"Log:\n### [error] disk full\nfoo\n### [error] timeout\nbar",
		"a\n### [reasoning]\nb\n### [reply]\n### [gap]\n### [result] x",
	};

	begin_plainly();
	for (size_t i = 0; i < SFS_COUNT(texts); i++) {
		assert_ok(do_append(&world, TRANSCRIPT, texts[i]));
		assert_true(sfs_str_ends(sfs_str(said(&world, S)), path_of("|%s", texts[i])));
	}
	assert_ok(do_append(&world, TRANSCRIPT, "## tool\n### [error] a\n### [error] b\n"));
	assert_contains(cat(&world, TRANSCRIPT), "### [error] a\n\n````\n\\### [error] b\n");
	world_close(&world);
}

TEST(a_prompt_typed_at_the_end_never_joins_a_reply)
{
	begin("{'role':'user','content':'one'}\n{'role':'assistant','content':'two'}\n");

	const char *stale = cat(&world, TRANSCRIPT);
	const char *buffer = path_of("## system\nbrief\n\n%s", stale);

	assert_ok(do_save(&world, TRANSCRIPT, buffer));
	assert_ok(do_save(&world, TRANSCRIPT, path_of("%s\nnext\n", buffer)));
	expect("edit-1 main", "brief|one|two|next");
	assert_ok(do_append(&world, S "/branches/main/append/assistant", "more"));
	assert_ok(do_switch(&world, S, "main"));
	assert_ok(do_save(&world, TRANSCRIPT, path_of("%s\nlater\n", stale)));
	assert_string_equal(said(&world, S), "one|two|later");
	world_close(&world);
}

TEST(text_written_after_a_racing_save_can_be_found)
{
	struct sfs_draft *draft;
	struct sfs_file *file;

	begin_plainly();
	assert_ok(sfs_tree_walk(&file, world.tree, S "/append/assistant", true));
	assert_ok(sfs_draft_open(&draft, file, 0));
	assert_ok(sfs_draft_write(draft, 0, SFS_STR("early ")));
	assert_ok(sfs_draft_commit(draft));
	assert_ok(edit(TRANSCRIPT, "one", "first"));
	assert_ok(sfs_draft_write(draft, 6, SFS_STR("late")));
	assert_ok(sfs_draft_commit(draft));
	assert_contains(cat(&world, S "/other-branches.md"), "early late");
	sfs_draft_free(draft);
	sfs_file_drop(file);
	world_close(&world);
}

TEST(an_attachment_that_cannot_come_along_is_named)
{
	begin("{'role':'user','content':'a','attachments':[{'name':'00001-1.png'}]}\n"
	      "{'role':'user','content':'b','attachments':[{'data':'!'}]}\n");
	assert_contains(said(&world, S), "attachment not copied: 00001-1.png");
	assert_contains(said(&world, S), "its data cannot be decoded");
	world_close(&world);
}

TEST(messages_can_be_inserted_removed_and_reordered)
{
	begin_plainly();
	assert_ok(do_save(&world, TRANSCRIPT,
			  path_of("%s%s\n## System\nnew\n%s", section(1), section(3), section(2))));
	expect("edit-1 main", "one|three|new|two");
	assert_ok(do_save(&world, TRANSCRIPT, section(2)));
	expect("edit-1 main", "two");
	assert_string_equal(said(&world, S "/branches/main"), "one|two|three");
	world_close(&world);
}

TEST(what_is_added_at_the_end_is_an_append)
{
	begin_plainly();

	const char *buffer = cat(&world, TRANSCRIPT);

	assert_ok(do_save(&world, TRANSCRIPT, path_of("%s\nfo", buffer)));
	expect("main", "one|two|three|fo");
	assert_ok(do_save(&world, TRANSCRIPT, path_of("%s\nfo\n\n## assistant\n\nfive\n", buffer)));
	expect("main", "one|two|three|fo|five");
	assert_ok(do_save(
		&world, JSONL,
		path_of("%s%s", cat(&world, JSONL), json("{'role':'user','content':'six'}"))));
	expect("main", "one|two|three|fo|five|six");
	world_close(&world);
}

TEST(a_stale_buffer_forks_and_the_newer_messages_stay)
{
	begin_plainly();
	assert_ok(do_mkdir(&world, S "/branches/b"));
	assert_ok(do_switch(&world, S, "b"));

	const char *buffer = cat(&world, TRANSCRIPT);

	assert_ok(do_append(&world, S "/append/assistant", "four"));
	assert_ok(do_save(&world, TRANSCRIPT, replaced(buffer, "two", "2")));
	expect("b b.1 main", "one|2|three");
	assert_string_equal(said(&world, S "/branches/b.1"), "one|two|three|four");
	world_close(&world);
}

TEST(saves_of_one_file_of_main_reuse_their_branch_until_a_switch)
{
	begin_plainly();
	assert_ok(edit(S "/branches/main/transcript.md", "two", "2"));
	assert_ok(edit(S "/branches/main/transcript.md", "two", "II"));
	expect("edit-1 main", "one|II|three");
	assert_ok(do_switch(&world, S, "main"));
	assert_ok(edit(TRANSCRIPT, "one", "1"));
	expect("edit-1 edit-2 main", "1|two|three");
	world_close(&world);
}

TEST(carried_messages_keep_every_field_and_count_once)
{
	begin_richly();

	const char *reply = strstr(cat(&world, S "/slices/2.jsonl"), "\"time\"");

	assert_ok(edit(TRANSCRIPT, "look", "see"));
	assert_string_equal(strstr(cat(&world, S "/slices/2.jsonl"), "\"time\""), reply);
	assert_contains(reply, "\"mine\":[1.50]");
	assert_contains(cat(&world, S "/slices/2.jsonl"),
			path_of("\"origin\":\"%.12s\"", cat(&world, S "/branches/main/@2/tip")));
	assert_lacks(cat(&world, S "/other-branches.md"), "I will");
	assert_ok(edit(TRANSCRIPT, "hmm", "aha"));
	assert_contains(cat(&world, JSONL), "\"reasoning\":\"aha\",\"tool_calls\":[{\"id\":\"c1\"");
	assert_contains(cat(&world, S "/meta.json"), "\"input_tokens\": 7\n");
	world_close(&world);
}

TEST(an_edited_result_keeps_what_markdown_cannot_show)
{
	begin_richly();
	assert_ok(edit(S "/messages/00003-tool.md", "out ", "in "));
	assert_contains(cat(&world, JSONL), json("'content':'in "
						 "\\u001b[0m\\r\\nput\\n\\n','tool_call_id':'c1','"
						 "tool_name':'Bash','is_error':true"));
	world_close(&world);
}

TEST(an_image_can_be_dropped)
{
	begin_richly();

	const char *text = cat(&world, TRANSCRIPT);
	const char *link = strstr(text, "![image/png]");

	assert_ok(edit(TRANSCRIPT, keep(sfs_strndup(link, strcspn(link, "\n"))), ""));
	assert_string_equal(
		cat(&world, path_of(S "/attachments/%s", names(&world, S "/attachments"))),
		"second");
	assert_ok(edit(JSONL, "look", "see"));
	assert_string_equal(
		cat(&world, path_of(S "/attachments/%s", names(&world, S "/attachments"))),
		"second");
	world_close(&world);
}

TEST(a_refused_save_names_its_line_and_changes_nothing)
{
	begin_richly();
	assert_fails(edit(TRANSCRIPT, "\n-l\n", "\n-a\n"), EINVAL,
		     "line 19: a tool call was altered");
	assert_fails(edit(TRANSCRIPT, "## assistant", "## robot"), EINVAL,
		     "line 9: the role must be");
	assert_fails(edit(TRANSCRIPT, ".png)", ".jpg)"), EINVAL, "can be removed, but not altered");
	assert_fails(edit(JSONL, "\"role\":\"assistant\"", "\"role\":assistant"), EINVAL,
		     "line 2: bad JSON");
	assert_fails(edit(S "/meta.json", "\"tags\": []", "\"tags\": [1]"), EINVAL,
		     "a list of strings");
	assert_string_equal(names(&world, S "/branches"), "main");
	world_close(&world);
}

TEST(sizes_stay_true_as_the_numbers_gain_digits)
{
	struct sfs_buf lines = { 0 };

	for (int i = 0; i < 1100; i++)
		sfs_buf_puts(&lines, "{'role':'user','content':'x'}\n");
	begin(keep(sfs_buf_detach(&lines)));
	assert_contains(cat(&world, TRANSCRIPT), "\n## user [1100 ");
	assert_contains(cat(&world, JSONL), "\n{\"n\":1100,");
	world_close(&world);
}

TEST(other_ways_of_spelling_a_write_mean_the_same)
{
	begin("[{'role':'user','content':'one'},\n {'role':'assistant','content':'two'}]\n");
	assert_ok(do_append(&world, TRANSCRIPT, "## user\r\rthree\rlines\r"));
	assert_fails(
		do_append(&world, JSONL,
			  json("{'role':'user','content':'x','usage':{'input_tokens':'n/a'}}\n")),
		EINVAL, "a whole number");
	expect("main", "one|two|three\nlines");
	world_close(&world);
}

static const char *awkward_text(uint64_t *seed)
{
	static const char *const pieces[] = {
		"## user",
		"## ASSISTANT [1 2026-01-01T00:00:00Z 0123456789ab]",
		"## robot [2 0123456789ab]",
		"\\\\## tool",
		"\\\\\\\\## system ",
		"### [reasoning]",
		"### [call] x (y)",
		"\\\\### [reply]",
		"### [injected]",
		"![image/png](attachments/00001-00000000.png)",
		"```",
		"\\\\",
		"\\u0000",
		"\\u001b[31m",
		"\\r\\n",
		"\\n",
		"\\n",
		"\\n",
		"\\n\\n",
		" ",
		"\\t",
		"\\u0085",
		"\\u007f",
		"␀",
		"é",
		"\\u2028",
		"\\ufeff",
		"word",
	};
	const char *text = "";

	for (uint32_t count = random_below(seed, 9); count; count--)
		text = path_of("%s%s", text, pieces[random_below(seed, SFS_COUNT(pieces))]);
	return text;
}

static const char *as_windows_saves_it(const char *text)
{
	struct sfs_buf out = { 0 };
	struct sfs_str rest = sfs_str(text);

	sfs_buf_puts(&out, "\xef\xbb\xbf");
	for (struct sfs_str line; sfs_str_split(&rest, '\n', &line);)
		sfs_buf_printf(&out, "%.*s%s", SFS_STR_ARG(sfs_str_trim_end(line)),
			       rest.len ? "\r\n" : "");
	return keep(sfs_buf_detach(&out));
}

/* Message `n` as JSON, without its ids. */
static const char *fields_of(const char *position, unsigned n)
{
	return strstr(cat(&world, path_of("%s/slices/%u.jsonl", position, n)), "\"time\"");
}

static void append_awkward(uint64_t *seed, const char *session, bool marked)
{
	static const char *const shapes[] = {
		"'role':'user'",
		"'role':'tool','tool_call_id':'a (b)'",
		"'role':'system','kind':'injected'",
		"'role':'assistant','tool_calls':[{'name':'t','arguments':{'k':'## user\\n'}}]",
	};
	const char *before = awkward_text(seed);
	const char *after = awkward_text(seed);
	const char *reasoning = random_below(seed, 3) ? "" : awkward_text(seed);

	assert_ok(do_append(&world, path_of("%s/messages.jsonl", session),
			    json(path_of("{%s,'reasoning':'%s','content':'%s%s%s'}\n",
					 shapes[random_below(seed, SFS_COUNT(shapes))], reasoning,
					 before, marked ? "\\nMARK\\n" : "", after))));
}

TEST(awkward_text_survives_a_save_and_one_edit_changes_one_message)
{
	enum {
		ROUNDS = 120,
		MESSAGES = 5
	};

	world_open(&world, "store");
	for (uint64_t round = 0; round < ROUNDS; round++) {
		uint64_t seed = round;
		const char *session = path_of("all/s%u", (unsigned)round);
		const char *file =
			path_of("%s/%s", session, round % 4 ? "transcript.md" : "messages.jsonl");
		const unsigned marked = 1 + random_below(&seed, MESSAGES);

		assert_ok(do_mkdir(&world, session));
		for (unsigned n = 1; n <= MESSAGES; n++)
			append_awkward(&seed, session, n == marked);

		const char *text = cat(&world, file);
		const char *log = cat(&world, path_of("%s/log.txt", session));

		assert_ok(do_save(&world, file, text));
		assert_ok(do_save(&world, file, as_windows_saves_it(text)));
		assert_string_equal(cat(&world, path_of("%s/log.txt", session)), log);

		assert_ok(do_save(
			&world, file,
			replaced(round % 2 ? as_windows_saves_it(text) : text, "MARK", "changed")));
		assert_string_equal(names(&world, path_of("%s/branches", session)), "edit-1 main");
		for (unsigned n = 1; n <= MESSAGES; n++) {
			const char *was = fields_of(path_of("%s/branches/main", session), n);

			assert_string_equal(fields_of(session, n),
					    n == marked ? replaced(was, "MARK", "changed") : was);
		}
	}
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(every_part_is_laid_out_for_reading),
		TEST_ENTRY(a_line_like_a_marker_is_text_where_no_marker_can_be),
		TEST_ENTRY(a_prompt_typed_at_the_end_never_joins_a_reply),
		TEST_ENTRY(text_written_after_a_racing_save_can_be_found),
		TEST_ENTRY(an_attachment_that_cannot_come_along_is_named),
		TEST_ENTRY(messages_can_be_inserted_removed_and_reordered),
		TEST_ENTRY(what_is_added_at_the_end_is_an_append),
		TEST_ENTRY(a_stale_buffer_forks_and_the_newer_messages_stay),
		TEST_ENTRY(saves_of_one_file_of_main_reuse_their_branch_until_a_switch),
		TEST_ENTRY(carried_messages_keep_every_field_and_count_once),
		TEST_ENTRY(an_edited_result_keeps_what_markdown_cannot_show),
		TEST_ENTRY(an_image_can_be_dropped),
		TEST_ENTRY(a_refused_save_names_its_line_and_changes_nothing),
		TEST_ENTRY(sizes_stay_true_as_the_numbers_gain_digits),
		TEST_ENTRY(other_ways_of_spelling_a_write_mean_the_same),
		TEST_ENTRY(awkward_text_survives_a_save_and_one_edit_changes_one_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
