/*
 * A thread that is invalidating a name waits for the requests in that directory, and on Linux 6
 * unkillably. If the daemon is killed just then, nobody answers them, the thread never ends, and
 * the device stays open. So a process of its own stands by to abort the connection.
 */
#include "fs/fuse/watchdog.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/file.h"

/* The file is opened beforehand, since a later mount may get this connection's number. */
static _Noreturn void stand_by(int from, pid_t daemon)
{
	char path[PATH_MAX] = "";
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_PDEATHSIG, SIGUSR1);
	dup2(from, STDIN_FILENO);
	closefrom(STDOUT_FILENO);

	const bool is_told = !chdir("/") && recv(STDIN_FILENO, path, sizeof(path) - 1, 0) > 0;
	const int control = is_told ? open(path, O_WRONLY) : -1;
	siginfo_t cause = { 0 };

	close(STDIN_FILENO);
	while (control >= 0 && getppid() == daemon && cause.si_signo != SIGUSR1)
		sigwaitinfo(&all, &cause);
	_exit(control >= 0 && write(control, "1", 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

struct sfs_watchdog sfs_watchdog_start(void)
{
	const pid_t daemon = getpid();
	int ends[2] = { -1, -1 };
	const pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ? -1 : fork();

	if (!pid)
		stand_by(ends[1], daemon);
	sfs_close(ends[1]);
	return (struct sfs_watchdog){ pid, ends[0] };
}

void sfs_watchdog_arm(const struct sfs_watchdog *watchdog, const char *mount_point)
{
	struct statx st;

	/* Asked in this way, the kernel gives the device's number without a request. */
	if (statx(AT_FDCWD, mount_point, AT_STATX_DONT_SYNC, 0, &st) < 0)
		return;

	char *path = sfs_sprintf("/sys/fs/fuse/connections/%u/abort", st.stx_dev_minor);

	send(watchdog->socket, path, strlen(path), MSG_NOSIGNAL);
	free(path);
}

void sfs_watchdog_stop(const struct sfs_watchdog *watchdog)
{
	sfs_close(watchdog->socket);
	if (watchdog->pid > 0) {
		kill(watchdog->pid, SIGKILL);
		waitpid(watchdog->pid, NULL, 0);
	}
}
