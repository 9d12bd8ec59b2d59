#include "tests/support/sql.h"

#include "core/actions/keeper.h"
#include "core/base/path.h"
#include "tests/support/world.h"

void sql_run(sqlite3 *db, const char *sql)
{
	char *statements = sfs_strdup(json(sql));

	for (char *tick = statements; (tick = strchr(tick, '`'));)
		*tick = '\'';
	if (sqlite3_exec(db, keep(statements), NULL, NULL, NULL))
		fail_msg("%s", sqlite3_errmsg(db));
}

sqlite3 *sql_open(const char *relative, const char *sql)
{
	sqlite3 *db;

	assert_ok(sfs_make_parent(scratch(relative), false));
	assert_int_equal(sqlite3_open(scratch(relative), &db), SQLITE_OK);
	sql_run(db, "PRAGMA synchronous = OFF");
	sql_run(db, sql);
	return db;
}

void sql_write(const char *relative, const char *sql)
{
	assert_int_equal(sqlite3_close(sql_open(relative, sql)), SQLITE_OK);
}

const char *outline_of(const char *agent, const char *dir, const char *id)
{
	struct reading reading = read_session(agent, dir, id);
	const char *outline = active_path(&reading);

	reading_release(&reading);
	return outline;
}

uint64_t version_of(const char *agent, const char *dir, const char *id)
{
	struct reading reading = read_session(agent, dir, id);
	const uint64_t version = reading.source.version;

	reading_release(&reading);
	return version;
}

const char *complaints_of(const char *agent, const char *dir)
{
	struct sfs_scan scan = { .agent = sfs_agent_find(sfs_str(agent)), .root = scratch(dir) };
	struct sfs_buf text = { 0 };

	sfs_agent_scan(&scan);
	sfs_problems_add_all(&scan.skipped, &scan.damaged);
	SFS_EACH (source, &scan.found) {
		struct sfs_conversation *conversation = sfs_conversation_new(NULL, NULL);

		sfs_problems_note(&scan.skipped, source->path,
				  sfs_agent_read(conversation, source));
		sfs_problems_add_all(&scan.skipped, &conversation->problems);
		sfs_conversation_free(conversation);
	}
	SFS_EACH (problem, &scan.skipped)
		sfs_buf_printf(&text, "%s\n", problem->cause);
	sfs_scan_release(&scan);
	return keep(sfs_buf_detach(&text));
}

static void expect_no_decoy(void *files_seen, const char *path, SFS_UNUSED size_t pattern)
{
	expect_no_decoy_in(path);
	++*(size_t *)files_seen;
}

void expect_kept_without_decoy(const char *dir, const char *id)
{
	static const char *const views[] = { "messages.jsonl", "meta.json", "settings.json" };
	struct sfs_keep_result result = { 0 };
	struct sfs_scan scan = { 0 };
	struct world world;
	size_t files_seen = 0;

	world_open(&world, "store");

	const char *before = cat(&world, path_of("by-id/%s/messages.jsonl", id));

	for (size_t i = 0; i < SFS_COUNT(views); i++)
		assert_lacks(cat(&world, path_of("by-id/%s/%s", id, views[i])), DECOY);
	sfs_catalog_keep(&result, world.catalog, NULL, NULL, NULL);
	assert_int_equal(result.failures.count, 0);
	sfs_keep_result_release(&result);
	assert_ok(sfs_remove_tree(scratch(dir)));
	world_reopen(&world);
	assert_string_equal(cat(&world, path_of("by-id/%s/messages.jsonl", id)), before);
	world_close(&world);
	sfs_scan_walk(&scan, scratch("."),
		      &(struct sfs_walk){ { "store*/**/*" }, expect_no_decoy, &files_seen });
	sfs_scan_release(&scan);
	assert_true(files_seen > 0);
}
