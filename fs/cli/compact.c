#include "fs/cli/cli.h"

#include <inttypes.h>
#include <math.h>

/* In a struct sfs_retain, 0 means that the option was not given. */
static int refuse_zero(const struct sfs_cli *cli, const char *name, bool is_zero)
{
	return is_zero && sfs_cli_option(cli, name)
		       ? sfs_cli_misuse(cli, "--%s must be more than 0; --clear keeps nothing",
					name)
		       : 0;
}

static int read_options(struct sfs_retain *retain, const struct sfs_cli *cli)
{
	const char *fraction = sfs_cli_option(cli, "keep-fraction");
	char *end = NULL;

	for (const struct sfs_option *option = cli->command->options;
	     !sfs_same(option->name, "clear"); option++)
		if (sfs_cli_option(cli, "clear") && sfs_cli_option(cli, option->name))
			return sfs_cli_misuse(cli, "--clear does not go with --%s", option->name);
	if (fraction) {
		retain->fraction = strtod(fraction, &end);
		if (end == fraction || *end || isnan(retain->fraction) || retain->fraction < 0 ||
		    retain->fraction > 1)
			return sfs_cli_misuse(cli,
					      "--keep-fraction takes a number from 0 to 1, such as "
					      "0.3, not \"%s\"",
					      fraction);
	}
	if (sfs_cli_number(&retain->messages, cli, "keep-messages") ||
	    sfs_cli_number(&retain->tokens, cli, "keep-tokens") ||
	    refuse_zero(cli, "keep-messages", !retain->messages) ||
	    refuse_zero(cli, "keep-tokens", !retain->tokens) ||
	    refuse_zero(cli, "keep-fraction", retain->fraction <= 0))
		return SFS_EXIT_USAGE;
	return 0;
}

static void report(const struct sfs_summarised *done)
{
	if (done->messages)
		sfs_printf("Compacted %zu messages", done->messages);
	else
		sfs_printf("Cleared");
	if (done->branch)
		sfs_printf(" on %s; its context went from %" PRIu64 " to %" PRIu64 " tokens",
			   done->branch, done->tokens_before, done->tokens_after);
	sfs_printf(".\n");
}

static int run(struct sfs_cli *cli)
{
	const bool clears = sfs_cli_option(cli, "clear");
	struct sfs_summarised done = { 0 };
	struct sfs_retain retain = { 0 };
	struct sfs_summarizer by;
	struct sfs_file *file;

	if (read_options(&retain, cli) || sfs_cli_summarizer(&by, cli))
		return SFS_EXIT_USAGE;

	int err = sfs_cli_find_session(&file, cli, cli->operands.items[0]);

	if (!err)
		err = sfs_compact(&done, sfs_file_card(file), sfs_file_position(file), retain,
				  clears ? NULL : &by);
	if (!err && (clears || done.messages))
		report(&done);
	else if (!err)
		sfs_say("nothing to compact: every message of the context is to be kept");
	free(done.branch);
	return err;
}

const struct sfs_command sfs_compact_command = {
	.name = "compact",
	.operands = { "PATH", 1, 1 },
	.summary = "shorten the context with a summary; the transcript stays whole",
	.example = "sesfs compact last --keep-tokens 8000 --focus 'the parser'",
	.options = {
		{ "keep-messages", 0, "N", "keep the last N messages (20; from 5 to 200)" },
		{ "keep-tokens", 0, "N", "instead, keep those that fit in N tokens (up to 64000)" },
		{ "keep-fraction", 0, "F",
		  "instead, keep this share of the tokens (0.05 to 0.9), in whole turns" },
		SFS_SUMMARY_OPTIONS,
		{ "clear", 0, NULL, "start an empty context, with no summary" },
	},
	.run = run,
};
