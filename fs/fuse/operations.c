/* The requests about names and attributes, and the table of all of them. */
#include "fs/fuse/server.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/path.h"
#include "fs/tree/draft.h"

static struct sfs_file *file_at(fuse_req_t req, fuse_ino_t id)
{
	return sfs_inode_file(fuse_req_userdata(req), id);
}

static void op_init(SFS_UNUSED void *context, struct fuse_conn_info *connection)
{
	connection->want &= ~(unsigned)FUSE_CAP_READDIRPLUS_AUTO;
	connection->want |= connection->capable & FUSE_CAP_CACHE_SYMLINKS;
}

static void op_lookup(fuse_req_t req, fuse_ino_t id, const char *name)
{
	struct sfs_file *dir = file_at(req, id);
	struct sfs_file *file = NULL;
	const int err = sfs_is_own_request(req) ? -EDEADLK : sfs_dir_lookup(&file, dir, name);

	if (err == -ENOENT && sfs_stays_absent(dir, name))
		fuse_reply_entry(req, &(struct fuse_entry_param){ .entry_timeout = SFS_FOREVER });
	else
		sfs_reply_entry(req, file, err);
	sfs_file_drop(dir);
}

static void op_forget(fuse_req_t req, fuse_ino_t id, uint64_t count)
{
	struct sfs_server *server = fuse_req_userdata(req);

	sfs_inode_drop(server, sfs_inode_at(server, id), count);
	fuse_reply_none(req);
}

static struct timespec wanted_time(int fields, int set, int now, struct timespec time)
{
	if (fields & now)
		time.tv_nsec = UTIME_NOW;
	else if (!(fields & set))
		time.tv_nsec = UTIME_OMIT;
	return time;
}

static int set_scratch(const struct sfs_file *file, const struct stat *wanted, int fields)
{
	const struct sfs_word path = sfs_scratch_path(file);
	const struct timespec times[] = {
		wanted_time(fields, FUSE_SET_ATTR_ATIME, FUSE_SET_ATTR_ATIME_NOW, wanted->st_atim),
		wanted_time(fields, FUSE_SET_ATTR_MTIME, FUSE_SET_ATTR_MTIME_NOW, wanted->st_mtim),
	};

	if (sfs_file_target(file))
		return 0;
	/* It stays readable and writable, or it could not be renamed onto a file to save it. */
	if (((fields & FUSE_SET_ATTR_MODE) &&
	     chmod(path.text, (wanted->st_mode & 0777) | 0600) < 0) ||
	    ((fields & FUSE_SET_ATTR_SIZE) && truncate(path.text, wanted->st_size) < 0) ||
	    utimensat(AT_FDCWD, path.text, times, 0) < 0)
		return -errno;
	return 0;
}

static int truncate_by_name(struct sfs_file *file, uint64_t size)
{
	struct sfs_draft *draft;
	int err = sfs_draft_open(&draft, file, 0);

	if (!err)
		err = sfs_draft_truncate(draft, size);
	if (!err)
		err = sfs_draft_commit(draft);
	sfs_draft_free(draft);
	return err;
}

static int ask_to_set(fuse_req_t req, fuse_ino_t id)
{
	struct sfs_server *server = fuse_req_userdata(req);
	struct sfs_inode *inode = sfs_inode_at(server, id);
	const struct sfs_visit visit = sfs_visit_of(req);

	pthread_mutex_lock(&inode->lock);

	const int err = sfs_edition_may_set(&inode->edition, &visit) ? 0 : -ESTALE;

	pthread_mutex_unlock(&inode->lock);
	sfs_visit_end(server, &visit, SFS_TO_WRITE, err);
	return err;
}

/* Editors set mode, owner and time after a save, so a generated file accepts and ignores them. */
static void op_setattr(fuse_req_t req, fuse_ino_t id, struct stat *wanted, int fields,
		       struct fuse_file_info *info)
{
	struct sfs_file *file = file_at(req, id);
	int err = sfs_file_is_generated(file) ? ask_to_set(req, id) : 0;

	if (sfs_file_is_scratch(file))
		err = set_scratch(file, wanted, fields);
	else if (!err && (fields & FUSE_SET_ATTR_SIZE))
		err = info ? sfs_handle_truncate(info, (uint64_t)wanted->st_size)
			   : truncate_by_name(file, (uint64_t)wanted->st_size);
	sfs_file_drop(file);
	if (err)
		fuse_reply_err(req, -err);
	else
		sfs_op_getattr(req, id, info);
}

static void op_access(fuse_req_t req, fuse_ino_t id, int wanted)
{
	struct sfs_file *file = file_at(req, id);
	const mode_t needed = (mode_t)(wanted & (R_OK | W_OK | X_OK)) << 6;

	fuse_reply_err(req, (sfs_file_mode(file) & needed) == needed ? 0 : EACCES);
	sfs_file_drop(file);
}

static void op_readlink(fuse_req_t req, fuse_ino_t id)
{
	struct sfs_file *file = file_at(req, id);

	if (sfs_file_target(file))
		fuse_reply_readlink(req, sfs_file_target(file));
	else
		fuse_reply_err(req, EINVAL);
	sfs_file_drop(file);
}

static void op_mkdir(fuse_req_t req, fuse_ino_t id, const char *name, SFS_UNUSED mode_t mode)
{
	const struct fuse_ctx *context = fuse_req_ctx(req);
	char *link = sfs_sprintf("/proc/%d/cwd", (int)context->pid);
	char cwd[PATH_MAX] = "";
	const struct sfs_caller caller = { context->uid,
					   readlink(link, cwd, sizeof(cwd) - 1) > 0 ? cwd : NULL };
	struct sfs_file *dir = file_at(req, id);
	struct sfs_file *file = NULL;
	const int err = sfs_dir_mkdir(&file, dir, name, &caller);

	sfs_reply_entry(req, file, err);
	sfs_file_drop(dir);
	free(link);
}

static void op_rmdir(fuse_req_t req, fuse_ino_t id, const char *name)
{
	struct sfs_file *dir = file_at(req, id);
	struct sfs_file *child = NULL;
	int err = sfs_dir_lookup(&child, dir, name);

	if (!err)
		err = sfs_dir_rmdir(dir, name);
	/* The kernel's inode dies with it, so the session needs another in the trash. */
	if (!err)
		sfs_inode_unname(fuse_req_userdata(req), sfs_file_ino(child), NULL);
	fuse_reply_err(req, -err);
	sfs_file_drop(child);
	sfs_file_drop(dir);
}

static void op_unlink(fuse_req_t req, fuse_ino_t id, const char *name)
{
	struct sfs_file *dir = file_at(req, id);

	fuse_reply_err(req, -sfs_dir_unlink(dir, name));
	sfs_file_drop(dir);
}

static void op_symlink(fuse_req_t req, const char *target, fuse_ino_t id, const char *name)
{
	struct sfs_file *dir = file_at(req, id);
	struct sfs_file *file = NULL;
	const int err = sfs_dir_symlink(&file, dir, name, target);

	sfs_reply_entry(req, file, err);
	sfs_file_drop(dir);
}

/* The kernel moves a directory's name, or a fixed symlink's, without looking it up again. */
static void follow_rename(struct sfs_server *server, fuse_ino_t id, struct sfs_file *dir,
			  const char *name, bool was_fixture)
{
	struct sfs_file *moved;

	if (!sfs_dir_lookup(&moved, dir, name) && S_ISDIR(sfs_file_mode(moved)))
		sfs_inode_drop(server, sfs_inode_for(server, moved), 1);
	else if (was_fixture)
		sfs_notify_name_gone(server->notifier, id, name);
	sfs_file_drop(moved);
}

static void op_rename(fuse_req_t req, fuse_ino_t id, const char *name, fuse_ino_t new_id,
		      const char *new_name, unsigned flags)
{
	struct sfs_file *dir = file_at(req, id);
	struct sfs_file *new_dir = file_at(req, new_id);
	struct sfs_file *file;
	const bool was_fixture = !sfs_dir_lookup(&file, dir, name) && sfs_file_is_fixture(file);
	/* The kernel has seen to RENAME_NOREPLACE already. */
	const int err = flags & ~(unsigned)RENAME_NOREPLACE
				? -EINVAL
				: sfs_dir_rename(dir, name, new_dir, new_name);

	if (!err)
		follow_rename(fuse_req_userdata(req), new_id, new_dir, new_name, was_fixture);
	fuse_reply_err(req, -err);
	sfs_file_drop(file);
	sfs_file_drop(new_dir);
	sfs_file_drop(dir);
}

static void op_link(fuse_req_t req, SFS_UNUSED fuse_ino_t id, SFS_UNUSED fuse_ino_t new_id,
		    SFS_UNUSED const char *name)
{
	fuse_reply_err(req, EPERM);
}

static void op_fallocate(fuse_req_t req, SFS_UNUSED fuse_ino_t id, SFS_UNUSED int mode,
			 SFS_UNUSED off_t offset, SFS_UNUSED off_t len,
			 SFS_UNUSED struct fuse_file_info *info)
{
	fuse_reply_err(req, sfs_is_touch(req) ? 0 : EOPNOTSUPP);
}

static void op_opendir(fuse_req_t req, SFS_UNUSED fuse_ino_t id,
		       SFS_UNUSED struct fuse_file_info *info)
{
	fuse_reply_err(req, ENOSYS);
}

/* The room that there is for writes is the store's. */
static void op_statfs(fuse_req_t req, SFS_UNUSED fuse_ino_t id)
{
	const struct sfs_server *server = fuse_req_userdata(req);
	char *dir = sfs_strdup(server->config->store);
	struct statvfs room = { 0 };

	while (statvfs(dir, &room) < 0 && !sfs_same(dir, "/")) {
		char *missing = dir;

		dir = sfs_path_parent(missing);
		free(missing);
	}
	room.f_namemax = NAME_MAX;
	fuse_reply_statfs(req, &room);
	free(dir);
}

const struct fuse_lowlevel_ops sfs_operations = {
	.init = op_init,
	.lookup = op_lookup,
	.forget = op_forget,
	.getattr = sfs_op_getattr,
	.setattr = op_setattr,
	.access = op_access,
	.readlink = op_readlink,
	.mkdir = op_mkdir,
	.rmdir = op_rmdir,
	.unlink = op_unlink,
	.symlink = op_symlink,
	.rename = op_rename,
	.link = op_link,
	.statfs = op_statfs,
	.opendir = op_opendir,
	.readdir = sfs_op_readdir,
	.readdirplus = sfs_op_readdirplus,
	.open = sfs_op_open,
	.create = sfs_op_create,
	.read = sfs_op_read,
	.write = sfs_op_write,
	.flush = sfs_op_flush,
	.fsync = sfs_op_fsync,
	.flock = sfs_op_flock,
	.fallocate = op_fallocate,
	.release = sfs_op_release,
};
