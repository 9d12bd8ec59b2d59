/* by-agent/, by-project/ and by-tag/. */
#include "fs/tree/types.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/catalog/projects.h"

enum grouping {
	BY_AGENT,
	BY_PROJECT,
	BY_TAG,
	GROUPINGS
};

struct group {
	char *name;
	struct sfs_strings members;
	struct sfs_map cards; /* by name */
};

/* Worked out for the whole catalog at once, and reused until its shape changes. */
struct sfs_groups {
	uint64_t shape;
	struct sfs_map by_name[GROUPINGS];
};

void sfs_groups_free(struct sfs_groups *groups)
{
	for (size_t i = 0; groups && i < GROUPINGS; i++) {
		SFS_MAP_EACH (slot, &groups->by_name[i]) {
			struct group *group = slot->pointer;

			sfs_strings_release(&group->members);
			sfs_map_release(&group->cards);
			free(group->name);
			free(group);
		}
		sfs_map_release(&groups->by_name[i]);
	}
	free(groups);
}

static void join(struct sfs_map *groups, const char *label, const struct sfs_row *row)
{
	if (!label)
		return;

	char *name = sfs_path_safe_name(sfs_str(label));
	struct sfs_map_slot *slot = sfs_map_insert(groups, sfs_key(name));
	struct group *group = slot->pointer ? slot->pointer : sfs_alloc(sizeof(*group));

	slot->pointer = group;
	free(group->name);
	group->name = name;
	if (!sfs_map_get(&group->cards, sfs_key(row->name)))
		sfs_strings_add(&group->members, row->name);
	sfs_map_put(&group->cards, sfs_key(row->name), row->card);
}

static struct sfs_groups *find_groups(struct sfs_catalog *catalog, uint64_t shape)
{
	struct sfs_groups *groups = sfs_alloc(sizeof(*groups));
	struct sfs_projects projects = { 0 };
	struct sfs_rows rows = { 0 };

	groups->shape = shape;
	sfs_catalog_rows(&rows, catalog);
	sfs_projects_find(&projects, &rows);
	SFS_EACH (row, &rows) {
		const struct sfs_meta *meta = &row->summary->meta;

		if (row->collection == SFS_ALL) {
			join(&groups->by_name[BY_AGENT], meta->agent, row);
			join(&groups->by_name[BY_PROJECT], sfs_project_name(&projects, meta->cwd),
			     row);
		}
		for (size_t i = 0; row->collection != SFS_TRASH && i < meta->tags.count; i++)
			join(&groups->by_name[BY_TAG], meta->tags.items[i], row);
	}
	sfs_map_release_owned(&projects.names);
	sfs_rows_release(&rows);
	return groups;
}

/* Returns with the tree's lock held. */
static const struct sfs_map *lock_groups(const struct sfs_file *top)
{
	struct sfs_tree *tree = top->tree;
	const uint64_t shape = sfs_catalog_shape(tree->catalog);

	pthread_mutex_lock(&tree->lock);
	if (!tree->groups || tree->groups->shape < shape) {
		sfs_groups_free(tree->groups);
		tree->groups = find_groups(tree->catalog, shape);
	}
	return &tree->groups->by_name[top->type->detail];
}

static int lookup_member(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	const struct group *group = sfs_map_get(lock_groups(dir->parent), sfs_key(dir->name));
	struct sfs_card *card = group ? sfs_map_get(&group->cards, sfs_key(name)) : NULL;

	pthread_mutex_unlock(&dir->tree->lock);
	return sfs_link_to_session(out, dir, name, card, NULL);
}

static int list_members(struct sfs_listing *out, struct sfs_file *dir)
{
	const struct group *group = sfs_map_get(lock_groups(dir->parent), sfs_key(dir->name));

	if (group)
		SFS_EACH (name, &group->members)
			sfs_listing_add(out, dir, S_IFLNK, *name, *name);
	pthread_mutex_unlock(&dir->tree->lock);
	return 0;
}

static const struct sfs_file_type group_type = { .kind = S_IFDIR,
						 .lookup = lookup_member,
						 .list = list_members };

static int lookup_group(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	if (sfs_map_get(lock_groups(dir), sfs_key(name)))
		*out = sfs_file_new(dir, &group_type, name, name);
	pthread_mutex_unlock(&dir->tree->lock);
	return *out ? 0 : -ENOENT;
}

static int list_groups(struct sfs_listing *out, struct sfs_file *dir)
{
	const struct sfs_map *groups = lock_groups(dir);

	SFS_MAP_EACH (slot, groups) {
		const struct group *group = slot->pointer;

		sfs_listing_add(out, dir, S_IFDIR, group->name, group->name);
	}
	pthread_mutex_unlock(&dir->tree->lock);
	return 0;
}

#define GROUPING(grouping) .lookup = lookup_group, .list = list_groups, .detail = (grouping)

const struct sfs_file_type sfs_by_agent_type = { "by-agent", S_IFDIR, GROUPING(BY_AGENT) };
const struct sfs_file_type sfs_by_project_type = { "by-project", S_IFDIR, GROUPING(BY_PROJECT) };
const struct sfs_file_type sfs_by_tag_type = { "by-tag", S_IFDIR, GROUPING(BY_TAG) };
