#include "core/git/entries.h"

void sfs_git_entries_add(struct sfs_git_entries *entries, const char *path, const git_oid *oid,
			 git_filemode_t mode)
{
	SFS_PUSH(entries, ((struct sfs_git_entry){ sfs_strdup(path), *oid, mode }));
}

void sfs_git_entries_release(struct sfs_git_entries *entries)
{
	SFS_EACH (entry, entries)
		free(entry->path);
	free(entries->items);
	*entries = (struct sfs_git_entries){ 0 };
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct sfs_git_entry *)a)->path,
		      ((const struct sfs_git_entry *)b)->path);
}

void sfs_git_entries_sort(struct sfs_git_entries *entries)
{
	SFS_SORT(entries, compare_paths);
}

const struct sfs_git_entry *sfs_git_entries_find(const struct sfs_git_entries *entries,
						 const char *path)
{
	const struct sfs_git_entry wanted = { .path = (char *)path };

	return entries->count ? bsearch(&wanted, entries->items, entries->count, sizeof(wanted),
					compare_paths)
			      : NULL;
}

int sfs_git_entries_read(struct sfs_git_entries *out, struct sfs_repo *repo, const git_oid *oid)
{
	git_tree *tree = NULL;

	if (git_oid_is_zero(oid))
		return 0;

	const int err = sfs_git_check(git_tree_lookup(&tree, repo->git, oid), "cannot read a tree");

	for (size_t i = 0; !err && i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);

		sfs_git_entries_add(out, git_tree_entry_name(entry), git_tree_entry_id(entry),
				    git_tree_entry_filemode(entry));
	}
	git_tree_free(tree);
	return err;
}

/* Git sorts a directory as if its name ended with a slash. */
static int compare_as_git(const void *first, const void *second)
{
	const struct sfs_git_entry *a = first;
	const struct sfs_git_entry *b = second;
	size_t at = 0;

	while (a->path[at] && a->path[at] == b->path[at])
		at++;

	const unsigned char left = !a->path[at] && a->mode == GIT_FILEMODE_TREE ? '/' : a->path[at];
	const unsigned char right =
		!b->path[at] && b->mode == GIT_FILEMODE_TREE ? '/' : b->path[at];

	return SFS_COMPARE(left, right);
}

int sfs_git_entries_write(git_oid *out, struct sfs_repo *repo, struct sfs_git_entries *level)
{
	struct sfs_buf bytes = { 0 };

	SFS_SORT(level, compare_as_git);
	SFS_EACH (entry, level) {
		if (git_oid_is_zero(&entry->oid))
			continue;
		sfs_buf_printf(&bytes, "%o %s", (unsigned)entry->mode, entry->path);
		sfs_buf_putc(&bytes, '\0');
		sfs_buf_add(&bytes, entry->oid.id, GIT_OID_RAWSZ);
	}
	*out = sfs_no_oid;

	const int err =
		bytes.len ? sfs_repo_put(out, repo, GIT_OBJECT_TREE, sfs_buf_str(&bytes)) : 0;

	sfs_buf_release(&bytes);
	return err;
}

git_filemode_t sfs_git_tree_file(struct sfs_buf *out, const git_tree *tree, const char *dir,
				 const char *name)
{
	char *path = sfs_sprintf("%s%s", dir, name);
	git_tree_entry *entry = NULL;
	git_blob *blob = NULL;
	const bool found = !git_tree_entry_bypath(&entry, tree, path) &&
			   git_tree_entry_type(entry) == GIT_OBJECT_BLOB;
	const git_filemode_t mode = found ? git_tree_entry_filemode(entry) : 0;

	if (found && out && !git_blob_lookup(&blob, git_tree_owner(tree), git_tree_entry_id(entry)))
		sfs_buf_add(out, git_blob_rawcontent(blob), git_blob_rawsize(blob));
	git_blob_free(blob);
	git_tree_entry_free(entry);
	free(path);
	return mode;
}
