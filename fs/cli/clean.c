#include "fs/cli/cli.h"

#include "core/actions/retention.h"
#include "core/catalog/cache.h"
#include "core/session/commands.h"

static int report(const char *verb, const char *what, const char *why)
{
	char *line = sfs_sprintf("%s %s (%s)", verb, what, why);
	const int err = sfs_print_path(line);

	free(line);
	return err;
}

static int trash(struct sfs_card *card)
{
	struct sfs_session *session;
	int err = sfs_card_lock(&session, card);

	if (err)
		return err;
	err = sfs_session_place(session, NULL, true);
	sfs_card_unlock(card);
	return err;
}

static int trash_expired(struct sfs_cli *cli, bool pretend)
{
	struct sfs_expiry expiry = { 0 };
	struct sfs_rows rows = { 0 };
	int err = 0;

	sfs_catalog_rows(&rows, cli->catalog);
	sfs_find_expired(&expiry, &cli->config, &rows);
	for (size_t i = 0; i < expiry.count && !err; i++) {
		const struct sfs_row *row = expiry.items[i].row;

		err = pretend ? 0 : trash(row->card);
		if (err)
			sfs_fail_within(err, "%s", row->name);
		else
			err = report(pretend ? "would trash" : "trashed", row->name,
				     expiry.items[i].setting);
	}
	free(expiry.items);
	sfs_rows_release(&rows);
	return err;
}

static int remove_stale(const struct sfs_config *config, bool pretend)
{
	struct sfs_strings paths = { 0 };
	int err = 0;

	sfs_find_stale_files(&paths, config);
	for (size_t i = 0; i < paths.count && !err; i++) {
		err = pretend ? 0 : sfs_remove_tree(paths.items[i]);
		if (!err)
			err = report(pretend ? "would remove" : "removed", paths.items[i],
				     "a stale temporary file");
	}
	sfs_strings_release(&paths);
	return err;
}

static int run(struct sfs_cli *cli)
{
	const bool pretend = sfs_cli_option(cli, "dry-run") != NULL;
	int err = sfs_cli_open(cli);

	if (err)
		return err;
	if (sfs_has_retention(&cli->config))
		err = sfs_cli_complete(cli);
	else
		sfs_say("no session is trashed, since %s sets no \"retention\"", cli->config.path);
	if (!err)
		err = trash_expired(cli, pretend);
	if (!err)
		err = remove_stale(&cli->config, pretend);
	if (!err && !pretend)
		sfs_cache_sweep(cli->catalog);
	return err;
}

static const struct sfs_option options[] = {
	{ "dry-run", 'n', NULL, "only say what would be done" },
	{ 0 },
};

const struct sfs_command sfs_clean_command = {
	.name = "clean",
	.operands = { "" },
	.summary = "trash sessions past the retention settings, and clear stale temporary files",
	.example = "sesfs clean --dry-run",
	.options = options,
	.run = run,
};
