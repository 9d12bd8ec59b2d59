#include "fs/cli/cli.h"

#include <sys/mount.h>
#include <unistd.h>

#include "core/base/process.h"

char *sfs_resolve_mount_point(const char *dir)
{
	return sfs_path_resolve(dir ? dir : "~/sessions");
}

int sfs_unmount(const char *mount_point, bool lazily)
{
	const char *const argv[] = { "fusermount3", lazily ? "-uqz" : "-uq", "--", mount_point,
				     NULL };

	if (!umount2(mount_point, UMOUNT_NOFOLLOW | (lazily ? MNT_DETACH : 0)))
		return 0;
	if (errno != EPERM)
		return sfs_fail_errno("cannot unmount %s", mount_point);
	if (access("/etc/mtab", F_OK) < 0)
		return sfs_fail(ENOENT, "fusermount3 needs /etc/mtab; run `sudo ln -s "
					"/proc/self/mounts /etc/mtab`");

	const int status = sfs_process_run(&(struct sfs_process){ argv });

	if (status == -ENOENT)
		return sfs_fail(ENOENT, "cannot run fusermount3; install the package fuse3");
	return status > 0 ? sfs_fail(EBUSY, "cannot unmount %s", mount_point) : status;
}
