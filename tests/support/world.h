/*
 * A catalog and a tree over the test's directory, driven without FUSE. Text that is returned is
 * kept.
 */
#ifndef SFS_TESTS_WORLD_H
#define SFS_TESTS_WORLD_H

#include "fs/tree/draft.h"
#include "tests/support/support.h"

struct world {
	struct sfs_config config;
	struct sfs_catalog *catalog;
	struct sfs_tree *tree;
};

/* `store` is relative to the test's directory. Agents' directories are discovered there. */
void world_open(struct world *world, const char *store);
void world_close(struct world *world);
void world_reopen(struct world *world);

/* As the shell would, on a path of the tree. Each returns 0 or the error. */
int do_mkdir(struct world *world, const char *path);
int do_rmdir(struct world *world, const char *path);
int do_rename(struct world *world, const char *from, const char *to);
int do_switch(struct world *world, const char *session_dir, const char *branch);
int do_append(struct world *world, const char *path, const char *text);
int do_save(struct world *world, const char *path, const char *text);

bool exists(struct world *world, const char *path);
const char *cat(struct world *world, const char *path);	  /* also checks the size that stat gives */
const char *names(struct world *world, const char *path); /* sorted, joined by spaces */
const char *said(struct world *world, const char *position); /* the contents, joined by | */

/* `text` with the first `old` replaced, which must be there. */
const char *replaced(const char *text, const char *old, const char *new);

#define path_of(...) keep(sfs_sprintf(__VA_ARGS__))

#endif
