/* One position of a session, to be resumed or written as a new session of an agent's. */
#ifndef SFS_ACTIONS_OUTGOING_H
#define SFS_ACTIONS_OUTGOING_H

#include "core/catalog/catalog.h"
#include "core/views/document.h"

/* A position as it was when opened. Empty when zeroed. It owns all but the first two fields. */
struct sfs_outgoing {
	struct sfs_card *card;
	const char *position;
	struct sfs_state *state;
	const struct sfs_node *tip;
	struct sfs_source source; /* the agent's file; zeroed if there is none */
	char *agents_cwd;	  /* as that file has it, whatever the user has set; or NULL */
	struct sfs_messages messages;
	struct sfs_export export; /* afterwards, it has the path written and the warnings */
	bool has_loaded;	  /* so a second attempt means that `state` was damaged */
};

/* Release `out` whatever this returns. */
int sfs_outgoing_open(struct sfs_outgoing *out, struct sfs_card *card, const char *position);
void sfs_outgoing_release(struct sfs_outgoing *outgoing);

/* `outgoing` borrows `root` and `cwd`. */
int sfs_outgoing_to_agent(struct sfs_outgoing *outgoing, const struct sfs_agent *agent,
			  const char *root, const char *cwd);

/*
 * Where an agent that is started in `cwd` looks for sessions by itself; and the directory that the
 * user has named for it, or else that usual one. The caller frees them.
 */
char *sfs_usual_root(const struct sfs_agent *agent, const char *cwd);
char *sfs_chosen_root(struct sfs_catalog *catalog, const struct sfs_agent *agent, const char *cwd);

/* -ENOENT unless `cwd`, the value of --cwd, is NULL or a directory. */
int sfs_check_cwd(const char *cwd);

#endif
