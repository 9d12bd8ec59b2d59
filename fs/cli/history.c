#include "fs/cli/cli.h"

#include "core/base/path.h"
#include "core/git/history.h"

struct cards {
	struct sfs_card **items;
	size_t count, capacity;
};

static void add_once(struct cards *cards, struct sfs_card *card)
{
	SFS_EACH (other, cards)
		if (*other == card)
			return;
	SFS_PUSH(cards, card);
}

static int choose(struct cards *out, struct sfs_cli *cli)
{
	struct sfs_rows rows = { 0 };
	int err = sfs_cli_open(cli);

	for (size_t i = 0; !err && i < cli->operands.count; i++) {
		struct sfs_file *file = NULL;

		err = sfs_cli_find_session(&file, cli, cli->operands.items[i]);
		if (!err)
			add_once(out, sfs_file_card(file));
	}
	if (!err && !cli->operands.count)
		sfs_catalog_rows(&rows, cli->catalog);
	SFS_EACH (row, &rows)
		if (row->summary->meta.journaled || sfs_cli_option(cli, "all"))
			SFS_PUSH(out, row->card);
	sfs_rows_release(&rows);
	return err;
}

static void report(void *failed, struct sfs_card *card, int err)
{
	sfs_say("%s: %s", sfs_card_id(card), sfs_error_text(err));
	*(bool *)failed = true;
}

static void show_progress(SFS_UNUSED void *failed, size_t done, size_t total)
{
	sfs_show_progress((void *)"history", done, total);
}

static int run(struct sfs_cli *cli)
{
	struct cards cards = { 0 };
	bool failed = false;
	int err = choose(&cards, cli);

	if (!err && sfs_cli_option(cli, "rebuild"))
		err = sfs_history_clear(cli->config.store);
	if (!err)
		err = sfs_history_update(cli->config.store,
					 &(struct sfs_history_job){ cards.items, cards.count,
								    report, show_progress,
								    &failed });
	free(cards.items);
	if (err)
		return err;
	if (!cards.count)
		sfs_say("no session has a journal; name a session, or use --all");

	char *path = sfs_path_join(cli->config.store, SFS_HISTORY_NAME);

	err = sfs_print_path(path);
	free(path);
	return !err && failed ? SFS_EXIT_FAILED : err;
}

static const struct sfs_option options[] = {
	{ "all", 0, NULL, "every session, and not only those with a journal" },
	{ "rebuild", 0, NULL, "start from an empty repository" },
	{ 0 },
};

const struct sfs_command sfs_history_command = {
	.name = "history",
	.operands = { "[SESSION...]", 0, SFS_ANY_NUMBER },
	.summary = "bring the git history up to date, and print its path",
	.example = "git -C \"$(sesfs history last)\" log",
	.options = options,
	.run = run,
};
