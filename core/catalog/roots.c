/* Which of the agents' directories to look in: those named, those in the settings, the usual. */
#include "core/catalog/private.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/mounts.h"
#include "core/base/path.h"

static void add_root(struct sfs_catalog *catalog, const struct sfs_agent *agent, const char *dir,
		     bool chosen)
{
	char *given = sfs_path_absolute(dir);
	bool known = false;

	pthread_mutex_lock(&catalog->lock);
	SFS_EACH (root, &catalog->roots)
		known |= (*root)->agent == agent &&
			 (sfs_same((*root)->given, given) || sfs_same((*root)->dir, given));
	if (!known) {
		struct sfs_root *root = sfs_alloc(sizeof(*root));

		*root = (struct sfs_root){ .catalog = catalog,
					   .agent = agent,
					   .given = sfs_strdup(given),
					   .chosen = chosen,
					   .dir = sfs_strdup(given),
					   .dirty = true };
		SFS_PUSH(&catalog->roots, root);
	}
	pthread_mutex_unlock(&catalog->lock);
	free(given);
}

static int add_named(struct sfs_catalog *catalog, const char *argument)
{
	const struct sfs_agent *agent;
	struct sfs_str dir = sfs_str(argument);
	struct sfs_str name = { 0 };

	sfs_str_split(&dir, '=', &name);

	const int err = sfs_agent_named(&agent, name);

	if (!err)
		add_root(catalog, agent, dir.data, true);
	return err;
}

static int add_configured(struct sfs_catalog *catalog)
{
	SFS_JSON_MEMBERS (member, sfs_json_get(catalog->config->settings, "sources")) {
		const json_object *dirs = sfs_json_value(member);
		const struct sfs_agent *agent;
		const int err = sfs_agent_named(&agent, sfs_str(sfs_json_key(member)));

		if (err)
			return sfs_fail_within(err, "%s: \"sources\"", catalog->config->path);
		if (sfs_json_is_string(dirs))
			add_root(catalog, agent, sfs_json_as_text(dirs), true);
		SFS_JSON_EACH (dir, dirs)
			add_root(catalog, agent, sfs_json_as_text(dir), true);
	}
	return 0;
}

static bool may_discover(const struct sfs_config *config, const struct sfs_agent *agent)
{
	const json_object *setting =
		sfs_json_get(sfs_json_get(config->settings, "sources"), agent->name);

	return !config->no_discover && (!json_object_is_type(setting, json_type_boolean) ||
					json_object_get_boolean(setting));
}

/* One system call, which follows no link and enters no mount. False if it takes more to know. */
static bool is_absent(const char *dir, const char *home, int home_fd)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV };
	const char *below = sfs_path_within(dir, home);

	if (!below || !*below)
		return false;

	const int fd = (int)syscall(SYS_openat2, home_fd, below, &how, sizeof(how));
	const bool is_missing = fd < 0 && errno == ENOENT;

	sfs_close(fd);
	return is_missing;
}

/* Most agents are absent. A command has nothing to watch, and so need not scan their roots. */
static void spare_absent_roots(struct sfs_catalog *catalog)
{
	char *home = sfs_path_absolute("~");
	const int home_fd = open(home, O_PATH | O_DIRECTORY | O_CLOEXEC);

	SFS_EACH (root, &catalog->roots)
		(*root)->dirty = !is_absent((*root)->given, home, home_fd);
	sfs_close(home_fd);
	free(home);
}

int sfs_add_roots(struct sfs_catalog *catalog)
{
	int err = 0;

	SFS_EACH (argument, &catalog->config->sources)
		if (!err)
			err = add_named(catalog, *argument);
	if (!err)
		err = add_configured(catalog);
	for (const struct sfs_agent *const *agent = sfs_agents; !err && *agent; agent++) {
		struct sfs_strings dirs = { 0 };

		if (!(*agent)->layout.project_file && may_discover(catalog->config, *agent))
			sfs_layout_dirs(&dirs, &(*agent)->layout);
		SFS_EACH (dir, &dirs)
			add_root(catalog, *agent, *dir, false);
		sfs_strings_release(&dirs);
	}
	if (!catalog->watch)
		spare_absent_roots(catalog);
	return err;
}

static const char *name_in_projects(const struct sfs_agent *agent)
{
	return agent->project_store ? agent->project_store : agent->layout.project_file;
}

/* Here and below, `project` is known to lie outside the mounts. */
static void try_agent_in(struct sfs_catalog *catalog, const struct sfs_agent *agent,
			 const char *project)
{
	char *path = sfs_path_join(project, name_in_projects(agent));
	struct stat st;

	sfs_watch_project(catalog->watch, project, name_in_projects(agent));
	if (!lstat(path, &st) && !sfs_leads_into_mount(path)) {
		if (agent->layout.project_file)
			add_root(catalog, agent, project, false);
		else if (sfs_is_dir(path))
			add_root(catalog, agent, path, false);
	}
	free(path);
}

static void try_agents_in(struct sfs_catalog *catalog, const char *project)
{
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
		if (name_in_projects(*agent) && may_discover(catalog->config, *agent))
			try_agent_in(catalog, *agent, project);
}

static bool is_work_tree(const char *dir)
{
	char *git = sfs_path_join(dir, ".git");
	struct stat st;
	const bool has_git = !lstat(git, &st);

	free(git);
	return has_git;
}

/* An agent that is started below the top of a repository may have its files at the top. */
void sfs_try_project(struct sfs_catalog *catalog, const char *dir)
{
	if (sfs_leads_into_mount(dir))
		return;

	char *top = sfs_strdup(dir);

	try_agents_in(catalog, dir);
	for (char *slash; !is_work_tree(top); *slash = '\0') {
		if (!(slash = strrchr(top, '/')) || slash == top) {
			sfs_set_string(&top, dir);
			break;
		}
	}
	if (!sfs_same(top, dir))
		try_agents_in(catalog, top);
	free(top);
}

/* A directory that the user names may be a folder of projects, unless it is a repository. */
static void try_children(struct sfs_catalog *catalog, const struct sfs_root *folder)
{
	struct sfs_strings children = { 0 };

	if (sfs_leads_into_mount(folder->given) || is_work_tree(folder->given))
		return;
	sfs_watch_project(catalog->watch, folder->given, NULL);
	sfs_files_match(&children, NULL, folder->given, "[!.]*/");
	SFS_EACH (child, &children)
		if (!sfs_leads_into_mount(*child))
			try_agent_in(catalog, folder->agent, *child);
	sfs_strings_release(&children);
}

/* Adds the working directories that have not been tried. Needs the catalog's lock. */
static void find_new_projects(struct sfs_strings *out, struct sfs_catalog *catalog)
{
	if (catalog->tried_shape == catalog->shape)
		return;
	catalog->tried_shape = catalog->shape;
	SFS_MAP_EACH (slot, &catalog->cards) {
		const struct sfs_summary *summary =
			sfs_summary_plain(((const struct sfs_card *)slot->pointer)->summary);
		const char *dir = summary ? summary->meta.cwd : NULL;

		if (dir && dir[0] == '/' && sfs_map_mark(&catalog->tried_dirs, sfs_key(dir)))
			sfs_strings_add(out, dir);
	}
}

static void try_usual_projects(struct sfs_catalog *catalog)
{
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++) {
		struct sfs_strings dirs = { 0 };

		if ((*agent)->layout.project_file && may_discover(catalog->config, *agent))
			sfs_layout_dirs(&dirs, &(*agent)->layout);
		SFS_EACH (dir, &dirs)
			if (!sfs_leads_into_mount(*dir))
				try_agent_in(catalog, *agent, *dir);
		sfs_strings_release(&dirs);
	}
}

void sfs_try_projects(struct sfs_catalog *catalog)
{
	struct sfs_strings dirs = { 0 };
	SFS_ARRAY(const struct sfs_root *) folders = { 0 };

	/* No working directory is empty, so that key stands for the usual projects. */
	if (sfs_map_mark(&catalog->tried_dirs, sfs_key("")))
		try_usual_projects(catalog);
	pthread_mutex_lock(&catalog->lock);
	if (!catalog->config->no_discover)
		find_new_projects(&dirs, catalog);
	SFS_EACH (root, &catalog->roots)
		if ((*root)->chosen && (*root)->agent->layout.project_file)
			SFS_PUSH(&folders, *root);
	pthread_mutex_unlock(&catalog->lock);
	SFS_EACH (dir, &dirs)
		sfs_try_project(catalog, *dir);
	SFS_EACH (folder, &folders)
		try_children(catalog, *folder);
	sfs_strings_release(&dirs);
	free(folders.items);
}
