/* What a restore will do. The checkpoint may have come from elsewhere, so its names are checked. */
#include "core/git/restore.h"

#include <limits.h>

#include "core/base/mounts.h"
#include "core/git/worktree.h"

static bool is_safe_path(const char *path)
{
	struct sfs_str rest = sfs_str(path);

	if (!rest.len || rest.len >= PATH_MAX || sfs_str_ends(rest, "/"))
		return false;
	for (struct sfs_str name; sfs_str_split(&rest, '/', &name);)
		if (!sfs_is_project_name(name) || name.len > NAME_MAX)
			return false;
	return true;
}

static int want_path(struct sfs_map *wanted, const char *path, bool is_fit)
{
	if (!is_fit || !is_safe_path(path))
		return sfs_fail(EINVAL, "the checkpoint holds \"%s\", which sesfs never saves",
				path);
	sfs_map_mark(wanted, sfs_key(path));
	sfs_mark_parents(wanted, path);
	return 0;
}

static int want_entry(const char *dir, const git_tree_entry *entry, void *wanted)
{
	char *path = sfs_sprintf("%s%s", dir, git_tree_entry_name(entry));
	const int err = want_path(wanted, path, git_tree_entry_type(entry) != GIT_OBJECT_COMMIT);

	free(path);
	return err ? GIT_EUSER : 0;
}

static int read_successor(struct sfs_successor *out, struct sfs_restore *restore)
{
	int err = sfs_checkpoint_tree(&out->tree, restore->repo, &restore->commit);

	if (err)
		return err;

	const int result = git_tree_walk(out->tree, GIT_TREEWALK_PRE, want_entry, &out->wanted);

	err = result == GIT_EUSER ? -EINVAL : sfs_git_check(result, restore->repo->path);
	sfs_checkpoint_notes(&restore->notes, restore->repo, &restore->commit);
	out->kind = restore->notes.kind;
	SFS_EACH (note, &restore->notes) {
		if (note->kind == SFS_NOTE_LEFT)
			sfs_map_mark(&out->left, sfs_key(note->path));
		else if (!err)
			err = want_path(&out->wanted, note->path, true);
	}
	return err;
}

/* Lengthens `*start`, a start of `path`, by one name. False once it is all of `path`. */
static bool descend(struct sfs_str *start, const char *path)
{
	struct sfs_str rest = sfs_str_skip(sfs_str(path), start->len + (start->len > 0));
	struct sfs_str name;

	if (!sfs_str_split(&rest, '/', &name) || !name.len)
		return false;
	*start = (struct sfs_str){ path, (size_t)(name.data - path) + name.len };
	return true;
}

/* What `map` has for `path` or for a directory above it, or NULL. */
static const void *find_at_or_above(const struct sfs_map *map, const char *path)
{
	const void *found = NULL;

	for (struct sfs_str start = { 0 }; !found && descend(&start, path);)
		found = sfs_map_get(map, sfs_hash(0, start));
	return found;
}

/* Whether `path` lies in a reserved place, which is then listed, once. */
static bool passes_over(struct sfs_restore *restore, const struct sfs_capture_job *job,
			const char *path)
{
	for (struct sfs_str start = { 0 }; descend(&start, path);) {
		const struct sfs_place *place = sfs_reserved_at(job->reserved, job->dir, start);

		if (!place)
			continue;
		SFS_EACH (listed, &restore->passed_over)
			if (sfs_str_is(start, listed->path))
				return true;
		SFS_PUSH(&restore->passed_over,
			 ((struct sfs_omission){ sfs_strndup(start.data, start.len),
						 sfs_strdup(place->cause) }));
		return true;
	}
	return false;
}

static int list_steps(struct sfs_restore *restore, const struct sfs_capture_job *job)
{
	git_repository *git = restore->repo->git;
	git_tree *present = NULL;
	git_diff *diff = NULL;
	int result = git_tree_lookup(&present, git, &restore->present.tree);

	if (!result)
		result = git_diff_tree_to_tree(&diff, git, present, job->successor->tree, NULL);
	for (size_t i = 0; !result && i < git_diff_num_deltas(diff); i++) {
		const git_diff_delta *delta = git_diff_get_delta(diff, i);

		if (passes_over(restore, job, delta->new_file.path))
			continue;

		const struct sfs_restore_step step = {
			delta->status == GIT_DELTA_ADDED     ? SFS_RESTORE_ADD
			: delta->status == GIT_DELTA_DELETED ? SFS_RESTORE_REMOVE
							     : SFS_RESTORE_CHANGE,
			sfs_strdup(delta->new_file.path),
			delta->new_file.id,
			delta->new_file.mode,
		};

		SFS_PUSH(&restore->steps, step);
	}
	git_diff_free(diff);
	git_tree_free(present);
	return sfs_git_check(result, restore->repo->path);
}

static int refuse_omission(const struct sfs_restore *restore, const struct sfs_omission *omission)
{
	return sfs_fail(EEXIST, "%s/%s is in the way and cannot be saved (%s); move it first",
			restore->site->dir, omission->path,
			omission->cause ? omission->cause : "it is ignored");
}

/* What is to be added may meet something that the present's checkpoint lacks. */
static int check_steps(const struct sfs_restore *restore, const struct sfs_map *omitted)
{
	struct sfs_map added = { 0 };
	int err = 0;

	SFS_EACH (step, &restore->steps) {
		const struct sfs_omission *omission = find_at_or_above(omitted, step->path);

		if (step->action == SFS_RESTORE_ADD)
			sfs_map_put(&added, sfs_key(step->path), step);
		if (!err && omission)
			err = refuse_omission(restore, omission);
		if (!err && step->action != SFS_RESTORE_REMOVE &&
		    git_odb_exists(restore->repo->odb, &step->blob) != 1)
			err = sfs_fail(EIO, "the checkpoint lacks the content of %s", step->path);
	}
	SFS_EACH (omission, &restore->present.omissions)
		if (!err && find_at_or_above(&added, omission->path))
			err = refuse_omission(restore, omission);
	sfs_map_release(&added);
	return err;
}

static void attach_notes(struct sfs_restore *restore, const struct sfs_capture_job *job,
			 const struct sfs_map *omitted)
{
	struct sfs_map files = { 0 };

	SFS_EACH (note, &restore->notes) {
		if (note->kind == SFS_NOTE_FILE)
			sfs_map_put(&files, sfs_key(note->path), note);
		else if (note->kind == SFS_NOTE_DIRECTORY &&
			 !find_at_or_above(omitted, note->path) &&
			 !passes_over(restore, job, note->path))
			SFS_PUSH(&restore->dirs, note);
	}
	SFS_EACH (step, &restore->steps)
		step->note = sfs_map_get(&files, sfs_key(step->path));
	sfs_map_release(&files);
}

struct remote_search {
	struct sfs_reserved *reserved;
	const struct sfs_capture_job *job;
};

static int reserve_if_remote(const char *dir, const git_tree_entry *entry, void *context)
{
	const struct remote_search *search = context;

	if (sfs_same(git_tree_entry_name(entry), "HEAD") &&
	    sfs_tree_has_sync_remote(search->job->successor->tree, dir)) {
		char *path = sfs_strndup(dir, *dir ? strlen(dir) - 1 : 0);

		sfs_reserved_add_remote(search->reserved, search->job->dir, path);
		free(path);
	}
	return 0;
}

/* A remote that the checkpoint holds may have purged text, so it is not even made afresh. */
static int take_present(struct sfs_restore *restore, struct sfs_reserved *reserved,
			const struct sfs_capture_job *job)
{
	struct remote_search search = { reserved, job };
	int err = sfs_git_check(
		git_tree_walk(job->successor->tree, GIT_TREEWALK_PRE, reserve_if_remote, &search),
		restore->repo->path);

	if (!err)
		err = sfs_capture_take(&restore->present, restore->repo, job);
	SFS_EACH (path, &restore->present.remotes)
		sfs_reserved_add_remote(reserved, job->dir, *path);
	return err;
}

static int compare_with_present(struct sfs_restore *restore, const struct sfs_successor *successor)
{
	struct sfs_reserved reserved = { 0 };
	struct sfs_map omitted = { 0 };
	char *dir = sfs_path_resolve(restore->site->dir);
	const struct sfs_capture_job job = { dir, &reserved, successor };

	sfs_reserved_find(&reserved, sfs_card_catalog(restore->site->card), dir);

	int err = take_present(restore, &reserved, &job);

	SFS_EACH (omission, &restore->present.omissions)
		sfs_map_put(&omitted, sfs_key(omission->path), omission);
	if (!err)
		err = list_steps(restore, &job);
	if (!err)
		err = check_steps(restore, &omitted);
	if (!err)
		attach_notes(restore, &job, &omitted);
	sfs_map_release(&omitted);
	sfs_reserved_release(&reserved);
	free(dir);
	return err;
}

int sfs_restore_plan(struct sfs_restore *out, const struct sfs_site *site, const char *name)
{
	struct sfs_successor successor = { 0 };

	*out = (struct sfs_restore){ .commit = site->commit, .site = site };
	if (!name && git_oid_is_zero(&site->commit))
		return sfs_fail(ENOENT, "there is no checkpoint at or before that position");

	int err = sfs_site_check_dir(site);

	if (!err)
		err = sfs_checkpoints_open(&out->repo, site->config->store, SFS_REPO_CREATE);
	if (!err && name)
		err = sfs_checkpoint_named(&out->commit, out->repo, site, name);
	if (!err)
		err = read_successor(&successor, out);
	if (!err)
		err = compare_with_present(out, &successor);
	git_tree_free(successor.tree);
	sfs_map_release(&successor.wanted);
	sfs_map_release(&successor.left);
	return err;
}

void sfs_restore_note_way_back(struct sfs_notes *out, const struct sfs_restore *restore)
{
	const struct sfs_map *modes = &restore->present.modes;
	struct sfs_map stepped = { 0 };
	struct sfs_map parents = { 0 };

	out->kind = SFS_CHECKPOINT_WAY_BACK;
	SFS_EACH (omission, &restore->present.omissions)
		sfs_notes_add(out, SFS_NOTE_LEFT, omission->path, 0);
	SFS_EACH (step, &restore->steps) {
		const mode_t mode = (mode_t)sfs_map_number(modes, sfs_key(step->path), 0);

		if (step->action == SFS_RESTORE_ADD)
			sfs_notes_add(out, SFS_NOTE_ADDED, step->path, 0);
		else if (S_ISREG(mode))
			sfs_notes_add(out, SFS_NOTE_FILE, step->path, mode);
		sfs_map_put(&stepped, sfs_key(step->path), step);
		sfs_mark_parents(&parents, step->path);
	}
	SFS_EACH (dir, &restore->present.dirs)
		if (sfs_map_find(&parents, sfs_key(*dir)) || find_at_or_above(&stepped, *dir))
			sfs_notes_add(out, SFS_NOTE_DIRECTORY, *dir,
				      (mode_t)sfs_map_number(modes, sfs_key(*dir), 0));
	sfs_map_release(&stepped);
	sfs_map_release(&parents);
}

void sfs_restore_close(struct sfs_restore *restore)
{
	SFS_EACH (step, &restore->steps)
		free(step->path);
	free(restore->steps.items);
	SFS_EACH (omission, &restore->passed_over) {
		free(omission->path);
		free(omission->cause);
	}
	free(restore->passed_over.items);
	free(restore->dirs.items);
	sfs_notes_release(&restore->notes);
	sfs_capture_release(&restore->present);
	sfs_repo_close(restore->repo);
	*restore = (struct sfs_restore){ 0 };
}
