#include "fs/tree/types.h"

#include <fcntl.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/git/repo.h"
#include "core/search/search.h"

enum {
	ROOT_INO = 1,
	NANOS_PER_MILLI = 1000000
};

struct sfs_tree *sfs_tree_new(struct sfs_catalog *catalog, const char *mount_point)
{
	struct sfs_tree *tree = sfs_alloc(sizeof(*tree));

	tree->catalog = catalog;
	tree->config = sfs_catalog_config(catalog);
	tree->index = sfs_index_new(catalog);
	tree->mount_point = sfs_strdup(mount_point);
	tree->started = sfs_now();
	pthread_mutex_init(&tree->lock, NULL);
	pthread_mutex_init(&tree->checkpoints_lock, NULL);
	tree->root = sfs_alloc(sizeof(*tree->root));
	*tree->root = (struct sfs_file){
		.owners = 1, .type = &sfs_root_type, .tree = tree, .ino = ROOT_INO, .fd = -1
	};
	return tree;
}

void sfs_tree_free(struct sfs_tree *tree)
{
	if (!tree)
		return;
	sfs_file_drop(tree->root);
	free(tree->asides.items);
	sfs_groups_free(tree->groups);
	sfs_searches_free(tree->searches);
	sfs_replays_free(tree->replays);
	sfs_buf_release(&tree->unsaved_errors);
	sfs_repo_close(tree->checkpoints);
	pthread_mutex_destroy(&tree->checkpoints_lock);
	pthread_mutex_destroy(&tree->lock);
	free(tree->mount_point);
	free(tree->index);
	free(tree);
}

void sfs_tree_complete(struct sfs_tree *tree)
{
	const uint64_t generation = sfs_catalog_generation(tree->catalog);

	if (tree->completed != generation + 1)
		sfs_catalog_complete(tree->catalog, NULL, NULL);
	tree->completed = generation + 1;
}

struct sfs_index *sfs_tree_index(const struct sfs_tree *tree)
{
	return tree->index;
}

struct sfs_file *sfs_tree_root(const struct sfs_tree *tree)
{
	return tree->root;
}

/* Only 63 bits, since some programs hold inode numbers signed. A session has no `dir`. */
uint64_t sfs_child_ino(const struct sfs_file *dir, const char *key)
{
	return sfs_hash(dir ? dir->ino : 0, sfs_str(key)) >> 1 | 2;
}

struct sfs_file *sfs_file_new(struct sfs_file *dir, const struct sfs_file_type *type,
			      const char *name, const char *key)
{
	struct sfs_file *file = sfs_alloc(sizeof(*file));

	*file = (struct sfs_file){
		.owners = 1,
		.type = type,
		.tree = dir->tree,
		.parent = sfs_file_hold(dir),
		.name = sfs_strdup(name),
		.ino = sfs_child_ino(dir, key),
		.card = dir->card,
		.position = sfs_strdup(dir->position),
		.target = sfs_strdup(type->target),
		.fd = -1,
	};
	return file;
}

struct sfs_file *sfs_file_hold(struct sfs_file *file)
{
	atomic_fetch_add(&file->owners, 1);
	return file;
}

void sfs_file_drop(struct sfs_file *file)
{
	while (file && atomic_fetch_sub(&file->owners, 1) == 1) {
		struct sfs_file *parent = file->parent;

		sfs_close(file->fd);
		free(file->name);
		free(file->position);
		free(file->target);
		free(file);
		file = parent;
	}
}

uint64_t sfs_file_ino(const struct sfs_file *file)
{
	return file->ino;
}

mode_t sfs_file_mode(const struct sfs_file *file)
{
	const struct sfs_file_type *type = file->type;
	const bool writable = (type->save || type->append) && !file->tree->config->read_only;

	if (sfs_file_is_scratch(file))
		return file->scratch_mode;
	if (type->kind == S_IFREG)
		return S_IFREG | (writable ? 0600 : 0400) |
		       (type->flags & SFS_EXECUTABLE ? 0100 : 0);
	return type->kind | (type->kind == S_IFLNK ? 0777 : 0700);
}

const char *sfs_file_name(const struct sfs_file *file)
{
	return file->name;
}

const struct sfs_file *sfs_file_parent(const struct sfs_file *file)
{
	return file->parent;
}

const char *sfs_file_target(const struct sfs_file *file)
{
	return file->target;
}

struct sfs_card *sfs_file_card(const struct sfs_file *file)
{
	return file->card;
}

const char *sfs_file_position(const struct sfs_file *file)
{
	return file->position;
}

bool sfs_file_is_session(const struct sfs_file *file)
{
	return file->type == &sfs_session_type;
}

bool sfs_file_is_followed(const struct sfs_file *file)
{
	return file->type->name && file->type->save;
}

bool sfs_file_is_scratch(const struct sfs_file *file)
{
	return file->type == &sfs_scratch_type;
}

bool sfs_file_is_generated(const struct sfs_file *file)
{
	return file->type->compose || file->type->render;
}

bool sfs_file_is_composed(const struct sfs_file *file)
{
	return file->type->compose;
}

static bool is_fixed_row(const struct sfs_file *file)
{
	return file->type->name &&
	       (!file->type->is_present || (file->type->flags & SFS_ALWAYS_RESOLVES)) &&
	       !file->type->find_target && file->parent &&
	       (sfs_file_is_session(file->parent) || is_fixed_row(file->parent)) && file->card;
}

bool sfs_file_is_fixture(const struct sfs_file *file)
{
	return (file->type->kind != S_IFREG && is_fixed_row(file)) ||
	       (file->type->target && !file->parent->parent);
}

uint64_t sfs_file_source_version(const struct sfs_file *file)
{
	if ((!is_fixed_row(file) && !(file->parent && file->parent->type == &sfs_chat_type)) ||
	    (file->type->flags & SFS_OF_FAMILY))
		return 0;
	sfs_index_note_reader(file->tree->index);
	return sfs_card_check(file->card);
}

char *sfs_file_path(const struct sfs_file *file)
{
	if (!file->parent)
		return sfs_strdup("");

	struct sfs_row row = sfs_card_row(sfs_file_is_session(file) ? file->card : NULL);
	char *dir = row.name ? sfs_strdup(sfs_collection_name(row.collection))
			     : sfs_file_path(file->parent);
	char *path = *dir ? sfs_path_join(dir, row.name ? row.name : file->name)
			  : sfs_strdup(file->name);

	sfs_row_release(&row);
	free(dir);
	return path;
}

char *sfs_path_below(const struct sfs_file_type *top, const struct sfs_file *file, const char *name)
{
	char *path = sfs_strdup(name);

	for (; file->type != top; file = file->parent) {
		char *longer = path ? sfs_path_join(file->name, path) : sfs_strdup(file->name);

		free(path);
		path = longer;
	}
	return path;
}

int sfs_basis_open(struct sfs_basis *out, const struct sfs_file *file)
{
	int err = 0;

	*out = (struct sfs_basis){ .file = file, .mtime = file->tree->started };
	if (file->card) {
		sfs_index_note_reader(file->tree->index);
		err = sfs_card_state(&out->state, file->card);
	}
	if (out->state)
		err = sfs_state_position(&out->at, out->state, file->position);
	if (err)
		sfs_basis_close(out);
	else if (out->state)
		out->mtime = out->at.moved;
	return err;
}

void sfs_basis_close(struct sfs_basis *basis)
{
	sfs_state_drop(basis->state);
	basis->state = NULL;
}

static struct timespec to_timespec(sfs_time time, uint64_t nanos)
{
	return (struct timespec){ time / SFS_SECOND, time % SFS_SECOND * NANOS_PER_MILLI +
							     (long)(nanos % NANOS_PER_MILLI) };
}

static int stat_scratch(struct sfs_attr *out, const struct sfs_file *file)
{
	struct stat st;

	if (fstatat(file->fd, "", &st, AT_EMPTY_PATH) < 0)
		return sfs_fail_errno("%s", file->name);
	*out = (struct sfs_attr){ .mode = st.st_mode,
				  .size = (uint64_t)st.st_size,
				  .mtime = st.st_mtim };
	return 0;
}

static int render(struct sfs_text **out, sfs_time *mtime, const struct sfs_file *file)
{
	struct sfs_basis basis;
	struct sfs_buf bytes = { 0 };
	int err = sfs_basis_open(&basis, file);

	if (!err)
		err = file->type->compose ? file->type->compose(&bytes, &basis)
					  : file->type->render(out, &basis);
	if (!err && file->type->compose)
		*out = sfs_text_of_bytes(&bytes);
	sfs_buf_release(&bytes);
	*mtime = basis.mtime;
	sfs_basis_close(&basis);
	return err;
}

static int stat_generated(struct sfs_attr *out, struct sfs_text **text, const struct sfs_file *file)
{
	sfs_time mtime;
	int err = render(text, &mtime, file);

	if (err == -EIO && file->card) {
		sfs_card_forget(file->card);
		err = render(text, &mtime, file);
	}
	if (!err) {
		out->size = sfs_text_size(*text);
		out->mtime = to_timespec(mtime, 0);
		out->is_steady = file->card && !(file->type->flags & SFS_OF_FAMILY);
	}
	return err;
}

/* A directory or a symlink is dated from the catalog alone, so that listing loads no session. */
static int stat_entry(struct sfs_attr *out, const struct sfs_file *file)
{
	struct sfs_catalog *catalog = file->tree->catalog;
	sfs_time time = file->moved ? file->moved : file->tree->started;

	if (!file->card && file->type->kind == S_IFDIR)
		sfs_catalog_check_store(catalog);
	else if (!sfs_file_is_session(file) && file->type->kind == S_IFDIR)
		sfs_card_check(file->card);

	struct sfs_row row = sfs_card_row(file->dated_by ? file->dated_by : file->card);

	if (row.summary && !file->moved)
		time = row.summary->meta.updated;

	const bool has_asides = file->type->kind == S_IFDIR && sfs_is_aside(file, NULL);
	const bool is_gone = file->card && row.collection == SFS_NOWHERE;
	uint64_t stamp =
		file->card ? row.version + row.has_children : sfs_catalog_generation(catalog);

	stamp = sfs_hash_number(stamp + (file->type->stamp ? file->type->stamp(file) : 0),
				has_asides ? sfs_random() : 0);
	out->size = sfs_str(file->target).len;
	out->mtime = to_timespec(time, file->type->kind == S_IFDIR ? stamp : 0);
	out->is_steady = sfs_file_is_session(file) && !has_asides;
	sfs_row_release(&row);
	return is_gone ? -ENOENT : 0;
}

int sfs_file_stat(struct sfs_attr *out, struct sfs_text **text, const struct sfs_file *file)
{
	struct sfs_text *content = NULL;
	int err;

	*out = (struct sfs_attr){ .mode = sfs_file_mode(file) };
	if (sfs_file_is_scratch(file))
		err = stat_scratch(out, file);
	else
		err = sfs_file_is_generated(file) ? stat_generated(out, &content, file)
						  : stat_entry(out, file);
	if (text)
		*text = content;
	else
		sfs_text_drop(content);
	return err;
}

int sfs_file_pread(struct sfs_buf *out, const struct sfs_file *file, struct sfs_text **text,
		   uint64_t offset, size_t len)
{
	const size_t start = out->len;
	int err = sfs_text_read(out, *text, offset, len);
	struct sfs_text *fresh = NULL;
	sfs_time mtime;

	if (file->card)
		sfs_index_note_reader(file->tree->index);
	if (err != -EIO || !file->card)
		return err;
	sfs_card_forget(file->card);
	if (!render(&fresh, &mtime, file) && sfs_text_version(fresh) == sfs_text_version(*text)) {
		sfs_text_drop(*text);
		*text = sfs_text_hold(fresh);
		sfs_buf_set_len(out, start);
		err = sfs_text_read(out, *text, offset, len);
	}
	sfs_text_drop(fresh);
	return err ? sfs_refuse(err, file, NULL, SFS_STR("")) : 0;
}

int sfs_file_read_whole(struct sfs_buf *out, const struct sfs_file *file)
{
	struct sfs_text *text;
	struct sfs_attr attr;

	if (sfs_file_is_scratch(file))
		return sfs_file_read(out, sfs_scratch_path(file).text, SFS_DRAFT_MAX);

	int err = sfs_file_stat(&attr, &text, file);

	if (!err && !text)
		err = -EISDIR;
	if (!err && attr.size > SFS_DRAFT_MAX)
		err = sfs_fail(EFBIG, "it is longer than the limit of %zu MiB",
			       SFS_DRAFT_MAX / SFS_MIB);
	if (!err)
		err = sfs_file_pread(out, file, &text, 0, attr.size);
	sfs_text_drop(text);
	return err;
}
