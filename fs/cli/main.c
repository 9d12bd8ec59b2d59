#include "fs/cli/cli.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/limits.h"

const struct sfs_command *const sfs_commands[] = {
	&sfs_mount_command,
	&sfs_unmount_command,
	&sfs_status_command,
	&sfs_recall_command,
	&sfs_search_command,
	&sfs_blame_command,
	&sfs_list_command,
	&sfs_ls_command,
	&sfs_cat_command,
	&sfs_stats_command,
	&sfs_plans_command,
	&sfs_append_command,
	&sfs_fork_command,
	&sfs_merge_command,
	&sfs_compact_command,
	&sfs_resume_command,
	&sfs_export_command,
	&sfs_secrets_command,
	&sfs_import_command,
	&sfs_keep_command,
	&sfs_sync_command,
	&sfs_history_command,
	&sfs_checkpoint_command,
	&sfs_restore_command,
	&sfs_index_command,
	&sfs_check_command,
	&sfs_clean_command,
	&sfs_purge_command,
	NULL,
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
	if (name[0] == '-')
		sfs_say("the command comes first, and then options such as %s", name);
	else if (near)
		sfs_say("there is no command \"%s\"; did you mean \"%s\"?", name, near);
	else
		sfs_say("there is no command \"%s\"; `sesfs --help` lists them", name);
	return NULL;
}

/* Each session in memory holds its files open. */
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

/* Or a journal could be opened as descriptor 2, and have an error message written over it. */
static bool fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
			return false;
	return true;
}

/* Left to itself, glibc holds on to a large buffer that is freed, and does so for each thread. */
static void limit_malloc_hoarding(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, SFS_MIB);
	mallopt(M_TRIM_THRESHOLD, 4 * SFS_MIB);
	mallopt(M_ARENA_MAX, 2 * (int)SFS_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1));
#endif
}

static int run(struct sfs_cli *cli, char *const *argv)
{
	const int result = sfs_cli_parse(cli, argv);

	if (result || !sfs_cli_option(cli, "help"))
		return result ? result : cli->command->run(cli);
	sfs_print_help(cli->command);
	return 0;
}

static int dispatch(struct sfs_cli *cli, char *const *words, size_t count)
{
	const bool wants_help = !count || sfs_same(words[0], "--help") ||
				sfs_same(words[0], "-h") || sfs_same(words[0], "help");

	if (wants_help && count <= 1) {
		sfs_print_overview();
		return count ? 0 : SFS_EXIT_USAGE;
	}
	if (sfs_same(words[0], "--version") || sfs_same(words[0], "-V"))
		return sfs_print(SFS_STR("sesfs " SESFS_VERSION "\n"));
	if (sfs_same(words[0], "--complete")) {
		sfs_print_completions(cli, words + 1, count - 1);
		return 0;
	}
	if (sfs_same(words[0], "--manual")) {
		sfs_print_manual();
		return 0;
	}
	cli->command = find_command(words[wants_help]);
	if (!cli->command)
		return SFS_EXIT_USAGE;
	if (wants_help)
		sfs_print_help(cli->command);
	return wants_help ? 0 : run(cli, words + 1);
}

/* Gives the exit status. */
static int finish(struct sfs_cli *cli, int result)
{
	if (!result)
		result = sfs_flush();
	if (result < 0 && result != -EPIPE)
		sfs_say("%s", sfs_error_text(result));
	sfs_cli_close(cli);
	sfs_config_release(&cli->config);
	SFS_MAP_EACH (probe, &cli->probes) {
		json_object_put(((struct sfs_probe *)probe->pointer)->status);
		free(probe->pointer);
	}
	sfs_map_release(&cli->probes);
	sfs_strings_release(&cli->paths);
	free(cli->files.items);
	free(cli->operands.items);
	free(cli->given.items);
	return result == -EPIPE ? 0 : result < 0 ? SFS_EXIT_FAILED : result;
}

int main(int argc, char **argv)
{
	struct sfs_cli cli = { 0 };

	if (!fill_standard_descriptors())
		return SFS_EXIT_FAILED;
	/* A closed pipe or a limit on file size is then an error like any other. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	allow_more_files();
	limit_malloc_hoarding();
	return finish(&cli, dispatch(&cli, argv + 1, argc > 0 ? (size_t)argc - 1 : 0));
}
