/* Qwen Code: projects/PROJECT/chats/ID.jsonl, a tree of records whose content is Gemini's parts. */
#ifndef SFS_AGENTS_QWEN_CODE_QWEN_CODE_H
#define SFS_AGENTS_QWEN_CODE_QWEN_CODE_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_qwen_code;

int sfs_qwen_code_read(struct sfs_conversation *conversation, const struct sfs_source *source);
int sfs_qwen_code_export(struct sfs_export *export);

/* Whether the file at `path` lies among the archived ones. */
bool sfs_qwen_code_is_archived(const char *path);

#endif
