#include "fs/cli/cli.h"

enum {
	DEFAULT_LIMIT = 10
};

static void remark(const struct sfs_hits *hits, const struct sfs_query *query)
{
	if (!hits->count)
		sfs_say(query->terms.count ? "no session has any of these words, small ones aside"
					   : "the question has no word in it");
}

static int run(struct sfs_cli *cli)
{
	return sfs_cli_ask(cli, &(struct sfs_asking){ DEFAULT_LIMIT, remark, .recalls = true });
}

const struct sfs_command sfs_recall_command = {
	.name = "recall",
	.operands = { "QUESTION...", 1, SFS_ANY_NUMBER },
	.summary = "find sessions by words that you half remember; it takes search's filters",
	.example = "sesfs recall what did we decide about hook chaining project:api",
	.options = {
		{ "json", 0, NULL, "print a JSON array" },
		{ "limit", 0, "N", "the best N, not 10; 0 for all" },
	},
	.run = run,
	.takes_dashes = true,
};
