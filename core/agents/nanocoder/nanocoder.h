/* Nanocoder: one JSON file a session, rewritten at each save, and an index that can lack some. */
#ifndef SFS_AGENTS_NANOCODER_NANOCODER_H
#define SFS_AGENTS_NANOCODER_NANOCODER_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_nanocoder;

#define SFS_NANOCODER_INDEX "sessions.json"
#define SFS_NANOCODER_SUMMARY "<conversation-summary>\n"

/* The user's `nanocoder.sessions` settings, or NULL. The caller releases them. */
json_object *sfs_nanocoder_settings(void);

/* Whether Nanocoder takes a tool's result for a failure. */
bool sfs_nanocoder_is_failure(struct sfs_str result);

int sfs_nanocoder_export(struct sfs_export *export);

#endif
