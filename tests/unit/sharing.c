#include "tests/support/world.h"

#include "core/actions/share.h"

#define S "all/s"

static struct world world;

static void begin(const char *lines)
{
	world_open(&world, "store");
	assert_ok(do_mkdir(&world, S));
	assert_ok(do_save(&world, S "/meta.json", json("{'cwd':'/srv/app'}")));
	assert_ok(do_append(&world, S "/messages.jsonl", json(lines)));
}

#define CALL(id, name, arguments)                                                     \
	"{'role':'assistant','content':'','tool_calls':[{'id':'" id "','name':'" name \
	"','arguments':" arguments "}]}\n"
#define RESULT(id, text) "{'role':'tool','tool_call_id':'" id "','content':'" text "'}\n"
#define FAILURE(id, text) \
	"{'role':'tool','tool_call_id':'" id "','is_error':true,'content':'" text "'}\n"
#define EDIT "{'file_path':'/srv/app/a.c','old_string':'one\\ntwo','new_string':'one\\n2'}"

static void begin_work(void)
{
	begin("{'role':'user','content':'Mend it'}\n"
	      "{'role':'assistant','content':'I will.','reasoning':'unsaid'}\n" CALL(
		      "a", "Bash", "{'description':'d','command':'echo `a`\\nmake'}")
		      RESULT("a", "out\\nput") CALL("b", "Edit", EDIT) FAILURE(
			      "b", "<error>not *found*</error>") CALL("c", "Edit",
								      EDIT) RESULT("c", "done")
			      CALL("d", "TodoWrite",
				   "{'todos':[{'content':'x','status':'completed'},{'content':'y'}]"
				   "}") "{'role':'tool','tool_call_id':'d','content':'No: "
					"stop','said':'stop'}\n" CALL("e", "Odd",
								      "{'n':1,'what':'this'}"));
}

TEST(a_brief_tells_each_call_in_the_reply_before_it)
{
	begin_work();
	assert_string_equal(said(&world, S "/slices/brief.jsonl"),
			    "Mend it|I will.\n\n"
			    "- **Bash** `` echo `a` make `` → ok, 2 lines\n"
			    "- **Edit** `a.c` → failed: not \\*found\\*\n"
			    "- **Edit** `a.c` → ok\n\n```diff\n one\n-two\n+2\n```\n\n"
			    "- **TodoWrite** → ok\n  - [x] x\n  - [ ] y|stop|"
			    "- **Odd** `this` → no result");
	assert_lacks(cat(&world, S "/slices/brief.md"), "unsaid");
	assert_lacks(cat(&world, S "/slices/brief.html"), "unsaid");
	assert_lacks(cat(&world, S "/slices/brief.html"), "out\nput");
	world_close(&world);
}

TEST(a_brief_tells_no_outcome_that_was_cut_before_it)
{
	begin_work();
	assert_string_equal(said(&world, S "/slices/5,brief.jsonl"),
			    "- **Edit** `a.c` → no result\n\n```diff\n one\n-two\n+2\n```");
	assert_string_equal(said(&world, S "/slices/brief,5.jsonl"),
			    "- **Edit** `a.c` → failed: not \\*found\\*");
	assert_string_equal(said(&world, S "/slices/brief,user.jsonl"), "Mend it|stop");
	assert_string_equal(said(&world, S "/slices/brief,chat.jsonl"), "Mend it|I will.|stop");
	world_close(&world);
}

TEST(a_brief_shows_the_to_do_that_a_call_changes_and_each_file_of_a_patch)
{
	begin(CALL("a", "TaskCreate", "{'subject':'early'}")
		      CALL("b", "TaskCreate", "{'subject':'late'}")
			      CALL("c", "TaskUpdate", "{'taskId':'2','status':'completed'}")
				      CALL("d", "apply_patch",
					   "{'input':'*** Begin Patch\\n*** Add File: a\\n+new\\n"
					   "*** Delete File: b\\n*** End Patch'}"));
	assert_string_equal(said(&world, S "/slices/2-,brief.jsonl"),
			    "- **TaskCreate** → no result\n  - [ ] late\n"
			    "- **TaskUpdate** → no result\n  - [x] late\n"
			    "- **apply_patch** `a, b` → no result\n\n```diff\n@@ a\n+new\n@@ b\n\\ "
			    "deleted\n```");
	world_close(&world);
}

TEST(a_page_has_an_anchor_for_each_message_and_lists_the_prompts)
{
	begin_work();

	const char *page = cat(&world, S "/slices/1-.html");

	for (unsigned n = 1; n <= 11; n++) {
		const char *anchor =
			path_of(" id=\"%.12s\"", cat(&world, path_of(S "/@%u/tip", n)));

		assert_contains(page, anchor);
		assert_lacks(strstr(page, anchor) + 1, anchor);
	}
	assert_contains(page, "<h1>Mend it</h1>\n<p>app · ");
	assert_contains(page,
			path_of("<li><a href=\"#%.12s\">stop</a>", cat(&world, S "/@10/tip")));
	assert_contains(page, "<del>-two\n</del><ins>+2\n</ins>");
	assert_contains(page, "<details class=\"aside\"><summary class=\"line\"><b>reasoning");
	assert_lacks(page, "<details open");
	world_close(&world);
}

TEST(a_page_renders_markdown_but_leaves_html_links_and_images_as_text)
{
	begin("{'role':'user','content':[{'type':'text','text':'*a* <b>b</b> [c](http://h/c) "
	      "![d](http://h/d) "
	      "<http://h/e>\\n\\n<div>\\u0000\\n\\n|x|\\n|-|\\n|y|'},"
	      "{'type':'image_url','image_url':{'url':'data:image/png;base64,Zmlyc3Q='}}]}\n");

	const char *page = cat(&world, S "/slices/1.html");

	assert_contains(page, "<p><em>a</em> &lt;b&gt;b&lt;/b&gt; c <code>http://h/c</code> d "
			      "<code>http://h/d</code> http://h/e</p>\n<pre><code>&lt;div&gt;␀\n");
	assert_contains(page, "<td>y</td>");
	assert_contains(page, "src=\"data:image/png;base64,Zmlyc3Q=\"");
	world_close(&world);
}

TEST(a_table_that_would_be_millions_of_empty_cells_stays_text)
{
	struct sfs_buf table = { 0 };

	for (size_t i = 0; i < 3000; i++)
		sfs_buf_puts(&table, i == 999 || i == 1999 ? "|\\n"
				     : i < 999		   ? "|a"
				     : i < 1999		   ? "|-"
							   : "a\\n");
	begin(path_of("{'role':'user','content':'%s'}\n", table.data));
	sfs_buf_release(&table);
	assert_lacks(cat(&world, S "/slices/1.html"), "<table>");
	world_close(&world);
}

/* What is exported of the session, and in `*secrets` how many that holds. */
static const char *exported(size_t *secrets, const char *spec, bool redacts, const char *format)
{
	struct sfs_sharing sharing = { sfs_catalog_named(world.catalog, SFS_ALL, "s"),
				       SFS_HEAD,
				       spec,
				       redacts,
				       sfs_document_format_find(format),
				       sfs_agent_find(sfs_str(format)),
				       scratch(format) };
	struct sfs_buf text = { 0 };

	assert_ok(sfs_share(&text, &sharing));
	*secrets = sharing.secrets;

	const char *all = path_of("%s\n%s", sharing.export.path,
				  read_file(sharing.export.path + strlen(scratch(""))));

	sfs_buf_release(&text);
	sfs_export_release(&sharing.export);
	return all;
}

static void check_export(const char *format)
{
	size_t secrets;

	assert_contains(exported(&secrets, NULL, false, format), "hunter22");
	assert_int_equal(secrets, 2);
	assert_lacks(exported(&secrets, NULL, true, format), "hunter2");
	assert_int_equal(secrets, 0);

	const char *slice = exported(&secrets, "2", false, format);

	assert_contains(slice, "public");
	assert_lacks(slice, "private");
	assert_int_equal(secrets, 0);
}

TEST(every_format_exports_just_the_slice_and_masks_on_request)
{
	begin("{'role':'user','content':'private password=hunter22'}\n"
	      "{'role':'assistant','content':'public'}\n"
	      "{'role':'user','content':'private pwd=hunter22 pwd=hunter23'}\n");
	for (const struct sfs_document_format *format = sfs_document_formats; format->name;
	     format++)
		if (!format->write_whole)
			check_export(format->name);
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
		if ((*agent)->export)
			check_export((*agent)->name);
	assert_contains(
		read_file(path_of("store/sessions/%s/journal.jsonl",
				  sfs_card_id(sfs_catalog_named(world.catalog, SFS_ALL, "s")))),
		"hunter23");
	world_close(&world);
}

TEST(an_archive_is_refused_where_it_would_hold_more_than_was_asked_for)
{
	begin_work();

	struct sfs_sharing sharing = { sfs_catalog_named(world.catalog, SFS_ALL, "s"), SFS_HEAD,
				       "1", .document = sfs_document_format_find("sesfs") };
	struct sfs_buf text = { 0 };

	assert_fails(sfs_share(&text, &sharing), EINVAL, "cannot be a slice");
	sharing.spec = NULL;
	sharing.redacts = true;
	assert_fails(sfs_share(&text, &sharing), EINVAL, "cannot be masked");
	assert_int_equal(text.len, 0);
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_brief_tells_each_call_in_the_reply_before_it),
		TEST_ENTRY(a_brief_tells_no_outcome_that_was_cut_before_it),
		TEST_ENTRY(a_brief_shows_the_to_do_that_a_call_changes_and_each_file_of_a_patch),
		TEST_ENTRY(a_page_has_an_anchor_for_each_message_and_lists_the_prompts),
		TEST_ENTRY(a_page_renders_markdown_but_leaves_html_links_and_images_as_text),
		TEST_ENTRY(a_table_that_would_be_millions_of_empty_cells_stays_text),
		TEST_ENTRY(every_format_exports_just_the_slice_and_masks_on_request),
		TEST_ENTRY(an_archive_is_refused_where_it_would_hold_more_than_was_asked_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
