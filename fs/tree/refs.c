/* branches/, bookmarks/, current and the "@" positions. */
#include "fs/tree/types.h"

#include "core/actions/fork.h"
#include "core/base/error.h"
#include "core/base/path.h"
#include "core/session/commands.h"

#define JUST_NOW (10 * SFS_SECOND)

static bool holds_bookmarks(const struct sfs_file *dir)
{
	return dir->type == &sfs_bookmarks_type;
}

static struct sfs_file *new_position(struct sfs_file *dir, const char *name, const char *key,
				     const char *position)
{
	struct sfs_file *file = sfs_file_new(dir, &sfs_position_type, name, key);

	sfs_set_string(&file->position, position);
	return file;
}

int sfs_lookup_at(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	const struct sfs_node *node = NULL;
	struct sfs_basis basis;

	if (name[0] != '@')
		return -ENOENT;

	int err = sfs_basis_open(&basis, dir);

	if (!err)
		err = sfs_state_resolve(&node, basis.state, basis.at.tip, sfs_str(name));
	if (!err && node) {
		char *position = sfs_sprintf("@%s", sfs_id_text(node->item.id).text);
		/* After a fork, @12 may be another message, and so is another directory. */
		char *key = sfs_sprintf("%s%s", name, position);

		*out = new_position(dir, name, key, position);
		(*out)->moved = node->item.time;
		free(position);
		free(key);
	}
	sfs_basis_close(&basis);
	return err || node ? err : -ENOENT;
}

static int lookup(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	struct sfs_basis basis;
	const int err = sfs_basis_open(&basis, dir);
	const struct sfs_ref *ref = err ? NULL : sfs_state_named(basis.state, sfs_str(name));

	if (ref && ref->is_bookmark == holds_bookmarks(dir)) {
		*out = new_position(dir, name, ref->key, ref->key);
		(*out)->moved = ref->moved;
	}
	sfs_basis_close(&basis);
	return err || *out ? err : -ENOENT;
}

struct sfs_file *sfs_just_forked_from(const struct sfs_file *position)
{
	struct sfs_file *former = NULL;
	struct sfs_basis basis;

	if (position->parent->type != &sfs_branches_type || sfs_basis_open(&basis, position))
		return NULL;

	const struct sfs_ref *ref = basis.at.ref;
	const struct sfs_ref *from = sfs_state_ref(basis.state, ref->from);

	if (from && ref->via && ref == basis.state->current &&
	    sfs_now() - basis.state->switched < JUST_NOW)
		former = new_position(position->parent, from->name, from->key, from->key);
	sfs_basis_close(&basis);
	return former;
}

static int list(struct sfs_listing *out, struct sfs_file *dir)
{
	struct sfs_basis basis;
	const int err = sfs_basis_open(&basis, dir);

	if (err)
		return err;
	SFS_EACH (ref, &basis.state->refs)
		if (ref->is_bookmark == holds_bookmarks(dir))
			sfs_listing_add(out, dir, S_IFDIR, ref->name, ref->key);
	sfs_basis_close(&basis);
	return 0;
}

static int fork_tip(struct sfs_file *dir, const char *name,
		    SFS_UNUSED const struct sfs_caller *caller)
{
	return sfs_fork_ref(dir->card, SFS_HEAD, name, holds_bookmarks(dir));
}

/* A session takes its scratch files into the trash, but those of a ref would have no path left. */
static int discard(struct sfs_file *dir, struct sfs_file *child)
{
	struct sfs_session *session;
	int err = sfs_same(child->position, SFS_MAIN) ? 0 : sfs_scratch_check_none(child);

	if (!err)
		err = sfs_card_lock(&session, dir->card);
	return err ? err : sfs_card_finish(dir->card, sfs_session_discard(session, child->name));
}

static int rename_ref(const struct sfs_file *child, struct sfs_file *new_dir, const char *new_name)
{
	struct sfs_session *session;

	if (new_dir->ino != child->parent->ino)
		return sfs_fail(EPERM,
				"a branch or bookmark can be renamed, but not moved elsewhere");

	const int err = sfs_card_lock(&session, child->card);

	return err ? err
		   : sfs_card_finish(child->card,
				     sfs_session_rename_ref(session, child->name, new_name));
}

static int find_current(char **out, const struct sfs_basis *basis)
{
	*out = sfs_path_join("branches", basis->state->current->name);
	return 0;
}

static int switch_to(const struct sfs_file *link, const char *target)
{
	struct sfs_str path = sfs_str(target);
	struct sfs_session *session;

	while (sfs_str_take_end(&path, "/"))
		continue;

	char *trimmed = sfs_strndup(path.data, path.len);
	int err = sfs_card_lock(&session, link->card);

	if (!err)
		err = sfs_card_finish(link->card,
				      sfs_session_switch(session, sfs_path_name(trimmed)));
	free(trimmed);
	return err;
}

#define REFS \
	.lookup = lookup, .list = list, .mkdir = fork_tip, .rmdir = discard, .rename = rename_ref

const struct sfs_file_type sfs_branches_type = { ".branches", S_IFDIR, SFS_UNLISTED, REFS };
const struct sfs_file_type sfs_bookmarks_type = { ".bookmarks", S_IFDIR, SFS_UNLISTED, REFS };
const struct sfs_file_type sfs_current_type = { "current", S_IFLNK, .find_target = find_current,
						.retarget = switch_to };
