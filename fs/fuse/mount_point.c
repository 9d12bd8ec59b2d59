#include "fs/fuse/mount_point.h"

#include <poll.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/mounts.h"
#include "core/base/path.h"
#include "core/base/process.h"

enum {
	ATTEMPTS = 10,
	RETRY_MS = 50,
	EXIT_WAIT_MS = 10000
};

bool sfs_is_mounted(const char *dir)
{
	struct sfs_strings mounts = { 0 };

	sfs_find_mounts(&mounts);

	const bool is_mounted = sfs_strings_have(&mounts, dir);

	sfs_strings_release(&mounts);
	return is_mounted;
}

int sfs_check_fuse_device(void)
{
	if (access("/dev/fuse", F_OK) < 0)
		return sfs_fail(
			ENODEV,
			"/dev/fuse is missing. Run `sudo modprobe fuse`, or give a container "
			"`--device /dev/fuse --cap-add SYS_ADMIN`.\n"
			"Without a mount, `sesfs list`, `ls`, `cat` and `search` still work");
	if (access("/dev/fuse", R_OK | W_OK) < 0)
		return sfs_fail(EACCES, "you may not open /dev/fuse; its usual mode is restored by "
					"`sudo chmod 666 /dev/fuse`");
	return 0;
}

int sfs_prepare_mount_point(const char *dir, const struct sfs_config *config)
{
	struct sfs_strings names = { 0 };
	char *store = sfs_path_resolve(config->store);
	char *cache = sfs_path_resolve(config->cache);
	int err = 0;

	if (sfs_path_within(store, dir) || sfs_path_within(cache, dir))
		err = sfs_fail(EINVAL,
			       "the store and the cache cannot be inside the mount; choose another "
			       "directory than %s",
			       dir);
	if (!err)
		err = sfs_make_dirs(dir, false);
	if (!err)
		err = sfs_list_dir(&names, dir);
	if (!err && names.count)
		err = sfs_fail(ENOTEMPTY,
			       "%s is in use: a mount would hide the files in it. Name an empty "
			       "directory, as in `sesfs mount ~/history`",
			       dir);
	sfs_strings_release(&names);
	free(store);
	free(cache);
	return err;
}

static int try_unmount(const char *mount_point, bool lazily)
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

int sfs_unmount(const char *dir, bool lazily, const json_object *status)
{
	/* A pidfd becomes readable when its process has ended. */
	const pid_t pid = (pid_t)sfs_json_int(status, "pid");
	struct pollfd daemon = { pid ? (int)syscall(SYS_pidfd_open, pid, 0) : -1, POLLIN };
	int err = try_unmount(dir, lazily);

	/* A file that has just been closed can leave the mount busy for a moment. */
	for (int attempt = 1; err == -EBUSY && attempt < ATTEMPTS; attempt++) {
		poll(NULL, 0, RETRY_MS);
		err = try_unmount(dir, lazily);
	}
	if (!err && daemon.fd >= 0)
		poll(&daemon, 1, EXIT_WAIT_MS);
	sfs_close(daemon.fd);
	return err;
}
