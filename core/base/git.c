#include "core/base/git.h"

#include <pthread.h>

static int start_result;

static void start(void)
{
	start_result = git_libgit2_init();
}

int sfs_git_start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
	return start_result < 0 ? sfs_fail(EIO, "libgit2 cannot start") : 0;
}

static int errno_for(int result)
{
	switch (result) {
	case GIT_ENOTFOUND:
	case GIT_EUNBORNBRANCH:
		return ENOENT;
	case GIT_EEXISTS:
		return EEXIST;
	case GIT_ELOCKED:
	case GIT_EMODIFIED:
		return EAGAIN;
	case GIT_EAUTH:
	case GIT_ECERTIFICATE:
	case GIT_EOWNER:
		return EACCES;
	case GIT_EINVALIDSPEC:
		return EINVAL;
	default:
		return EIO;
	}
}

int sfs_git_check(int result, const char *what)
{
	if (result >= 0)
		return 0;

	const git_error *last = git_error_last();
	const int code = errno_for(result);

	return sfs_fail(code, "%s: %s", what, last && last->message ? last->message : "git failed");
}
