/* Choosing a session by its number in `sesfs list`. */
#ifndef SFS_CLI_PICKER_H
#define SFS_CLI_PICKER_H

#include "fs/cli/cli.h"

/* NULL if no session has that number. The catalog must be complete, as for the next. */
struct sfs_card *sfs_numbered_session(struct sfs_catalog *catalog, uint64_t number);

/* Shows the list and reads answers from the terminal. NULL if the user gives up. */
struct sfs_card *sfs_pick_session(struct sfs_catalog *catalog);

#endif
