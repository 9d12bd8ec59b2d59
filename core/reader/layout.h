/*
 * Where an agent has its sessions, as its descriptor declares it. Finding its directory and
 * scanning it both follow from this. scan.h says what a pattern is.
 */
#ifndef SFS_READER_LAYOUT_H
#define SFS_READER_LAYOUT_H

#include "core/reader/scan.h"

/* One directory: what configured() gives, or else `below` in $variable, or else in `usual`. */
struct sfs_usual_dir {
	const char *variable, *usual, *below;
	char *(*configured)(void); /* reads the agent's settings; the caller frees the result */
};

/*
 * One kind of main file. The other paths start from that file's directory, and `%` in them is its
 * name without the last ending. Those of side files may end in a pattern.
 */
struct sfs_session_files {
	const char *pattern;
	const char *side_files[5];
	const char *unless; /* something whose presence means that the file is no session */
};

struct sfs_layout {
	struct sfs_usual_dir dirs[4];
	const char
		*in_editors; /* one more in the User folder of VS Code and of each of its forks */

	/*
	 * If the agent has one file at the top of each project: its name. Each root, and each of
	 * `dirs`, is then a project and not the agent's own. A scan looks at that name alone.
	 */
	const char *project_file;

	/* Patterns. A directory is the agent's if something in it matches one. */
	const char *markers[SFS_PATTERNS_MAX];
	const char *inner; /* a pattern for the names of directories that only look like it */

	struct sfs_session_files sessions[SFS_PATTERNS_MAX];
	const char *shunned; /* as in struct sfs_scan */

	/* A pattern for the only directories in which a write matters, if the others have busy
	 * files. */
	const char *written_in;

	/*
	 * For an agent that replaces its files many times a second: a pattern for the names that
	 * come and go as it does. Those call for no scan, and neither does a change to a file that
	 * a session is known to have, so `amend` must not depend on what such a file holds.
	 */
	const char *transient;

	/*
	 * For the odd case: changes what the patterns found. It runs on every change to a directory
	 * that the scan lists, so it opens no transcript.
	 */
	void (*amend)(struct sfs_scan *scan);
};

/* An absolute path, or NULL if nothing names one. The caller frees it. */
char *sfs_usual_dir_path(const struct sfs_usual_dir *usual_dir);

/* Adds the path of each usual directory, existing or not. */
void sfs_layout_dirs(struct sfs_strings *out, const struct sfs_layout *layout);

bool sfs_layout_fits(const struct sfs_layout *layout, const struct sfs_files *files,
		     const char *dir);

/* `given` made absolute, or what the user meant if it is a level off. The caller frees it. */
char *sfs_layout_locate(const struct sfs_layout *layout, const char *given);

/* Adds the sessions under `scan->root`, which may be a zip or lie inside one. */
void sfs_layout_scan(const struct sfs_layout *layout, struct sfs_scan *scan);

/* The name in `path` without its last ending. The caller frees it. */
char *sfs_path_stem(const char *path);

/* The path that `side_file`, written as in sfs_session_files, has for the main file `path`. The
 * caller frees it. */
char *sfs_path_beside(const char *path, const char *side_file);

#endif
