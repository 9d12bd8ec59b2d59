/* A zip as a bundle of files. Each is inflated as it is read, and nothing is written. */
#ifndef SFS_READER_ZIP_H
#define SFS_READER_ZIP_H

#include "core/reader/inflater.h"

/* The file named *.zip that `path` is, or lies inside; or NULL. The caller frees it. */
char *sfs_zip_path(const char *path);

/* Gives the bundle of that zip for the caller to drop, even after a failure; or NULL. */
int sfs_zip_around(struct sfs_files **out, const char *path);

/*
 * sfs_files_open() for a file that is read in ranges, each after the last. In a zip, the way to the
 * first starts at a waypoint, and is not gone from the member's start.
 */
int sfs_files_open_en_route(struct sfs_input *out, const struct sfs_files *files, const char *path,
			    const struct sfs_route *route);

#endif
