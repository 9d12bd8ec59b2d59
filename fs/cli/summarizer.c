#include "fs/cli/summarizer.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/utf8.h"
#include "core/views/markdown.h"
#include "core/views/parse.h"

#define SUMMARY_MAX ((size_t)16 << 20)

static int read_to_end(struct sfs_buf *out, int fd)
{
	enum {
		CHUNK = 64 * 1024
	};

	for (ssize_t len; (len = read(fd, sfs_buf_reserve(out, CHUNK), CHUNK)) != 0;) {
		if (len < 0 && errno != EINTR)
			return sfs_fail_errno("cannot read the summary");
		sfs_buf_set_len(out, out->len + (size_t)SFS_MAX(len, 0));
		if (out->len > SUMMARY_MAX)
			return sfs_fail(EFBIG, "the summary is longer than %zu MiB",
					SUMMARY_MAX >> 20);
	}
	return 0;
}

/* With read(), since it may be a pipe, as from <(command). */
static int read_summary_file(struct sfs_buf *out, const char *path)
{
	if (sfs_same(path, "-"))
		return read_to_end(out, STDIN_FILENO);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const int err = fd < 0 ? sfs_fail_errno("%s", path) : read_to_end(out, fd);

	sfs_close(fd);
	return err;
}

static int write_message(int fd, uint64_t *offset, const struct sfs_graph *graph,
			 const struct sfs_node *node)
{
	struct sfs_message message = { 0 };
	struct sfs_buf text = { 0 };
	int err = sfs_graph_load(&message, graph, node);

	sfs_markdown_add(&text, &message, node->n);

	const struct sfs_str piece = sfs_str_skip(sfs_buf_str(&text), *offset == 0);

	if (!err)
		err = sfs_write_at(fd, *offset, piece);
	*offset += piece.len;
	sfs_buf_release(&text);
	sfs_message_release(&message);
	return err;
}

static int write_material(int fd, const struct sfs_material *material)
{
	uint64_t offset = 0;
	int err =
		material->prior ? write_message(fd, &offset, material->graph, material->prior) : 0;

	for (size_t i = 0; !err && i < material->messages.count; i++)
		err = write_message(fd, &offset, material->graph, material->messages.items[i]);
	return err;
}

static int start_shell(pid_t *pid, const char *command, int input, int output)
{
	char shell[] = "sh";
	char flag[] = "-c";
	char *const argv[] = { shell, flag, sfs_strdup(command), NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t ignored_here;

	sigemptyset(&ignored_here);
	sigaddset(&ignored_here, SIGPIPE);
	sigaddset(&ignored_here, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &ignored_here);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

	const int code = posix_spawn(pid, "/bin/sh", &actions, &attributes, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	free(argv[2]);
	return code ? sfs_fail(code, "cannot start the summarizer: %s", strerror(code)) : 0;
}

static int wait_for(pid_t pid)
{
	int status;

	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return sfs_fail_errno("cannot wait for the summarizer");
	if (WIFSIGNALED(status))
		return sfs_fail(ECANCELED, "the summarizer was ended by signal %d",
				WTERMSIG(status));
	if (WEXITSTATUS(status))
		return sfs_fail(ECANCELED, "the summarizer failed with status %d",
				WEXITSTATUS(status));
	return 0;
}

static int capture(struct sfs_buf *out, const char *command, int input)
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return sfs_fail_errno("cannot start the summarizer");

	int err = start_shell(&pid, command, input, ends[1]);
	const bool is_running = !err;

	sfs_close(ends[1]);
	if (is_running)
		err = read_to_end(out, ends[0]);
	sfs_close(ends[0]);
	if (!is_running)
		return err;
	if (!err)
		return wait_for(pid);
	kill(pid, SIGTERM);
	waitpid(pid, NULL, 0);
	return err;
}

/* Its input is a file in memory, so a command that prints before it has read all cannot block. */
static int run_summarizer(struct sfs_buf *out, const char *command,
			  const struct sfs_material *material)
{
	const int input = memfd_create("messages", MFD_CLOEXEC);
	int err = input < 0 || setenv("SESFS_FOCUS", material->focus ? material->focus : "", 1) < 0
			  ? sfs_fail_errno("cannot start the summarizer")
			  : write_material(input, material);

	if (!err)
		err = capture(out, command, input);
	sfs_close(input);
	return err;
}

static int add_given(struct sfs_buf *out, const struct sfs_material *material, struct sfs_str bytes)
{
	struct sfs_buf text = { 0 };

	sfs_utf8_from_file(&text, bytes);

	struct sfs_str body = sfs_str_trim(sfs_buf_str(&text));
	int err = body.len ? sfs_check_text(body, 1) : sfs_fail(EINVAL, "it is empty");

	if (err)
		err = sfs_fail_within(err, "the summary cannot be taken");
	sfs_summary_add_header(out, material);
	sfs_buf_putc(out, '\n');
	for (struct sfs_str line; sfs_str_split(&body, '\n', &line);) {
		sfs_str_take_end(&line, "\r");
		sfs_buf_add_str(out, line);
		sfs_buf_putc(out, '\n');
	}
	sfs_buf_release(&text);
	return err;
}

int sfs_cli_check_summary_options(const struct sfs_cli *cli)
{
	if (sfs_cli_option(cli, "summary-file") &&
	    (sfs_cli_option(cli, "summarizer") || sfs_cli_option(cli, "focus")))
		return sfs_cli_misuse(cli,
				      "--summary-file goes with neither --summarizer nor --focus");
	return 0;
}

int sfs_cli_summarise(struct sfs_buf *out, const struct sfs_cli *cli, struct sfs_material *material)
{
	const char *command = sfs_cli_option(cli, "summarizer");
	const char *path = sfs_cli_option(cli, "summary-file");
	struct sfs_buf given = { 0 };

	material->focus = sfs_cli_option(cli, "focus");
	if (!command && !path)
		return sfs_summarise(out, material, 0);

	int err = command ? run_summarizer(&given, command, material)
			  : read_summary_file(&given, path);

	if (!err)
		err = add_given(out, material, sfs_buf_str(&given));
	sfs_buf_release(&given);
	return err ? sfs_fail_within(err, "nothing was changed") : 0;
}
