/*
 * The threads that were refused an edition, and that the kernel is about to send again. It does so
 * only once, and does not say which request is a retry. Use it from one thread at a time. It is
 * empty when zeroed.
 */
#ifndef SFS_FUSE_POLICY_RETRIES_H
#define SFS_FUSE_POLICY_RETRIES_H

#include <sys/types.h>

#include "core/base/buf.h"

enum sfs_purpose {
	SFS_NO_PURPOSE,
	SFS_TO_READ,
	SFS_TO_WRITE /* or to change attributes */
};

struct sfs_retry {
	pid_t thread;
	enum sfs_purpose purpose;
	int64_t until;
};

struct sfs_retries {
	SFS_ARRAY(struct sfs_retry) awaited;
};

/* Notes what a thread was just refused, or SFS_NO_PURPOSE if it was let in. `now` is in ticks. */
void sfs_retries_note(struct sfs_retries *retries, pid_t thread, int64_t now,
		      enum sfs_purpose refused);
enum sfs_purpose sfs_retries_find(const struct sfs_retries *retries, pid_t thread, int64_t now);
void sfs_retries_release(struct sfs_retries *retries);

#endif
