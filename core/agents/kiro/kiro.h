/* Kiro CLI: sessions/cli/ID.jsonl with ID.json beside it, and the database of older releases. */
#ifndef SFS_AGENTS_KIRO_KIRO_H
#define SFS_AGENTS_KIRO_KIRO_H

#include "core/agents/agent.h"
#include "core/reader/database.h"

extern const struct sfs_agent sfs_kiro;
extern const struct sfs_database sfs_kiro_database;

int sfs_kiro_read_log(struct sfs_conversation *conversation, const struct sfs_source *source);

/* Adds a block of a result, which is text or any JSON value. Both stores have the same. */
void sfs_kiro_add_output(struct sfs_message *result, const json_object *output);

#endif
