#include "core/base/lock.h"

#include <errno.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

enum {
	QUIET_WAIT_MS = 500,
	RETRY_MS = 10
};

static void (*announce_wait)(const char *holder);

void sfs_lock_announce_waits(void (*announce)(const char *holder))
{
	announce_wait = announce;
}

int sfs_lock(int fd, int operation, const char *holder)
{
	if (announce_wait && !(operation & LOCK_NB)) {
		for (int waited = 0; waited < QUIET_WAIT_MS; waited += RETRY_MS) {
			const int result = flock(fd, operation | LOCK_NB);

			if (!result || errno != EWOULDBLOCK)
				return result;
			poll(NULL, 0, RETRY_MS);
		}
		announce_wait(holder);
	}
	return (int)TEMP_FAILURE_RETRY(flock(fd, operation));
}
