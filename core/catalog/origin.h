#ifndef SFS_CATALOG_ORIGIN_H
#define SFS_CATALOG_ORIGIN_H

#include "core/catalog/catalog.h"
#include "core/views/excerpt.h"

/* For taking excerpts of the path to `tip` in `state`, which is the card's. Hold no card locked. */
struct sfs_origin sfs_card_origin(struct sfs_card *card, const struct sfs_state *state,
				  const struct sfs_node *tip);

#endif
