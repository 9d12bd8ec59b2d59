/* What the text of a tool's result tells, and what Gemini CLI cut out of it. */
#ifndef SFS_AGENTS_GEMINI_CLI_RESULTS_H
#define SFS_AGENTS_GEMINI_CLI_RESULTS_H

#include "core/reader/conversation.h"

/* Takes a finished result. `project` is the folder in tmp/ that its session is in. */
void sfs_gemini_cli_complete_result(struct sfs_message *result,
				    struct sfs_conversation *conversation, const char *project);

#endif
