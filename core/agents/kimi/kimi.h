/*
 * Two programs called kimi, each with a log called wire.jsonl in a format of its own:
 * Kimi Code has sessions/PROJECT/ID/agents/AGENT/, and its forerunner Kimi CLI sessions/MD5/ID/.
 */
#ifndef SFS_AGENTS_KIMI_KIMI_H
#define SFS_AGENTS_KIMI_KIMI_H

#include "core/agents/agent.h"
#include "core/reader/pieces.h"

#define SFS_KIMI_WIRE "wire.jsonl"
#define SFS_KIMI_CONTEXT "context.jsonl"

extern const struct sfs_agent sfs_kimi;

/* Each adds the messages, after the session's id and `subagent` have been set. */
int sfs_kimi_read_code(struct sfs_conversation *conversation, const struct sfs_source *source);
int sfs_kimi_read_cli(struct sfs_conversation *conversation, const struct sfs_source *source);

/* Kimi CLI's context.jsonl, which serves for a session whose wire has no turn. */
int sfs_kimi_read_context(struct sfs_conversation *conversation, const struct sfs_source *source);

/* Where the search for Kimi CLI's summaries stands; zeroed at first. */
struct sfs_kimi_summaries {
	unsigned files_read; /* of the numbered contexts */
	uint64_t last;	     /* the hash of the summary found last */
};

/* Adds to `out` the next summary in the session's contexts, if they have one more. */
void sfs_kimi_next_summary(struct sfs_buf *out, struct sfs_kimi_summaries *summaries,
			   const struct sfs_source *source);

#endif
