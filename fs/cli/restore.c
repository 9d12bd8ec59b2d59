#include "fs/cli/checkpoint.h"

#include <limits.h>
#include <stdio.h>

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
	return sfs_print_buf(&out) || fflush(stdout)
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

static int apply(const struct sfs_restore *restore)
{
	git_oid saved;
	const int err = sfs_restore_apply(&saved, restore);

	if (!git_oid_is_zero(&saved))
		sfs_say("%s; to go back: sesfs restore %s --checkpoint %.12s",
			err ? "restored in part" : "restored", sfs_record_id(restore->site->record),
			sfs_oid_text(&saved).text);
	return err;
}

static int restore_site(const struct sfs_site *site, const struct sfs_cli *cli)
{
	struct sfs_restore restore;
	int err = sfs_restore_plan(&restore, site, sfs_cli_option(cli, "checkpoint"));

	if (!err && !restore.steps.count) {
		sfs_say("%s is already as the checkpoint has it", site->dir);
	} else if (!err) {
		err = print_steps(&restore);
		if (!err && !sfs_cli_option(cli, "yes"))
			err = ask(&restore, cli);
		if (!err)
			err = apply(&restore);
	}
	sfs_restore_close(&restore);
	return err;
}

static int run(struct sfs_cli *cli)
{
	struct sfs_site site = { 0 };
	int err = sfs_cli_find_site(&site, cli);

	if (!err)
		err = restore_site(&site, cli);
	sfs_site_release(&site);
	return err;
}

static const struct sfs_option options[] = {
	{ "yes", 'y', NULL, "do not ask" },
	{ "checkpoint", 0, "COMMIT", "this checkpoint of the session, as log.txt names it" },
	{ 0 },
};

const struct sfs_command sfs_restore_command = {
	"restore",
	"PATH",
	1,
	1,
	"put the working directory back as a position's files/ has it",
	"sesfs restore last/@12",
	options,
	run,
};
