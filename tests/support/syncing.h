/* Stores that sync through the directory `remote` of the test's. */
#ifndef SFS_TESTS_SYNCING_H
#define SFS_TESTS_SYNCING_H

#include "core/sync/sync.h"
#include "tests/support/world.h"

/* Gives the error. The catalog then looks at the store again, as a mount's would. */
int try_sync(struct sfs_sync_report *out, struct world *world);
struct sfs_sync_report sync_store(struct world *world); /* asserts that all went well */
const char *sync_warnings(void);			/* of the last one; kept */

/* Syncs the first, the second, and the first again. */
void sync_pair(struct world *a, struct world *b);

/* All that two stores must agree on once they have synced; kept. */
const char *whole_tree(struct world *world);

const char *id_of(struct world *world, const char *session_dir); /* kept */

#endif
