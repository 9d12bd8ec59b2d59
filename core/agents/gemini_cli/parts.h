/* What one of Gemini CLI's messages holds. */
#ifndef SFS_AGENTS_GEMINI_CLI_PARTS_H
#define SFS_AGENTS_GEMINI_CLI_PARTS_H

#include "core/reader/evidence.h"

/* Adds the messages that `record` stands for: its own, which may be empty, and then its results. */
void sfs_gemini_cli_convert(struct sfs_messages *out, const json_object *record,
			    const char *reply_type);

/* `display` is the result as the screen showed it. */
void sfs_gemini_cli_read_evidence(struct sfs_message *result, json_object *display);

#endif
