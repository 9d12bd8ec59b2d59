/*
 * Directories are never opened, which spares the kernel two requests for each. So an offset says
 * both which listing it belongs to and where in it, and the long listings being read wait here.
 */
#include "fs/fuse/server.h"

#include <errno.h>

enum {
	PAUSED_MAX = 32,
	DOTS = 2,
	INDEX_BITS = 32,
	SERIAL_MAX = 1 << 30
};

/* A listing that did not fit in one reply. */
struct paused {
	uint64_t serial, ino;
	struct sfs_listing listing;
};

struct sfs_listings {
	pthread_mutex_t lock;
	uint64_t serials;
	struct paused paused[PAUSED_MAX];
	size_t next;
};

struct reply {
	fuse_req_t req;
	struct sfs_server *server;
	struct sfs_file *dir;
	bool plus;
	char *bytes;
	size_t len, size;
	SFS_ARRAY(fuse_ino_t) looked_up;
};

#define AT_END ((off_t)INT64_MAX)

struct sfs_listings *sfs_listings_new(void)
{
	struct sfs_listings *listings = sfs_alloc(sizeof(*listings));

	pthread_mutex_init(&listings->lock, NULL);
	return listings;
}

void sfs_listings_free(struct sfs_listings *listings)
{
	for (size_t i = 0; i < PAUSED_MAX; i++)
		sfs_listing_release(&listings->paused[i].listing);
	pthread_mutex_destroy(&listings->lock);
	free(listings);
}

/* Takes a paused listing out, or else only gives a new serial. */
static bool take(struct paused *out, struct sfs_listings *listings, uint64_t serial, uint64_t ino)
{
	bool found = false;

	pthread_mutex_lock(&listings->lock);
	for (size_t i = 0; serial && !found && i < PAUSED_MAX; i++) {
		found = listings->paused[i].serial == serial && listings->paused[i].ino == ino;
		if (found) {
			*out = listings->paused[i];
			listings->paused[i] = (struct paused){ 0 };
		}
	}
	if (!found)
		*out = (struct paused){ .serial = listings->serials++ % SERIAL_MAX + 1,
					.ino = ino };
	pthread_mutex_unlock(&listings->lock);
	return found;
}

/* Swaps `paused` for an empty slot's, or else for the oldest. */
static void put_back(struct sfs_listings *listings, struct paused *paused)
{
	pthread_mutex_lock(&listings->lock);

	size_t slot = 0;

	while (slot < PAUSED_MAX && listings->paused[slot].serial)
		slot++;
	if (slot == PAUSED_MAX)
		slot = listings->next++ % PAUSED_MAX;

	const struct paused displaced = listings->paused[slot];

	listings->paused[slot] = *paused;
	*paused = displaced;
	pthread_mutex_unlock(&listings->lock);
}

/* False if there is no room. Only a session gets attributes, since all else is looked up anew. */
static bool add(struct reply *reply, const struct sfs_dirent *dirent, off_t next)
{
	struct fuse_entry_param entry = { .attr = { .st_ino = dirent->ino,
						    .st_mode = dirent->type } };
	char *end = reply->bytes + reply->len;
	const size_t room = reply->size - reply->len;
	const size_t needed =
		reply->plus
			? fuse_add_direntry_plus(reply->req, NULL, 0, dirent->name, NULL, 0)
			: fuse_add_direntry(reply->req, end, room, dirent->name, &entry.attr, next);
	struct sfs_file *file = NULL;

	if (needed > room)
		return false;
	if (reply->plus && dirent->is_session && !sfs_dir_lookup(&file, reply->dir, dirent->name) &&
	    !sfs_make_entry(&entry, reply->server, file, &(struct sfs_visit){ 0 }))
		SFS_PUSH(&reply->looked_up, entry.ino);
	if (reply->plus)
		fuse_add_direntry_plus(reply->req, end, room, dirent->name, &entry, next);
	sfs_file_drop(file);
	reply->len += needed;
	return true;
}

/* Returns whether it reached the end. */
static bool fill(struct reply *reply, const struct paused *paused, size_t index)
{
	const struct sfs_file *parent = sfs_file_parent(reply->dir);
	char dot[] = ".";
	char dot_dot[] = "..";
	const struct sfs_dirent dots[DOTS] = { { dot, S_IFDIR, paused->ino },
					       { dot_dot, S_IFDIR,
						 parent ? sfs_file_ino(parent) : paused->ino } };
	const size_t count = DOTS + paused->listing.count;

	for (; index < count; index++)
		if (!add(reply, index < DOTS ? &dots[index] : &paused->listing.items[index - DOTS],
			 index + 1 == count ? AT_END
					    : (off_t)(paused->serial << INDEX_BITS | (index + 1))))
			return false;
	return true;
}

static void read_dir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset, bool plus)
{
	struct sfs_server *server = fuse_req_userdata(req);

	if (offset == AT_END || (!offset && sfs_is_own_request(req))) {
		fuse_reply_err(req, offset ? 0 : EDEADLK); /* an empty reply ends the listing */
		return;
	}

	struct reply reply = { req, server, sfs_inode_file(server, id), plus, sfs_alloc(size),
			       0,   size };
	struct paused paused;
	const bool was_paused = take(&paused, server->listings, (uint64_t)offset >> INDEX_BITS,
				     sfs_file_ino(reply.dir));
	const int err = was_paused ? 0 : sfs_dir_list(&paused.listing, reply.dir);

	if (!err && !fill(&reply, &paused, (uint32_t)offset))
		put_back(server->listings, &paused);
	if (err)
		fuse_reply_err(req, -err);
	else if (fuse_reply_buf(req, reply.bytes, reply.len) == -ENOENT)
		SFS_EACH (looked_up, &reply.looked_up)
			sfs_inode_drop(server, sfs_inode_at(server, *looked_up), 1);
	sfs_listing_release(&paused.listing);
	sfs_file_drop(reply.dir);
	free(reply.looked_up.items);
	free(reply.bytes);
}

void sfs_op_readdir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
		    SFS_UNUSED struct fuse_file_info *info)
{
	read_dir(req, id, size, offset, false);
}

void sfs_op_readdirplus(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
			SFS_UNUSED struct fuse_file_info *info)
{
	read_dir(req, id, size, offset, true);
}
