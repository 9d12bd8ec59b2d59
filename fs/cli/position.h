/* For commands that work on one position of a session. */
#ifndef SFS_CLI_POSITION_H
#define SFS_CLI_POSITION_H

#include "fs/cli/cli.h"

/* The position as it was when opened. No lock is held. */
struct sfs_cli_position {
	struct sfs_file *file;
	struct sfs_card *card;
	struct sfs_state *state;
	struct sfs_position at;
};

/* Call sfs_cli_position_close() whatever it returns. */
int sfs_cli_position_open(struct sfs_cli_position *out, struct sfs_cli *cli, const char *path);
void sfs_cli_position_close(struct sfs_cli_position *position);

/* Prints the path of a session, or of its branch if that is not NULL. */
int sfs_print_place(struct sfs_card *card, const char *branch);

#endif
