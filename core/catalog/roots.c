/* Which of the agents' directories to look in: those named, those in the settings, the usual. */
#include "core/catalog/private.h"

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

		if (may_discover(catalog->config, *agent))
			sfs_layout_dirs(&dirs, &(*agent)->layout);
		SFS_EACH (dir, &dirs)
			add_root(catalog, *agent, *dir, false);
		sfs_strings_release(&dirs);
	}
	return err;
}

void sfs_try_project(struct sfs_catalog *catalog, const char *dir)
{
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++) {
		if (!(*agent)->project_store || !may_discover(catalog->config, *agent))
			continue;

		char *store = sfs_path_join(dir, (*agent)->project_store);

		if (!sfs_leads_into_mount(store)) {
			sfs_watch_project(catalog->watch, dir, (*agent)->project_store);
			if (sfs_is_dir(store))
				add_root(catalog, *agent, store, false);
		}
		free(store);
	}
}

void sfs_try_projects(struct sfs_catalog *catalog)
{
	struct sfs_strings dirs = { 0 };

	pthread_mutex_lock(&catalog->lock);
	if (catalog->tried_shape != catalog->shape) {
		SFS_MAP_EACH (slot, &catalog->cards) {
			const struct sfs_summary *summary =
				((const struct sfs_card *)slot->pointer)->summary;
			const char *dir = summary ? summary->meta.cwd : NULL;

			if (dir && dir[0] == '/' &&
			    sfs_map_mark(&catalog->tried_dirs, sfs_key(dir)))
				sfs_strings_add(&dirs, dir);
		}
	}
	catalog->tried_shape = catalog->shape;
	pthread_mutex_unlock(&catalog->lock);
	SFS_EACH (dir, &dirs)
		sfs_try_project(catalog, *dir);
	sfs_strings_release(&dirs);
}
