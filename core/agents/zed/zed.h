/* Zed's own agent: a row of threads/threads.db for each thread, which is one JSON document. */
#ifndef SFS_AGENTS_ZED_ZED_H
#define SFS_AGENTS_ZED_ZED_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_zed;

/* Appends the messages of a thread of any version, and then the prompt that was left unsent. */
void sfs_zed_read_messages(struct sfs_conversation *conversation, const json_object *thread);

#endif
