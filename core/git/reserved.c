#include "core/git/reserved.h"

#include <limits.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/mounts.h"
#include "core/base/path.h"
#include "core/git/remotes.h"

enum {
	LINKS_MAX = 40
};

/* Whose places are being added. */
struct owner {
	struct sfs_reserved *reserved;
	const struct sfs_agent *agent; /* NULL for sesfs */
	const char *root;	       /* being scanned */
	bool is_remote;
};

static uint64_t inode_key(const struct stat *st)
{
	return sfs_hash_number(sfs_hash_number(0, st->st_dev), st->st_ino);
}

/* Takes `path` and `cause` over. */
static struct sfs_place *new_place(const struct owner *owner, char *path, char *cause)
{
	struct sfs_place *place = sfs_alloc(sizeof(*place));

	place->path = path;
	place->cause = cause;
	place->is_agents = owner->agent != NULL;
	place->may_hold_projects = true;
	SFS_PUSH(&owner->reserved->places, place);
	return place;
}

static char *describe(const struct owner *owner, const char *verb)
{
	if (owner->is_remote)
		return sfs_sprintf("it %s a sync remote", verb);
	return sfs_sprintf("it %s %s's own files", verb,
			   owner->agent ? owner->agent->title : "sesfs");
}

static struct sfs_place *place_at(const struct owner *owner, const char *path, const char *verb)
{
	struct sfs_map_slot *slot = sfs_map_insert(&owner->reserved->by_path, sfs_key(path));

	if (!slot->pointer)
		slot->pointer = new_place(owner, sfs_strdup(path), describe(owner, verb));
	return slot->pointer;
}

/* Adds each symlink that is followed on the way to the absolute `path`. */
static void add_links(const struct owner *owner, const char *path, unsigned *links)
{
	if (!*path || sfs_same(path, "/") || *links >= LINKS_MAX)
		return;

	char *parent = sfs_strndup(path, (size_t)(sfs_path_name(path) - path) - 1);
	char target[PATH_MAX] = "";

	add_links(owner, parent, links);
	if (readlink(path, target, sizeof(target) - 1) > 0) {
		char *dir = sfs_path_resolve(*parent ? parent : "/");
		char *link = sfs_path_join(dir, sfs_path_name(path));
		char *next = *target == '/' ? sfs_strdup(target) : sfs_path_join(dir, target);

		place_at(owner, link, "leads to")->is_agents = false;
		++*links;
		add_links(owner, next, links);
		free(next);
		free(link);
		free(dir);
	}
	free(parent);
}

static void add_place(const struct owner *owner, const char *path, bool may_hold_projects)
{
	if (sfs_leads_into_mount(path))
		return;

	char *absolute = sfs_path_absolute(path);
	char *real = sfs_path_resolve(absolute);
	struct sfs_place *place = place_at(owner, real, "holds");
	unsigned links = 0;
	struct stat st;

	place->may_hold_projects &= may_hold_projects;
	if (!stat(real, &st)) {
		add_links(owner, absolute, &links);
		if (S_ISDIR(st.st_mode))
			sfs_map_put(&owner->reserved->by_inode, inode_key(&st), place);
	}
	free(real);
	free(absolute);
}

static void add_scanned_dir(void *context, const char *dir)
{
	const struct owner *owner = context;

	if (!sfs_same(dir, owner->root))
		add_place(owner, dir, false);
}

static void add_if_link(const struct owner *owner, const char *path)
{
	struct stat st;

	if (!lstat(path, &st) && S_ISLNK(st.st_mode))
		add_place(owner, path, false);
}

/* A scan shows where in `root` the sessions are, and which of them symlinks put elsewhere. */
static void add_sessions(struct owner owner, const char *root)
{
	struct sfs_scan scan = {
		.agent = owner.agent, .root = root, .watch = add_scanned_dir, .watcher = &owner
	};

	owner.root = root;
	if (!sfs_leads_into_mount(root) && sfs_is_dir(root))
		sfs_agent_scan(&scan);
	SFS_EACH (source, &scan.found) {
		add_if_link(&owner, source->path);
		SFS_EACH (path, &source->side_files)
			add_if_link(&owner, *path);
	}
	sfs_scan_release(&scan);
}

static void add_name(const struct owner *owner, const char *name)
{
	if (name)
		sfs_map_put(&owner->reserved->by_name, sfs_key(name),
			    new_place(owner, NULL, describe(owner, "holds")));
}

static void add_usual_places(struct sfs_reserved *out, const struct sfs_agent *agent,
			     const char *dir)
{
	const struct owner owner = { out, agent };
	struct sfs_strings paths = { 0 };

	if (!agent->layout.project_file)
		sfs_layout_dirs(&paths, &agent->layout);
	SFS_EACH (root, &paths) {
		char *real = sfs_path_resolve(*root);

		if (dir && sfs_path_within(dir, real))
			add_sessions(owner, *root);
		free(real);
	}
	for (size_t i = 0; i < SFS_COUNT(agent->in_home) && agent->in_home[i]; i++)
		sfs_strings_adopt(&paths, sfs_path_in_home(agent->in_home[i]));
	SFS_EACH (path, &paths)
		add_place(&owner, *path, true);
	add_name(&owner, agent->project_store);
	add_name(&owner, agent->layout.project_file);
	sfs_strings_release(&paths);
}

/* The path of a remote that has been deleted is free for other uses. */
static void add_used_remotes(struct sfs_reserved *out, const struct sfs_config *config)
{
	const struct owner owner = { out, .is_remote = true };
	struct sfs_strings remotes = { 0 };

	sfs_sync_remotes(&remotes, config);
	SFS_EACH (remote, &remotes)
		if (**remote == '/' && !sfs_leads_into_mount(*remote) &&
		    sfs_is_bare_repository(*remote))
			add_place(&owner, *remote, false);
	sfs_strings_release(&remotes);
}

void sfs_reserved_add_remote(struct sfs_reserved *reserved, const char *dir, const char *path)
{
	const struct owner owner = { reserved, .is_remote = true };
	char *whole = *path ? sfs_sprintf("%s/%s", dir[1] ? dir : "", path) : sfs_strdup(dir);

	place_at(&owner, whole, "holds")->may_hold_projects = false;
	free(whole);
}

static void add_remotes_around(struct sfs_reserved *out, const char *dir)
{
	char *parent = sfs_path_parent(dir);

	if (sfs_is_sync_remote(dir))
		sfs_reserved_add_remote(out, dir, "");
	else if (!sfs_same(parent, dir))
		add_remotes_around(out, parent);
	free(parent);
}

void sfs_reserved_find(struct sfs_reserved *out, struct sfs_catalog *catalog, const char *dir)
{
	const struct sfs_config *config = sfs_catalog_config(catalog);
	const struct owner sesfs = { out };
	struct sfs_report report;

	add_place(&sesfs, config->store, false);
	add_place(&sesfs, config->cache, false);
	add_place(&sesfs, config->path, false);
	add_used_remotes(out, config);
	if (dir && !sfs_leads_into_mount(dir))
		add_remotes_around(out, dir);
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
		add_usual_places(out, *agent, dir);
	sfs_catalog_report(&report, catalog);
	SFS_EACH (source, &report.sources) {
		const struct owner agent = { out, source->agent };

		/* Of a project, only the one file is the agent's; of a zip, all. */
		if (!source->agent->layout.project_file ||
		    (source->exists && sfs_is_file(source->dir)))
			add_place(&agent, source->dir, true);
		add_sessions(agent, source->dir);
	}
	sfs_report_release(&report);
}

void sfs_reserved_release(struct sfs_reserved *reserved)
{
	SFS_EACH (place, &reserved->places) {
		free((*place)->path);
		free((*place)->cause);
		free(*place);
	}
	free(reserved->places.items);
	sfs_map_release(&reserved->by_path);
	sfs_map_release(&reserved->by_inode);
	sfs_map_release(&reserved->by_name);
	*reserved = (struct sfs_reserved){ 0 };
}

int sfs_reserved_check_dir(const struct sfs_reserved *reserved, const char *dir)
{
	const struct sfs_place *found =
		sfs_map_get(&reserved->by_name, sfs_key(sfs_path_name(dir)));

	SFS_EACH (place, &reserved->places) {
		const char *rest = (*place)->path ? sfs_path_within(dir, (*place)->path) : NULL;

		if (rest && (!*rest || !(*place)->may_hold_projects))
			found = *place;
	}
	return found ? sfs_fail(EINVAL, "%s is neither saved nor restored: %s", dir, found->cause)
		     : 0;
}

const struct sfs_place *sfs_reserved_at(const struct sfs_reserved *reserved, const char *dir,
					struct sfs_str path)
{
	char *whole = sfs_sprintf("%s/%.*s", dir[1] ? dir : "", SFS_STR_ARG(path));
	const struct sfs_place *place = sfs_map_get(&reserved->by_path, sfs_key(whole));

	if (!place)
		place = sfs_map_get(&reserved->by_name, sfs_key(sfs_path_name(whole)));
	free(whole);
	return place;
}

const struct sfs_place *sfs_reserved_inode(const struct sfs_reserved *reserved,
					   const struct stat *st)
{
	return sfs_map_get(&reserved->by_inode, inode_key(st));
}
