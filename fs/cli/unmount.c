#include "fs/cli/cli.h"

static int run(struct sfs_cli *cli)
{
	const char *dir = sfs_cli_mount_point(cli);
	const bool lazily = sfs_cli_option(cli, "lazy");

	if (!sfs_is_mounted(dir))
		return sfs_fail(EINVAL,
				"sesfs is not mounted on %s; `sesfs status` shows where it is",
				dir);

	struct sfs_probe probe = { 0 };

	if (!lazily)
		probe = sfs_cli_probe(cli, dir);
	if (probe.health == SFS_MOUNT_SILENT)
		sfs_say("the mount on %s is not answering, so its process will outlast the "
			"unmounting. If that is stopped, `fg` or `kill -CONT` lets it end",
			dir);

	const int err = sfs_unmount(dir, lazily, probe.status);

	if (err == -EBUSY)
		return sfs_fail(EBUSY,
				"%s is in use. Leave it in every shell and editor, or add --lazy",
				dir);
	return err;
}

const struct sfs_command sfs_unmount_command = {
	.name = "unmount",
	.operands = { "[DIR]", 0, 1 },
	.summary = "unmount DIR, by default ~/sessions",
	.example = "sesfs unmount",
	.options = {
		{ "lazy", 'z', NULL, "detach now, and end when the last file is closed" },
	},
	.run = run,
};
