#include "core/changes/changed.h"

#include "core/base/path.h"
#include "core/catalog/repository.h"
#include "core/message/place.h"

/* Its summary is NULL if there is none. */
static struct sfs_row parent_row(const struct sfs_row *row)
{
	const struct sfs_meta *meta = &row->summary->meta;

	return sfs_card_row(meta->subagent && meta->parent
				    ? sfs_catalog_by_id(sfs_card_catalog(row->card), meta->parent)
				    : NULL);
}

/* Goes up the subagent's parents, marking each in `passed` unless that is NULL. */
static struct sfs_row climb(struct sfs_map *passed, const struct sfs_row *start)
{
	struct sfs_row row = sfs_card_row(start->card);

	for (int generation = 0; row.summary && generation < SFS_GENERATIONS_MAX; generation++) {
		struct sfs_row parent = parent_row(&row);
		const bool is_last = !parent.summary;

		if (passed)
			sfs_map_mark(passed, sfs_key(sfs_card_id(row.card)));
		sfs_row_release(is_last ? &parent : &row);
		if (is_last)
			break;
		row = parent;
	}
	return row;
}

struct sfs_row sfs_root_row(const struct sfs_row *row)
{
	return climb(NULL, row);
}

char *sfs_place_now(const struct sfs_row *row, const char *path)
{
	char *place = sfs_place_of(row->summary->meta.cwd, path);
	char *moved =
		sfs_config_follow_moves(sfs_catalog_config(sfs_card_catalog(row->card)), place);

	free(place);
	return moved;
}

static char *name_in_project(const char *place, const char *project, const char *tree,
			     const char *branch)
{
	char *worktree = sfs_worktree_by_layout(place, branch);
	const char *top = project;

	if (tree && sfs_path_within(place, tree))
		top = tree;
	if (worktree && sfs_str_starts(sfs_str(worktree), project) &&
	    (top == project || sfs_path_within(worktree, top)))
		top = worktree;

	char *name = sfs_place_name(top, place);

	free(worktree);
	return name;
}

static void add_project_files(struct sfs_strings *out, const struct sfs_row *row,
			      const struct sfs_projects *projects)
{
	const struct sfs_meta *meta = &row->summary->meta;

	if (!meta->effects.files.count)
		return;

	char *project = sfs_place_of(sfs_project_dir(projects, meta->cwd), "");
	char *cwd = sfs_place_now(row, "");
	/* A worktree can lie anywhere, and a path can lead to the project through a symlink. */
	char *tree = sfs_path_within(cwd, project) || !meta->cwd ? NULL : sfs_worktree_on_disk(cwd);

	if (!tree && !sfs_path_within(cwd, project))
		tree = sfs_worktree_by_layout(cwd, meta->git_branch);
	SFS_EACH (path, &meta->effects.files) {
		char *place = sfs_place_now(row, *path);

		sfs_strings_adopt(out, name_in_project(place, project, tree, meta->git_branch));
		free(place);
	}
	free(tree);
	free(cwd);
	free(project);
}

void sfs_project_files(struct sfs_strings *out, const struct sfs_row *row,
		       const struct sfs_projects *projects)
{
	const size_t first = out->count;
	struct sfs_row plain = *row;

	plain.summary = sfs_summary_plain(row->summary);
	add_project_files(out, &plain, projects->plain ? projects->plain : projects);
	for (size_t i = first; row->summary->mask && i < out->count; i++)
		sfs_mask_place_name(&out->items[i], row->summary->mask);
}

static bool is_meant(const char *place, const char *path)
{
	char *tail = sfs_place_of("/", path);
	const char *at = strstr(place, tail);

	while (at && !sfs_path_within(at, tail))
		at = strstr(at + 1, tail);
	free(tail);
	return at && (at == place || *path != '/');
}

static bool has_changed(const struct sfs_row *row, const struct sfs_strings *paths)
{
	bool has = false;

	SFS_EACH (file, &row->summary->meta.effects.files) {
		char *place = sfs_place_now(row, *file);

		SFS_EACH (path, paths)
			has = has || is_meant(place, *path);
		free(place);
	}
	return has;
}

void sfs_mark_changers(struct sfs_map *out, const struct sfs_rows *rows,
		       const struct sfs_strings *paths)
{
	SFS_EACH (row, rows) {
		if (paths->count && has_changed(row, paths)) {
			struct sfs_row root = climb(out, row);

			sfs_row_release(&root);
		}
	}
}

/* A fork need not name its parent, but it goes on after the parent has ended. */
bool sfs_is_earlier_holder(const struct sfs_meta *a, const struct sfs_meta *b)
{
	const bool is_fork[] = { a->parent && !a->subagent, b->parent && !b->subagent };

	if (sfs_same(b->parent, a->id) || sfs_same(a->parent, b->id))
		return sfs_same(b->parent, a->id);
	if (is_fork[0] != is_fork[1])
		return is_fork[1];
	if (a->created != b->created)
		return a->created < b->created;
	return a->updated != b->updated ? a->updated < b->updated : strcmp(a->id, b->id) < 0;
}
