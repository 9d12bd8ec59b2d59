#include "fs/fuse/policy/retries.h"

enum {
	RETRY_MS = 10000 /* a thread that is killed meanwhile never comes back */
};

/* All threads outside the mount's pid namespace are number 0, so one does not speak for the rest.
 */
void sfs_retries_note(struct sfs_retries *retries, pid_t thread, int64_t now, bool was_refused)
{
	size_t count = 0;

	SFS_EACH (retry, &retries->awaited)
		if (retry->until > now && (retry->thread != thread || (!thread && !was_refused)))
			retries->awaited.items[count++] = *retry;
	retries->awaited.count = count;
	if (was_refused)
		SFS_PUSH(&retries->awaited, ((struct sfs_retry){ thread, now + RETRY_MS }));
}

bool sfs_retries_await(const struct sfs_retries *retries, pid_t thread, int64_t now)
{
	SFS_EACH (retry, &retries->awaited)
		if (retry->thread == thread && retry->until > now)
			return true;
	return false;
}

void sfs_retries_release(struct sfs_retries *retries)
{
	free(retries->awaited.items);
	*retries = (struct sfs_retries){ 0 };
}
