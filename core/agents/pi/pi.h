/* pi: sessions/--CWD--/TIME_ID.jsonl, a header and then a tree of entries linked by `parentId`. */
#ifndef SFS_AGENTS_PI_PI_H
#define SFS_AGENTS_PI_PI_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_pi;
extern const struct sfs_tool sfs_pi_tools[];

int sfs_pi_export(struct sfs_export *export);

#endif
