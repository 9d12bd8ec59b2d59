#include "fs/cli/cli.h"

#include <spawn.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

char *sfs_resolve_mount_point(const char *dir)
{
	return sfs_path_resolve(dir ? dir : "~/sessions");
}

int sfs_unmount(const char *mount_point, bool lazily)
{
	const char *const argv[] = { "fusermount3", lazily ? "-uqz" : "-uq", "--", mount_point,
				     NULL };
	int status = 0;
	pid_t child;

	if (!umount2(mount_point, UMOUNT_NOFOLLOW | (lazily ? MNT_DETACH : 0)))
		return 0;
	if (errno != EPERM)
		return sfs_fail_errno("cannot unmount %s", mount_point);
	if (access("/etc/mtab", F_OK) < 0)
		return sfs_fail(ENOENT, "fusermount3 needs /etc/mtab; run `sudo ln -s "
					"/proc/self/mounts /etc/mtab`");

	const int cause = posix_spawnp(&child, argv[0], NULL, NULL, (char *const *)argv, environ);

	if (cause)
		return sfs_fail(cause, "cannot run fusermount3 (%s); install the package fuse3",
				strerror(cause));
	return waitpid(child, &status, 0) < 0 || status
		       ? sfs_fail(EBUSY, "cannot unmount %s", mount_point)
		       : 0;
}
