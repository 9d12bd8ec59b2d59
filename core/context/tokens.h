/* Estimates of how many tokens a model would count. */
#ifndef SFS_CONTEXT_TOKENS_H
#define SFS_CONTEXT_TOKENS_H

#include "core/message/item.h"

uint64_t sfs_text_tokens(struct sfs_str text);

/* Of the content and the calls; at least 1. */
uint32_t sfs_message_tokens(const struct sfs_message *message);

/* The part of sfs_measure() that sets the tokens, and the flags for plans and settings. */
void sfs_context_measure(struct sfs_item *item, const struct sfs_message *message);

#endif
