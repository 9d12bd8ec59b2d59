#include "fs/cli/launch.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/base/utf8.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,+@"

char *sfs_find_program(const char *name)
{
	struct sfs_str rest = sfs_str(sfs_env("PATH") ? sfs_env("PATH") : "/usr/bin:/bin");
	char *found = NULL;

	for (struct sfs_str dir; !found && sfs_str_split(&rest, ':', &dir);) {
		char *path = sfs_sprintf("%.*s%s%s", SFS_STR_ARG(dir), dir.len ? "/" : "", name);

		if (sfs_is_file(path) && !access(path, X_OK))
			found = sfs_path_absolute(path);
		free(path);
	}
	return found;
}

static bool could_drive_terminal(struct sfs_str word)
{
	while (word.len) {
		const int32_t character = sfs_utf8_take(&word);

		if (character < ' ' || (character >= 0x7f && character < 0xa0))
			return true;
	}
	return false;
}

static void add_quoted(struct sfs_buf *out, const char *word)
{
	const bool escapes = could_drive_terminal(sfs_str(word));

	if (*word && !word[strspn(word, PLAIN_CHARACTERS)]) {
		sfs_buf_puts(out, word);
		return;
	}
	sfs_buf_puts(out, escapes ? "$'" : "'");
	for (; *word; word++) {
		if (escapes && *word != ' ' && !strchr(PLAIN_CHARACTERS, *word))
			sfs_buf_printf(out, "\\%03o", (unsigned char)*word);
		else if (*word == '\'')
			sfs_buf_puts(out, "'\\''");
		else
			sfs_buf_putc(out, *word);
	}
	sfs_buf_putc(out, '\'');
}

static void add_command(struct sfs_buf *out, const struct sfs_launch *launch,
			const struct sfs_strings *words)
{
	sfs_buf_puts(out, " &&");
	SFS_EACH (setting, &launch->environment) {
		const size_t name_len = strcspn(*setting, "=") + 1;

		sfs_buf_printf(out, " %.*s", (int)name_len, *setting);
		add_quoted(out, *setting + name_len);
	}
	SFS_EACH (word, words) {
		sfs_buf_putc(out, ' ');
		add_quoted(out, *word);
	}
}

int sfs_launch_print(const struct sfs_launch *launch, const char *cwd)
{
	struct sfs_buf out = { 0 };

	sfs_buf_puts(&out, "cd ");
	add_quoted(&out, cwd);
	if (launch->prepare.count)
		add_command(&out, launch, &launch->prepare);
	add_command(&out, launch, &launch->argv);
	sfs_buf_putc(&out, '\n');
	return sfs_print_buf(&out);
}

static char *const *terminated(struct sfs_strings *words)
{
	SFS_PUSH(words, NULL);
	words->count--;
	return words->items;
}

static int run_first(struct sfs_strings *words, const char *program)
{
	pid_t child;
	int status;
	const int cause = posix_spawn(&child, program, NULL, NULL, terminated(words), environ);

	if (cause)
		return sfs_fail(cause, "cannot start %s: %s", program, strerror(cause));
	if (waitpid(child, &status, 0) < 0)
		return sfs_fail_errno("cannot wait for %s", program);
	return status ? sfs_fail(EIO, "`%s %s` failed", words->items[0], words->items[1]) : 0;
}

static int enter(const struct sfs_launch *launch, const char *cwd)
{
	if (chdir(cwd) < 0 || setenv("PWD", cwd, true) < 0)
		return sfs_fail_errno("%s", cwd);
	SFS_EACH (setting, &launch->environment) {
		char *name = sfs_strndup(*setting, strcspn(*setting, "="));
		const int result = setenv(name, *setting + strlen(name) + 1, true);

		free(name);
		if (result < 0)
			return sfs_fail_errno("cannot set the environment");
	}
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	return 0;
}

int sfs_launch_exec(struct sfs_launch *launch, const char *program, const char *cwd)
{
	int err = enter(launch, cwd);

	fflush(NULL);
	if (!err && launch->prepare.count)
		err = run_first(&launch->prepare, program);
	if (err)
		return err;
	execv(program, terminated(&launch->argv));
	return sfs_fail_errno("cannot start %s", program);
}
