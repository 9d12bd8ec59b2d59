/* From a PATH as a user types it to a file of the tree. */
#ifndef SFS_TREE_TYPED_H
#define SFS_TREE_TYPED_H

#include "fs/tree/tree.h"

/*
 * Finds a path of the tree, a real one inside a mount, or one that starts with a session's name,
 * id, id prefix or `last`. The caller drops the file. A path into a stopped mount hangs.
 */
int sfs_tree_find(struct sfs_file **out, struct sfs_tree *tree, const char *path);

/*
 * The mount point of the mount that a real, existing path lies in, or NULL. If there is one and
 * `inside` is not NULL, that gets the rest of the path. The caller frees both.
 */
char *sfs_mount_holding(char **inside, const char *path);

#endif
