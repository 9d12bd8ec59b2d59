#include "core/git/worktree.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/git.h"
#include "core/base/limits.h"
#include "core/base/mounts.h"
#include "core/base/path.h"
#include "core/base/process.h"

enum {
	SILENCE_MS = 60 * SFS_SECOND, /* a repository's files can be pipes */
	GIT_HAS_NO_SUCH_SETTING = 1
};

static const char *const git_environment[] = {
	/* A hook that makes a checkpoint has these set, perhaps for another repository. */
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
	"GIT_CONFIG",
	/* To read a sparse index, a partial clone would fetch what it lacks. */
	"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_OPTIONAL_LOCKS=0", NULL
};

void sfs_mark_parents(struct sfs_map *set, const char *path)
{
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
		sfs_map_mark(set, sfs_hash(0, (struct sfs_str){ path, (size_t)(slash - path) }));
}

static int refuse(const char *top, struct sfs_str cause)
{
	return sfs_fail(EIO, "git cannot read the repository at %s: %.*s", top, SFS_STR_ARG(cause));
}

/*
 * Replaces `out` with what git prints. The commands given here read no file of the working tree, so
 * they use no filter; reading the index would start the file system monitor.
 */
static int ask_git(struct sfs_buf *out, const char *top, const char *const words[static 4])
{
	const char *const argv[] = {
		"git",	  "--no-pager",	     "-C",     top,
		"-c",	  "core.fsmonitor=", "-c",     "core.hooksPath=/dev/null",
		words[0], words[1],	     words[2], words[3],
		NULL
	};
	struct sfs_buf errors = { 0 };
	const struct sfs_process git = { argv, git_environment, .output = out, .errors = &errors,
					 .silence_ms = SILENCE_MS };

	sfs_buf_clear(out);

	int status = sfs_process_run(&git);

	if (status == GIT_HAS_NO_SUCH_SETTING && sfs_same(words[0], "config") && !errors.len)
		status = 0;
	if (status)
		status = refuse(top, status < 0 ? sfs_str(sfs_error_text(status))
						: sfs_str_trim(sfs_buf_str(&errors)));
	sfs_buf_release(&errors);
	return status;
}

/* Takes `path` over. Rules that exist and cannot be read may be what hides a secret. */
static int add_rules(struct sfs_ignore *rules, char *path, size_t base)
{
	struct sfs_buf text = { 0 };
	const int err = sfs_file_read(&text, path, SFS_RECORD_MAX);

	if (!err)
		sfs_ignore_add(rules, sfs_buf_str(&text), base);
	sfs_buf_release(&text);
	free(path);
	return err == -EACCES || err == -EIO ? err : 0;
}

static char *path_from(const char *top, struct sfs_str path)
{
	return sfs_str_starts(path, "/") ? sfs_strndup(path.data, path.len)
					 : sfs_sprintf("%s/%.*s", top, SFS_STR_ARG(path));
}

/* Sets `*out`, which the caller frees, to where info/exclude is, unless the repository is bare. */
static int locate_excludes(char **out, const char *top)
{
	struct sfs_buf answer = { 0 };
	int err = ask_git(&answer, top,
			  (const char *[]){ "rev-parse", "--is-inside-work-tree", "--show-prefix",
					    "--git-common-dir" });
	struct sfs_str rest = sfs_buf_str(&answer);

	if (!err && sfs_str_take(&rest, "true\n\n") && sfs_str_take_end(&rest, "\n")) {
		char *common = path_from(top, rest);

		*out = sfs_path_join(common, "info/exclude");
		free(common);
	} else if (!err && !sfs_str_starts(rest, "false\n")) {
		err = refuse(top, SFS_STR("it takes another directory for the top"));
	}
	sfs_buf_release(&answer);
	return err;
}

static int read_settings(struct sfs_ignore *rules, const char *top, size_t base)
{
	struct sfs_buf value = { 0 };
	int err = ask_git(&value, top,
			  (const char *[]){ "config", "--bool", "core.ignoreCase", NULL });

	rules->ignores_case = sfs_str_is(sfs_buf_str(&value), "true\n");
	if (!err)
		err = ask_git(&value, top,
			      (const char *[]){ "config", "-z", "--path", "core.excludesFile" });
	if (!err)
		err = add_rules(
			rules,
			value.len ? path_from(top, sfs_str(value.data))
				  : sfs_path_in_xdg("XDG_CONFIG_HOME", ".config", "git/ignore"),
			base);
	sfs_buf_release(&value);
	return err;
}

static int read_index(struct sfs_worktree *worktree, const char *top, const char *prefix)
{
	struct sfs_buf names = { 0 };
	const int err =
		ask_git(&names, top, (const char *[]){ "ls-files", "-z", "--cached", NULL });

	for (struct sfs_str rest = sfs_buf_str(&names), name; sfs_str_split(&rest, '\0', &name);) {
		char *path = sfs_sprintf("%s%.*s", prefix, SFS_STR_ARG(name));

		sfs_map_mark(&worktree->tracked, sfs_key(path));
		sfs_mark_parents(&worktree->tracked_dirs, path);
		free(path);
	}
	sfs_buf_release(&names);
	return err;
}

int sfs_worktree_read(struct sfs_worktree *out, const char *top, const char *prefix)
{
	char *excludes = NULL;
	int err = locate_excludes(&excludes, top);

	if (!excludes)
		return err;
	out->has_repository = true;
	err = read_settings(&out->rules, top, strlen(prefix));
	if (!err)
		err = add_rules(&out->rules, sfs_strdup(excludes), strlen(prefix));
	free(excludes);
	return err ? err : read_index(out, top, prefix);
}

/* Sandboxes leave an empty .git behind, which git passes over too. */
bool sfs_holds_repository(int dir)
{
	return !faccessat(dir, ".git", F_OK, 0) &&
	       (!faccessat(dir, ".git/objects", F_OK, 0) || errno != ENOENT ||
		!faccessat(dir, ".git/commondir", F_OK, 0));
}

/* The nearest directory at or above `dir` that holds a repository, on one filesystem; or NULL. */
static char *find_top(const char *dir, const struct stat *below)
{
	const int fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char *parent = sfs_path_parent(dir);
	char *top = NULL;
	struct stat st;

	if (fd >= 0 && !fstat(fd, &st) && (!below || st.st_dev == below->st_dev)) {
		if (sfs_holds_repository(fd))
			top = sfs_strdup(dir);
		else if (!sfs_same(parent, dir))
			top = find_top(parent, &st);
	}
	sfs_close(fd);
	free(parent);
	return top;
}

/*
 * A working directory that is ignored is still worth saving, and the rules still tell what in it is
 * not. But a home directory under git may ignore everything, which says nothing of one file.
 */
static void admit_ignored_dir(struct sfs_worktree *worktree, const char *top, const char *prefix)
{
	struct sfs_strings dropped = { 0 };
	struct sfs_buf warning = { 0 };

	sfs_ignore_drop_catch_alls(&worktree->rules, prefix, &dropped);
	sfs_buf_printf(&warning,
		       "the repository at %s ignores %s, which is saved and restored all the same; "
		       "its ignore rules apply inside",
		       top, prefix);
	SFS_EACH (pattern, &dropped)
		sfs_buf_printf(&warning, "%s \"%s\"",
			       pattern == dropped.items ? ", except" : " and", *pattern);
	worktree->warning = sfs_buf_detach(&warning);
	sfs_strings_release(&dropped);
}

static int add_outer_rules(struct sfs_worktree *worktree, const char *top, const char *prefix)
{
	struct sfs_ignore *rules = &worktree->rules;
	bool ignored = false;
	int err = 0;

	for (const char *at = prefix; !err && *at; at++) {
		const size_t base = (size_t)(at - prefix);

		err = add_rules(rules, sfs_sprintf("%s/%.*s.gitignore", top, (int)base, prefix),
				base);
		at += strcspn(at, "/");

		char *dir = sfs_strndup(prefix, (size_t)(at - prefix));

		ignored = ignored || sfs_is_ignored(rules, dir, true);
		free(dir);
	}
	if (ignored && !err)
		admit_ignored_dir(worktree, top, prefix);
	return err;
}

int sfs_worktree_find(struct sfs_worktree *out, struct sfs_buf *prefix, const char *dir)
{
	char *top = find_top(dir, NULL);
	int err = top ? sfs_worktree_read(out, top, "") : 0;

	if (!err && out->has_repository && !sfs_same(top, dir)) {
		sfs_buf_printf(prefix, "%s/", sfs_path_within(dir, top));
		err = add_outer_rules(out, top, prefix->data);
	}
	free(top);
	return err;
}

void sfs_worktree_release(struct sfs_worktree *worktree)
{
	sfs_ignore_truncate(&worktree->rules, 0);
	free(worktree->warning);
	sfs_map_release(&worktree->tracked);
	sfs_map_release(&worktree->tracked_dirs);
}

/* Spares starting libgit2 where there is nothing for it to find. */
static bool lies_in_repository(const char *dir)
{
	char *marker = sfs_path_join(dir, ".git");
	char *parent = sfs_path_parent(dir);
	const bool found =
		!sfs_leads_into_mount(marker) &&
		(!access(marker, F_OK) || (!sfs_same(parent, dir) && lies_in_repository(parent)));

	free(marker);
	free(parent);
	return found;
}

void sfs_describe_workdir(struct sfs_meta *meta)
{
	git_repository *repository = NULL;
	git_reference *head = NULL;
	git_oid commit;

	if (!meta->cwd || !lies_in_repository(meta->cwd) || sfs_git_start() ||
	    git_repository_open_ext(&repository, meta->cwd, 0, NULL))
		return;
	if (!git_reference_lookup(&head, repository, "HEAD")) {
		struct sfs_str branch = sfs_str(git_reference_symbolic_target(head));

		if (sfs_str_take(&branch, "refs/heads/"))
			sfs_set_string(&meta->git_branch, branch.data);
	}
	if (!git_reference_name_to_id(&commit, repository, "HEAD"))
		sfs_set_string(&meta->git_commit, git_oid_tostr_s(&commit));
	git_reference_free(head);
	git_repository_free(repository);
}
