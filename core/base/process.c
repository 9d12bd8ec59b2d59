#include "core/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/file.h"

enum {
	READ_SIZE = 64 * 1024,
	PAUSE_MAX_MS = 64, /* between two looks at whether a quiet child has exited */
	GRACE_MS = 1000,   /* from SIGTERM to SIGKILL */
};

enum stream {
	OUTPUT,
	ERRORS,
	STREAMS
};

struct child {
	const struct sfs_process *process;
	struct sfs_buf *buffers[STREAMS];
	pid_t pid;
	struct pollfd pipes[STREAMS]; /* the ends to read; -1 if shared or at its end */
	bool has_exited;
	int status; /* as waitpid() gives it */
};

static bool is_changed(const char *variable, const char *const *changes)
{
	const size_t len = strcspn(variable, "=");

	for (; changes && *changes; changes++)
		if (strcspn(*changes, "=") == len && !strncmp(*changes, variable, len))
			return true;
	return false;
}

/* The caller frees the list, whose strings are borrowed. */
static const char **changed_environment(const char *const *changes)
{
	SFS_ARRAY(const char *) variables = { 0 };

	for (char *const *variable = environ; variable && *variable; variable++)
		if (!is_changed(*variable, changes))
			SFS_PUSH(&variables, *variable);
	for (; changes && *changes; changes++)
		if (strchr(*changes, '=') && !is_changed(*changes, changes + 1))
			SFS_PUSH(&variables, *changes);
	SFS_PUSH(&variables, NULL);
	return variables.items;
}

/*
 * `streams` become its descriptors 0, 1 and 2. It stays in this process group, so that it can ask
 * at the terminal and Ctrl-C reaches it.
 */
static int spawn(struct child *child, const int streams[static 1 + STREAMS])
{
	const struct sfs_process *process = child->process;
	const char **variables = changed_environment(process->environment);
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigaddset(&signals, SIGPIPE); /* sesfs ignores these two */
	sigaddset(&signals, SIGXFSZ);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (streams[fd] >= 0)
			posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
	if (process->dir)
		posix_spawn_file_actions_addchdir_np(&actions, process->dir);

	const int code = posix_spawnp(&child->pid, process->argv[0], &actions, &attributes,
				      (char *const *)process->argv, (char *const *)variables);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	free(variables);
	return code ? sfs_fail(code, "cannot run %s%s%s: %s", process->argv[0],
			       process->dir ? " in " : "", process->dir ? process->dir : "",
			       strerror(code))
		    : 0;
}

/* Its input is a file in memory, so a program that prints before it has read all cannot block. */
static int start(struct child *child)
{
	const char *name = child->process->argv[0];
	int streams[1 + STREAMS] = { memfd_create("input", MFD_CLOEXEC), -1, -1 };
	int err = streams[0] < 0 ? sfs_fail_errno("cannot run %s", name)
				 : sfs_write_at(streams[0], 0, child->process->input);

	for (enum stream stream = OUTPUT; !err && stream < STREAMS; stream++) {
		int ends[2] = { -1, -1 };

		if (child->buffers[stream] && pipe2(ends, O_CLOEXEC) < 0)
			err = sfs_fail_errno("cannot run %s", name);
		child->pipes[stream] = (struct pollfd){ ends[0], POLLIN };
		streams[1 + stream] = ends[1];
	}
	if (!err)
		err = spawn(child, streams);
	for (size_t i = 0; i < SFS_COUNT(streams); i++)
		sfs_close(streams[i]);
	return err;
}

static int read_stream(struct child *child, enum stream stream)
{
	const struct sfs_process *process = child->process;
	struct sfs_buf *buffer = child->buffers[stream];
	int *fd = &child->pipes[stream].fd;
	const ssize_t len = read(*fd, sfs_buf_reserve(buffer, READ_SIZE), READ_SIZE);

	sfs_buf_set_len(buffer, buffer->len + (size_t)SFS_MAX(len, 0));
	if (len < 0)
		return errno == EINTR ? 0 : sfs_fail_errno("cannot read from %s", process->argv[0]);
	if (!len) {
		sfs_close(*fd);
		*fd = -1;
	} else if (stream == ERRORS && process->on_errors) {
		process->on_errors(buffer, process->context);
	}
	return process->output_max && buffer->len > process->output_max
		       ? sfs_fail(EFBIG, "%s printed more than %zu bytes", process->argv[0],
				  process->output_max)
		       : 0;
}

/* Returns how many pipes had something to read. */
static int read_streams(struct child *child, int wait_ms)
{
	const int ready = (int)TEMP_FAILURE_RETRY(poll(child->pipes, STREAMS, wait_ms));
	int err = 0;

	if (ready < 0)
		return sfs_fail_errno("cannot wait for %s", child->process->argv[0]);
	for (enum stream stream = OUTPUT; !err && stream < STREAMS; stream++)
		if (child->pipes[stream].revents)
			err = read_stream(child, stream);
	return err ? err : ready;
}

static int reap(struct child *child, int flags)
{
	const pid_t found = TEMP_FAILURE_RETRY(waitpid(child->pid, &child->status, flags));

	child->has_exited = found != 0;
	return found < 0 ? sfs_fail_errno("cannot wait for %s", child->process->argv[0]) : 0;
}

/* The pipes' end is no sign of the exit: ssh, for one, leaves them open in a daemon. */
static int follow(struct child *child)
{
	const int64_t limit = child->process->silence_ms;
	int64_t silent_ms = 0; /* counts only waiting, so that Ctrl-Z uses none of it up */

	for (;;) {
		const int pause_ms = (int)SFS_MIN(silent_ms / 4 + 1, PAUSE_MAX_MS);
		const int ready = read_streams(child, child->has_exited ? 0 : pause_ms);

		if (ready < 0 || (!ready && child->has_exited))
			return ready;

		const int err = child->has_exited ? 0 : reap(child, WNOHANG);

		if (err)
			return err;
		silent_ms = ready ? 0 : silent_ms + pause_ms;
		if (limit && silent_ms >= limit && !child->has_exited)
			return sfs_fail(ETIMEDOUT, "%s was silent for %g s",
					child->process->argv[0], (double)limit / SFS_SECOND);
	}
}

/* A process's children are listed first, since its end gives them to another parent. */
static void signal_tree(pid_t pid, int signal_number)
{
	char *path = sfs_sprintf("/proc/%d/task/%d/children", pid, pid);
	struct sfs_buf children = { 0 };
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		sfs_read_some(&children, fd, 0, READ_SIZE);
	sfs_close(fd);
	kill(pid, signal_number);

	struct sfs_str rest = sfs_buf_str(&children);

	for (uint64_t next; sfs_str_take_number(&rest, &next) && sfs_str_take(&rest, " ");)
		signal_tree((pid_t)next, signal_number);
	sfs_buf_release(&children);
	free(path);
}

static void stop(struct child *child)
{
	signal_tree(child->pid, SIGTERM);
	for (int waited = 0; waited < GRACE_MS && !child->has_exited; waited += PAUSE_MAX_MS) {
		poll(NULL, 0, PAUSE_MAX_MS);
		reap(child, WNOHANG);
	}
	if (child->has_exited)
		return;
	signal_tree(child->pid, SIGKILL);
	reap(child, 0);
}

int sfs_process_run(const struct sfs_process *process)
{
	struct child child = { process,
			       { process->output, process->errors },
			       .pipes = { { -1 }, { -1 } } };
	int err = start(&child);

	if (!err) {
		err = follow(&child);
		if (!child.has_exited)
			stop(&child);
	}
	for (enum stream stream = OUTPUT; stream < STREAMS; stream++)
		sfs_close(child.pipes[stream].fd);
	if (!err && WIFSIGNALED(child.status))
		err = sfs_fail(ECANCELED, "%s was ended by signal %d", process->argv[0],
			       WTERMSIG(child.status));
	return err ? err : WEXITSTATUS(child.status);
}
