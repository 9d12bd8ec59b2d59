#include "fs/cli/cli.h"

enum {
	DEFAULT_LIMIT = 20
};

static void remark(const struct sfs_hits *hits, const struct sfs_query *query)
{
	if (!query->asks_for_anything)
		sfs_say("the query has no word in it; `grep -r` in the mount finds punctuation");
	else if (hits->has_more)
		sfs_say("these are the best %zu; --limit shows more", hits->count);
	else if (!hits->count)
		sfs_say("no message matches%s",
			sfs_terminal_columns() && query->terms.count
				? "; `sesfs recall` takes any of the words, in any form"
				: "");
}

static int run(struct sfs_cli *cli)
{
	return sfs_cli_ask(cli, &(struct sfs_asking){ DEFAULT_LIMIT, remark });
}

const struct sfs_command sfs_search_command = {
	.name = "search",
	.operands = { "QUERY...", 1, SFS_ANY_NUMBER },
	.summary =
		"find messages by words, \"phrases\", prefix*, -not and filters such as role:user",
	.example = "sesfs search '\"connection refused\" -docker role:tool after:2026-01-01'",
	.options = {
		{ "json", 0, NULL, "print a JSON array" },
		{ "limit", 0, "N", "the best N, not 20; 0 for all" },
	},
	.run = run,
	.takes_dashes = true,
};
