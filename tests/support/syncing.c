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

	const char *id = keep(sfs_strdup(sfs_record_id(sfs_file_record(dir))));

	sfs_file_drop(dir);
	return id;
}
