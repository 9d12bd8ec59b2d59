#include "core/actions/copies.h"

#include "core/base/error.h"
#include "core/git/checkpoint.h"
#include "core/git/remotes.h"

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
