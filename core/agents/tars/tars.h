/* TARS: sessions/ID.jsonl, with its details in sessions.json and its plan in ID.tasks.json. */
#ifndef SFS_AGENTS_TARS_TARS_H
#define SFS_AGENTS_TARS_TARS_H

#include "core/agents/agent.h"

#define SFS_TARS_INDEX "sessions/sessions.json"
#define SFS_TARS_PLAN "%.tasks.json"
#define SFS_TARS_SUMMARY "[COMPACTION SUMMARY]"

int sfs_tars_read(struct sfs_conversation *conversation, const struct sfs_source *source);
int sfs_tars_export(struct sfs_export *export);

#endif
