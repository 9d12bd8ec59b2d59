#include "tests/support/disk.h"

#include "core/base/os.h"

static struct sfs_os sound;
static struct disk_fault fault;
static unsigned calls, failing_call;

static int skip_sync(SFS_UNUSED int fd)
{
	return 0;
}

void disk_restore(void)
{
	if (!sound.open) {
		sound = sfs_os;
		sound.fsync = sound.fdatasync = skip_sync;
	}
	sfs_os = sound;
}

bool disk_has_failed(void)
{
	return calls >= failing_call;
}

static bool fails(void)
{
	calls++;
	if (calls != failing_call && !(fault.lasting && disk_has_failed()))
		return false;
	errno = fault.cause > 0 ? fault.cause : ENOMEM;
	return true;
}

static int failing_open(const char *path, int flags, mode_t mode)
{
	return fails() ? -1 : sound.open(path, flags, mode);
}

static ssize_t failing_pread(int fd, void *data, size_t len, off_t offset)
{
	return fails() ? -1 : sound.pread(fd, data, len, offset);
}

static ssize_t failing_pwrite(int fd, const void *data, size_t len, off_t offset)
{
	if (!fails())
		return sound.pwrite(fd, data, len, offset);
	if (fault.cause == DISK_SHORT_WRITE)
		return sound.pwrite(fd, data, 1, offset);
	sound.pwrite(fd, data, len / 2, offset);
	errno = fault.cause;
	return -1;
}

static int failing_ftruncate(int fd, off_t size)
{
	return fails() ? -1 : sound.ftruncate(fd, size);
}

static int failing_sync(SFS_UNUSED int fd)
{
	return fails() ? -1 : 0;
}

static int failing_mkdir(const char *path, mode_t mode)
{
	return fails() ? -1 : sound.mkdir(path, mode);
}

static int failing_rename(int from_dir, const char *from, int to_dir, const char *to,
			  unsigned flags)
{
	return fails() ? -1 : sound.renameat2(from_dir, from, to_dir, to, flags);
}

static int failing_unlink(const char *path)
{
	return fails() ? -1 : sound.unlink(path);
}

static void *failing_realloc(void *memory, size_t size)
{
	return fails() ? NULL : sound.realloc(memory, size);
}

void disk_fail(struct disk_fault wanted, unsigned nth)
{
	disk_restore();
	fault = wanted;
	failing_call = nth;
	calls = 0;
	if (fault.cause == DISK_NO_MEMORY)
		sfs_os.realloc = failing_realloc;
	else if (fault.cause == DISK_SHORT_WRITE)
		sfs_os.pwrite = failing_pwrite;
	else
		sfs_os = (struct sfs_os){ failing_open,	     failing_pread,  failing_pwrite,
					  failing_ftruncate, failing_sync,   failing_sync,
					  failing_mkdir,     failing_rename, failing_unlink,
					  sound.realloc };
}
