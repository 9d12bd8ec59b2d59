#ifndef SFS_VIEWS_MEASURE_H
#define SFS_VIEWS_MEASURE_H

#include "core/message/item.h"

/* The sfs_measure_fn that sesfs uses: sizes as Markdown and as JSON, tokens, and flags. */
void sfs_measure(struct sfs_item *item, const struct sfs_message *message);

#endif
