/* Codex: sessions/YYYY/MM/DD/rollout-TIME-THREAD[_ROLLOUT].jsonl[.zst], each a line of records. */
#ifndef SFS_AGENTS_CODEX_CODEX_H
#define SFS_AGENTS_CODEX_CODEX_H

#include "core/agents/agent.h"

#define SFS_CODEX_ROLLOUTS "?(archived_)sessions/**/rollout-?*"

/* The members of a layout, but for its directories. */
#define SFS_CODEX_LAYOUT                                                  \
	.markers = { "sessions/", "archived_sessions/" },                 \
	.sessions = { { SFS_CODEX_ROLLOUTS ".json?(l)" },                 \
		      { SFS_CODEX_ROLLOUTS ".jsonl.zst", .unless = "%" }, \
		      { "rollout-?*.json?(l)" },                          \
		      { "rollout-?*.jsonl.zst", .unless = "%" } },        \
	.amend = sfs_codex_join_threads

extern const struct sfs_agent sfs_codex;
extern const struct sfs_tool sfs_codex_tools[];

/* What stands in a text that Codex itself takes for a prompt. */
extern const struct sfs_wrapper sfs_codex_prompt_wrappers[];

/* A thread is one session: its newest rollout, with those from before a revert as side files. */
void sfs_codex_join_threads(struct sfs_scan *scan);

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
