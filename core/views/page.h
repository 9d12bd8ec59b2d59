#ifndef SFS_VIEWS_PAGE_H
#define SFS_VIEWS_PAGE_H

#include "core/views/excerpt.h"

/* Adds one HTML file that needs no script and no other file. The attachments must be loaded. */
void sfs_page_write(struct sfs_buf *out, struct sfs_excerpt *excerpt);

#endif
