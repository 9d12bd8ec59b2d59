#include "core/git/snapshot.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/git/project.h"

struct walk {
	struct sfs_snapshot *out;
	struct sfs_repo *repo;
	const struct sfs_successor *successor;
	struct sfs_ignore successor_rules;
	struct sfs_project project;
	struct sfs_buf path; /* of what is being looked at, from the project's top */
	struct sfs_buf bytes;
	struct stat store, cache;
	dev_t device;
};

struct entry {
	char *name;	     /* a directory's ends with a slash here, which gives git's order */
	git_filemode_t mode; /* 0 if it is left out */
	git_oid oid;
};

struct entries {
	struct entry *items;
	size_t count, capacity;
};

bool sfs_is_project_name(struct sfs_str name)
{
	return name.len && !sfs_str_is(name, ".") && !sfs_str_is(name, "..") &&
	       !sfs_str_is_nocase(name, ".git");
}

static const char *relative(const struct walk *walk)
{
	return sfs_str_skip(sfs_buf_str(&walk->path), strlen(walk->project.prefix)).data;
}

static int omit(struct walk *walk, const char *cause)
{
	SFS_PUSH(&walk->out->omissions,
		 ((struct sfs_omission){ sfs_strdup(relative(walk)), sfs_strdup(cause) }));
	return 0;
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

static int take_file(struct entry *entry, struct walk *walk, int dir, mode_t mode)
{
	if (!S_ISREG(mode) && !S_ISLNK(mode))
		return omit(walk, "not a file, a directory or a symlink");

	const int err = (S_ISLNK(mode) ? read_link : read_file)(&walk->bytes, dir, entry->name);

	if (err)
		return omit(walk, strerror(-err));
	entry->mode = S_ISLNK(mode)    ? GIT_FILEMODE_LINK
		      : mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE
				       : GIT_FILEMODE_BLOB;
	walk->out->files++;
	return sfs_repo_put(&entry->oid, walk->repo, GIT_OBJECT_BLOB, sfs_buf_str(&walk->bytes));
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int take_entries(git_oid *out, struct walk *walk, int dir, bool ignored);

static int take_dir(struct entry *entry, struct walk *walk, int parent, bool ignored)
{
	const size_t files = walk->out->files;
	struct stat st = { 0 };
	const int fd = open_in(parent, entry->name, O_DIRECTORY, &st);
	int err;

	if (fd < 0)
		return omit(walk, strerror(-fd));
	if (is_same_file(&st, &walk->store) || is_same_file(&st, &walk->cache)) {
		err = omit(walk, "it holds sesfs's own files");
	} else if (st.st_dev != walk->device) {
		err = omit(walk, "another filesystem is mounted there");
	} else {
		sfs_buf_putc(&walk->path, '/');
		err = take_entries(&entry->oid, walk, fd, ignored);
	}
	if (walk->out->files > files) {
		char *name = sfs_format("%s/", entry->name);

		free(entry->name);
		*entry = (struct entry){ name, GIT_FILEMODE_TREE, entry->oid };
	}
	close(fd);
	return err;
}

static bool is_wanted_anyway(const struct walk *walk)
{
	const uint64_t key = sfs_key(relative(walk));

	return sfs_map_find(&walk->project.tracked, key) ||
	       (walk->successor && sfs_map_find(&walk->successor->paths, key));
}

static int take_entry(struct entry *entry, struct walk *walk, int dir, bool ignored)
{
	struct stat st;

	if (!sfs_is_project_name(sfs_str(entry->name)))
		return omit(walk, NULL);
	if (fstatat(dir, entry->name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : omit(walk, strerror(errno));
	ignored = ignored ||
		  sfs_is_ignored(&walk->project.rules, walk->path.data, S_ISDIR(st.st_mode)) ||
		  sfs_is_ignored(&walk->successor_rules, walk->path.data, S_ISDIR(st.st_mode));
	if (ignored && !is_wanted_anyway(walk))
		return omit(walk, NULL);
	return S_ISDIR(st.st_mode) ? take_dir(entry, walk, dir, ignored)
				   : take_file(entry, walk, dir, st.st_mode);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

static int list_entries(struct entries *out, int dir)
{
	struct dirent **found;
	const int count = scandirat(dir, ".", &found, NULL, NULL);

	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		if (!sfs_same(found[i]->d_name, ".") && !sfs_same(found[i]->d_name, ".."))
			SFS_PUSH(out, ((struct entry){ .name = sfs_strdup(found[i]->d_name) }));
		free(found[i]);
	}
	free(found);
	SFS_SORT(out, by_name);
	return 0;
}

static int put_tree(git_oid *out, struct walk *walk, struct entries *entries)
{
	struct sfs_buf *tree = &walk->bytes;

	sfs_buf_clear(tree);
	SFS_SORT(entries, by_name);
	SFS_EACH (entry, entries) {
		if (!entry->mode)
			continue;
		sfs_buf_printf(tree, "%o %.*s", (unsigned)entry->mode,
			       (int)strcspn(entry->name, "/"), entry->name);
		sfs_buf_putc(tree, '\0');
		sfs_buf_add(tree, entry->oid.id, GIT_OID_RAWSZ);
	}
	return sfs_repo_put(out, walk->repo, GIT_OBJECT_TREE, sfs_buf_str(tree));
}

/* Like git, this follows no link. */
static void add_successor_rules(struct walk *walk)
{
	char *path = sfs_format("%s.gitignore", relative(walk));
	git_tree_entry *entry = NULL;
	git_blob *blob = NULL;

	if (!git_tree_entry_bypath(&entry, walk->successor->tree, path) &&
	    git_tree_entry_filemode(entry) != GIT_FILEMODE_LINK &&
	    !git_blob_lookup(&blob, walk->repo->git, git_tree_entry_id(entry)))
		sfs_ignore_add(
			&walk->successor_rules,
			(struct sfs_str){ git_blob_rawcontent(blob), git_blob_rawsize(blob) },
			walk->path.len);
	git_blob_free(blob);
	git_tree_entry_free(entry);
	free(path);
}

static int take_entries(git_oid *out, struct walk *walk, int dir, bool ignored)
{
	const size_t base = walk->path.len;
	const size_t outer_rules = walk->project.rules.count;
	const size_t outer_successor_rules = walk->successor_rules.count;
	struct entries entries = { 0 };
	int err = list_entries(&entries, dir);

	/* A directory below that cannot be listed costs only itself. */
	if (err && *relative(walk)) {
		sfs_buf_set_len(&walk->path, base - 1);
		return omit(walk, strerror(-err));
	}
	if (!read_file(&walk->bytes, dir, ".gitignore"))
		sfs_ignore_add(&walk->project.rules, sfs_buf_str(&walk->bytes), base);
	if (walk->successor)
		add_successor_rules(walk);
	SFS_EACH (entry, &entries) {
		sfs_buf_set_len(&walk->path, base);
		sfs_buf_puts(&walk->path, entry->name);
		if (!err)
			err = take_entry(entry, walk, dir, ignored);
	}
	if (!err)
		err = put_tree(out, walk, &entries);
	sfs_ignore_truncate(&walk->project.rules, outer_rules);
	sfs_ignore_truncate(&walk->successor_rules, outer_successor_rules);
	SFS_EACH (entry, &entries)
		free(entry->name);
	free(entries.items);
	return err;
}

static bool lies_in(const char *real_path, const char *dir)
{
	char *real_dir = realpath(dir, NULL);
	const bool is_inside = real_dir && sfs_path_within(real_path, real_dir);

	free(real_dir);
	return is_inside;
}

static int take_top(struct walk *walk, const struct sfs_config *config, const char *dir)
{
	struct stat st = { 0 };

	if (lies_in(dir, config->store) || lies_in(dir, config->cache))
		return sfs_fail(EINVAL, "%s holds sesfs's own files", dir);

	const int fd = open_in(AT_FDCWD, dir, O_DIRECTORY, &st);

	if (fd < 0)
		return sfs_fail(-fd, "%s: %s", dir, strerror(-fd));
	walk->device = st.st_dev;
	stat(config->store, &walk->store);
	stat(config->cache, &walk->cache);
	sfs_project_read(&walk->project, dir);
	sfs_buf_puts(&walk->path, walk->project.prefix);
	sfs_error_clear();

	const int err = take_entries(&walk->out->tree, walk, fd, false);

	close(fd);
	return err ? sfs_fail_within(err, "%s", dir) : 0;
}

int sfs_snapshot_take(struct sfs_snapshot *out, struct sfs_repo *repo,
		      const struct sfs_config *config, const char *dir,
		      const struct sfs_successor *successor)
{
	struct walk walk = { .out = out, .repo = repo, .successor = successor };
	char *real = realpath(dir, NULL);

	if (!real)
		return errno == ENOENT
			       ? sfs_repo_put(&out->tree, repo, GIT_OBJECT_TREE, SFS_STR(""))
			       : sfs_fail_errno("%s", dir);

	const int err = take_top(&walk, config, real);

	sfs_project_release(&walk.project);
	sfs_buf_release(&walk.path);
	sfs_buf_release(&walk.bytes);
	free(real);
	return err;
}

void sfs_snapshot_release(struct sfs_snapshot *snapshot)
{
	SFS_EACH (omission, &snapshot->omissions) {
		free(omission->path);
		free(omission->cause);
	}
	free(snapshot->omissions.items);
	*snapshot = (struct sfs_snapshot){ 0 };
}
