#include "fs/cli/cli.h"

#include "core/actions/purge.h"
#include "core/base/lock.h"
#include "core/base/utf8.h"
#include "core/journal/tombstone.h"

enum {
	LINE_COLUMNS = 4096
};

/* A session that is purged already is found by its whole id, so that a purge can be finished. */
static int find_id(struct sfs_strings *ids, struct sfs_cli *cli, const char *word)
{
	struct sfs_file *file;

	if (sfs_is_session_id(word) && sfs_tombstone_exists(cli->config.store, word)) {
		sfs_strings_add_once(ids, word);
		return 0;
	}

	int err = sfs_cli_find_session(&file, cli, word);

	if (err)
		return err;

	char *path = sfs_file_path(file);

	if (sfs_str_count(sfs_str(path), '/') > 1)
		err = sfs_fail(EINVAL,
			       "%s is a part of a session, and only a whole one can be purged",
			       word);
	else
		sfs_strings_add_once(ids, sfs_card_id(sfs_file_card(file)));
	free(path);
	return err;
}

static int confirm(const struct sfs_cli *cli, const struct sfs_strings *ids)
{
	if (sfs_cli_option(cli, "yes"))
		return 0;
	SFS_EACH (id, ids) {
		struct sfs_row row = sfs_card_row(sfs_catalog_card(cli->catalog, *id));

		sfs_say("to be purged for good, here and wherever the store is synced: %s",
			row.collection == SFS_NOWHERE ? *id : row.name);
		sfs_row_release(&row);
	}
	return sfs_confirm("Purge?");
}

static void add_copy(struct sfs_buf *out, const char *kind, const char *place)
{
	sfs_buf_printf(out, "  %-13s ", kind);
	sfs_utf8_add_line(out, sfs_str(place), LINE_COLUMNS);
	sfs_buf_putc(out, '\n');
}

/* Releases `places`. */
static void add_copies(struct sfs_buf *out, const char *kind, struct sfs_strings *places)
{
	SFS_EACH (place, places)
		add_copy(out, kind, *place);
	sfs_strings_release(places);
}

static void describe(struct sfs_buf *out, struct sfs_cli *cli, const struct sfs_strings *ids)
{
	struct sfs_copies copies = { 0 };

	sfs_find_copies(&copies, cli->catalog, ids);

	const bool has_remotes = copies.remotes.count;

	SFS_EACH (id, ids)
		sfs_buf_printf(out, "purged %s\n", *id);
	sfs_buf_puts(out, "Copies that a purge cannot reach:\n");
	add_copies(out, "agent's file", &copies.agents_files);
	add_copies(out, "fork", &copies.forks);
	add_copies(out, "checkpoint", &copies.checkpoints);
	add_copies(out, "remote", &copies.remotes);
	add_copy(out, "exports", "whatever export, resume, cp or a backup has made of it");
	if (has_remotes)
		sfs_buf_puts(out, "Sync here, then on each other machine, and run `git gc "
				  "--prune=now` in each remote.\n");
}

static int run(struct sfs_cli *cli)
{
	struct sfs_strings ids = { 0 };
	struct sfs_buf out = { 0 };

	sfs_lock_announce_waits(sfs_say_waiting);

	int err = sfs_cli_open(cli);

	SFS_EACH (word, &cli->operands)
		if (!err)
			err = find_id(&ids, cli, *word);
	if (!err) {
		sfs_purge_add_subagents(&ids, cli->catalog);
		err = confirm(cli, &ids);
	}
	if (!err) {
		describe(&out, cli, &ids);
		err = sfs_purge(cli->catalog, &ids);
		if (err)
			SFS_EACH (id, &ids)
				sfs_say("not complete; `sesfs purge %s` finishes it", *id);
	}
	if (!err)
		err = sfs_print(sfs_buf_str(&out));
	sfs_buf_release(&out);
	sfs_strings_release(&ids);
	return err;
}

const struct sfs_command sfs_purge_command = {
	.name = "purge",
	.operands = { "SESSION...", 1, SFS_ANY_NUMBER },
	.summary = "destroy a session's text in the store and the cache, for good",
	.example = "sesfs purge last",
	.options = {
		{ "yes", 'y', NULL, "do not ask" },
	},
	.run = run,
};
