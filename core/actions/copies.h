/* Finding the copies of a session's text that a purge cannot reach. */
#ifndef SFS_ACTIONS_COPIES_H
#define SFS_ACTIONS_COPIES_H

#include "core/catalog/catalog.h"

/* Empty when zeroed. The holder releases each list. */
struct sfs_copies {
	struct sfs_strings agents_files, forks, checkpoints, remotes;
};

/* Call it before the purge, which destroys what leads to them. A fork is a path of the tree. */
void sfs_find_copies(struct sfs_copies *out, struct sfs_catalog *catalog,
		     const struct sfs_strings *ids);

#endif
