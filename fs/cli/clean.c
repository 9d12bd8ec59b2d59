#include "fs/cli/cli.h"

#include "core/actions/clean.h"

static int run(struct sfs_cli *cli)
{
	struct sfs_strings done = { 0 };
	int err = sfs_cli_open(cli);

	if (err)
		return err;
	if (sfs_has_retention(&cli->config))
		err = sfs_cli_complete(cli);
	else
		sfs_say("no session is trashed, since %s sets no \"retention\"", cli->config.path);
	if (!err)
		err = sfs_clean(&done, cli->catalog, sfs_cli_option(cli, "dry-run"));
	SFS_EACH (line, &done)
		sfs_print_path(*line);
	sfs_strings_release(&done);
	return err;
}

const struct sfs_command sfs_clean_command = {
	.name = "clean",
	.operands = { "" },
	.summary = "trash sessions past the retention settings, and clear stale temporary files",
	.example = "sesfs clean --dry-run",
	.options = {
		{ "dry-run", 'n', NULL, "only say what would be done" },
	},
	.run = run,
};
