#include "fs/fuse/policy/retries.h"

enum {
	RETRY_MS = 10000 /* a thread that is killed meanwhile never comes back */
};

/* Every thread outside the mount's pid namespace is number 0, so none speaks for the rest. */
void sfs_retries_note(struct sfs_retries *retries, pid_t thread, int64_t now,
		      enum sfs_purpose refused)
{
	size_t count = 0;

	SFS_EACH (retry, &retries->awaited)
		if (retry->until > now && (retry->thread != thread || (!thread && !refused)))
			retries->awaited.items[count++] = *retry;
	retries->awaited.count = count;
	if (refused)
		SFS_PUSH(&retries->awaited,
			 ((struct sfs_retry){ thread, refused, now + RETRY_MS }));
}

enum sfs_purpose sfs_retries_find(const struct sfs_retries *retries, pid_t thread, int64_t now)
{
	SFS_EACH (retry, &retries->awaited)
		if (retry->thread == thread && retry->until > now)
			return retry->purpose;
	return SFS_NO_PURPOSE;
}

void sfs_retries_release(struct sfs_retries *retries)
{
	free(retries->awaited.items);
	*retries = (struct sfs_retries){ 0 };
}
