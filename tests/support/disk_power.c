/* It compares the files with what they were at their last sync, so no write escapes it. */
#include "tests/support/disk.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/os.h"
#include "core/base/path.h"

enum {
	SECTOR = 64 /* far below a real one, so that short lines tear too */
};

struct name {
	char *text;
	struct inode *inode;
};

struct names {
	struct name *items;
	size_t count, capacity;
};

/* A file or a directory as of its last sync. It is held open, so its number is never reused. */
struct inode {
	ino_t number;
	int fd;
	bool is_dir;
	struct sfs_buf bytes;
	struct names names;
};

static SFS_ARRAY(struct inode *) inodes;
static struct sfs_os sound;
static struct power_cuts cuts;
static struct inode *root;
static unsigned outcomes, file_syncs;
static uint64_t seed;
static unsigned survival; /* in percent, of what is not synced */

static const char *path_of_fd(int fd)
{
	return keep(sfs_sprintf("/proc/self/fd/%d", fd));
}

static struct inode *inode_at(const char *path)
{
	struct stat st;

	assert_int_equal(stat(path, &st), 0);
	SFS_EACH (known, &inodes)
		if ((*known)->number == st.st_ino)
			return *known;

	struct inode *inode = sfs_alloc(sizeof(*inode));

	*inode = (struct inode){ st.st_ino, open(path, O_RDONLY | O_CLOEXEC), S_ISDIR(st.st_mode) };
	SFS_PUSH(&inodes, inode);
	return inode;
}

static void names_release(struct names *names)
{
	SFS_EACH (name, names)
		free(name->text);
	free(names->items);
	*names = (struct names){ 0 };
}

static struct names names_now(const struct inode *dir)
{
	const char *path = path_of_fd(dir->fd);
	struct sfs_strings texts = { 0 };
	struct names names = { 0 };

	sfs_list_dir(&texts, path);
	SFS_EACH (text, &texts)
		SFS_PUSH(&names, ((struct name){ sfs_strdup(*text),
						 inode_at(keep(sfs_path_join(path, *text))) }));
	sfs_strings_release(&texts);
	return names;
}

static struct sfs_buf bytes_now(const struct inode *file)
{
	struct sfs_buf bytes = { 0 };

	assert_ok(sfs_file_read(&bytes, path_of_fd(file->fd), SFS_RECORD_MAX));
	return bytes;
}

static void settle(struct inode *inode, bool recursively)
{
	names_release(&inode->names);
	sfs_buf_release(&inode->bytes);
	if (inode->is_dir)
		inode->names = names_now(inode);
	else
		inode->bytes = bytes_now(inode);
	for (size_t i = 0; recursively && i < inode->names.count; i++)
		settle(inode->names.items[i].inode, true);
}

static bool survives(void)
{
	return random_below(&seed, 100) < survival;
}

static void write_torn(const struct inode *file, const char *path)
{
	const struct sfs_str old = sfs_buf_str(&file->bytes);
	struct sfs_buf bytes = bytes_now(file);
	const size_t least = SFS_MIN(old.len, bytes.len);
	const size_t most = SFS_MAX(old.len, bytes.len);
	const size_t size = survives() ? bytes.len
			    : !survives()
				    ? old.len
				    : least + random_below(&seed, (uint32_t)(most - least + 1));

	sfs_buf_add_str(&bytes, sfs_str_skip(old, bytes.len));
	for (size_t at = 0; at < size; at += SECTOR) {
		const struct sfs_str before = sfs_str_head(sfs_str_skip(old, at), SECTOR);

		if (survives())
			continue;
		memset(bytes.data + at, 0, SFS_MIN((size_t)SECTOR, size - at));
		if (before.len)
			memcpy(bytes.data + at, before.data, before.len);
	}
	write_bytes(path, sfs_str_head(sfs_buf_str(&bytes), size));
	sfs_buf_release(&bytes);
}

static const struct inode *named(const struct names *names, const char *text)
{
	SFS_EACH (name, names)
		if (sfs_same(name->text, text))
			return name->inode;
	return NULL;
}

static void write_outcome(const struct inode *inode, const char *path)
{
	if (!inode->is_dir) {
		write_torn(inode, path);
		return;
	}

	struct names now = names_now(inode);
	struct sfs_strings texts = { 0 };

	assert_ok(sfs_make_dirs(scratch(path), false));
	SFS_EACH (name, &now)
		sfs_strings_add(&texts, name->text);
	SFS_EACH (name, &inode->names)
		sfs_strings_add_once(&texts, name->text);
	SFS_EACH (text, &texts) {
		const struct inode *child = named(survives() ? &now : &inode->names, *text);

		if (child)
			write_outcome(child, keep(sfs_path_join(path, *text)));
	}
	sfs_strings_release(&texts);
	names_release(&now);
}

void disk_cut_power(void)
{
	static const unsigned chances[] = { 0, 100, 90, 50, 90, 75 };

	for (unsigned i = 0; i < cuts.tries; i++) {
		survival = chances[i % SFS_COUNT(chances)];
		write_outcome(root, keep(sfs_sprintf("cut-%u", outcomes++)));
	}
}

unsigned disk_outcomes(void)
{
	return outcomes;
}

static int watched_sync(int fd)
{
	struct inode *inode = inode_at(path_of_fd(fd));

	disk_cut_power();
	if (inode->is_dir ? !cuts.ignores_directories
			  : ++file_syncs != cuts.ignored_file_sync && !cuts.ignores_files)
		settle(inode, false);
	return 0;
}

static int watched_ftruncate(int fd, off_t size)
{
	disk_cut_power();
	return sound.ftruncate(fd, size);
}

static int watched_rename(int from_dir, const char *from, int to_dir, const char *to,
			  unsigned flags)
{
	disk_cut_power();
	return sound.renameat2(from_dir, from, to_dir, to, flags);
}

static int watched_unlink(const char *path)
{
	disk_cut_power();
	return sound.unlink(path);
}

void disk_watch(struct power_cuts wanted)
{
	disk_restore();
	SFS_EACH (inode, &inodes) {
		close((*inode)->fd);
		names_release(&(*inode)->names);
		sfs_buf_release(&(*inode)->bytes);
		free(*inode);
	}
	inodes.count = outcomes = file_syncs = 0;
	seed = 1;
	cuts = wanted;
	root = inode_at(scratch(cuts.root));
	settle(root, true);
	sound = sfs_os;
	sfs_os.fsync = sfs_os.fdatasync = watched_sync;
	sfs_os.ftruncate = watched_ftruncate;
	sfs_os.renameat2 = watched_rename;
	sfs_os.unlink = watched_unlink;
}
