/* Private to core/context: looking for words in what was said. */
#ifndef SFS_CONTEXT_WORDS_H
#define SFS_CONTEXT_WORDS_H

#include "core/base/buf.h"

/* Adds `text` with each run of blanks as one space. Stops once past `enough` bytes. */
void sfs_add_collapsed(struct sfs_buf *out, struct sfs_str text, size_t enough);
void sfs_add_lower(struct sfs_buf *out, struct sfs_str text);

/* Whether `text` holds any of `words`, which are separated by |. */
bool sfs_mentions(struct sfs_str text, const char *words);

#endif
