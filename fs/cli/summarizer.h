/* Where `compact` and `merge` get their summary: a command, a file, or sesfs itself. */
#ifndef SFS_CLI_SUMMARIZER_H
#define SFS_CLI_SUMMARIZER_H

#include "core/context/summary.h"
#include "fs/cli/cli.h"

#define SFS_SUMMARY_OPTIONS                                                             \
	{ "focus", 0, "TEXT", "what the summary should attend to" },                    \
		{ "summarizer", 0, "CMD",                                               \
		  "pipe the messages to this shell command, and take what it prints" }, \
	{                                                                               \
		"summary-file", 0, "FILE",                                              \
			"take the summary from this file; - is the standard input"      \
	}

/* SFS_EXIT_USAGE if those options contradict one another. */
int sfs_cli_check_summary_options(const struct sfs_cli *cli);

/*
 * Adds a summary of `material` by those options. Hold no session meanwhile: the command may read
 * it.
 */
int sfs_cli_summarise(struct sfs_buf *out, const struct sfs_cli *cli,
		      struct sfs_material *material);

#endif
