/* Codex: sessions/YYYY/MM/DD/rollout-TIME-THREAD[_ROLLOUT].jsonl[.zst], each a line of records. */
#ifndef SFS_AGENTS_CODEX_CODEX_H
#define SFS_AGENTS_CODEX_CODEX_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_codex;

/* What stands in a text that Codex itself takes for a prompt. */
extern const struct sfs_wrapper sfs_codex_prompt_wrappers[];

int sfs_codex_read(struct sfs_conversation *conversation, const struct sfs_source *source);
int sfs_codex_export(struct sfs_export *export);

/* The id in a rollout's name, borrowed from `path`. */
struct sfs_str sfs_codex_thread_of(const char *path);

/* The path of a rollout, wherever it has moved, or NULL. The caller frees it. */
char *sfs_codex_find_rollout(const struct sfs_source *thread, const char *rollout);

/* The id of the thread whose subagent `header` describes, or NULL. Borrowed from `header`. */
const char *sfs_codex_spawner_of(const json_object *header);

/* Whether a rollout is from before headers named a directory, which Codex now requires. */
bool sfs_codex_is_bare(const char *path);

#endif
