/*
 * Every directory is opened from the one above it, following no link, and a file is replaced by
 * renaming, so neither a symlink nor a hard link leads a write elsewhere. These are the project's
 * files and not the store's, so the umask decides the mode of a new one, unless a way back has it.
 */
#include "core/git/restore.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/path.h"

static int open_dir(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Gives a descriptor of the directory that holds `path`. */
static int open_parent(int top, const char *path, bool make)
{
	struct sfs_str rest = { path, (size_t)(sfs_path_name(path) - path) };
	int dir = open_dir(top, ".");
	int err = dir < 0 ? sfs_fail_errno("cannot open its directory") : 0;

	for (struct sfs_str part; !err && sfs_str_split(&rest, '/', &part);) {
		char *name = sfs_strndup(part.data, part.len);
		const bool is_there = !make || !mkdirat(dir, name, 0777) || errno == EEXIST;
		const int below = is_there ? open_dir(dir, name) : -1;

		if (below < 0)
			err = sfs_fail_errno("cannot enter %s", name);
		close(dir);
		dir = below;
		free(name);
	}
	return err ? err : dir;
}

static int unlink_path(int top, const char *path, int flags)
{
	const int dir = open_parent(top, path, false);
	int err = SFS_MIN(dir, 0);

	if (!err && unlinkat(dir, sfs_path_name(path), flags) < 0)
		err = sfs_fail_errno("cannot remove it");
	sfs_close(dir);
	return err == -ENOENT ? 0 : err;
}

/* Removes the directory `name` if there are only directories in it. */
static void remove_hollow_dir(int parent, const char *name)
{
	const int fd = open_dir(parent, name);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (!dir) {
		sfs_close(fd);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (sfs_is_project_name(sfs_str(entry->d_name)))
			remove_hollow_dir(fd, entry->d_name);
	closedir(dir);
	unlinkat(parent, name, AT_REMOVEDIR);
}

static void remove_emptied_dirs(int top, const char *removed, const struct sfs_map *spared)
{
	char *path = sfs_strdup(removed);

	for (char *slash; (slash = strrchr(path, '/'));) {
		*slash = '\0';
		if (sfs_map_find(spared, sfs_key(path)) || unlink_path(top, path, AT_REMOVEDIR))
			break;
	}
	free(path);
}

/* A file inherits the permissions of the one it replaces, but for whether it can be run. */
static mode_t inherited_mode(mode_t old, bool executable)
{
	const mode_t mode = old & 0777;

	if (executable == !!(mode & S_IXUSR))
		return mode;
	return executable ? mode | S_IXUSR | (mode & 0044) >> 2 : mode & 0666;
}

static int write_file(int dir, const char *temporary, const struct sfs_restore_step *step,
		      struct sfs_str bytes)
{
	const bool executable = step->mode == GIT_FILEMODE_BLOB_EXECUTABLE;
	struct stat old;
	const bool replaces = !fstatat(dir, sfs_path_name(step->path), &old, AT_SYMLINK_NOFOLLOW) &&
			      S_ISREG(old.st_mode);
	const mode_t mode = step->note	 ? step->note->permissions
			    : replaces	 ? inherited_mode(old.st_mode, executable)
			    : executable ? 0777
					 : 0666;
	const int fd = openat(dir, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return sfs_fail_errno("cannot create it");

	int err = sfs_write_at(fd, 0, bytes);

	/* A user who may not give the file away, or whose namespace lacks its owner, owns it. */
	if (!err && replaces && fchown(fd, old.st_uid, old.st_gid) < 0 && errno != EPERM &&
	    errno != EINVAL)
		err = sfs_fail_errno("cannot set its owner");
	if (!err && (replaces || step->note) && fchmod(fd, mode) < 0)
		err = sfs_fail_errno("cannot set its mode");
	if (close(fd) < 0 && !err)
		err = sfs_fail_errno("cannot write it");
	return err;
}

static int place(int dir, const struct sfs_restore_step *step, const git_blob *blob)
{
	const struct sfs_str bytes = { git_blob_rawcontent(blob), git_blob_rawsize(blob) };
	const char *name = sfs_path_name(step->path);
	char *temporary = sfs_sprintf(".sesfs-%s.tmp", sfs_hex(sfs_random(), 12).text);
	int err;

	if (step->mode == GIT_FILEMODE_LINK) {
		char *target = sfs_strndup(bytes.data, bytes.len);

		err = symlinkat(target, dir, temporary) < 0 ? sfs_fail_errno("cannot link it") : 0;
		free(target);
	} else {
		err = write_file(dir, temporary, step, bytes);
	}
	if (!err && step->action == SFS_RESTORE_ADD)
		remove_hollow_dir(dir, name);
	if (!err && renameat(dir, temporary, dir, name) < 0)
		err = sfs_fail_errno("cannot put it in place");
	if (err)
		unlinkat(dir, temporary, 0);
	free(temporary);
	return err;
}

static int write_path(int top, const struct sfs_restore_step *step, const struct sfs_repo *repo)
{
	const int dir = open_parent(top, step->path, true);
	git_blob *blob = NULL;
	int err = SFS_MIN(dir, 0);

	if (!err)
		err = sfs_git_check(git_blob_lookup(&blob, repo->git, &step->blob), repo->path);
	if (!err)
		err = place(dir, step, blob);
	git_blob_free(blob);
	sfs_close(dir);
	return err;
}

/* Makes the directory of a note if need be, and gives it the note's permissions and `extra`. */
static int put_dir(int top, const struct sfs_note *note, mode_t extra)
{
	const mode_t mode = note->permissions | extra;
	char *inside = sfs_sprintf("%s/", note->path);
	const int dir = open_parent(top, inside, true);
	int err = SFS_MIN(dir, 0);

	/* EPERM: it is another user's, so the restore that is being undone left its mode too. */
	if (!err && fchmod(dir, mode) < 0 && errno != EPERM)
		err = sfs_fail_errno("cannot set its mode");
	sfs_close(dir);
	free(inside);
	return err;
}

static int put_dirs(int top, const struct sfs_restore *restore, mode_t extra)
{
	SFS_EACH (note, &restore->dirs) {
		const int err = put_dir(top, *note, extra);

		if (err)
			return sfs_fail_within(err, "%s/%s", restore->site->dir, (*note)->path);
	}
	return 0;
}

static int change_files(int top, const struct sfs_restore *restore, bool removing)
{
	SFS_EACH (step, &restore->steps) {
		if ((step->action == SFS_RESTORE_REMOVE) != removing)
			continue;

		const int err = removing ? unlink_path(top, step->path, 0)
					 : write_path(top, step, restore->repo);

		if (err)
			return sfs_fail_within(err, "%s/%s", restore->site->dir, step->path);
	}
	return 0;
}

/*
 * A private directory is private before its files are back. Emptied directories go last, so that
 * one which is filled again stays the same directory.
 */
static int take_steps(int top, const struct sfs_restore *restore)
{
	struct sfs_map spared = { 0 };
	int err = change_files(top, restore, true);

	if (!err)
		err = put_dirs(top, restore, S_IRWXU);
	if (!err)
		err = change_files(top, restore, false);
	SFS_EACH (note, &restore->dirs)
		sfs_map_mark(&spared, sfs_key((*note)->path));
	SFS_EACH (step, &restore->steps)
		if (!err && step->action == SFS_RESTORE_REMOVE)
			remove_emptied_dirs(top, step->path, &spared);
	sfs_map_release(&spared);
	return err ? err : put_dirs(top, restore, 0);
}

static int save_present(git_oid *out, const struct sfs_restore *restore)
{
	struct sfs_notes notes = { 0 };
	struct sfs_site tip;
	git_oid commit;
	int err = sfs_site_find(&tip, restore->site->card, SFS_HEAD);

	sfs_restore_note_way_back(&notes, restore);
	if (!err)
		err = sfs_checkpoint_save(&commit, restore->repo, &tip, &restore->present.tree,
					  &notes);
	if (!err)
		*out = commit;
	sfs_notes_release(&notes);
	sfs_site_release(&tip);
	return err;
}

int sfs_restore_apply(git_oid *saved, const struct sfs_restore *restore)
{
	const char *dir = restore->site->dir;

	*saved = (git_oid){ 0 };
	if (mkdir(dir, 0777) < 0 && errno != EEXIST)
		return sfs_fail_errno("cannot make %s", dir);

	const int top = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int err = top < 0 ? sfs_fail_errno("%s", dir) : save_present(saved, restore);

	if (!err)
		err = take_steps(top, restore);
	sfs_close(top);
	return err;
}
