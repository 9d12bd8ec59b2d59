/* Swap, backup, lock and temporary files: real files in the store, which never enter a journal. */
#include "fs/tree/types.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/os.h"

enum {
	INO_DIGITS = 16
};

const struct sfs_file_type sfs_scratch_type = { .kind = S_IFREG };

/* It has a folder for each of the session's directories, named by inode number. */
static char *session_folder(const struct sfs_file *file)
{
	return sfs_sprintf("%s/scratch/%s", file->tree->config->store, sfs_card_id(file->card));
}

char *sfs_scratch_name(const struct sfs_file *dir, const char *name)
{
	char *folder = session_folder(dir);
	char *path = sfs_sprintf("%s/%s/%s", folder, sfs_hex(dir->ino, INO_DIGITS).text, name);

	free(folder);
	return path;
}

static int describe(struct sfs_file *file)
{
	char target[PATH_MAX];
	struct stat st;

	if (fstatat(file->fd, "", &st, AT_EMPTY_PATH) < 0 ||
	    (!S_ISREG(st.st_mode) && !S_ISLNK(st.st_mode)))
		return -ENOENT;
	file->scratch_mode = st.st_mode;
	file->ino = sfs_child_ino(NULL, sfs_hex(st.st_ino, 16).text);
	if (!S_ISLNK(st.st_mode))
		return 0;

	const ssize_t len = readlinkat(file->fd, "", target, sizeof(target));

	file->target = sfs_strndup(target, len > 0 ? (size_t)len : 0);
	return 0;
}

int sfs_scratch_lookup(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	char *path = sfs_scratch_name(dir, name);
	const int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	int err = fd >= 0 ? 0 : errno == EMFILE || errno == ENFILE ? -errno : -ENOENT;

	free(path);
	if (err)
		return err;
	*out = sfs_file_new(dir, &sfs_scratch_type, name, name);
	(*out)->fd = fd;
	err = describe(*out);
	if (err) {
		sfs_file_drop(*out);
		*out = NULL;
	}
	return err;
}

void sfs_scratch_list(struct sfs_listing *out, struct sfs_file *dir)
{
	char *path = sfs_scratch_name(dir, "");
	struct sfs_strings names = { 0 };

	sfs_list_dir(&names, path);
	SFS_EACH (name, &names) {
		struct sfs_file *file = NULL;

		if (!sfs_dir_lookup(&file, dir, *name) && sfs_file_is_scratch(file))
			SFS_PUSH(out,
				 ((struct sfs_dirent){ sfs_strdup(*name),
						       file->scratch_mode & S_IFMT, file->ino }));
		sfs_file_drop(file);
	}
	sfs_strings_release(&names);
	free(path);
}

static int check_dir_empty(struct sfs_file *dir)
{
	struct sfs_listing files = { 0 };
	int err = 0;

	sfs_scratch_list(&files, dir);
	if (files.count) {
		char *path = sfs_file_path(dir);

		err = sfs_fail(ENOTEMPTY, "it holds the file %s/%s; move or remove that first",
			       path, files.items[0].name);
		free(path);
	}
	sfs_listing_release(&files);
	return err;
}

/* `used` has the inode numbers of the session's directories that have ever held a scratch file. */
static int check_position_empty(struct sfs_file *position, const struct sfs_map *used)
{
	int err = sfs_map_find(used, position->ino) ? check_dir_empty(position) : 0;

	for (const struct sfs_file_type *const *row = position->type->rows; !err && *row; row++) {
		if (!sfs_map_find(used, sfs_child_ino(position, (*row)->name)))
			continue;

		struct sfs_file *dir = sfs_file_new(position, *row, (*row)->name, (*row)->name);

		err = check_dir_empty(dir);
		sfs_file_drop(dir);
	}
	return err;
}

/* Takes `name` over. */
static int check_at_empty(struct sfs_file *position, char *name, const struct sfs_map *used)
{
	struct sfs_file *at = NULL;
	const int err = sfs_lookup_at(&at, position, name) ? 0 : check_position_empty(at, used);

	sfs_file_drop(at);
	free(name);
	return err;
}

static void find_used_dirs(struct sfs_map *out, const struct sfs_file *file)
{
	char *path = session_folder(file);
	struct sfs_strings names = { 0 };
	uint64_t ino;

	sfs_list_dir(&names, path);
	SFS_EACH (name, &names)
		if (sfs_hex_parse(sfs_str(*name), INO_DIGITS, &ino))
			sfs_map_mark(out, ino);
	sfs_strings_release(&names);
	free(path);
}

int sfs_scratch_check_none(struct sfs_file *position)
{
	struct sfs_map used = { 0 };
	struct sfs_basis basis;
	int err = sfs_basis_open(&basis, position);

	find_used_dirs(&used, position);
	if (!err)
		err = check_position_empty(position, &used);
	/* The "@" positions are unlisted, so each is looked up under both of its names. */
	for (const struct sfs_node *node = sfs_path_last(basis.at.tip); !err && used.count && node;
	     node = sfs_path_last(node->parent)) {
		err = check_at_empty(position, sfs_sprintf("@%" PRIu32, node->n), &used);
		if (!err)
			err = check_at_empty(position,
					     sfs_sprintf("@%s", sfs_id_text(node->item.id).text),
					     &used);
	}
	sfs_basis_close(&basis);
	sfs_map_release(&used);
	return err;
}

struct sfs_word sfs_scratch_path(const struct sfs_file *file)
{
	struct sfs_word path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", file->fd);
	return path;
}

bool sfs_scratch_is_removed(const struct sfs_file *file)
{
	struct stat st;

	return !fstatat(file->fd, "", &st, AT_EMPTY_PATH) && !st.st_nlink;
}

int sfs_scratch_open(const struct sfs_file *file, int flags)
{
	if (!S_ISREG(file->scratch_mode))
		return -ELOOP;

	const int fd = sfs_os.open(sfs_scratch_path(file).text,
				   flags & (O_ACCMODE | O_TRUNC | O_APPEND), 0);

	return fd < 0 ? sfs_fail_errno("%s", file->name) : fd;
}
