#include "fs/cli/cli.h"

#include "core/git/checkpoint.h"

static int run(struct sfs_cli *cli)
{
	struct sfs_capture capture = { 0 };
	struct sfs_site site = { 0 };
	struct sfs_file *file;
	git_oid commit;
	int err = sfs_cli_find_session(&file, cli, cli->operands.items[0]);

	if (!err)
		err = sfs_site_find(&site, sfs_file_card(file), sfs_file_position(file));
	if (!err)
		err = sfs_checkpoint_make(&commit, &capture, &site);
	if (capture.warning)
		sfs_say("%s", capture.warning);
	SFS_EACH (omission, &capture.omissions)
		if (omission->cause)
			sfs_say("left out %s: %s", omission->path, omission->cause);
	if (!err) {
		sfs_say("saved %zu file%s of %s", capture.files, sfs_plural(capture.files),
			site.dir);
		sfs_printf("%s\n", sfs_oid_text(&commit).text);
	}
	sfs_capture_release(&capture);
	sfs_site_release(&site);
	return err;
}

const struct sfs_command sfs_checkpoint_command = {
	.name = "checkpoint",
	.operands = { "PATH", 1, 1 },
	.summary = "save the session's working directory at a position, as its files/",
	.example = "sesfs checkpoint last",
	.run = run,
};
