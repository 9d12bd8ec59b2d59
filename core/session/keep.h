/*
 * Keeping a session, so that it stands without the agent. Its files are copied, as kept.h says.
 * One that shares a database, a repository or a file with others has its messages put in the
 * journal instead. A keeping bears the session's own time, so that it does not look like activity.
 */
#ifndef SFS_SESSION_KEEP_H
#define SFS_SESSION_KEEP_H

#include "core/session/change.h"

#define SFS_KEEP_WHAT "keep"

/* Brings the copy up to date. Does nothing if it is, or if there is no agent's file. */
int sfs_session_keep(struct sfs_session *session);

/*
 * The same, but it first reads this machine's copies through, and replaces a damaged one. It adds
 * the files at fault to `replaced`, which the caller must tell the user of: they are written off.
 * With NULL for `replaced`, it checks nothing.
 */
int sfs_session_keep_checked(struct sfs_problems *replaced, struct sfs_session *session);

static inline bool sfs_is_kept_as_files(const struct sfs_source *source)
{
	return !source->version && !source->part;
}

/* The register session/about, as the machine that saw the session latest wrote it; or NULL. */
json_object *sfs_kept_about(const struct sfs_ledger *ledger);

/* The manifest of the latest snapshot, or NULL. Valid until the journal is next read. */
const char *sfs_kept_manifest(const struct sfs_ledger *ledger);

/* Whether another machine took that snapshot, of a later state than the agent's file here has. */
bool sfs_kept_may_be_ahead(const struct sfs_session *session);

/* The last keeping of the agent's file or database here, or NULL. Valid as the manifest is. */
const struct sfs_keeping *sfs_last_own_keeping(const struct sfs_session *session);

/* Adds to `meta` what the register session/kept says. */
void sfs_kept_describe(struct sfs_meta *meta, const struct sfs_session *session);

/* The start of that register's value, for a session whose messages the journal holds. */
json_object *sfs_kept_totals(const struct sfs_meta *meta);

/* Copies the path of an agent ref into the journal, and notes its tip there as seen/KEY. */
void sfs_change_see(struct sfs_change *change, const struct sfs_ref *agent_ref);

#endif
