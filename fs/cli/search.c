#include "fs/cli/cli.h"

enum {
	DEFAULT_LIMIT = 20
};

/* The shell has taken the quotes off, so among several operands one with blanks is a phrase. */
void sfs_cli_add_query(struct sfs_buf *out, const struct sfs_cli *cli)
{
	SFS_EACH (operand, &cli->operands) {
		struct sfs_str text = sfs_str(*operand);
		const size_t start = strcspn(text.data, " :");

		if (cli->operands.count == 1 || !strchr(text.data, ' ') || strchr(text.data, '"')) {
			sfs_buf_printf(out, "%s ", text.data);
			continue;
		}

		/* A filter's name, or the dash that excludes, stays outside the quotes. */
		const size_t outside = text.data[start] == ':' ? start + 1 : text.data[0] == '-';

		sfs_buf_printf(out, "%.*s\"%s\" ", (int)outside, text.data, text.data + outside);
	}
}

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
	const struct sfs_indexing indexing = { SFS_PATIENT, sfs_show_progress, (void *)"Indexing" };
	struct sfs_hits hits = { 0 };
	struct sfs_buf text = { 0 };
	struct sfs_query query;
	uint64_t limit = DEFAULT_LIMIT;
	int err = sfs_cli_number(&limit, cli, "limit");

	sfs_cli_add_query(&text, cli);
	sfs_query_parse(&query, sfs_buf_str(&text));
	if (!err)
		err = sfs_cli_complete(cli);
	if (!err)
		err = sfs_search(&hits, sfs_tree_index(cli->tree), &query, limit ? limit : SIZE_MAX,
				 &indexing);
	if (!err)
		err = sfs_print_hits(&hits, &query, NULL, sfs_cli_option(cli, "json"));
	if (!err)
		remark(&hits, &query);
	free(hits.items);
	sfs_query_release(&query);
	sfs_buf_release(&text);
	return err;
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
