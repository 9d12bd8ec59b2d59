/*
 * Finding the sessions in an agent's directory, without reading them. A pattern is a relative path
 * whose names are matched by fnmatch(3), with the extended forms such as @(a|b). The name `**`
 * stands for any number of directories, and a pattern that ends in a slash matches a directory.
 */
#ifndef SFS_READER_SCAN_H
#define SFS_READER_SCAN_H

#include "core/message/problem.h"
#include "core/reader/source.h"

/* Set the first two fields, and the next two to be told of directories; zero the rest. */
struct sfs_scan {
	const struct sfs_agent *agent;
	const char *root;
	void (*watch)(void *watcher, const char *dir);
	void *watcher;

	struct sfs_files *files; /* held: what `root` is in */
	const char *shunned;	 /* a pattern for the names of directories not to enter, or NULL */
	struct sfs_sources found;
	struct sfs_problems skipped;
	struct sfs_problems damaged; /* files that are no one session's, for errors.log */
};

/* Adds a session. The result is valid until the next is added. */
SFS_NONNULL struct sfs_source *sfs_scan_add(struct sfs_scan *scan, const char *path);

/* Says that a change in `dir` calls for another scan. A walk does so by itself. */
void sfs_scan_watch(struct sfs_scan *scan, const char *dir);

/* Whether `path` leads into a mount, which is then noted. A walk asks by itself. */
bool sfs_scan_passes_over(struct sfs_scan *scan, const char *path);

void sfs_scan_release(struct sfs_scan *scan);

/* Whether `path` is a pipe or a device, which a library that opens it by name may wait on. */
bool sfs_is_special_file(const char *path);

#define SFS_NOT_REGULAR "not a regular file"

enum {
	SFS_PATTERNS_MAX = 8
};

struct sfs_walk {
	const char *patterns[SFS_PATTERNS_MAX];

	/* Is given each path that matches, in order, with the first pattern that it does. */
	void (*visit)(void *context, const char *path, size_t pattern);
	void *context;
};

/*
 * Lists `dir`, and only those directories below it that can hold a match. A pipe or a device that
 * matches is noted as skipped, with the cause SFS_NOT_REGULAR.
 */
void sfs_scan_walk(struct sfs_scan *scan, const char *dir, const struct sfs_walk *walk);

/* Each adds the paths in `dir` that match one pattern. The second is for use outside a scan. */
void sfs_scan_match(struct sfs_strings *out, struct sfs_scan *scan, const char *dir,
		    const char *pattern);
void sfs_files_match(struct sfs_strings *out, const struct sfs_files *files, const char *dir,
		     const char *pattern);

#endif
