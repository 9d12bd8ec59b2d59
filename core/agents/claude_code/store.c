#include "core/agents/claude_code/claude_code.h"

#include "core/base/error.h"
#include "core/base/path.h"

static void discover(struct sfs_strings *dirs)
{
	sfs_strings_adopt(dirs, sfs_agent_path("CLAUDE_CONFIG_DIR", "~/.claude", "."));
}

static bool recognise(const char *dir)
{
	return sfs_holds_dir(dir, "projects");
}

#define RESULTS_DIR "tool-results"

/* Large results lie in files of their own, and the transcript has only their start. */
static void add_tool_results(struct sfs_scan *scan, struct sfs_source *source)
{
	struct sfs_str stem = sfs_str(source->path);
	struct sfs_strings names = { 0 };

	if (!sfs_str_take_end(&stem, ".jsonl") || !sfs_map_find(scan->notes, sfs_hash(0, stem)))
		return;

	char *dir = sfs_sprintf("%.*s/" RESULTS_DIR, SFS_STR_ARG(stem));

	sfs_scan_watch(scan, dir);
	sfs_list_dir(&names, dir);
	SFS_EACH (name, &names)
		if (sfs_holds_file(dir, *name))
			sfs_strings_adopt(&source->side_files, sfs_path_join(dir, *name));
	sfs_strings_release(&names);
	free(dir);
}

/* The levels are PROJECT/SESSION/subagents, and workflows add more below. */
static bool visit(struct sfs_scan *scan, const struct sfs_scan_entry *entry)
{
	struct sfs_str stem = sfs_str(entry->path);
	const bool is_subagent = sfs_str_starts(sfs_str(entry->name), "agent-");

	if (entry->is_dir && entry->depth == 2 && sfs_str_take_end(&stem, "/" RESULTS_DIR))
		sfs_map_mark(scan->notes, sfs_hash(0, stem));
	if (entry->is_dir && entry->depth == 1)
		return !sfs_same(entry->name, "memory");
	if (entry->is_dir)
		return entry->depth != 2 || sfs_same(entry->name, "subagents");
	if (sfs_str_take_end(&stem, ".jsonl") && (entry->depth == 1 || is_subagent)) {
		struct sfs_source *source = sfs_scan_add(scan, entry->path);

		if (is_subagent)
			sfs_strings_adopt(&source->side_files,
					  sfs_sprintf("%.*s.meta.json", SFS_STR_ARG(stem)));
	}
	return false;
}

static void scan_projects(struct sfs_scan *scan)
{
	char *projects = sfs_path_join(scan->root, "projects");
	struct sfs_map with_results = { 0 }; /* the paths of sessions, without their ending */

	scan->notes = &with_results;
	sfs_scan_dir(scan, projects, visit);
	SFS_EACH (source, &scan->found)
		add_tool_results(scan, source);
	scan->notes = NULL;
	sfs_map_release(&with_results);
	free(projects);
}

static int resume(struct sfs_launch *launch)
{
	if (!sfs_str_starts(sfs_str(sfs_path_name(launch->path)), launch->id))
		return sfs_fail(ENOTSUP, "Claude Code does not resume a subagent");
	sfs_strings_add(&launch->argv, "--resume");
	sfs_strings_add(&launch->argv, launch->id);
	sfs_launch_name_root(&sfs_claude_code, launch, "CLAUDE_CONFIG_DIR");
	return 0;
}

const struct sfs_agent sfs_claude_code = {
	.name = "claude-code",
	.title = "Claude Code",
	.discover = discover,
	.in_home = { ".claude", ".claude.json", ".claude.json.backup" },
	.recognise = recognise,
	.scan = scan_projects,
	.read = sfs_claude_code_read,
	.export = sfs_claude_code_export,
	.program = "claude",
	.resume = resume,
	.retention = "Claude Code deletes sessions after 30 days; raise \"cleanupPeriodDays\" in "
		     "its settings.json to prevent that",
};
