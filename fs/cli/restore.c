#include "fs/cli/cli.h"

#include <limits.h>

#include "core/base/path.h"
#include "core/base/utf8.h"
#include "core/git/restore.h"

static int print_steps(const struct sfs_restore *restore)
{
	static const struct {
		const char *word;
		enum sfs_colour colour;
	} actions[] = {
		[SFS_RESTORE_ADD] = { "add", SFS_GREEN },
		[SFS_RESTORE_CHANGE] = { "change", SFS_YELLOW },
		[SFS_RESTORE_REMOVE] = { "remove", SFS_RED },
	};
	struct sfs_buf out = { 0 };

	sfs_say("checkpoint %.12s differs from %s:", sfs_oid_text(&restore->commit).text,
		restore->site->dir);
	SFS_EACH (step, &restore->steps) {
		sfs_buf_printf(&out, "%s%-6s%s  ", sfs_colour(actions[step->action].colour),
			       actions[step->action].word, sfs_colour(SFS_NORMAL));
		sfs_utf8_add_line(&out, sfs_str(step->path), PATH_MAX);
		sfs_buf_putc(&out, '\n');
	}
	/* A closed pipe must not pass for a restore that was done. */
	return sfs_print_buf(&out) || sfs_flush()
		       ? sfs_fail(EIO, "cannot print the list; nothing was changed")
		       : 0;
}

/* Other checkpoints need not wait for the answer, and files may change before it comes. */
static int ask(struct sfs_restore *restore, const struct sfs_cli *cli)
{
	const struct sfs_site *site = restore->site;
	const git_oid listed = restore->present.tree;

	sfs_restore_close(restore);

	int err = sfs_confirm("Restore?");

	if (!err)
		err = sfs_restore_plan(restore, site, sfs_cli_option(cli, "checkpoint"));
	if (!err && !git_oid_equal(&listed, &restore->present.tree))
		err = sfs_fail(EAGAIN, "%s has changed since it was listed; nothing was restored",
			       site->dir);
	return err;
}

/* An id can look like an option, or be the name of something else. */
static bool id_leads_to(struct sfs_cli *cli, const struct sfs_card *card)
{
	const char *id = sfs_card_id(card);
	struct sfs_file *file;

	return *id != '-' && !sfs_means_newest(id) && !sfs_cli_find_session(&file, cli, id) &&
	       sfs_file_card(file) == card;
}

/* The restore has kept the session, so the command needs its store and none of its sources. */
static char *way_back_command(struct sfs_cli *cli, const struct sfs_card *card)
{
	char *usual_store = sfs_path_in_home(".local/share/sesfs");
	struct sfs_buf command = { 0 };

	sfs_buf_printf(&command, "sesfs restore %s%s", id_leads_to(cli, card) ? "" : "by-id/",
		       sfs_card_id(card));
	if (sfs_env("XDG_DATA_HOME") || !sfs_same(cli->config.store, usual_store)) {
		sfs_buf_puts(&command, " --store ");
		sfs_add_quoted(&command, cli->config.store);
	}
	free(usual_store);
	return sfs_buf_detach(&command);
}

static int apply(const struct sfs_restore *restore, struct sfs_cli *cli)
{
	char *command = way_back_command(cli, restore->site->card);
	git_oid saved;
	const int err = sfs_restore_apply(&saved, restore);

	if (!git_oid_is_zero(&saved))
		sfs_say("%s; to go back: %s --checkpoint %.12s",
			err ? "restored in part" : "restored", command, sfs_oid_text(&saved).text);
	free(command);
	return err;
}

static int restore_site(const struct sfs_site *site, struct sfs_cli *cli)
{
	struct sfs_restore restore;
	int err = sfs_restore_plan(&restore, site, sfs_cli_option(cli, "checkpoint"));

	if (restore.present.warning)
		sfs_say("%s", restore.present.warning);
	SFS_EACH (omission, &restore.passed_over)
		sfs_say("leaving %s as it is: %s", omission->path, omission->cause);
	if (!err && !restore.steps.count) {
		sfs_say("%s is already as the checkpoint has it", site->dir);
	} else if (!err) {
		err = print_steps(&restore);
		if (!err && !sfs_cli_option(cli, "yes"))
			err = ask(&restore, cli);
		if (!err)
			err = apply(&restore, cli);
	}
	sfs_restore_close(&restore);
	return err;
}

static int run(struct sfs_cli *cli)
{
	struct sfs_site site = { 0 };
	struct sfs_file *file;
	int err = sfs_cli_find_session(&file, cli, cli->operands.items[0]);

	if (!err)
		err = sfs_site_find(&site, sfs_file_card(file), sfs_file_position(file));
	if (!err)
		err = restore_site(&site, cli);
	sfs_site_release(&site);
	return err;
}

const struct sfs_command sfs_restore_command = {
	.name = "restore",
	.operands = { "PATH", 1, 1 },
	.summary = "put the working directory back as a position's files/ has it",
	.example = "sesfs restore last/@12",
	.options = {
		{ "yes", 'y', NULL, "do not ask" },
		{ "checkpoint", 0, "COMMIT", "this checkpoint of the session, as log.txt names it" },
	},
	.run = run,
};
