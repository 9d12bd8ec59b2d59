/* What the kernel is told about a file, and for how long it may believe it. */
#include "fs/fuse/server.h"

#include <errno.h>

#include "core/views/follow.h"

enum {
	BLOCK_SIZE = 512,
	IO_SIZE = 128 * 1024
};

static struct stat to_stat(const struct sfs_server *server, uint64_t ino,
			   const struct sfs_attr *attr)
{
	/* A link count of 1 tells `find` not to count on it for a directory. */
	return (struct stat){
		.st_ino = ino,
		.st_mode = attr->mode,
		.st_nlink = 1,
		.st_uid = server->uid,
		.st_gid = server->gid,
		.st_size = (off_t)attr->size,
		.st_blksize = IO_SIZE,
		.st_blocks = S_ISREG(attr->mode)
				     ? (blkcnt_t)((attr->size + BLOCK_SIZE - 1) / BLOCK_SIZE)
				     : 0,
		.st_atim = attr->mtime,
		.st_mtim = attr->mtime,
		.st_ctim = attr->mtime,
	};
}

/* See rule 1 in server.h. In the trash, a name passes to whichever session was put there last. */
static bool is_name_lasting(const struct sfs_file *file, mode_t mode)
{
	const struct sfs_file *parent = sfs_file_parent(file);

	if (sfs_file_is_session(file))
		return !sfs_same(sfs_file_name(parent), sfs_collection_name(SFS_TRASH));
	return sfs_file_is_fixture(file) || (S_ISDIR(mode) && !sfs_file_parent(parent));
}

/* Gives 1 if the inode's edition is withdrawn, and the name has to pass to another. */
static int offer(struct sfs_attr *out, struct sfs_inode *inode, const struct sfs_file *file,
		 const struct sfs_visit *visit)
{
	if (!sfs_file_is_generated(file))
		return sfs_file_stat(out, NULL, file);

	/* rg looks at what every symlink leads to, so this has to be cheap when nothing is new. */
	const uint64_t version = sfs_file_source_version(file);
	struct sfs_content content = { 0 };

	pthread_mutex_lock(&inode->lock);

	const bool is_known = version && version == inode->source_version;
	int result = is_known ? 0 : sfs_inode_content(&content, inode, file, version);

	if (!result)
		result = !sfs_edition_offer(&inode->edition, visit, is_known ? NULL : &content, 0);
	inode->source_version = result ? 0 : version;
	*out = inode->edition.attr;
	pthread_mutex_unlock(&inode->lock);
	sfs_text_drop(content.text);
	return result;
}

static int reserve(struct sfs_attr *out, struct sfs_inode *inode, const struct sfs_file *file,
		   const struct sfs_visit *visit)
{
	struct sfs_content content;
	const int err = sfs_file_stat(&content.attr, &content.text, file);

	pthread_mutex_lock(&inode->lock);
	if (!err)
		sfs_edition_reserve(&inode->edition, visit, &content);
	pthread_mutex_unlock(&inode->lock);
	*out = content.attr;
	out->is_steady = false;
	sfs_text_drop(content.text);
	return err;
}

static struct fuse_entry_param entry_of(const struct sfs_server *server,
					const struct sfs_inode *inode, const struct sfs_attr *attr)
{
	return (struct fuse_entry_param){
		.ino = sfs_inode_id(server, inode),
		.attr = to_stat(server, inode->ino, attr),
		.attr_timeout = attr->is_steady ? SFS_FOREVER : 0,
	};
}

int sfs_make_entry(struct fuse_entry_param *out, struct sfs_server *server, struct sfs_file *file,
		   const struct sfs_visit *visit)
{
	const bool is_reserved = sfs_file_is_generated(file) && visit->retry == SFS_TO_READ;
	struct sfs_attr attr;

	for (;;) {
		struct sfs_inode *inode =
			(is_reserved ? sfs_inode_unnamed : sfs_inode_for)(server, file);
		const int result = is_reserved ? reserve(&attr, inode, file, visit)
					       : offer(&attr, inode, file, visit);

		if (!result) {
			*out = entry_of(server, inode, &attr);
			out->entry_timeout = is_name_lasting(file, attr.mode) ? SFS_FOREVER : 0;
			return 0;
		}
		if (result > 0)
			sfs_inode_unname(server, inode->ino, inode);
		sfs_inode_drop(server, inode, 1);
		if (result < 0)
			return result;
	}
}

/*
 * Leads a touch to an inode that may have lost its name, and leaves the kernel's size alone. False
 * if there is none; then any inode will do, for those who watch the directory.
 */
static bool make_touch_entry(struct fuse_entry_param *out, struct sfs_server *server,
			     const struct sfs_file *file)
{
	struct sfs_inode *inode = sfs_inode_to_touch(server, file);

	if (!inode)
		return false;
	pthread_mutex_lock(&inode->lock);

	const bool is_issued = inode->edition.is_issued;

	*out = entry_of(server, inode, &inode->edition.attr);
	pthread_mutex_unlock(&inode->lock);
	out->attr_timeout = 0;
	sfs_inode_invalidate(server, out->ino); /* so the kernel discards the attributes */
	if (is_issued)
		return true;
	/* Its first lookup is still under way, so nobody is watching it. */
	sfs_inode_touched(server, inode);
	sfs_inode_drop(server, inode, 1);
	return false;
}

void sfs_reply_entry(fuse_req_t req, struct sfs_file *file, int err)
{
	struct sfs_server *server = fuse_req_userdata(req);
	const struct sfs_visit visit = sfs_visit_of(req);
	struct fuse_entry_param entry;

	if (!err && !(sfs_is_touch(req) && sfs_file_is_generated(file) &&
		      make_touch_entry(&entry, server, file)))
		err = sfs_make_entry(&entry, server, file, &visit);
	if (err)
		fuse_reply_err(req, -err);
	else if (fuse_reply_entry(req, &entry) == -ENOENT)
		sfs_inode_drop(server, sfs_inode_at(server, entry.ino), 1);
	sfs_file_drop(file);
}

static int prepare_growth(struct sfs_growth *growth, struct sfs_edition *edition,
			  const struct sfs_file *file)
{
	struct sfs_buf last = { 0 };
	const int err = sfs_file_pread(&last, file, &edition->text, edition->attr.size - 1, 1);

	growth->old_size = edition->kernel_size;
	if (!err)
		growth->last_byte = last.data[0];
	sfs_buf_release(&last);
	return err;
}

/* Gives 1 if the answer has to wait for `growth`. An open file outlives its name. */
static int stat_edition(struct sfs_attr *out, struct sfs_growth *growth, struct sfs_inode *inode,
			const struct sfs_file *file, const struct sfs_visit *visit)
{
	const struct sfs_server *server = fuse_req_userdata(growth->req);
	struct sfs_edition *edition = &inode->edition;
	struct sfs_content content = { 0 };
	const bool is_touch = sfs_is_touch(growth->req); /* which must not make it grow */

	pthread_mutex_lock(&inode->lock);

	int result = is_touch ? 0 : sfs_file_stat(&content.attr, &content.text, file);

	const int64_t delay = content.text ? sfs_text_delay(content.text) : 0;

	*out = sfs_edition_stat(edition, visit, result || is_touch ? NULL : &content);
	if (delay && edition->text && edition->text != content.text)
		sfs_remind_watchers(server->notifier, file, delay);
	if (inode->opens)
		result = 0;
	if (!result && sfs_edition_must_grow(edition)) {
		const int err = prepare_growth(growth, edition, file);

		result = err ? err : 1;
	}
	pthread_mutex_unlock(&inode->lock);
	sfs_text_drop(content.text);
	return result;
}

void sfs_op_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
	struct sfs_server *server = fuse_req_userdata(req);
	struct sfs_inode *inode = sfs_inode_at(server, id);
	struct sfs_file *file = sfs_inode_file(server, id);
	struct sfs_visit visit = sfs_visit_of(req);
	struct sfs_growth answer = { req, id };
	struct sfs_attr attr = { 0 };
	int result = -EDEADLK;

	visit.has_descriptor = info != NULL;
	if (!sfs_is_own_request(req))
		result = sfs_file_is_generated(file)
				 ? stat_edition(&attr, &answer, inode, file, &visit)
				 : sfs_file_stat(&attr, NULL, file);
	if (info && sfs_file_is_generated(file))
		sfs_handle_stat(info, &attr);
	answer.st = to_stat(server, inode->ino, &attr);
	sfs_file_drop(file);
	if (result < 0)
		fuse_reply_err(req, -result);
	else if (result)
		sfs_notify_growth(server->notifier, &answer);
	else
		fuse_reply_attr(req, &answer.st, attr.is_steady ? SFS_FOREVER : 0);
}
