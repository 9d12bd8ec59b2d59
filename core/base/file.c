#include "core/base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/os.h"
#include "core/base/path.h"

int sfs_file_open(const char *path, struct stat *st)
{
	const int fd = sfs_os.open(path, O_RDONLY | O_NONBLOCK, 0);
	int err = 0;

	if (fd < 0 || fstat(fd, st) < 0)
		err = sfs_fail_errno("%s", path);
	else if (!S_ISREG(st->st_mode))
		err = sfs_fail(EINVAL, "%s: not a regular file", path);
	if (!err)
		return fd;
	sfs_close(fd);
	return err;
}

void sfs_close(int fd)
{
	if (fd >= 0)
		close(fd);
}

int sfs_read_some(struct sfs_buf *out, int fd, uint64_t offset, size_t len)
{
	while (len) {
		const ssize_t got = TEMP_FAILURE_RETRY(
			sfs_os.pread(fd, sfs_buf_reserve(out, len), len, (off_t)offset));

		if (got <= 0)
			return got ? sfs_fail_errno("cannot read") : 0;
		sfs_buf_set_len(out, out->len + (size_t)got);
		offset += (size_t)got;
		len -= (size_t)got;
	}
	return 0;
}

int sfs_read_exactly(struct sfs_buf *out, int fd, uint64_t offset, size_t len)
{
	const size_t wanted = out->len + len;
	const int err = sfs_read_some(out, fd, offset, len);

	return err || out->len == wanted ? err : sfs_fail(EIO, "a file has shrunk while in use");
}

int sfs_write_at(int fd, uint64_t offset, struct sfs_str data)
{
	while (data.len) {
		const ssize_t put =
			TEMP_FAILURE_RETRY(sfs_os.pwrite(fd, data.data, data.len, (off_t)offset));

		if (put <= 0)
			return put ? sfs_fail_errno("cannot write") : sfs_fail(EIO, "cannot write");
		offset += (size_t)put;
		data = sfs_str_skip(data, (size_t)put);
	}
	return 0;
}

int sfs_file_read(struct sfs_buf *out, const char *path, size_t max)
{
	struct stat st = { 0 };
	const int fd = sfs_file_open(path, &st);
	int err;

	if (fd < 0)
		return fd;
	if ((uint64_t)st.st_size > max)
		err = sfs_fail(EFBIG, "longer than the limit of %zu bytes", max);
	else
		err = sfs_read_some(out, fd, 0, (size_t)st.st_size);
	close(fd);
	return err ? sfs_fail_within(err, "%s", path) : 0;
}

static int write_new(const char *path, sfs_fill_fn fill, void *context, bool durable)
{
	const int fd = sfs_os.open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);

	if (fd < 0)
		return sfs_fail_errno("cannot create");

	int err = fill(fd, context);

	if (!err && durable && sfs_os.fdatasync(fd) < 0)
		err = sfs_fail_errno("cannot sync");
	close(fd);
	return err;
}

char *sfs_temporary_path(const char *dir)
{
	return sfs_sprintf("%s/.sesfs-%s.tmp", dir, sfs_hex(sfs_random(), 12).text);
}

static int move_into_place(const char *from, const char *to, bool must_be_new)
{
	if (!sfs_os.renameat2(AT_FDCWD, from, AT_FDCWD, to, must_be_new ? RENAME_NOREPLACE : 0))
		return 0;
	/* Some network filesystems know no RENAME_NOREPLACE. */
	if (errno == EINVAL && must_be_new && !link(from, to)) {
		sfs_os.unlink(from);
		return 0;
	}
	return sfs_fail_errno("cannot create");
}

int sfs_file_fill(const char *path, sfs_fill_fn fill, void *context, enum sfs_write_flags flags)
{
	const bool durable = flags & SFS_WRITE_DURABLE;
	char *dir = sfs_path_parent(path);
	char *temporary = sfs_temporary_path(dir);
	int err = sfs_make_dirs(dir, durable);

	if (!err)
		err = write_new(temporary, fill, context, durable);
	if (!err)
		err = move_into_place(temporary, path, flags & SFS_WRITE_NEW);
	if (err)
		sfs_os.unlink(temporary);
	else if (durable)
		err = sfs_sync_parent(path);
	free(temporary);
	free(dir);
	return err ? sfs_fail_within(err, "%s", path) : 0;
}

static int write_str(int fd, void *data)
{
	return sfs_write_at(fd, 0, *(struct sfs_str *)data);
}

int sfs_file_write(const char *path, struct sfs_str data, enum sfs_write_flags flags)
{
	return sfs_file_fill(path, write_str, &data, flags);
}

int sfs_file_shrink(const char *path, struct sfs_str data)
{
	int err = sfs_file_write(path, data, SFS_WRITE_DURABLE);

	if (!sfs_is_disk_full(err))
		return err;

	const int fd = sfs_os.open(path, O_WRONLY, 0);

	err = fd < 0 ? sfs_fail_errno("cannot open") : sfs_write_at(fd, 0, data);
	if (!err && (sfs_os.ftruncate(fd, (off_t)data.len) < 0 || sfs_os.fdatasync(fd) < 0))
		err = sfs_fail_errno("cannot shorten");
	sfs_close(fd);
	return err ? sfs_fail_within(err, "%s", path) : 0;
}

int sfs_sync_parent(const char *path)
{
	char *dir = sfs_path_parent(path);
	const int fd = sfs_os.open(dir, O_RDONLY | O_DIRECTORY, 0);
	const int err = fd < 0 || sfs_os.fsync(fd) < 0 ? sfs_fail_errno("cannot sync %s", dir) : 0;

	sfs_close(fd);
	free(dir);
	return err;
}

int sfs_make_parent(const char *path, bool durable)
{
	char *dir = sfs_path_parent(path);
	const int err = sfs_same(dir, path) ? 0 : sfs_make_dirs(dir, durable);

	free(dir);
	return err;
}

int sfs_make_dirs(const char *path, bool durable)
{
	if (sfs_is_dir(path))
		return 0;

	int err = sfs_make_parent(path, durable);

	if (!err && sfs_os.mkdir(path, 0700) < 0 && errno != EEXIST)
		err = sfs_fail_errno("cannot make %s", path);
	if (!err && durable) {
		err = sfs_sync_parent(path);
		if (err)
			rmdir(path); /* or the next call would take it for durable */
	}
	return err;
}

static int remove_one(const char *path, SFS_UNUSED const struct stat *st, int type,
		      SFS_UNUSED struct FTW *walk)
{
	const int result = type == FTW_DP ? rmdir(path) : sfs_os.unlink(path);

	return result < 0 && errno != ENOENT ? -1 : 0;
}

int sfs_remove_tree(const char *path)
{
	enum {
		OPEN_DIRS = 16
	};

	if (nftw(path, remove_one, OPEN_DIRS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) && errno != ENOENT)
		return sfs_fail_errno("cannot remove %s", path);
	return 0;
}

int sfs_list_dir(struct sfs_strings *out, const char *path)
{
	DIR *dir = opendir(path);

	if (!dir)
		return sfs_fail_errno("%s", path);
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (!sfs_same(entry->d_name, ".") && !sfs_same(entry->d_name, ".."))
			sfs_strings_add(out, entry->d_name);
	closedir(dir);
	sfs_strings_sort(out);
	return 0;
}

int sfs_list_matching(struct sfs_strings *out, const char *dir, const char *pattern)
{
	struct sfs_strings names = { 0 };
	const int err = sfs_is_dir(dir) ? sfs_list_dir(&names, dir) : 0;

	SFS_EACH (name, &names)
		if (!fnmatch(pattern, *name, FNM_EXTMATCH))
			sfs_strings_adopt(out, sfs_path_join(dir, *name));
	sfs_strings_release(&names);
	return err;
}

int sfs_remove_matching(const char *dir, const char *pattern)
{
	struct sfs_strings paths = { 0 };
	int err = sfs_list_matching(&paths, dir, pattern);

	for (size_t i = 0; !err && i < paths.count; i++)
		err = sfs_remove_tree(paths.items[i]);
	sfs_strings_release(&paths);
	return err;
}

bool sfs_is_dir(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISDIR(st.st_mode);
}

bool sfs_is_file(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISREG(st.st_mode);
}

struct sfs_shared_fd *sfs_shared_fd_new(int fd)
{
	struct sfs_shared_fd *shared = sfs_alloc(sizeof(*shared));

	atomic_init(&shared->owners, 1);
	shared->fd = fd;
	return shared;
}

struct sfs_shared_fd *sfs_shared_fd_hold(struct sfs_shared_fd *shared)
{
	if (shared)
		atomic_fetch_add(&shared->owners, 1);
	return shared;
}

void sfs_shared_fd_drop(struct sfs_shared_fd *shared)
{
	if (shared && atomic_fetch_sub(&shared->owners, 1) == 1) {
		close(shared->fd);
		free(shared);
	}
}
