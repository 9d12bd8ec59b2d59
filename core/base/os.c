#include "core/base/os.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_private(const char *path, int flags, mode_t mode)
{
	return open(path, flags | O_CLOEXEC, mode);
}

struct sfs_os sfs_os = {
	.open = open_private,
	.pread = pread,
	.pwrite = pwrite,
	.ftruncate = ftruncate,
	.fsync = fsync,
	.fdatasync = fdatasync,
	.mkdir = mkdir,
	.renameat2 = renameat2,
	.unlink = unlink,
	.realloc = realloc,
};
