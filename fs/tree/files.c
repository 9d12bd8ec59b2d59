/* files/: the nearest checkpoint of a position. A file here is a path in whichever that is now. */
#include "fs/tree/types.h"

#include "core/git/checkpoint.h"

/* One path of a checkpoint. */
struct item {
	struct sfs_tree *tree;
	git_oid oid;
	git_filemode_t mode;
	size_t size; /* unless it is a directory */
	sfs_time time;
};

static const struct sfs_file_type dir_type;

static int find_entry(struct item *item, const git_tree *root, const char *path)
{
	const struct sfs_repo *repo = item->tree->checkpoints;
	git_tree_entry *entry = NULL;
	git_object_t type;
	int result = git_tree_entry_bypath(&entry, root, path);

	if (!result) {
		item->mode = git_tree_entry_filemode(entry);
		item->oid = *git_tree_entry_id(entry);
	}
	if (!result && item->mode != GIT_FILEMODE_TREE)
		result = git_odb_read_header(&item->size, &type, repo->odb, &item->oid);
	git_tree_entry_free(entry);
	return sfs_git_check(result, repo->path);
}

static int find_in_commit(struct item *item, const git_oid *commit, const char *path)
{
	struct sfs_tree *tree = item->tree;
	git_tree *root = NULL;
	int err = 0;

	pthread_mutex_lock(&tree->checkpoints_lock);
	if (!tree->checkpoints)
		err = sfs_checkpoints_open(&tree->checkpoints, tree->config->store, SFS_REPO_READ);
	if (!err)
		err = sfs_checkpoint_tree(&root, tree->checkpoints, commit);
	if (!err)
		item->oid = *git_tree_id(root);
	if (!err && path)
		err = find_entry(item, root, path);
	git_tree_free(root);
	pthread_mutex_unlock(&tree->checkpoints_lock);
	return err;
}

/* Finds `path`, which it takes over, in the checkpoint of `file`'s position. NULL is its top. */
static int find_item(struct item *out, const struct sfs_file *file, char *path)
{
	struct sfs_site site;
	int err = sfs_site_find(&site, file->card, file->position);

	*out = (struct item){ .tree = file->tree, .mode = GIT_FILEMODE_TREE, .time = site.time };
	if (!err)
		err = git_oid_is_zero(&site.commit) ? -ENOENT
						    : find_in_commit(out, &site.commit, path);
	sfs_site_release(&site);
	free(path);
	return err;
}

static int load(struct sfs_buf *out, const void *source)
{
	const struct item *item = source;
	git_blob *blob = NULL;

	pthread_mutex_lock(&item->tree->checkpoints_lock);

	const struct sfs_repo *repo = item->tree->checkpoints;
	const int err = sfs_git_check(git_blob_lookup(&blob, repo->git, &item->oid), repo->path);

	if (!err)
		sfs_buf_add(out, git_blob_rawcontent(blob), git_blob_rawsize(blob));
	git_blob_free(blob);
	pthread_mutex_unlock(&item->tree->checkpoints_lock);
	return err;
}

static mode_t kind_of(git_filemode_t mode)
{
	return mode == GIT_FILEMODE_TREE ? S_IFDIR : mode == GIT_FILEMODE_LINK ? S_IFLNK : S_IFREG;
}

static int render(struct sfs_text **out, struct sfs_basis *basis)
{
	struct item *item = sfs_alloc(sizeof(*item));
	const int err =
		find_item(item, basis->file, sfs_path_below(&sfs_files_type, basis->file, NULL));

	if (err || kind_of(item->mode) != S_IFREG) {
		free(item);
		return err ? err : -ENOENT;
	}
	basis->mtime = item->time;
	*out = sfs_text_deferred(item->size, sfs_oid_key(&item->oid), load, item);
	return 0;
}

static const struct sfs_file_type plain_type = { .kind = S_IFREG, .render = render };
static const struct sfs_file_type program_type = { NULL, S_IFREG, SFS_EXECUTABLE,
						   .render = render };
static const struct sfs_file_type link_type = { .kind = S_IFLNK };

static const struct sfs_file_type *type_of(git_filemode_t mode)
{
	if (kind_of(mode) == S_IFREG)
		return mode == GIT_FILEMODE_BLOB_EXECUTABLE ? &program_type : &plain_type;
	return mode == GIT_FILEMODE_TREE ? &dir_type : &link_type;
}

static int lookup(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	struct sfs_buf target = { 0 };
	struct item item;
	int err = find_item(&item, dir, sfs_path_below(&sfs_files_type, dir, name));

	if (!err && item.mode == GIT_FILEMODE_LINK)
		err = load(&target, &item);
	if (err)
		return err;
	*out = sfs_file_new(dir, type_of(item.mode), name, name);
	(*out)->moved = item.time;
	if (item.mode == GIT_FILEMODE_LINK)
		(*out)->target = sfs_buf_detach(&target);
	return 0;
}

/* What came from another machine may hold names that sesfs never saves. */
static void add_entries(struct sfs_listing *out, const struct sfs_file *dir,
			const git_tree *entries)
{
	for (size_t i = 0; i < git_tree_entrycount(entries); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(entries, i);
		const git_filemode_t mode = git_tree_entry_filemode(entry);
		const char *name = git_tree_entry_name(entry);

		if (sfs_is_project_name(sfs_str(name)) && !strchr(name, '/') &&
		    mode != GIT_FILEMODE_COMMIT)
			sfs_listing_add(out, dir, kind_of(mode), name, name);
	}
}

static int list(struct sfs_listing *out, struct sfs_file *dir)
{
	struct sfs_tree *tree = dir->tree;
	git_tree *entries = NULL;
	struct item item;
	int err = find_item(&item, dir, sfs_path_below(&sfs_files_type, dir, NULL));

	if (err)
		return err;
	pthread_mutex_lock(&tree->checkpoints_lock);
	err = sfs_git_check(git_tree_lookup(&entries, tree->checkpoints->git, &item.oid),
			    tree->checkpoints->path);
	if (!err)
		add_entries(out, dir, entries);
	git_tree_free(entries);
	pthread_mutex_unlock(&tree->checkpoints_lock);
	return err;
}

static bool has_checkpoint(struct sfs_file *position)
{
	struct item item;

	return !find_item(&item, position, NULL);
}

static const struct sfs_file_type dir_type = { NULL, S_IFDIR, SFS_READ_ONLY, .lookup = lookup,
					       .list = list };

const struct sfs_file_type sfs_files_type = { "files",		S_IFDIR,
					      SFS_READ_ONLY,	.is_present = has_checkpoint,
					      .lookup = lookup, .list = list };
