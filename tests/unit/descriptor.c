/* What follows from a descriptor, shown on Acme: the example in docs/architecture.md. */
#include "tests/support/reading.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/reader/zip.h"

extern const struct sfs_agent sfs_acme;

#define LOG                                                                                 \
	"{'role':'user','acme_id':'a','content':'<editor_context>x.c</editor_context> hi'," \
	"'at':'2026-01-02T03:04:05Z'}\n"
#define SHOWN "user/injected: <editor_context>x.c</editor_context> | user: hi"

static void write_session(void)
{
	write_json(".acme/chats/é.jsonl", LOG);
	write_json(".acme/chats/é.json", "{'title':'Greeting'}");
	write_file(".acme/chats/notes.txt", "");
	write_file(".acme/other/x.jsonl", "");
}

static void expect_session(const char *given)
{
	const char *root = keep(sfs_layout_locate(&sfs_acme.layout, scratch(given)));
	struct sfs_scan scan = { .agent = &sfs_acme, .root = root };
	struct reading reading = { .conversation = sfs_conversation_new(NULL, NULL) };

	sfs_agent_scan(&scan);
	assert_int_equal(scan.skipped.count, 0);
	assert_int_equal(scan.found.count, 1);
	sfs_source_copy(&reading.source, scan.found.items);
	sfs_scan_release(&scan);
	assert_ok(sfs_agent_read(reading.conversation, &reading.source));
	assert_string_equal(sfs_path_name(reading.source.path), "é.jsonl");
	assert_string_equal(reading.conversation->meta.title, "Greeting");
	assert_string_equal(active_path(&reading), SHOWN);
	assert_int_not_equal(sfs_source_stamp(&reading.source), 0);
	reading_release(&reading);
}

TEST(its_directory_is_found_from_a_level_above_or_below)
{
	write_session();
	expect_session(".acme");
	expect_session(".acme/chats");
	expect_session(".");
	assert_ok(sfs_make_dirs(scratch("chats"), false));
	assert_int_equal(rename(scratch(".acme"), scratch("chats/.acme")), 0);
	expect_session("chats");
}

TEST(a_zip_of_its_directory_reads_the_same)
{
	write_zip("a.ZIP",
		  (const char *[]){ "home/me/.acme/chats/é.jsonl", json(LOG),
				    "home/me/.acme/chats/é.json", json("{'title':'Greeting'}"),
				    "__MACOSX/home/me/.acme/chats/._é.jsonl", "",
				    "../chats/outside.jsonl", json(LOG), NULL });
	expect_session("a.ZIP");
	expect_session("a.ZIP/home/me");
	assert_false(sfs_is_dir(scratch("home")));
}

TEST(a_file_in_a_zip_can_be_read_at_any_offset)
{
	struct sfs_buf text = { 0 };
	struct sfs_buf got = { 0 };
	struct sfs_files *files;
	struct sfs_input input;

	for (unsigned i = 0; i < 50000; i++)
		sfs_buf_printf(&text, "%09u\n", i);
	write_zip("a.zip", (const char *[]){ "first", "1", "long", text.data, NULL });
	assert_ok(sfs_zip_around(&files, scratch("a.zip/long")));
	assert_ok(sfs_files_open(&input, files, scratch("a.zip/long")));
	assert_int_equal(input.st.st_size, text.len);
	assert_ok(input.read(input.state, &got, 400000, 10));
	assert_ok(input.read(input.state, &got, 70, 10));
	assert_ok(input.read(input.state, &got, 499990, 1000));
	assert_string_equal(got.data, "000040000\n000000007\n000049999\n");
	sfs_input_close(&input);
	assert_fails(sfs_files_open(&input, files, scratch("a.zip/none")), ENOENT, "a.zip/none");
	sfs_files_drop(files);
	sfs_buf_release(&text);
	sfs_buf_release(&got);
}

TEST(a_zip_that_is_replaced_never_gives_one_file_for_another)
{
	const char *before[] = { "b", "old b", NULL };
	const char *after[] = { "a", "new a", "b", "new b", NULL };
	struct sfs_buf got = { 0 };
	struct sfs_files *files;

	write_zip("a.zip", before);
	assert_ok(sfs_zip_around(&files, scratch("a.zip")));
	assert_int_equal(rename(scratch("a.zip"), scratch("moved.zip")), 0);
	write_zip("a.zip", after);
	assert_ok(sfs_files_read(&got, files, scratch("a.zip/b")));
	assert_string_equal(got.data, "old b");
	append_file("moved.zip", "changed in place");
	assert_fails(sfs_files_read(&got, files, scratch("a.zip/b")), EIO, "has changed");
	sfs_files_drop(files);
	sfs_buf_release(&got);
}

TEST(a_damaged_zip_is_reported)
{
	struct sfs_scan scan = { .agent = &sfs_acme, .root = scratch("a.zip") };

	write_zip("a.zip", (const char *[]){ "chats/s.jsonl", json(LOG), NULL });
	assert_int_equal(truncate(scratch("a.zip"), 100), 0);
	sfs_agent_scan(&scan);
	assert_int_equal(scan.found.count, 0);
	assert_int_equal(scan.skipped.count, 1);
	assert_contains(scan.skipped.items[0].cause, "cannot read the zip");
	sfs_scan_release(&scan);
}

TEST(it_is_resumed_with_its_declared_arguments)
{
	struct sfs_launch launch = { .id = "s", .path = "/a/chats/s.jsonl", .root = "/a" };

	assert_ok(sfs_launch_plan(&sfs_acme, &launch));
	assert_int_equal(launch.argv.count, 3);
	assert_string_equal(launch.argv.items[1], "--continue");
	assert_string_equal(launch.argv.items[2], "s");
	assert_true(sfs_strings_have(&launch.environment, "ACME_HOME=/a"));
	sfs_launch_release(&launch);
}

/* The matches in the directory "d[", joined by spaces. */
static const char *matches(const char *pattern)
{
	struct sfs_strings paths = { 0 };
	struct sfs_buf text = { 0 };

	sfs_files_match(&paths, NULL, scratch("d["), pattern);
	SFS_EACH (path, &paths)
		sfs_buf_printf(&text, "%s%s", text.len ? " " : "",
			       sfs_path_within(*path, scratch("d[")));
	sfs_strings_release(&paths);
	return keep(sfs_buf_detach(&text));
}

TEST(patterns_match_name_by_name)
{
	write_file("d[/a.x", "");
	write_file("d[/b/a.x", "");
	write_file("d[/b/c.x/a.x", "");
	write_file("d[/e/a.y", "");
	assert_int_equal(mkfifo(scratch("d[/pipe.x"), 0600), 0);
	assert_string_equal(matches("*.x"), "a.x");
	assert_string_equal(matches("*/a.@(x|y)"), "b/a.x e/a.y");
	assert_string_equal(matches("!(b)/*"), "e/a.y");
	assert_string_equal(matches("**/*.x"), "a.x b/a.x b/c.x/a.x");
	assert_string_equal(matches("b/**/*.x/"), "b/c.x");
}

TEST(a_name_with_a_pattern_in_it_finds_only_its_own_side_files)
{
	const char *line = "{'type':'user','uuid':'u','message':{'content':'hi'}}\n";

	write_json("c/projects/p/*.jsonl", line);
	write_file("c/projects/p/*/tool-results/own.txt", "");
	write_file("c/projects/p/other/tool-results/other.txt", "");

	struct sfs_scan scan = { .agent = sfs_agent_find(SFS_STR("claude-code")),
				 .root = scratch("c") };

	sfs_agent_scan(&scan);
	assert_int_equal(scan.found.count, 1);
	assert_int_equal(scan.found.items[0].side_files.count, 1);
	assert_string_equal(sfs_path_name(scan.found.items[0].side_files.items[0]), "own.txt");
	sfs_scan_release(&scan);
}

TEST(each_tool_names_the_arguments_that_its_use_needs)
{
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++) {
		for (const struct sfs_tool *tool = (*agent)->tools; tool && tool->name; tool++) {
			const bool needs_no_text =
				tool->use == SFS_TOOL_READS || tool->use > SFS_TOOL_LISTS_TODOS ||
				(tool->use >= SFS_TOOL_ALTERS && tool->use <= SFS_TOOL_PREVIEWS);

			assert_true(tool->path || tool->use == SFS_TOOL_PATCHES ||
				    tool->use >= SFS_TOOL_PREVIEWS);
			assert_true(tool->text || needs_no_text);
			assert_int_equal(tool->old != NULL, tool->use == SFS_TOOL_EDITS);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(its_directory_is_found_from_a_level_above_or_below),
		TEST_ENTRY(a_zip_of_its_directory_reads_the_same),
		TEST_ENTRY(a_file_in_a_zip_can_be_read_at_any_offset),
		TEST_ENTRY(a_zip_that_is_replaced_never_gives_one_file_for_another),
		TEST_ENTRY(a_damaged_zip_is_reported),
		TEST_ENTRY(it_is_resumed_with_its_declared_arguments),
		TEST_ENTRY(patterns_match_name_by_name),
		TEST_ENTRY(a_name_with_a_pattern_in_it_finds_only_its_own_side_files),
		TEST_ENTRY(each_tool_names_the_arguments_that_its_use_needs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
