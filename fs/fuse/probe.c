/*
 * Asking a mount whether it is alive. A request to FUSE has no time limit, and once it has been
 * received not even SIGKILL ends the wait. So a child process asks, and can be left behind.
 */
#include "fs/fuse/mount_point.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/path.h"

enum {
	ANSWER_WAIT_MS = 5000,
	KILL_WAIT_MS = 1000,
	CHUNK_BYTES = 4096 /* a pipe takes this much in one piece */
};

/* Copies the status file to `pipe_end`, and exits with the mount's health. */
static _Noreturn void ask(const char *mount_point, const char *status_path, int pipe_end)
{
	char chunk[CHUNK_BYTES];
	struct statfs ignored;

	/* A child that is left behind must not hold the caller's output open. */
	dup2(pipe_end, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	/* The kernel never answers statfs from a cache. */
	if (statfs(mount_point, &ignored) < 0 && (errno == ENOTCONN || errno == ECONNABORTED))
		_exit(SFS_MOUNT_STALE);

	const int file = open(status_path, O_RDONLY);

	for (ssize_t len; file >= 0 && (len = read(file, chunk, sizeof(chunk))) > 0;)
		if (write(STDIN_FILENO, chunk, (size_t)len) != len)
			break;
	sfs_close(file);
	_exit(SFS_MOUNT_ANSWERS);
}

/* Adds what comes down the pipe to `out`. False if it goes quiet for `wait_ms` before its end. */
static bool drain(struct sfs_buf *out, int pipe_end, int wait_ms)
{
	struct pollfd pending = { pipe_end, POLLIN };

	while (poll(&pending, 1, wait_ms) > 0) {
		const ssize_t len = read(pipe_end, sfs_buf_reserve(out, CHUNK_BYTES), CHUNK_BYTES);

		if (len <= 0)
			return true;
		sfs_buf_set_len(out, out->len + (size_t)len);
	}
	return false;
}

static void await_answer(struct sfs_probe *probe, pid_t child, int pipe_end)
{
	struct sfs_buf answer = { 0 };
	int status = 0;

	if (drain(&answer, pipe_end, ANSWER_WAIT_MS)) {
		waitpid(child, &status, 0);
		if (WIFEXITED(status) && WEXITSTATUS(status) == SFS_MOUNT_STALE)
			probe->health = SFS_MOUNT_STALE;
		else if (sfs_json_parse(&probe->status, sfs_buf_str(&answer)))
			sfs_error_clear();
	} else {
		probe->health = SFS_MOUNT_SILENT;
		/* Until the child has ended, the mount stays busy. */
		kill(child, SIGKILL);
		if (drain(&answer, pipe_end, KILL_WAIT_MS))
			waitpid(child, NULL, 0);
	}
	sfs_buf_release(&answer);
}

int sfs_probe_mount(struct sfs_probe *out, const char *mount_point)
{
	char *status_path = sfs_path_join(mount_point, "status.json");
	int ends[2] = { -1, -1 };
	const pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
	const int err = child < 0 ? sfs_fail_errno("cannot start a process to ask the mount on %s",
						   mount_point)
				  : 0;

	if (!child)
		ask(mount_point, status_path, ends[1]);
	*out = (struct sfs_probe){ .health = err ? SFS_MOUNT_SILENT : SFS_MOUNT_ANSWERS };
	sfs_close(ends[1]);
	if (!err)
		await_answer(out, child, ends[0]);
	sfs_close(ends[0]);
	free(status_path);
	return err;
}
