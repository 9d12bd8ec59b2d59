/* by-agent/, by-project/, by-tag/, by-date/, by-git-branch/ and by-file/. */
#include "fs/tree/types.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/changes/changed.h"

enum grouping {
	BY_AGENT,
	BY_PROJECT,
	BY_TAG,
	BY_DATE, /* this and the rest need every session to have been read to its end */
	BY_GIT_BRANCH,
	BY_FILE,
	GROUPINGS
};

enum {
	DEPTH_MAX = 16
};

/* A directory of symlinks to sessions, and of other groups. */
struct group {
	char *name;
	bool is_listed;
	struct sfs_strings members;
	struct sfs_map cards; /* the same, as a set of addresses */
	struct sfs_map inner; /* by name */
};

/* Each grouping is worked out for the whole catalog at once, and reused until its shape changes. */
struct sfs_groups {
	uint64_t shapes[GROUPINGS];
	struct group *tops[GROUPINGS];
};

static void free_group(struct group *group)
{
	if (!group)
		return;
	SFS_MAP_EACH (slot, &group->inner)
		free_group(slot->pointer);
	sfs_map_release(&group->inner);
	sfs_map_release(&group->cards);
	sfs_strings_release(&group->members);
	free(group->name);
	free(group);
}

void sfs_groups_free(struct sfs_groups *groups)
{
	for (size_t i = 0; groups && i < GROUPINGS; i++)
		free_group(groups->tops[i]);
	free(groups);
}

/* Takes `name` over. A listed group takes a name from an unlisted one, so those come last. */
static struct group *enter_named(struct group *outer, char *name, bool is_listed)
{
	struct sfs_map_slot *slot = sfs_map_insert(&outer->inner, sfs_key(name));
	struct group *group = slot->pointer;

	if (!group) {
		slot->pointer = group = sfs_alloc(sizeof(*group));
		group->name = sfs_strdup(name);
		group->is_listed = is_listed;
	}
	free(name);
	return group;
}

static struct group *enter(struct group *outer, struct sfs_str label, bool is_listed)
{
	return enter_named(outer, sfs_path_safe_name(label), is_listed);
}

static void add_member(struct group *group, const struct sfs_row *row)
{
	if (sfs_map_mark(&group->cards, (uintptr_t)row->card))
		sfs_strings_add(&group->members, row->name);
}

static void join(struct group *top, const char *label, bool is_listed, const struct sfs_row *row)
{
	struct group *group = label ? enter(top, sfs_str(label), is_listed) : NULL;

	if (group && group->is_listed == is_listed)
		add_member(group, row);
}

static void join_nested(struct group *top, const char *path, char separator,
			const struct sfs_row *row)
{
	struct sfs_str rest = sfs_str(path);
	struct group *group = top;
	struct sfs_str label;

	for (int depth = 0; depth < DEPTH_MAX && sfs_str_split(&rest, separator, &label); depth++)
		group = enter(group, label, true);
	if (group != top)
		add_member(group, row);
}

static void join_day(struct group *top, sfs_time time, const struct sfs_row *row)
{
	if (time)
		join_nested(top, sfs_time_local(time, SFS_LOCAL_DAY).text, '-', row);
}

static void join_days(struct group *top, const struct sfs_row *row)
{
	const struct sfs_meta *meta = &row->summary->meta;

	SFS_EACH (time, &meta->activity)
		join_day(top, *time, row);
	if (!meta->activity.count) { /* its messages have no times */
		join_day(top, meta->created, row);
		join_day(top, meta->updated, row);
	}
}

/* What the first release listed still resolves, and so does the bare name of several clones. */
static void join_projects(struct group *top, const struct sfs_rows *rows)
{
	struct sfs_projects projects = { 0 };

	sfs_projects_find(&projects, rows);
	SFS_EACH (row, rows)
		if (row->collection == SFS_ALL)
			join(top, sfs_project_name(&projects, row->summary->meta.cwd), true, row);
	SFS_EACH (row, rows) {
		const char *cwd = row->summary->meta.cwd;

		if (row->collection == SFS_ALL && cwd) {
			join(top, sfs_project_former_name(&projects, cwd), false, row);
			join(top, sfs_path_name(sfs_project_dir(&projects, cwd)), false, row);
		}
	}
	sfs_projects_release(&projects);
}

static void join_file(struct group *group, const char *path, const struct sfs_row *row,
		      const struct sfs_row *root)
{
	for (struct sfs_str rest = sfs_str(path), part; sfs_str_split(&rest, '/', &part);)
		group = enter_named(group, sfs_strndup(part.data, part.len), true);
	add_member(group, row);
	if (root->collection == SFS_ALL)
		add_member(group, root);
}

static void join_files(struct group *top, const struct sfs_rows *rows)
{
	struct sfs_projects projects = { 0 };

	sfs_projects_find(&projects, rows);
	SFS_EACH (row, rows) {
		const char *project = sfs_project_name(&projects, row->summary->meta.cwd);
		struct sfs_row root = sfs_root_row(row);
		struct sfs_strings paths = { 0 };

		if (row->collection != SFS_TRASH && root.collection != SFS_TRASH)
			sfs_project_files(&paths, row, &projects);
		SFS_EACH (path, &paths)
			join_file(enter(top, sfs_str(project ? project : "@unknown"), true), *path,
				  row, &root);
		sfs_strings_release(&paths);
		sfs_row_release(&root);
	}
	sfs_projects_release(&projects);
}

static void join_row(struct group *top, enum grouping grouping, const struct sfs_row *row)
{
	const struct sfs_meta *meta = &row->summary->meta;

	if (grouping == BY_TAG && row->collection != SFS_TRASH)
		SFS_EACH (tag, &meta->tags)
			join(top, *tag, true, row);
	if (row->collection != SFS_ALL)
		return;
	if (grouping == BY_AGENT)
		join(top, meta->agent, true, row);
	if (grouping == BY_DATE)
		join_days(top, row);
	if (grouping == BY_GIT_BRANCH)
		join_nested(top, meta->git_branch, '/', row);
}

static struct group *find_groups(struct sfs_catalog *catalog, enum grouping grouping)
{
	struct group *top = sfs_alloc(sizeof(*top));
	struct sfs_rows rows = { 0 };

	tzset();
	sfs_catalog_rows(&rows, catalog);
	if (grouping == BY_PROJECT)
		join_projects(top, &rows);
	if (grouping == BY_FILE)
		join_files(top, &rows);
	SFS_EACH (row, &rows)
		join_row(top, grouping, row);
	sfs_rows_release(&rows);
	return top;
}

static const struct group *descend(const struct group *top, const struct sfs_file *dir)
{
	if (dir->type->name)
		return top;

	const struct group *outer = descend(top, dir->parent);

	return outer ? sfs_map_get(&outer->inner, sfs_key(dir->name)) : NULL;
}

/* Returns with the tree's lock held. NULL if the group has gone. */
static const struct group *lock_group(const struct sfs_file *dir)
{
	struct sfs_tree *tree = dir->tree;
	const struct sfs_file *top = dir;

	while (!top->type->name)
		top = top->parent;

	const enum grouping grouping = (enum grouping)top->type->detail;

	if (grouping >= BY_DATE)
		sfs_tree_complete(tree);

	const uint64_t shape = sfs_catalog_shape(tree->catalog);

	pthread_mutex_lock(&tree->lock);
	if (!tree->groups)
		tree->groups = sfs_alloc(sizeof(*tree->groups));
	if (!tree->groups->tops[grouping] || tree->groups->shapes[grouping] < shape) {
		pthread_mutex_unlock(&tree->lock);

		struct group *found =
			find_groups(tree->catalog, grouping); /* it may wait on a disk */

		pthread_mutex_lock(&tree->lock);
		free_group(tree->groups->tops[grouping]);
		tree->groups->tops[grouping] = found;
		tree->groups->shapes[grouping] = shape;
	}
	return descend(tree->groups->tops[grouping], dir);
}

static int list(struct sfs_listing *out, struct sfs_file *dir)
{
	const struct group *group = lock_group(dir);

	if (group) {
		SFS_MAP_EACH (slot, &group->inner) {
			const struct group *inner = slot->pointer;

			if (inner->is_listed)
				sfs_listing_add(out, dir, S_IFDIR, inner->name, inner->name);
		}
		sfs_listing_sort(out);
		SFS_EACH (name, &group->members)
			if (!sfs_map_find(&group->inner, sfs_key(*name)))
				sfs_listing_add(out, dir, S_IFLNK, *name, *name);
	}
	pthread_mutex_unlock(&dir->tree->lock);
	return 0;
}

static int lookup(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	static const struct sfs_file_type group_type = {
		.kind = S_IFDIR, .rows = sfs_rows_above_sessions, .lookup = lookup, .list = list
	};
	/* A project may have an .rgignore of its own. */
	static const struct sfs_file_type path_type = { .kind = S_IFDIR,
							.lookup = lookup,
							.list = list };
	struct sfs_card *const named[] = { sfs_catalog_named(dir->tree->catalog, SFS_ALL, name),
					   sfs_catalog_named(dir->tree->catalog, SFS_SUBAGENTS,
							     name) };
	const struct group *group = lock_group(dir);
	const bool is_inner = group && sfs_map_find(&group->inner, sfs_key(name));
	struct sfs_card *card = NULL;

	for (size_t i = 0; group && !card && i < SFS_COUNT(named); i++)
		if (named[i] && sfs_map_find(&group->cards, (uintptr_t)named[i]))
			card = named[i];
	pthread_mutex_unlock(&dir->tree->lock);
	if (!is_inner)
		return sfs_link_to_session(out, dir, name, card, NULL);
	*out = sfs_file_new(dir,
			    dir->type == &sfs_by_file_type || dir->type == &path_type ? &path_type
										      : &group_type,
			    name, name);
	return 0;
}

#define GROUPING(name, grouping)                                                    \
	{                                                                           \
		name, S_IFDIR, .lookup = lookup, .list = list, .detail = (grouping) \
	}

const struct sfs_file_type sfs_by_agent_type = GROUPING("by-agent", BY_AGENT);
const struct sfs_file_type sfs_by_project_type = GROUPING("by-project", BY_PROJECT);
const struct sfs_file_type sfs_by_tag_type = GROUPING("by-tag", BY_TAG);
const struct sfs_file_type sfs_by_date_type = GROUPING("by-date", BY_DATE);
const struct sfs_file_type sfs_by_git_branch_type = GROUPING("by-git-branch", BY_GIT_BRANCH);
const struct sfs_file_type sfs_by_file_type = GROUPING("by-file", BY_FILE);
