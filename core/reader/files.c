#include "core/reader/files.h"

#include <dirent.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/path.h"

struct sfs_files *sfs_bundle_new(const char *root)
{
	struct sfs_files *files = sfs_alloc(sizeof(*files));

	files->root = sfs_path_absolute(root);
	return sfs_files_hold(files);
}

void sfs_bundle_add(struct sfs_files *files, const char *name, struct stat st, uint64_t index)
{
	char *rough = sfs_path_join(files->root, name);
	struct sfs_member member = { sfs_path_absolute(rough), st, index };

	member.st.st_mode = S_IFREG;
	if (sfs_str(sfs_path_within(member.path, files->root)).len)
		SFS_PUSH(&files->members, member);
	else
		free(member.path);
	free(rough);
}

static int compare_members(const void *a, const void *b)
{
	return strcmp(((const struct sfs_member *)a)->path, ((const struct sfs_member *)b)->path);
}

void sfs_bundle_seal(struct sfs_files *files)
{
	SFS_SORT(&files->members, compare_members);
}

static int read_bytes(void *state, struct sfs_buf *out, uint64_t offset, size_t len)
{
	sfs_buf_add_str(out, sfs_str_head(sfs_str_skip(*(struct sfs_str *)state, offset), len));
	return 0;
}

static void open_bytes(struct sfs_input *out, const struct sfs_files *files,
		       SFS_UNUSED const struct sfs_member *member)
{
	*out = (struct sfs_input){ .read = read_bytes, .state = files->context };
}

struct sfs_files *sfs_bundle_of_bytes(const char *root, const char *name, struct sfs_str *bytes)
{
	struct sfs_files *files = sfs_bundle_new(root);
	struct stat st = { .st_size = (off_t)bytes->len };

	timespec_get(&st.st_mtim, TIME_UTC);
	files->open = open_bytes;
	files->context = bytes;
	sfs_bundle_add(files, name, st, 0);
	return files;
}

struct sfs_files *sfs_files_hold(struct sfs_files *files)
{
	if (files)
		atomic_fetch_add(&files->owners, 1);
	return files;
}

void sfs_files_drop(struct sfs_files *files)
{
	if (!files || atomic_fetch_sub(&files->owners, 1) > 1)
		return;
	SFS_EACH (member, &files->members)
		free(member->path);
	if (files->release)
		files->release(files->context);
	free(files->members.items);
	free(files->root);
	free(files);
}

/* The first member whose path does not sort before `path`. Those below a directory follow on. */
static size_t first_member_from(const struct sfs_files *files, const char *path)
{
	size_t low = 0;

	for (size_t high = files->members.count; low < high;) {
		const size_t middle = (low + high) / 2;

		if (strcmp(files->members.items[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void list_bundle(struct sfs_dir_entries *out, const struct sfs_files *files, const char *dir)
{
	char *prefix = sfs_sprintf("%s/", dir);

	for (size_t i = first_member_from(files, prefix); i < files->members.count; i++) {
		struct sfs_str rest = sfs_str(files->members.items[i].path);
		struct sfs_str name;

		if (!sfs_str_take(&rest, prefix) || !sfs_str_split(&rest, '/', &name))
			break;
		if (!out->count || !sfs_str_is(name, out->items[out->count - 1].name))
			SFS_PUSH(out, ((struct sfs_dir_entry){ sfs_strndup(name.data, name.len),
							       rest.len ? DT_DIR : DT_REG }));
	}
	free(prefix);
}

static int list_disk(struct sfs_dir_entries *out, const char *path)
{
	DIR *dir = opendir(path);

	if (!dir)
		return -errno;
	for (const struct dirent *found; (found = readdir(dir));)
		if (!sfs_same(found->d_name, ".") && !sfs_same(found->d_name, ".."))
			SFS_PUSH(out, ((struct sfs_dir_entry){ sfs_strdup(found->d_name),
							       found->d_type }));
	closedir(dir);
	return 0;
}

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct sfs_dir_entry *)a)->name,
		      ((const struct sfs_dir_entry *)b)->name);
}

int sfs_files_list(struct sfs_dir_entries *out, const struct sfs_files *files, const char *dir)
{
	const int err = files ? 0 : list_disk(out, dir);

	if (files)
		list_bundle(out, files, dir);
	SFS_SORT(out, compare_entries);
	return err;
}

static const struct sfs_member *find_member(const struct sfs_files *files, const char *path)
{
	char *wanted = sfs_path_absolute(path);
	const size_t i = first_member_from(files, wanted);
	const bool is_found =
		i < files->members.count && sfs_same(files->members.items[i].path, wanted);

	free(wanted);
	return is_found ? &files->members.items[i] : NULL;
}

bool sfs_files_stat(struct stat *out, const struct sfs_files *files, const char *path)
{
	const struct sfs_member *member = files ? find_member(files, path) : NULL;

	if (member)
		*out = member->st;
	return member || (!files && !stat(path, out));
}

bool sfs_files_have(const struct sfs_files *files, const char *path)
{
	return files ? find_member(files, path) != NULL : sfs_is_file(path);
}

static int read_disk(void *fd, struct sfs_buf *out, uint64_t offset, size_t len)
{
	return sfs_read_some(out, *(int *)fd, offset, len);
}

static void close_disk(void *fd)
{
	sfs_close(*(int *)fd);
	free(fd);
}

int sfs_files_open(struct sfs_input *out, const struct sfs_files *files, const char *path)
{
	if (!files) {
		int *fd = sfs_alloc(sizeof(*fd));

		*out = (struct sfs_input){ .read = read_disk, .close = close_disk, .state = fd };
		*fd = sfs_file_open(path, &out->st);
		return SFS_MIN(*fd, 0);
	}

	const struct sfs_member *member = find_member(files, path);

	*out = (struct sfs_input){ 0 };
	if (!member)
		return sfs_fail(ENOENT, "%s: %s", path, strerror(ENOENT));
	files->open(out, files, member);
	out->st = member->st;
	return 0;
}

int sfs_input_read_exactly(struct sfs_buf *out, const struct sfs_input *input, uint64_t offset,
			   size_t len)
{
	const size_t wanted = out->len + len;
	const int err = input->read(input->state, out, offset, len);

	return err || out->len == wanted ? err : sfs_fail(EIO, "a file has shrunk while in use");
}

void sfs_input_close(struct sfs_input *input)
{
	if (input->close)
		input->close(input->state);
	input->close = NULL;
}

int sfs_files_read(struct sfs_buf *out, const struct sfs_files *files, const char *path)
{
	struct sfs_input input;
	int err = sfs_files_open(&input, files, path);

	if (!err && (uint64_t)input.st.st_size > SFS_RECORD_MAX)
		err = sfs_fail(EFBIG, "%s: longer than the limit of %zu bytes", path,
			       SFS_RECORD_MAX);
	else if (!err && (err = input.read(input.state, out, 0, (size_t)input.st.st_size)))
		sfs_fail_within(err, "%s", path);
	sfs_input_close(&input);
	return err;
}

int sfs_files_load(json_object **out, const struct sfs_files *files, const char *path)
{
	struct sfs_buf bytes = { 0 };
	int err = sfs_files_read(&bytes, files, path);

	*out = NULL;
	if (!err && (err = sfs_json_parse_file(out, sfs_buf_str(&bytes))))
		sfs_fail_within(err, "%s", path);
	sfs_buf_release(&bytes);
	return err;
}

json_object *sfs_files_json(const struct sfs_files *files, const char *dir, const char *name)
{
	char *path = sfs_path_join(dir, name);
	json_object *value;

	sfs_files_load(&value, files, path);
	free(path);
	return value;
}

int sfs_files_read_within(struct sfs_buf *out, const struct sfs_files *files, const char *dir,
			  const char *path)
{
	char *real_dir = files ? sfs_path_absolute(dir) : realpath(dir, NULL);
	char *real = files ? sfs_path_absolute(path) : real_dir ? realpath(path, NULL) : NULL;
	int err;

	if (!real)
		err = sfs_fail_errno("%s", path);
	else if (!sfs_path_within(real, real_dir))
		err = sfs_fail(EPERM, "%s: it lies outside %s", path, dir);
	else
		err = sfs_files_read(out, files, real);
	free(real);
	free(real_dir);
	return err;
}
