#include "fs/cli/cli.h"

#include "core/context/spawn.h"
#include "core/session/commands.h"
#include "fs/cli/position.h"

static int fork_branch(const struct sfs_cli_position *from, const char *name)
{
	struct sfs_session *session;
	int err = sfs_card_lock(&session, from->card);

	if (err)
		return err;
	err = sfs_session_fork(session, sfs_file_position(from->file), name, false);
	sfs_card_unlock(from->card);
	return err ? err : sfs_print_place(from->card, name);
}

static int fork_session(const struct sfs_cli *cli, const struct sfs_cli_position *from,
			const char *name)
{
	struct sfs_session *session;
	int err = sfs_check_new_session_name(name);

	if (err)
		return err;
	if (sfs_catalog_named(cli->catalog, SFS_ALL, name))
		return sfs_fail(EEXIST, "a session is already called \"%s\"", name);

	struct sfs_card *card = sfs_catalog_card(cli->catalog, sfs_uuid().text);

	err = sfs_card_lock(&session, card);
	if (err)
		return err;
	err = sfs_session_spawn(session, from->state, from->at.tip, name,
				sfs_cli_option(cli, "reason"));
	sfs_card_unlock(card);
	return err ? err : sfs_print_place(card, NULL);
}

static int run(struct sfs_cli *cli)
{
	const char *name = cli->operands.items[1];
	const bool as_session = sfs_cli_option(cli, "session");
	struct sfs_cli_position from;

	if (sfs_cli_option(cli, "reason") && !as_session)
		return sfs_cli_misuse(cli,
				      "--reason goes with --session; a branch has its file `note`");

	int err = sfs_cli_position_open(&from, cli, cli->operands.items[0]);

	if (!err)
		err = as_session ? fork_session(cli, &from, name) : fork_branch(&from, name);
	sfs_cli_position_close(&from);
	return err;
}

static const struct sfs_option options[] = {
	{ "session", 0, NULL, "make a new session, with the plan and settings but not consent" },
	{ "reason", 0, "TEXT", "record why, in the new session's meta.json" },
	{ 0 },
};

const struct sfs_command sfs_fork_command = {
	.name = "fork",
	.operands = { "PATH NAME", 2, 2 },
	.summary = "make a branch or a session at a position, and print its path",
	.example = "sesfs fork last/@12 other-idea",
	.options = options,
	.run = run,
};
