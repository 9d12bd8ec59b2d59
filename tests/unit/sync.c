/* What moves, what is refused, and what happens when either side is not as it was left. */

#include <zstd.h>

#include "core/base/os.h"
#include "core/base/utf8.h"
#include "core/journal/tombstone.h"
#include "core/sync/private.h"
#include "tests/support/syncing.h"

#define PICTURE_LINE                                                               \
	"{'role':'user','content':[{'type':'text','text':'look'},{'type':'image'," \
	"'source':{'type':'base64','media_type':'image/png','data':'cGl4ZWxz'}}]}\n"

static struct world a;
static struct world b;

static const char *start(void)
{
	world_open(&a, "a");
	world_open(&b, "b");
	assert_ok(do_mkdir(&a, "all/s"));
	assert_ok(do_append(&a, "all/s/append/user", "one"));
	return id_of(&a, "all/s");
}

static void finish(void)
{
	world_close(&a);
	world_close(&b);
}

static const char *remote_dir(const char *id)
{
	return path_of("sessions/%s/%s", sfs_hex(sfs_key(id), 2).text, id);
}

/* Commits one file to the remote, as no sesfs would. */
static void plant(const char *path, struct sfs_str bytes, git_filemode_t mode)
{
	struct sfs_git_entries edits = { 0 };
	struct sfs_repo *repo;
	git_commit *head;
	git_oid parent;
	git_oid tree;
	git_oid oid;

	assert_ok(sfs_repo_open(&repo, scratch("remote"), SFS_REPO_WRITE));
	assert_int_equal(git_reference_name_to_id(&parent, repo->git, SFS_SYNC_REF), 0);
	assert_int_equal(git_commit_lookup(&head, repo->git, &parent), 0);
	assert_ok(sfs_repo_put(&oid, repo, GIT_OBJECT_BLOB, bytes));
	sfs_git_entries_add(&edits, path, &oid, mode);
	assert_ok(sfs_git_entries_apply(&tree, repo, git_commit_tree_id(head), &edits));
	assert_ok(sfs_repo_put_commit(
		&oid, repo, &(struct sfs_commit_text){ &tree, &parent, "test", .message = "x\n" }));
	assert_ok(sfs_repo_set_ref(repo, SFS_SYNC_REF, &oid));
	git_commit_free(head);
	sfs_git_entries_release(&edits);
	sfs_repo_close(repo);
}

static void plant_in(const char *id, const char *path, const char *text)
{
	plant(path_of("%s/%s", remote_dir(id), path), sfs_str(text), GIT_FILEMODE_BLOB);
}

static const char *entry(uint64_t version, uint64_t clock, const char *members)
{
	struct sfs_buf line = { 0 };

	sfs_entry_seal(&line, &(struct sfs_frame){ version, clock }, sfs_str(json(members)));
	return keep(sfs_buf_detach(&line));
}

static const char *listing(const char *relative)
{
	struct sfs_strings found = { 0 };
	struct sfs_buf text = { 0 };

	assert_ok(sfs_list_dir(&found, scratch(relative)));
	SFS_EACH (name, &found)
		sfs_buf_printf(&text, "%s%s", text.len ? " " : "", *name);
	sfs_strings_release(&found);
	return keep(sfs_buf_detach(&text));
}

TEST(only_what_is_new_moves)
{
	const char *id = start();

	for (int i = 0; i < 20; i++)
		assert_ok(do_append(&a, "all/s/append/user", "filler"));
	assert_int_equal(sync_store(&a).sent.entries, 22);
	assert_int_equal(sync_store(&b).received.entries, 22);

	const char *journal = path_of("a/sessions/%s/journal.jsonl", id);
	const size_t before = strlen(read_file(journal));

	assert_ok(do_append(&a, "all/s/append/user", "new"));
	assert_int_equal(sync_store(&a).sent.bytes, strlen(read_file(journal)) - before);

	const struct sfs_sync_report report = sync_store(&b);

	assert_int_equal(report.received.entries, 1);
	assert_int_equal(report.sent.entries, 0);

	const char *head = read_file("remote/" SFS_SYNC_REF);

	sync_pair(&a, &b);
	assert_ok(sfs_remove_tree(scratch("a/sync")));
	assert_int_equal(sync_store(&a).sent.entries, 0);
	assert_string_equal(read_file("remote/" SFS_SYNC_REF), head);
	finish();
}

TEST(an_attachment_arrives_and_a_bad_copy_is_replaced)
{
	const char *id = start();
	const char *file = path_of("attachments/%s", sfs_digest(SFS_STR("pixels")).text);
	struct sfs_sync_report report;

	assert_ok(do_append(&a, "all/s/messages.jsonl", json(PICTURE_LINE)));
	assert_int_equal(sync_store(&a).sent.files, 1);
	plant_in(id, file, "forged");
	assert_ok(try_sync(&report, &b));
	assert_contains(sync_warnings(), "does not match the digest");
	assert_string_equal(listing(path_of("b/sessions/%s", id)), "journal.jsonl");
	sync_store(&a);
	sync_store(&b);
	assert_string_equal(
		cat(&b, path_of("all/s/attachments/%s", names(&b, "all/s/attachments"))), "pixels");
	finish();
}

TEST(an_attachment_in_parts_is_joined_only_if_they_add_up)
{
	const char *id = start();
	const char *file = path_of("attachments/%s", sfs_digest(SFS_STR("pixels")).text);
	struct sfs_sync_report report;
	git_oid whole;

	sync_store(&a);
	assert_ok(git_odb_hash(&whole, "pixels", strlen("pixels"), GIT_OBJECT_BLOB));

	const char *first = path_of("%s/%s.000", file, sfs_oid_text(&whole).text);
	const char *second = replaced(first, ".000", ".001");

	plant_in(id, first, "pix");
	plant_in(id, second, "ies");
	assert_ok(try_sync(&report, &b));
	assert_contains(sync_warnings(), "its parts do not add up");
	plant_in(id, first, "pix");
	plant_in(id, second, "els");
	sync_store(&b);
	assert_string_equal(read_file(path_of("b/sessions/%s/%s", id, file)), "pixels");
	finish();
}

TEST(a_kept_segment_is_checked_by_what_it_unpacks_to)
{
	const char *name = path_of("kept/%s.zst", sfs_digest(SFS_STR("segment")).text);
	char frame[64];
	const size_t len = ZSTD_compress(frame, sizeof(frame), "segment", strlen("segment"), 1);

	assert_ok(sfs_check_synced_file(name, (struct sfs_str){ frame, len }));
	for (size_t cut = 0; cut < len; cut++)
		assert_int_equal(sfs_check_synced_file(name, (struct sfs_str){ frame, cut }),
				 -EBADMSG);
	assert_int_equal(sfs_check_synced_file(name, SFS_STR("segment")), -EBADMSG);
}

TEST(no_name_on_the_remote_escapes_the_store)
{
	const char *id = start();
	const char *line = entry(1, 1, "'what':'create','set':[]");
	static const char *const ids[] = { "..", ".", ".git", "a b", "x\033[2J", "-\n", "..\\.." };
	static const char *const files[] = { "../../evil", "attachments/../evil", "kept/..",
					     "journal.jsonl", "attachments/x" };
	struct sfs_sync_report report;

	sync_store(&a);
	for (size_t i = 0; i < SFS_COUNT(ids); i++)
		plant_in(ids[i], "journal/0000/00", line);
	for (size_t i = 0; i < SFS_COUNT(files); i++)
		plant_in(id, files[i], line);
	plant("../../evil", sfs_str(line), GIT_FILEMODE_BLOB);
	plant(path_of("%s/attachments/%s", remote_dir(id), sfs_digest(SFS_STR("..")).text),
	      SFS_STR(".."), GIT_FILEMODE_LINK);
	plant(remote_dir("link"), SFS_STR(".."), GIT_FILEMODE_LINK);

	assert_ok(try_sync(&report, &b));
	assert_contains(sync_warnings(), "it is not a session");
	assert_contains(sync_warnings(), "a session has no such file");
	assert_contains(sync_warnings(), "it is not a regular file");
	assert_string_equal(listing(""), "a b remote");
	assert_string_equal(listing("b"), "sessions sync");
	assert_string_equal(listing("b/sessions"), id);
	assert_string_equal(listing(path_of("b/sessions/%s", id)), "journal.jsonl");
	assert_string_equal(said(&b, "all/s"), "one");
	finish();
}

TEST(no_name_in_a_journal_escapes_the_tree)
{
	const char *id = start();

	sync_store(&a);
	plant_in(id, "journal/0000/01",
		 entry(1, 9,
		       "'what':'x','set':[{'key':'meta/name','value':'../up'},{'key':'meta/"
		       "id','value':'../up'},"
		       "{'key':'meta/agent','value':'../up'},{'key':'meta/tags','value':['../up']},"
		       "{'key':'meta/cwd','value':'/..'},{'key':'meta/parent','value':'../up'},"
		       "{'key':'tip/../up','value':''},{'key':'ref/../up','value':{'name':'../"
		       "up'}}]"));
	sync_store(&b);

	const char *dir = path_of("by-id/%s", id);
	const char *const places[] = { "all",	 "by-id",      "by-agent",
				       "by-tag", "by-project", path_of("%s/branches", dir) };

	for (size_t i = 0; i < SFS_COUNT(places); i++) {
		assert_lacks(names(&b, places[i]), "/");
		assert_lacks(path_of(" %s", names(&b, places[i])), " .");
	}
	assert_string_equal(said(&b, dir), "one");
	assert_string_equal(listing("b/sessions"), id);
	finish();
}

TEST(damaged_lines_cost_only_themselves)
{
	const char *id = start();
	const char *title =
		entry(1, 9, "'what':'meta','set':[{'key':'meta/title','value':'kept'}]");
	struct sfs_sync_report report;

	sync_store(&a);
	plant_in(id, "journal/0000/01",
		 path_of("junk\n%s%s", entry(1, UINT64_C(1) << 60, "'what':'x'"), title));
	assert_ok(try_sync(&report, &b));
	assert_contains(sync_warnings(), "2 of its lines are damaged");
	assert_contains(cat(&b, "all/s/meta.json"), "\"kept\"");
	assert_ok(do_append(&b, "all/s/append/user", "two"));
	assert_string_equal(said(&b, "all/s"), "one|two");
	finish();
}

TEST(a_later_version_stops_its_session_or_the_whole_remote)
{
	const char *id = start();
	struct sfs_sync_report report;

	assert_ok(do_mkdir(&a, "all/other"));
	sync_store(&a);
	plant_in(id, "journal/0000/01", entry(2, 9, "'what':'x'"));
	assert_ok(try_sync(&report, &b));
	assert_int_equal(report.failed, 1);
	assert_contains(sync_warnings(), "format version 2; upgrade sesfs");
	assert_string_equal(names(&b, "all"), "other");
	plant("format", SFS_STR("sesfs sync 3\n"), GIT_FILEMODE_BLOB);
	assert_fails(try_sync(&report, &b), EPROTONOSUPPORT, "upgrade sesfs");
	finish();
}

TEST(a_damaged_or_deleted_journal_is_mended_from_the_remote)
{
	const char *id = start();
	const char *journal = path_of("a/sessions/%s/journal.jsonl", id);

	assert_ok(do_append(&a, "all/s/append/user", "two"));
	sync_store(&a);
	write_file(journal, replaced(read_file(journal), "\"one\"", "\"0ne\""));
	assert_int_equal(sync_store(&a).received.entries, 1);
	assert_string_equal(said(&a, "all/s"), "one|two");
	assert_ok(sfs_remove_tree(scratch("a/sessions")));
	assert_int_equal(sync_store(&a).received.entries, 3);
	assert_string_equal(said(&a, "all/s"), "one|two");
	finish();
}

TEST(a_remote_put_back_from_a_backup_gets_what_it_lost)
{
	start();
	sync_store(&a);

	const char *earlier = read_file("remote/" SFS_SYNC_REF);

	assert_ok(do_append(&a, "all/s/append/user", "two"));
	sync_store(&a);
	write_file("remote/" SFS_SYNC_REF, earlier);
	write_file("remote/" SFS_SYNC_REF ".lock", "");
	assert_int_equal(sync_store(&a).sent.entries, 1);
	sync_store(&b);
	assert_string_equal(said(&b, "all/s"), "one|two");
	finish();
}

TEST(an_empty_directory_is_not_taken_for_a_remote_that_was_there)
{
	struct sfs_sync_report report;

	start();
	sync_store(&a);
	assert_ok(sfs_remove_tree(scratch("remote")));
	assert_fails(try_sync(&report, &a), ENOENT, "is not a bare git repository");
	finish();
}

TEST(a_tombstone_among_the_lines_purges)
{
	const char *id = start();

	sync_store(&a);
	plant_in(id, "journal/0000/01",
		 entry(1, 9, "'what':'purge','set':[{'key':'session/purged','value':true}]"));
	assert_ok(do_mkdir(&a, "all/other"));
	assert_ok(do_append(&a, "all/other/append/user", "\"session/purged\""));
	assert_int_equal(sync_store(&a).received.purges, 1);
	assert_true(sfs_tombstone_exists(a.config.store, id));
	assert_string_equal(names(&a, "all"), "other");
	finish();
}

static struct sfs_os real;
static unsigned calls_left;

/* From some call on, nothing more reaches the disk. */
static bool is_cut(void)
{
	if (calls_left && --calls_left)
		return false;
	errno = EIO;
	return true;
}

static ssize_t cut_pwrite(int fd, const void *data, size_t len, off_t offset)
{
	if (calls_left == 1)
		real.pwrite(fd, data, len / 2, offset);
	return is_cut() ? -1 : real.pwrite(fd, data, len, offset);
}

static int cut_sync(SFS_UNUSED int fd)
{
	return is_cut() ? -1 : 0;
}

static int cut_ftruncate(int fd, off_t size)
{
	return is_cut() ? -1 : real.ftruncate(fd, size);
}

static int cut_rename(int from_dir, const char *from, int to_dir, const char *to, unsigned flags)
{
	return is_cut() ? -1 : real.renameat2(from_dir, from, to_dir, to, flags);
}

/* Says whether the cut came. */
static bool sync_until(unsigned call)
{
	const struct sfs_sync_options options = { .remote = scratch("remote") };
	struct sfs_sync_report report;

	real = sfs_os;
	calls_left = call;
	sfs_os.pwrite = cut_pwrite;
	sfs_os.fsync = sfs_os.fdatasync = cut_sync;
	sfs_os.ftruncate = cut_ftruncate;
	sfs_os.renameat2 = cut_rename;

	const int err = sfs_sync(&report, &b.config, &options);

	sfs_os = real;
	assert_int_equal(err || report.failed, !calls_left);
	return !calls_left;
}

TEST(a_sync_cut_off_at_any_write_is_finished_by_the_next)
{
	unsigned call = 1;

	for (bool was_cut = true; was_cut; call++) {
		const char *id = start();

		assert_ok(do_append(&a, "all/s/messages.jsonl", json(PICTURE_LINE)));
		assert_ok(do_mkdir(&b, "all/t"));
		sync_store(&a);
		was_cut = sync_until(call);

		const char *journal = path_of("b/sessions/%s/journal.jsonl", id);

		if (sfs_is_file(scratch(journal)) && strstr(read_file(journal), "digest"))
			assert_string_equal(read_file(path_of("b/sessions/%s/attachments/%s", id,
							      sfs_digest(SFS_STR("pixels")).text)),
					    "pixels");
		sync_store(&b);
		sync_store(&a);
		assert_string_equal(read_file(journal), read_file(replaced(journal, "b/", "a/")));
		assert_string_equal(names(&a, "all"), "s t");
		finish();
		assert_ok(sfs_remove_tree(scratch("a")) | sfs_remove_tree(scratch("b")) |
			  sfs_remove_tree(scratch("remote")));
	}
	assert_true(call > 10);
}

TEST(addresses_are_told_apart_and_shown_without_secrets)
{
	static const char *const cases[][2] = {
		{ "me@host:x.git", "me@host:x.git" },
		{ "ssh://me@host:22/x.git", "ssh://me@host:22/x.git" },
		{ "https://me:p@ss@host/a@b", "https://host/a@b" },
		{ "https://token@host/x", "https://host/x" },
		{ "file:///srv/x.git/", "/srv/x.git" },
		{ "/srv/a:b/../x", "/srv/x" },
	};
	const struct sfs_config config = { .store = (char *)scratch("a") };
	char *remote;

	for (size_t i = 0; i < SFS_COUNT(cases); i++) {
		assert_ok(sfs_sync_address(&remote, &config, cases[i][0]));
		assert_string_equal(keep(sfs_sync_shown(keep(remote))), cases[i][1]);
	}
	assert_fails(sfs_sync_address(&remote, &config, NULL), ENOENT, "no remote yet");
	write_file("a/sync/remote", SFS_UTF8_BOM "host:x\r\n");
	assert_ok(sfs_sync_address(&remote, &config, NULL));
	assert_string_equal(keep(remote), "host:x");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(only_what_is_new_moves),
		TEST_ENTRY(an_attachment_arrives_and_a_bad_copy_is_replaced),
		TEST_ENTRY(an_attachment_in_parts_is_joined_only_if_they_add_up),
		TEST_ENTRY(a_kept_segment_is_checked_by_what_it_unpacks_to),
		TEST_ENTRY(no_name_on_the_remote_escapes_the_store),
		TEST_ENTRY(no_name_in_a_journal_escapes_the_tree),
		TEST_ENTRY(damaged_lines_cost_only_themselves),
		TEST_ENTRY(a_later_version_stops_its_session_or_the_whole_remote),
		TEST_ENTRY(a_damaged_or_deleted_journal_is_mended_from_the_remote),
		TEST_ENTRY(a_remote_put_back_from_a_backup_gets_what_it_lost),
		TEST_ENTRY(an_empty_directory_is_not_taken_for_a_remote_that_was_there),
		TEST_ENTRY(a_tombstone_among_the_lines_purges),
		TEST_ENTRY(a_sync_cut_off_at_any_write_is_finished_by_the_next),
		TEST_ENTRY(addresses_are_told_apart_and_shown_without_secrets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
