/* A zip as a bundle of files. Each is inflated as it is read, and nothing is written. */
#ifndef SFS_READER_ZIP_H
#define SFS_READER_ZIP_H

#include "core/reader/files.h"

bool sfs_is_zip(const char *path); /* a regular file, named as one */

/* If `path` is a zip or lies inside one, gives its bundle for the caller to drop; else NULL. */
int sfs_zip_around(struct sfs_files **out, const char *path);

#endif
