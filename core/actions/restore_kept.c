#include "core/actions/restore_kept.h"

#include "core/base/error.h"
#include "core/session/keep.h"
#include "core/session/snapshots.h"

/* With `must`, it is a failure if the session has no files to give. */
static int restore(struct sfs_strings *paths, struct sfs_card *card, const char *dir, bool must)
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
		sfs_strings_add(paths, source.path);
	sfs_source_release(&source);
	return err;
}

void sfs_restore_kept(struct sfs_strings *paths, struct sfs_strings *failures,
		      struct sfs_catalog *catalog, const struct sfs_strings *ids, const char *dir)
{
	struct sfs_rows rows = { 0 };

	sfs_catalog_select(&rows, catalog, &(struct sfs_selection){ !ids, .ids = ids });
	SFS_EACH (row, &rows) {
		const bool is_named = ids && sfs_strings_have(ids, sfs_card_id(row->card));
		const bool is_wanted =
			row->summary->meta.kept && (ids || row->collection != SFS_TRASH);
		const int err =
			is_named || is_wanted ? restore(paths, row->card, dir, is_named) : 0;

		if (err)
			sfs_strings_add(failures, sfs_error_text(err));
	}
	sfs_rows_release(&rows);
}
