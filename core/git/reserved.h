/*
 * The places that no checkpoint saves and no restore touches: the agents' files, sesfs's own, sync
 * remotes, and the symlinks that lead to those. A place need not exist.
 */
#ifndef SFS_GIT_RESERVED_H
#define SFS_GIT_RESERVED_H

#include "core/base/git.h"
#include "core/catalog/catalog.h"

#define SFS_REMOTE_CAUSE "it holds a sync remote"

struct sfs_place {
	char *path; /* with no symlink before its last name; NULL for a store in each project */
	char *cause;
	bool is_agents;		/* else it is sesfs's, or only a symlink */
	bool may_hold_projects; /* as an agent's directory does, beside its sessions */
};

/* Empty when zeroed. Owns the places. */
struct sfs_reserved {
	SFS_ARRAY(struct sfs_place *) places;
	struct sfs_map by_path, by_inode;
	struct sfs_map by_name; /* the stores that agents have in each project */
};

/*
 * Finds the catalog's sources, and each agent's usual places even if the catalog passes them over.
 * Those are looked into only if they hold `dir`, a real path or NULL. Of the sync remotes, it finds
 * those that the store has used and any around `dir`.
 */
void sfs_reserved_find(struct sfs_reserved *out, struct sfs_catalog *catalog, const char *dir);
void sfs_reserved_release(struct sfs_reserved *reserved);

/* Adds a sync remote found at `path` within the real path `dir`, on disk or in a checkpoint. */
void sfs_reserved_add_remote(struct sfs_reserved *reserved, const char *dir, const char *path);

/* Fails, saying why, if the real path `dir` is no place for a checkpoint. */
int sfs_reserved_check_dir(const struct sfs_reserved *reserved, const char *dir);

/* The place that is at `path` within the real path `dir`, or NULL. */
const struct sfs_place *sfs_reserved_at(const struct sfs_reserved *reserved, const char *dir,
					struct sfs_str path);

/* The place that this directory is, whatever path led to it, or NULL. */
const struct sfs_place *sfs_reserved_inode(const struct sfs_reserved *reserved,
					   const struct stat *st);

/* reserved_remotes.c */
bool sfs_is_sync_remote(const char *dir);

/* Whether `tree` has one at `dir`: "" or "sub/dir/". */
bool sfs_tree_has_sync_remote(const git_tree *tree, const char *dir);

#endif
