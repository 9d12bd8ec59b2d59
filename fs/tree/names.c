/* Making, removing and renaming names. */
#include "fs/tree/types.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/os.h"
#include "fs/tree/draft.h"

static int refuse(int err, const struct sfs_file *dir, const char *name)
{
	return err ? sfs_refuse(err, dir, name, SFS_STR("")) : 0;
}

static int check_writable(const struct sfs_file *dir)
{
	sfs_error_clear();
	if (dir->type->flags & SFS_READ_ONLY)
		return sfs_fail(EACCES, "a checkpoint cannot be changed");
	return dir->tree->config->read_only ? sfs_fail(EROFS, "the mount is read-only") : 0;
}

int sfs_dir_mkdir(struct sfs_file **out, struct sfs_file *dir, const char *name,
		  const struct sfs_caller *caller)
{
	int err = check_writable(dir);

	if (!err && !dir->type->mkdir)
		err = sfs_fail(
			EPERM,
			"mkdir makes a session in all/, or a position in branches/ or bookmarks/");
	else if (!err)
		err = dir->type->mkdir(dir, name, caller);
	return err ? refuse(err, dir, name) : sfs_dir_lookup(out, dir, name);
}

int sfs_dir_rmdir(struct sfs_file *dir, const char *name)
{
	struct sfs_file *child = NULL;
	int err = check_writable(dir);

	if (!err)
		err = sfs_dir_lookup(&child, dir, name);
	if (!err && child->type->kind != S_IFDIR)
		err = -ENOTDIR;
	else if (!err)
		err = dir->type->rmdir
			      ? dir->type->rmdir(dir, child)
			      : sfs_fail(EPERM,
					 "only a session, a branch or a bookmark can be removed");
	if (!err)
		sfs_come_back(child, NULL);
	sfs_file_drop(child);
	return refuse(err, dir, name);
}

/* Gives the real path for a new scratch file, which the caller frees. */
static int prepare_scratch(char **out, const struct sfs_file *dir, const char *name)
{
	*out = NULL;
	if (!(dir->type->flags & SFS_TAKES_SCRATCH))
		return sfs_fail(EACCES,
				"files can be made only beside writable ones, in a session");
	*out = sfs_scratch_name(dir, name);
	return sfs_make_parent(*out, false);
}

static int create_scratch(const struct sfs_file *dir, const char *name, mode_t mode)
{
	char *path;
	int result = prepare_scratch(&path, dir, name);

	if (!result) {
		result = sfs_os.open(path, O_WRONLY | O_CREAT | O_NOFOLLOW, (mode & 0777) | 0600);
		if (result < 0)
			result = sfs_fail_errno("cannot create");
	}
	free(path);
	return result;
}

/* The generated file that a write to `name` reaches, through a symlink if need be. */
static int find_reached(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	int err = sfs_lookup_generated(out, dir, name);

	if (!err && (*out)->target) {
		struct sfs_file *link = *out;

		err = sfs_walk_from(out, dir, link->target, true);
		sfs_file_drop(link);
	}
	if (!err && !sfs_file_is_generated(*out)) {
		sfs_file_drop(*out);
		*out = NULL;
		err = -EISDIR;
	}
	return err;
}

int sfs_dir_create(struct sfs_file **out, struct sfs_file *dir, const char *name, mode_t mode)
{
	int err = check_writable(dir);

	if (!err)
		err = find_reached(out, dir, name);
	if (!err)
		sfs_come_back(dir, name);
	if (err != -ENOENT)
		return refuse(err, dir, name);

	const int fd = create_scratch(dir, name, mode);

	sfs_close(fd);
	return fd < 0 ? refuse(fd, dir, name) : sfs_scratch_lookup(out, dir, name);
}

static int retarget(const struct sfs_file *link, const char *target)
{
	if (link->type->retarget)
		return link->type->retarget(link, target);
	return sfs_same(link->target, target)
		       ? 0
		       : sfs_fail(EPERM,
				  "of the generated names, only current can be pointed elsewhere");
}

int sfs_dir_symlink(struct sfs_file **out, struct sfs_file *dir, const char *name,
		    const char *target)
{
	struct sfs_file *link = NULL;
	char *path = NULL;
	int err = check_writable(dir);

	if (!err)
		err = sfs_lookup_generated(&link, dir, name);
	if (link) {
		err = retarget(link, target);
		sfs_come_back(dir, name);
	} else if (err == -ENOENT) {
		err = prepare_scratch(&path, dir, name);
		if (!err && symlink(target, path) < 0)
			err = sfs_fail_errno("cannot create");
	}
	sfs_file_drop(link);
	free(path);
	return err ? refuse(err, dir, name) : sfs_dir_lookup(out, dir, name);
}

/* No editor takes both of these away. `rm -r` does, before it comes to any scratch file. */
static bool is_being_trashed(const struct sfs_file *dir)
{
	return sfs_is_aside(dir, sfs_transcript_type.name) && sfs_is_aside(dir, "meta.json");
}

static int unlink_file(const struct sfs_file *file)
{
	if (!sfs_file_is_scratch(file) || is_being_trashed(file->parent)) {
		sfs_step_aside(file->parent, file->name);
		return 0;
	}

	char *path = sfs_scratch_name(file->parent, file->name);
	const int err = sfs_os.unlink(path) < 0 ? sfs_fail_errno("cannot remove") : 0;

	free(path);
	return err;
}

int sfs_dir_unlink(struct sfs_file *dir, const char *name)
{
	struct sfs_file *file = NULL;
	int err = check_writable(dir);

	if (!err)
		err = sfs_dir_lookup(&file, dir, name);
	if (!err && file->type->kind == S_IFDIR)
		err = -EISDIR;
	else if (!err && (file->type->flags & SFS_NO_UNLINK))
		err = sfs_fail(EPERM, "to drop a message, take it out of transcript.md; to discard "
				      "a branch, use rmdir");
	else if (!err)
		err = unlink_file(file);
	sfs_file_drop(file);
	return refuse(err, dir, name);
}

/* Gives the content of `file`, or of the generated file it links to. */
static int read_reached(struct sfs_buf *out, const struct sfs_file *file)
{
	struct sfs_file *reached = NULL;
	int err = file->target && !sfs_file_is_scratch(file)
			  ? find_reached(&reached, file->parent, file->name)
			  : 0;

	if (!err)
		err = sfs_file_read_whole(out, reached ? reached : file);
	sfs_file_drop(reached);
	return err;
}

static int rename_to_scratch(const struct sfs_file *file, struct sfs_file *new_dir,
			     const char *new_name)
{
	struct sfs_buf content = { 0 };
	char *from = sfs_file_is_scratch(file) ? sfs_scratch_name(file->parent, file->name) : NULL;
	char *to;
	int err = prepare_scratch(&to, new_dir, new_name);

	if (!err && from) {
		err = sfs_os.renameat2(AT_FDCWD, from, AT_FDCWD, to, 0) < 0
			      ? sfs_fail_errno("cannot rename")
			      : 0;
	} else if (!err) {
		if (!file->target)
			err = sfs_file_read_whole(&content, file);
		if (!err)
			err = sfs_remove_tree(to);
		if (!err && file->target)
			err = symlink(file->target, to) < 0 ? sfs_fail_errno("cannot rename") : 0;
		else if (!err)
			err = sfs_file_write(to, sfs_buf_str(&content), 0);
		if (!err)
			err = unlink_file(file);
	}
	sfs_buf_release(&content);
	free(from);
	free(to);
	return err;
}

/* Renaming a file onto a generated name saves it there. */
static int rename_onto(const struct sfs_file *file, const struct sfs_file *existing)
{
	struct sfs_buf content = { 0 };
	struct sfs_file *reached = NULL;
	int err;

	if (file->target && sfs_file_is_scratch(file)) {
		err = refuse(retarget(existing, file->target), existing, NULL);
	} else {
		err = find_reached(&reached, existing->parent, existing->name);
		if (!err)
			err = read_reached(&content, file);
		err = err ? refuse(err, existing, NULL)
			  : sfs_file_put(reached, sfs_buf_str(&content), O_TRUNC);
	}
	sfs_come_back(existing->parent, existing->name);
	sfs_file_drop(reached);
	sfs_buf_release(&content);
	return err ? err : unlink_file(file);
}

int sfs_dir_rename(struct sfs_file *dir, const char *name, struct sfs_file *new_dir,
		   const char *new_name)
{
	struct sfs_file *file = NULL;
	struct sfs_file *existing = NULL;
	int err = check_writable(dir);

	if (!err)
		err = sfs_dir_lookup(&file, dir, name);
	if (err)
		return err;
	if (file->type->kind == S_IFDIR)
		err = refuse(
			dir->type->rename
				? dir->type->rename(file, new_dir, new_name)
				: sfs_fail(EPERM,
					   "only a session, a branch or a bookmark can be renamed"),
			dir, name);
	else if (!sfs_lookup_generated(&existing, new_dir, new_name))
		err = rename_onto(file, existing);
	else
		err = refuse(rename_to_scratch(file, new_dir, new_name), new_dir, new_name);
	sfs_file_drop(existing);
	sfs_file_drop(file);
	return err;
}
