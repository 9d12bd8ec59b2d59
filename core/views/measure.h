#ifndef SFS_VIEWS_MEASURE_H
#define SFS_VIEWS_MEASURE_H

#include "core/message/item.h"

/*
 * Raise it with any change to what readers, views or the measure produce: the cache depends on it.
 */
enum {
	SFS_RENDER_VERSION = 3
};

/* The sfs_measure_fn of the product. */
void sfs_measure(struct sfs_item *item, const struct sfs_message *message);

#endif
