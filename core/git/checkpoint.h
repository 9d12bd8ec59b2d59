/*
 * Checkpoints of working directories. They are not derived, so nothing but a purge removes one.
 *
 * All sessions share STORE/checkpoints.git, so a file is stored once. A checkpoint is a commit, the
 * ref refs/checkpoints/SESSION-ID/COMMIT holds it, and the journal's register checkpoint/MESSAGE-ID
 * names it. Such a ref never moves, so two stores merge by giving each other the refs they lack. A
 * journal may name a commit that has not arrived, and what has arrived is checked as it is used.
 */
#ifndef SFS_GIT_CHECKPOINT_H
#define SFS_GIT_CHECKPOINT_H

#include "core/catalog/catalog.h"
#include "core/git/capture.h"

#define SFS_CHECKPOINTS_NAME "checkpoints.git"
#define SFS_CHECKPOINT_REFS "refs/checkpoints/"

int sfs_checkpoints_open(struct sfs_repo **out, const char *store, enum sfs_repo_access access);

/* A *site*: a position of a session, with what checkpoints need to know of it. */
struct sfs_site {
	struct sfs_card *card;
	const struct sfs_config *config;
	char *dir;	/* the session's working directory, or NULL */
	sfs_id message; /* the last on the path, or 0 */

	/* The nearest checkpoint at or before that message. */
	git_oid commit; /* zero if there is none */
	sfs_time time;
};

/* This and all below lock the card themselves. Release `out` whatever is returned. */
int sfs_site_find(struct sfs_site *out, struct sfs_card *card, const char *position);
void sfs_site_release(struct sfs_site *site);

/* Fails, saying what to do, unless the session has a working directory. */
int sfs_site_check_dir(const struct sfs_site *site);

/* The tree of a checkpoint. -ENOENT if it has not been synced to this store. */
int sfs_checkpoint_tree(git_tree **out, struct sfs_repo *repo, const git_oid *commit);

/* Its notes, which the caller releases. Those of a checkpoint that is not here are empty. */
void sfs_checkpoint_notes(struct sfs_notes *out, struct sfs_repo *repo, const git_oid *commit);

/* Finds a checkpoint of the session by the start of its commit's id. */
int sfs_checkpoint_named(git_oid *out, struct sfs_repo *repo, const struct sfs_site *site,
			 const char *start);

/*
 * Makes `tree` a checkpoint, on disk when this returns. It becomes that of the site's message,
 * unless it is a *way back*, which a restore makes first: a restore must not change what a position
 * restores. The site's nearest checkpoint serves again if it has the same tree and notes.
 */
int sfs_checkpoint_save(git_oid *out, struct sfs_repo *repo, const struct sfs_site *site,
			const git_oid *tree, const struct sfs_notes *notes);

/* Records the working directory at `site`. The caller releases `capture`. */
int sfs_checkpoint_make(git_oid *out, struct sfs_capture *capture, const struct sfs_site *site);

/*
 * Adds a line for each checkpoint of another session that may hold text of the sessions `ids`,
 * since it holds agents' files or a sync remote. The first release saved those.
 */
int sfs_checkpoints_find_copies(struct sfs_strings *out, struct sfs_catalog *catalog,
				const struct sfs_strings *ids);

/* As sfs_history_remove(). */
int sfs_checkpoints_remove(const char *store, const struct sfs_strings *ids);

#endif
