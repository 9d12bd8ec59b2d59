/*
 * Agents' files and sync remotes in checkpoints. A checkpoint does not say which directory it is
 * of, so they are sought both by name and by their place in the session's directory.
 */
#include "core/git/checkpoint.h"

#include <ctype.h>

#include "core/base/limits.h"
#include "core/base/mounts.h"
#include "core/base/path.h"

struct search {
	struct sfs_catalog *catalog;
	const struct sfs_strings *ids;
	struct sfs_repo *repo;
	struct sfs_reserved reserved;
	struct sfs_map seen; /* from a tree to what find_by_name() gave for it; owns the paths */
};

/* Most agents name a session's file or folder after its id. */
static bool has_id(const char *name, const char *id)
{
	for (const char *at = strstr(name, id); at; at = strstr(at + 1, id))
		if ((at == name || !isalnum((unsigned char)at[-1])) &&
		    !isalnum((unsigned char)at[strlen(id)]))
			return true;
	return false;
}

static bool suggests_copy(const struct search *search, const char *name)
{
	SFS_EACH (id, search->ids)
		if (has_id(name, *id))
			return true;
	return sfs_map_find(&search->reserved.by_name, sfs_key(name));
}

/*
 * The first path in a tree that has a suggestive name or is a sync remote, "" if the tree itself is
 * one, or NULL. Checkpoints share most of their trees.
 */
static const char *find_by_name(struct search *search, const git_oid *oid, unsigned depth)
{
	const struct sfs_map_slot *known = sfs_map_find(&search->seen, sfs_oid_key(oid));
	git_tree *tree = NULL;
	char *found = NULL;

	if (known)
		return known->pointer;
	if (depth > SFS_NESTING_MAX || git_tree_lookup(&tree, search->repo->git, oid))
		return NULL;
	if (sfs_tree_has_sync_remote(tree, ""))
		found = sfs_strdup("");
	for (size_t i = 0; !found && i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		const char *name = git_tree_entry_name(entry);

		if (suggests_copy(search, name)) {
			found = sfs_strdup(name);
		} else if (git_tree_entry_type(entry) == GIT_OBJECT_TREE) {
			const char *below =
				find_by_name(search, git_tree_entry_id(entry), depth + 1);

			if (below)
				found = *below ? sfs_path_join(name, below) : sfs_strdup(name);
		}
	}
	git_tree_free(tree);
	sfs_map_put(&search->seen, sfs_oid_key(oid), found);
	return found;
}

/* The first of the agents' places that `tree`, a checkpoint of `dir`, has anything of; or NULL. */
static const char *find_by_place(const struct search *search, const git_tree *tree, const char *dir)
{
	SFS_EACH (each, &search->reserved.places) {
		const struct sfs_place *place = *each;
		const char *path =
			place->is_agents && place->path ? sfs_path_within(place->path, dir) : NULL;
		git_tree_entry *entry = NULL;

		if (path && (!*path || !git_tree_entry_bypath(&entry, tree, path))) {
			git_tree_entry_free(entry);
			return *path ? path : place->path;
		}
	}
	return NULL;
}

/* The real path of a session's working directory, or NULL. The caller frees it. */
static char *dir_of(struct sfs_card *card)
{
	struct sfs_row row = sfs_card_row(card);
	const char *cwd = row.summary ? row.summary->meta.cwd : NULL;
	char *dir = cwd && *cwd == '/' ? sfs_path_resolve(cwd) : NULL;

	sfs_row_release(&row);
	return dir;
}

static void look_into(struct sfs_strings *out, struct search *search, const char *id,
		      const git_oid *commit)
{
	git_tree *tree = NULL;

	if (sfs_checkpoint_tree(&tree, search->repo, commit))
		return;

	char *dir = dir_of(sfs_catalog_by_id(search->catalog, id));
	const char *path = find_by_name(search, git_tree_id(tree), 0);

	if (!path && dir)
		path = find_by_place(search, tree, dir);
	if (path)
		sfs_strings_adopt(out, sfs_sprintf("%.12s of session %s holds %s",
						   sfs_oid_text(commit).text, id,
						   *path ? path : "a sync remote"));
	git_tree_free(tree);
	free(dir);
}

int sfs_checkpoints_find_copies(struct sfs_strings *out, struct sfs_catalog *catalog,
				const struct sfs_strings *ids)
{
	struct search search = { catalog, ids };
	struct sfs_strings refs = { 0 };
	int err = sfs_checkpoints_open(&search.repo, sfs_catalog_config(catalog)->store,
				       SFS_REPO_READ);

	if (err)
		return err == -ENOENT ? 0 : err;
	sfs_reserved_find(&search.reserved, catalog, NULL);
	err = sfs_repo_list_refs(&refs, search.repo, SFS_CHECKPOINT_REFS);
	SFS_EACH (ref, &refs) {
		char *session = sfs_path_parent(*ref);
		const char *id = sfs_path_name(session);
		git_oid commit;

		if (!sfs_strings_have(ids, id) &&
		    sfs_oid_parse(&commit, sfs_str(sfs_path_name(*ref))))
			look_into(out, &search, id, &commit);
		free(session);
	}
	sfs_map_release_owned(&search.seen);
	sfs_strings_release(&refs);
	sfs_reserved_release(&search.reserved);
	sfs_repo_close(search.repo);
	return err;
}
