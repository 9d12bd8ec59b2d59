#include "core/git/remotes.h"

#include <fcntl.h>
#include <sys/file.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/lock.h"
#include "core/base/os.h"
#include "core/base/pack.h"
#include "core/base/path.h"
#include "core/base/utf8.h"

#define WATERMARKS_SEED sfs_key("marks, version 1")

static char *path_in(const struct sfs_config *config, const char *name)
{
	return sfs_sprintf("%s/sync/%s", config->store, name);
}

static char *path_for(const struct sfs_config *config, const char *remote, const char *ending)
{
	return sfs_sprintf("%s/sync/%s%s", config->store, sfs_hex(sfs_key(remote), 16).text,
			   ending);
}

static void list_paths(struct sfs_strings *out, const struct sfs_config *config,
		       const char *pattern)
{
	char *dir = sfs_sprintf("%s/sync", config->store);

	sfs_list_matching(out, dir, pattern);
	free(dir);
}

struct sfs_watermark sfs_watermarks_get(const struct sfs_map *watermarks, const char *id)
{
	const struct sfs_watermark *watermark = sfs_map_get(watermarks, sfs_key(id));

	return watermark ? *watermark : (struct sfs_watermark){ 0 };
}

static void put_watermark(struct sfs_map *watermarks, uint64_t key, struct sfs_watermark watermark)
{
	struct sfs_watermark *copy = sfs_alloc(sizeof(watermark));

	*copy = watermark;
	sfs_map_put_owned(watermarks, key, copy);
}

void sfs_watermarks_set(struct sfs_map *watermarks, const char *id, struct sfs_watermark watermark)
{
	put_watermark(watermarks, sfs_key(id), watermark);
}

/* Gives what follows the checksum, or nothing if the file is missing or damaged. */
static struct sfs_unpacker read_watermarks(struct sfs_buf *bytes, const char *path)
{
	sfs_file_read(bytes, path, SFS_RECORD_MAX);

	struct sfs_unpacker in = { sfs_buf_str(bytes) };
	const uint64_t sum = sfs_unpack_number(&in);

	return sum == sfs_hash(WATERMARKS_SEED, in.rest) ? in
							 : (struct sfs_unpacker){ .failed = true };
}

void sfs_watermarks_load(struct sfs_map *out, const struct sfs_config *config, const char *remote)
{
	char *path = path_for(config, remote, ".marks");
	struct sfs_buf bytes = { 0 };
	struct sfs_unpacker in = read_watermarks(&bytes, path);

	sfs_unpack_str(&in);
	while (in.rest.len) {
		const uint64_t key = sfs_unpack_number(&in);
		struct sfs_watermark watermark = { 0 };

		sfs_unpack_object(&in, &watermark.tree, sizeof(watermark.tree));
		watermark.stamp = sfs_unpack_number(&in);
		watermark.end = sfs_unpack_number(&in);
		watermark.anchor = sfs_unpack_number(&in);
		put_watermark(out, key, watermark);
	}
	sfs_buf_release(&bytes);
	free(path);
}

int sfs_watermarks_save(const struct sfs_map *watermarks, const struct sfs_config *config,
			const char *remote, const char *shown)
{
	char *path = path_for(config, remote, ".marks");
	struct sfs_buf body = { 0 };
	struct sfs_buf bytes = { 0 };

	sfs_pack_str(&body, sfs_str(shown));
	SFS_MAP_EACH (slot, watermarks) {
		const struct sfs_watermark *watermark = slot->pointer;

		sfs_pack_number(&body, slot->key);
		sfs_pack_object(&body, &watermark->tree, sizeof(watermark->tree));
		sfs_pack_number(&body, watermark->stamp);
		sfs_pack_number(&body, watermark->end);
		sfs_pack_number(&body, watermark->anchor);
	}
	sfs_pack_number(&bytes, sfs_hash(WATERMARKS_SEED, sfs_buf_str(&body)));
	sfs_buf_add_str(&bytes, sfs_buf_str(&body));

	const int err = sfs_file_write(path, sfs_buf_str(&bytes), SFS_WRITE_DURABLE);

	sfs_buf_release(&bytes);
	sfs_buf_release(&body);
	free(path);
	return err;
}

bool sfs_sync_is_known(const struct sfs_config *config, const char *remote)
{
	char *path = path_for(config, remote, ".marks");
	const bool known = sfs_is_file(path);

	free(path);
	return known;
}

void sfs_sync_remotes(struct sfs_strings *out, const struct sfs_config *config)
{
	struct sfs_strings paths = { 0 };

	list_paths(&paths, config, "*.marks");
	SFS_EACH (path, &paths) {
		struct sfs_buf bytes = { 0 };
		struct sfs_unpacker in = read_watermarks(&bytes, *path);

		if (!in.failed)
			sfs_strings_add_once(out, sfs_unpack_str(&in).data);
		sfs_buf_release(&bytes);
	}
	sfs_strings_release(&paths);
}

int sfs_sync_address(char **out, const struct sfs_config *config, const char *given)
{
	char *path = path_in(config, "remote");
	struct sfs_buf last = { 0 };
	int err = given ? 0 : sfs_file_read(&last, path, SFS_MIB);

	sfs_buf_set_len(&last, strcspn(sfs_buf_str(&last).data, "\r\n"));

	struct sfs_str address = sfs_str(given ? given : last.data);

	sfs_str_take(&address, SFS_UTF8_BOM);
	*out = NULL;
	if (err == -ENOENT || (!err && !address.len))
		err = sfs_fail(
			ENOENT,
			"there is no remote yet; name one, as in `sesfs sync host:sessions.git`");
	else if (!err && strpbrk(address.data, "\r\n"))
		err = sfs_fail(EINVAL, "a remote's address cannot hold a line break");
	/* As in git, a colon before the first slash makes it a URL or HOST:PATH. */
	else if (!err && (sfs_str_take(&address, "file://") ||
			  address.data[strcspn(address.data, ":/")] != ':'))
		*out = sfs_path_absolute(address.data);
	else if (!err && address.data[0] == '-')
		err = sfs_fail(EINVAL, "a host's name cannot start with a dash");
	else if (!err)
		*out = sfs_strdup(address.data);
	sfs_buf_release(&last);
	free(path);
	return err;
}

int sfs_sync_remember(const struct sfs_config *config, const char *remote)
{
	char *path = path_in(config, "remote");
	char *line = sfs_sprintf("%s\n", remote);
	struct sfs_buf last = { 0 };
	const bool same = !sfs_file_read(&last, path, SFS_MIB) && sfs_same(last.data, line);
	const int err = same ? 0 : sfs_file_write(path, sfs_str(line), SFS_WRITE_DURABLE);

	sfs_buf_release(&last);
	free(line);
	free(path);
	return err;
}

int sfs_sync_lock(const struct sfs_config *config)
{
	char *path = path_in(config, "lock");
	int err = sfs_make_parent(path, true);
	const int fd = err ? -1 : sfs_os.open(path, O_RDWR | O_CREAT, 0600);

	if (!err && (fd < 0 || sfs_lock(fd, LOCK_EX, "a running `sesfs sync` to end") < 0))
		err = sfs_fail_errno("cannot lock %s", path);
	if (err)
		sfs_close(fd);
	free(path);
	return err ? err : fd;
}

char *sfs_mirror_path(const struct sfs_config *config, const char *remote)
{
	return path_for(config, remote, ".git");
}

int sfs_remove_mirrors(const struct sfs_config *config, const char *but)
{
	char *aside = path_in(config, "removed");
	struct sfs_strings paths = { 0 };
	int err = sfs_remove_tree(aside);

	/* Each is moved aside first, so that half of one is never taken for a repository. */
	list_paths(&paths, config, "*.git");
	SFS_EACH (path, &paths) {
		if (err || sfs_same(*path, but))
			continue;
		err = sfs_os.renameat2(AT_FDCWD, *path, AT_FDCWD, aside, 0) < 0
			      ? sfs_fail_errno("cannot remove %s", *path)
			      : sfs_remove_tree(aside);
	}
	sfs_strings_release(&paths);
	free(aside);
	return err;
}

int sfs_sync_drop_mirrors(const struct sfs_config *config)
{
	char *dir = path_in(config, "");
	const bool has_synced = sfs_is_dir(dir);

	free(dir);
	if (!has_synced)
		return 0;

	const int lock = sfs_sync_lock(config);
	const int err = lock < 0 ? lock : sfs_remove_mirrors(config, NULL);

	sfs_close(lock);
	return err;
}
