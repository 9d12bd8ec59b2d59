#include "tests/support/syncing.h"

#include "core/base/file.h"

static struct sfs_buf gathered;
static const char *warnings;

static void warn(const char *sentence)
{
	sfs_buf_printf(&gathered, "%s\n", sentence);
}

int try_sync(struct sfs_sync_report *out, struct world *world)
{
	const struct sfs_sync_options options = { .remote = scratch("remote"), .warn = warn };

	mkdir(options.remote, 0700);

	const int err = sfs_sync(out, &world->config, &options);

	warnings = keep(sfs_buf_detach(&gathered));
	if (!err)
		sfs_catalog_rescan(world->catalog);
	return err;
}

struct sfs_sync_report sync_store(struct world *world)
{
	struct sfs_sync_report report;

	assert_ok(try_sync(&report, world));
	assert_string_equal(warnings, "");
	return report;
}

const char *sync_warnings(void)
{
	return warnings;
}

void sync_pair(struct world *a, struct world *b)
{
	sync_store(a);
	sync_store(b);
	sync_store(a);
}

const char *id_of(struct world *world, const char *session_dir)
{
	struct sfs_file *dir;

	assert_ok(sfs_tree_walk(&dir, world->tree, session_dir, true));

	const char *id = keep(sfs_strdup(sfs_card_id(sfs_file_card(dir))));

	sfs_file_drop(dir);
	return id;
}

static void add_files(struct sfs_buf *out, struct world *world, const char *dir, const char *files)
{
	for (struct sfs_str rest = sfs_str(files), name; sfs_str_split(&rest, ' ', &name);) {
		const char *path = path_of("%s/%.*s", dir, SFS_STR_ARG(name));

		if (exists(world, path))
			sfs_buf_printf(out, "== %s\n%s", path, cat(world, path));
	}
}

static void add_positions(struct sfs_buf *out, struct world *world, const char *dir)
{
	for (struct sfs_str rest = sfs_str(names(world, dir)), name;
	     sfs_str_split(&rest, ' ', &name);)
		add_files(out, world, path_of("%s/%.*s", dir, SFS_STR_ARG(name)),
			  "messages.jsonl tip note");
}

const char *whole_tree(struct world *world)
{
	static const char *const collections[] = { "all", ".trash" };
	struct sfs_buf out = { 0 };

	for (size_t i = 0; i < SFS_COUNT(collections); i++) {
		struct sfs_str sessions = sfs_str(names(world, collections[i]));

		for (struct sfs_str name; sfs_str_split(&sessions, ' ', &name);) {
			const char *dir = path_of("%s/%.*s", collections[i], SFS_STR_ARG(name));

			add_files(&out, world, dir,
				  "transcript.md other-branches.md meta.json tree.txt log.txt");
			add_positions(&out, world, path_of("%s/branches", dir));
			add_positions(&out, world, path_of("%s/bookmarks", dir));
		}
	}
	return keep(sfs_buf_detach(&out));
}
