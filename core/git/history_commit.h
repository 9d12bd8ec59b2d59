/* Private to the history: one message as one commit, and the way back from a commit to a path. */
#ifndef SFS_GIT_HISTORY_COMMIT_H
#define SFS_GIT_HISTORY_COMMIT_H

#include "core/git/repo.h"
#include "core/session/graph.h"

/* A *turn*: one commit, with all that the next is built from. Zeroed, it is the empty path. */
struct sfs_turn {
	git_oid commit, parent, tree;
	git_oid prompt; /* the commit of the last prompt before it, or zero */
	sfs_time time;
	uint64_t path; /* a hash of every message up to it */
	uint32_t n;
};

/* A commit that sesfs did not make reads as the empty path, but for its `commit`. */
int sfs_turn_read(struct sfs_turn *out, struct sfs_repo *repo, const git_oid *commit);

/* Whether the path to `tip` starts with exactly the messages that `turn` holds. */
bool sfs_turn_leads_to(const struct sfs_turn *turn, const struct sfs_node *tip);

struct sfs_turn_writer {
	struct sfs_repo *repo;
	const char *session;
	const struct sfs_graph *graph;
	const atomic_bool *stop; /* may be NULL */
	bool unreadable;	 /* set when the failure was the session's, not the repository's */
};

/* Commits the messages between `*turn`, which leads to `tip`, and `tip`, and moves it there. */
int sfs_turn_advance(struct sfs_turn *turn, struct sfs_turn_writer *writer,
		     const struct sfs_node *tip);

#endif
