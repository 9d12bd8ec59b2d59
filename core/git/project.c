#include "core/git/project.h"

#include "core/base/file.h"
#include "core/base/git.h"
#include "core/base/limits.h"
#include "core/base/path.h"

void sfs_mark_path(struct sfs_map *set, const char *path)
{
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
		sfs_map_mark(set, sfs_hash(0, (struct sfs_str){ path, (size_t)(slash - path) }));
	sfs_map_mark(set, sfs_key(path));
}

/* Takes `path` over. */
static void add_file(struct sfs_ignore *rules, char *path, size_t base)
{
	struct sfs_buf text = { 0 };

	if (!sfs_file_read(&text, path, SFS_RECORD_MAX))
		sfs_ignore_add(rules, sfs_buf_str(&text), base);
	sfs_buf_release(&text);
	free(path);
}

static void add_excludes(struct sfs_ignore *rules, git_repository *git)
{
	git_config *config = NULL;
	git_buf chosen = { 0 };

	if (!git_repository_config_snapshot(&config, git))
		git_config_get_path(&chosen, config, "core.excludesFile");
	add_file(rules,
		 chosen.size ? sfs_strdup(chosen.ptr)
			     : sfs_path_in_xdg("XDG_CONFIG_HOME", ".config", "git/ignore"),
		 0);
	add_file(rules, sfs_path_join(git_repository_commondir(git), "info/exclude"), 0);
	git_buf_dispose(&chosen);
	git_config_free(config);
}

/*
 * Adds the .gitignore of each directory above. False if they ignore the working directory itself.
 */
static bool add_outer_rules(struct sfs_project *project, const char *top)
{
	const char *prefix = project->prefix;
	bool ignored = false;

	for (const char *at = prefix; *at && !ignored; at++) {
		const size_t base = (size_t)(at - prefix);

		add_file(&project->rules, sfs_format("%s%.*s.gitignore", top, (int)base, prefix),
			 base);
		at += strcspn(at, "/");

		char *dir = sfs_strndup(prefix, (size_t)(at - prefix));

		ignored = sfs_is_ignored(&project->rules, dir, true);
		free(dir);
	}
	return !ignored;
}

static void mark_tracked(struct sfs_project *project, git_repository *git)
{
	git_index *index = NULL;

	if (git_repository_index(&index, git))
		return;
	for (size_t i = 0; i < git_index_entrycount(index); i++) {
		struct sfs_str path = sfs_str(git_index_get_byindex(index, i)->path);

		if (sfs_str_take(&path, project->prefix))
			sfs_mark_path(&project->tracked, path.data);
	}
	git_index_free(index);
}

void sfs_project_read(struct sfs_project *out, const char *dir)
{
	char *with_slash = sfs_format("%s/", dir);
	struct sfs_str prefix = sfs_str(with_slash);
	git_repository *git = NULL;
	const char *top = NULL;

	if (!sfs_git_start() && !git_repository_open_ext(&git, dir, 0, NULL))
		top = git_repository_workdir(git);
	out->prefix = sfs_strdup(top && sfs_str_take(&prefix, top) ? prefix.data : "");
	if (top) {
		add_excludes(&out->rules, git);
		mark_tracked(out, git);
		/*
		 * A home directory under git may ignore everything; that is not about this project.
		 */
		if (!add_outer_rules(out, top))
			sfs_ignore_truncate(&out->rules, 0);
	}
	git_repository_free(git);
	free(with_slash);
}

void sfs_project_release(struct sfs_project *project)
{
	free(project->prefix);
	sfs_ignore_truncate(&project->rules, 0);
	sfs_map_release(&project->tracked);
}
