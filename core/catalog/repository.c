/*
 * This reads git's two pointer files itself. Opening a repository would cost each listing its
 * configuration and index, and would fail for one that another user owns.
 */
#include "core/catalog/repository.h"

#include <ctype.h>
#include <limits.h>

#include "core/base/file.h"
#include "core/base/mounts.h"
#include "core/base/path.h"

static char *in_one_spelling(const char *cwd)
{
	struct sfs_str text = sfs_str(cwd);
	const bool is_share = sfs_str_take(&text, "\\\\?\\UNC");

	sfs_str_take(&text, "\\\\?\\");

	char *dir = sfs_sprintf("%s%s", is_share ? "\\" : "", text.data);
	const bool has_drive = isalpha((unsigned char)dir[0]) && dir[1] == ':';
	size_t len = strlen(dir);

	if (has_drive)
		dir[0] = (char)toupper((unsigned char)dir[0]);
	if (has_drive || dir[0] == '\\')
		for (char *slash = dir; (slash = strchr(slash, '\\'));)
			*slash = '/';
	while (len > 1 && dir[len - 1] == '/')
		dir[--len] = '\0';
	return dir;
}

/* Where the one line of the file `name` in `dir` leads, after `prefix`; or NULL. Free it. */
static char *follow_pointer(const char *dir, const char *name, const char *prefix)
{
	char *path = sfs_path_join(dir, name);
	struct sfs_buf bytes = { 0 };
	struct sfs_str line = sfs_file_read(&bytes, path, PATH_MAX)
				      ? SFS_STR("")
				      : sfs_str_trim(sfs_buf_str(&bytes));
	char *target = NULL;

	if (line.len && sfs_str_take(&line, prefix)) {
		const bool is_absolute = sfs_str_starts(line, "/");
		char *rough = sfs_sprintf("%s/%.*s", is_absolute ? "" : dir, SFS_STR_ARG(line));

		target = sfs_path_resolve(rough);
		free(rough);
	}
	sfs_buf_release(&bytes);
	free(path);
	return target;
}

/* NULL unless `dir` is the top of a working tree. A submodule is a repository of its own. */
static char *main_tree_of(const char *dir)
{
	char *dot_git = sfs_path_join(dir, ".git");
	const bool is_main = sfs_is_dir(dot_git);
	char *git_dir = is_main ? NULL : follow_pointer(dir, ".git", "gitdir: ");
	char *common = git_dir && !sfs_leads_into_mount(git_dir)
			       ? follow_pointer(git_dir, "commondir", "")
			       : NULL;
	struct sfs_str top = sfs_str(common ? common : is_main || git_dir ? dir : NULL);

	if (common && !sfs_str_take_end(&top, "/.git") && !sfs_str_take_end(&top, "/.bare"))
		sfs_str_take_end(&top, ".git");

	char *tree = top.len ? sfs_strndup(top.data, top.len) : NULL;

	free(common);
	free(git_dir);
	free(dot_git);
	return tree;
}

/* A repository of dot-files in the home directory is not every project's. */
static char *find_on_disk(const char *start)
{
	char *home = sfs_path_in_home(".");
	char *real_home = sfs_path_resolve(home);
	char *dir = sfs_path_resolve(start);
	char *tree = main_tree_of(dir);

	while (!tree && !sfs_same(dir, "/")) {
		char *parent = sfs_path_parent(dir);

		free(dir);
		dir = parent;
		if (sfs_same(dir, real_home))
			break;
		tree = main_tree_of(dir);
	}
	free(dir);
	free(real_home);
	free(home);
	return tree;
}

/* Where `dir` enters a folder of worktrees, and in `*inside` what follows that; or NULL. */
static char *find_layout(const char **inside, const char *dir)
{
	static const char *const layouts[] = { "/.claude/worktrees/", "/.worktrees/",
					       ".worktrees/" };
	char *first = NULL;

	for (size_t i = 0; i < SFS_COUNT(layouts); i++) {
		char *at = strstr(dir, layouts[i]);

		if (at && at > dir + 1 && (!first || at < first)) {
			first = at;
			*inside = at + strlen(layouts[i]);
		}
	}
	return first;
}

static void cut_worktree(char *dir)
{
	const char *inside;
	char *at = find_layout(&inside, dir);

	if (at)
		*at = '\0';
}

char *sfs_worktree_by_layout(const char *path, const char *branch)
{
	const char *inside;

	if (!find_layout(&inside, path))
		return NULL;

	const size_t len =
		branch && sfs_path_within(inside, branch) ? strlen(branch) : strcspn(inside, "/");

	return sfs_strndup(path, (size_t)(inside - path) + len);
}

static bool is_top(const char *dir)
{
	char *dot_git = sfs_path_join(dir, ".git");
	const bool has_it = sfs_is_dir(dot_git) || sfs_is_file(dot_git);

	free(dot_git);
	return has_it;
}

char *sfs_worktree_on_disk(const char *start)
{
	char *dir = start[0] == '/' && !sfs_leads_into_mount(start) ? sfs_strdup(start) : NULL;

	while (dir && !is_top(dir)) {
		char *parent = sfs_same(dir, "/") ? NULL : sfs_path_parent(dir);

		free(dir);
		dir = parent;
	}
	return dir;
}

char *sfs_repository_of(bool *is_guess, const struct sfs_config *config, const char *cwd)
{
	char *spelled = in_one_spelling(cwd);
	char *dir = sfs_config_follow_moves(config, spelled);
	const bool is_local = dir[0] == '/' && dir[1] != '/' && !sfs_leads_into_mount(dir);

	*is_guess = !is_local || !sfs_is_dir(dir);

	char *tree = *is_guess ? NULL : find_on_disk(dir);

	if (!tree)
		cut_worktree(dir);
	if (!tree && *is_guess && is_local)
		tree = find_on_disk(dir);
	free(spelled);
	if (!tree)
		return dir;
	*is_guess = false;
	free(dir);
	return tree;
}
