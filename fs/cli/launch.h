/* Starting an agent. No shell is involved; only the printed form is for one. */
#ifndef SFS_CLI_LAUNCH_H
#define SFS_CLI_LAUNCH_H

#include "fs/cli/cli.h"

/* The absolute path of a program on PATH, or NULL. The caller frees it. */
char *sfs_find_program(const char *name);

/* Prints one line that makes a shell do what sfs_launch_exec() does. */
int sfs_launch_print(const struct sfs_launch *launch, const char *cwd);

/* Becomes `program`, in `cwd`. It returns only with an error. */
int sfs_launch_exec(struct sfs_launch *launch, const char *program, const char *cwd);

#endif
