/* Shared by repo.c and repo_packs.c. */
#ifndef SFS_GIT_REPO_PRIVATE_H
#define SFS_GIT_REPO_PRIVATE_H

#include "core/git/repo.h"

/* Writes one pack and syncs it. `name` becomes the part of its file name after "pack-". */
int sfs_repo_write_pack(struct sfs_word *name, struct sfs_repo *repo,
			const struct sfs_oids *objects);

/* Removes each name that starts with `prefix` from the repository's directory `dir`. */
int sfs_repo_remove_files(const struct sfs_repo *repo, const char *dir, const char *prefix);

#endif
