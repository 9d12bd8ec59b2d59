/* The user's own repositories, which sesfs only ever reads. */
#ifndef SFS_GIT_WORKDIR_H
#define SFS_GIT_WORKDIR_H

#include "core/message/meta.h"

/* Sets `git_branch` and `git_commit` if `meta->cwd` is in a repository. */
void sfs_describe_workdir(struct sfs_meta *meta);

#endif
