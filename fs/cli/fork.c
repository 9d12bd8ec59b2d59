#include "fs/cli/cli.h"

#include "core/actions/fork.h"

static int run(struct sfs_cli *cli)
{
	const char *name = cli->operands.items[1];
	const char *reason = sfs_cli_option(cli, "reason");
	const bool as_session = sfs_cli_option(cli, "session");
	struct sfs_file *from;

	if (reason && !as_session)
		return sfs_cli_misuse(cli,
				      "--reason goes with --session; a branch has its file `note`");

	int err = sfs_cli_find_session(&from, cli, cli->operands.items[0]);

	if (err)
		return err;

	struct sfs_card *card = sfs_file_card(from);

	err = as_session ? sfs_fork_session(&card, card, sfs_file_position(from), name, reason)
			 : sfs_fork_ref(card, sfs_file_position(from), name, false);
	if (!err)
		sfs_print_place(card, as_session ? NULL : name);
	return err;
}

const struct sfs_command sfs_fork_command = {
	.name = "fork",
	.operands = { "PATH NAME", 2, 2 },
	.summary = "make a branch or a session at a position, and print its path",
	.example = "sesfs fork last/@12 other-idea",
	.options = {
		{ "session", 0, NULL, "make a new session, with the plan and settings but not consent" },
		{ "reason", 0, "TEXT", "record why, in the new session's meta.json" },
	},
	.run = run,
};
