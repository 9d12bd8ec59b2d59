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

/* Adds the name of each format that a file can be imported from. */
void sfs_import_formats(struct sfs_strings *out);

/* `path` is absolute, and `bytes` its content. `format` is one of those, or NULL to guess. */
int sfs_import(struct sfs_import *out, struct sfs_catalog *catalog, const char *path,
	       struct sfs_str bytes, const char *format);

#endif
