#include "fs/cli/cli.h"

#include "core/actions/keeper.h"
#include "core/actions/restore_kept.h"

static int keep(struct sfs_cli *cli, const struct sfs_strings *ids)
{
	struct sfs_keep_result result = { 0 };

	sfs_catalog_keep(&result, cli->catalog, ids, sfs_show_progress, (void *)"Keeping");
	sfs_say_each("", &result.replaced);
	sfs_say_each("cannot keep ", &result.failures);
	sfs_printf("%zu session%s and %zu subagent%s kept\n", result.sessions,
		   sfs_plural(result.sessions), result.subagents, sfs_plural(result.subagents));

	const bool failed = result.failures.count;

	sfs_keep_result_release(&result);
	return failed ? SFS_EXIT_FAILED : 0;
}

static int restore(struct sfs_cli *cli, const struct sfs_strings *ids)
{
	struct sfs_strings paths = { 0 };
	struct sfs_strings failures = { 0 };

	sfs_restore_kept(&paths, &failures, cli->catalog, ids, sfs_cli_path_option(cli, "restore"));
	SFS_EACH (path, &paths)
		sfs_print_path(*path);
	sfs_say_each("", &failures);

	const bool failed = failures.count;

	sfs_strings_release(&failures);
	sfs_strings_release(&paths);
	return failed ? SFS_EXIT_FAILED : 0;
}

static int run(struct sfs_cli *cli)
{
	const char *dir = sfs_cli_option(cli, "restore");
	const bool all = sfs_cli_option(cli, "all") != NULL;
	struct sfs_strings ids = { 0 };

	if (all == (cli->operands.count > 0))
		return sfs_cli_misuse(cli, "name some sessions, or else give --all");
	if (dir && !*dir)
		return sfs_cli_misuse(cli, "--restore needs a directory");

	int err = sfs_cli_find_ids(&ids, cli);

	if (!err)
		err = (dir ? restore : keep)(cli, all ? NULL : &ids);
	sfs_strings_release(&ids);
	return err;
}

const struct sfs_command sfs_keep_command = {
	.name = "keep",
	.operands = { "SESSION... | --all", 0, SFS_ANY_NUMBER },
	.summary = "copy sessions into the store, so that they outlast the agent's files",
	.example = "sesfs keep --all",
	.options = {
		{ "all", 'a', NULL, "every session" },
		{ "restore", 0, "DIR",
		  "write the kept files there instead, exactly as the agent had them" },
	},
	.run = run,
};
