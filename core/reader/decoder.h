/* Reading a file that is compressed with zstd, or written as UTF-16, as the text in it. */
#ifndef SFS_READER_DECODER_H
#define SFS_READER_DECODER_H

#include "core/reader/files.h"

#define SFS_ZSTD_MAGIC "\x28\xb5\x2f\xfd"

/*
 * Returns 1 if `input` needs decoding, and makes it give the text: from the start, in order, and
 * in pieces of any size. Damage is then -EBADMSG. Returns 0 for any other file, or an error.
 */
int sfs_input_decode(struct sfs_input *input);

#endif
