#include "fs/cli/cli.h"

#include "core/context/merge.h"
#include "fs/cli/position.h"
#include "fs/cli/summarizer.h"

static int commit(const struct sfs_cli_position *branch, const struct sfs_material *material,
		  struct sfs_str summary)
{
	struct sfs_session *session;
	int err = sfs_card_lock(&session, branch->card);

	if (err)
		return err;
	err = sfs_merge_commit(session, branch->at.ref->key, material, summary);

	char *current = sfs_strdup(session->state->current->name);

	sfs_card_unlock(branch->card);
	if (!err)
		err = sfs_print_place(branch->card, current);
	free(current);
	return err;
}

static int run(struct sfs_cli *cli)
{
	struct sfs_material material = { 0 };
	struct sfs_buf summary = { 0 };
	struct sfs_cli_position branch;
	int err = sfs_cli_check_summary_options(cli);

	if (err)
		return err;
	err = sfs_cli_position_open(&branch, cli, cli->operands.items[0]);
	if (!err)
		err = sfs_merge_prepare(&material, branch.state, branch.at.ref);
	if (!err && !material.messages.count)
		sfs_say("%s has nothing new, so no summary is added", material.branch);
	else if (!err)
		err = sfs_cli_summarise(&summary, cli, &material);
	if (!err)
		err = commit(&branch, &material, sfs_buf_str(&summary));
	sfs_buf_release(&summary);
	free(material.messages.items);
	sfs_cli_position_close(&branch);
	return err;
}

static const struct sfs_option options[] = { SFS_SUMMARY_OPTIONS, { 0 } };

const struct sfs_command sfs_merge_command = {
	.name = "merge",
	.operands = { "PATH", 1, 1 },
	.summary = "append a branch's summary to the branch it came from, and return there",
	.example = "sesfs merge last/branches/other-idea",
	.options = options,
	.run = run,
};
