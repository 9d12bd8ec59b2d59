/*
 * The one seam to the operating system. Every call that changes the store, and every allocation,
 * goes through this table, so that a test can fail any one of them or hold writes back.
 */
#ifndef SFS_BASE_OS_H
#define SFS_BASE_OS_H

#include <stddef.h>
#include <sys/types.h>

/* Each slot behaves as the call it is named after. Replace slots only while no thread runs. */
struct sfs_os {
	int (*open)(const char *path, int flags, mode_t mode);
	ssize_t (*pread)(int fd, void *data, size_t len, off_t offset);
	ssize_t (*pwrite)(int fd, const void *data, size_t len, off_t offset);
	int (*ftruncate)(int fd, off_t size);
	int (*fsync)(int fd);
	int (*fdatasync)(int fd);
	int (*mkdir)(const char *path, mode_t mode);
	int (*renameat2)(int from_dir, const char *from, int to_dir, const char *to,
			 unsigned flags);
	int (*unlink)(const char *path);
	void *(*realloc)(void *memory, size_t size);
};

extern struct sfs_os sfs_os;

#endif
