#include "fs/cli/cli.h"

enum {
	DEFAULT_LIMIT = 10
};

static int run(struct sfs_cli *cli)
{
	const struct sfs_indexing indexing = { SFS_PATIENT, sfs_show_progress, (void *)"Indexing" };
	struct sfs_question question = { 0 };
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
		err = sfs_recall(&hits, &question, sfs_tree_index(cli->tree), &query,
				 limit ? limit : SIZE_MAX, &indexing);
	if (!err)
		err = sfs_print_hits(&hits, &query, &question, sfs_cli_option(cli, "json"));
	if (!err && !hits.count)
		sfs_say(question.count ? "no session has any of these words"
				       : "the question has no word that tells sessions apart; "
					 "`sesfs search` finds any");
	free(hits.items);
	sfs_question_release(&question);
	sfs_query_release(&query);
	sfs_buf_release(&text);
	return err;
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
