/* Open files. */
#include "fs/fuse/server.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/views/follow.h"
#include "fs/tree/draft.h"

struct handle {
	struct sfs_inode *inode;
	struct sfs_file *file;
	int fd;			/* of a scratch file, or -1 */
	enum sfs_access access; /* of a generated file */

	pthread_mutex_t lock;
	struct sfs_text *text; /* of an open that bypasses the cache */
	struct sfs_draft *draft;
};

/* NULL for a touch, which only gets as far as flush and release. */
static struct handle *handle_of(const struct fuse_file_info *info)
{
	return (struct handle *)(uintptr_t)info->fh; /* NOLINT(performance-no-int-to-ptr) */
}

static void free_handle(struct handle *handle)
{
	sfs_close(handle->fd);
	sfs_draft_free(handle->draft);
	sfs_text_drop(handle->text);
	sfs_file_drop(handle->file);
	pthread_mutex_destroy(&handle->lock);
	free(handle);
}

static enum sfs_purpose purpose_of(const struct fuse_file_info *info)
{
	return (info->flags & O_ACCMODE) == O_RDONLY ? SFS_TO_READ : SFS_TO_WRITE;
}

static void count_open(struct sfs_server *server, struct handle *handle, bool is_opening)
{
	struct sfs_inode *inode = handle->inode;

	inode->opens = is_opening ? inode->opens + 1 : inode->opens - 1;
	sfs_inode_track(server, inode, inode->opens || sfs_file_is_followed(handle->file));
}

/* The inode is tracked before the file is rendered, so that no change falls between the two. */
static int open_edition(struct sfs_server *server, struct handle *handle,
			const struct sfs_visit *visit)
{
	struct sfs_inode *inode = handle->inode;
	struct sfs_content content;

	pthread_mutex_lock(&inode->lock);
	count_open(server, handle, true);

	int err = sfs_inode_content(
		&content, inode, handle->file,
		sfs_file_is_composed(handle->file) ? sfs_file_source_version(handle->file) : 0);

	if (!err)
		handle->access = sfs_edition_open(&inode->edition, visit, &content, handle->draft);
	if (!err && handle->access == SFS_REFUSED)
		err = -ESTALE;
	if (err)
		count_open(server, handle, false);
	pthread_mutex_unlock(&inode->lock);
	if (handle->access == SFS_UNCACHED) {
		handle->text = sfs_text_hold(content.text);
		sfs_inode_invalidate(server, sfs_inode_id(server, inode));
	}
	sfs_text_drop(content.text);
	return err;
}

static int open_handle(struct sfs_server *server, fuse_ino_t id, struct fuse_file_info *info,
		       const struct sfs_visit *visit)
{
	struct handle *handle = sfs_alloc(sizeof(*handle));
	int err = 0;

	handle->inode = sfs_inode_at(server, id);
	handle->file = sfs_inode_file(server, id);
	handle->fd = -1;
	pthread_mutex_init(&handle->lock, NULL);
	if (sfs_file_is_scratch(handle->file)) {
		handle->fd = sfs_scratch_open(handle->file, info->flags);
		err = SFS_MIN(handle->fd, 0);
	} else if (purpose_of(info) == SFS_TO_WRITE) {
		err = sfs_draft_open(&handle->draft, handle->file, info->flags);
	}
	if (!err && handle->fd < 0)
		err = open_edition(server, handle, visit);
	sfs_visit_end(server, visit, purpose_of(info), err);
	if (err) {
		free_handle(handle);
		return err;
	}
	info->keep_cache = handle->access == SFS_CACHED;
	info->direct_io = handle->access == SFS_UNCACHED;
	info->noflush = !handle->draft;
	info->fh = (uintptr_t)handle;
	pthread_mutex_lock(&server->lock);
	sfs_map_put(&server->handles, info->fh, handle);
	pthread_mutex_unlock(&server->lock);
	return 0;
}

static void close_handle(struct sfs_server *server, struct handle *handle)
{
	struct sfs_inode *inode = handle->inode;

	if (handle->fd < 0) {
		pthread_mutex_lock(&inode->lock);
		sfs_edition_close(&inode->edition, handle->access);
		count_open(server, handle, false);
		pthread_mutex_unlock(&inode->lock);
	}
	pthread_mutex_lock(&server->lock);
	sfs_map_remove(&server->handles, (uintptr_t)handle);
	pthread_mutex_unlock(&server->lock);
	free_handle(handle);
}

void sfs_handles_release(struct sfs_server *server)
{
	SFS_MAP_EACH (slot, &server->handles)
		free_handle(slot->pointer);
	sfs_map_release(&server->handles);
}

void sfs_op_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
	struct sfs_server *server = fuse_req_userdata(req);

	if (sfs_is_touch(req)) {
		sfs_inode_touched(server, sfs_inode_at(server, id));
		info->keep_cache = info->direct_io = info->noflush = true;
		fuse_reply_open(req, info);
		return;
	}

	const struct sfs_visit visit = sfs_visit_of(req);
	const int err = open_handle(server, id, info, &visit);

	if (err)
		fuse_reply_err(req, -err);
	else if (fuse_reply_open(req, info) == -ENOENT)
		close_handle(server, handle_of(info));
}

void sfs_op_create(fuse_req_t req, fuse_ino_t dir, const char *name, mode_t mode,
		   struct fuse_file_info *info)
{
	struct sfs_server *server = fuse_req_userdata(req);
	struct sfs_file *parent = sfs_inode_file(server, dir);
	struct sfs_file *file = NULL;
	struct sfs_visit visit = sfs_visit_of(req);
	struct fuse_entry_param entry;
	int err = sfs_dir_create(&file, parent, name, mode);

	/* To its creator the file is new, and so empty; but `>>` never means to replace. */
	if (file && sfs_file_is_generated(file) && !(info->flags & O_APPEND))
		info->flags |= O_TRUNC;
	visit.retry = purpose_of(info); /* a create cannot be refused either */
	if (!err)
		err = sfs_make_entry(&entry, server, file, &visit);
	if (!err) {
		err = open_handle(server, entry.ino, info, &visit);
		if (err)
			sfs_inode_drop(server, sfs_inode_at(server, entry.ino), 1);
	}
	if (err) {
		fuse_reply_err(req, -err);
	} else if (fuse_reply_create(req, &entry, info) == -ENOENT) {
		close_handle(server, handle_of(info));
		sfs_inode_drop(server, sfs_inode_at(server, entry.ino), 1);
	}
	sfs_file_drop(file);
	sfs_file_drop(parent);
}

static int read_cached(struct sfs_buf *out, struct handle *handle, uint64_t offset, size_t size)
{
	struct sfs_inode *inode = handle->inode;

	pthread_mutex_lock(&inode->lock);

	struct sfs_text *text = sfs_text_hold(inode->edition.text);

	pthread_mutex_unlock(&inode->lock);

	const int err = sfs_file_pread(out, handle->file, &text, offset, size);

	sfs_text_drop(text);
	return err;
}

static int read_direct(struct sfs_buf *out, struct handle *handle, uint64_t offset, size_t size)
{
	struct sfs_text *fresh = NULL;
	struct sfs_attr attr;
	struct sfs_str draft;

	if (handle->draft && sfs_draft_content(handle->draft, &draft)) {
		sfs_buf_add_str(out, sfs_str_head(sfs_str_skip(draft, offset), size));
		return 0;
	}
	if (offset + size > sfs_text_size(handle->text) &&
	    !sfs_file_stat(&attr, &fresh, handle->file)) {
		struct sfs_text *followed = sfs_text_follow(handle->text, fresh);

		sfs_text_drop(handle->text);
		sfs_text_drop(fresh);
		handle->text = followed;
	}
	return sfs_file_pread(out, handle->file, &handle->text, offset, size);
}

void sfs_op_read(fuse_req_t req, SFS_UNUSED fuse_ino_t id, size_t size, off_t offset,
		 struct fuse_file_info *info)
{
	struct handle *handle = handle_of(info);
	struct sfs_buf data = { 0 };
	int err;

	if (handle->fd >= 0) {
		err = sfs_read_some(&data, handle->fd, (uint64_t)offset, size);
	} else if (handle->access == SFS_CACHED) {
		err = read_cached(&data, handle, (uint64_t)offset, size);
	} else {
		pthread_mutex_lock(&handle->lock);
		err = read_direct(&data, handle, (uint64_t)offset, size);
		pthread_mutex_unlock(&handle->lock);
	}
	if (err)
		fuse_reply_err(req, -err);
	else
		fuse_reply_buf(req, data.data, data.len);
	sfs_buf_release(&data);
}

void sfs_op_write(fuse_req_t req, SFS_UNUSED fuse_ino_t id, const char *data, size_t size,
		  off_t offset, struct fuse_file_info *info)
{
	struct handle *handle = handle_of(info);
	const struct sfs_str bytes = { data, size };
	int err = -EBADF;

	pthread_mutex_lock(&handle->lock);
	if (handle->fd >= 0)
		err = sfs_write_at(handle->fd, (uint64_t)offset, bytes);
	else if (handle->draft)
		err = sfs_draft_write(handle->draft, (uint64_t)offset, bytes);
	pthread_mutex_unlock(&handle->lock);
	if (err)
		fuse_reply_err(req, -err);
	else
		fuse_reply_write(req, size);
}

void sfs_op_flush(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
	struct handle *handle = handle_of(info);
	int err = 0;

	if (handle && handle->draft) {
		pthread_mutex_lock(&handle->lock);
		err = sfs_draft_commit(handle->draft);
		pthread_mutex_unlock(&handle->lock);
		/* The writes have changed the kernel's idea of the size. */
		sfs_inode_invalidate(fuse_req_userdata(req), id);
	}
	fuse_reply_err(req, -err);
}

void sfs_op_fsync(fuse_req_t req, fuse_ino_t id, SFS_UNUSED int data_only,
		  struct fuse_file_info *info)
{
	const int fd = handle_of(info)->fd;

	if (fd >= 0)
		fuse_reply_err(req, fsync(fd) < 0 ? errno : 0);
	else
		sfs_op_flush(req, id, info);
}

void sfs_op_release(fuse_req_t req, SFS_UNUSED fuse_ino_t id, struct fuse_file_info *info)
{
	struct sfs_server *server = fuse_req_userdata(req);
	struct handle *handle = handle_of(info);

	if (info->flock_release)
		sfs_locks_let_go(server->locks, info->fh);
	if (handle) {
		/* Only a write that raced the last close can still be waiting. */
		if (handle->draft)
			sfs_draft_commit(handle->draft);
		close_handle(server, handle);
	}
	fuse_reply_err(req, 0);
}

int sfs_handle_truncate(const struct fuse_file_info *info, uint64_t size)
{
	struct handle *handle = handle_of(info);

	pthread_mutex_lock(&handle->lock);

	const int err = handle->draft ? sfs_draft_truncate(handle->draft, size) : -EBADF;

	pthread_mutex_unlock(&handle->lock);
	return err;
}

void sfs_handle_stat(const struct fuse_file_info *info, struct sfs_attr *attr)
{
	struct handle *handle = handle_of(info);
	struct sfs_str draft;

	pthread_mutex_lock(&handle->lock);
	if (handle->draft && sfs_draft_content(handle->draft, &draft)) {
		attr->size = draft.len;
		attr->is_steady = false;
	}
	pthread_mutex_unlock(&handle->lock);
}
