#include "core/catalog/projects.h"

#include "core/base/path.h"
#include "core/catalog/repository.h"

enum {
	PARTS_MAX = 12,
	REPOSITORY_DEPTH_MIN = 3 /* anything less deep is a home directory or above */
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

char *sfs_project_short_name(const char *dir)
{
	return name_from(dir, 1);
}

static uint64_t key_of(const char *dir)
{
	return sfs_hash(0, without_end(dir));
}

/* Borrowed. The holder frees `items`. */
SFS_NAMED_ARRAY(dirs, const char *);

static void name_all(struct sfs_map *out, const struct dirs *dirs)
{
	struct dirs unnamed = { 0 };
	struct sfs_map taken = { 0 };

	SFS_EACH (dir, dirs) {
		if (!sfs_map_find(out, key_of(*dir)))
			SFS_PUSH(&unnamed, *dir);
		sfs_map_insert(out, key_of(*dir));
	}
	for (unsigned parts = 1; unnamed.count; parts++) {
		struct sfs_strings names = { 0 };
		size_t left = 0;

		SFS_EACH (cwd, &unnamed) {
			sfs_strings_adopt(&names, name_from(*cwd, parts));
			sfs_map_mark(&taken, sfs_key(names.items[names.count - 1]));
		}
		for (size_t i = 0; i < names.count; i++) {
			const uint64_t key = key_of(unnamed.items[i]);

			if (sfs_map_insert(&taken, sfs_key(names.items[i]))->number == 1)
				sfs_map_put(out, key, sfs_strdup(names.items[i]));
			else if (parts == PARTS_MAX)
				sfs_map_put(
					out, key,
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

/* Of two directories that are gone, both on a git branch, the inner was a part of the outer. */
static void join_subdirectories(struct sfs_projects *projects, const struct sfs_map *guessed)
{
	struct sfs_map tops = { 0 };

	SFS_MAP_EACH (slot, guessed)
		sfs_map_mark(&tops, key_of(sfs_map_get(&projects->dirs, slot->key)));
	SFS_MAP_EACH (slot, guessed) {
		char *dir = sfs_map_get(&projects->dirs, slot->key);
		unsigned depth = 0;

		for (char *slash = dir; (slash = strchr(slash, '/')); slash++) {
			if (depth++ >= REPOSITORY_DEPTH_MIN &&
			    sfs_map_find(
				    &tops,
				    sfs_hash(0, (struct sfs_str){ dir, (size_t)(slash - dir) }))) {
				*slash = '\0';
				break;
			}
		}
	}
	sfs_map_release(&tops);
}

static void find_dirs(struct sfs_projects *out, const struct sfs_rows *rows)
{
	struct sfs_map absent = { 0 };
	struct sfs_map guessed = { 0 };

	SFS_EACH (row, rows) {
		const struct sfs_meta *meta = &sfs_summary_plain(row->summary)->meta;
		const uint64_t key = key_of(meta->cwd);
		bool is_guess = false;

		if (!meta->cwd || row->collection == SFS_TRASH)
			continue;
		if (!sfs_map_find(&out->dirs, key)) {
			char *dir = sfs_repository_of(
				&is_guess, sfs_catalog_config(sfs_card_catalog(row->card)),
				meta->cwd);

			sfs_map_put(&out->dirs, key, dir);
		}
		if (is_guess)
			sfs_map_mark(&absent, key);
		if (meta->git_branch && !sfs_same(meta->git_branch, "HEAD") &&
		    sfs_map_find(&absent, key))
			sfs_map_mark(&guessed, key);
	}
	join_subdirectories(out, &guessed);
	sfs_map_release(&absent);
	sfs_map_release(&guessed);
}

static void add_masked_dir(struct sfs_projects *out, struct sfs_summary *summary)
{
	char *dir = sfs_strdup(sfs_project_dir(out->plain, sfs_summary_plain(summary)->meta.cwd));

	sfs_mask_string(&dir, summary->mask, NULL);
	sfs_map_put(&out->dirs, key_of(summary->meta.cwd), dir);
}

void sfs_projects_find(struct sfs_projects *out, const struct sfs_rows *rows)
{
	struct dirs cwds = { 0 };
	struct dirs dirs = { 0 };
	struct sfs_map met = { 0 };

	if (rows->count && rows->items[0].summary->plain)
		out->plain = sfs_alloc(sizeof(*out->plain));
	find_dirs(out->plain ? out->plain : out, rows);
	SFS_EACH (row, rows) {
		const char *cwd = row->summary->meta.cwd;

		if (!cwd || row->collection == SFS_TRASH || !sfs_map_mark(&met, key_of(cwd)))
			continue;
		if (out->plain)
			add_masked_dir(out, row->summary);
		SFS_PUSH(&cwds, cwd);
		SFS_PUSH(&dirs, sfs_project_dir(out, cwd));
	}
	name_all(&out->names, &dirs);
	name_all(&out->former_names, &cwds);
	sfs_map_release(&met);
	free(cwds.items);
	free(dirs.items);
}

void sfs_projects_release(struct sfs_projects *projects)
{
	if (projects->plain)
		sfs_projects_release(projects->plain);
	free(projects->plain);
	projects->plain = NULL;
	sfs_map_release_owned(&projects->dirs);
	sfs_map_release_owned(&projects->names);
	sfs_map_release_owned(&projects->former_names);
}

static const char *look_up(const struct sfs_map *table, const char *dir)
{
	return dir ? sfs_map_get(table, key_of(dir)) : NULL;
}

const char *sfs_project_dir(const struct sfs_projects *projects, const char *cwd)
{
	return look_up(&projects->dirs, cwd);
}

const char *sfs_project_name(const struct sfs_projects *projects, const char *cwd)
{
	return look_up(&projects->names, sfs_project_dir(projects, cwd));
}

const char *sfs_project_former_name(const struct sfs_projects *projects, const char *cwd)
{
	return look_up(&projects->former_names, cwd);
}

bool sfs_project_is(const struct sfs_projects *projects, const char *cwd, const char *wanted)
{
	const char *dir = sfs_project_dir(projects, cwd);
	const char *const names[] = {
		sfs_project_name(projects, cwd), sfs_project_former_name(projects, cwd), dir, cwd,
		dir ? sfs_path_name(dir) : NULL, cwd ? sfs_path_name(cwd) : NULL
	};

	for (size_t i = 0; i < SFS_COUNT(names); i++)
		if (names[i] && sfs_str_is_nocase(without_end(wanted), names[i]))
			return true;
	return false;
}
