/* pi: sessions/--CWD--/TIME_ID.jsonl, a header and then a tree of entries linked by `parentId`. */
#ifndef SFS_AGENTS_PI_PI_H
#define SFS_AGENTS_PI_PI_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_pi;

int sfs_pi_read(struct sfs_conversation *conversation, const struct sfs_source *source);
int sfs_pi_export(struct sfs_export *export);

/* Whether `dir` holds sessions directly, as pi's `sessionDir` setting makes it. */
bool sfs_pi_is_flat(const char *dir);

#endif
