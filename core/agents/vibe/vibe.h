/* Mistral Vibe: single files in 1.x, folders in 2.x, and the unified store, all under one root. */
#ifndef SFS_AGENTS_VIBE_VIBE_H
#define SFS_AGENTS_VIBE_VIBE_H

#include "core/agents/agent.h"

#define SFS_VIBE_LOG "messages.jsonl"
#define SFS_VIBE_CURRENT "CURRENT"
#define SFS_VIBE_SUMMARY "<compaction_summary>"

/* A key of `[session_logging]` in the user's settings, or NULL. The caller frees it. */
char *sfs_vibe_setting(const char *key);

/* Attaches the image, or else names it in the text. */
void sfs_vibe_add_image(struct sfs_message *message, const struct sfs_source *source,
			const json_object *image);

/* Whether Vibe takes a tool's result for a failure. */
bool sfs_vibe_is_failure(struct sfs_str result);

/* Finds in a finished result what a person said, and whether the call was refused. */
void sfs_vibe_complete_result(struct sfs_message *result, struct sfs_conversation *conversation);

/* Appends the messages of the unified store whose CURRENT is `source->path`. */
int sfs_vibe_read_unified(struct sfs_conversation *conversation, const struct sfs_source *source);

int sfs_vibe_read(struct sfs_conversation *conversation, const struct sfs_source *source);
int sfs_vibe_export(struct sfs_export *export);

#endif
