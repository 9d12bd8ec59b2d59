#include "fs/cli/cli.h"

#include "core/search/search.h"

static int run(struct sfs_cli *cli)
{
	const struct sfs_indexing indexing = { SFS_PATIENT, sfs_show_progress, (void *)"Indexing" };
	struct sfs_index_progress progress;
	int err = sfs_cli_complete(cli);

	if (!err && sfs_cli_option(cli, "rebuild"))
		err = sfs_index_purge(&cli->config);
	if (!err)
		err = sfs_index_update(&progress, sfs_tree_index(cli->tree), &indexing);
	if (err)
		return err;
	sfs_cache_sweep(cli->catalog);
	if (progress.indexed < progress.total)
		return sfs_fail(EIO,
				"%zu of %zu sessions could not be read; see `sesfs cat errors.log`",
				progress.total - progress.indexed, progress.total);
	sfs_say("%zu session%s indexed", progress.total, progress.total == 1 ? " is" : "s are");
	return 0;
}

const struct sfs_command sfs_index_command = {
	.name = "index",
	.operands = { "" },
	.summary = "bring the search index up to date now",
	.example = "sesfs index",
	.options = {
		{ "rebuild", 0, NULL, "start from an empty index" },
	},
	.run = run,
};
