/* by-commit/: a symlink for each commit that a session made, to the position that tells of it. */
#include "fs/tree/types.h"

#include <strings.h>

#include "core/base/error.h"
#include "core/changes/changed.h"

enum {
	PREFIX_MIN = 4
};

static bool has_commits(const struct sfs_summary *summary)
{
	return summary->meta.effects.commits.count && !summary->meta.trashed;
}

static void find_rows(struct sfs_rows *out, const struct sfs_file *dir)
{
	sfs_tree_complete(dir->tree);
	sfs_catalog_some_rows(out, dir->tree->catalog, has_commits);
}

/* Git prints as many digits as a repository needs at the time. */
static bool may_be_same(const char *a, const char *b)
{
	return strncasecmp(a, b, SFS_MIN(strlen(a), strlen(b))) == 0;
}

static int lookup(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	const size_t digits = strspn(name, SFS_DIGITS "abcdefABCDEF");
	const struct sfs_commit *found = NULL;
	const struct sfs_row *maker = NULL;
	struct sfs_rows rows = { 0 };
	bool is_ambiguous = false;

	if (digits < PREFIX_MIN || digits > SFS_SHA_MAX || name[digits])
		return -ENOENT;
	find_rows(&rows, dir);
	SFS_EACH (row, &rows) {
		SFS_EACH (commit, &row->summary->meta.effects.commits) {
			if (!may_be_same(commit->sha, name))
				continue;
			is_ambiguous |= found && !may_be_same(commit->sha, found->sha);
			if (!maker ||
			    sfs_is_earlier_holder(&row->summary->meta, &maker->summary->meta)) {
				found = commit;
				maker = row;
			}
		}
	}

	char *position = found && !is_ambiguous
				 ? sfs_sprintf("@%s", sfs_id_text(found->message).text)
				 : NULL;
	const int err =
		position ? sfs_link_to_session(out, dir, name, maker->card, position) : -ENOENT;

	free(position);
	sfs_rows_release(&rows);
	return err;
}

static int list(struct sfs_listing *out, struct sfs_file *dir)
{
	struct sfs_map listed = { 0 };
	struct sfs_rows rows = { 0 };

	find_rows(&rows, dir);
	SFS_EACH (row, &rows)
		SFS_EACH (commit, &row->summary->meta.effects.commits)
			if (sfs_map_mark(&listed, sfs_key(commit->sha)))
				sfs_listing_add(out, dir, S_IFLNK, commit->sha, commit->sha);
	sfs_listing_sort(out);
	sfs_map_release(&listed);
	sfs_rows_release(&rows);
	return 0;
}

const struct sfs_file_type sfs_by_commit_type = { "by-commit", S_IFDIR, .lookup = lookup,
						  .list = list };
