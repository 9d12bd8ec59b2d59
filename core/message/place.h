/*
 * Where a call's file lies. A recorded path is untrusted text from any system, so nothing here
 * looks at the disk. The caller frees each result.
 */
#ifndef SFS_MESSAGE_PLACE_H
#define SFS_MESSAGE_PLACE_H

#include "core/base/str.h"

#define SFS_OUTSIDE "@root"

/* The path from "/", without `.` or `..`. C:\a becomes /C:/a. `cwd` may be NULL. */
char *sfs_place_of(const char *cwd, const char *path);

/*
 * What the tree and a patch call a place: its path from the place `top`, or else from SFS_OUTSIDE.
 * Git takes it, and each part of it is fit to be a name in a directory.
 */
char *sfs_place_name(const char *top, const char *place);

#endif
