#ifndef SFS_BASE_BASE64_H
#define SFS_BASE_BASE64_H

#include "core/base/buf.h"

void sfs_base64_encode(struct sfs_buf *out, struct sfs_str data);

/* Takes the standard and the URL alphabet, with or without padding and line breaks. */
bool sfs_base64_decode(struct sfs_buf *out, struct sfs_str text);

#endif
