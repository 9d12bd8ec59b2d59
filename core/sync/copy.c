/*
 * Copies a checkpoint from one repository to another. A remote's copy has each long file as a tree
 * of parts, so the trees and commits above such a file are rewritten on the way there and back.
 */
#include "core/sync/private.h"

#define CANNOT_READ "cannot read a checkpoint"

enum {
	DEPTH_MAX = 256
};

static uint64_t key_of(const struct sfs_git_entry *entry)
{
	return sfs_hash_number(sfs_oid_key(&entry->oid), entry->mode);
}

static void note_copy(struct sfs_copier *copier, const struct sfs_git_entry *original,
		      const struct sfs_git_entry *copy)
{
	struct sfs_git_entry *noted = sfs_alloc(sizeof(*noted));

	*noted = (struct sfs_git_entry){ NULL, copy->oid, copy->mode };
	sfs_map_put_owned(&copier->rewritten, key_of(original), noted);
}

/* If `entry` has been copied, gives it the id and the mode of its copy. */
static bool find_copy(const struct sfs_copier *copier, struct sfs_git_entry *entry)
{
	const struct sfs_git_entry *copy = sfs_map_get(&copier->rewritten, key_of(entry));

	if (copy)
		*entry = (struct sfs_git_entry){ entry->path, copy->oid, copy->mode };
	return copy || git_odb_exists(copier->to->odb, &entry->oid);
}

/* Copies a file, or a tree whose entries have been copied as they are. */
static int copy_object(struct sfs_copier *copier, struct sfs_git_entry *entry, git_object_t type)
{
	git_odb_object *object = NULL;
	int err = sfs_git_check(git_odb_read(&object, copier->from->odb, &entry->oid), CANNOT_READ);

	if (!err && git_odb_object_type(object) != type)
		err = sfs_fail(EBADMSG, CANNOT_READ ": one of its files is no blob");
	if (!err)
		err = copier->splits && type == GIT_OBJECT_BLOB
			      ? sfs_git_entry_write(entry, copier->to, sfs_object_str(object))
			      : sfs_repo_put(&entry->oid, copier->to, type, sfs_object_str(object));
	git_odb_object_free(object);
	return err;
}

static int join_file(struct sfs_copier *copier, struct sfs_git_entry *entry, git_filemode_t mode)
{
	struct sfs_buf bytes = { 0 };
	const int err = sfs_parts_join(&bytes, copier->from, &entry->oid);
	const int put =
		err ? sfs_fail_within(err, CANNOT_READ)
		    : sfs_repo_put(&entry->oid, copier->to, GIT_OBJECT_BLOB, sfs_buf_str(&bytes));

	entry->mode = mode;
	sfs_buf_release(&bytes);
	return put;
}

static int copy_entry(struct sfs_copier *copier, struct sfs_git_entry *entry, unsigned depth);

static int copy_tree(struct sfs_copier *copier, struct sfs_git_entry *tree, unsigned depth)
{
	struct sfs_git_entries entries = { 0 };
	bool is_rewritten = false;
	int err = depth > DEPTH_MAX
			  ? sfs_fail(ELOOP, "a checkpoint is more than %d directories deep",
				     DEPTH_MAX)
			  : sfs_git_entries_read(&entries, copier->from, &tree->oid);

	for (size_t i = 0; !err && i < entries.count; i++) {
		const git_oid original = entries.items[i].oid;

		if (entries.items[i].mode != GIT_FILEMODE_COMMIT)
			err = copy_entry(copier, &entries.items[i], depth + 1);
		is_rewritten |= !git_oid_equal(&original, &entries.items[i].oid);
	}
	if (!err)
		err = is_rewritten ? sfs_git_entries_write(&tree->oid, copier->to, &entries)
				   : copy_object(copier, tree, GIT_OBJECT_TREE);
	sfs_git_entries_release(&entries);
	return err;
}

/* Gives `entry` the id and the mode of its copy. */
static int copy_entry(struct sfs_copier *copier, struct sfs_git_entry *entry, unsigned depth)
{
	const struct sfs_git_entry original = *entry;

	if (find_copy(copier, entry))
		return 0;

	const git_filemode_t mode =
		copier->joins ? sfs_git_entry_joined_mode(copier->from, entry) : entry->mode;
	const int err = mode != entry->mode	    ? join_file(copier, entry, mode)
			: mode == GIT_FILEMODE_TREE ? copy_tree(copier, entry, depth)
						    : copy_object(copier, entry, GIT_OBJECT_BLOB);

	if (!err && !git_oid_equal(&original.oid, &entry->oid))
		note_copy(copier, &original, entry);
	return err;
}

static struct sfs_git_entry commit_entry(const git_oid *oid)
{
	return (struct sfs_git_entry){ NULL, *oid, GIT_FILEMODE_COMMIT };
}

void sfs_copier_note(struct sfs_copier *copier, const git_oid *commit, const git_oid *copy)
{
	const struct sfs_git_entry from = commit_entry(commit);
	const struct sfs_git_entry to = commit_entry(copy);

	if (!git_oid_equal(commit, copy) && git_odb_exists(copier->to->odb, copy))
		note_copy(copier, &from, &to);
}

/* Its parents have been copied. Their lines and the tree's start its text, and only they change. */
static int copy_commit(struct sfs_copier *copier, const git_commit *commit)
{
	struct sfs_git_entry tree = { NULL, *git_commit_tree_id(commit), GIT_FILEMODE_TREE };
	struct sfs_buf text = { 0 };
	git_odb_object *raw = NULL;
	git_oid copy;
	int err = copy_entry(copier, &tree, 0);

	sfs_buf_printf(&text, "tree %s\n", sfs_oid_text(&tree.oid).text);
	for (unsigned i = 0; i < git_commit_parentcount(commit); i++) {
		struct sfs_git_entry parent = commit_entry(git_commit_parent_id(commit, i));

		find_copy(copier, &parent);
		sfs_buf_printf(&text, "parent %s\n", sfs_oid_text(&parent.oid).text);
	}
	if (!err)
		err = sfs_git_check(git_odb_read(&raw, copier->from->odb, git_commit_id(commit)),
				    CANNOT_READ);
	if (!err) {
		sfs_buf_add_str(&text, sfs_str_skip(sfs_object_str(raw), text.len));
		err = sfs_repo_put(&copy, copier->to, GIT_OBJECT_COMMIT, sfs_buf_str(&text));
	}
	if (!err)
		sfs_copier_note(copier, git_commit_id(commit), &copy);
	git_odb_object_free(raw);
	sfs_buf_release(&text);
	return err;
}

static const git_oid *missing_parent(const struct sfs_copier *copier, const git_commit *commit)
{
	for (unsigned i = 0; i < git_commit_parentcount(commit); i++) {
		struct sfs_git_entry parent = commit_entry(git_commit_parent_id(commit, i));

		if (!find_copy(copier, &parent))
			return git_commit_parent_id(commit, i);
	}
	return NULL;
}

/* Oldest first, so that only directories add to the depth, however long the chain is. */
int sfs_copier_copy(git_oid *out, struct sfs_copier *copier, const git_oid *tip)
{
	struct sfs_git_entry copy = commit_entry(tip);
	struct sfs_oids waiting = { 0 };
	int err = 0;

	if (!find_copy(copier, &copy))
		SFS_PUSH(&waiting, *tip);
	while (!err && waiting.count) {
		git_commit *commit = NULL;

		err = sfs_git_check(git_commit_lookup(&commit, copier->from->git,
						      &waiting.items[waiting.count - 1]),
				    CANNOT_READ);

		const git_oid *parent = err ? NULL : missing_parent(copier, commit);

		if (parent) {
			SFS_PUSH(&waiting, *parent);
		} else if (!err) {
			err = copy_commit(copier, commit);
			waiting.count--;
		}
		git_commit_free(commit);
	}
	copy = commit_entry(tip);
	find_copy(copier, &copy);
	*out = copy.oid;
	free(waiting.items);
	return err;
}
