/* The inodes that the kernel knows. A node id is the address of one. */
#include "fs/fuse/server.h"

enum {
	LITERAL_MAX = 8192
};

struct tracked {
	SFS_ARRAY(struct sfs_inode *) inodes;
};

struct sfs_inode *sfs_inode_at(const struct sfs_server *server, fuse_ino_t id)
{
	return id == FUSE_ROOT_ID
		       ? server->root
		       : (struct sfs_inode *)(uintptr_t)id; /* NOLINT(performance-no-int-to-ptr) */
}

fuse_ino_t sfs_inode_id(const struct sfs_server *server, const struct sfs_inode *inode)
{
	return inode == server->root ? FUSE_ROOT_ID : (uintptr_t)inode;
}

static void track(struct sfs_server *server, struct sfs_inode *inode)
{
	const struct sfs_card *card = sfs_file_card(inode->file);

	if (inode->is_tracked || !card)
		return;

	struct sfs_map_slot *slot = sfs_map_insert(&server->tracked, (uintptr_t)card);
	struct tracked *tracked = slot->pointer ? slot->pointer : sfs_alloc(sizeof(*tracked));

	slot->pointer = tracked;
	SFS_PUSH(&tracked->inodes, inode);
	inode->is_tracked = true;
}

static void untrack(struct sfs_server *server, struct sfs_inode *inode)
{
	const uintptr_t key = (uintptr_t)sfs_file_card(inode->file);
	struct tracked *tracked = inode->is_tracked ? sfs_map_get(&server->tracked, key) : NULL;

	inode->is_tracked = false;
	for (size_t i = 0; tracked && i < tracked->inodes.count; i++)
		if (tracked->inodes.items[i] == inode)
			tracked->inodes.items[i] = tracked->inodes.items[--tracked->inodes.count];
	if (tracked && !tracked->inodes.count) {
		sfs_map_remove(&server->tracked, key);
		free(tracked->inodes.items);
		free(tracked);
	}
}

void sfs_inode_track(struct sfs_server *server, struct sfs_inode *inode, bool wanted)
{
	pthread_mutex_lock(&server->lock);
	(wanted ? track : untrack)(server, inode);
	if (wanted && sfs_file_is_followed(inode->file))
		sfs_map_mark(&server->opened, inode->ino);
	pthread_mutex_unlock(&server->lock);
}

static struct sfs_inode *create(struct sfs_server *server, const struct sfs_file *file)
{
	struct sfs_inode *inode = sfs_alloc(sizeof(*inode));

	inode->ino = sfs_file_ino(file);
	inode->kind = sfs_file_mode(file) & S_IFMT;
	pthread_mutex_init(&inode->lock, NULL);
	sfs_map_put(&server->inodes, (uintptr_t)inode, inode);
	return inode;
}

/* A session's positions have too many files to touch, so only those that were once opened count. */
static bool may_be_watched(const struct sfs_server *server, const struct sfs_file *file)
{
	return sfs_file_is_followed(file) && (sfs_same(sfs_file_position(file), SFS_HEAD) ||
					      sfs_map_find(&server->opened, sfs_file_ino(file)));
}

/* Gives the file that the inode had before, to be dropped outside the lock. */
static struct sfs_file *hold(struct sfs_server *server, struct sfs_inode *inode,
			     struct sfs_file *file)
{
	struct sfs_file *earlier = inode->file;

	inode->file = sfs_file_hold(file);
	inode->holds++;
	if (sfs_file_is_session(file) || sfs_file_is_scratch(file) || may_be_watched(server, file))
		track(server, inode);
	return earlier;
}

struct sfs_inode *sfs_inode_for(struct sfs_server *server, struct sfs_file *file)
{
	const mode_t kind = sfs_file_mode(file) & S_IFMT;

	pthread_mutex_lock(&server->lock);

	struct sfs_map_slot *slot = sfs_map_insert(&server->named, sfs_file_ino(file));
	struct sfs_inode *inode = slot->pointer;

	if (!inode || inode->kind != kind ||
	    !sfs_same(sfs_file_target(inode->file), sfs_file_target(file)))
		inode = slot->pointer = create(server, file);

	struct sfs_file *earlier = hold(server, inode, file);

	pthread_mutex_unlock(&server->lock);
	sfs_file_drop(earlier);
	return inode;
}

struct sfs_inode *sfs_inode_unnamed(struct sfs_server *server, struct sfs_file *file)
{
	pthread_mutex_lock(&server->lock);

	struct sfs_inode *inode = create(server, file);

	hold(server, inode, file);
	pthread_mutex_unlock(&server->lock);
	return inode;
}

struct sfs_inode *sfs_inode_to_touch(struct sfs_server *server, const struct sfs_file *file)
{
	struct sfs_inode *found = NULL;

	pthread_mutex_lock(&server->lock);

	const struct tracked *tracked =
		sfs_map_get(&server->tracked, (uintptr_t)sfs_file_card(file));

	for (size_t i = 0; tracked && !found && i < tracked->inodes.count; i++)
		if (tracked->inodes.items[i]->awaits_touch &&
		    tracked->inodes.items[i]->ino == sfs_file_ino(file))
			found = tracked->inodes.items[i];
	if (found)
		found->holds++;
	pthread_mutex_unlock(&server->lock);
	return found;
}

void sfs_inode_touched(struct sfs_server *server, struct sfs_inode *inode)
{
	pthread_mutex_lock(&server->lock);
	inode->awaits_touch = false;
	pthread_mutex_unlock(&server->lock);
}

static void unname(struct sfs_server *server, uint64_t ino, const struct sfs_inode *only)
{
	if (!only || sfs_map_get(&server->named, ino) == only)
		sfs_map_remove(&server->named, ino);
}

void sfs_inode_unname(struct sfs_server *server, uint64_t ino, const struct sfs_inode *only)
{
	pthread_mutex_lock(&server->lock);
	unname(server, ino, only);
	pthread_mutex_unlock(&server->lock);
}

static void destroy(struct sfs_inode *inode)
{
	sfs_edition_release(&inode->edition);
	sfs_text_drop(inode->literal.text);
	sfs_file_drop(inode->file);
	pthread_mutex_destroy(&inode->lock);
	free(inode);
}

void sfs_inode_drop(struct sfs_server *server, struct sfs_inode *inode, uint64_t holds)
{
	pthread_mutex_lock(&server->lock);
	inode->holds -= SFS_MIN(holds, inode->holds);

	const bool is_last = !inode->holds && inode != server->root;

	if (is_last) {
		unname(server, inode->ino, inode);
		untrack(server, inode);
		sfs_map_remove(&server->inodes, (uintptr_t)inode);
	}
	pthread_mutex_unlock(&server->lock);
	if (is_last)
		destroy(inode);
}

struct sfs_file *sfs_inode_file(struct sfs_server *server, fuse_ino_t id)
{
	pthread_mutex_lock(&server->lock);

	struct sfs_file *file = sfs_file_hold(sfs_inode_at(server, id)->file);

	pthread_mutex_unlock(&server->lock);
	return file;
}

/* grep opens every meta.json, and composing one takes longer than the request. */
int sfs_inode_content(struct sfs_content *out, struct sfs_inode *inode, const struct sfs_file *file,
		      uint64_t source_version)
{
	if (source_version && source_version == inode->literal_version) {
		*out = (struct sfs_content){ inode->literal.attr,
					     sfs_text_hold(inode->literal.text) };
		return 0;
	}

	const int err = sfs_file_stat(&out->attr, &out->text, file);

	if (!err && source_version && sfs_file_is_composed(file) && out->attr.size <= LITERAL_MAX) {
		sfs_text_drop(inode->literal.text);
		inode->literal = (struct sfs_content){ out->attr, sfs_text_hold(out->text) };
		inode->literal_version = source_version;
	}
	return err;
}

void sfs_inode_invalidate(const struct sfs_server *server, fuse_ino_t id)
{
	fuse_lowlevel_notify_inval_inode(server->session, id, -1, 0);
}

static bool is_renamed(const struct sfs_file *session, const struct sfs_row *row)
{
	return row->collection == SFS_NOWHERE || !sfs_same(row->name, sfs_file_name(session)) ||
	       !sfs_same(sfs_collection_name(row->collection),
			 sfs_file_name(sfs_file_parent(session)));
}

/*
 * The kernel may remember a session's directory under a name that it no longer has. And a scratch
 * file that another mount has removed stays open while the kernel knows its name.
 */
static void check_name(const struct sfs_server *server, const struct sfs_file *file,
		       const struct sfs_row *row)
{
	const struct sfs_inode *dir =
		sfs_map_get(&server->named, sfs_file_ino(sfs_file_parent(file)));

	if (dir &&
	    (sfs_file_is_session(file) ? is_renamed(file, row) : sfs_scratch_is_removed(file)))
		sfs_notify_name_gone(server->notifier, sfs_inode_id(server, dir),
				     sfs_file_name(file));
}

/* A watch stays on the inode that it was put on, so each of a file's inodes is touched. */
static void ask_for_touch(const struct sfs_server *server, struct sfs_inode *inode)
{
	inode->awaits_touch = true;
	sfs_notify_watchers(server->notifier, sfs_inode_id(server, inode), inode->file);
}

void sfs_inodes_ask_for_touch(struct sfs_server *server, const struct sfs_card *card, uint64_t ino)
{
	pthread_mutex_lock(&server->lock);

	const struct tracked *tracked = sfs_map_get(&server->tracked, (uintptr_t)card);

	for (size_t i = 0; tracked && i < tracked->inodes.count; i++)
		if (tracked->inodes.items[i]->ino == ino)
			ask_for_touch(server, tracked->inodes.items[i]);
	pthread_mutex_unlock(&server->lock);
}

void sfs_card_changed(void *context, struct sfs_card *card)
{
	struct sfs_server *server = context;
	SFS_ARRAY(fuse_ino_t) ids = { 0 };
	struct sfs_row row = sfs_card_row(card);

	pthread_mutex_lock(&server->lock);

	const struct tracked *tracked = sfs_map_get(&server->tracked, (uintptr_t)card);

	for (size_t i = 0; tracked && i < tracked->inodes.count; i++) {
		struct sfs_inode *inode = tracked->inodes.items[i];

		SFS_PUSH(&ids, sfs_inode_id(server, inode));
		if (sfs_file_is_session(inode->file) || sfs_file_is_scratch(inode->file))
			check_name(server, inode->file, &row);
		else
			ask_for_touch(server, inode);
	}
	pthread_mutex_unlock(&server->lock);
	SFS_EACH (id, &ids)
		sfs_inode_invalidate(server, *id);
	free(ids.items);
	sfs_row_release(&row);
}

void sfs_inodes_init(struct sfs_server *server)
{
	pthread_mutex_init(&server->lock, NULL);
	server->root = sfs_inode_for(server, sfs_tree_root(server->tree));
}

void sfs_inodes_release(struct sfs_server *server)
{
	SFS_MAP_EACH (slot, &server->inodes) {
		untrack(server, slot->pointer);
		destroy(slot->pointer);
	}
	sfs_map_release(&server->inodes);
	sfs_map_release(&server->named);
	sfs_map_release(&server->tracked);
	sfs_map_release(&server->opened);
	sfs_retries_release(&server->retries);
	pthread_mutex_destroy(&server->lock);
}
