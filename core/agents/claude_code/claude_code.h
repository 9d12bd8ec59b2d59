/* Claude Code: projects/DIR/SESSION.jsonl, a tree of records linked by `parentUuid`. */
#ifndef SFS_AGENTS_CLAUDE_CODE_CLAUDE_CODE_H
#define SFS_AGENTS_CLAUDE_CODE_CLAUDE_CODE_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_claude_code;

int sfs_claude_code_read(struct sfs_conversation *conversation, const struct sfs_source *source);
int sfs_claude_code_export(struct sfs_export *export);

/* Adds the name of the folder that holds the sessions of `dir`, before any shortening. */
void sfs_claude_code_add_folder_name(struct sfs_buf *out, const char *dir);

/* Starts the id of an exported reply. Its usage key follows, so that the copy is counted once. */
#define SFS_CLAUDE_CODE_COPIED_REPLY "msg_sesfs_"

#endif
