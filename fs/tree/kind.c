/* A session's kind is main or worker, and at most one session outside the trash is main. */
#include "fs/tree/types.h"

#include "core/base/error.h"

int sfs_check_kind(const struct sfs_file *file, const char *kind)
{
	struct sfs_rows rows = { 0 };
	int err = 0;

	if (!sfs_str(kind).len || sfs_same(kind, "worker"))
		return 0;
	if (!sfs_same(kind, "main"))
		return sfs_fail(EINVAL, "\"kind\" must be main or worker, or be left out");
	sfs_catalog_rows(&rows, file->tree->catalog);
	SFS_EACH (row, &rows)
		if (row->card != file->card && row->collection != SFS_TRASH &&
		    sfs_same(row->summary->meta.kind, kind))
			err = sfs_fail(EINVAL,
				       "only one session can have the \"kind\" main, and %s/%s has",
				       sfs_collection_name(row->collection), row->name);
	sfs_rows_release(&rows);
	return err;
}
