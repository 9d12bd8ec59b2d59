/* What the commands decide, driven without the program. */
#include "tests/support/world.h"

#include <sys/file.h>

#include "core/actions/check.h"
#include "core/actions/clean.h"
#include "core/actions/fork.h"
#include "core/actions/keeper.h"
#include "core/actions/list.h"
#include "core/actions/purge.h"
#include "core/actions/restore_kept.h"
#include "core/actions/resume.h"
#include "core/actions/share.h"
#include "core/actions/summarise.h"
#include "fs/tree/typed.h"
#include "tests/support/history.h"

/* Releases `strings`. */
static const char *joined(struct sfs_strings *strings)
{
	struct sfs_buf text = { 0 };

	SFS_EACH (each, strings)
		sfs_buf_printf(&text, "%s%s", text.len ? "|" : "", *each);
	sfs_strings_release(strings);
	return keep(sfs_buf_detach(&text));
}

static struct sfs_card *named(struct world *world, const char *name)
{
	struct sfs_card *card = sfs_catalog_named(world->catalog, SFS_ALL, name);

	assert_non_null(card);
	return card;
}

static void make_session(struct world *world, const char *name, unsigned messages)
{
	assert_ok(do_mkdir(world, path_of("all/%s", name)));
	for (unsigned i = 0; i < messages; i++)
		assert_ok(do_append(world,
				    path_of("all/%s/append/%s", name, i % 2 ? "assistant" : "user"),
				    path_of("%s %u", name, i)));
}

/* Sessions of the agent's, last active on the first of `month` in 2025. */
static void dated_session(const char *id, const char *texts, const char *month, const char *cwd)
{
	const char *file = path_of(".claude/projects/-srv-demo/%s.jsonl", id);

	agent_session(id, texts);
	while (strstr(read_file(file), "2025-03-04"))
		write_file(file,
			   replaced(read_file(file), "2025-03-04", path_of("2025-%s-01", month)));
	while (cwd && strstr(read_file(file), "/srv/demo"))
		write_file(file, replaced(read_file(file), "/srv/demo", cwd));
}

/* Each entry as its number and its id. */
static const char *listed(struct world *world, struct sfs_list_query query)
{
	struct sfs_strings entries = { 0 };
	struct sfs_list list = { 0 };

	sfs_list_find(&list, world->catalog, query);
	SFS_EACH (entry, &list)
		sfs_strings_adopt(&entries, sfs_sprintf("%zu%s", entry->number,
							sfs_card_id(entry->row->card)));
	sfs_list_release(&list);
	return joined(&entries);
}

#define LISTED(...) listed(&world, (struct sfs_list_query){ __VA_ARGS__ })

TEST(a_session_has_the_same_number_under_any_filter_and_order)
{
	struct world world;

	dated_session("a", "Zebra|x", "09", NULL);
	dated_session("b", "apple|x|y|z", "08", "/srv/other");
	dated_session("c", "Mango|x", "07", NULL);
	world_open(&world, "store");
	sfs_catalog_complete(world.catalog, NULL, NULL);
	assert_string_equal(LISTED(0), "1a|2b|3c");
	assert_string_equal(LISTED(.order = SFS_BY_TITLE), "2b|3c|1a");
	assert_string_equal(LISTED(.order = SFS_BY_MESSAGES), "2b|1a|3c");
	assert_string_equal(LISTED(.first_cwd = "/srv/demo"), "1a|3c|2b");
	assert_string_equal(LISTED(.text = "mANGO"), "3c");
	assert_string_equal(LISTED(.project = "other"), "2b");
	assert_string_equal(LISTED(.project = "/srv/demo"), "1a|3c");
	assert_string_equal(LISTED(.agent = "pi"), "");
	assert_string_equal(sfs_card_id(sfs_numbered_session(world.catalog, 3)), "c");
	assert_null(sfs_numbered_session(world.catalog, 0));
	assert_null(sfs_numbered_session(world.catalog, 4));
	world_close(&world);
}

TEST(hidden_and_trashed_sessions_have_no_number_and_show_only_on_request)
{
	struct world world;

	dated_session("a", "one|x", "09", NULL);
	dated_session("b", "two|x", "08", NULL);
	dated_session("c", "three|x", "07", NULL);
	world_open(&world, "store");
	sfs_catalog_complete(world.catalog, NULL, NULL);
	assert_ok(do_save(&world, "by-id/a/meta.json", json("{'hidden': true, 'kind': 'worker'}")));
	assert_ok(do_rmdir(&world, "all/2025-08-01-two-44d8843f"));
	assert_string_equal(LISTED(0), "1c");
	assert_string_equal(LISTED(.all = true), "0a|1c");
	assert_string_equal(LISTED(.kind = "worker"), "0a");
	assert_string_equal(LISTED(.trash = true), "0b");
	world_close(&world);
}

static const char *found(struct world *world, const char *typed)
{
	struct sfs_file *file;

	assert_ok(sfs_tree_find(&file, world->tree, typed));

	const char *path = keep(sfs_file_path(file));

	sfs_file_drop(file);
	return path;
}

TEST(a_typed_path_may_start_with_a_name_an_id_or_last_but_is_never_guessed)
{
	struct sfs_file *file;
	struct world world;

	agent_session("abcdef", "old|x");
	world_open(&world, "store");
	assert_fails(sfs_tree_find(&file, world.tree, "last/nothing"), ENOENT, "last/nothing");
	make_session(&world, "mine", 1);
	make_session(&world, "recent", 0);
	assert_string_equal(found(&world, "mine/meta.json"), "all/mine/meta.json");
	assert_string_equal(found(&world, "recent"), "recent");
	assert_string_equal(found(&world, "abcd"), found(&world, "by-id/abcdef"));
	assert_string_equal(found(&world, "last"), found(&world, "latest"));
	make_session(&world, "abcdef", 0);
	assert_fails(sfs_tree_find(&file, world.tree, "abcdef/meta.json"), EINVAL,
		     "could mean two sessions");
	world_close(&world);
}

/* Plans a resume of the session "a" at a PATH inside it. */
static int plan(struct sfs_resumption *out, struct world *world, const char *inside,
		const char *agent, const char *cwd, bool will_exec)
{
	struct sfs_file *file;

	*out = (struct sfs_resumption){ .agent = sfs_agent_find(sfs_str(agent)) };
	assert_ok(sfs_tree_find(&file, world->tree, path_of("by-id/a/%s", inside)));
	assert_ok(sfs_outgoing_open(&out->from, sfs_file_card(file),
				    keep(sfs_strdup(sfs_file_position(file)))));
	sfs_file_drop(file);
	return sfs_resumption_plan(out, cwd, will_exec);
}

TEST(only_the_end_of_an_agents_own_session_is_resumed_in_place)
{
	struct sfs_resumption self;
	struct world world;

	agent_session("a", "q|a|r|b");
	world_open(&world, "store");
	assert_ok(plan(&self, &world, "", "claude-code", NULL, false));
	assert_string_equal(self.launch.id, "a");
	assert_null(self.from.export.path);
	assert_contains(joined(&self.remarks), "/srv/demo is gone");
	sfs_resumption_release(&self);

	assert_ok(plan(&self, &world, "@2", "claude-code", scratch(""), false));
	assert_string_not_equal(self.launch.id, "a");
	assert_contains(self.launch.path, scratch(".claude/projects/"));
	assert_lacks(joined(&self.remarks), "does not carry over");
	sfs_resumption_release(&self);

	assert_ok(plan(&self, &world, "", "pi", NULL, false));
	assert_contains(self.launch.path, scratch(".pi/"));
	assert_contains(joined(&self.remarks), "the model demo-1 does not carry over");
	sfs_resumption_release(&self);
	world_close(&world);
}

TEST(a_resume_that_cannot_start_writes_nothing)
{
	const char *path = keep(sfs_strdup(getenv("PATH")));
	struct sfs_resumption self;
	struct world world;

	agent_session("a", "q|a");
	world_open(&world, "store");
	write_file("bin/pi", "");
	setenv("PATH", scratch("bin"), true);
	assert_fails(plan(&self, &world, "", "pi", NULL, true), ENOENT, "or use --print");
	assert_contains(joined(&self.remarks), "there is no `pi` on PATH");
	sfs_resumption_release(&self);

	assert_ok(chmod(scratch("bin/pi"), 0700));
	assert_fails(plan(&self, &world, "", "pi", scratch("gone"), true), ENOENT,
		     "no such directory");
	assert_string_equal(self.program, scratch("bin/pi"));
	sfs_resumption_release(&self);
	assert_false(sfs_is_dir(scratch(".pi")));
	assert_false(sfs_is_dir(scratch("store/resumed")));
	setenv("PATH", path, true);
	world_close(&world);
}

TEST(an_exported_document_never_replaces_a_file)
{
	struct sfs_buf text = { 0 };
	struct world world;

	world_open(&world, "store");
	make_session(&world, "s", 2);
	write_file("out/s.md", "mine");

	struct sfs_sharing sharing = { named(&world, "s"), SFS_HEAD,
				       .document = sfs_document_format_find("markdown"),
				       .dir = scratch("out") };

	assert_ok(sfs_share(&text, &sharing));
	assert_string_equal(sharing.export.path, scratch("out/s-2.md"));
	assert_string_equal(read_file("out/s-2.md"), text.data);
	assert_contains(text.data, "s 1");
	assert_string_equal(read_file("out/s.md"), "mine");
	sfs_buf_release(&text);
	sfs_export_release(&sharing.export);
	world_close(&world);
}

static int compact(struct sfs_summarised *out, struct world *world, struct sfs_summarizer by)
{
	free(out->branch);
	*out = (struct sfs_summarised){ 0 };
	return sfs_compact(out, named(world, "s"), SFS_HEAD, (struct sfs_retain){ .messages = 6 },
			   &by);
}

#define COMPACT(...) compact(&done, &world, (struct sfs_summarizer){ __VA_ARGS__ })

TEST(a_compaction_takes_a_summary_only_if_it_is_whole)
{
	struct sfs_summarised done = { 0 };
	struct world world;

	world_open(&world, "store");
	make_session(&world, "s", 10);

	const char *before = cat(&world, "all/s/transcript.md");

	assert_fails(COMPACT(.command = "echo half; exit 3"), ECANCELED, "status 3");
	assert_fails(COMPACT(.command = "echo"), EINVAL, "it is empty");
	assert_fails(COMPACT(.file = scratch("absent")), ENOENT, "nothing was changed");
	assert_fails(COMPACT(.file = "/dev/zero"), EFBIG, "longer than 16 MiB");
	assert_string_equal(cat(&world, "all/s/transcript.md"), before);
	assert_ok(COMPACT(.command = "echo \"$SESFS_FOCUS: $(grep -c '^s ')\"", .focus = "seen"));
	assert_int_equal(done.messages, 4);
	assert_string_equal(done.branch, "main");
	assert_contains(cat(&world, "all/s/context.md"), "seen: 4");
	assert_ok(COMPACT(.command = "exit 1"));
	assert_int_equal(done.messages, 0);
	world_close(&world);
}

TEST(a_merge_returns_to_the_origin_and_summarises_each_message_once)
{
	const struct sfs_summarizer by = { .command = "echo gist" };
	struct sfs_file *branch;
	struct world world;

	world_open(&world, "store");
	make_session(&world, "s", 1);
	assert_ok(sfs_fork_ref(named(&world, "s"), SFS_HEAD, "idea", false));
	assert_ok(do_append(&world, "all/s/branches/idea/append/user", "more"));
	assert_ok(sfs_tree_find(&branch, world.tree, "s/branches/idea"));
	for (size_t round = 0; round < 2; round++) {
		struct sfs_summarised done = { 0 };

		assert_ok(sfs_merge(&done, named(&world, "s"), sfs_file_position(branch), &by));
		assert_int_equal(done.messages, 1 - round);
		assert_string_equal(keep(done.merged), "idea");
		assert_string_equal(keep(done.branch), "main");
	}
	assert_contains(said(&world, "all/s"), "gist");
	sfs_file_drop(branch);
	world_close(&world);
}

TEST(a_forked_session_needs_a_free_name_and_is_a_copy_that_a_purge_leaves)
{
	struct sfs_copies copies = { 0 };
	struct sfs_strings ids = { 0 };
	struct sfs_card *fork;
	struct world world;

	agent_session("a", "q|a");
	world_open(&world, "store");

	struct sfs_card *card = sfs_catalog_by_id(world.catalog, "a");

	assert_ok(sfs_fork_session(&fork, card, SFS_HEAD, "copy", NULL));
	assert_ptr_equal(fork, named(&world, "copy"));
	assert_string_equal(said(&world, "all/copy"), "q|a");
	assert_fails(sfs_fork_session(&fork, card, SFS_HEAD, "copy", NULL), EEXIST, "already");
	assert_fails(sfs_fork_session(&fork, card, SFS_HEAD, "last", NULL), EINVAL, "newest");
	sfs_strings_add(&ids, "a");
	sfs_find_copies(&copies, world.catalog, &ids);
	assert_string_equal(joined(&copies.forks), "all/copy");
	assert_string_equal(joined(&copies.agents_files),
			    scratch(".claude/projects/-srv-demo/a.jsonl"));
	assert_int_equal(copies.checkpoints.count + copies.remotes.count, 0);
	sfs_strings_release(&ids);
	world_close(&world);
}

TEST(restoring_fails_only_for_a_named_session_that_is_not_kept)
{
	struct sfs_keep_result kept = { 0 };
	struct sfs_strings failures = { 0 };
	struct sfs_strings paths = { 0 };
	struct sfs_strings ids = { 0 };
	struct world world;

	agent_session("a", "one|x");
	agent_session("b", "two|x");
	world_open(&world, "store");
	sfs_strings_add(&ids, "a");
	sfs_catalog_keep(&kept, world.catalog, &ids, NULL, NULL);
	sfs_restore_kept(&paths, &failures, world.catalog, NULL, scratch("all"));
	assert_string_equal(joined(&paths), scratch("all/projects/-srv-demo/a.jsonl"));
	assert_string_equal(joined(&failures), "");
	sfs_strings_add(&ids, "b");
	sfs_restore_kept(&paths, &failures, world.catalog, &ids, scratch("both"));
	assert_string_equal(joined(&paths), scratch("both/projects/-srv-demo/a.jsonl"));
	assert_string_equal(joined(&failures), "2025-03-04-two-44d8843f: it is not kept");
	sfs_keep_result_release(&kept);
	sfs_strings_release(&ids);
	world_close(&world);
}

TEST(a_dry_run_of_clean_names_what_a_real_one_trashes)
{
	struct sfs_strings done = { 0 };
	struct world world;

	write_json(".config/sesfs/config.json", "{'retention': {'max_count': 1}}");
	dated_session("a", "one|x", "09", NULL);
	dated_session("b", "two|x", "08", NULL);
	world_open(&world, "store");
	sfs_catalog_complete(world.catalog, NULL, NULL);
	assert_ok(sfs_clean(&done, world.catalog, true));
	assert_string_equal(joined(&done), "would trash 2025-08-01-two-44d8843f (max_count)");
	assert_string_equal(LISTED(0), "1a|2b");
	assert_ok(sfs_clean(&done, world.catalog, false));
	assert_string_equal(joined(&done), "trashed 2025-08-01-two-44d8843f (max_count)");
	assert_string_equal(LISTED(0), "1a");
	world_close(&world);
}

static struct sfs_strings reports;

static void report(SFS_UNUSED const char *path, SFS_UNUSED uint64_t line, const char *sentence)
{
	sfs_strings_add(&reports, sentence);
}

static void repair_failed(int err)
{
	fail_msg("%s", sfs_error_text(err));
}

static void no_progress(SFS_UNUSED void *context, SFS_UNUSED size_t done, SFS_UNUSED size_t total)
{
}

static size_t count_damaged(struct world *world, bool repairs)
{
	struct sfs_store_check check = { repairs, report, repair_failed, no_progress };

	assert_ok(sfs_check_store(&check, &world->config));
	assert_int_equal(check.journals, 2);
	return check.damaged;
}

TEST(checking_the_store_counts_damage_until_it_is_repaired)
{
	struct world world;

	world_open(&world, "store");
	make_session(&world, "sound", 1);
	make_session(&world, "hurt", 3);

	const char *journal =
		path_of("store/sessions/%s/" SFS_JOURNAL_NAME, sfs_card_id(named(&world, "hurt")));

	assert_int_equal(count_damaged(&world, false), 0);
	write_file(journal, replaced(read_file(journal), "hurt 1", "other text"));
	assert_int_equal(count_damaged(&world, false), 1);
	assert_lacks(joined(&reports), "repaired");
	assert_int_equal(count_damaged(&world, true), 0);
	assert_contains(joined(&reports), "repaired");

	const int fd = sfs_file_open(scratch(journal), &(struct stat){ 0 });

	assert_null(sfs_find_locked_journal(world.config.store));
	assert_ok(flock(fd, LOCK_EX));
	assert_string_equal(keep(sfs_find_locked_journal(world.config.store)), scratch(journal));
	sfs_close(fd);
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_session_has_the_same_number_under_any_filter_and_order),
		TEST_ENTRY(hidden_and_trashed_sessions_have_no_number_and_show_only_on_request),
		TEST_ENTRY(a_typed_path_may_start_with_a_name_an_id_or_last_but_is_never_guessed),
		TEST_ENTRY(only_the_end_of_an_agents_own_session_is_resumed_in_place),
		TEST_ENTRY(a_resume_that_cannot_start_writes_nothing),
		TEST_ENTRY(an_exported_document_never_replaces_a_file),
		TEST_ENTRY(a_compaction_takes_a_summary_only_if_it_is_whole),
		TEST_ENTRY(a_merge_returns_to_the_origin_and_summarises_each_message_once),
		TEST_ENTRY(a_forked_session_needs_a_free_name_and_is_a_copy_that_a_purge_leaves),
		TEST_ENTRY(restoring_fails_only_for_a_named_session_that_is_not_kept),
		TEST_ENTRY(a_dry_run_of_clean_names_what_a_real_one_trashes),
		TEST_ENTRY(checking_the_store_counts_damage_until_it_is_repaired),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
