/*
 * Exchanges journals, attachments and kept copies through a git remote. docs/sync.md has the
 * layout.
 *
 * 1. Everything merges by union, so a sync only adds to either side, tombstones aside.
 * 2. Files are on disk before the lines that name them, and what the store remembers of a remote is
 *    written last. So a sync can be cut off anywhere, and STORE/sync/ deleted at any time.
 * 3. The remote's one ref moves by compare-and-swap; the loser of a race starts again.
 * 4. What arrives is untrusted: a name is matched against the few forms there are, never tamed.
 */
#ifndef SFS_SYNC_SYNC_H
#define SFS_SYNC_SYNC_H

#include "core/catalog/catalog.h"
#include "core/git/remotes.h"

/* Any of the functions may be NULL. */
struct sfs_sync_options {
	const char *remote; /* from sfs_sync_address() */
	bool checkpoints;
	bool may_ask; /* git may ask for a password at the terminal */

	sfs_progress_fn progress; /* its context is the name of a stage */
	void (*warn)(const char *sentence);
	struct sfs_strings *sent; /* gains the ids of the sessions sent from; or NULL */
};

struct sfs_sync_traffic {
	size_t sessions, entries, files, checkpoints, purges;
	uint64_t bytes; /* of entries and files, before compression */
};

struct sfs_sync_report {
	struct sfs_sync_traffic received, sent;
	size_t failed;	/* sessions that could not be exchanged, each of which `warn` was told of */
	size_t secrets; /* different ones, in the sessions that sfs_keep_and_sync() sent from */
};

/* A remote without its password, to be shown. The caller frees it. */
char *sfs_sync_shown(const char *remote);

int sfs_sync(struct sfs_sync_report *out, const struct sfs_config *config,
	     const struct sfs_sync_options *options);

/*
 * Keeps what a mount would have kept by now, and does sfs_sync(). Both functions of `options` are
 * needed. `out->failed` also counts the sessions that could not be kept.
 */
int sfs_keep_and_sync(struct sfs_sync_report *out, const struct sfs_config *config,
		      const struct sfs_sync_options *options);

#endif
