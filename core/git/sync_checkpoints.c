/* A checkpoint's ref never moves, so each side is given those that it lacks. */
#include "core/git/sync_private.h"

#include "core/base/path.h"
#include "core/git/checkpoint.h"
#include "core/journal/journal.h"
#include "core/journal/tombstone.h"

enum {
	DEPTH_MAX = 256
};

struct swap {
	struct sfs_sync *sync;
	bool is_path;
	struct sfs_repo *local; /* NULL unless checkpoints were asked for */
	struct sfs_leaves ours, theirs;
	struct sfs_map living, buried; /* sessions, by the prefix of their refs */
};

static void mark_prefix(struct sfs_map *prefixes, const char *id)
{
	char *prefix = sfs_ref_prefix(SFS_CHECKPOINT_REFS, id);

	sfs_map_mark(prefixes, sfs_key(prefix));
	free(prefix);
}

static void find_living(struct swap *swap)
{
	const char *store = swap->sync->config->store;
	char *dir = sfs_path_join(store, "sessions");
	struct sfs_strings ids = { 0 };

	sfs_list_dir(&ids, dir);
	SFS_EACH (id, &ids)
		mark_prefix(sfs_tombstone_exists(store, *id) ? &swap->buried : &swap->living, *id);
	sfs_strings_release(&ids);
	free(dir);
}

/* Whether `ref` is a checkpoint of one of these sessions, named after its commit. */
static bool belongs(const struct sfs_map *prefixes, const struct sfs_leaf *ref)
{
	struct sfs_str prefix = sfs_str(ref->path);

	return sfs_str_take_end(&prefix, sfs_oid_text(&ref->oid).text) &&
	       sfs_map_find(prefixes, sfs_hash(0, prefix));
}

static int list_refs(struct sfs_leaves *out, struct sfs_repo *repo)
{
	struct sfs_strings names = { 0 };
	const int err = sfs_repo_list_refs(&names, repo, SFS_CHECKPOINT_REFS);
	git_oid oid;

	SFS_EACH (name, &names)
		if (!git_reference_name_to_id(&oid, repo->git, *name))
			sfs_leaves_add(out, *name, &oid, GIT_FILEMODE_COMMIT);
	sfs_leaves_sort(out);
	sfs_strings_release(&names);
	return err;
}

static void find_children(struct sfs_oids *out, const git_object *object)
{
	if (git_object_type(object) == GIT_OBJECT_COMMIT) {
		const git_commit *commit = (const git_commit *)object;

		SFS_PUSH(out, *git_commit_tree_id(commit));
		for (unsigned i = 0; i < git_commit_parentcount(commit); i++)
			SFS_PUSH(out, *git_commit_parent_id(commit, i));
	} else if (git_object_type(object) == GIT_OBJECT_TREE) {
		const git_tree *tree = (const git_tree *)object;

		for (size_t i = 0; i < git_tree_entrycount(tree); i++)
			if (git_tree_entry_type(git_tree_entry_byindex(tree, i)) !=
			    GIT_OBJECT_COMMIT)
				SFS_PUSH(out, *git_tree_entry_id(git_tree_entry_byindex(tree, i)));
	}
}

/* libgit2's own transport for paths would bring every ref's objects, sessions included. */
static int copy_object(struct sfs_repo *to, struct sfs_repo *from, const git_oid *oid,
		       unsigned depth)
{
	struct sfs_oids children = { 0 };
	git_odb_object *raw = NULL;
	git_object *object = NULL;
	git_oid copy;

	if (git_odb_exists(to->odb, oid))
		return 0;
	if (depth > DEPTH_MAX)
		return sfs_fail(ELOOP, "a checkpoint is more than %d directories deep", DEPTH_MAX);

	int err = sfs_git_check(git_odb_read(&raw, from->odb, oid), "cannot read a checkpoint");

	if (!err && git_odb_object_type(raw) != GIT_OBJECT_BLOB)
		err = sfs_git_check(git_object_lookup(&object, from->git, oid, GIT_OBJECT_ANY),
				    "cannot read a checkpoint");
	if (object)
		find_children(&children, object);
	SFS_EACH (child, &children)
		if (!err)
			err = copy_object(to, from, child, depth + 1);
	if (!err)
		err = sfs_repo_put(&copy, to, git_odb_object_type(raw), sfs_object_str(raw));
	git_object_free(object);
	git_odb_object_free(raw);
	free(children.items);
	return err;
}

static bool find_missing_parent(git_oid *out, struct sfs_repo *to, struct sfs_repo *from,
				const git_oid *oid)
{
	git_commit *commit = NULL;
	bool found = false;

	if (git_odb_exists(to->odb, oid) || git_commit_lookup(&commit, from->git, oid))
		return false;
	for (unsigned i = 0; !found && i < git_commit_parentcount(commit); i++) {
		*out = *git_commit_parent_id(commit, i);
		found = !git_odb_exists(to->odb, out);
	}
	git_commit_free(commit);
	return found;
}

/* Oldest first, so that only directories add to the depth, however long the chain is. */
static int copy_chain(struct sfs_repo *to, struct sfs_repo *from, const git_oid *tip)
{
	struct sfs_oids waiting = { 0 };
	int err = 0;

	SFS_PUSH(&waiting, *tip);
	while (!err && waiting.count) {
		const git_oid oldest = waiting.items[waiting.count - 1];
		git_oid parent;

		if (find_missing_parent(&parent, to, from, &oldest)) {
			SFS_PUSH(&waiting, parent);
		} else {
			err = copy_object(to, from, &oldest, 0);
			waiting.count--;
		}
	}
	free(waiting.items);
	return err;
}

static int copy_ref(struct sfs_repo *to, struct sfs_repo *from, const struct sfs_leaf *ref)
{
	const int err = copy_chain(to, from, &ref->oid);

	return err ? err : sfs_repo_set_ref(to, ref->path, &ref->oid);
}

static int receive(struct swap *swap)
{
	struct sfs_strings wanted = { 0 };
	int err = 0;

	SFS_EACH (ref, &swap->theirs)
		if (belongs(&swap->living, ref) && !sfs_leaves_find(&swap->ours, ref->path))
			sfs_strings_add(&wanted, ref->path);
	if (wanted.count && !swap->is_path)
		err = sfs_link_fetch(&swap->sync->link, &wanted);
	for (size_t i = 0; !err && i < wanted.count; i++) {
		err = copy_ref(swap->local, swap->is_path ? swap->sync->repo : swap->local,
			       sfs_leaves_find(&swap->theirs, wanted.items[i]));
		swap->sync->report.received.checkpoints += !err;
	}
	sfs_strings_release(&wanted);
	return err;
}

static int send(struct swap *swap)
{
	struct sfs_sync *sync = swap->sync;
	struct sfs_strings refspecs = { 0 };
	int err = 0;

	SFS_EACH (ref, &swap->ours) {
		if (err || !swap->local || !belongs(&swap->living, ref) ||
		    sfs_leaves_find(&swap->theirs, ref->path))
			continue;
		if (swap->is_path)
			err = copy_ref(sync->repo, swap->local, ref);
		else
			sfs_strings_adopt(&refspecs, sfs_format("%s:%s", ref->path, ref->path));
		sync->report.sent.checkpoints++;
	}
	SFS_EACH (ref, &swap->theirs) {
		if (err || !belongs(&swap->buried, ref))
			continue;
		if (swap->is_path)
			err = sfs_repo_set_ref(sync->repo, ref->path, NULL);
		else
			sfs_strings_adopt(&refspecs, sfs_format(":%s", ref->path));
	}
	if (!err && refspecs.count)
		err = sfs_link_push(&sync->link, swap->local ? swap->local : sync->repo, &refspecs,
				    NULL);
	sfs_strings_release(&refspecs);
	return err;
}

int sfs_sync_checkpoints(struct sfs_sync *sync)
{
	struct swap swap = { sync, sfs_remote_is_path(sync->options->remote) };
	int err = sync->options->checkpoints
			  ? sfs_checkpoints_open(&swap.local, sync->config->store, SFS_REPO_CREATE)
			  : 0;

	find_living(&swap);
	if (!err && swap.local)
		err = list_refs(&swap.ours, swap.local);
	if (!err)
		err = swap.is_path ? list_refs(&swap.theirs, sync->repo)
				   : sfs_link_list(&swap.theirs, &sync->link,
						   swap.local ? swap.local : sync->repo);
	if (!err && swap.local)
		err = receive(&swap);
	if (!err)
		err = send(&swap);
	sfs_link_close(&sync->link);
	sfs_repo_close(swap.local);
	sfs_leaves_release(&swap.ours);
	sfs_leaves_release(&swap.theirs);
	sfs_map_release(&swap.living);
	sfs_map_release(&swap.buried);
	return err;
}
