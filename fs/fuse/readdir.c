/*
 * Directories are never opened, which spares the kernel two requests for each. So an offset says
 * both which listing it belongs to and where in it, and the long listings being read are kept here.
 */
#include "fs/fuse/server.h"

#include <errno.h>

enum {
	KEPT_MAX = 32,
	DOTS = 2,
	INDEX_BITS = 32,
	SERIAL_MAX = 1 << 30
};

struct kept {
	uint64_t serial, ino;
	struct sfs_listing listing;
};

struct sfs_listings {
	pthread_mutex_t lock;
	uint64_t serials;
	struct kept kept[KEPT_MAX];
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
	for (size_t i = 0; i < KEPT_MAX; i++)
		sfs_listing_release(&listings->kept[i].listing);
	pthread_mutex_destroy(&listings->lock);
	free(listings);
}

/* Takes a kept listing out, or else only gives a new serial. */
static bool take(struct kept *out, struct sfs_listings *listings, uint64_t serial, uint64_t ino)
{
	bool found = false;

	pthread_mutex_lock(&listings->lock);
	for (size_t i = 0; serial && !found && i < KEPT_MAX; i++) {
		found = listings->kept[i].serial == serial && listings->kept[i].ino == ino;
		if (found) {
			*out = listings->kept[i];
			listings->kept[i] = (struct kept){ 0 };
		}
	}
	if (!found)
		*out = (struct kept){ .serial = listings->serials++ % SERIAL_MAX + 1, .ino = ino };
	pthread_mutex_unlock(&listings->lock);
	return found;
}

/* Swaps `kept` for an empty slot's, or else for the oldest. */
static void put_back(struct sfs_listings *listings, struct kept *kept)
{
	pthread_mutex_lock(&listings->lock);

	size_t slot = 0;

	while (slot < KEPT_MAX && listings->kept[slot].serial)
		slot++;
	if (slot == KEPT_MAX)
		slot = listings->next++ % KEPT_MAX;

	const struct kept displaced = listings->kept[slot];

	listings->kept[slot] = *kept;
	*kept = displaced;
	pthread_mutex_unlock(&listings->lock);
}

/*
 * False if there is no room. Only a session is worth sending attributes for: all else is looked up
 * anew.
 */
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
static bool fill(struct reply *reply, const struct kept *kept, size_t index)
{
	const struct sfs_file *parent = sfs_file_parent(reply->dir);
	char dot[] = ".";
	char dot_dot[] = "..";
	const struct sfs_dirent dots[DOTS] = { { dot, S_IFDIR, kept->ino },
					       { dot_dot, S_IFDIR,
						 parent ? sfs_file_ino(parent) : kept->ino } };
	const size_t count = DOTS + kept->listing.count;

	for (; index < count; index++)
		if (!add(reply, index < DOTS ? &dots[index] : &kept->listing.items[index - DOTS],
			 index + 1 == count ? AT_END
					    : (off_t)(kept->serial << INDEX_BITS | (index + 1))))
			return false;
	return true;
}

static void read_dir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset, bool plus)
{
	struct sfs_server *server = fuse_req_userdata(req);
	const bool is_own = !offset && sfs_is_own_request(req);

	if (offset == AT_END || is_own) {
		if (is_own)
			fuse_reply_err(req, EDEADLK);
		else
			fuse_reply_buf(req, NULL, 0);
		return;
	}

	struct reply reply = { req, server, sfs_inode_file(server, id), plus, sfs_alloc(size),
			       0,   size };
	struct kept kept;
	const bool is_kept = take(&kept, server->listings, (uint64_t)offset >> INDEX_BITS,
				  sfs_file_ino(reply.dir));
	const int err = is_kept ? 0 : sfs_dir_list(&kept.listing, reply.dir);

	if (!err && !fill(&reply, &kept, (uint32_t)offset))
		put_back(server->listings, &kept);
	if (err)
		fuse_reply_err(req, -err);
	else if (fuse_reply_buf(req, reply.bytes, reply.len) == -ENOENT)
		SFS_EACH (looked_up, &reply.looked_up)
			sfs_inode_drop(server, sfs_inode_at(server, *looked_up), 1);
	sfs_listing_release(&kept.listing);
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
