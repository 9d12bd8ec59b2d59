/* GitHub Copilot CLI: a log of events for each session, with its subagents' events among them. */
#ifndef SFS_AGENTS_COPILOT_CLI_H
#define SFS_AGENTS_COPILOT_CLI_H

#include "core/agents/agent.h"

#define SFS_COPILOT_LOG "events.jsonl"
#define SFS_COPILOT_DETAILS "workspace.yaml"

extern const struct sfs_agent sfs_copilot_cli;

int sfs_copilot_export(struct sfs_export *export);

/* Reads on in the log. A `part` of the source is a subagent. The log may overrule `log_id`. */
int sfs_copilot_follow(struct sfs_conversation *conversation, const char *log_id,
		       const struct sfs_source *source);

void sfs_copilot_name_session(struct sfs_meta *meta, const char *log_id, const char *part);
void sfs_copilot_note_task(struct sfs_meta *meta, const json_object *arguments, const char *caller);
void sfs_copilot_note_place(struct sfs_meta *meta, const json_object *context);
void sfs_copilot_note_fork(struct sfs_conversation *conversation, struct sfs_str notice);
void sfs_copilot_read_details(struct sfs_conversation *conversation, const char *log);

/*
 * Older releases record only the output tokens of a reply, and the rest as each model's total at a
 * shutdown. Those totals cover the whole log, so every agent's replies are tallied, and the last
 * reply of a model takes what the replies lack. Empty when zeroed.
 */
struct sfs_copilot_tallies {
	struct sfs_map by_model; /* owns its pointers */
};

struct sfs_usage sfs_copilot_usage(const json_object *counts);

/* `reply` is the message that has this usage, or 0 if that is in another agent's conversation. */
void sfs_copilot_tally(struct sfs_copilot_tallies *tallies, const char *model,
		       const struct sfs_usage *usage, sfs_id reply);
void sfs_copilot_settle_tallies(struct sfs_copilot_tallies *tallies,
				struct sfs_conversation *conversation, const json_object *shutdown);

#endif
