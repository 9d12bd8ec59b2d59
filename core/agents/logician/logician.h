/* Logician: a folder a session in each project, whose messages.jsonl is a tree of entries. */
#ifndef SFS_AGENTS_LOGICIAN_LOGICIAN_H
#define SFS_AGENTS_LOGICIAN_LOGICIAN_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_logician;

#define SFS_LOGICIAN_SESSIONS "sessions/sessions"

enum {
	SFS_LOGICIAN_VERSION = 3
};

/* What is remembered of the `tui_turn` entries. Empty when zeroed. */
struct sfs_logician_turns {
	struct sfs_map starts; /* hash of a turn's id and prompt to the message before it */
	struct sfs_map ends;   /* ids of the messages that end a turn */
	struct sfs_map made;   /* ids of the messages that only a turn had */
	struct sfs_map seen;   /* hashes of whole turns */
};

/* Adds, at the tip, whatever a `tui_turn` entry has that the messages before it lack. */
void sfs_logician_merge_turn(struct sfs_logician_turns *turns,
			     struct sfs_conversation *conversation, const json_object *entry);
void sfs_logician_turns_release(struct sfs_logician_turns *turns);

int sfs_logician_export(struct sfs_export *export);

#endif
