#include "fs/cli/cli.h"

#include <unistd.h>

#include "core/actions/keeper.h"
#include "core/actions/survey.h"
#include "core/base/lock.h"
#include "core/sync/sync.h"

static void warn(const char *sentence)
{
	sfs_show_progress(NULL, 0, 0);
	sfs_say("%s", sentence);
}

static void add_count(struct sfs_buf *out, size_t count, const char *one, const char *many)
{
	if (count)
		sfs_buf_printf(out, "%s%zu %s", out->len ? ", " : "", count,
			       count == 1 ? one : many);
}

static void print_traffic(const char *label, const struct sfs_sync_traffic *traffic)
{
	struct sfs_buf counts = { 0 };

	add_count(&counts, traffic->sessions, "session", "sessions");
	add_count(&counts, traffic->entries, "entry", "entries");
	add_count(&counts, traffic->files, "file", "files");
	add_count(&counts, traffic->bytes, "byte", "bytes");
	add_count(&counts, traffic->checkpoints, "checkpoint", "checkpoints");
	add_count(&counts, traffic->purges, "purge", "purges");
	sfs_printf("%s %s\n", label, counts.len ? counts.data : "nothing");
	sfs_buf_release(&counts);
}

static void warn_of_secrets(const char *which, size_t count)
{
	if (count)
		sfs_say("warning: the sessions %s hold %zu secret%s; `sesfs secrets` says where",
			which, count, sfs_plural(count));
}

static int confirm(const struct sfs_cli *cli, const char *remote)
{
	char *shown = sfs_sync_shown(remote);

	sfs_say("transcripts may hold secrets, such as keys, passwords and private code. They are "
		"sent unencrypted: whoever can read %s can read them.",
		shown);
	free(shown);
	if (sfs_cli_option(cli, "yes") || !isatty(STDIN_FILENO))
		return 0;

	const struct sfs_selection stored = { .all = sfs_keeps_all(&cli->config),
					      .journaled = true };

	warn_of_secrets("to be sent", sfs_count_selected_secrets(&cli->config, &stored));
	return sfs_confirm("Sync with it?");
}

static int sync_with(struct sfs_cli *cli, const char *remote)
{
	const struct sfs_sync_options options = {
		.remote = remote,
		.checkpoints = sfs_cli_option(cli, "checkpoints") != NULL,
		.may_ask = isatty(STDIN_FILENO),
		.progress = sfs_show_progress,
		.warn = warn,
	};
	struct sfs_sync_report report;
	int err = sfs_sync_is_known(&cli->config, remote) ? 0 : confirm(cli, remote);

	if (!err)
		err = sfs_keep_and_sync(&report, &cli->config, &options);
	if (err)
		return err;
	print_traffic("received", &report.received);
	print_traffic("sent", &report.sent);
	warn_of_secrets("sent", report.secrets);
	return report.failed ? SFS_EXIT_FAILED : 0;
}

static int run(struct sfs_cli *cli)
{
	char *remote = NULL;
	int err = sfs_cli_configure(cli);

	sfs_lock_announce_waits(sfs_say_waiting);
	if (!err)
		err = sfs_sync_address(&remote, &cli->config, sfs_cli_operand(cli, 0));
	if (!err)
		err = sync_with(cli, remote);
	free(remote);
	return err;
}

const struct sfs_command sfs_sync_command = {
	.name = "sync",
	.operands = { "[REMOTE]", 0, 1 },
	.summary = "exchange the store's sessions through a git remote",
	.example = "sesfs sync me@host:sessions.git",
	.options = {
		{ "checkpoints", 0, NULL, "exchange checkpoints of working directories too" },
		{ "yes", 'y', NULL, "do not ask before the first sync with a remote" },
	},
	.run = run,
};
