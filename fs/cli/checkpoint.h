/* What `checkpoint` and `restore` share. */
#ifndef SFS_CLI_CHECKPOINT_H
#define SFS_CLI_CHECKPOINT_H

#include "core/git/checkpoint.h"
#include "fs/cli/cli.h"

/*
 * Finds the position that the first operand names. The caller releases `out`, which comes zeroed.
 */
int sfs_cli_find_site(struct sfs_site *out, struct sfs_cli *cli);

#endif
