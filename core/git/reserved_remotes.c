/*
 * Telling a sync remote by what it holds. This store may never have used it: another machine can
 * reach it over ssh, and it can be moved or copied.
 */
#include "core/git/reserved.h"

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/path.h"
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

static bool find_file(git_oid *out, const git_tree *tree, const char *dir, const char *name)
{
	char *path = sfs_sprintf("%s%s", dir, name);
	git_tree_entry *entry = NULL;
	const bool found = !git_tree_entry_bypath(&entry, tree, path) &&
			   git_tree_entry_type(entry) == GIT_OBJECT_BLOB;

	if (found)
		*out = *git_tree_entry_id(entry);
	git_tree_entry_free(entry);
	free(path);
	return found;
}

bool sfs_tree_has_sync_remote(const git_tree *tree, const char *dir)
{
	git_blob *refs = NULL;
	git_oid oid;

	if (!find_file(&oid, tree, dir, "HEAD"))
		return false;
	if (find_file(&oid, tree, dir, SFS_SYNC_REF))
		return true;

	const bool is_packed = find_file(&oid, tree, dir, "packed-refs") &&
			       !git_blob_lookup(&refs, git_tree_owner(tree), &oid) &&
			       lists_sync_ref((struct sfs_str){ git_blob_rawcontent(refs),
								git_blob_rawsize(refs) });

	git_blob_free(refs);
	return is_packed;
}
