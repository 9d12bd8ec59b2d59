#ifndef SFS_BASE_PARALLEL_H
#define SFS_BASE_PARALLEL_H

#include <stddef.h>

/* Calls `job` for each index below `count`, in rising order, on all cores, and waits for all. */
void sfs_parallel(size_t count, void (*job)(void *context, size_t index), void *context);

#endif
