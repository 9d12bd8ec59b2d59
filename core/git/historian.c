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

int sfs_historian_catch_up(struct sfs_historian *historian)
{
	const char *store = sfs_catalog_config(historian->catalog)->store;
	char *path = sfs_sprintf("%s/" SFS_HISTORY_NAME "/sesfs-versions", store);
	SFS_ARRAY(struct sfs_card *) behind = { 0 };
	struct sfs_buf versions = { 0 };
	struct sfs_rows rows = { 0 };
	struct sfs_map done = { 0 };
	int err = 0;

	read_versions(&done, path);
	sfs_catalog_rows(&rows, historian->catalog);
	SFS_EACH (row, &rows) {
		const uint64_t version = sfs_hash(row->version, sfs_str(sfs_card_id(row->card)));

		if (!row->summary->meta.journaled)
			continue;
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

int sfs_historian_start(struct sfs_historian *historian, struct sfs_catalog *catalog,
			void (*complain)(void *context, const char *subject, int err),
			void *context)
{
	const struct sfs_config *config = sfs_catalog_config(catalog);
	const json_object *follow =
		sfs_json_get(sfs_json_get(config->settings, "history"), "follow");

	if (config->read_only || (follow && !json_object_get_boolean(follow)))
		return 0;
	historian->catalog = catalog;
	historian->complain = complain;
	historian->context = context;
	historian->worker.job = run;
	historian->worker.context = historian;
	historian->worker.gather = GATHER_MS;
	return sfs_worker_start(&historian->worker);
}

void sfs_historian_tell(struct sfs_historian *historian, const struct sfs_row *row)
{
	if (row->summary && row->summary->meta.journaled)
		sfs_worker_wake(&historian->worker);
}

void sfs_historian_stop(struct sfs_historian *historian)
{
	sfs_worker_stop(&historian->worker);
}
