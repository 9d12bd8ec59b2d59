#include "tests/support/logs.h"

#include "core/actions/keeper.h"
#include "core/base/path.h"
#include "tests/support/paths.h"
#include "tests/support/world.h"

const char *clean_path(const char *agent, const char *dir, const char *id)
{
	struct reading reading = read_session(agent, dir, id);
	const char *path = active_path(&reading);

	assert_string_equal(problems_of(&reading), "");
	assert_string_equal(unknown_types_of(&reading), "");
	reading_release(&reading);
	return path;
}

unsigned follow_line_by_line(const char *agent, const char *dir, const char *id, const char *log)
{
	struct reading whole = read_session(agent, dir, id);
	struct sfs_str rest = sfs_str(read_file(log));
	struct sfs_str line;
	unsigned restarts = 0;

	assert_true(sfs_str_split(&rest, '\n', &line));
	write_file(log, path_of("%.*s\n", SFS_STR_ARG(line)));

	struct reading followed = read_session(agent, dir, id);

	while (sfs_str_split(&rest, '\n', &line)) {
		append_file(log, path_of("%.*s\n", SFS_STR_ARG(line)));
		restarts += !read_on(&followed);
	}
	assert_string_equal(active_path(&followed), active_path(&whole));
	assert_int_equal(followed.conversation->items.count, whole.conversation->items.count);
	SFS_EACH (item, &whole.conversation->items) {
		const struct sfs_item *same =
			sfs_conversation_find(followed.conversation, item->id);

		assert_true(same && same->parent == item->parent && sfs_items_agree(same, item));
	}
	reading_release(&followed);
	reading_release(&whole);
	return restarts;
}

const char *resume_line(const char *agent, const char *dir, const char *id)
{
	const char *line = resume_command(agent, dir, id);

	while (strstr(line, sfs_env("HOME")))
		line = replaced(line, sfs_env("HOME"), "~");
	return line;
}

void expect_no_login_kept(size_t count)
{
	struct sfs_keep_result kept = { 0 };
	struct sfs_strings paths = { 0 };
	struct world world;

	world_open(&world, "store");
	assert_string_equal(names(&world, "search/" DECOY), "");
	sfs_catalog_keep(&kept, world.catalog, NULL, NULL, NULL);
	world_close(&world);
	sfs_keep_result_release(&kept);
	sfs_files_match(&paths, NULL, scratch("store"), "sessions/*/");
	assert_int_equal(paths.count, count);
	sfs_strings_release(&paths);
	sfs_files_match(&paths, NULL, scratch("."), "store?(-cache)/**/*");
	assert_true(paths.count > count);
	SFS_EACH (path, &paths)
		expect_no_decoy_in(*path);
	sfs_strings_release(&paths);
}
