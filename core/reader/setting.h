/* One value from an agent's TOML or YAML settings. */
#ifndef SFS_READER_SETTING_H
#define SFS_READER_SETTING_H

#include "core/base/str.h"

/*
 * Each gives the text of one setting, which the caller frees, or NULL if it is empty or absent or
 * the file at `path` cannot be read.
 */

/* A `key = value` on one line of `[table]`, or of the top level if `table` is NULL. */
char *sfs_toml_setting(const char *path, const char *table, const char *key);

/* `key` starts at the top level: "b" is never a nested key, and "a.b" is the `b` within `a`. */
char *sfs_yaml_setting(const char *path, const char *key);

/* The same in `text`, whose `data` is not NULL, for a file that is read through files.h. */
char *sfs_yaml_find(struct sfs_str text, const char *key);

#endif
