#include "core/base/mounts.h"

#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/buf.h"
#include "core/base/path.h"

enum {
	LINKS_MAX = 40
};

struct walk {
	struct sfs_strings mounts;
	struct sfs_buf done; /* empty for the root */
	int links;
	char *entered; /* the first mount point on the way, or NULL */
};

void sfs_find_mounts(struct sfs_strings *out)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	char *owner = sfs_sprintf("user_id=%u", (unsigned)getuid());
	char strings[3 * PATH_MAX];
	struct mntent entry;

	while (table && getmntent_r(table, &entry, strings, sizeof(strings)))
		if (sfs_same(entry.mnt_type, "fuse.sesfs") && hasmntopt(&entry, owner))
			sfs_strings_add(out, entry.mnt_dir);
	if (table)
		endmntent(table);
	free(owner);
}

/* The target of what has been walked so far, or NULL. The caller frees it. */
static char *read_link(struct walk *walk)
{
	char target[PATH_MAX];

	if (!walk->entered && sfs_strings_have(&walk->mounts, walk->done.data))
		walk->entered = sfs_strdup(walk->done.data);
	if (walk->entered || walk->links == LINKS_MAX)
		return NULL;

	const ssize_t len = readlink(walk->done.data, target, sizeof(target));

	walk->links += len > 0;
	return len > 0 ? sfs_strndup(target, (size_t)len) : NULL;
}

static void walk_on(struct walk *walk, struct sfs_str path)
{
	if (sfs_str_starts(path, "/"))
		sfs_buf_clear(&walk->done);
	for (struct sfs_str part; sfs_str_split(&path, '/', &part);) {
		const size_t len = walk->done.len;

		if (sfs_str_is(part, "..") && len)
			sfs_buf_set_len(&walk->done,
					(size_t)(strrchr(walk->done.data, '/') - walk->done.data));
		if (!part.len || sfs_str_is(part, ".") || sfs_str_is(part, ".."))
			continue;
		sfs_buf_putc(&walk->done, '/');
		sfs_buf_add_str(&walk->done, part);

		char *target = read_link(walk);

		if (target) {
			sfs_buf_set_len(&walk->done, len);
			walk_on(walk, sfs_str(target));
		}
		free(target);
	}
}

static char *resolve(const char *path, char **entered)
{
	char *absolute = path[0] == '/' ? sfs_strdup(path) : sfs_path_absolute(path);
	struct walk walk = { 0 };

	sfs_find_mounts(&walk.mounts);
	walk_on(&walk, sfs_str(absolute));
	if (!walk.done.len)
		sfs_buf_putc(&walk.done, '/');
	*entered = walk.entered;
	sfs_strings_release(&walk.mounts);
	free(absolute);
	return sfs_buf_detach(&walk.done);
}

char *sfs_path_resolve(const char *path)
{
	char *entered;
	char *resolved = resolve(path, &entered);

	free(entered);
	return resolved;
}

char *sfs_mount_entered(const char *path)
{
	char *entered;

	free(resolve(path, &entered));
	return entered;
}

bool sfs_leads_into_mount(const char *path)
{
	char *entered = sfs_mount_entered(path);
	const bool has_entered = entered != NULL;

	free(entered);
	return has_entered;
}
