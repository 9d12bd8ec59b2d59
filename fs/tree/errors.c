/* errors.log: the refusals that the store has logged, and the damage that the catalog knows of. */
#include "fs/tree/types.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/os.h"
#include "core/base/path.h"
#include "core/base/utf8.h"

enum {
	LOG_MAX = 256 * 1024,
	FIELD_COLUMNS = 1000
};

static void add_line(struct sfs_buf *out, sfs_time time, const char *path, const char *cause)
{
	sfs_buf_printf(out, "%s  ", sfs_time_seconds(time).text);
	sfs_utf8_add_line(out, sfs_str(path), FIELD_COLUMNS);
	sfs_buf_puts(out, ": ");
	sfs_utf8_add_line(out, sfs_str(cause), FIELD_COLUMNS);
	sfs_buf_putc(out, '\n');
}

/* Gives the path of the copy, which the caller frees, or NULL. */
static char *save_refused(const struct sfs_file *file, struct sfs_str text)
{
	char *path = sfs_sprintf("%s/refused/%s/%s-%.8s-%s", file->tree->config->store,
				 sfs_card_id(file->card), sfs_time_date(sfs_now()).text,
				 sfs_digest(text).text, file->name);

	if (!sfs_file_write(path, text, SFS_WRITE_DURABLE))
		return path;
	free(path);
	return NULL;
}

static bool write_line(const struct sfs_config *config, struct sfs_str line)
{
	char *path = sfs_path_join(config->store, "errors.log");
	char *older = sfs_sprintf("%s.old", path);
	struct stat st;

	if (!stat(path, &st) && st.st_size > LOG_MAX)
		sfs_os.renameat2(AT_FDCWD, path, AT_FDCWD, older, 0);

	const int fd = sfs_make_parent(path, true)
			       ? -1
			       : sfs_os.open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
	const bool written = fd >= 0 && write(fd, line.data, line.len) == (ssize_t)line.len;

	sfs_close(fd);
	free(older);
	free(path);
	return written;
}

int sfs_refuse(int err, const struct sfs_file *file, const char *name, struct sfs_str text)
{
	struct sfs_tree *tree = file->tree;
	char *cause = sfs_strdup(sfs_error_text(err));
	char *dir = sfs_file_path(file);
	char *path = !name ? sfs_strdup(dir) : *dir ? sfs_path_join(dir, name) : sfs_strdup(name);
	char *copy = text.len && file->card ? save_refused(file, text) : NULL;
	char *sentence =
		copy ? sfs_sprintf("%s; your text is kept in %s", cause, copy)
		     : sfs_sprintf("%s%s", cause, text.len ? "; your text could not be kept" : "");
	struct sfs_buf line = { 0 };

	add_line(&line, sfs_now(), path, sentence);
	if (tree->config->read_only || !write_line(tree->config, sfs_buf_str(&line))) {
		pthread_mutex_lock(&tree->lock);
		if (tree->unsaved_errors.len > LOG_MAX)
			sfs_buf_clear(&tree->unsaved_errors);
		sfs_buf_add_str(&tree->unsaved_errors, sfs_buf_str(&line));
		pthread_mutex_unlock(&tree->lock);
	}
	sfs_error_set(-err, "%s", sentence);
	sfs_buf_release(&line);
	free(sentence);
	free(copy);
	free(path);
	free(dir);
	free(cause);
	return err;
}

void sfs_tree_log_error(void *tree, const char *subject, int err)
{
	sfs_refuse(err, sfs_tree_root(tree), subject, SFS_STR(""));
}

struct damage {
	struct sfs_strings lines;
	struct sfs_map listed; /* sessions that share a file each find its damage */
};

static void add_problem(void *context, const struct sfs_problem *problem)
{
	struct damage *damage = context;
	struct sfs_buf line = { 0 };
	struct sfs_str cause = sfs_str(problem->cause);
	char *place = problem->line ? sfs_sprintf("%s: line %" PRIu64, problem->path, problem->line)
				    : sfs_strdup(problem->path);

	if (sfs_str_take(&cause, problem->path))
		sfs_str_take(&cause, ": ");
	if (sfs_map_mark(&damage->listed, sfs_hash(sfs_key(place), cause))) {
		add_line(&line, problem->time, place, cause.data);
		sfs_strings_adopt(&damage->lines, sfs_buf_detach(&line));
	}
	free(place);
}

static int compose_errors(struct sfs_buf *out, struct sfs_basis *basis)
{
	struct sfs_tree *tree = basis->file->tree;
	char *path = sfs_path_join(tree->config->store, "errors.log");
	const struct sfs_mask *mask = sfs_catalog_mask(tree->catalog);
	struct damage damage = { 0 };
	struct stat st;

	sfs_catalog_problems(tree->catalog, add_problem, &damage);
	sfs_strings_sort(&damage.lines);
	SFS_EACH (line, &damage.lines)
		sfs_buf_puts(out, *line);
	/* Other mounts' refusals have the plain names of sessions, which no rule would know. */
	if (!mask && !sfs_file_read(out, path, (size_t)LOG_MAX * 2) && !stat(path, &st))
		basis->mtime = sfs_time_from_timespec(st.st_mtim);
	pthread_mutex_lock(&tree->lock);
	sfs_buf_add_str(out, sfs_buf_str(&tree->unsaved_errors));
	pthread_mutex_unlock(&tree->lock);
	if (mask)
		sfs_mask_text(out, mask, NULL);
	sfs_strings_release(&damage.lines);
	sfs_map_release(&damage.listed);
	free(path);
	return 0;
}

const struct sfs_file_type sfs_errors_type = { "errors.log", S_IFREG, .compose = compose_errors };
