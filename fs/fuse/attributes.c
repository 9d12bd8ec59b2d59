/* What the kernel is told about a file, and for how long it may believe it. */
#include "fs/fuse/server.h"

#include <errno.h>
#include <signal.h>

enum {
	BLOCK_SIZE = 512,
	IO_SIZE = 128 * 1024
};

bool sfs_is_own_request(fuse_req_t req)
{
	const struct sfs_server *server = fuse_req_userdata(req);
	const pid_t thread = fuse_req_ctx(req)->pid;

	return thread > 0 && !tgkill(server->pid, thread, 0);
}

struct stat sfs_to_stat(const struct sfs_server *server, uint64_t ino, const struct sfs_attr *attr)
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

int sfs_inode_renew(struct sfs_inode *inode, const struct sfs_file *file, struct sfs_text **fresh)
{
	struct sfs_attr attr;
	const int err = sfs_file_stat(&attr, fresh, file);

	if (err)
		return err;

	struct sfs_text *shown =
		inode->text ? sfs_text_follow(inode->text, *fresh) : sfs_text_hold(*fresh);

	if (shown == *fresh || sfs_text_version(shown) != inode->told) {
		inode->attr = attr;
		inode->attr.size = sfs_text_size(shown);
		inode->told = sfs_text_version(shown);
	}
	if (inode->text) {
		sfs_text_drop(inode->text);
		inode->text = shown;
	} else {
		sfs_text_drop(shown);
	}
	return 0;
}

/* Keeps rule 5. The kernel does not remember an answer that an invalidation has overtaken. */
static void guard_size(struct sfs_attr *attr, const struct sfs_server *server,
		       struct sfs_inode *inode, struct sfs_asker asker)
{
	if (!inode->cached_readers || attr->size == inode->opened_size) {
		inode->is_size_withheld = false;
		return;
	}
	if (asker.is_cached_open || asker.thread == inode->reader) {
		inode->reader_size = attr->size;
		return;
	}
	inode->is_size_withheld = true;
	attr->is_steady = false;
	if (asker.is_setter)
		attr->size = inode->reader_size;
	else
		sfs_inode_invalidate(server, sfs_inode_id(server, inode));
}

int sfs_inode_stat(struct sfs_attr *out, const struct sfs_server *server, struct sfs_inode *inode,
		   const struct sfs_file *file, struct sfs_asker asker)
{
	struct sfs_text *fresh = NULL;

	if (!sfs_file_is_generated(file))
		return sfs_file_stat(out, NULL, file);
	pthread_mutex_lock(&inode->lock);

	int err = sfs_inode_renew(inode, file, &fresh);

	if (inode->opens)
		err = 0; /* an open file outlives its name */
	*out = inode->attr;
	out->is_steady &= inode->opens > 0; /* only then is it tracked for certain */
	guard_size(out, server, inode, asker);
	pthread_mutex_unlock(&inode->lock);
	sfs_text_drop(fresh);
	return err;
}

/* Gives 1 if the inode is taken by readers of another version, and the name has to move on. */
static int stat_for_lookup(struct sfs_attr *out, const struct sfs_server *server,
			   struct sfs_inode *inode, const struct sfs_file *file, bool for_writer)
{
	struct sfs_text *fresh = NULL;

	if (!sfs_file_is_generated(file))
		return sfs_file_stat(out, NULL, file);

	/* rg looks at what every symlink leads to, so this has to be cheap when nothing is new. */
	const uint64_t version = sfs_file_source_version(file);

	pthread_mutex_lock(&inode->lock);

	const bool is_known = version && version == inode->source_version && !inode->text;
	int result = is_known ? 0 : sfs_inode_renew(inode, file, &fresh);

	if (!result && inode->text && (for_writer || inode->text != fresh))
		result = 1;
	inode->source_version = result ? 0 : version;
	*out = inode->attr;
	if (!result)
		guard_size(out, server, inode, (struct sfs_asker){ .thread = -1 });
	pthread_mutex_unlock(&inode->lock);
	sfs_text_drop(fresh);
	return result;
}

/* Keeps rule 1. In the trash, a name passes to whichever session was put there last. */
static bool is_name_lasting(const struct sfs_file *file, mode_t mode)
{
	const struct sfs_file *parent = sfs_file_parent(file);

	if (sfs_file_is_session(file))
		return !sfs_same(sfs_file_name(parent), sfs_shelf_name(SFS_TRASH));
	return sfs_file_is_fixture(file) || (S_ISDIR(mode) && !sfs_file_parent(parent));
}

int sfs_make_entry(struct fuse_entry_param *out, struct sfs_server *server, struct sfs_file *file,
		   bool for_writer)
{
	struct sfs_attr attr;

	for (;;) {
		struct sfs_inode *inode = sfs_inode_for(server, file);
		const int result = stat_for_lookup(&attr, server, inode, file, for_writer);

		if (!result) {
			*out = (struct fuse_entry_param){
				.ino = sfs_inode_id(server, inode),
				.attr = sfs_to_stat(server, inode->ino, &attr),
				.attr_timeout = attr.is_steady ? SFS_FOREVER : 0,
				.entry_timeout = is_name_lasting(file, attr.mode) ? SFS_FOREVER : 0,
			};
			return 0;
		}
		if (result > 0)
			sfs_inode_unname(server, inode->ino, inode);
		sfs_inode_drop(server, inode, 1);
		if (result < 0)
			return result;
	}
}

void sfs_reply_entry(fuse_req_t req, struct sfs_file *file, int err)
{
	struct sfs_server *server = fuse_req_userdata(req);
	struct fuse_entry_param entry;

	if (!err)
		err = sfs_make_entry(&entry, server, file, false);
	if (err)
		fuse_reply_err(req, -err);
	else if (fuse_reply_entry(req, &entry) == -ENOENT)
		sfs_inode_drop(server, sfs_inode_at(server, entry.ino), 1);
	sfs_file_drop(file);
}
