/* A zip as a bundle of files. Each is inflated as it is read, and nothing is written. */
#ifndef SFS_READER_ZIP_H
#define SFS_READER_ZIP_H

#include "core/reader/files.h"

/* The file named *.zip that `path` is, or lies inside; or NULL. The caller frees it. */
char *sfs_zip_path(const char *path);

/* Gives the bundle of that zip for the caller to drop, even after a failure; or NULL. */
int sfs_zip_around(struct sfs_files **out, const char *path);

#endif
