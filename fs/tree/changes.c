/* changes.diff and written/. Both come from a replay, of which the last few are remembered. */
#include "fs/tree/types.h"

#include "core/base/path.h"
#include "core/changes/replay.h"

enum {
	REMEMBERED = 4 /* a diff of two positions needs two */
};

struct memory {
	uint64_t key;
	struct sfs_replay *replay;
	struct sfs_text *patch; /* NULL until it is asked for */
};

/* The most recently used is first. */
struct sfs_replays {
	struct memory memories[REMEMBERED];
};

static void forget(const struct memory *memory)
{
	sfs_replay_drop(memory->replay);
	sfs_text_drop(memory->patch);
}

void sfs_replays_free(struct sfs_replays *replays)
{
	for (size_t i = 0; replays && i < REMEMBERED; i++)
		forget(&replays->memories[i]);
	free(replays);
}

static struct memory hold(const struct memory *memory)
{
	if (memory->patch)
		sfs_text_hold(memory->patch);
	sfs_replay_hold(memory->replay);
	return *memory;
}

/* The memory with that key, or else the oldest. Needs the tree's lock. */
static struct memory *place_of(struct sfs_tree *tree, uint64_t key)
{
	size_t at = 0;

	if (!tree->replays)
		tree->replays = sfs_alloc(sizeof(*tree->replays));
	while (at < REMEMBERED - 1 && tree->replays->memories[at].key != key)
		at++;
	return &tree->replays->memories[at];
}

static void remember(struct sfs_tree *tree, const struct memory *memory)
{
	pthread_mutex_lock(&tree->lock);

	struct memory *place = place_of(tree, memory->key);
	struct memory *first = tree->replays->memories;
	const struct memory displaced = *place;

	memmove(first + 1, first, (size_t)(place - first) * sizeof(*first));
	*first = hold(memory);
	pthread_mutex_unlock(&tree->lock);
	forget(&displaced);
}

/* It has no replay if the key is not remembered. */
static struct memory look_up(struct sfs_tree *tree, uint64_t key)
{
	pthread_mutex_lock(&tree->lock);

	const struct memory *place = place_of(tree, key);
	const struct memory memory =
		place->replay && place->key == key ? hold(place) : (struct memory){ key };

	pthread_mutex_unlock(&tree->lock);
	return memory;
}

/* The stamp is older than the state, so a change in between only causes another replay. */
static int recall(struct memory *out, const struct sfs_file *file)
{
	struct sfs_basis basis;

	sfs_card_check(file->card);

	const uint64_t stamp = sfs_deeds_stamp(file->card);
	int err = sfs_basis_open(&basis, file);

	*out = (struct memory){ 0 };
	if (err)
		return err;
	*out = look_up(file->tree, sfs_hash(sfs_hash_number(stamp, sfs_node_id(basis.at.tip)),
					    sfs_str(basis.at.ref ? basis.at.ref->key : "")));
	if (!out->replay) {
		sfs_catalog_find_inner(file->tree->catalog);
		err = sfs_replay_make(&out->replay, file->card, basis.state, basis.at);
	}
	if (!err)
		remember(file->tree, out);
	sfs_basis_close(&basis);
	return err;
}

static int render_patch(struct sfs_text **out, struct sfs_basis *basis)
{
	struct sfs_buf bytes = { 0 };
	struct memory memory;
	int err = recall(&memory, basis->file);

	if (!err && !memory.patch && !(err = sfs_replay_add_patch(&bytes, memory.replay))) {
		memory.patch = sfs_text_of_bytes(&bytes);
		remember(basis->file->tree, &memory);
	}
	if (!err)
		*out = sfs_text_hold(memory.patch);
	sfs_buf_release(&bytes);
	forget(&memory);
	return err;
}

/* What follows `dir` in the name of `file`, if that is written; else NULL. */
static const char *part_within(const struct sfs_replayed *file, const char *dir)
{
	return !sfs_is_written(file) ? NULL : dir ? sfs_path_within(file->name, dir) : file->name;
}

/* The file at `path`, or one below it; or NULL. */
static const struct sfs_replayed *find(const struct sfs_replay *replay, const char *path)
{
	SFS_EACH (file, &replay->files)
		if (part_within(file, path))
			return file;
	return NULL;
}

static int render_written(struct sfs_text **out, struct sfs_basis *basis)
{
	char *path = sfs_path_below(&sfs_written_type, basis->file, NULL);
	struct memory memory;
	int err = recall(&memory, basis->file);
	const struct sfs_replayed *file = err ? NULL : find(memory.replay, path);
	struct sfs_buf bytes = { 0 };

	if (file && sfs_same(file->name, path)) {
		sfs_buf_add_str(&bytes, sfs_buf_str(&file->left.text));
		*out = sfs_text_of_bytes(&bytes);
		basis->mtime = file->time ? file->time : basis->mtime;
	} else if (!err) {
		err = -ENOENT;
	}
	forget(&memory);
	free(path);
	return err;
}

static const struct sfs_file_type dir_type;

static int lookup(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	static const struct sfs_file_type file_type = { NULL, S_IFREG, SFS_OF_FAMILY,
							.render = render_written };
	char *path = sfs_path_below(&sfs_written_type, dir, name);
	struct memory memory;
	const int err = recall(&memory, dir);
	const struct sfs_replayed *file = err ? NULL : find(memory.replay, path);

	if (file)
		*out = sfs_file_new(dir, sfs_same(file->name, path) ? &file_type : &dir_type, name,
				    name);
	forget(&memory);
	free(path);
	return err || file ? err : -ENOENT;
}

static int list(struct sfs_listing *out, struct sfs_file *dir)
{
	char *path = sfs_path_below(&sfs_written_type, dir, NULL);
	struct sfs_map listed = { 0 };
	struct memory memory;
	const int err = recall(&memory, dir);

	for (size_t i = 0; !err && i < memory.replay->files.count; i++) {
		struct sfs_str rest = sfs_str(part_within(&memory.replay->files.items[i], path));
		struct sfs_str part;

		if (sfs_str_split(&rest, '/', &part) && sfs_map_mark(&listed, sfs_hash(0, part))) {
			char *name = sfs_strndup(part.data, part.len);

			sfs_listing_add(out, dir, rest.len ? S_IFDIR : S_IFREG, name, name);
			free(name);
		}
	}
	sfs_map_release(&listed);
	forget(&memory);
	free(path);
	return err;
}

static uint64_t stamp(const struct sfs_file *dir)
{
	return sfs_deeds_stamp(dir->card);
}

static const struct sfs_file_type dir_type = {
	.kind = S_IFDIR, .lookup = lookup, .list = list, .stamp = stamp
};

const struct sfs_file_type sfs_written_type = { "written", S_IFDIR, .lookup = lookup, .list = list,
						.stamp = stamp };
const struct sfs_file_type sfs_changes_type = { "changes.diff", S_IFREG, SFS_OF_FAMILY,
						.render = render_patch };
