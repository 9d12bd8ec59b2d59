#ifndef SFS_TREE_PARTS_H
#define SFS_TREE_PARTS_H

#include "fs/tree/tree.h"

/* The SPEC of a file that shows only a part of its position, for the caller to free; else NULL. */
char *sfs_file_spec(const struct sfs_file *file);

#endif
