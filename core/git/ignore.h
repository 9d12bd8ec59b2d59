/*
 * The rules of .gitignore files, as gitignore(5) gives them. libgit2's own matcher needs a
 * repository, and drops a "!name" that undoes a rule of another file.
 */
#ifndef SFS_GIT_IGNORE_H
#define SFS_GIT_IGNORE_H

#include "core/base/str.h"

struct sfs_ignore_rule {
	char *pattern;
	size_t base; /* bytes of a path that name the directory of the rule's file */
	bool is_negated, only_dirs, anchored;
};

/* Empty when zeroed. A later rule beats an earlier one. */
struct sfs_ignore {
	struct sfs_ignore_rule *items;
	size_t count, capacity;
	bool ignores_case;
};

/* Adds a file's rules. `base` is the length of its directory's path, final slash included. */
void sfs_ignore_add(struct sfs_ignore *rules, struct sfs_str bytes, size_t base);

/* Drops all but the first `count` rules, on leaving a directory. With 0, it releases everything. */
void sfs_ignore_truncate(struct sfs_ignore *rules, size_t count);

/*
 * Removes the rules that ignore all files or all directories in `dir`, whatever their names, and
 * adds their patterns to `dropped`. `dir` ends with a slash.
 */
void sfs_ignore_drop_catch_alls(struct sfs_ignore *rules, const char *dir,
				struct sfs_strings *dropped);

/*
 * `path` lies below the directory of each rule, or on the way there. Whether a parent is ignored is
 * not looked at.
 */
bool sfs_is_ignored(const struct sfs_ignore *rules, const char *path, bool is_dir);

#endif
