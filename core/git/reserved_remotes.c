/*
 * Telling a sync remote by what it holds. This store may never have used it: another machine can
 * reach it over ssh, and it can be moved or copied.
 */
#include "core/git/reserved.h"

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/git/entries.h"
#include "core/git/remotes.h"

static bool lists_sync_ref(struct sfs_str packed_refs)
{
	for (struct sfs_str line; sfs_str_split(&packed_refs, '\n', &line);)
		if (sfs_str_ends(line, " " SFS_SYNC_REF))
			return true;
	return false;
}

/* `git pack-refs` removes a loose ref last, so looking in this order cannot miss one. */
bool sfs_is_sync_remote(const char *dir)
{
	if (!sfs_is_bare_repository(dir))
		return false;

	char *loose = sfs_path_join(dir, SFS_SYNC_REF);
	char *path = sfs_path_join(dir, "packed-refs");
	struct sfs_buf refs = { 0 };
	const bool has_ref = sfs_is_file(loose) || (!sfs_file_read(&refs, path, SFS_RECORD_MAX) &&
						    lists_sync_ref(sfs_buf_str(&refs)));

	sfs_buf_release(&refs);
	free(path);
	free(loose);
	return has_ref;
}

bool sfs_tree_has_sync_remote(const git_tree *tree, const char *dir)
{
	struct sfs_buf refs = { 0 };
	const bool found = sfs_git_tree_file(NULL, tree, dir, "HEAD") &&
			   (sfs_git_tree_file(NULL, tree, dir, SFS_SYNC_REF) ||
			    (sfs_git_tree_file(&refs, tree, dir, "packed-refs") &&
			     lists_sync_ref(sfs_buf_str(&refs))));

	sfs_buf_release(&refs);
	return found;
}
