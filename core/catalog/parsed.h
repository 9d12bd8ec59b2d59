/*
 * The cache of parsed sessions: for each, a file that holds its messages (the spool) and then a
 * table of their items. Only the process that made a file adds to it; any other finds a whole table
 * at its end, or parses anew.
 */
#ifndef SFS_CATALOG_PARSED_H
#define SFS_CATALOG_PARSED_H

#include "core/agents/agent.h"
#include "core/base/config.h"

/*
 * Marks every file in the cache as this build's. It changes with any source file in core/, so a
 * changed reader or view never meets the results of the old one.
 */
uint64_t sfs_cache_version(void);

void sfs_parsed_drop(const struct sfs_config *config, uint64_t key);

/* A frozen conversation, if the cache has one for this `stamp`, or for any if that is 0. */
struct sfs_conversation *sfs_parsed_load(const struct sfs_config *config, uint64_t key,
					 uint64_t stamp);

/* Fills and settles a conversation. It may be called twice. */
typedef int (*sfs_parse_fn)(struct sfs_conversation *conversation, const void *context);

/* Parses into the cache, or into memory if the cache cannot be written. */
int sfs_parsed_make(struct sfs_conversation **out, const struct sfs_config *config,
		    sfs_parse_fn parse, const void *context, uint64_t key, uint64_t stamp);

/* Adds a new table, after a conversation from sfs_parsed_make() has been extended. */
int sfs_parsed_update(struct sfs_conversation *conversation, uint64_t stamp);

/* Removes the files of these sessions, and any that does not say whose it is. */
int sfs_parsed_remove(const struct sfs_config *config, const struct sfs_strings *ids);

#endif
