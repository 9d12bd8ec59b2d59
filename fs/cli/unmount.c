#include "fs/cli/cli.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	ATTEMPTS = 10,
	RETRY_MS = 50,
	EXIT_WAIT_MS = 10000
};

/* A descriptor that becomes readable when the mount's process has ended, or -1. */
static int watch_daemon(const json_object *status)
{
	return status ? (int)syscall(SYS_pidfd_open, (pid_t)sfs_json_int(status, "pid"), 0) : -1;
}

static int unmount(struct sfs_cli *cli, const char *dir, bool lazily)
{
	const struct sfs_probe unasked = { 0 };
	const struct sfs_probe probe = lazily ? unasked : sfs_cli_probe(cli, dir);
	struct pollfd daemon = { watch_daemon(probe.status), POLLIN };

	if (probe.health == SFS_MOUNT_SILENT)
		sfs_say("the mount on %s is not answering, so its process will outlast the "
			"unmounting. If that is stopped, `fg` or `kill -CONT` lets it end",
			dir);

	int err = sfs_unmount(dir, lazily);

	/* A file that has just been closed can keep it busy for a moment. */
	for (int attempt = 1; err == -EBUSY && attempt < ATTEMPTS; attempt++) {
		poll(NULL, 0, RETRY_MS);
		err = sfs_unmount(dir, lazily);
	}
	if (!err && daemon.fd >= 0)
		poll(&daemon, 1, EXIT_WAIT_MS);
	sfs_close(daemon.fd);
	return err == -EBUSY
		       ? sfs_fail(EBUSY,
				  "%s is in use. Leave it in every shell and editor, or add --lazy",
				  dir)
		       : err;
}

static int run(struct sfs_cli *cli)
{
	char *dir = sfs_resolve_mount_point(sfs_cli_operand(cli, 0));
	struct sfs_strings mounts = { 0 };

	sfs_find_mounts(&mounts);

	const int err =
		sfs_strings_have(&mounts, dir)
			? unmount(cli, dir, sfs_cli_option(cli, "lazy") != NULL)
			: sfs_fail(EINVAL,
				   "sesfs is not mounted on %s; `sesfs status` shows where it is",
				   dir);

	sfs_strings_release(&mounts);
	free(dir);
	return err;
}

static const struct sfs_option options[] = {
	{ "lazy", 'z', NULL, "detach now, and end when the last file is closed" },
	{ 0 },
};

const struct sfs_command sfs_unmount_command = {
	.name = "unmount",
	.operands = { "[DIR]", 0, 1 },
	.summary = "unmount DIR, by default ~/sessions",
	.example = "sesfs unmount",
	.options = options,
	.run = run,
};
