/* Importing a web service's data export: each conversation in it becomes a kept session. */
#ifndef SFS_ACTIONS_IMPORT_DOWNLOAD_H
#define SFS_ACTIONS_IMPORT_DOWNLOAD_H

#include "core/catalog/catalog.h"

/* Empty when zeroed. */
struct sfs_download_import {
	struct sfs_cards changed; /* new sessions, and those that have gained something */
	size_t unchanged;
	struct sfs_problems problems;
	bool is_incomplete; /* one of those cost a conversation or more */
};

/*
 * Whether `path` is for sfs_import_download(): a directory, a zip, or a list of conversations.
 * `format` is as for sfs_import().
 */
bool sfs_is_download(const char *path, const char *format);

/* Fails only if there is nothing to import. Release `out` in any case. */
int sfs_import_download(struct sfs_download_import *out, struct sfs_catalog *catalog,
			const char *path, const char *format);
void sfs_download_import_release(struct sfs_download_import *import);

#endif
