#include "fs/cli/cli.h"

#include <inttypes.h>

#include "core/actions/check.h"
#include "core/base/utf8.h"

/* A failure to print changes nothing: the exit status must still tell of the damage. */
static void print_line(const char *path, uint64_t number, const char *sentence)
{
	struct sfs_buf line = { 0 };
	struct sfs_str cause = sfs_str(sentence);

	if (sfs_str_take(&cause, path))
		sfs_str_take(&cause, ":");
	sfs_utf8_add_line(&line, sfs_str(path), SIZE_MAX);
	if (number)
		sfs_buf_printf(&line, ":%" PRIu64, number);
	sfs_buf_puts(&line, ": ");
	sfs_utf8_add_line(&line, sfs_str_trim(cause), SIZE_MAX);
	sfs_buf_putc(&line, '\n');
	sfs_print_buf(&line);
}

static void say_not_repaired(int err)
{
	sfs_say("not repaired: %s", sfs_error_text(err));
}

static int run(struct sfs_cli *cli)
{
	struct sfs_store_check check = { sfs_cli_option(cli, "repair"), print_line,
					 say_not_repaired, sfs_show_progress, (void *)"checking" };
	int err = sfs_cli_configure(cli);

	if (err)
		return err;
	err = sfs_check_store(&check, &cli->config);
	if (err == -ENOENT && (!sfs_cli_option(cli, "store") || sfs_is_dir(cli->config.store)))
		err = 0; /* nothing has been written yet */
	if (err)
		return err;
	if (!check.damaged) {
		sfs_say("no damage in %s (journals: %zu, entries: %" PRIu64 ")", cli->config.store,
			check.journals, check.entries);
		return 0;
	}
	sfs_say("problems in %zu of %zu sessions; %s", check.damaged, check.journals,
		check.repairs
			? "a repair cannot mend those"
			: "`sesfs check --repair` mends damaged lines, and keeps the originals");
	return SFS_EXIT_FAILED;
}

const struct sfs_command sfs_check_command = {
	.name = "check",
	.operands = { "" },
	.summary = "verify the store, and name whatever is damaged",
	.example = "sesfs check || sesfs check --repair",
	.options = {
		{ "repair", 0, NULL,
		  "rewrite each damaged journal, keeping the original, and give lost messages a branch" },
	},
	.run = run,
};
