/* Gemini CLI: tmp/PROJECT/chats/session-*.jsonl, a log to replay, or .json, its outcome. */
#ifndef SFS_AGENTS_GEMINI_CLI_GEMINI_CLI_H
#define SFS_AGENTS_GEMINI_CLI_GEMINI_CLI_H

#include "core/agents/agent.h"

extern const struct sfs_agent sfs_gemini_cli;

int sfs_gemini_cli_read(struct sfs_conversation *conversation, const struct sfs_source *source);
int sfs_gemini_cli_export(struct sfs_export *export);

/* The folder in tmp/ that a session is in. The caller frees it. */
char *sfs_gemini_cli_project(const struct sfs_source *source);

/* The directory of the project that a session belongs to, or NULL. The caller frees it. */
char *sfs_gemini_cli_directory(const struct sfs_source *source);

/* The name of the folder in tmp/ for the project in `cwd`. The caller frees it. */
char *sfs_gemini_cli_folder(const char *root, const char *cwd);

#endif
