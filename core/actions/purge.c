#include "core/actions/purge.h"

#include "core/actions/export_note.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/git/checkpoint.h"
#include "core/git/history.h"
#include "core/git/remotes.h"
#include "core/journal/tombstone.h"
#include "core/message/name.h"
#include "core/search/search.h"

static const char *const logs[] = { "errors.log", "errors.log.old" };
static const char *const folders[] = { "scratch", "refused" };

void sfs_purge_add_subagents(struct sfs_strings *ids, struct sfs_catalog *catalog)
{
	struct sfs_rows rows = { 0 };

	/* Reading a session brings to light those inside its file. */
	SFS_EACH (id, ids)
		sfs_card_refresh(sfs_catalog_card(catalog, *id));
	sfs_catalog_rescan(catalog);
	sfs_catalog_rows(&rows, catalog);
	for (size_t i = 0; i < ids->count; i++) {
		SFS_EACH (row, &rows) {
			const struct sfs_meta *meta = &row->summary->meta;

			if (meta->subagent && sfs_same(meta->parent, ids->items[i]))
				sfs_strings_add_once(ids, sfs_card_id(row->card));
		}
	}
	sfs_rows_release(&rows);
}

void sfs_find_copies(struct sfs_copies *out, struct sfs_catalog *catalog,
		     const struct sfs_strings *ids)
{
	struct sfs_rows rows = { 0 };

	SFS_EACH (id, ids)
		sfs_card_sources(&out->agents_files, sfs_catalog_card(catalog, *id));
	sfs_catalog_rows(&rows, catalog);
	SFS_EACH (row, &rows) {
		const struct sfs_meta *meta = &row->summary->meta;

		if (!sfs_strings_have(ids, meta->id) &&
		    ((meta->parent && sfs_strings_have(ids, meta->parent)) ||
		     (meta->root && sfs_strings_have(ids, meta->root))))
			sfs_strings_adopt(&out->forks, sfs_row_path(row));
	}
	sfs_rows_release(&rows);

	const int err = sfs_checkpoints_find_copies(&out->checkpoints, catalog, ids);

	if (err)
		sfs_strings_adopt(
			&out->checkpoints,
			sfs_sprintf("any, since they cannot be searched: %s", sfs_error_text(err)));
	sfs_sync_remotes(&out->remotes, sfs_catalog_config(catalog));
}

static void add_name(struct sfs_strings *names, const char *name)
{
	if (name && *name)
		sfs_strings_add_once(names, name);
}

/* Everything that a path in errors.log may have called the session. */
static void find_names(struct sfs_strings *out, struct sfs_card *card)
{
	struct sfs_session *session;
	struct sfs_row row = sfs_card_row(card);

	add_name(out, sfs_card_id(card));
	add_name(out, row.name);
	sfs_row_release(&row);
	if (sfs_card_lock(&session, card))
		return;
	sfs_strings_adopt(out, sfs_meta_default_name(&session->state->meta));
	sfs_strings_adopt(out, sfs_meta_former_name(&session->state->meta));
	add_name(out,
		 sfs_json_text(sfs_ledger_value(&session->ledger, "session", "about"), "name"));
	SFS_EACH (line, &session->ledger.log)
		if (sfs_same(line->key, "meta/name"))
			add_name(out, line->after);
	sfs_card_unlock(card);
}

/* Whether one of `names` is a whole part of a path in `line`. */
static bool mentions(struct sfs_str line, const struct sfs_strings *names)
{
	SFS_EACH (name, names) {
		for (struct sfs_str rest = line, part; sfs_str_split(&rest, '/', &part);)
			if (sfs_str_take(&part, *name) &&
			    (!part.len || strchr(":.;", part.data[0])))
				return true;
	}
	return false;
}

static int scrub_log(const char *store, const char *name, const struct sfs_strings *names)
{
	char *path = sfs_path_join(store, name);
	struct sfs_buf old = { 0 };
	struct sfs_buf remaining = { 0 };
	bool changed = false;
	int err = sfs_is_file(path) ? sfs_file_read(&old, path, SFS_RECORD_MAX) : 0;

	for (struct sfs_str rest = sfs_buf_str(&old), line; sfs_str_split(&rest, '\n', &line);) {
		if (mentions(line, names)) {
			changed = true;
		} else {
			sfs_buf_add_str(&remaining, line);
			sfs_buf_putc(&remaining, '\n');
		}
	}
	if (!err && changed)
		err = sfs_file_shrink(path, sfs_buf_str(&remaining));
	sfs_buf_release(&remaining);
	sfs_buf_release(&old);
	free(path);
	return err;
}

static int scrub_logs(struct sfs_catalog *catalog, const struct sfs_strings *ids)
{
	const char *store = sfs_catalog_config(catalog)->store;
	struct sfs_strings names = { 0 };
	int err = sfs_remove_matching(store, SFS_TEMPORARY_PATTERN);

	SFS_EACH (id, ids)
		find_names(&names, sfs_catalog_card(catalog, *id));
	for (size_t i = 0; !err && i < SFS_COUNT(logs); i++)
		err = scrub_log(store, logs[i], &names);
	sfs_strings_release(&names);
	return err;
}

static int remove_files(const char *store, const char *id)
{
	int err = sfs_tombstone_write(store, id);

	for (size_t i = 0; !err && i < SFS_COUNT(folders); i++) {
		char *dir = sfs_sprintf("%s/%s/%s", store, folders[i], id);

		err = sfs_remove_tree(dir);
		free(dir);
	}
	return err;
}

/* On a full disk it goes on, since one session's files may free the room that another needs. */
static int remove_sessions(const char *store, const struct sfs_strings *ids)
{
	int err = 0;

	/* Subagents are listed last and go first, since some are found in their parent's file. */
	for (size_t i = ids->count; (!err || sfs_is_disk_full(err)) && i--;) {
		const int removal = remove_files(store, ids->items[i]);

		err = removal ? removal : err;
	}
	return err;
}

static int remove_derived(struct sfs_catalog *catalog, const struct sfs_strings *ids)
{
	const struct sfs_config *config = sfs_catalog_config(catalog);
	int err = sfs_catalog_scrub(catalog, ids);

	if (!err)
		err = sfs_index_purge(config);
	if (!err)
		err = sfs_export_notes_remove(config);
	return err ? err : sfs_history_remove(config->store, ids);
}

int sfs_purge_all_but_mirrors(struct sfs_catalog *catalog, const struct sfs_strings *ids)
{
	const char *store = sfs_catalog_config(catalog)->store;

	/* The logs come first, since a session's names go with its journal. */
	int err = scrub_logs(catalog, ids);

	if (err)
		return err;
	err = remove_sessions(store, ids);

	/* A session without a journal has no block to write its tombstone in. */
	if (sfs_is_disk_full(err) && !remove_derived(catalog, ids))
		err = remove_sessions(store, ids);
	if (!err)
		err = remove_derived(catalog, ids);
	return err ? err : sfs_checkpoints_remove(store, ids);
}

int sfs_purge(struct sfs_catalog *catalog, const struct sfs_strings *ids)
{
	const int err = sfs_purge_all_but_mirrors(catalog, ids);
	const int removal = sfs_sync_drop_mirrors(sfs_catalog_config(catalog));

	/* The mirrors may have taken the room that was lacking. */
	return removal || !err ? removal : sfs_purge_all_but_mirrors(catalog, ids);
}
