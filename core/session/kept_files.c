/* A snapshot's files, as a bundle for a reader, or written back to the disk. */
#include "core/session/kept.h"

#include "core/base/error.h"
#include "core/base/path.h"

struct kept_input {
	struct sfs_kept_copy *snapshot;
	const struct sfs_kept_file *file;
	struct sfs_piece_reader reader;
};

static int read_kept(void *state, struct sfs_buf *out, uint64_t offset, size_t len)
{
	struct kept_input *input = state;
	struct sfs_kept_file range = { 0 };

	sfs_kept_file_add_range(&range, input->file, offset, len);

	const int err = sfs_kept_file_read(out, &input->reader, &range);

	if (err && !input->snapshot->err) {
		input->snapshot->err = err;
		input->snapshot->cause =
			sfs_sprintf("%s: %s", input->file->path, sfs_error_text(err));
	}
	free(range.pieces.items);
	return err;
}

static void close_kept(void *input)
{
	sfs_buf_release(&((struct kept_input *)input)->reader.bytes);
	free(input);
}

static void open_kept(struct sfs_input *out, const struct sfs_files *files,
		      const struct sfs_member *member)
{
	struct sfs_kept_copy *snapshot = files->context;
	struct kept_input *input = sfs_alloc(sizeof(*input));

	*input = (struct kept_input){ snapshot,
				      &snapshot->files.items[member->index],
				      { .dir = snapshot->dir } };
	*out = (struct sfs_input){ .read = read_kept, .close = close_kept, .state = input };
}

static struct timespec time_of(const struct sfs_kept_file *file)
{
	return (struct timespec){ file->modified / SFS_SECOND,
				  file->modified % SFS_SECOND * 1000000 };
}

static void describe(struct sfs_source *out, const struct sfs_kept_copy *snapshot, const char *root)
{
	out->agent = snapshot->agent;
	out->root = sfs_strdup(root);
	out->path = sfs_path_join(root, snapshot->path);
	out->index_entry = sfs_strdup(snapshot->index_entry);
	SFS_EACH (name, &snapshot->side_files)
		sfs_strings_adopt(&out->side_files, sfs_path_join(root, *name));
}

static bool is_companion_now(const struct sfs_kept_copy *snapshot, const struct sfs_kept_file *file)
{
	return sfs_strings_have(&snapshot->side_files, file->path) ||
	       sfs_strings_have(&snapshot->borrowed, file->path);
}

int sfs_kept_copy_read(struct sfs_conversation *out, struct sfs_kept_copy *snapshot)
{
	struct sfs_source source = { .files = sfs_bundle_new(snapshot->dir) };

	source.files->open = open_kept;
	source.files->context = snapshot;
	SFS_EACH (file, &snapshot->files)
		if (sfs_same(file->path, snapshot->path) || is_companion_now(snapshot, file))
			sfs_bundle_add(source.files, file->path,
				       (struct stat){ .st_size = (off_t)file->size,
						      .st_mtim = time_of(file) },
				       (size_t)(file - snapshot->files.items));
	sfs_bundle_seal(source.files);
	describe(&source, snapshot, source.files->root);

	const int err = sfs_agent_read(out, &source);

	sfs_source_release(&source);
	/* A reader does without an unreadable side file, but a damaged copy must be reported. */
	return snapshot->err ? sfs_fail(-snapshot->err, "%s", snapshot->cause) : err;
}

static int write_pieces(int fd, void *state)
{
	struct kept_input *input = state;
	const struct timespec time = time_of(input->file);
	uint64_t at = 0;
	int err = 0;

	for (size_t i = 0; i < input->file->pieces.count && !err; i++) {
		struct sfs_str bytes;

		err = sfs_piece_read(&bytes, &input->reader, &input->file->pieces.items[i]);
		if (!err)
			err = sfs_write_at(fd, at, bytes);
		at += bytes.len;
	}
	if (!err && futimens(fd, (const struct timespec[]){ time, time }) < 0)
		err = sfs_fail_errno("cannot set the time");
	return err;
}

static int unpack_file(const struct sfs_kept_copy *snapshot, const char *name, const char *root)
{
	struct kept_input input = { .file = sfs_kept_copy_file(snapshot, name),
				    .reader = { .dir = snapshot->dir } };
	char *path = sfs_path_join(root, name);
	const int err = sfs_file_fill(path, write_pieces, &input, SFS_WRITE_NEW);

	sfs_buf_release(&input.reader.bytes);
	free(path);
	return err;
}

/* Sessions share some of these files, so one that is there already is left as it is. */
static int unpack_companion(const struct sfs_kept_copy *snapshot, const char *name,
			    const char *root)
{
	char *path = sfs_path_join(root, name);
	const int err = sfs_is_file(path) ? 0 : unpack_file(snapshot, name, root);

	free(path);
	return err;
}

int sfs_kept_copy_unpack(struct sfs_source *out, const struct sfs_kept_copy *snapshot,
			 const char *root)
{
	describe(out, snapshot, root);
	if (sfs_is_file(out->path))
		return sfs_fail(EEXIST, "%s exists already", out->path);

	int err = 0;

	SFS_EACH (file, &snapshot->files)
		if (!err && is_companion_now(snapshot, file))
			err = unpack_companion(snapshot, file->path, root);
	return err ? err : unpack_file(snapshot, snapshot->path, root);
}

int sfs_kept_copy_unpack_companions(const struct sfs_kept_copy *snapshot, const char *root)
{
	int err = 0;

	SFS_EACH (file, &snapshot->files) {
		const int failure =
			file->is_companion ? unpack_companion(snapshot, file->path, root) : 0;

		if (failure && failure != -EIO && failure != -ENOENT)
			return failure;
		err = failure ? failure : err;
	}
	return err;
}
