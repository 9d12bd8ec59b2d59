#include "fs/cli/cli.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "fs/cli/commands.h"

const struct sfs_command *const sfs_commands[] = {
	&sfs_mount_command,   &sfs_unmount_command, &sfs_status_command, &sfs_list_command,
	&sfs_ls_command,      &sfs_cat_command,	    &sfs_append_command, &sfs_search_command, &sfs_index_command, &sfs_fork_command,
	&sfs_history_command, &sfs_resume_command,  &sfs_export_command, NULL,
};

static const struct sfs_command *find_command(const char *name)
{
	const char *near = NULL;

	for (const struct sfs_command *const *command = sfs_commands; *command; command++) {
		if (sfs_same((*command)->name, name))
			return *command;
		if (!near && sfs_is_near(name, (*command)->name))
			near = (*command)->name;
	}
	if (near)
		sfs_say("there is no command \"%s\"; did you mean \"%s\"?", name, near);
	else
		sfs_say("there is no command \"%s\"; `sesfs --help` lists them", name);
	return NULL;
}

/* Each session in memory keeps its files open. */
static void allow_more_files(void)
{
	enum {
		PLENTY = 65536
	};
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files) && files.rlim_cur < PLENTY) {
		files.rlim_cur = SFS_MIN(files.rlim_max, (rlim_t)PLENTY);
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static int run(struct sfs_cli *cli, char *const *argv)
{
	int result = sfs_cli_parse(cli, argv);

	if (!result && sfs_cli_option(cli, "help"))
		sfs_print_help(cli->command);
	else if (!result)
		result = cli->command->run(cli);
	if (!result && fflush(stdout) == EOF)
		result = sfs_fail_errno("cannot write the result");
	if (result < 0 && result != -EPIPE)
		sfs_say("%s", sfs_error_text(result));
	sfs_tree_free(cli->tree);
	sfs_catalog_close(cli->catalog);
	sfs_config_release(&cli->config);
	free(cli->operands.items);
	free(cli->given.items);
	return result == -EPIPE ? 0 : result < 0 ? SFS_EXIT_FAILED : result;
}

int main(int argc, char **argv)
{
	const bool wants_help = argc < 2 || sfs_same(argv[1], "--help") ||
				sfs_same(argv[1], "-h") || sfs_same(argv[1], "help");

	if (wants_help && argc <= 2) {
		sfs_print_overview();
		return argc < 2 ? SFS_EXIT_USAGE : 0;
	}
	if (sfs_same(argv[1], "--version") || sfs_same(argv[1], "-V"))
		return puts("sesfs " SESFS_VERSION) == EOF;

	struct sfs_cli cli = { .command = find_command(argv[1 + wants_help]) };

	if (!cli.command)
		return SFS_EXIT_USAGE;
	if (wants_help) {
		sfs_print_help(cli.command);
		return 0;
	}
	/* A closed pipe or a limit on file size is then an error like any other. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	allow_more_files();
	return run(&cli, argv + 2);
}
