/* Finding and listing names. */
#include "fs/tree/types.h"

#include "core/base/error.h"

enum {
	LINKS_MAX = 40
};

static int make_row(struct sfs_file **out, struct sfs_file *dir, const struct sfs_file_type *row)
{
	struct sfs_basis basis;

	*out = sfs_file_new(dir, row, row->name, row->name);
	if (!row->find_target)
		return 0;

	int err = sfs_basis_open(&basis, *out);

	if (!err)
		err = row->find_target(&(*out)->target, &basis);
	sfs_basis_close(&basis);
	if (err) {
		sfs_file_drop(*out);
		*out = NULL;
	}
	return err;
}

/* An editor's backup holds a transcript's plain text. */
static bool shows_scratch(const struct sfs_file *dir)
{
	return (dir->type->flags & SFS_TAKES_SCRATCH) && !dir->tree->config->redacts;
}

/* A released sesfs had no such names, so a user may have a file of their own there. */
static bool is_users(struct sfs_file *dir, const char *name)
{
	struct sfs_file *own = NULL;

	if (shows_scratch(dir) &&
	    (sfs_same(name, sfs_changes_type.name) || sfs_same(name, sfs_written_type.name)))
		sfs_scratch_lookup(&own, dir, name);

	const bool exists = own;

	sfs_file_drop(own);
	return exists;
}

static bool is_present(struct sfs_file *dir, const struct sfs_file_type *row)
{
	return !row->is_present || row->is_present(dir);
}

int sfs_lookup_generated(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	*out = NULL;
	if (dir->type->kind != S_IFDIR)
		return -ENOTDIR;
	if (is_users(dir, name))
		return -ENOENT;
	for (const struct sfs_file_type *const *row = dir->type->rows; row && *row; row++)
		if (sfs_same((*row)->name, name))
			return ((*row)->flags & SFS_ALWAYS_RESOLVES) || is_present(dir, *row)
				       ? make_row(out, dir, *row)
				       : -ENOENT;
	return dir->type->lookup ? dir->type->lookup(out, dir, name) : -ENOENT;
}

/*
 * A save through `current` can move that link, and the editor then looks for its backup in the new
 * branch. Swap and lock files, which start with a dot, are not lent: they would look like a clash.
 */
static int find_left_behind(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	const bool is_messages = dir->type == &sfs_messages_type;
	struct sfs_file *former =
		name[0] == '.' ? NULL : sfs_just_forked_from(is_messages ? dir->parent : dir);

	if (former && is_messages) {
		struct sfs_file *position = former;

		sfs_lookup_generated(&former, position, dir->name);
		sfs_file_drop(position);
	}

	const int err = former ? sfs_scratch_lookup(out, former, name) : -ENOENT;

	sfs_file_drop(former);
	return err;
}

int sfs_dir_lookup(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	*out = NULL;
	if (sfs_is_aside(dir, name))
		return -ENOENT;

	int err = sfs_lookup_generated(out, dir, name);

	if (err == -ENOENT && shows_scratch(dir)) {
		err = sfs_scratch_lookup(out, dir, name);
		if (err == -ENOENT)
			err = find_left_behind(out, dir, name);
	}
	return err;
}

bool sfs_stays_absent(const struct sfs_file *dir, const char *name)
{
	if (!sfs_is_tool_marker(name))
		return false;
	while (dir && dir->type != &sfs_written_type && dir->type != &sfs_by_file_type &&
	       dir->type != &sfs_files_type)
		dir = dir->parent;
	return !dir;
}

void sfs_listing_add(struct sfs_listing *listing, const struct sfs_file *dir, mode_t kind,
		     const char *name, const char *key)
{
	SFS_PUSH(listing,
		 ((struct sfs_dirent){ sfs_strdup(name), kind, sfs_child_ino(dir, key), !dir }));
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct sfs_dirent *)a)->name, ((const struct sfs_dirent *)b)->name);
}

void sfs_listing_sort(struct sfs_listing *listing)
{
	SFS_SORT(listing, compare_names);
}

static void drop_asides(struct sfs_listing *listing, const struct sfs_file *dir)
{
	size_t count = 0;

	SFS_EACH (entry, listing) {
		if (sfs_is_aside(dir, entry->name))
			free(entry->name);
		else
			listing->items[count++] = *entry;
	}
	listing->count = count;
}

int sfs_dir_list(struct sfs_listing *out, struct sfs_file *dir)
{
	if (dir->type->kind != S_IFDIR)
		return -ENOTDIR;
	for (const struct sfs_file_type *const *row = dir->type->rows; row && *row; row++)
		if (!((*row)->flags & SFS_UNLISTED) && is_present(dir, *row) &&
		    !is_users(dir, (*row)->name))
			sfs_listing_add(out, dir, (*row)->kind, (*row)->name, (*row)->name);

	const int err = dir->type->list ? dir->type->list(out, dir) : 0;

	if (sfs_is_aside(dir, NULL))
		drop_asides(out, dir);
	if (shows_scratch(dir))
		sfs_scratch_list(out, dir);
	return err;
}

void sfs_listing_release(struct sfs_listing *listing)
{
	SFS_EACH (entry, listing)
		free(entry->name);
	free(listing->items);
	*listing = (struct sfs_listing){ 0 };
}

static int step(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	if (*name && !sfs_same(name, ".") && !sfs_same(name, ".."))
		return sfs_dir_lookup(out, dir, name);
	*out = sfs_file_hold(sfs_same(name, "..") && dir->parent ? dir->parent : dir);
	return 0;
}

static int walk(struct sfs_file **out, struct sfs_file *dir, const char *path, bool follow,
		unsigned *links)
{
	struct sfs_str rest = sfs_str(path);
	int err = 0;

	follow |= sfs_str_ends(rest, "/");
	*out = sfs_file_hold(dir);
	for (struct sfs_str part; !err && sfs_str_split(&rest, '/', &part);) {
		struct sfs_file *here = *out;
		char *name = sfs_strndup(part.data, part.len);

		err = step(out, here, name);
		if (!err && (*out)->target && (rest.len || follow)) {
			struct sfs_file *link = *out;

			*out = NULL;
			if (link->target[0] == '/' || ++*links > LINKS_MAX)
				err = link->target[0] == '/' ? -ENOENT : -ELOOP;
			else
				err = walk(out, here, link->target, true, links);
			sfs_file_drop(link);
		}
		sfs_file_drop(here);
		free(name);
	}
	return err;
}

int sfs_walk_from(struct sfs_file **out, struct sfs_file *dir, const char *path, bool follow)
{
	unsigned links = 0;

	return walk(out, dir, path, follow, &links);
}

int sfs_tree_walk(struct sfs_file **out, struct sfs_tree *tree, const char *path, bool follow)
{
	return sfs_walk_from(out, tree->root, path, follow);
}
