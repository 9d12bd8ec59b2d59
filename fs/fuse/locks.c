/*
 * flock(2). The kernel would lock an inode, and two opens of a generated file have an inode each.
 * So the locks are managed here, by st_ino.
 */
#include "fs/fuse/server.h"

#include <errno.h>
#include <sys/file.h>

enum {
	RELEASE_MS = 100
};

struct lock {
	uint64_t ino, handle;
	bool is_exclusive;
	fuse_req_t waiter; /* until it is granted */
};

struct sfs_locks {
	pthread_mutex_t mutex;
	pthread_cond_t released;
	SFS_ARRAY(struct lock) all; /* in the order of asking */
};

struct sfs_locks *sfs_locks_new(void)
{
	struct sfs_locks *locks = sfs_alloc(sizeof(*locks));

	pthread_mutex_init(&locks->mutex, NULL);
	pthread_cond_init(&locks->released, NULL);
	return locks;
}

void sfs_locks_free(struct sfs_locks *locks)
{
	SFS_EACH (lock, &locks->all)
		if (lock->waiter)
			fuse_reply_err(lock->waiter, ENOTCONN);
	free(locks->all.items);
	pthread_cond_destroy(&locks->released);
	pthread_mutex_destroy(&locks->mutex);
	free(locks);
}

static bool is_blocked(const struct sfs_locks *locks, const struct lock *wanted)
{
	SFS_EACH (lock, &locks->all)
		if (!lock->waiter && lock->ino == wanted->ino && lock->handle != wanted->handle &&
		    (lock->is_exclusive || wanted->is_exclusive))
			return true;
	return false;
}

static void grant_waiting(struct sfs_locks *locks)
{
	SFS_EACH (lock, &locks->all) {
		if (lock->waiter && !is_blocked(locks, lock)) {
			fuse_reply_err(lock->waiter, 0);
			lock->waiter = NULL;
		}
	}
}

/* Takes out what `waiter` has asked for, or if that is NULL, what `handle` holds. */
static bool take_out(struct sfs_locks *locks, uint64_t handle, fuse_req_t waiter)
{
	const size_t before = locks->all.count;
	size_t count = 0;

	SFS_EACH (lock, &locks->all)
		if (lock->waiter != waiter || (!waiter && lock->handle != handle))
			locks->all.items[count++] = *lock;
	locks->all.count = count;
	return count < before;
}

void sfs_locks_let_go(struct sfs_locks *locks, uint64_t handle)
{
	pthread_mutex_lock(&locks->mutex);
	take_out(locks, handle, NULL);
	grant_waiting(locks);
	pthread_cond_broadcast(&locks->released);
	pthread_mutex_unlock(&locks->mutex);
}

/* close() returns before the mount hears of it, so the lock in the way may be gone already. */
static void await_release(struct sfs_locks *locks, const struct lock *wanted)
{
	const struct timespec until = sfs_ticks_ahead(RELEASE_MS);

	while (is_blocked(locks, wanted) &&
	       !pthread_cond_clockwait(&locks->released, &locks->mutex, CLOCK_MONOTONIC, &until))
		continue;
}

static void stop_waiting(fuse_req_t req, void *context)
{
	struct sfs_locks *locks = context;

	pthread_mutex_lock(&locks->mutex);
	if (take_out(locks, 0, req))
		fuse_reply_err(req, EINTR);
	pthread_mutex_unlock(&locks->mutex);
}

void sfs_op_flock(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info, int operation)
{
	const struct sfs_server *server = fuse_req_userdata(req);
	struct sfs_locks *locks = server->locks;
	struct lock wanted = { sfs_inode_at(server, id)->ino, info->fh, operation & LOCK_EX };

	/* This comes first, since libfuse does not survive an answer from inside it. */
	fuse_req_interrupt_func(req, stop_waiting, locks);
	pthread_mutex_lock(&locks->mutex);
	take_out(locks, wanted.handle, NULL);
	if ((operation & LOCK_NB) && !(operation & LOCK_UN))
		await_release(locks, &wanted);
	if (operation & LOCK_UN) {
		fuse_reply_err(req, 0);
	} else if (!is_blocked(locks, &wanted)) {
		SFS_PUSH(&locks->all, wanted);
		fuse_reply_err(req, 0);
	} else if ((operation & LOCK_NB) || fuse_req_interrupted(req)) {
		fuse_reply_err(req, operation & LOCK_NB ? EWOULDBLOCK : EINTR);
	} else {
		wanted.waiter = req;
		SFS_PUSH(&locks->all, wanted);
	}
	grant_waiting(locks);
	pthread_mutex_unlock(&locks->mutex);
}
