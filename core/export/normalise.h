/* Private to core/export. */
#ifndef SFS_EXPORT_NORMALISE_H
#define SFS_EXPORT_NORMALISE_H

#include "core/export/export.h"

/* Brings `export->messages` to the shape that export.h promises, and warns of what that took. */
void sfs_export_normalise(struct sfs_export *export);

#endif
