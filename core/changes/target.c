#include "core/changes/target.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/catalog/repository.h"
#include "core/changes/changed.h"

enum {
	TELLING_PARTS = 3 /* so many at the end of a path are not the same by chance */
};

void sfs_target_open(struct sfs_target *out, const char *path)
{
	char *dir = sfs_path_parent(path);

	*out = (struct sfs_target){ sfs_strdup(path), sfs_worktree_on_disk(dir) };
	free(dir);
}

void sfs_target_release(struct sfs_target *target)
{
	SFS_MAP_EACH (slot, &target->others)
		sfs_map_release(slot->pointer);
	sfs_map_release_owned(&target->others);
	free(target->path);
	free(target->top);
}

static size_t count_parts(const char *relative)
{
	return sfs_str_count(sfs_str(relative), '/') + 1;
}

/* Both start with a slash. */
static size_t count_common_parts(const char *a, const char *b)
{
	size_t count = 0;

	for (size_t i = strlen(a), j = strlen(b); i && j && a[--i] == b[--j];)
		count += a[i] == '/';
	return count;
}

/* The end of `place`: from its worktree or the session's directory, or else all of it. */
static const char *relative_part(const struct sfs_row *row, const char *place)
{
	char *worktree = sfs_worktree_by_layout(place, row->summary->meta.git_branch);
	char *cwd = sfs_place_now(row, "");
	const char *part = sfs_path_within(place, worktree ? worktree : cwd);

	free(worktree);
	free(cwd);
	return part && *part ? part : place + 1;
}

static bool has_file(const char *dir, const char *relative)
{
	char *path = sfs_path_join(dir, relative);
	const bool has = sfs_is_file(path);

	free(path);
	return has;
}

/* The parts that two paths share may be all of the target's, while the other's goes deeper. */
static bool is_same_place(const struct sfs_target *target, const char *relative, size_t common)
{
	if (!target->top)
		return common >= SFS_MIN(count_parts(relative), (size_t)TELLING_PARTS);

	const size_t depth = count_parts(sfs_path_within(target->path, target->top));

	return common >= depth &&
	       (count_parts(relative) <= depth || !has_file(target->top, relative));
}

enum sfs_kinship sfs_target_kinship(const struct sfs_target *target, const struct sfs_row *row,
				    const char *path)
{
	if (!sfs_str_ends(sfs_str(path), sfs_path_name(target->path)))
		return SFS_ELSEWHERE;

	char *place = sfs_place_now(row, path);
	const size_t common = count_common_parts(place, target->path);
	const bool is_same = sfs_same(place, target->path) ||
			     is_same_place(target, relative_part(row, place), common);

	free(place);
	return !is_same ? SFS_ELSEWHERE : common > 1 ? SFS_SAME_PLACE : SFS_NAMESAKE;
}

/* The nearest file at `relative` from a directory above the target; or NULL. Free it. */
static char *find_nearby(const struct sfs_target *target, const char *relative)
{
	char *dir = sfs_path_parent(target->path);

	while (!has_file(dir, relative) && !sfs_same(dir, target->top) && !sfs_same(dir, "/")) {
		char *parent = sfs_path_parent(dir);

		free(dir);
		dir = parent;
	}

	char *path = has_file(dir, relative) ? sfs_path_join(dir, relative) : NULL;

	free(dir);
	return path;
}

static struct sfs_map *load_other(const struct sfs_target *target, const char *relative)
{
	struct sfs_map *lines = sfs_alloc(sizeof(*lines));
	char *path = find_nearby(target, relative);
	struct sfs_prints prints = { 0 };
	struct sfs_buf text = { 0 };

	if (path && !sfs_same(path, target->path) && !sfs_file_read(&text, path, SFS_RECORD_MAX))
		sfs_prints_add(&prints, sfs_buf_str(&text));
	SFS_EACH (print, &prints)
		sfs_map_mark(lines, sfs_print_key(*print));
	sfs_buf_release(&text);
	free(prints.items);
	free(path);
	return lines;
}

const struct sfs_map *sfs_target_lines_of(struct sfs_target *target, const struct sfs_row *row,
					  const char *path)
{
	char *place = sfs_place_now(row, path);
	const char *relative = relative_part(row, place);
	struct sfs_map_slot *slot = sfs_map_insert(&target->others, sfs_key(relative));

	if (!slot->pointer)
		slot->pointer = load_other(target, relative);
	free(place);
	return slot->pointer;
}
