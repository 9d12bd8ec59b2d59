/* Lets lines.h read a file that is compressed with zstd or written as UTF-16. */
#ifndef SFS_READER_DECODER_H
#define SFS_READER_DECODER_H

#include "core/base/lines.h"

/* Gives `lines` a decoder if its file needs one, which sfs_decoder_detach() frees. */
int sfs_decoder_attach(struct sfs_lines *lines);
void sfs_decoder_detach(struct sfs_lines *lines);

#endif
