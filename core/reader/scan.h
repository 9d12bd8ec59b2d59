/* Finding the sessions in an agent's directory, without reading them. */
#ifndef SFS_READER_SCAN_H
#define SFS_READER_SCAN_H

#include "core/base/file.h"
#include "core/message/problem.h"

struct sfs_agent;

/* Where one session lies. Owns its fields. */
struct sfs_source {
	const struct sfs_agent *agent;
	char *root; /* the agent's directory */
	char *path; /* the main file, whose disappearance ends the session */
	char *part; /* which session, where `path` holds several; else NULL */
	struct sfs_strings
		side_files; /* other files that reading it looks at; they need not exist */

	/*
	 * For a session in a database or a repository: a value that changes when the session does.
	 * If it is 0, sesfs goes by the files' sizes and times.
	 */
	uint64_t version;

	/*
	 * What an index that sessions share says of this one, or NULL. The scan reads the index
	 * once for all, and only this much of it joins the stamp and is kept.
	 */
	char *index_entry;
};

struct sfs_sources {
	struct sfs_source *items;
	size_t count, capacity;
};

/* Set the first two fields, and the next two to be told of directories; zero the rest. */
struct sfs_scan {
	const struct sfs_agent *agent;
	const char *root;
	void (*watch)(void *watcher, const char *dir);
	void *watcher;

	void *notes; /* for the format's own use while it scans */
	struct sfs_sources found;
	struct sfs_problems skipped;
	struct sfs_problems damaged; /* files that are no one session's, for errors.log */
};

enum {
	SFS_SCAN_DEPTH_MAX = 8
};

/* Adds a session. The result is valid until the next is added. */
SFS_NONNULL struct sfs_source *sfs_scan_add(struct sfs_scan *scan, const char *path);

/* Says that a change in `dir` calls for another scan. sfs_scan_dir() does so by itself. */
void sfs_scan_watch(struct sfs_scan *scan, const char *dir);

/* Whether `path` leads into a mount, which is then noted. sfs_scan_dir() asks by itself. */
bool sfs_scan_passes_over(struct sfs_scan *scan, const char *path);

/* Whether `path` is a pipe or a device, which a library that opens it by name may wait on. */
bool sfs_is_special_file(const char *path);

#define SFS_NOT_REGULAR "not a regular file"

struct sfs_scan_entry {
	const char *path, *name;
	bool is_dir;
	unsigned depth; /* 0 in the directory that the walk began in */
};

/*
 * Calls `visit` for each file and directory in `dir`, and enters those for which it returns true.
 * A pipe or a device is noted as skipped, with the cause SFS_NOT_REGULAR.
 */
void sfs_scan_dir(struct sfs_scan *scan, const char *dir,
		  bool (*visit)(struct sfs_scan *scan, const struct sfs_scan_entry *entry));

void sfs_scan_release(struct sfs_scan *scan);

/*
 * `rest` within the directory that `variable` names, or else within `usual`. The caller frees it.
 */
char *sfs_agent_path(const char *variable, const char *usual, const char *rest);

/* Whether `dir` holds a directory, or a file, at the relative path `name`. */
bool sfs_holds_dir(const char *dir, const char *name);
bool sfs_holds_file(const char *dir, const char *name);

/* Changes whenever reading the source could give another result. 0 if it is gone. */
uint64_t sfs_source_stamp(const struct sfs_source *source);
void sfs_source_copy(struct sfs_source *out, const struct sfs_source *source);
void sfs_source_release(struct sfs_source *source);

#endif
