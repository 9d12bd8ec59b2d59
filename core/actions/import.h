/* Making a session of a file in any format that sesfs writes, whatever the file is called. */
#ifndef SFS_ACTIONS_IMPORT_H
#define SFS_ACTIONS_IMPORT_H

#include "core/catalog/catalog.h"

/* Empty when zeroed. The holder releases `problems`. */
struct sfs_import {
	struct sfs_card *card;
	bool has_added;		      /* else the session had it all */
	struct sfs_problems problems; /* damaged records of an agent's file, which became gaps */
};

/* `path` is absolute, and `bytes` its content. */
int sfs_import(struct sfs_import *out, struct sfs_catalog *catalog, const char *path,
	       struct sfs_str bytes);

#endif
