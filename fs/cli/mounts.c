/* The mounts that there are, as the kernel lists them. Nothing here touches one, since it may be
 * dead. */
#include "fs/cli/cli.h"

#include <limits.h>
#include <mntent.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/path.h"

void sfs_find_mounts(struct sfs_strings *out)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	char *owner = sfs_format("user_id=%u", (unsigned)getuid());
	char strings[3 * PATH_MAX];
	struct mntent entry;

	while (table && getmntent_r(table, &entry, strings, sizeof(strings)))
		if (sfs_same(entry.mnt_type, "fuse.sesfs") && hasmntopt(&entry, owner))
			sfs_strings_add(out, entry.mnt_dir);
	if (table)
		endmntent(table);
	free(owner);
}

char *sfs_resolve_mount_point(const char *dir)
{
	enum {
		LINKS_MAX = 40
	};
	char *path = sfs_path_absolute(dir ? dir : "~/sessions");

	for (int links = 0; links < LINKS_MAX; links++) {
		char *parent = sfs_path_parent(path);
		char *real_parent = realpath(parent, NULL);
		char *resolved =
			sfs_path_join(real_parent ? real_parent : parent, sfs_path_name(path));
		char target[PATH_MAX] = "";
		const bool is_link = readlink(resolved, target, sizeof(target) - 1) > 0;

		free(path);
		path = resolved;
		if (is_link) {
			char *joined =
				target[0] == '/'
					? sfs_strdup(target)
					: sfs_path_join(real_parent ? real_parent : parent, target);

			free(path);
			path = sfs_path_absolute(joined);
			free(joined);
		}
		free(real_parent);
		free(parent);
		if (!is_link)
			break;
	}
	return path;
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

	const int cause = posix_spawnp(&child, argv[0], NULL, NULL, (char *const *)argv, environ);

	if (cause)
		return sfs_fail(cause, "cannot run fusermount3 (%s); install the package fuse3",
				strerror(cause));
	return waitpid(child, &status, 0) < 0 || status
		       ? sfs_fail(EBUSY, "cannot unmount %s", mount_point)
		       : 0;
}
