/* Codex: sessions/YYYY/MM/DD/rollout-TIME-THREAD[_ROLLOUT].jsonl[.zst], each a line of records. */
#ifndef SFS_AGENTS_CODEX_CODEX_H
#define SFS_AGENTS_CODEX_CODEX_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_codex;

int sfs_codex_read(struct sfs_conversation *conversation, const struct sfs_source *source);
int sfs_codex_export(struct sfs_export *export);

/* The id in a rollout's name, borrowed from `path`. */
struct sfs_str sfs_codex_thread_of(const char *path);

/* The path of a rollout, wherever it has moved, or NULL. The caller frees it. */
char *sfs_codex_find_rollout(const struct sfs_source *thread, const char *rollout);

/* Whether a rollout is from before headers named a directory, which Codex now requires. */
bool sfs_codex_is_bare(const char *path);

#endif
