/* A session at one moment. It never changes, so it is safe from any thread while it is held. */
#ifndef SFS_SESSION_STATE_H
#define SFS_SESSION_STATE_H

#include "core/message/meta.h"
#include "core/session/graph.h"

#define SFS_MAIN "main"
#define SFS_OWN_AGENT "sesfs"

/* A ref is a branch or a bookmark: a name for the path from the first message to `tip`. */
struct sfs_ref {
	char *key; /* stays when it is renamed */
	char *name;
	char *from; /* the key of the branch it came from, or NULL */
	char *via;  /* for an edit-N: the file whose save made it, if a later save may reuse it */
	char *note;
	const struct sfs_node *tip;
	sfs_time moved, noted; /* when `tip`, and when `note`, last changed */
	uint64_t clock;	       /* the journal's, when it was made */
	bool is_bookmark;
	bool is_agents; /* the agent's own: only a change to its file moves it */
};

SFS_NAMED_ARRAY(sfs_refs, struct sfs_ref);

struct sfs_state {
	atomic_uint owners;
	struct sfs_graph *graph;
	struct sfs_meta meta;
	struct sfs_refs refs;		 /* main first, then in order of making */
	struct sfs_ref_table *ref_table; /* held; it owns the text of `refs` */
	size_t logged;			 /* the lines of the ledger's log that `refs` reflect */
	bool has_survivors; /* refs for messages that a sync or a keeping left on no other */
	const struct sfs_ref *current;
	sfs_time switched, changed; /* when `current`, and when anything, last changed */
	sfs_time made;		    /* when this process learned of it */

	/* Both are held by a masked state (masked.h), and NULL in any other. */
	struct sfs_state *plain;
	struct sfs_mask *mask;
};

/* For what must work on the true text. What comes of it has to be masked before it is shown. */
static inline const struct sfs_state *sfs_state_plain(const struct sfs_state *state)
{
	return state->plain ? state->plain : state;
}

struct sfs_state *sfs_state_hold(struct sfs_state *state);
void sfs_state_drop(struct sfs_state *state); /* accepts NULL */

const struct sfs_ref *sfs_state_ref(const struct sfs_state *state, const char *key);
const struct sfs_ref *sfs_state_named(const struct sfs_state *state, struct sfs_str name);

/* Whether `node` is on some branch other than `but`, which may be NULL. */
bool sfs_state_has_on_branch(const struct sfs_state *state, const struct sfs_node *node,
			     const struct sfs_ref *but);

/*
 * A position is named by a string: SFS_HEAD for whichever branch is current, a ref's key, or "@"
 * and the id of a node.
 */
#define SFS_HEAD ""

struct sfs_position {
	const struct sfs_ref *ref; /* NULL for "@" */
	const struct sfs_node *tip;
	sfs_time moved;
};

/* -ENOENT if it is gone. */
int sfs_state_position(struct sfs_position *out, const struct sfs_state *state,
		       const char *position);

/* What a user means by a number on the path to `tip` (0 is its start), an id, or a ref's name. */
int sfs_state_resolve(const struct sfs_node **out, const struct sfs_state *state,
		      const struct sfs_node *tip, struct sfs_str text);

/* -EINVAL, with the reason, unless `name` may be given to a branch or a bookmark. */
int sfs_check_ref_name(const char *name);

/* The same for any name in the tree, which may be all digits or begin with @. */
int sfs_check_name(const char *name);

/* Whether commands take `word` for the most recently active session. */
bool sfs_means_newest(const char *word);

/* sfs_check_name() for a name that a session is about to be given, which is no such word. */
int sfs_check_new_session_name(const char *name);

void sfs_ref_release(struct sfs_ref *ref);
void sfs_refs_release(struct sfs_refs *refs);

#endif
