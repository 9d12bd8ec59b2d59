#include "fs/cli/cli.h"

#include "core/base/path.h"
#include "core/git/history.h"
#include "core/git/repo.h"

static void report(void *failed, struct sfs_card *card, int err)
{
	sfs_say("%s: %s", sfs_card_id(card), sfs_error_text(err));
	*(bool *)failed = true;
}

static void show_progress(SFS_UNUSED void *failed, size_t done, size_t total)
{
	sfs_show_progress((void *)"history", done, total);
}

static int update(struct sfs_cli *cli, const struct sfs_strings *named)
{
	SFS_ARRAY(struct sfs_card *) cards = { 0 };
	struct sfs_rows rows = { 0 };
	bool failed = false;

	SFS_EACH (id, named)
		SFS_PUSH(&cards, sfs_catalog_card(cli->catalog, *id));
	if (!named->count)
		sfs_catalog_rows(&rows, cli->catalog);
	SFS_EACH (row, &rows)
		if (row->summary->meta.journaled || sfs_cli_option(cli, "all"))
			SFS_PUSH(&cards, row->card);
	sfs_rows_release(&rows);

	const struct sfs_history_job job = { cards.items, cards.count, report, show_progress,
					     &failed };
	const int err = sfs_history_update(cli->config.store, &job);
	char *path = sfs_path_join(cli->config.store, SFS_HISTORY_NAME);

	if (!err && !cards.count)
		sfs_say("no session has a journal; name a session, or use --all");
	if (!err)
		sfs_print_path(path);
	free(path);
	free(cards.items);
	return !err && failed ? SFS_EXIT_FAILED : err;
}

static int run(struct sfs_cli *cli)
{
	struct sfs_strings named = { 0 };
	int err = sfs_cli_find_ids(&named, cli);

	if (!err && sfs_cli_option(cli, "rebuild"))
		err = sfs_repo_clear(cli->config.store, SFS_HISTORY_NAME);
	if (!err)
		err = update(cli, &named);
	sfs_strings_release(&named);
	return err;
}

const struct sfs_command sfs_history_command = {
	.name = "history",
	.operands = { "[SESSION...]", 0, SFS_ANY_NUMBER },
	.summary = "bring the git history up to date, and print its path",
	.example = "git -C \"$(sesfs history last)\" log",
	.options = {
		{ "all", 0, NULL, "every session, and not only those with a journal" },
		{ "rebuild", 0, NULL, "start from an empty repository" },
	},
	.run = run,
};
