/* What `export` and `resume` share. */
#ifndef SFS_CLI_EXPORT_H
#define SFS_CLI_EXPORT_H

#include "fs/cli/cli.h"

/* One position of a session, on its way out. Empty when zeroed. */
struct sfs_outgoing {
	struct sfs_card *card;
	char *position;
	struct sfs_state *state;
	const struct sfs_node *tip;
	struct sfs_source source; /* the agent's file; zeroed if there is none */
	struct sfs_messages messages;
	struct sfs_export export;
};

int sfs_outgoing_open(struct sfs_outgoing *out, struct sfs_card *card, const char *position);
int sfs_outgoing_find(struct sfs_outgoing *out, struct sfs_cli *cli, const char *path);

/* Writes it as a new session of an agent's, and prints the warnings. `cwd` may be NULL. */
int sfs_outgoing_export(struct sfs_outgoing *outgoing, const struct sfs_agent *agent,
			const char *root, const char *cwd);
void sfs_outgoing_release(struct sfs_outgoing *outgoing);

/* Where the agent looks by itself, when started in `cwd`. The caller frees it. */
char *sfs_usual_root(const struct sfs_agent *agent, const char *cwd);

/* The directory that the user has named for an agent, or else the usual. The caller frees it. */
char *sfs_chosen_root(struct sfs_cli *cli, const struct sfs_agent *agent, const char *cwd);

/* The directory of --cwd, which must exist, or NULL if it is not given. The caller frees it. */
int sfs_cli_cwd(char **out, const struct sfs_cli *cli);

#endif
