#include "core/git/capture.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/git/entries.h"
#include "core/git/worktree.h"

/* A repository that the walk is in, or the top of a directory that is in none. */
struct scope {
	struct sfs_worktree worktree;
	struct sfs_ignore successor_rules;
	struct scope *outer;
};

struct walk {
	struct sfs_capture *out;
	struct sfs_repo *repo;
	const struct sfs_capture_job *job;
	struct scope *scope;
	struct sfs_buf path; /* of what is being looked at, from the outermost worktree's top */
	size_t prefix_len;   /* bytes of it that lead to the directory */
	struct sfs_buf bytes;
	dev_t device;
};

bool sfs_is_project_name(struct sfs_str name)
{
	return name.len && !sfs_str_is(name, ".") && !sfs_str_is(name, "..") &&
	       !sfs_str_is_nocase(name, ".git");
}

static const char *relative(const struct walk *walk)
{
	return sfs_str_skip(sfs_buf_str(&walk->path), walk->prefix_len).data;
}

static int omit(struct walk *walk, const char *cause)
{
	SFS_PUSH(&walk->out->omissions,
		 ((struct sfs_omission){ sfs_strdup(relative(walk)), sfs_strdup(cause) }));
	return 0;
}

static void note_mode(struct walk *walk, mode_t mode)
{
	sfs_map_insert(&walk->out->modes, sfs_key(relative(walk)))->number = mode;
}

static bool precedes(const struct walk *walk, enum sfs_checkpoint_kind kind)
{
	return walk->job->successor && walk->job->successor->kind == kind;
}

static int open_in(int dir, const char *name, int flags, struct stat *st)
{
	const int fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | flags);
	const int code = fd < 0 || fstat(fd, st) < 0 ? errno : 0;

	if (code)
		sfs_close(fd);
	return code ? -code : fd;
}

static int read_file(struct sfs_buf *out, int dir, const char *name)
{
	struct stat st = { 0 };
	const int fd = open_in(dir, name, 0, &st);
	int err = fd < 0 ? fd : 0;

	sfs_buf_clear(out);
	if (!err && (uint64_t)st.st_size > SFS_RECORD_MAX)
		err = -EFBIG;
	if (!err)
		err = sfs_read_some(out, fd, 0, (size_t)st.st_size);
	sfs_close(fd);
	return err;
}

static int read_link(struct sfs_buf *out, int dir, const char *name)
{
	sfs_buf_clear(out);

	const ssize_t len = readlinkat(dir, name, sfs_buf_reserve(out, PATH_MAX), PATH_MAX);

	if (len < 0)
		return -errno;
	sfs_buf_set_len(out, (size_t)len);
	return 0;
}

static int take_file(struct sfs_git_entry *entry, struct walk *walk, int dir, mode_t mode)
{
	if (!S_ISREG(mode) && !S_ISLNK(mode))
		return omit(walk, "not a file, a directory or a symlink");

	const int err = (S_ISLNK(mode) ? read_link : read_file)(&walk->bytes, dir, entry->path);

	if (err)
		return omit(walk, strerror(-err));
	entry->mode = S_ISLNK(mode)    ? GIT_FILEMODE_LINK
		      : mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE
				       : GIT_FILEMODE_BLOB;
	walk->out->files++;
	note_mode(walk, mode);
	return sfs_repo_put(&entry->oid, walk->repo, GIT_OBJECT_BLOB, sfs_buf_str(&walk->bytes));
}

static int take_entries(git_oid *out, struct walk *walk, int dir, bool ignored);

static void release_scope(struct scope *scope)
{
	sfs_worktree_release(&scope->worktree);
	sfs_ignore_truncate(&scope->successor_rules, 0);
}

/* Only a repository's own rules count within it, and no rule ignores a submodule. */
static int take_repository(git_oid *out, struct walk *walk, int dir, bool ignored)
{
	const bool is_submodule =
		sfs_map_find(&walk->scope->worktree.tracked, sfs_key(walk->path.data));
	struct scope scope = { .outer = walk->scope };
	char *top = sfs_path_join(walk->job->dir, relative(walk));
	char *prefix = sfs_sprintf("%s/", walk->path.data);
	int err = sfs_worktree_read(&scope.worktree, top, prefix);

	if (err && !precedes(walk, SFS_CHECKPOINT_WAY_BACK)) {
		err = omit(walk, sfs_error_text(err));
	} else {
		if (scope.worktree.has_repository)
			walk->scope = &scope;
		err = take_entries(out, walk, dir, err || (ignored && !is_submodule));
		walk->scope = scope.outer;
	}
	release_scope(&scope);
	free(prefix);
	free(top);
	return err;
}

static bool is_sync_remote(const struct walk *walk)
{
	char *path = sfs_path_join(walk->job->dir, relative(walk));
	const bool is_remote = sfs_is_sync_remote(path);

	free(path);
	return is_remote;
}

static int take_dir(struct sfs_git_entry *entry, struct walk *walk, int parent, bool ignored)
{
	struct stat st = { 0 };
	const int fd = open_in(parent, entry->path, O_DIRECTORY, &st);
	int err;

	if (fd < 0)
		return omit(walk, strerror(-fd));

	const struct sfs_place *place = sfs_reserved_inode(walk->job->reserved, &st);

	if (place) {
		err = omit(walk, place->cause);
	} else if (st.st_dev != walk->device) {
		err = omit(walk, "another filesystem is mounted there");
	} else if (is_sync_remote(walk)) {
		sfs_strings_add(&walk->out->remotes, relative(walk));
		err = omit(walk, SFS_REMOTE_CAUSE);
	} else {
		sfs_strings_add(&walk->out->dirs, relative(walk));
		note_mode(walk, st.st_mode);
		err = (sfs_holds_repository(fd) ? take_repository : take_entries)(&entry->oid, walk,
										  fd, ignored);
	}
	close(fd);
	return err;
}

static bool is_tracked(const struct walk *walk)
{
	const uint64_t key = sfs_key(walk->path.data);

	for (const struct scope *scope = walk->scope; scope; scope = scope->outer)
		if (sfs_map_find(&scope->worktree.tracked, key) ||
		    sfs_map_find(&scope->worktree.tracked_dirs, key))
			return true;
	return false;
}

/*
 * An unnoted checkpoint may lack whatever its .gitignore files match, be it tracked or in another
 * repository. That is no sign that the file was absent, so it must not be removed.
 */
static bool successor_may_have_missed(const struct walk *walk, bool is_dir)
{
	if (!precedes(walk, SFS_CHECKPOINT_UNNOTED))
		return false;

	char *path = sfs_strdup(walk->path.data);
	bool missed = false;

	for (char *slash = path; !missed && slash; is_dir = true) {
		for (const struct scope *scope = walk->scope; scope; scope = scope->outer)
			missed |= sfs_is_ignored(&scope->successor_rules, path, is_dir);
		slash = strrchr(path + walk->prefix_len, '/');
		if (slash)
			*slash = '\0';
	}
	free(path);
	return missed;
}

static int take_entry(struct sfs_git_entry *entry, struct walk *walk, int dir, bool ignored)
{
	const struct sfs_capture_job *job = walk->job;
	const struct sfs_successor *successor = job->successor;
	const struct sfs_str path = sfs_str(relative(walk));
	const struct sfs_place *place = sfs_reserved_at(job->reserved, job->dir, path);
	struct stat st;

	if (!sfs_is_project_name(sfs_str(entry->path)))
		return omit(walk, NULL);
	if (place)
		return omit(walk, place->cause);
	if (successor && sfs_map_find(&successor->left, sfs_hash(0, path)))
		return omit(walk, NULL);
	if (fstatat(dir, entry->path, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : omit(walk, strerror(errno));

	const bool is_dir = S_ISDIR(st.st_mode);
	const bool is_wanted = successor && sfs_map_find(&successor->wanted, sfs_hash(0, path));

	ignored = ignored ||
		  sfs_is_ignored(&walk->scope->worktree.rules, walk->path.data, is_dir) ||
		  sfs_is_ignored(&walk->scope->successor_rules, walk->path.data, is_dir);
	if (!is_wanted &&
	    ((ignored && !is_tracked(walk)) || successor_may_have_missed(walk, is_dir)))
		return omit(walk, NULL);
	if (path.len >= PATH_MAX)
		return omit(walk, strerror(ENAMETOOLONG));
	return is_dir ? take_dir(entry, walk, dir, ignored)
		      : take_file(entry, walk, dir, st.st_mode);
}

/* Each has a zero id, which leaves it out of the tree, until it is taken. */
static int list_entries(struct sfs_git_entries *out, int dir)
{
	struct dirent **found;
	const int count = scandirat(dir, ".", &found, NULL, NULL);

	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		if (!sfs_same(found[i]->d_name, ".") && !sfs_same(found[i]->d_name, ".."))
			sfs_git_entries_add(out, found[i]->d_name, &sfs_no_oid, GIT_FILEMODE_TREE);
		free(found[i]);
	}
	free(found);
	sfs_git_entries_sort(out);
	return 0;
}

/* Like git, this follows no link. */
static void add_successor_rules(struct walk *walk)
{
	const git_tree *tree = walk->job->successor->tree;
	struct sfs_buf *bytes = &walk->bytes;

	sfs_buf_clear(bytes);
	if (sfs_git_tree_file(bytes, tree, relative(walk), ".gitignore") != GIT_FILEMODE_LINK)
		sfs_ignore_add(&walk->scope->successor_rules, sfs_buf_str(bytes), walk->path.len);
}

static int take_entries(git_oid *out, struct walk *walk, int dir, bool ignored)
{
	struct scope *scope = walk->scope;
	const size_t outer_rules = scope->worktree.rules.count;
	const size_t outer_successor_rules = scope->successor_rules.count;
	struct sfs_git_entries entries = { 0 };
	int err = list_entries(&entries, dir);

	if (*relative(walk)) {
		/* A directory below that cannot be listed costs only itself. */
		if (err)
			return omit(walk, strerror(-err));
		sfs_buf_putc(&walk->path, '/');
	}

	const size_t base = walk->path.len;

	if (!read_file(&walk->bytes, dir, ".gitignore"))
		sfs_ignore_add(&scope->worktree.rules, sfs_buf_str(&walk->bytes), base);
	if (walk->job->successor)
		add_successor_rules(walk);
	SFS_EACH (entry, &entries) {
		sfs_buf_set_len(&walk->path, base);
		sfs_buf_puts(&walk->path, entry->path);
		if (!err)
			err = take_entry(entry, walk, dir, ignored);
	}
	if (!err)
		err = sfs_git_entries_write(out, walk->repo, &entries);
	sfs_ignore_truncate(&scope->worktree.rules, outer_rules);
	sfs_ignore_truncate(&scope->successor_rules, outer_successor_rules);
	sfs_git_entries_release(&entries);
	return err;
}

/*
 * A restore can itself make git fail, by changing the user's settings. Its way back names all that
 * has to be undone, and so goes on with everything else ignored.
 */
static int take_top(struct walk *walk, int dir)
{
	const int err = sfs_worktree_find(&walk->scope->worktree, &walk->path, walk->job->dir);

	if (err && !precedes(walk, SFS_CHECKPOINT_WAY_BACK))
		return err;
	walk->prefix_len = walk->path.len;
	walk->out->warning = sfs_strdup(walk->scope->worktree.warning);
	sfs_error_clear();

	const int walked = take_entries(&walk->out->tree, walk, dir, err != 0);

	return walked ? sfs_fail_within(walked, "%s", walk->job->dir) : 0;
}

int sfs_capture_take(struct sfs_capture *out, struct sfs_repo *repo,
		     const struct sfs_capture_job *job)
{
	struct stat st = { 0 };
	int err = sfs_reserved_check_dir(job->reserved, job->dir);

	if (err)
		return err;

	const int dir = open_in(AT_FDCWD, job->dir, O_DIRECTORY, &st);

	if (dir < 0 && dir != -ENOENT)
		return sfs_fail(-dir, "%s: %s", job->dir, strerror(-dir));

	struct scope scope = { 0 };
	struct walk walk = { out, repo, job, &scope, .device = st.st_dev };

	err = dir < 0 ? 0 : take_top(&walk, dir);
	if (!err && !out->files)
		err = sfs_repo_put(&out->tree, repo, GIT_OBJECT_TREE, SFS_STR(""));
	sfs_close(dir);
	release_scope(&scope);
	sfs_buf_release(&walk.path);
	sfs_buf_release(&walk.bytes);
	return err;
}

void sfs_capture_release(struct sfs_capture *capture)
{
	SFS_EACH (omission, &capture->omissions) {
		free(omission->path);
		free(omission->cause);
	}
	free(capture->omissions.items);
	free(capture->warning);
	sfs_strings_release(&capture->remotes);
	sfs_strings_release(&capture->dirs);
	sfs_map_release(&capture->modes);
	*capture = (struct sfs_capture){ 0 };
}
