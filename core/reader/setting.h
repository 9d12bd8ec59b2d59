/* One value from an agent's TOML or YAML settings, for finding its sessions. */
#ifndef SFS_READER_SETTING_H
#define SFS_READER_SETTING_H

/*
 * The text of a one-line `key = value` or `key: value` in the file at `path`, or NULL. `table` is a
 * TOML table, or NULL to take the key wherever it is. The caller frees it.
 */
char *sfs_setting_read(const char *path, const char *table, const char *key);

#endif
