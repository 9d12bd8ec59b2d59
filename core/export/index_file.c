#include "core/export/index_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/mounts.h"
#include "core/base/os.h"
#include "core/base/path.h"
#include "core/base/utf8.h"

static int splice_row(struct sfs_buf *out, struct sfs_str old, const char *brackets,
		      struct sfs_str row)
{
	json_object *parsed;

	sfs_str_take(&old, SFS_UTF8_BOM);
	old = sfs_str_trim(old);
	if (!old.len || sfs_str_is(old, "null"))
		old = sfs_str(brackets);

	const int err = sfs_json_parse_file(&parsed, old);

	json_object_put(parsed);
	if (err)
		return err;
	if (!sfs_str_take_end(&old, brackets + 1))
		return sfs_fail(EINVAL, "it is not this agent's list of sessions");
	old = sfs_str_trim_end(old);
	sfs_buf_add_str(out, old);
	sfs_buf_printf(out, "%s\n  %.*s\n%c", old.len > 1 ? "," : "", SFS_STR_ARG(row),
		       brackets[1]);
	return 0;
}

/* The file is the agent's, so a symlink to it stays one, and its mode stays as it is. */
static int replace(const char *path, struct sfs_str text)
{
	char *real = sfs_path_resolve(path);
	struct stat st;
	const bool existed = !stat(real, &st);
	const int err = sfs_file_write(real, text, SFS_WRITE_DURABLE);

	if (!err && existed) /* the row is in, even where modes cannot be set */
		chmod(real, st.st_mode & ACCESSPERMS);
	free(real);
	return err;
}

static int rewrite(const char *path, const char *brackets, struct sfs_str row)
{
	struct sfs_buf old = { 0 };
	struct sfs_buf new = { 0 };
	int err = sfs_file_read(&old, path, SFS_RECORD_MAX);

	if (!err || err == -ENOENT) {
		err = splice_row(&new, sfs_buf_str(&old), brackets, row);
		err = err ? sfs_fail_within(err, "%s", path) : replace(path, sfs_buf_str(&new));
	}
	sfs_buf_release(&old);
	sfs_buf_release(&new);
	return err;
}

int sfs_index_file_add(const char *path, const char *brackets, struct sfs_str row)
{
	char *dir = sfs_path_parent(path);

	/* The agents take no lock, so this only stops two exports dropping each other's row. */
	const int lock = sfs_os.open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
	const int err = lock < 0 || flock(lock, LOCK_EX) < 0 ? sfs_fail_errno("cannot lock %s", dir)
							     : rewrite(path, brackets, row);

	sfs_close(lock);
	free(dir);
	return err;
}

int sfs_export_write_listed(struct sfs_export *export, char *path, const char *index,
			    const char *brackets)
{
	char *index_path = sfs_path_join(export->root, index);
	int err = sfs_export_write(export, path);

	if (!err && (err = sfs_index_file_add(index_path, brackets, sfs_buf_str(&export->details))))
		sfs_os.unlink(export->path);
	free(index_path);
	return err;
}
