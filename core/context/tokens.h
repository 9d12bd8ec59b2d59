/* Estimates of what a model would count, as TARS makes them. */
#ifndef SFS_CONTEXT_TOKENS_H
#define SFS_CONTEXT_TOKENS_H

#include "core/message/item.h"

uint64_t sfs_text_tokens(struct sfs_str text);

/* Of the content and the calls; at least 1. */
uint32_t sfs_message_tokens(const struct sfs_message *message);

/* This layer's part of a sfs_measure_fn. */
void sfs_context_measure(struct sfs_item *item, const struct sfs_message *message);

#endif
