/*
 * A model of what Linux caches for one file of a FUSE mount, over a server that does as
 * fs/fuse/policy says. Its threads run one at a time, and a seed decides which goes on wherever the
 * kernel could be preempted. It follows fs/fuse and mm/filemap.c of Linux 6.1 and 6.12.
 *
 * The file is one letter, repeated. An append adds more of it, and a rewrite takes the next letter.
 */
#ifndef SFS_TESTS_KERNEL_H
#define SFS_TESTS_KERNEL_H

#include "fs/fuse/policy/edition.h"

enum {
	KERNEL_THREADS = 6,
	KERNEL_FILE_MAX = 64
};

/* Ways to break the server, which show that the model notices. */
enum kernel_flaw {
	FLAW_NONE,
	FLAW_SHARES,	      /* a second reader is let in */
	FLAW_ANYONE_GROWS,    /* a stat by name raises the size */
	FLAW_ANSWER_GROWS,    /* the size is raised by the answer alone */
	FLAW_FORGETS_RETRIES, /* a retry's lookup is like any other */
};

struct kernel_version {
	char letter;
	uint64_t size;
};

struct kernel_file {
	struct kernel_inode *inode; /* NULL if it is closed */
	enum sfs_access access;
};

void kernel_start(uint64_t seed, bool remembers_names, enum kernel_flaw flaw);
void kernel_stop(void);
uint32_t kernel_random(uint32_t bound);

/* Runs `job` in threads 1 to KERNEL_THREADS. Afterwards all is quiet, and time passes. */
void kernel_run(void (*job)(pid_t thread));

/* The file as of the last change, and of the last that was acknowledged. */
struct kernel_version kernel_written(void);
struct kernel_version kernel_acknowledged(void);
void kernel_change(bool is_rewrite);

/* The system calls. Those that give a bool are false for ESTALE. */
bool kernel_open(struct kernel_file *out, pid_t thread, bool for_writing);
void kernel_close(struct kernel_file *file);
bool kernel_chmod(pid_t thread);
uint64_t kernel_stat(pid_t thread);
uint64_t kernel_fstat(const struct kernel_file *file, pid_t thread);
uint64_t kernel_seek_end(const struct kernel_file *file, pid_t thread);

/* These fill `out` from `offset` on, and give the offset that they reached. */
uint64_t kernel_read(char *out, const struct kernel_file *file, pid_t thread, uint64_t offset);
uint64_t kernel_sendfile(char *out, const struct kernel_file *file, uint64_t offset);
uint64_t kernel_map(char *out, const struct kernel_file *file, uint64_t size); /* short: SIGBUS */

#endif
