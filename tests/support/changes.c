#include "tests/support/changes.h"

#include "core/actions/keeper.h"
#include "core/actions/purge.h"
#include "core/base/path.h"
#include "core/context/compact.h"
#include "core/journal/repair.h"
#include "core/sync/sync.h"
#include "tests/support/reading.h"

#define AGENT_ID "11111111-2222-4333-8444-555555555555"
#define AGENT "by-id/" AGENT_ID
#define EXPORTS "exports"
#define OWN "all/own"
#define STORE CHANGES_DISK "/store"

bool is_thorough(void)
{
	static int answer = -1;

	if (answer < 0)
		answer = sfs_env("SESFS_THOROUGH") != NULL;
	return answer;
}

static const char *id_of(struct world *world, const char *name)
{
	return sfs_card_id(sfs_catalog_named(world->catalog, SFS_ALL, name));
}

static const char *own_journal(struct world *world)
{
	return path_of(STORE "/sessions/%s/" SFS_JOURNAL_NAME, id_of(world, "own"));
}

static int create(struct world *world)
{
	return do_mkdir(world, "all/new");
}

static int append(struct world *world)
{
	return do_append(world, OWN "/append/user", "four");
}

static int append_several(struct world *world)
{
	return do_append(world, OWN "/messages.jsonl",
			 json("{'role':'user','content':[{'type':'image','source':{'type':'base64',"
			      "'media_type':'image/png','data':'cGljdHVyZQ=='}}]}\n"
			      "{'role':'assistant','content':'five'}\n"));
}

static void leave_unfinished_line(struct world *world)
{
	append_json(own_journal(world), "{'sesfs':1,'clock':9,'message':{'content':'cut sh");
}

static int adopt(struct world *world)
{
	return do_append(world, AGENT "/append/user", "an aside");
}

static int save(struct world *world)
{
	return do_save(world, OWN "/messages/00001-user.md", "first\n");
}

static int rename_session(struct world *world)
{
	return do_rename(world, OWN, "all/renamed");
}

static int rename_branch(struct world *world)
{
	return do_rename(world, OWN "/branches/idea", OWN "/branches/plan");
}

static int trash(struct world *world)
{
	return do_rmdir(world, OWN);
}

static void lengthen(struct world *world)
{
	for (int turn = 0; turn < 6; turn++)
		assert_ok(do_append(world, OWN "/transcript.md",
				    "## assistant\nyes\n## user\nmore\n"));
}

static int compact(struct world *world)
{
	struct sfs_card *card = sfs_catalog_named(world->catalog, SFS_ALL, "own");
	struct sfs_material material = { 0 };
	struct sfs_session *session;
	int err = sfs_card_lock(&session, card);

	if (err)
		return err;

	struct sfs_state *state = sfs_state_hold(session->state);

	err = sfs_compaction_prepare(&material, state, state->current->tip,
				     (struct sfs_retain){ .messages = 1 });
	if (!err)
		err = sfs_compaction_commit(session, SFS_HEAD, &material, SFS_STR("a summary"));
	sfs_card_unlock(card);
	free(material.messages.items);
	sfs_state_drop(state);
	return err;
}

static const char *export_format = "nanocoder";

void change_exports_to(const char *format)
{
	export_format = format;
}

static int export(SFS_UNUSED struct world *world)
{
	struct sfs_meta meta = { 0 };
	struct sfs_messages messages = { 0 };
	struct sfs_export job = { &meta, &messages, scratch(CHANGES_DISK "/" EXPORTS),
				  "/srv/demo" };

	sfs_set_string(&meta.id, "origin");
	sfs_buf_puts(&sfs_messages_add(&messages)->content, "exported");

	const int err = sfs_export_run(sfs_agent_find(sfs_str(export_format)), &job);

	sfs_export_release(&job);
	sfs_messages_release(&messages);
	sfs_meta_release(&meta);
	return err;
}

static int keep_copy(struct world *world)
{
	struct sfs_keep_result result = { 0 };
	struct sfs_strings ids = { 0 };

	sfs_strings_add(&ids, AGENT_ID);
	sfs_catalog_keep(&result, world->catalog, &ids, NULL, NULL);
	sfs_strings_release(&ids);

	const int err = result.failures.count ? -EIO : 0;

	sfs_keep_result_release(&result);
	return err;
}

static int purge(struct world *world)
{
	struct sfs_strings ids = { 0 };

	sfs_strings_add(&ids, id_of(world, "own"));

	const int err = sfs_purge(world->catalog, &ids);

	sfs_strings_release(&ids);
	return err;
}

static int synchronise(struct world *world)
{
	const struct sfs_sync_options options = { .remote = scratch("remote") };
	struct sfs_sync_report report;
	const int err = sfs_sync(&report, &world->config, &options);

	return err ? err : report.failed ? -EIO : 0;
}

static void append_elsewhere(struct world *world)
{
	struct world other;

	assert_ok(sfs_remove_tree(scratch("remote")));
	assert_ok(sfs_make_dirs(scratch("remote"), false));
	assert_ok(sfs_remove_tree(scratch("other")));
	assert_ok(synchronise(world));
	world_open(&other, "other/store");
	assert_ok(synchronise(&other));
	assert_ok(append_several(&other));
	assert_ok(synchronise(&other));
	world_close(&other);
}

static void flip_byte(struct world *world)
{
	write_file(own_journal(world), replaced(read_file(own_journal(world)), "two", "twO"));
}

static int repair(struct world *world)
{
	struct sfs_repair done;
	const int err = sfs_journal_repair(&done, scratch(own_journal(world)));

	free(done.original);
	return err;
}

static void empty_the_store(struct world *world)
{
	world_close(world);
	assert_ok(sfs_remove_tree(scratch(STORE)));
	world_open(world, STORE);
}

const struct change changes[] = {
	{ "create", create },
	{ "create the store", create, empty_the_store },
	{ "append", append },
	{ "append several", append_several },
	{ "append after a crash", append, leave_unfinished_line },
	{ "append to an agent's session", adopt },
	{ "save", save },
	{ "rename a session", rename_session },
	{ "rename a branch", rename_branch },
	{ "trash", trash },
	{ "compact", compact, lengthen },
	{ "export", export },
	{ "keep", keep_copy },
	{ "sync", synchronise, append_elsewhere, true },
	{ "purge", purge },
	{ "repair", repair, flip_byte },
	{ 0 },
};

const struct change *change_named(const char *name)
{
	const struct change *change = changes;

	while (change->name && !sfs_same(change->name, name))
		change++;
	assert_non_null(change->name);
	return change;
}

static void write_agents_session(void)
{
	write_json(".claude/projects/-srv-demo/" AGENT_ID ".jsonl",
		   "{'type':'user','uuid':'m1','sessionId':'" AGENT_ID "','cwd':'/srv/demo',"
		   "'timestamp':'2026-03-04T05:06:07Z','message':{'role':'user','content':'why'}}\n"
		   "{'type':'assistant','uuid':'m2','parentUuid':'m1','sessionId':'" AGENT_ID "',"
		   "'timestamp':'2026-03-04T05:06:08Z','message':{'role':'assistant','id':'r1',"
		   "'content':[{'type':'text','text':'because'}]}}\n");
}

void change_prepare(struct world *world, const struct change *change)
{
	assert_ok(sfs_remove_tree(scratch(CHANGES_DISK)));
	write_agents_session();
	world_open(world, STORE);
	assert_ok(do_mkdir(world, OWN));
	assert_ok(do_append(world, OWN "/transcript.md",
			    "## user\none\n## assistant\ntwo\n## user\nthree\n"));
	assert_ok(do_mkdir(world, OWN "/branches/idea"));
	if (change->prepare)
		change->prepare(world);
	world_reopen(world);
	describe_world(world);
}

static void describe_each(struct sfs_buf *out, struct world *world, const char *dir,
			  const char *(*describe)(struct world *world, const char *path))
{
	struct sfs_str rest = sfs_str(exists(world, dir) ? names(world, dir) : "");

	for (struct sfs_str name; sfs_str_split(&rest, ' ', &name);) {
		const char *path = path_of("%s/%.*s", dir, SFS_STR_ARG(name));

		sfs_buf_printf(out, "%s: %s\n", path, describe(world, path));
	}
}

/* A missing attachment is a difference like any other, so this asserts nothing. */
static const char *describe_file(struct world *world, const char *path)
{
	struct sfs_buf text = { 0 };
	struct sfs_file *file;

	if (sfs_tree_walk(&file, world->tree, path, true) || sfs_file_read_whole(&text, file))
		sfs_buf_puts(&text, "unreadable");
	sfs_file_drop(file);
	return keep(sfs_buf_detach(&text));
}

static const char *describe_session(struct world *world, const char *dir)
{
	struct sfs_buf text = { 0 };

	sfs_buf_printf(&text, "%s\n", said(world, dir));
	describe_each(&text, world, path_of("%s/branches", dir), said);
	describe_each(&text, world, path_of("%s/attachments", dir), describe_file);
	return keep(sfs_buf_detach(&text));
}

const char *describe_world(struct world *world)
{
	struct sfs_buf text = { 0 };

	sfs_catalog_rescan(world->catalog);
	describe_each(&text, world, "all", describe_session);
	describe_each(&text, world, ".trash", describe_session);
	return keep(sfs_buf_detach(&text));
}

/* The messages that the agent's reader finds exported. Settings may be in a later file. */
static const char *describe_exports(const char *disk)
{
	const char *dir = path_of("%s/" EXPORTS, disk);
	const char *id = session_ids(export_format, dir);

	if (!*id)
		return "";

	struct reading reading = read_session(export_format, dir, id);
	const char *text = active_path(&reading);

	reading_release(&reading);
	return strstr(text, "user: ") ? strstr(text, "user: ") : text;
}

/* The cache is kept as the interruption left it, since it must never mislead. */
const char *describe_disk(const char *disk)
{
	struct world world;

	world_open(&world, path_of("%s/store", disk));

	const char *with_agent = describe_world(&world);

	world.config.no_discover = true;
	world_reopen(&world);

	const char *alone = describe_world(&world);

	world_close(&world);
	return path_of("%swithout the agent's files:\n%s%s", with_agent, alone,
		       describe_exports(disk));
}

static const char *append_last_word(struct world *world, const char *dir)
{
	assert_ok(do_append(world, path_of("%s/append/user", dir), "the last word"));
	world_reopen(world);
	assert_true(sfs_str_ends(sfs_str(said(world, dir)), "the last word"));
	return "";
}

void expect_writable(const char *disk)
{
	struct sfs_buf ignored = { 0 };
	struct world world;

	world_open(&world, path_of("%s/store", disk));
	assert_ok(do_mkdir(&world, "all/afterwards"));
	describe_each(&ignored, &world, "all", append_last_word);
	sfs_buf_release(&ignored);
	world_close(&world);
}
