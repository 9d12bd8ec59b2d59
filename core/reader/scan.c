#include "core/reader/scan.h"

#include <dirent.h>
#include <errno.h>

#include "core/base/hash.h"
#include "core/base/mounts.h"
#include "core/base/path.h"

typedef bool (*visit_fn)(struct sfs_scan *scan, const struct sfs_scan_entry *entry);

struct sfs_source *sfs_scan_add(struct sfs_scan *scan, const char *path)
{
	const struct sfs_source source = { .agent = scan->agent,
					   .root = sfs_strdup(scan->root),
					   .path = sfs_strdup(path) };

	SFS_PUSH(&scan->found, source);
	return &scan->found.items[scan->found.count - 1];
}

void sfs_scan_watch(struct sfs_scan *scan, const char *dir)
{
	if (scan->watch)
		scan->watch(scan->watcher, dir);
}

bool sfs_scan_passes_over(struct sfs_scan *scan, const char *path)
{
	const bool is_inside = sfs_leads_into_mount(path);

	if (is_inside)
		sfs_problems_add(&scan->skipped, path, 0, "it leads into a sesfs mount");
	return is_inside;
}

bool sfs_is_special_file(const char *path)
{
	struct stat st;

	return !stat(path, &st) && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode) &&
	       !S_ISSOCK(st.st_mode);
}

static void walk(struct sfs_scan *scan, const char *path, visit_fn visit, unsigned depth)
{
	/* Watch first, or a file made between the listing and the watch would be missed. */
	sfs_scan_watch(scan, path);

	DIR *dir = opendir(path);

	if (!dir) {
		if (errno != ENOENT && errno != ENOTDIR)
			sfs_problems_add(&scan->skipped, path, 0, strerror(errno));
		return;
	}
	for (const struct dirent *found; (found = readdir(dir));) {
		if (sfs_same(found->d_name, ".") || sfs_same(found->d_name, ".."))
			continue;

		char *child = sfs_path_join(path, found->d_name);
		const bool unsure = found->d_type == DT_LNK || found->d_type == DT_UNKNOWN;

		if (unsure && sfs_scan_passes_over(scan, child)) {
			free(child);
			continue;
		}

		const struct sfs_scan_entry entry = {
			.path = child,
			.name = found->d_name,
			.is_dir = unsure ? sfs_is_dir(child) : found->d_type == DT_DIR,
			.depth = depth,
		};
		const bool is_file = unsure ? sfs_is_file(child) : found->d_type == DT_REG;

		if (entry.is_dir || is_file) {
			if (visit(scan, &entry) && entry.is_dir && depth < SFS_SCAN_DEPTH_MAX)
				walk(scan, child, visit, depth + 1);
		} else if (sfs_is_special_file(child)) {
			sfs_problems_add(&scan->skipped, child, 0, SFS_NOT_REGULAR);
		}
		free(child);
	}
	closedir(dir);
}

void sfs_scan_dir(struct sfs_scan *scan, const char *dir, visit_fn visit)
{
	if (!sfs_scan_passes_over(scan, dir))
		walk(scan, dir, visit, 0);
}

void sfs_scan_release(struct sfs_scan *scan)
{
	SFS_EACH (source, &scan->found)
		sfs_source_release(source);
	free(scan->found.items);
	scan->found = (struct sfs_sources){ 0 };
	sfs_problems_release(&scan->skipped);
	sfs_problems_release(&scan->damaged);
}

char *sfs_agent_path(const char *variable, const char *usual, const char *rest)
{
	char *rough = sfs_path_join(sfs_env(variable) ? sfs_env(variable) : usual, rest);
	char *path = sfs_path_absolute(rough);

	free(rough);
	return path;
}

static bool holds(const char *dir, const char *name, bool (*is_wanted)(const char *path))
{
	char *path = sfs_path_join(dir, name);
	const bool held = is_wanted(path);

	free(path);
	return held;
}

bool sfs_holds_dir(const char *dir, const char *name)
{
	return holds(dir, name, sfs_is_dir);
}

bool sfs_holds_file(const char *dir, const char *name)
{
	return holds(dir, name, sfs_is_file);
}

uint64_t sfs_source_stamp(const struct sfs_source *source)
{
	struct stat st;

	if (source->version)
		return source->version;
	if (stat(source->path, &st) < 0)
		return 0;

	const struct sfs_str entry = sfs_str(source->index_entry);
	uint64_t stamp = sfs_hash_stat(entry.len ? sfs_hash(0, entry) : 0, &st);

	SFS_EACH (path, &source->side_files)
		if (!stat(*path, &st))
			stamp = sfs_hash_stat(stamp, &st);
	return stamp;
}

void sfs_source_copy(struct sfs_source *out, const struct sfs_source *source)
{
	*out = (struct sfs_source){ .agent = source->agent,
				    .root = sfs_strdup(source->root),
				    .path = sfs_strdup(source->path),
				    .part = sfs_strdup(source->part),
				    .version = source->version,
				    .index_entry = sfs_strdup(source->index_entry) };
	sfs_strings_add_all(&out->side_files, &source->side_files);
}

void sfs_source_release(struct sfs_source *source)
{
	free(source->root);
	free(source->path);
	free(source->part);
	free(source->index_entry);
	sfs_strings_release(&source->side_files);
	*source = (struct sfs_source){ 0 };
}
