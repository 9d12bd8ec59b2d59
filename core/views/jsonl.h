/* A message as a line of messages.jsonl. */
#ifndef SFS_VIEWS_JSONL_H
#define SFS_VIEWS_JSONL_H

#include "core/session/graph.h"

/* Adds the line and its LF. An `n` of 0 is left out. */
void sfs_jsonl_add(struct sfs_buf *out, const struct sfs_message *message, uint32_t n);

#endif
