#include "fs/cli/cli.h"

#include <inttypes.h>

#include "core/base/path.h"
#include "core/base/utf8.h"
#include "core/journal/repair.h"
#include "core/session/check.h"

struct tally {
	size_t journals, damaged;
	uint64_t entries;
};

static int print_line(const char *path, uint64_t number, const char *sentence)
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
	return sfs_print_buf(&line);
}

static void repair(const char *store, const char *id)
{
	char *path = sfs_session_path(store, id, SFS_JOURNAL_NAME);
	struct sfs_repair done;
	const int err = sfs_journal_repair(&done, path);

	if (err) {
		sfs_say("not repaired: %s", sfs_error_text(err));
	} else if (done.original) {
		char *sentence =
			sfs_sprintf("repaired (lines restored: %" PRIu64 ", dropped: %" PRIu64
				    "; entries lost: %" PRIu64 "); the original is %s",
				    done.restored, done.dropped, done.lost, done.original);

		print_line(path, 0, sentence);
		free(sentence);
	}
	free(done.original);
	free(path);
}

static void rescue(const struct sfs_config *config, const char *id)
{
	size_t count;
	const int err = sfs_session_rescue_lost(&count, config, id);

	if (err) {
		sfs_say("not repaired: %s", sfs_error_text(err));
	} else if (count) {
		char *dir = sfs_session_path(config->store, id, NULL);
		char *sentence =
			sfs_sprintf("repaired (kept messages put on branches: %zu)", count);

		print_line(dir, 0, sentence);
		free(sentence);
		free(dir);
	}
}

/* A failure to print changes nothing: the exit status must still tell of the damage. */
static void check_session(struct tally *tally, const struct sfs_cli *cli, const char *id)
{
	struct sfs_problems problems = { 0 };
	uint64_t entries = sfs_session_check(&problems, &cli->config, id);

	SFS_EACH (problem, &problems)
		print_line(problem->path, problem->line, problem->cause);
	if (problems.count && sfs_cli_option(cli, "repair")) {
		repair(cli->config.store, id);
		rescue(&cli->config, id);
		sfs_problems_release(&problems);
		entries = sfs_session_check(&problems, &cli->config, id);
	}
	tally->journals += entries || problems.count;
	tally->damaged += problems.count > 0;
	tally->entries += entries;
	sfs_problems_release(&problems);
}

static int conclude(const struct tally *tally, const struct sfs_cli *cli)
{
	if (!tally->damaged) {
		sfs_say("no damage in %s (journals: %zu, entries: %" PRIu64 ")", cli->config.store,
			tally->journals, tally->entries);
		return 0;
	}
	sfs_say("problems in %zu of %zu sessions; %s", tally->damaged, tally->journals,
		sfs_cli_option(cli, "repair")
			? "a repair cannot mend those"
			: "`sesfs check --repair` mends damaged lines, and keeps the originals");
	return SFS_EXIT_FAILED;
}

static int run(struct sfs_cli *cli)
{
	int err = sfs_cli_configure(cli);

	if (err)
		return err;

	char *dir = sfs_path_join(cli->config.store, "sessions");
	struct sfs_strings ids = { 0 };
	struct tally tally = { 0 };

	err = sfs_list_dir(&ids, dir);
	if (err == -ENOENT && (!sfs_cli_option(cli, "store") || sfs_is_dir(cli->config.store)))
		err = 0; /* nothing has been written yet */
	for (size_t i = 0; i < ids.count; i++) {
		if (sfs_is_session_id(ids.items[i]))
			check_session(&tally, cli, ids.items[i]);
		sfs_show_progress((void *)"checking", i + 1, ids.count);
	}
	sfs_strings_release(&ids);
	free(dir);
	return err ? err : conclude(&tally, cli);
}

static const struct sfs_option options[] = {
	{ "repair", 0, NULL,
	  "rewrite each damaged journal, keeping the original, and give lost messages a branch" },
	{ 0 },
};

const struct sfs_command sfs_check_command = {
	.name = "check",
	.operands = { "" },
	.summary = "verify the store, and name whatever is damaged",
	.example = "sesfs check || sesfs check --repair",
	.options = options,
	.run = run,
};
