#include "core/sync/private.h"

#include "core/base/limits.h"

enum {
	LEVELS = 3,
	LEAVES_MAX = 2000000, /* a few small trees that name each other could ask for any number */
};

const git_oid sfs_no_oid = { { 0 } };

void sfs_leaves_add(struct sfs_leaves *leaves, const char *path, const git_oid *oid,
		    git_filemode_t mode)
{
	SFS_PUSH(leaves, ((struct sfs_leaf){ sfs_strdup(path), *oid, mode }));
}

void sfs_leaves_release(struct sfs_leaves *leaves)
{
	SFS_EACH (leaf, leaves)
		free(leaf->path);
	free(leaves->items);
	*leaves = (struct sfs_leaves){ 0 };
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct sfs_leaf *)a)->path, ((const struct sfs_leaf *)b)->path);
}

void sfs_leaves_sort(struct sfs_leaves *leaves)
{
	SFS_SORT(leaves, compare_paths);
}

const struct sfs_leaf *sfs_leaves_find(const struct sfs_leaves *leaves, const char *path)
{
	const struct sfs_leaf wanted = { .path = (char *)path };

	return leaves->count ? bsearch(&wanted, leaves->items, leaves->count, sizeof(wanted),
				       compare_paths)
			     : NULL;
}

int sfs_leaves_read(struct sfs_leaves *out, struct sfs_repo *repo, const git_oid *oid)
{
	git_tree *tree = NULL;

	if (git_oid_is_zero(oid))
		return 0;

	const int err = sfs_git_check(git_tree_lookup(&tree, repo->git, oid), "cannot read a tree");

	for (size_t i = 0; !err && i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);

		sfs_leaves_add(out, git_tree_entry_name(entry), git_tree_entry_id(entry),
			       git_tree_entry_filemode(entry));
	}
	git_tree_free(tree);
	return err;
}

struct walk {
	struct sfs_repo *repo;
	struct sfs_leaves *out;
	size_t seen;
};

static int list(struct walk *walk, const git_oid *tree, const char *dir, unsigned levels)
{
	struct sfs_leaves level = { 0 };
	int err = sfs_leaves_read(&level, walk->repo, tree);

	walk->seen += level.count;
	if (walk->seen > LEAVES_MAX)
		err = sfs_fail(EFBIG, "a tree has more than %d entries", LEAVES_MAX);
	for (size_t i = 0; !err && i < level.count; i++) {
		const struct sfs_leaf *leaf = &level.items[i];

		/* One name must not pass for a path. */
		for (char *slash; (slash = strchr(leaf->path, '/'));)
			*slash = '\\';

		char *path =
			sfs_sprintf("%s%s%.*s", dir, *dir ? "/" : "", SFS_NAME_MAX, leaf->path);

		/* A tree with a file's name holds the parts of that file. */
		if (leaf->mode == GIT_FILEMODE_TREE && levels > 1 && !sfs_is_synced_file(path))
			err = list(walk, &leaf->oid, path, levels - 1);
		else
			sfs_leaves_add(walk->out, path, &leaf->oid, leaf->mode);
		free(path);
	}
	sfs_leaves_release(&level);
	return err;
}

int sfs_leaves_list(struct sfs_leaves *out, struct sfs_repo *repo, const git_oid *tree)
{
	const int err = list(&(struct walk){ repo, out }, tree, "", LEVELS);

	sfs_leaves_sort(out);
	return err;
}

/* Git sorts a directory as if its name ended with a slash. */
static int compare_as_git(const void *first, const void *second)
{
	const struct sfs_leaf *a = first;
	const struct sfs_leaf *b = second;
	size_t at = 0;

	while (a->path[at] && a->path[at] == b->path[at])
		at++;

	const unsigned char left = !a->path[at] && a->mode == GIT_FILEMODE_TREE ? '/' : a->path[at];
	const unsigned char right =
		!b->path[at] && b->mode == GIT_FILEMODE_TREE ? '/' : b->path[at];

	return SFS_COMPARE(left, right);
}

int sfs_leaves_write(git_oid *out, struct sfs_repo *repo, struct sfs_leaves *level)
{
	struct sfs_buf bytes = { 0 };

	SFS_SORT(level, compare_as_git);
	SFS_EACH (leaf, level) {
		if (git_oid_is_zero(&leaf->oid))
			continue;
		sfs_buf_printf(&bytes, "%o %s", (unsigned)leaf->mode, leaf->path);
		sfs_buf_putc(&bytes, '\0');
		sfs_buf_add(&bytes, leaf->oid.id, GIT_OID_RAWSZ);
	}
	*out = sfs_no_oid;

	const int err =
		bytes.len ? sfs_repo_put(out, repo, GIT_OBJECT_TREE, sfs_buf_str(&bytes)) : 0;

	sfs_buf_release(&bytes);
	return err;
}

/* `edits` are sorted, and the first `skip` bytes of each are the path of `base`. */
static int apply(git_oid *out, struct sfs_repo *repo, const git_oid *base,
		 const struct sfs_leaf *edits, size_t count, size_t skip)
{
	struct sfs_leaves level = { 0 };
	struct sfs_leaves changed = { 0 };
	int err = sfs_leaves_read(&level, repo, base);

	sfs_leaves_sort(&level);
	for (size_t i = 0, next = 1; !err && i < count; i = next++) {
		const size_t end = skip + strcspn(edits[i].path + skip, "/");
		struct sfs_leaf leaf = edits[i];

		leaf.path = sfs_strndup(edits[i].path + skip, end - skip);
		if (edits[i].path[end]) {
			const struct sfs_leaf *old = sfs_leaves_find(&level, leaf.path);
			const git_oid below =
				old && old->mode == GIT_FILEMODE_TREE ? old->oid : sfs_no_oid;

			while (next < count && !strncmp(edits[next].path, edits[i].path, end + 1))
				next++;
			leaf.mode = GIT_FILEMODE_TREE;
			err = apply(&leaf.oid, repo, &below, edits + i, next - i, end + 1);
		}
		SFS_PUSH(&changed, leaf);
	}
	sfs_leaves_sort(&changed);
	SFS_EACH (leaf, &level)
		if (sfs_leaves_find(&changed, leaf->path))
			leaf->oid = sfs_no_oid;
	SFS_EACH (leaf, &changed)
		sfs_leaves_add(&level, leaf->path, &leaf->oid, leaf->mode);
	if (!err)
		err = sfs_leaves_write(out, repo, &level);
	sfs_leaves_release(&changed);
	sfs_leaves_release(&level);
	return err;
}

int sfs_leaves_apply(git_oid *out, struct sfs_repo *repo, const git_oid *base,
		     struct sfs_leaves *edits)
{
	*out = *base;
	sfs_leaves_sort(edits);
	return edits->count ? apply(out, repo, base, edits->items, edits->count, 0) : 0;
}
