#include "fs/cli/commands.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/path.h"

enum {
	ATTEMPTS = 10,
	RETRY_MS = 50,
	EXIT_WAIT_MS = 10000
};

/* A descriptor that becomes readable when the mount's process has ended, or -1. */
static int watch_daemon(const char *dir)
{
	char *path = sfs_path_join(dir, "status.json");
	json_object *status;
	const int process =
		sfs_json_load(&status, path)
			? -1
			: (int)syscall(SYS_pidfd_open, (pid_t)sfs_json_int(status, "pid"), 0);

	json_object_put(status);
	free(path);
	return process;
}

static int unmount(const char *dir, bool lazily)
{
	struct pollfd daemon = { lazily ? -1 : watch_daemon(dir), POLLIN };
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
			? unmount(dir, sfs_cli_option(cli, "lazy") != NULL)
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
	"unmount",	 "[DIR]", 0,  1, "unmount DIR, by default ~/sessions",
	"sesfs unmount", options, run
};
