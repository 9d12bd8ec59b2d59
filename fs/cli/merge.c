#include "fs/cli/cli.h"

int sfs_cli_summarizer(struct sfs_summarizer *out, const struct sfs_cli *cli)
{
	out->command = sfs_cli_option(cli, "summarizer");
	out->file = sfs_cli_option(cli, "summary-file");
	out->focus = sfs_cli_option(cli, "focus");
	if (out->file && (out->command || out->focus))
		return sfs_cli_misuse(cli,
				      "--summary-file goes with neither --summarizer nor --focus");
	return 0;
}

static int run(struct sfs_cli *cli)
{
	struct sfs_summarised done = { 0 };
	struct sfs_summarizer by;
	struct sfs_file *file;
	int err = sfs_cli_summarizer(&by, cli);

	if (!err)
		err = sfs_cli_find_session(&file, cli, cli->operands.items[0]);
	if (!err)
		err = sfs_merge(&done, sfs_file_card(file), sfs_file_position(file), &by);
	if (!err && !done.messages)
		sfs_say("%s has nothing new, so no summary is added", done.merged);
	if (!err)
		sfs_print_place(sfs_file_card(file), done.branch);
	free(done.branch);
	free(done.merged);
	return err;
}

const struct sfs_command sfs_merge_command = {
	.name = "merge",
	.operands = { "PATH", 1, 1 },
	.summary = "append a branch's summary to the branch it came from, and return there",
	.example = "sesfs merge last/branches/other-idea",
	.options = {
		SFS_SUMMARY_OPTIONS,
	},
	.run = run,
};
