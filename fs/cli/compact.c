#include "fs/cli/cli.h"

#include <inttypes.h>
#include <math.h>

#include "core/context/compact.h"
#include "core/context/context.h"
#include "fs/cli/position.h"
#include "fs/cli/summarizer.h"

static const struct sfs_option options[] = {
	{ "keep-messages", 0, "N", "keep the last N messages (20; from 5 to 200)" },
	{ "keep-tokens", 0, "N", "instead, keep those that fit in N tokens (up to 64000)" },
	{ "keep-fraction", 0, "F",
	  "instead, keep this share of the tokens (0.05 to 0.9), in whole turns" },
	SFS_SUMMARY_OPTIONS,
	{ "clear", 0, NULL, "start an empty context, with no summary" },
	{ 0 },
};

/* To the cut, 0 means that the option was not given. */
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

	for (const struct sfs_option *option = options; !sfs_same(option->name, "clear"); option++)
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
	return sfs_cli_check_summary_options(cli);
}

static uint64_t count_tokens(const struct sfs_state *state, const struct sfs_node *tip)
{
	struct sfs_context context;
	const uint64_t tokens =
		sfs_context_find(&context, state->graph, tip) ? 0 : sfs_context_tokens(&context);

	sfs_context_release(&context);
	return tokens;
}

/* The summary is on the branch that was named, or else on the edit-N that has become current. */
static void add_outcome(struct sfs_buf *out, const struct sfs_cli_position *before,
			const struct sfs_state *state)
{
	const struct sfs_ref *named = before->at.ref;
	const struct sfs_ref *ref = named && !named->is_bookmark && !named->is_mirror
					    ? sfs_state_ref(state, named->key)
					    : state->current;

	if (ref)
		sfs_buf_printf(out,
			       " on %s; its context went from %" PRIu64 " to %" PRIu64 " tokens",
			       ref->name, count_tokens(before->state, before->at.tip),
			       count_tokens(state, ref->tip));
	sfs_buf_puts(out, ".\n");
}

/* With a NULL `material` it clears. */
static int commit(const struct sfs_cli_position *position, const struct sfs_material *material,
		  struct sfs_str summary)
{
	const char *where = sfs_file_position(position->file);
	struct sfs_buf report = { 0 };
	struct sfs_session *session;
	int err = sfs_card_lock(&session, position->card);

	if (err)
		return err;
	err = material ? sfs_compaction_commit(session, where, material, summary)
		       : sfs_context_clear(session, where);
	if (!err && material)
		sfs_buf_printf(&report, "Compacted %zu messages", material->messages.count);
	else if (!err)
		sfs_buf_puts(&report, "Cleared");
	if (!err)
		add_outcome(&report, position, session->state);
	sfs_card_unlock(position->card);
	return err ? err : sfs_print_buf(&report);
}

static int compact(const struct sfs_cli *cli, const struct sfs_cli_position *position,
		   struct sfs_retain retain)
{
	struct sfs_material material = { 0 };
	struct sfs_buf summary = { 0 };
	int err = sfs_compaction_prepare(&material, position->state, position->at.tip, retain);

	if (!err && !material.messages.count)
		sfs_say("nothing to compact: every message of the context is to be kept");
	else if (!err)
		err = sfs_cli_summarise(&summary, cli, &material);
	if (!err && summary.len)
		err = commit(position, &material, sfs_buf_str(&summary));
	sfs_buf_release(&summary);
	free(material.messages.items);
	return err;
}

static int run(struct sfs_cli *cli)
{
	struct sfs_cli_position position;
	struct sfs_retain retain = { 0 };
	int err = read_options(&retain, cli);

	if (err)
		return err;
	err = sfs_cli_position_open(&position, cli, cli->operands.items[0]);
	if (!err)
		err = sfs_cli_option(cli, "clear") ? commit(&position, NULL, SFS_STR(""))
						   : compact(cli, &position, retain);
	sfs_cli_position_close(&position);
	return err;
}

const struct sfs_command sfs_compact_command = {
	.name = "compact",
	.operands = { "PATH", 1, 1 },
	.summary = "shorten the context with a summary; the transcript stays whole",
	.example = "sesfs compact last --keep-tokens 8000 --focus 'the parser'",
	.options = options,
	.run = run,
};
