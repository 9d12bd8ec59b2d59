/*
 * STORE/sync/: what the store remembers of sync remotes. The file `remote` names the last one used.
 * For each, HASH.marks holds its address and its watermarks, and HASH.git is its *mirror*: a local
 * copy of a remote that only the user's git can reach. `config` is for libgit2.
 */
#ifndef SFS_GIT_REMOTES_H
#define SFS_GIT_REMOTES_H

#include "core/base/config.h"
#include "core/git/repo.h"

/* Outside refs/heads/, so that no checkout shows it and no rule for branches holds up a purge. */
#define SFS_SYNC_REF "refs/sesfs/store"

/* The remote that `given` means, or the last one used if that is NULL. The caller frees it. */
int sfs_sync_address(char **out, const struct sfs_config *config, const char *given);

/* Whether a sync with `remote` has ever been completed. */
bool sfs_sync_is_known(const struct sfs_config *config, const char *remote);

/* Adds every such remote, without its password. */
void sfs_sync_remotes(struct sfs_strings *out, const struct sfs_config *config);

/* A watermark says that a session was once the same on both sides. */
struct sfs_watermark {
	git_oid tree;	 /* the remote's, for the session */
	uint64_t stamp;	 /* of the journal and the folders beside it */
	uint64_t end;	 /* its lines up to here were those in `tree` */
	uint64_t anchor; /* a hash of its inode and of the bytes just before `end` */
};

/* `watermarks` is a map by session, which owns its values. */
struct sfs_watermark sfs_watermarks_get(const struct sfs_map *watermarks,
					const char *id); /* or a zeroed one */
void sfs_watermarks_set(struct sfs_map *watermarks, const char *id, struct sfs_watermark watermark);
void sfs_watermarks_load(struct sfs_map *out, const struct sfs_config *config, const char *remote);
int sfs_watermarks_save(const struct sfs_map *watermarks, const struct sfs_config *config,
			const char *remote, const char *shown);

/* Waits for any sync to end, and gives a descriptor to close. The next three need it. */
int sfs_sync_lock(const struct sfs_config *config);
int sfs_sync_remember(const struct sfs_config *config, const char *remote); /* as the last used */
char *sfs_mirror_path(const struct sfs_config *config, const char *remote);
int sfs_remove_mirrors(const struct sfs_config *config, const char *but); /* a path, or NULL */

/* Removes all mirrors, waiting for any sync to end. */
int sfs_sync_drop_mirrors(const struct sfs_config *config);

#endif
