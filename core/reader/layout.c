#include "core/reader/layout.h"

#include <fnmatch.h>

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/reader/zip.h"

char *sfs_usual_dir_path(const struct sfs_usual_dir *usual_dir)
{
	const char *value = usual_dir->variable ? sfs_env(usual_dir->variable) : NULL;
	char *rough = usual_dir->configured ? usual_dir->configured() : NULL;

	/* The XDG specification says to ignore a relative path. */
	if (!value || (*value != '/' && sfs_str_starts(sfs_str(usual_dir->variable), "XDG_")))
		value = usual_dir->usual;
	if (!rough && value)
		rough = sfs_path_join(value, usual_dir->below ? usual_dir->below : ".");

	char *dir = rough ? sfs_path_absolute(rough) : NULL;

	free(rough);
	return dir;
}

#define DESKTOP(name)                                        \
	{                                                    \
		"XDG_CONFIG_HOME", "~/.config", name "/User" \
	}
#define SERVER(name)                          \
	{                                     \
		NULL, "~/." name, "data/User" \
	}

static const struct sfs_usual_dir editors[] = {
	DESKTOP("Code"),	   DESKTOP("Code - Insiders"),
	DESKTOP("Code - OSS"),	   DESKTOP("VSCodium"),
	DESKTOP("Cursor"),	   DESKTOP("Windsurf"),
	DESKTOP("Kiro"),	   DESKTOP("Trae"),
	DESKTOP("Positron"),	   DESKTOP("Antigravity"),
	SERVER("vscode-server"),   SERVER("vscode-server-insiders"),
	SERVER("vscodium-server"), SERVER("cursor-server"),
	SERVER("windsurf-server"), { "XDG_DATA_HOME", "~/.local/share", "code-server/User" },
};

/* Only VS Code itself counts while it is absent, so that the forks cost no watches. */
static void add_editors_dirs(struct sfs_strings *out, const char *below)
{
	for (size_t i = 0; i < SFS_COUNT(editors); i++) {
		char *user = sfs_usual_dir_path(&editors[i]);
		char *rough = sfs_path_join(user, below);

		if (!i || sfs_is_dir(user))
			sfs_strings_adopt(out, sfs_path_absolute(rough));
		free(rough);
		free(user);
	}
}

void sfs_layout_dirs(struct sfs_strings *out, const struct sfs_layout *layout)
{
	for (size_t i = 0; i < SFS_COUNT(layout->dirs); i++) {
		char *dir = sfs_usual_dir_path(&layout->dirs[i]);

		if (dir)
			sfs_strings_add_once(out, dir);
		free(dir);
	}
	if (layout->in_editors)
		add_editors_dirs(out, layout->in_editors);
}

bool sfs_layout_fits(const struct sfs_layout *layout, const struct sfs_files *files,
		     const char *dir)
{
	struct sfs_strings found = { 0 };

	for (size_t i = 0; i < SFS_PATTERNS_MAX && layout->markers[i] && !found.count; i++)
		sfs_files_match(&found, files, dir, layout->markers[i]);

	const bool fits = found.count;

	sfs_strings_release(&found);
	return fits;
}

char *sfs_layout_locate(const struct sfs_layout *layout, const char *given)
{
	struct sfs_strings usual = { 0 };
	struct sfs_strings candidates = { 0 };
	struct sfs_files *files;
	char *dir = sfs_path_absolute(given);

	if (layout->project_file)
		return dir;
	sfs_zip_around(&files, dir); /* the scan reports a damaged one */
	sfs_layout_dirs(&usual, layout);
	if (!sfs_strings_have(&usual, dir) && !sfs_layout_fits(layout, files, dir)) {
		/* A zip may hold the whole way down from the root, or from the home directory. */
		sfs_files_match(&candidates, files, dir, files ? "**/*/" : "*/");
		sfs_strings_adopt(&candidates, sfs_path_parent(dir));
	}
	SFS_EACH (candidate, &candidates) {
		if ((!layout->inner || fnmatch(layout->inner, sfs_path_name(*candidate), 0)) &&
		    sfs_layout_fits(layout, files, *candidate)) {
			sfs_set_string(&dir, *candidate);
			break;
		}
	}
	sfs_strings_release(&candidates);
	sfs_strings_release(&usual);
	sfs_files_drop(files);
	return dir;
}

char *sfs_path_stem(const char *path)
{
	const char *name = sfs_path_name(path);
	const char *dot = strrchr(name, '.');

	return sfs_strndup(name, dot ? (size_t)(dot - name) : strlen(name));
}

char *sfs_path_beside(const char *path, const char *side_file)
{
	const char *mark = strchrnul(side_file, '%');
	char *stem = sfs_path_stem(path);
	char *rough = sfs_sprintf("%s/../%.*s%s%s", path, (int)(mark - side_file), side_file,
				  *mark ? stem : "", mark + !!*mark);
	char *beside = sfs_path_absolute(rough);

	free(rough);
	free(stem);
	return beside;
}

struct scanning {
	const struct sfs_layout *layout;
	struct sfs_scan *scan;
};

/* A side file with a fixed name is listed even if it is not there, since it may yet come. */
static void add_side_files(struct sfs_scan *scan, struct sfs_source *source, const char *side_file)
{
	const char *pattern = strchrnul(side_file, '*');
	char *fixed = sfs_strndup(side_file, (size_t)(pattern - side_file));
	char *path = sfs_path_beside(source->path, fixed);

	if (!*pattern)
		sfs_strings_add(&source->side_files, path);
	else if (scan->files || sfs_is_dir(path))
		sfs_scan_match(&source->side_files, scan, path, pattern);
	free(path);
	free(fixed);
}

static void add_session(void *context, const char *path, size_t pattern)
{
	const struct scanning *scanning = context;
	const struct sfs_session_files *kind = &scanning->layout->sessions[pattern];
	char *rival = kind->unless ? sfs_path_beside(path, kind->unless) : NULL;
	struct stat st;

	if (!rival || !sfs_files_stat(&st, scanning->scan->files, rival)) {
		struct sfs_source *source = sfs_scan_add(scanning->scan, path);

		for (size_t i = 0; i < SFS_COUNT(kind->side_files) && kind->side_files[i]; i++)
			add_side_files(scanning->scan, source, kind->side_files[i]);
	}
	free(rival);
}

/* A project is never listed, but a zip of projects has its list in memory. */
static void find_project_files(struct sfs_scan *scan, const char *name)
{
	char *pattern = sfs_path_join("**", name);
	char *path = sfs_path_join(scan->root, name);
	struct sfs_strings found = { 0 };

	if (scan->files) {
		sfs_scan_match(&found, scan, scan->root, pattern);
	} else if (!sfs_scan_passes_over(scan, path)) {
		if (sfs_is_file(path))
			sfs_strings_add(&found, path);
		else if (sfs_is_special_file(path))
			sfs_problems_add(&scan->skipped, path, 0, SFS_NOT_REGULAR);
	}
	SFS_EACH (file, &found)
		sfs_scan_add(scan, *file);
	sfs_strings_release(&found);
	free(pattern);
	free(path);
}

void sfs_layout_scan(const struct sfs_layout *layout, struct sfs_scan *scan)
{
	struct scanning scanning = { layout, scan };
	struct sfs_walk walk = { .visit = add_session, .context = &scanning };

	sfs_problems_note(&scan->skipped, scan->root, sfs_zip_around(&scan->files, scan->root));
	if (scan->files && scan->watch) {
		char *real = realpath(scan->files->root, NULL);
		char *dir = sfs_path_parent(real ? real : scan->files->root);

		scan->watch(scan->watcher, dir);
		free(real);
		free(dir);
	}
	for (size_t i = 0; i < SFS_PATTERNS_MAX; i++)
		walk.patterns[i] = layout->sessions[i].pattern;
	scan->shunned = layout->shunned;
	if (layout->project_file)
		find_project_files(scan, layout->project_file);
	else
		sfs_scan_walk(scan, scan->root, &walk);
	if (layout->amend)
		layout->amend(scan);
}
