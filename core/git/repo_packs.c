/* Writing, joining and pruning packs. A pack is removed only once its successor is on disk. */
#include "core/git/repo_private.h"

#include <git2/sys/odb_backend.h>
#include <stdio.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/path.h"

#define PACK_DIR "objects/pack"
#define SMALL_PACK_MAX (2 * SFS_MIB)

enum {
	SMALL_PACKS_MAX = 24,
	TREE_HINT_BYTES = 48
};

struct pack {
	struct sfs_word name; /* between "pack-" and the extension */
	uint64_t size;
};

SFS_NAMED_ARRAY(packs, struct pack);

/* A list without repeats. */
struct object_set {
	struct sfs_oids list;
	struct sfs_map seen;
};

static int add_to_set(const git_oid *oid, void *context)
{
	struct object_set *set = context;

	if (sfs_map_mark(&set->seen, sfs_oid_key(oid)))
		SFS_PUSH(&set->list, *oid);
	return 0;
}

static void release_set(struct object_set *set)
{
	free(set->list.items);
	sfs_map_release(&set->seen);
}

static int list_files(struct sfs_strings *out, const struct sfs_repo *repo, const char *dir)
{
	char *path = sfs_path_join(repo->path, dir);
	const int err = sfs_list_matching(out, path, "*");

	free(path);
	return err;
}

int sfs_repo_remove_files(const struct sfs_repo *repo, const char *dir, const char *prefix)
{
	struct sfs_strings paths = { 0 };
	int err = list_files(&paths, repo, dir);

	SFS_EACH (path, &paths)
		if (!err && sfs_str_starts(sfs_str(sfs_path_name(*path)), prefix))
			err = sfs_remove_tree(*path);
	sfs_strings_release(&paths);
	return err;
}

int sfs_repo_remove_unfinished_fetch(struct sfs_repo *repo)
{
	return sfs_repo_remove_files(repo, PACK_DIR, "tmp_");
}

/* Deltas are sought among objects of one name. Trees that start alike are versions of one. */
static int insert_object(git_packbuilder *builder, git_odb *odb, const git_oid *oid)
{
	git_odb_object *tree = NULL;
	git_object_t type;
	size_t size;
	int result = git_odb_read_header(&size, &type, odb, oid);

	if (result || type != GIT_OBJECT_TREE)
		return result ? result : git_packbuilder_insert(builder, oid, NULL);
	result = git_odb_read(&tree, odb, oid);
	if (result)
		return result;

	const struct sfs_str start = { git_odb_object_data(tree), SFS_MIN(size, TREE_HINT_BYTES) };

	result = git_packbuilder_insert(builder, oid, sfs_hex(sfs_hash(0, start), 16).text);
	git_odb_object_free(tree);
	return result;
}

int sfs_repo_write_pack(struct sfs_word *name, struct sfs_repo *repo,
			const struct sfs_oids *objects)
{
	char *dir = sfs_path_join(repo->path, PACK_DIR);
	git_packbuilder *builder = NULL;
	int result = git_packbuilder_new(&builder, repo->git);

	SFS_EACH (oid, objects)
		if (!result)
			result = insert_object(builder, repo->odb, oid);
	if (!result)
		result = git_packbuilder_write(builder, dir, 0400, NULL, NULL);
	if (!result) {
		snprintf(name->text, sizeof(name->text), "%s", git_packbuilder_name(builder));
		result = git_odb_refresh(repo->odb);
	}
	git_packbuilder_free(builder);
	free(dir);
	return sfs_git_check(result, repo->path);
}

static char *index_path(const struct sfs_repo *repo, const struct pack *pack)
{
	return sfs_sprintf("%s/" PACK_DIR "/pack-%s.idx", repo->path, pack->name.text);
}

static int remove_pack(const struct sfs_repo *repo, const struct pack *pack)
{
	char *prefix = sfs_sprintf("pack-%s.", pack->name.text);
	const int err = sfs_repo_remove_files(repo, PACK_DIR, prefix);

	free(prefix);
	return err;
}

/* Lists the packs that have their index. With `sweep`, removes the others, which a kill left. */
static int list_packs(struct packs *out, const struct sfs_repo *repo, bool sweep)
{
	struct sfs_strings paths = { 0 };
	int err = list_files(&paths, repo, PACK_DIR);

	SFS_EACH (file, &paths) {
		struct sfs_str name = sfs_str(sfs_path_name(*file));
		struct pack pack = { 0 };
		struct stat st;

		if (err || !sfs_str_take(&name, "pack-") || !sfs_str_take_end(&name, ".pack"))
			continue;
		snprintf(pack.name.text, sizeof(pack.name.text), "%.*s", SFS_STR_ARG(name));

		char *index = index_path(repo, &pack);

		if (sfs_is_file(index) && !stat(*file, &st)) {
			pack.size = (uint64_t)st.st_size;
			SFS_PUSH(out, pack);
		} else if (sweep) {
			err = remove_pack(repo, &pack);
		}
		free(index);
	}
	sfs_strings_release(&paths);
	return err;
}

static int read_pack(struct object_set *out, const struct sfs_repo *repo, const struct pack *pack)
{
	char *index = index_path(repo, pack);
	git_odb_backend *backend = NULL;
	int result = git_odb_backend_one_pack(&backend, index);

	if (!result) {
		result = backend->foreach(backend, add_to_set, out);
		backend->free(backend);
	}
	free(index);
	return sfs_git_check(result, repo->path);
}

static int replace_packs(struct sfs_repo *repo, const struct packs *old,
			 const struct sfs_oids *objects)
{
	struct sfs_word name = { 0 };
	int err = objects->count ? sfs_repo_write_pack(&name, repo, objects) : 0;

	if (!err)
		err = sfs_repo_remove_files(repo, PACK_DIR, "multi-pack-index");
	SFS_EACH (pack, old)
		if (!err && !sfs_same(pack->name.text, name.text))
			err = remove_pack(repo, pack);
	return err;
}

static int by_size(const void *a, const void *b)
{
	return SFS_COMPARE(((const struct pack *)a)->size, ((const struct pack *)b)->size);
}

/* Leaves in `packs` those to join: all that are small, but for any that outweighs all below it. */
static void choose_packs(struct packs *packs)
{
	uint64_t total = 0;
	size_t small = 0;

	SFS_SORT(packs, by_size);
	for (; small < packs->count && packs->items[small].size <= SMALL_PACK_MAX; small++)
		total += packs->items[small].size;
	packs->count = small > SMALL_PACKS_MAX ? small : 0;
	while (packs->count > SMALL_PACKS_MAX / 2 &&
	       packs->items[packs->count - 1].size * 3 > total)
		total -= packs->items[--packs->count].size;
}

int sfs_repo_tidy(struct sfs_repo *repo)
{
	struct object_set objects = { 0 };
	struct packs packs = { 0 };
	int err = list_packs(&packs, repo, false);

	choose_packs(&packs);
	SFS_EACH (pack, &packs)
		if (!err)
			err = read_pack(&objects, repo, pack);
	if (!err && packs.count)
		err = replace_packs(repo, &packs, &objects.list);
	release_set(&objects);
	free(packs.items);
	return err;
}

static void reach_from(struct object_set *reached, const git_object *object)
{
	if (git_object_type(object) == GIT_OBJECT_COMMIT) {
		const git_commit *commit = (const git_commit *)object;

		add_to_set(git_commit_tree_id(commit), reached);
		for (unsigned i = 0; i < git_commit_parentcount(commit); i++)
			add_to_set(git_commit_parent_id(commit, i), reached);
	} else if (git_object_type(object) == GIT_OBJECT_TAG) {
		add_to_set(git_tag_target_id((const git_tag *)object), reached);
	} else if (git_object_type(object) == GIT_OBJECT_TREE) {
		const git_tree *tree = (const git_tree *)object;

		for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
			const git_tree_entry *entry = git_tree_entry_byindex(tree, i);

			if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
				add_to_set(git_tree_entry_id(entry), reached);
			else /* nothing to look into */
				sfs_map_mark(&reached->seen, sfs_oid_key(git_tree_entry_id(entry)));
		}
	}
}

static int reach_ref(git_reference *ref, void *context)
{
	if (git_reference_target(ref))
		add_to_set(git_reference_target(ref), context);
	git_reference_free(ref);
	return 0;
}

/* The list doubles as the queue of objects to look into. */
static int find_reachable(struct object_set *out, struct sfs_repo *repo)
{
	int result = git_reference_foreach(repo->git, reach_ref, out);

	for (size_t i = 0; !result && i < out->list.count; i++) {
		git_object *object = NULL;

		result = git_object_lookup(&object, repo->git, &out->list.items[i], GIT_OBJECT_ANY);
		if (!result)
			reach_from(out, object);
		git_object_free(object);
	}
	return sfs_git_check(result, repo->path);
}

/* Rewrites a pack without what is unreachable. With `put_off`, it is added there instead. */
static int prune_pack(struct packs *put_off, struct sfs_repo *repo, struct pack *pack,
		      const struct sfs_map *reachable)
{
	struct object_set objects = { 0 };
	struct sfs_oids wanted = { 0 };
	int err = read_pack(&objects, repo, pack);

	SFS_EACH (oid, &objects.list)
		if (sfs_map_find(reachable, sfs_oid_key(oid)))
			SFS_PUSH(&wanted, *oid);
	if (!err && !wanted.count)
		err = remove_pack(repo, pack);
	else if (!err && !put_off)
		err = replace_packs(repo, &(struct packs){ pack, 1, 1 }, &wanted);
	else if (!err && wanted.count < objects.list.count)
		SFS_PUSH(put_off, *pack);
	release_set(&objects);
	free(wanted.items);
	return err;
}

/* `start` is a directory of loose objects, named by the first two digits of their ids. */
static int prune_loose(struct sfs_repo *repo, const char *start, const struct sfs_map *reachable)
{
	char *dir = sfs_path_join("objects", start);
	struct sfs_strings paths = { 0 };
	int err = list_files(&paths, repo, dir);

	SFS_EACH (path, &paths) {
		char *hex = sfs_sprintf("%s%s", start, sfs_path_name(*path));
		git_oid oid;

		if (!err && (!sfs_oid_parse(&oid, sfs_str(hex)) ||
			     !sfs_map_find(reachable, sfs_oid_key(&oid))))
			err = sfs_remove_tree(*path);
		free(hex);
	}
	sfs_strings_release(&paths);
	free(dir);
	return err;
}

/* Besides sesfs's packs there may be whatever `git gc`, whole or interrupted, has left. */
int sfs_repo_prune(struct sfs_repo *repo)
{
	static const char *const leftovers[][2] = {
		{ ".", "logs" },      { "objects", "tmp_" }, { "objects/info", "commit-graph" },
		{ PACK_DIR, "tmp_" }, { PACK_DIR, ".tmp-" }, { PACK_DIR, "multi-pack-index" },
	};
	struct object_set reachable = { 0 };
	struct packs packs = { 0 };
	struct packs mixed = { 0 };
	int err = sfs_repo_flush(repo);

	if (!err)
		err = find_reachable(&reachable, repo);
	for (size_t i = 0; !err && i < SFS_COUNT(leftovers); i++)
		err = sfs_repo_remove_files(repo, leftovers[i][0], leftovers[i][1]);
	if (!err)
		err = list_packs(&packs, repo, true);
	SFS_EACH (pack, &packs)
		if (!err)
			err = prune_pack(&mixed, repo, pack, &reachable.seen);
	for (unsigned start = 0; !err && start <= UINT8_MAX; start++)
		err = prune_loose(repo, sfs_hex(start, 2).text, &reachable.seen);

	/* Rewriting comes last, since on a full disk it needs the room that the rest has freed. */
	SFS_EACH (pack, &mixed)
		if (!err)
			err = prune_pack(NULL, repo, pack, &reachable.seen);
	release_set(&reachable);
	free(mixed.items);
	free(packs.items);
	return err;
}
