/* What a restore will do. The checkpoint may have come from elsewhere, so its names are checked. */
#include "core/git/restore.h"

#include <limits.h>

#include "core/base/path.h"
#include "core/git/project.h"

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

static int note_path(const char *dir, const git_tree_entry *entry, void *paths)
{
	char *path = sfs_format("%s%s", dir, git_tree_entry_name(entry));
	const bool is_fit = is_safe_path(path) && git_tree_entry_type(entry) != GIT_OBJECT_COMMIT;

	if (is_fit)
		sfs_mark_path(paths, path);
	else
		sfs_error_set(EINVAL, "the checkpoint holds \"%s\", which sesfs never saves", path);
	free(path);
	return is_fit ? 0 : GIT_EUSER;
}

static int list_paths(struct sfs_map *out, const struct sfs_repo *repo, const git_tree *tree)
{
	const int result = git_tree_walk(tree, GIT_TREEWALK_PRE, note_path, out);

	return result == GIT_EUSER ? -EINVAL : sfs_git_check(result, repo->path);
}

static int list_steps(struct sfs_restore *restore, git_tree *wanted)
{
	git_repository *git = restore->repo->git;
	git_tree *present = NULL;
	git_diff *diff = NULL;
	int result = git_tree_lookup(&present, git, &restore->present.tree);

	if (!result)
		result = git_diff_tree_to_tree(&diff, git, present, wanted, NULL);
	for (size_t i = 0; !result && i < git_diff_num_deltas(diff); i++) {
		const git_diff_delta *delta = git_diff_get_delta(diff, i);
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

/* What is to be added may meet something that the present's checkpoint lacks. */
static int check_omission(const struct sfs_restore *restore, const struct sfs_omission *omission)
{
	SFS_EACH (step, &restore->steps)
		if (step->action == SFS_RESTORE_ADD &&
		    (sfs_path_within(step->path, omission->path) ||
		     sfs_path_within(omission->path, step->path)))
			return sfs_fail(
				EEXIST,
				"%s/%s is in the way and cannot be saved (%s); move it first",
				restore->site->dir, omission->path,
				omission->cause ? omission->cause : "it is ignored");
	return 0;
}

static int check_steps(const struct sfs_restore *restore)
{
	int err = 0;

	SFS_EACH (step, &restore->steps)
		if (step->action != SFS_RESTORE_REMOVE &&
		    git_odb_exists(restore->repo->odb, &step->blob) != 1)
			return sfs_fail(EIO, "the checkpoint lacks the content of %s", step->path);
	SFS_EACH (omission, &restore->present.omissions)
		if (!err)
			err = check_omission(restore, omission);
	return err;
}

int sfs_restore_plan(struct sfs_restore *out, const struct sfs_site *site, const char *name)
{
	struct sfs_successor wanted = { 0 };

	*out = (struct sfs_restore){ .commit = site->commit, .site = site };
	if (!name && git_oid_is_zero(&site->commit))
		return sfs_fail(ENOENT, "there is no checkpoint at or before that position");

	int err = sfs_site_check_dir(site);

	if (!err)
		err = sfs_checkpoints_open(&out->repo, site->config->store, SFS_REPO_CREATE);
	if (!err && name)
		err = sfs_checkpoint_named(&out->commit, out->repo, site, name);
	if (!err)
		err = sfs_checkpoint_tree(&wanted.tree, out->repo, &out->commit);
	if (!err)
		err = list_paths(&wanted.paths, out->repo, wanted.tree);
	if (!err)
		err = sfs_snapshot_take(&out->present, out->repo, site->config, site->dir, &wanted);
	if (!err)
		err = list_steps(out, wanted.tree);
	if (!err)
		err = check_steps(out);
	git_tree_free(wanted.tree);
	sfs_map_release(&wanted.paths);
	return err;
}

void sfs_restore_close(struct sfs_restore *restore)
{
	SFS_EACH (step, &restore->steps)
		free(step->path);
	free(restore->steps.items);
	sfs_snapshot_release(&restore->present);
	sfs_repo_close(restore->repo);
	*restore = (struct sfs_restore){ 0 };
}
