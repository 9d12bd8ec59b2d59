#include "core/reader/scan.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>

#include "core/base/mounts.h"
#include "core/base/path.h"

enum {
	DEPTH_MAX = 10 /* which also ends a loop of links */
};

struct sfs_source *sfs_scan_add(struct sfs_scan *scan, const char *path)
{
	const struct sfs_source source = { .agent = scan->agent,
					   .files = sfs_files_hold(scan->files),
					   .root = sfs_strdup(scan->root),
					   .path = sfs_strdup(path) };

	SFS_PUSH(&scan->found, source);
	return &scan->found.items[scan->found.count - 1];
}

void sfs_scan_watch(struct sfs_scan *scan, const char *dir)
{
	if (scan->watch && !scan->files)
		scan->watch(scan->watcher, dir);
}

bool sfs_scan_passes_over(struct sfs_scan *scan, const char *path)
{
	const bool is_inside = !scan->files && sfs_leads_into_mount(path);

	if (is_inside)
		sfs_problems_add(&scan->skipped, path, 0, "it leads into a sesfs mount");
	return is_inside;
}

void sfs_scan_release(struct sfs_scan *scan)
{
	SFS_EACH (source, &scan->found)
		sfs_source_release(source);
	free(scan->found.items);
	scan->found = (struct sfs_sources){ 0 };
	sfs_problems_release(&scan->skipped);
	sfs_problems_release(&scan->damaged);
	sfs_files_drop(scan->files);
	scan->files = NULL;
}

bool sfs_is_special_file(const char *path)
{
	struct stat st;

	return !stat(path, &st) && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode) &&
	       !S_ISSOCK(st.st_mode);
}

/* What is left of each pattern that the path so far agrees with. */
struct rests {
	struct rest {
		const char *text;
		size_t pattern;
	} items[2 * SFS_PATTERNS_MAX]; /* a `**` can both go on and end */
	size_t count;
};

static void add_rest(struct rests *rests, const char *text, size_t pattern)
{
	if (rests->count < SFS_COUNT(rests->items))
		rests->items[rests->count++] = (struct rest){ text, pattern };
}

/* What one name leaves of the patterns: those that it ends, and those that go on below it. */
struct outcome {
	struct rests as_file, as_dir, below;
};

static void take_name(struct outcome *out, struct rest rest, const char *name)
{
	char wanted[NAME_MAX + 1] = "";

	if (sfs_str_starts(sfs_str(rest.text), "**/")) {
		add_rest(&out->below, rest.text, rest.pattern);
		rest.text += strlen("**/");
	}

	const char *end = strchrnul(rest.text, '/');

	memcpy(wanted, rest.text, SFS_MIN((size_t)(end - rest.text), NAME_MAX));
	if (!fnmatch(wanted, name, FNM_EXTMATCH))
		add_rest(!*end	  ? &out->as_file
			 : end[1] ? &out->below
				  : &out->as_dir,
			 end + !!*end, rest.pattern);
}

/* DT_REG or DT_DIR, or else something that is not to be read. */
static unsigned char resolve(struct sfs_scan *scan, const char *path, unsigned char type)
{
	struct stat st;

	if (type != DT_LNK && type != DT_UNKNOWN)
		return type;
	return sfs_scan_passes_over(scan, path) || stat(path, &st) ? DT_UNKNOWN
								   : IFTODT(st.st_mode);
}

static void walk_dir(struct sfs_scan *scan, const struct sfs_walk *walk, const char *dir,
		     const struct rests *rests, unsigned depth);

static void walk_entry(struct sfs_scan *scan, const struct sfs_walk *walk, const char *dir,
		       const struct sfs_dir_entry *entry, const struct rests *rests, unsigned depth)
{
	struct outcome outcome;

	outcome.as_file.count = outcome.as_dir.count = outcome.below.count = 0;
	for (size_t i = 0; i < rests->count; i++)
		take_name(&outcome, rests->items[i], entry->name);
	if (!outcome.as_file.count && !outcome.as_dir.count && !outcome.below.count)
		return;

	char *path = sfs_path_join(dir, entry->name);
	const unsigned char type = resolve(scan, path, entry->type);
	const struct rests *ended = type == DT_DIR ? &outcome.as_dir : &outcome.as_file;

	if (ended->count && (type == DT_DIR || type == DT_REG))
		walk->visit(walk->context, path, ended->items[0].pattern);
	else if (ended->count && type != DT_UNKNOWN && type != DT_SOCK)
		sfs_problems_add(&scan->skipped, path, 0, SFS_NOT_REGULAR);
	if (type == DT_DIR && outcome.below.count && depth < DEPTH_MAX &&
	    !(scan->shunned && !fnmatch(scan->shunned, entry->name, FNM_EXTMATCH)))
		walk_dir(scan, walk, path, &outcome.below, depth + 1);
	free(path);
}

static void walk_dir(struct sfs_scan *scan, const struct sfs_walk *walk, const char *dir,
		     const struct rests *rests, unsigned depth)
{
	struct sfs_dir_entries entries = { 0 };

	/* Watch first, or a file made between the listing and the watch would be missed. */
	sfs_scan_watch(scan, dir);

	const int err = sfs_files_list(&entries, scan->files, dir);

	if (err && err != -ENOENT && err != -ENOTDIR)
		sfs_problems_add(&scan->skipped, dir, 0, strerror(-err));
	SFS_EACH (entry, &entries) {
		walk_entry(scan, walk, dir, entry, rests, depth);
		free(entry->name);
	}
	free(entries.items);
}

void sfs_scan_walk(struct sfs_scan *scan, const char *dir, const struct sfs_walk *walk)
{
	struct rests rests = { 0 };

	for (size_t i = 0; i < SFS_PATTERNS_MAX && walk->patterns[i]; i++)
		add_rest(&rests, walk->patterns[i], i);
	if (!sfs_scan_passes_over(scan, dir))
		walk_dir(scan, walk, dir, &rests, 0);
}

static void add_match(void *paths, const char *path, SFS_UNUSED size_t pattern)
{
	sfs_strings_add(paths, path);
}

void sfs_scan_match(struct sfs_strings *out, struct sfs_scan *scan, const char *dir,
		    const char *pattern)
{
	sfs_scan_walk(scan, dir, &(struct sfs_walk){ { pattern }, add_match, out });
}

void sfs_files_match(struct sfs_strings *out, const struct sfs_files *files, const char *dir,
		     const char *pattern)
{
	struct sfs_scan scan = { .files = (struct sfs_files *)files };

	sfs_scan_match(out, &scan, dir, pattern);
	sfs_problems_release(&scan.skipped);
}
