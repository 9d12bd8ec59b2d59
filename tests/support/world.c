#include "tests/support/world.h"

#include <fcntl.h>

#include <unistd.h>

#include "core/actions/keeper.h"
#include "core/base/path.h"

static void open_catalog(struct world *world)
{
	assert_ok(sfs_catalog_open(&world->catalog, &world->config));
	sfs_keep_subagents_at_close(world->catalog);
	world->tree = sfs_tree_new(world->catalog, NULL);
}

static void close_catalog(struct world *world)
{
	sfs_tree_free(world->tree);
	sfs_catalog_close(world->catalog);
}

void world_open(struct world *world, const char *store)
{
	*world = (struct world){ .config = { .store = sfs_strdup(scratch(store)),
					     .cache = sfs_sprintf("%s-cache", scratch(store)) } };
	assert_ok(sfs_config_load(&world->config));
	open_catalog(world);
}

void world_close(struct world *world)
{
	close_catalog(world);
	sfs_config_release(&world->config);
}

void world_reopen(struct world *world)
{
	close_catalog(world);
	open_catalog(world);
}

static struct sfs_file *find(struct world *world, const char *path)
{
	struct sfs_file *file;

	if (sfs_tree_walk(&file, world->tree, path, true))
		fail_msg("%s is not there", path);
	return file;
}

static struct sfs_file *find_parent(struct world *world, const char *path)
{
	return find(world, keep(sfs_path_parent(path)));
}

static int drop(struct sfs_file *file, int result)
{
	sfs_file_drop(file);
	return result;
}

int do_mkdir(struct world *world, const char *path)
{
	struct sfs_file *dir = find_parent(world, path);
	struct sfs_file *made = NULL;
	const int err = sfs_dir_mkdir(&made, dir, sfs_path_name(path),
				      &(struct sfs_caller){ getuid(), NULL });

	return drop(dir, drop(made, err));
}

int do_rmdir(struct world *world, const char *path)
{
	struct sfs_file *dir = find_parent(world, path);

	return drop(dir, sfs_dir_rmdir(dir, sfs_path_name(path)));
}

int do_rename(struct world *world, const char *from, const char *to)
{
	struct sfs_file *dir = find_parent(world, from);
	struct sfs_file *new_dir = find_parent(world, to);

	return drop(dir, drop(new_dir, sfs_dir_rename(dir, sfs_path_name(from), new_dir,
						      sfs_path_name(to))));
}

int do_switch(struct world *world, const char *session_dir, const char *branch)
{
	struct sfs_file *dir = find(world, session_dir);
	struct sfs_file *link = NULL;
	const int err = sfs_dir_symlink(&link, dir, "current", path_of("branches/%s", branch));

	return drop(dir, drop(link, err));
}

int do_append(struct world *world, const char *path, const char *text)
{
	struct sfs_file *file = find(world, path);

	return drop(file, sfs_file_put(file, sfs_str(text), O_APPEND));
}

int do_save(struct world *world, const char *path, const char *text)
{
	struct sfs_file *file = find(world, path);

	return drop(file, sfs_file_put(file, sfs_str(text), O_TRUNC));
}

bool exists(struct world *world, const char *path)
{
	struct sfs_file *file;
	struct sfs_attr attr;
	const bool found =
		!sfs_tree_walk(&file, world->tree, path, true) && !sfs_file_stat(&attr, NULL, file);

	return drop(file, found);
}

const char *cat(struct world *world, const char *path)
{
	struct sfs_file *file = find(world, path);
	struct sfs_buf text = { 0 };
	struct sfs_attr attr;

	assert_ok(sfs_file_stat(&attr, NULL, file));
	assert_ok(sfs_file_read_whole(&text, file));
	assert_int_equal(text.len, attr.size);
	sfs_file_drop(file);
	return keep(sfs_buf_detach(&text));
}

const char *names(struct world *world, const char *path)
{
	struct sfs_file *dir = find(world, path);
	struct sfs_listing listing = { 0 };
	struct sfs_strings sorted = { 0 };
	struct sfs_buf text = { 0 };

	assert_ok(drop(dir, sfs_dir_list(&listing, dir)));
	SFS_EACH (entry, &listing)
		sfs_strings_add(&sorted, entry->name);
	sfs_strings_sort(&sorted);
	SFS_EACH (name, &sorted)
		sfs_buf_printf(&text, "%s%s", text.len ? " " : "", *name);
	sfs_strings_release(&sorted);
	sfs_listing_release(&listing);
	return keep(sfs_buf_detach(&text));
}

const char *said(struct world *world, const char *position)
{
	const bool is_file = sfs_str_ends(sfs_str(position), ".jsonl");
	struct sfs_str lines =
		sfs_str(cat(world, is_file ? position : path_of("%s/messages.jsonl", position)));
	struct sfs_buf text = { 0 };

	for (struct sfs_str line; sfs_str_split(&lines, '\n', &line);) {
		json_object *message;

		assert_ok(sfs_json_parse(&message, line));
		sfs_buf_add_str(&text, sfs_json_str(message, "content"));
		sfs_buf_puts(&text, lines.len ? "|" : "");
		json_object_put(message);
	}
	return keep(sfs_buf_detach(&text));
}

const char *replaced(const char *text, const char *old, const char *new)
{
	const char *at = strstr(text, old);

	assert_contains(text, old);
	return at ? path_of("%.*s%s%s", (int)(at - text), text, new, at + strlen(old)) : text;
}
