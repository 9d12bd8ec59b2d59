#include "fs/cli/cli.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/actions/keeper.h"
#include "fs/fuse/mount.h"

struct startup {
	const char *mount_point;
	int report_to; /* the pipe to the process that waits for the mount, or -1 */
};

static int clear_stale(struct sfs_cli *cli, const char *dir)
{
	if (sfs_cli_probe(cli, dir).health != SFS_MOUNT_STALE)
		return sfs_fail(
			EBUSY,
			"%s is already mounted. Use it as it is, or first run `sesfs unmount %s`",
			dir, dir);
	sfs_say("clearing the stale mount on %s, left by a sesfs that was killed", dir);
	return sfs_unmount(dir, true, NULL);
}

static void greet(const char *dir, struct sfs_catalog *catalog)
{
	struct sfs_report report;

	sfs_catalog_report(&report, catalog);
	if (report.collected[SFS_ALL])
		sfs_say("%zu session%s in %s; its README.md shows the way",
			report.collected[SFS_ALL], sfs_plural(report.collected[SFS_ALL]), dir);
	else
		sfs_say("mounted on %s. No agent's history was found; `sesfs status` shows where "
			"it looked.\n"
			"To make a first session:\n  cd %s\n  mkdir all/first\n  echo 'Hello' >> "
			"all/first/transcript.md",
			dir, dir);
	if (report.polling)
		sfs_say("inotify has run out, so changes show after a few seconds; raise "
			"fs.inotify.max_user_watches to cure that");
	if (!sfs_keeps_all(sfs_catalog_config(catalog)))
		sfs_warn_of_deletion(sfs_catalog_config(catalog), &report);
	sfs_report_release(&report);
}

static void on_ready(void *context, struct sfs_catalog *catalog)
{
	struct startup *startup = context;

	greet(startup->mount_point, catalog);
	if (chdir("/") < 0)
		sfs_say("warning: the directory that sesfs was started in stays in use");
	if (startup->report_to < 0)
		return;

	const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = STDIN_FILENO; nowhere >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(nowhere, fd);
	sfs_close(nowhere);
	if (write(startup->report_to, "", 1) < 0)
		sfs_error_clear(); /* nobody is waiting any more, which is no reason to stop */
	close(startup->report_to);
}

/* In the parent, gives the command's result once the child is serving or has failed. */
static int detach(struct startup *startup, bool *is_parent)
{
	int ends[2];
	char ready;

	fflush(NULL);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return sfs_fail_errno("cannot start the mount");

	const pid_t child = fork();

	*is_parent = child != 0;
	close(ends[*is_parent]);
	if (!child) {
		/* Any other descriptor may be a pipe that somebody is waiting to see closed. */
		startup->report_to = dup2(ends[1], STDERR_FILENO + 1);
		closefrom(STDERR_FILENO + 2);
		return setsid() < 0 ? sfs_fail_errno("cannot start the mount") : 0;
	}

	const int result = child < 0 ? sfs_fail_errno("cannot start the mount")
			   : read(ends[0], &ready, 1) == 1 ? 0
							   : SFS_EXIT_FAILED;

	close(ends[0]);
	if (result == SFS_EXIT_FAILED)
		waitpid(child, NULL, 0);
	return result;
}

static int run(struct sfs_cli *cli)
{
	const char *dir = sfs_cli_mount_point(cli);
	struct startup startup = { dir, -1 };
	const struct sfs_mount_options mount = { .mount_point = dir,
						 .fuse_options = sfs_cli_option(cli, "options"),
						 .ready = on_ready,
						 .context = &startup };
	bool is_parent = false;

	cli->config.redacts = sfs_cli_option(cli, "redact") != NULL;
	cli->config.read_only = cli->config.redacts || sfs_cli_option(cli, "read-only");
	cli->config.keep_all = sfs_cli_option(cli, "keep") != NULL;
	if (cli->config.keep_all && cli->config.read_only)
		return sfs_cli_misuse(cli, "--keep writes to the store, which --%s forbids",
				      cli->config.redacts ? "redact" : "read-only");

	int err = sfs_cli_configure(cli);

	if (!err)
		err = sfs_check_fuse_device();
	if (!err)
		err = sfs_cli_check_reachable(cli, dir);
	if (!err && sfs_is_mounted(dir))
		err = clear_stale(cli, dir);
	if (!err)
		err = sfs_prepare_mount_point(dir, &cli->config);
	if (!err)
		err = sfs_offer_keeping(cli);
	cli->config.is_live = true;
	if (!err && !sfs_cli_option(cli, "foreground"))
		err = detach(&startup, &is_parent);
	if (!err && !is_parent)
		err = sfs_mount_run(&cli->config, &mount);
	return err;
}

const struct sfs_command sfs_mount_command = {
	.name = "mount",
	.operands = { "[DIR]", 0, 1 },
	.summary = "mount every session on DIR, by default ~/sessions",
	.example = "sesfs mount && grep -r 'connection refused' ~/sessions/all",
	.options = {
		{ "foreground", 'f', NULL, "stay in the foreground until unmounted" },
		{ "read-only", 0, NULL, "refuse every write" },
		{ "redact", 0, NULL, "mask secrets and the home directory everywhere; read-only" },
		{ "keep", 0, NULL, "keep every session, and go on following them" },
		{ "options", 'o', "LIST", "pass options such as allow_other to FUSE" },
	},
	.run = run,
};
