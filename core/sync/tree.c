#include "core/sync/private.h"

#include "core/base/limits.h"

enum {
	LEVELS = 3,
	ENTRIES_MAX = 2000000, /* a few small trees that name each other could ask for any number */
};

struct walk {
	struct sfs_repo *repo;
	struct sfs_git_entries *out;
	size_t seen;
};

static int list(struct walk *walk, const git_oid *tree, const char *dir, unsigned levels)
{
	struct sfs_git_entries level = { 0 };
	int err = sfs_git_entries_read(&level, walk->repo, tree);

	walk->seen += level.count;
	if (walk->seen > ENTRIES_MAX)
		err = sfs_fail(EFBIG, "a tree has more than %d entries", ENTRIES_MAX);
	for (size_t i = 0; !err && i < level.count; i++) {
		const struct sfs_git_entry *entry = &level.items[i];

		/* One name must not pass for a path. */
		for (char *slash; (slash = strchr(entry->path, '/'));)
			*slash = '\\';

		char *path =
			sfs_sprintf("%s%s%.*s", dir, *dir ? "/" : "", SFS_NAME_MAX, entry->path);

		/* A tree with a file's name holds the parts of that file. */
		if (entry->mode == GIT_FILEMODE_TREE && levels > 1 && !sfs_is_synced_file(path))
			err = list(walk, &entry->oid, path, levels - 1);
		else
			sfs_git_entries_add(walk->out, path, &entry->oid, entry->mode);
		free(path);
	}
	sfs_git_entries_release(&level);
	return err;
}

int sfs_git_entries_list(struct sfs_git_entries *out, struct sfs_repo *repo, const git_oid *tree)
{
	const int err = list(&(struct walk){ repo, out }, tree, "", LEVELS);

	sfs_git_entries_sort(out);
	return err;
}

/* `edits` are sorted, and the first `skip` bytes of each are the path of `base`. */
static int apply(git_oid *out, struct sfs_repo *repo, const git_oid *base,
		 const struct sfs_git_entry *edits, size_t count, size_t skip)
{
	struct sfs_git_entries level = { 0 };
	struct sfs_git_entries changed = { 0 };
	int err = sfs_git_entries_read(&level, repo, base);

	sfs_git_entries_sort(&level);
	for (size_t i = 0, next = 1; !err && i < count; i = next++) {
		const size_t end = skip + strcspn(edits[i].path + skip, "/");
		struct sfs_git_entry entry = edits[i];

		entry.path = sfs_strndup(edits[i].path + skip, end - skip);
		if (edits[i].path[end]) {
			const struct sfs_git_entry *old = sfs_git_entries_find(&level, entry.path);
			const git_oid below =
				old && old->mode == GIT_FILEMODE_TREE ? old->oid : sfs_no_oid;

			while (next < count && !strncmp(edits[next].path, edits[i].path, end + 1))
				next++;
			entry.mode = GIT_FILEMODE_TREE;
			err = apply(&entry.oid, repo, &below, edits + i, next - i, end + 1);
		}
		SFS_PUSH(&changed, entry);
	}
	sfs_git_entries_sort(&changed);
	SFS_EACH (entry, &level)
		if (sfs_git_entries_find(&changed, entry->path))
			entry->oid = sfs_no_oid;
	SFS_EACH (entry, &changed)
		sfs_git_entries_add(&level, entry->path, &entry->oid, entry->mode);
	if (!err)
		err = sfs_git_entries_write(out, repo, &level);
	sfs_git_entries_release(&changed);
	sfs_git_entries_release(&level);
	return err;
}

int sfs_git_entries_apply(git_oid *out, struct sfs_repo *repo, const git_oid *base,
			  struct sfs_git_entries *edits)
{
	*out = *base;
	sfs_git_entries_sort(edits);
	return edits->count ? apply(out, repo, base, edits->items, edits->count, 0) : 0;
}
