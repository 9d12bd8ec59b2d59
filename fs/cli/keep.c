#include "fs/cli/cli.h"

#include "core/actions/keeper.h"
#include "core/base/path.h"
#include "core/session/keep.h"
#include "core/session/snapshots.h"

static int find_ids(struct sfs_strings *out, struct sfs_cli *cli)
{
	int err = 0;

	for (size_t i = 0; i < cli->operands.count && !err; i++) {
		struct sfs_file *file;

		err = sfs_cli_find_session(&file, cli, cli->operands.items[i]);
		if (!err)
			sfs_strings_add_once(out, sfs_card_id(sfs_file_card(file)));
		sfs_file_drop(file);
	}
	return err;
}

static int keep(struct sfs_cli *cli, const struct sfs_strings *ids)
{
	struct sfs_keep_result result = { 0 };
	struct sfs_buf out = { 0 };
	char label[] = "Keeping";

	sfs_catalog_keep(&result, cli->catalog, ids, sfs_show_progress, label);
	SFS_EACH (sentence, &result.replaced)
		sfs_say("%s", *sentence);
	SFS_EACH (failure, &result.failures)
		sfs_say("cannot keep %s", *failure);
	sfs_buf_printf(&out, "%zu session%s and %zu subagent%s kept\n", result.sessions,
		       result.sessions == 1 ? "" : "s", result.subagents,
		       result.subagents == 1 ? "" : "s");

	const int err = sfs_print_buf(&out);
	const bool failed = result.failures.count;

	sfs_keep_result_release(&result);
	return failed ? SFS_EXIT_FAILED : err;
}

/* With `must`, it is a failure if the session has no files to give. */
static int give_back(struct sfs_card *card, const char *dir, bool must)
{
	struct sfs_source source = { 0 };
	struct sfs_session *session;
	int err = sfs_card_lock(&session, card);

	if (err)
		return err;
	if (sfs_kept_manifest(&session->ledger))
		err = sfs_snapshots_restore(&source, session, dir);
	else if (must)
		err = sfs_fail(ENOENT, "%s: %s", session->state->meta.name,
			       session->state->meta.kept
				       ? "only its messages are kept; `sesfs export` writes those"
				       : "it is not kept");
	sfs_card_unlock(card);
	if (!err && source.index_entry && source.agent->restore_entry)
		err = source.agent->restore_entry(&source);
	if (!err && source.path)
		err = sfs_print_path(source.path);
	sfs_source_release(&source);
	return err;
}

/* Goes on after a failure, so that one file in the way does not hold back the rest. */
static int restore(struct sfs_cli *cli, const struct sfs_strings *ids)
{
	char *dir = sfs_path_absolute(sfs_cli_option(cli, "restore"));
	struct sfs_rows rows = { 0 };
	int result = 0;

	sfs_catalog_rows(&rows, cli->catalog);
	SFS_EACH (row, &rows) {
		const bool is_named = ids && sfs_strings_have(ids, sfs_card_id(row->card));
		const bool is_wanted =
			ids ? sfs_card_descends(row->card, ids) : row->collection != SFS_TRASH;
		const int err = is_named || (is_wanted && row->summary->meta.kept)
					? give_back(row->card, dir, is_named)
					: 0;

		if (err) {
			sfs_say("%s", sfs_error_text(err));
			result = SFS_EXIT_FAILED;
		}
	}
	sfs_rows_release(&rows);
	free(dir);
	return result;
}

static int run(struct sfs_cli *cli)
{
	const char *dir = sfs_cli_option(cli, "restore");
	const bool all = sfs_cli_option(cli, "all") != NULL;
	struct sfs_strings ids = { 0 };

	if (all == (cli->operands.count > 0))
		return sfs_cli_misuse(cli, "name some sessions, or else give --all");
	if (dir && !*dir)
		return sfs_cli_misuse(cli, "--restore needs a directory");

	int err = sfs_cli_open(cli);

	if (!err)
		err = find_ids(&ids, cli);
	if (!err)
		err = (dir ? restore : keep)(cli, all ? NULL : &ids);
	sfs_strings_release(&ids);
	return err;
}

static const struct sfs_option options[] = {
	{ "all", 'a', NULL, "every session" },
	{ "restore", 0, "DIR",
	  "write the kept files there instead, exactly as the agent had them" },
	{ 0 },
};

const struct sfs_command sfs_keep_command = {
	.name = "keep",
	.operands = { "SESSION... | --all", 0, SFS_ANY_NUMBER },
	.summary = "copy sessions into the store, so that they outlast the agent's files",
	.example = "sesfs keep --all",
	.options = options,
	.run = run,
};
