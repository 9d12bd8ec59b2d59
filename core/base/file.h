/* Files and directories, through the seam in os.h. What is created is private to the user. */
#ifndef SFS_BASE_FILE_H
#define SFS_BASE_FILE_H

#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "core/base/buf.h"

/* Opens a regular file for reading, never waiting on a pipe. Returns the descriptor. */
int sfs_file_open(const char *path, struct stat *st);
void sfs_close(int fd); /* accepts a negative one */

/* Adds up to `len` bytes from `offset` to `out`; fewer only at the end of the file. */
int sfs_read_some(struct sfs_buf *out, int fd, uint64_t offset, size_t len);
int sfs_read_exactly(struct sfs_buf *out, int fd, uint64_t offset, size_t len);
int sfs_write_at(int fd, uint64_t offset, struct sfs_str data);

/* Adds a whole file to `out`, or fails with -EFBIG if it is longer than `max`. */
int sfs_file_read(struct sfs_buf *out, const char *path, size_t max);

enum sfs_write_flags {
	SFS_WRITE_DURABLE = 1, /* on disk, name included, on return */
	SFS_WRITE_NEW = 2,     /* -EEXIST rather than replace */
};

/* Writes a whole file by way of a temporary, making its directories. */
int sfs_file_write(const char *path, struct sfs_str data, enum sfs_write_flags flags);

/*
 * A durable sfs_file_write() of something shorter than the file is. On a full disk it writes over
 * the file's own blocks, and a crash may then leave the old end after `data`.
 */
int sfs_file_shrink(const char *path, struct sfs_str data);

static inline bool sfs_is_disk_full(int err)
{
	return err == -ENOSPC || err == -EDQUOT;
}

/* sfs_file_write() for a file too long for memory: `fill` writes all of it to `fd`. */
typedef int (*sfs_fill_fn)(int fd, void *context);
int sfs_file_fill(const char *path, sfs_fill_fn fill, void *context, enum sfs_write_flags flags);

#define SFS_TEMPORARY_PATTERN ".sesfs-*.tmp"
char *sfs_temporary_path(const char *dir); /* the caller frees it */

/* Makes a directory and its parents. With `durable`, each new name is synced. */
int sfs_make_dirs(const char *path, bool durable);
int sfs_make_parent(const char *path, bool durable);
int sfs_sync_parent(const char *path);

/* Removes a file or a whole tree, following no link. What is already absent is no failure. */
int sfs_remove_tree(const char *path);

/* Removes each file or tree in `dir` whose name fits a shell pattern, which may use !(...). */
int sfs_remove_matching(const char *dir, const char *pattern);

/* Adds the names in a directory to `out`, which is then sorted. */
int sfs_list_dir(struct sfs_strings *out, const char *path);

/* Adds the path of each name that fits a shell pattern. A missing directory is an empty one. */
int sfs_list_matching(struct sfs_strings *out, const char *dir, const char *pattern);

bool sfs_is_dir(const char *path);
bool sfs_is_file(const char *path);

/* An open file with several owners, closed when the last lets go. Safe from any thread. */
struct sfs_shared_fd {
	atomic_uint owners;
	int fd;
};

struct sfs_shared_fd *sfs_shared_fd_new(int fd);
struct sfs_shared_fd *sfs_shared_fd_hold(struct sfs_shared_fd *shared); /* accepts NULL */
void sfs_shared_fd_drop(struct sfs_shared_fd *shared);			/* accepts NULL */

#endif
