/*
 * An agent's conversation and a journal, either of which may be absent, as one tree.
 * Use a session from one thread at a time; the states that it gives out are safe anywhere.
 */
#ifndef SFS_SESSION_SESSION_H
#define SFS_SESSION_SESSION_H

#include "core/agents/agent.h"
#include "core/base/config.h"
#include "core/journal/ledger.h"
#include "core/session/state.h"

struct sfs_session {
	const struct sfs_config *config;
	char *id;
	char *attachments; /* the directory of the journal's */
	char *kept_dir;	   /* the directory of its kept copies */
	struct sfs_journal journal;
	struct sfs_ledger ledger;
	struct sfs_state *state; /* as of the last refresh */

	bool was_kept_by_write; /* a change has just made the first kept copy */

	/* Borrowed, or NULL. See sfs_session_follow(). */
	const struct sfs_conversation *conversation;
	const struct sfs_source *source;

	/* Borrowed, or NULL. See sfs_session_follow_parted(). */
	const struct sfs_conversation *parted;

	struct sfs_weave *weave;
};

struct sfs_session *sfs_session_new(const struct sfs_config *config, const char *id,
				    sfs_measure_fn measure);
void sfs_session_free(struct sfs_session *session);

/*
 * Says that the agent's side has changed: extended, replaced, or gone if `conversation` is NULL.
 * Its spool must have a file. Both are used until the next call. A kept copy has no `source`.
 */
void sfs_session_follow(struct sfs_session *session, const struct sfs_conversation *conversation,
			const struct sfs_source *source);

/* The same for the kept snapshots that are "parted": that conversation does not go on from them. */
void sfs_session_follow_parted(struct sfs_session *session, const struct sfs_conversation *parted);

/* Brings `state` up to date with the journal and the conversation. */
int sfs_session_refresh(struct sfs_session *session);

/* The same without looking at the file, for whoever has just read the journal. */
void sfs_session_restate(struct sfs_session *session);

#endif
