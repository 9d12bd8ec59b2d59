/*
 * Private to fs/fuse. What makes the kernel's caches exact:
 *
 * 1. The kernel may remember only these names: the root's directories, a session's directory
 *    outside the trash, and its fixtures (see tree.h). So no handler ever waits for a name to be
 *    invalidated. It remembers targets too, so a symlink that leads elsewhere gets a new inode.
 * 2. Attributes may be remembered, and with its mtime a directory's listing. When a session
 *    changes, those of its directory and open files are invalidated before the change is
 *    acknowledged, which never blocks.
 * 3. A generated file's inode is one version of it, for one reader at a time.
 * 4. It grows only while that reader waits. policy/edition.h explains and enforces 3 and 4.
 *
 * A "touch" is an open by the notifier's process, whose only purpose is to raise an inotify event.
 * Locks are taken in this order: a handle's, an inode's, the tree's and catalog's, the server's.
 */
#ifndef SFS_FUSE_SERVER_H
#define SFS_FUSE_SERVER_H

#include <fuse_lowlevel.h>
#include <pthread.h>

#include "fs/fuse/policy/edition.h"
#include "fs/fuse/policy/retries.h"

#define SFS_FOREVER 86400.0 /* as a timeout, in seconds */

struct sfs_inode {
	uint64_t ino;
	mode_t kind;

	/* Guarded by the server's lock. */
	struct sfs_file *file;
	uint64_t holds;	   /* the kernel's lookups, and handlers at work */
	bool is_tracked;   /* it is in the server's `tracked` */
	bool awaits_touch; /* whoever watches it has yet to hear of a change */

	/* For a generated file; guarded by `lock`. */
	pthread_mutex_t lock;
	struct sfs_edition edition;
	unsigned opens;
	uint64_t source_version;    /* of the file when a lookup last rendered it, or 0 */
	struct sfs_content literal; /* of a short composed file; its text is owned, or NULL */
	uint64_t literal_version;   /* its source's */
};

struct sfs_server {
	struct fuse_session *session;
	struct sfs_tree *tree;
	const struct sfs_config *config;
	struct sfs_inode *root;
	struct sfs_notifier *notifier;
	struct sfs_listings *listings;
	struct sfs_locks *locks;
	pid_t pid;
	uid_t uid;
	gid_t gid;

	pthread_mutex_t lock;
	struct sfs_map inodes;	/* every one, by address */
	struct sfs_map named;	/* by st_ino: the one that a lookup gives */
	struct sfs_map tracked; /* by card: those to invalidate when it changes */
	struct sfs_map opened;	/* the st_ino of each followed file that has ever been */
	struct sfs_map handles; /* every open file, by address */
	struct sfs_retries retries;
};

/* inodes.c. An inode or a file that is returned is held for the caller. */
void sfs_inodes_init(struct sfs_server *server);
void sfs_inodes_release(struct sfs_server *server);
struct sfs_inode *sfs_inode_at(const struct sfs_server *server, fuse_ino_t id); /* borrowed */
fuse_ino_t sfs_inode_id(const struct sfs_server *server, const struct sfs_inode *inode);
struct sfs_inode *sfs_inode_for(struct sfs_server *server, struct sfs_file *file);
struct sfs_inode *sfs_inode_unnamed(struct sfs_server *server, struct sfs_file *file); /* new */
struct sfs_inode *sfs_inode_to_touch(struct sfs_server *server,
				     const struct sfs_file *file); /* or NULL */
void sfs_inodes_ask_for_touch(struct sfs_server *server, const struct sfs_card *card, uint64_t ino);
void sfs_inode_touched(struct sfs_server *server, struct sfs_inode *inode);
void sfs_inode_drop(struct sfs_server *server, struct sfs_inode *inode, uint64_t holds);
struct sfs_file *sfs_inode_file(struct sfs_server *server, fuse_ino_t id);

/* As sfs_file_stat(), for a generated file whose inode is locked. */
int sfs_inode_content(struct sfs_content *out, struct sfs_inode *inode, const struct sfs_file *file,
		      uint64_t source_version);
void sfs_inode_unname(struct sfs_server *server, uint64_t ino,
		      const struct sfs_inode *only); /* or any, if NULL */
void sfs_inode_track(struct sfs_server *server, struct sfs_inode *inode, bool wanted);
void sfs_inode_invalidate(const struct sfs_server *server, fuse_ino_t id); /* its attributes */
void sfs_card_changed(void *context, struct sfs_card *card);		   /* given the server */

/* attributes.c */
int sfs_make_entry(struct fuse_entry_param *out, struct sfs_server *server, struct sfs_file *file,
		   const struct sfs_visit *visit);
void sfs_reply_entry(fuse_req_t req, struct sfs_file *file, int err); /* drops `file` */
void sfs_op_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);

/* visits.c */
struct sfs_visit sfs_visit_of(fuse_req_t req);
void sfs_visit_end(struct sfs_server *server, const struct sfs_visit *visit,
		   enum sfs_purpose purpose, int err); /* of what may be retried */

/* Whether a request comes from this very process, which would wait for itself. */
bool sfs_is_own_request(fuse_req_t req);

/* notifier.c: tells the kernel, later and on a thread, what a handler must not wait to tell it. */
struct sfs_notifier *sfs_notifier_new(const char *mount_point); /* forks, so before any thread */
int sfs_notifier_start(struct sfs_server *server);
void sfs_notifier_stop(struct sfs_notifier *notifier);
void sfs_notifier_free(struct sfs_notifier *notifier);
void sfs_notify_name_gone(struct sfs_notifier *notifier, fuse_ino_t dir, const char *name);
void sfs_notify_watchers(struct sfs_notifier *notifier, fuse_ino_t id, struct sfs_file *file);

/* Tells the watchers of `file` again in `delay` milliseconds, when there is more to read. */
void sfs_remind_watchers(struct sfs_notifier *notifier, const struct sfs_file *file, int64_t delay);

/* A request for attributes that the notifier answers once it has raised the kernel's size. */
struct sfs_growth {
	fuse_req_t req;
	fuse_ino_t id;
	struct stat st;
	uint64_t old_size;
	char last_byte;
};

void sfs_notify_growth(struct sfs_notifier *notifier, const struct sfs_growth *growth);

bool sfs_is_touch(fuse_req_t req); /* its open has no handle */

/* readdir.c */
struct sfs_listings *sfs_listings_new(void);
void sfs_listings_free(struct sfs_listings *listings);
void sfs_op_readdir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
		    struct fuse_file_info *info);
void sfs_op_readdirplus(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
			struct fuse_file_info *info);

/* handles.c */
void sfs_op_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);
void sfs_op_create(fuse_req_t req, fuse_ino_t dir, const char *name, mode_t mode,
		   struct fuse_file_info *info);
void sfs_op_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
		 struct fuse_file_info *info);
void sfs_op_write(fuse_req_t req, fuse_ino_t id, const char *data, size_t size, off_t offset,
		  struct fuse_file_info *info);
void sfs_op_flush(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);
void sfs_op_fsync(fuse_req_t req, fuse_ino_t id, int data_only, struct fuse_file_info *info);
void sfs_op_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);
int sfs_handle_truncate(const struct fuse_file_info *info, uint64_t size);
void sfs_handles_release(struct sfs_server *server); /* an unmount drops releases on their way */
void sfs_handle_stat(const struct fuse_file_info *info,
		     struct sfs_attr *attr); /* as that open sees it */

/* locks.c */
struct sfs_locks *sfs_locks_new(void);
void sfs_locks_free(struct sfs_locks *locks);
void sfs_locks_let_go(struct sfs_locks *locks, uint64_t handle);
void sfs_op_flock(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info, int operation);

extern const struct fuse_lowlevel_ops sfs_operations;

#endif
