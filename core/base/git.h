/* What every user of libgit2 needs first. */
#ifndef SFS_BASE_GIT_H
#define SFS_BASE_GIT_H

#include <git2.h>

#include "core/base/error.h"

/* Starts libgit2, once. That is slow, so call it only where git is needed. Safe from any thread. */
int sfs_git_start(void);

/* 0 for a libgit2 result that is no failure; else a negative errno, with "`what`: CAUSE". */
int sfs_git_check(int result, const char *what);

#endif
