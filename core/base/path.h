/* Paths as text. Whatever is returned without `const` is the caller's to free. */
#ifndef SFS_BASE_PATH_H
#define SFS_BASE_PATH_H

#include "core/base/buf.h"

char *sfs_path_join(const char *dir, const char *name);
char *sfs_path_parent(const char *path);
const char *sfs_path_name(const char *path); /* what follows the last slash */

/* Expands a leading `~`, and resolves `.` and `..` without touching the filesystem. */
char *sfs_path_absolute(const char *path);

/* Adds "/NAME" for each name in `path`, passing over `.` and taking one back for `..`. */
void sfs_path_add_parts(struct sfs_buf *out, struct sfs_str path);

/* What follows `dir` in `path`, "" for `dir` itself, or NULL if `path` lies elsewhere. */
const char *sfs_path_within(const char *path, const char *dir);

const char *sfs_env(const char *variable); /* NULL if unset or empty */
char *sfs_path_account_home(void);	   /* as the password file has it, whatever HOME says */
char *sfs_path_in_home(const char *relative);

/* `$variable/name`, or else `~/fallback/name`. */
char *sfs_path_in_xdg(const char *variable, const char *fallback, const char *name);

/*
 * Makes untrusted text fit to be one name in a directory: no slash or control character, no
 * leading dot, and no longer than SFS_NAME_MAX. Never empty.
 */
char *sfs_path_safe_name(struct sfs_str text);

#endif
