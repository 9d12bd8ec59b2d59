/* files/: the nearest checkpoint of a position. A file here is a path in whichever that is now. */
#include "fs/tree/types.h"

#include "core/base/path.h"
#include "core/git/checkpoint.h"

/* One path of a checkpoint. While it is open, this thread has the tree's repository to itself. */
struct item {
	struct sfs_tree *tree;
	git_object *object;
	git_filemode_t mode;
	sfs_time time;
};

static const struct sfs_file_type dir_type;

static char *path_in_checkpoint(const struct sfs_file *file, const char *below)
{
	char *path = sfs_strdup(below);

	for (; file->type != &sfs_files_type; file = file->parent) {
		char *longer = path ? sfs_path_join(file->name, path) : sfs_strdup(file->name);

		free(path);
		path = longer;
	}
	return path;
}

static int find_object(struct item *item, git_tree *root, const char *path)
{
	const struct sfs_repo *repo = item->tree->checkpoints;
	git_tree_entry *entry = NULL;

	if (!path)
		return sfs_git_check(git_object_dup(&item->object, (git_object *)root), repo->path);

	int result = git_tree_entry_bypath(&entry, root, path);

	if (!result) {
		item->mode = git_tree_entry_filemode(entry);
		result = git_tree_entry_to_object(&item->object, repo->git, entry);
	}
	git_tree_entry_free(entry);
	return sfs_git_check(result, repo->path);
}

/* Opens `file`, or the name `below` it if that is not NULL. Close it whatever is returned. */
static int open_item(struct item *out, const struct sfs_file *file, const char *below)
{
	struct sfs_tree *tree = file->tree;
	char *path = path_in_checkpoint(file, below);
	struct sfs_site site;
	git_tree *root = NULL;
	int err = sfs_site_find(&site, file->record, file->position);

	*out = (struct item){ .tree = tree, .mode = GIT_FILEMODE_TREE, .time = site.time };
	pthread_mutex_lock(&tree->checkpoints_lock);
	if (!err && git_oid_is_zero(&site.commit))
		err = sfs_fail(ENOENT, "there is no checkpoint at or before that position");
	if (!err && !tree->checkpoints)
		err = sfs_checkpoints_open(&tree->checkpoints, tree->config->store, SFS_REPO_READ);
	if (!err)
		err = sfs_checkpoint_tree(&root, tree->checkpoints, &site.commit);
	if (!err)
		err = find_object(out, root, path);
	git_tree_free(root);
	sfs_site_release(&site);
	free(path);
	return err;
}

static void close_item(struct item *item)
{
	git_object_free(item->object);
	pthread_mutex_unlock(&item->tree->checkpoints_lock);
}

static mode_t kind_of(git_filemode_t mode)
{
	return mode == GIT_FILEMODE_TREE ? S_IFDIR : mode == GIT_FILEMODE_LINK ? S_IFLNK : S_IFREG;
}

static struct sfs_str content_of(const struct item *item)
{
	const git_blob *blob = (const git_blob *)item->object;

	return (struct sfs_str){ git_blob_rawcontent(blob), git_blob_rawsize(blob) };
}

static int render(struct sfs_text **out, struct sfs_scene *scene)
{
	struct sfs_buf bytes = { 0 };
	struct item item;
	int err = open_item(&item, scene->file, NULL);

	if (!err && git_object_type(item.object) != GIT_OBJECT_BLOB)
		err = -ENOENT;
	if (!err)
		sfs_buf_add_str(&bytes, content_of(&item));
	scene->mtime = item.time;
	close_item(&item);
	return sfs_render_bytes(out, &bytes, err);
}

static const struct sfs_file_type plain_type = { .kind = S_IFREG, .render = render };
static const struct sfs_file_type program_type = { NULL, S_IFREG, SFS_EXECUTABLE,
						   .render = render };
static const struct sfs_file_type link_type = { .kind = S_IFLNK };

static int lookup(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	struct item item;
	int err = open_item(&item, dir, name);

	if (!err && item.mode == GIT_FILEMODE_COMMIT)
		err = -ENOENT;
	if (!err) {
		*out = sfs_file_new(dir,
				    item.mode == GIT_FILEMODE_TREE		? &dir_type
				    : item.mode == GIT_FILEMODE_LINK		? &link_type
				    : item.mode == GIT_FILEMODE_BLOB_EXECUTABLE ? &program_type
										: &plain_type,
				    name, name);
		(*out)->moved = item.time;
	}
	if (!err && item.mode == GIT_FILEMODE_LINK)
		(*out)->target = sfs_strndup(content_of(&item).data, content_of(&item).len);
	close_item(&item);
	return err;
}

static int list(struct sfs_listing *out, struct sfs_file *dir)
{
	struct item item;
	int err = open_item(&item, dir, NULL);
	const git_tree *entries = (const git_tree *)item.object;

	if (!err && item.mode != GIT_FILEMODE_TREE)
		err = -ENOENT;
	for (size_t i = 0; !err && i < git_tree_entrycount(entries); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(entries, i);
		const git_filemode_t mode = git_tree_entry_filemode(entry);
		const char *name = git_tree_entry_name(entry);

		if (sfs_is_project_name(sfs_str(name)) && !strchr(name, '/') &&
		    mode != GIT_FILEMODE_COMMIT)
			sfs_listing_add(out, dir, kind_of(mode), name, name);
	}
	close_item(&item);
	return err;
}

static bool has_checkpoint(struct sfs_file *position)
{
	struct sfs_file *files = sfs_file_new(position, &sfs_files_type, "files", "files");
	struct item item;
	const int err = open_item(&item, files, NULL);

	close_item(&item);
	sfs_file_drop(files);
	return !err;
}

static const struct sfs_file_type dir_type = { NULL, S_IFDIR, SFS_READ_ONLY, .lookup = lookup,
					       .list = list };

const struct sfs_file_type sfs_files_type = { "files",		S_IFDIR,
					      SFS_READ_ONLY,	.is_present = has_checkpoint,
					      .lookup = lookup, .list = list };
