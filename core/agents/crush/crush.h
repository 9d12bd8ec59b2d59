/* Crush: rows of crush.db, of which each project has its own. */
#ifndef SFS_AGENTS_CRUSH_CRUSH_H
#define SFS_AGENTS_CRUSH_CRUSH_H

#include "core/agents/agent.h"
#include "core/reader/database.h"

extern const struct sfs_agent sfs_crush;
extern const struct sfs_database sfs_crush_database;

#endif
