/*
 * The file sesfs-versions in the repository lists the version of each session as last caught up
 * with, so that a mount with nothing to do loads no session and never starts libgit2. It is only a
 * hint: without it, each session is compared with its refs.
 */
#include "core/git/historian.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/git/history.h"

enum {
	GATHER_MS = 1000
};

static void read_versions(struct sfs_map *out, const char *path)
{
	struct sfs_buf bytes = { 0 };

	sfs_file_read(&bytes, path, SFS_RECORD_MAX);
	for (struct sfs_unpacker in = { sfs_buf_str(&bytes) }; in.rest.len && !in.failed;)
		sfs_map_mark(out, sfs_unpack_number(&in));
	sfs_buf_release(&bytes);
}

static void report(void *context, struct sfs_card *card, int err)
{
	const struct sfs_historian *historian = context;

	if (err != -ENOENT)
		historian->complain(historian->context, SFS_HISTORY_NAME,
				    sfs_fail_within(err, "%s", sfs_card_id(card)));
}

static bool is_journaled(const struct sfs_summary *summary)
{
	return summary->meta.journaled;
}

int sfs_historian_catch_up(struct sfs_historian *historian)
{
	const char *store = sfs_catalog_config(historian->catalog)->store;
	char *path = sfs_sprintf("%s/" SFS_HISTORY_NAME "/sesfs-versions", store);
	struct sfs_cards behind = { 0 };
	struct sfs_buf versions = { 0 };
	struct sfs_rows rows = { 0 };
	struct sfs_map done = { 0 };
	int err = 0;

	read_versions(&done, path);
	sfs_catalog_some_rows(&rows, historian->catalog, is_journaled);
	SFS_EACH (row, &rows) {
		const uint64_t version = sfs_hash(row->version, sfs_str(sfs_card_id(row->card)));

		sfs_pack_number(&versions, version);
		if (!sfs_map_find(&done, version))
			SFS_PUSH(&behind, row->card);
	}
	sfs_rows_release(&rows);
	if (behind.count)
		err = sfs_history_update(
			store, &(struct sfs_history_job){ behind.items, behind.count, report, NULL,
							  historian, &historian->worker.stopping });
	if (behind.count && !err)
		err = sfs_file_write(path, sfs_buf_str(&versions), 0);
	sfs_buf_release(&versions);
	sfs_map_release(&done);
	free(behind.items);
	free(path);
	return err;
}

/* After a failure, such as a full disk, it tries again at the next change. */
static void run(void *context)
{
	struct sfs_historian *historian = context;
	const int err = sfs_historian_catch_up(historian);

	if (err && err != -ECANCELED && !historian->is_failing)
		historian->complain(historian->context, SFS_HISTORY_NAME, err);
	historian->is_failing = err != 0;
}

static void note_change(void *context, struct sfs_card *card)
{
	struct sfs_historian *historian = context;
	struct sfs_row row = sfs_card_row(card);

	if (row.summary && is_journaled(row.summary))
		sfs_worker_wake(&historian->worker);
	sfs_row_release(&row);
}

int sfs_historian_start(struct sfs_catalog *catalog, sfs_complaint_fn complain, void *context)
{
	const struct sfs_config *config = sfs_catalog_config(catalog);
	const json_object *follow =
		sfs_json_get(sfs_json_get(config->settings, "history"), "follow");

	if (config->read_only || (follow && !json_object_get_boolean(follow)))
		return 0;

	struct sfs_historian *historian = sfs_alloc(sizeof(*historian));

	*historian =
		(struct sfs_historian){ catalog, complain, context, { run, historian, GATHER_MS } };
	return sfs_catalog_subscribe(catalog,
				     (struct sfs_subscriber){ historian, &historian->worker,
							      note_change, .closing = free });
}
