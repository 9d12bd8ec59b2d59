/* Gemini CLI: tmp/PROJECT/chats/session-*.jsonl, a log to replay, or .json, its outcome. */
#ifndef SFS_AGENTS_GEMINI_CLI_GEMINI_CLI_H
#define SFS_AGENTS_GEMINI_CLI_GEMINI_CLI_H

#include "core/agents/agent.h"

/*
 * The members of a layout, but for its directories. Resuming a .json session makes a .jsonl of it.
 * A subagent is in a folder named for its parent.
 */
#define SFS_GEMINI_CLI_LAYOUT                                                      \
	.markers = { "tmp/" },                                                     \
	.sessions = { { "tmp/*/checkpoint-*.json", { ".project_root" } },          \
		      { "tmp/*/chats/*.jsonl", { "../.project_root" } },           \
		      { "tmp/*/chats/*.json", { "../.project_root" }, "%.jsonl" }, \
		      { "tmp/*/chats/**/*.jsonl", { "../../.project_root" } },     \
		      { "tmp/*/chats/**/*.json", { "../../.project_root" }, "%.jsonl" } }

extern const struct sfs_agent sfs_gemini_cli;
extern const struct sfs_tool sfs_gemini_cli_tools[];

/* `reply_type` is a constant: the `type` that the agent gives to its replies. */
int sfs_gemini_cli_read(struct sfs_conversation *conversation, const struct sfs_source *source,
			const char *reply_type);
int sfs_gemini_cli_export(struct sfs_export *export);

/* The folder in tmp/ that a session is in. The caller frees it. */
char *sfs_gemini_cli_project(const struct sfs_source *source);

/* The directory of the project that a session belongs to, or NULL. The caller frees it. */
char *sfs_gemini_cli_directory(const struct sfs_source *source);

/* The name of the folder in tmp/ for the project in `cwd`. The caller frees it. */
char *sfs_gemini_cli_folder(const char *root, const char *cwd);

#endif
