/* all/, subagents/ and .trash/: the directories that sessions really are in. */
#include "fs/tree/types.h"

#include <pwd.h>

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/git/worktree.h"
#include "core/session/commands.h"

static enum sfs_collection collection_of(const struct sfs_file *dir)
{
	return dir->type->rows == sfs_all_type.rows ? (enum sfs_collection)dir->type->detail
						    : SFS_NOWHERE;
}

static int lookup(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	struct sfs_catalog *catalog = dir->tree->catalog;
	struct sfs_card *card = sfs_catalog_named(catalog, collection_of(dir), name);

	if (!card && name[0] != '.') {
		sfs_catalog_check_store(catalog);
		card = sfs_catalog_named(catalog, collection_of(dir), name);
	}
	if (!card)
		return -ENOENT;
	*out = sfs_file_new(dir, &sfs_session_type, name, name);
	(*out)->ino = sfs_child_ino(NULL, sfs_card_id(card));
	(*out)->card = card;
	(*out)->position = sfs_strdup(SFS_HEAD);
	return 0;
}

static int list(struct sfs_listing *out, struct sfs_file *dir)
{
	struct sfs_rows rows = { 0 };

	sfs_catalog_rows(&rows, dir->tree->catalog);
	SFS_EACH (row, &rows)
		if (row->collection == collection_of(dir))
			sfs_listing_add(out, NULL, S_IFDIR, row->name, sfs_card_id(row->card));
	sfs_rows_release(&rows);
	sfs_listing_sort(out);
	return 0;
}

static int check_unused(struct sfs_file *dir, const char *name)
{
	if (sfs_catalog_named(dir->tree->catalog, collection_of(dir), name))
		return sfs_fail(EEXIST, "%s/ already has a session called %s", dir->name, name);
	return 0;
}

static void describe_caller(struct sfs_meta *about, const struct sfs_tree *tree,
			    const struct sfs_caller *caller)
{
	struct passwd account;
	struct passwd *found = NULL;
	char strings[4096];

	if (!getpwuid_r(caller->uid, &account, strings, sizeof(strings), &found) && found)
		sfs_set_string(&about->user, account.pw_name);
	if (caller->cwd &&
	    !(tree->mount_point && sfs_path_within(caller->cwd, tree->mount_point))) {
		sfs_set_string(&about->cwd, caller->cwd);
		sfs_describe_workdir(about);
	}
}

static int make_session(struct sfs_file *dir, const char *name, const struct sfs_caller *caller)
{
	struct sfs_meta about = { .name = sfs_strdup(name) };
	struct sfs_card *card;
	int err = check_unused(dir, name);

	if (!err)
		err = sfs_check_new_session_name(name);
	if (!err) {
		describe_caller(&about, dir->tree, caller);
		err = sfs_catalog_create(&card, dir->tree->catalog, &about);
	}
	sfs_meta_release(&about);
	return err;
}

static int place(const struct sfs_file *child, const char *name, bool trashed)
{
	struct sfs_session *session;
	int err = sfs_card_lock(&session, child->card);

	if (err)
		return err;
	if (session->state->meta.trashed && !trashed && sfs_same(session->state->meta.kind, "main"))
		err = sfs_check_kind(child, "main");
	return sfs_card_finish(child->card, err ? err : sfs_session_place(session, name, trashed));
}

static int trash(struct sfs_file *dir, struct sfs_file *child)
{
	if (collection_of(dir) == SFS_TRASH)
		return sfs_fail(EPERM, "only `sesfs purge` destroys a session");
	return place(child, NULL, true);
}

static int move(const struct sfs_file *child, struct sfs_file *new_dir, const char *new_name)
{
	const enum sfs_collection to = collection_of(new_dir);
	struct sfs_row row = sfs_card_row(child->card);
	const enum sfs_collection home =
		row.summary && row.summary->meta.subagent ? SFS_SUBAGENTS : SFS_ALL;

	sfs_row_release(&row);
	if (to != home && to != SFS_TRASH)
		return sfs_fail(EPERM, "this session can be in %s/ or .trash/",
				sfs_collection_name(home));

	const int err = check_unused(new_dir, new_name);

	return err ? err : place(child, new_name, to == SFS_TRASH);
}

static int compose_ignored(struct sfs_buf *out, SFS_UNUSED struct sfs_basis *basis)
{
	sfs_buf_puts(
		out,
		"# rg would look at where these symlinks lead, and with -L meet messages again.\n");
	for (const struct sfs_file_type *const *row = sfs_session_type.rows; *row; row++)
		if ((*row)->kind == S_IFLNK)
			sfs_buf_printf(out, "/*/%s\n", (*row)->name);
	return 0;
}

const struct sfs_file_type *const sfs_rows_above_sessions[] = {
	SFS_ROW(".rgignore", S_IFREG, SFS_UNLISTED, .compose = compose_ignored),
	NULL,
};

#define COLLECTION(collection)                                                           \
	.rows = sfs_rows_above_sessions, .lookup = lookup, .list = list, .rmdir = trash, \
	.rename = move, .detail = (collection)

const struct sfs_file_type sfs_all_type = { "all", S_IFDIR, .mkdir = make_session,
					    COLLECTION(SFS_ALL) };
const struct sfs_file_type sfs_subagents_type = { "subagents", S_IFDIR, COLLECTION(SFS_SUBAGENTS) };
const struct sfs_file_type sfs_trash_type = { ".trash", S_IFDIR, SFS_UNLISTED,
					      COLLECTION(SFS_TRASH) };
