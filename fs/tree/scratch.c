/* Swap, backup, lock and temporary files: real files in the store, which never enter a journal. */
#include "fs/tree/types.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/os.h"

const struct sfs_file_type sfs_scratch_type = { .kind = S_IFREG };

char *sfs_scratch_name(const struct sfs_file *dir, const char *name)
{
	return sfs_format("%s/scratch/%s/%s/%s", dir->tree->config->store,
			  sfs_record_id(dir->record), sfs_hex(dir->ino, 16).text, name);
}

static int describe(struct sfs_file *file)
{
	char target[PATH_MAX];
	struct stat st;

	if (fstatat(file->fd, "", &st, AT_EMPTY_PATH) < 0 ||
	    (!S_ISREG(st.st_mode) && !S_ISLNK(st.st_mode)))
		return -ENOENT;
	file->scratch_mode = st.st_mode;
	file->ino = sfs_child_ino(NULL, sfs_hex(st.st_ino, 16).text);
	if (!S_ISLNK(st.st_mode))
		return 0;

	const ssize_t len = readlinkat(file->fd, "", target, sizeof(target));

	file->target = sfs_strndup(target, len > 0 ? (size_t)len : 0);
	return 0;
}

int sfs_scratch_lookup(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	char *path = sfs_scratch_name(dir, name);
	const int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	int err = fd >= 0 ? 0 : errno == EMFILE || errno == ENFILE ? -errno : -ENOENT;

	free(path);
	if (err)
		return err;
	*out = sfs_file_new(dir, &sfs_scratch_type, name, name);
	(*out)->fd = fd;
	err = describe(*out);
	if (err) {
		sfs_file_drop(*out);
		*out = NULL;
	}
	return err;
}

void sfs_scratch_list(struct sfs_listing *out, struct sfs_file *dir)
{
	char *path = sfs_scratch_name(dir, "");
	struct sfs_strings names = { 0 };

	sfs_list_dir(&names, path);
	SFS_EACH (name, &names) {
		struct sfs_file *file = NULL;

		if (!sfs_dir_lookup(&file, dir, *name) && sfs_file_is_scratch(file))
			SFS_PUSH(out,
				 ((struct sfs_dirent){ sfs_strdup(*name),
						       file->scratch_mode & S_IFMT, file->ino }));
		sfs_file_drop(file);
	}
	sfs_strings_release(&names);
	free(path);
}

struct sfs_word sfs_scratch_path(const struct sfs_file *file)
{
	struct sfs_word path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", file->fd);
	return path;
}

bool sfs_scratch_is_removed(const struct sfs_file *file)
{
	struct stat st;

	return !fstatat(file->fd, "", &st, AT_EMPTY_PATH) && !st.st_nlink;
}

int sfs_scratch_open(const struct sfs_file *file, int flags)
{
	if (!S_ISREG(file->scratch_mode))
		return -ELOOP;

	const int fd = sfs_os.open(sfs_scratch_path(file).text,
				   flags & (O_ACCMODE | O_TRUNC | O_APPEND), 0);

	return fd < 0 ? sfs_fail_errno("%s", file->name) : fd;
}
