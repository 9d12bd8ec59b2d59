#include "core/catalog/projects.h"

#include "core/base/path.h"

enum {
	PARTS_MAX = 12
};

static bool is_separator(char c)
{
	return c == '/' || c == '\\';
}

static struct sfs_str without_end(const char *cwd)
{
	struct sfs_str dir = sfs_str(cwd);

	while (dir.len > 1 && is_separator(dir.data[dir.len - 1]))
		dir.len--;
	return dir;
}

/* The last `parts` of `cwd`, joined by dashes. */
static char *name_from(const char *cwd, unsigned parts)
{
	const struct sfs_str dir = without_end(cwd);
	char *copy = sfs_strndup(dir.data, dir.len);
	size_t start = dir.len;

	for (; start; start--) {
		if (!is_separator(copy[start - 1]))
			continue;
		if (!--parts || start == 1)
			break;
		copy[start - 1] = '-';
	}

	char *name = sfs_path_safe_name(copy[start] ? sfs_str(copy + start) : SFS_STR("root"));

	free(copy);
	return name;
}

void sfs_projects_find(struct sfs_projects *out, const struct sfs_rows *rows)
{
	SFS_ARRAY(const char *) unnamed = { 0 };
	struct sfs_map taken = { 0 };

	SFS_EACH (row, rows) {
		const char *cwd = row->summary->meta.cwd;
		const size_t known = out->names.count;

		if (cwd && row->collection != SFS_TRASH)
			sfs_map_insert(&out->names, sfs_hash(0, without_end(cwd)));
		if (out->names.count > known)
			SFS_PUSH(&unnamed, cwd);
	}
	for (unsigned parts = 1; unnamed.count; parts++) {
		struct sfs_strings names = { 0 };
		size_t left = 0;

		SFS_EACH (cwd, &unnamed) {
			sfs_strings_adopt(&names, name_from(*cwd, parts));
			sfs_map_mark(&taken, sfs_key(names.items[names.count - 1]));
		}
		for (size_t i = 0; i < names.count; i++) {
			const uint64_t key = sfs_hash(0, without_end(unnamed.items[i]));

			if (sfs_map_insert(&taken, sfs_key(names.items[i]))->number == 1)
				sfs_map_put(&out->names, key, sfs_strdup(names.items[i]));
			else if (parts == PARTS_MAX)
				sfs_map_put(
					&out->names, key,
					sfs_sprintf("%s-%s", names.items[i], sfs_hex(key, 6).text));
			else
				unnamed.items[left++] = unnamed.items[i];
		}
		unnamed.count = left;
		SFS_MAP_EACH (slot, &taken)
			slot->number = slot->number == 1;
		sfs_strings_release(&names);
	}
	sfs_map_release(&taken);
	free(unnamed.items);
}

const char *sfs_project_name(const struct sfs_projects *projects, const char *cwd)
{
	return cwd ? sfs_map_get(&projects->names, sfs_hash(0, without_end(cwd))) : NULL;
}
