#include "core/actions/clean.h"

#include "core/actions/retention.h"
#include "core/base/error.h"
#include "core/session/commands.h"

static int trash(struct sfs_card *card)
{
	struct sfs_session *session;
	int err = sfs_card_lock(&session, card);

	if (err)
		return err;
	err = sfs_session_place(session, NULL, true);
	sfs_card_unlock(card);
	return err;
}

static int trash_expired(struct sfs_strings *done, struct sfs_catalog *catalog, bool pretend)
{
	struct sfs_expiry expiry = { 0 };
	struct sfs_rows rows = { 0 };
	int err = 0;

	sfs_catalog_rows(&rows, catalog);
	sfs_find_expired(&expiry, sfs_catalog_config(catalog), &rows);
	for (size_t i = 0; i < expiry.count && !err; i++) {
		const struct sfs_row *row = expiry.items[i].row;

		err = pretend ? 0 : trash(row->card);
		if (err)
			sfs_fail_within(err, "%s", row->name);
		else
			sfs_strings_adopt(done, sfs_sprintf("%s %s (%s)",
							    pretend ? "would trash" : "trashed",
							    row->name, expiry.items[i].setting));
	}
	free(expiry.items);
	sfs_rows_release(&rows);
	return err;
}

int sfs_clean(struct sfs_strings *done, struct sfs_catalog *catalog, bool pretend)
{
	struct sfs_strings stale = { 0 };
	int err = trash_expired(done, catalog, pretend);

	sfs_find_stale_files(&stale, sfs_catalog_config(catalog));
	for (size_t i = 0; i < stale.count && !err; i++) {
		err = pretend ? 0 : sfs_remove_tree(stale.items[i]);
		if (!err)
			sfs_strings_adopt(done, sfs_sprintf("%s %s (a stale temporary file)",
							    pretend ? "would remove" : "removed",
							    stale.items[i]));
	}
	sfs_strings_release(&stale);
	if (!err && !pretend)
		sfs_cache_sweep(catalog);
	return err;
}
