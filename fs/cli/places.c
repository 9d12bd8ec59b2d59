/* From what the user typed to a file of the tree. */
#include "fs/cli/cli.h"

#include "core/base/path.h"

bool sfs_takes_paths(const struct sfs_command *command)
{
	return strstr(command->operands.usage, "PATH") ||
	       strstr(command->operands.usage, "SESSION");
}

/* The part of a real path that lies inside a mount, or NULL. `mount_point` may be NULL too. */
static char *inside_mount(const char *path, char **mount_point)
{
	struct sfs_strings mounts = { 0 };
	char *inside = NULL;

	sfs_find_mounts(&mounts);

	char *real = mounts.count ? realpath(path, NULL) : NULL;

	SFS_EACH (dir, &mounts) {
		if (!real || inside || !sfs_path_within(real, *dir))
			continue;
		inside = sfs_strdup(sfs_path_within(real, *dir));
		if (mount_point)
			*mount_point = sfs_strdup(*dir);
	}
	sfs_strings_release(&mounts);
	free(real);
	return inside;
}

/* A real path means what its mount shows, so the command looks where that mount does. */
static void borrow_from_mount(struct sfs_cli *cli, const char *path)
{
	char *mount_point = NULL;

	free(inside_mount(path, &mount_point));

	const json_object *status = mount_point ? sfs_cli_probe(cli, mount_point).status : NULL;

	if (status)
		sfs_set_string(&cli->config.store, sfs_json_text(status, "store"));
	SFS_JSON_EACH (source, sfs_json_get(status, "sources"))
		if (sfs_json_flag(source, "exists"))
			sfs_strings_adopt(&cli->config.sources,
					  sfs_sprintf("%s=%s", sfs_json_text(source, "format"),
						      sfs_json_text(source, "dir")));
	free(mount_point);
}

/* The usage line tells which of the words given may be real paths. */
static int check_arguments_reachable(struct sfs_cli *cli)
{
	const char *usage = cli->command->operands.usage;
	const bool takes_files = sfs_takes_paths(cli->command) || strstr(usage, "FILE");
	const size_t paths = !takes_files ? 0 : strstr(usage, "...") ? SFS_ANY_NUMBER : 1;
	int err = 0;

	for (size_t i = 0; !err && i < SFS_MIN(paths, cli->operands.count); i++)
		err = sfs_cli_check_reachable(cli, cli->operands.items[i]);
	SFS_EACH (given, &cli->given) {
		const char *equals = strchr(given->value, '=');

		if (!err && sfs_same(given->option->value, "DIR"))
			err = sfs_cli_check_reachable(cli, given->value);
		if (!err && sfs_same(given->option->value, "FORMAT=DIR") && equals)
			err = sfs_cli_check_reachable(cli, equals + 1);
	}
	return err;
}

int sfs_cli_configure(struct sfs_cli *cli)
{
	const char *store = sfs_cli_option(cli, "store");

	if (cli->config.path)
		return 0;
	if (store && !*store)
		return sfs_cli_misuse(cli, "--store needs a directory");

	const int err = check_arguments_reachable(cli);

	if (err)
		return err;
	if (store)
		cli->config.store = sfs_path_absolute(store);
	else if (cli->operands.count && sfs_takes_paths(cli->command))
		borrow_from_mount(cli, cli->operands.items[0]);
	cli->config.no_discover = sfs_cli_option(cli, "no-discover") != NULL;
	SFS_EACH (given, &cli->given) {
		struct sfs_str dir = sfs_str(given->value);
		const struct sfs_agent *agent;
		struct sfs_str name = { 0 };

		if (!sfs_same(given->option->name, "source"))
			continue;
		if (!sfs_str_split(&dir, '=', &name) || !dir.len)
			return sfs_cli_misuse(
				cli, "--source takes FORMAT=DIR, such as claude-code=~/.claude");
		if (sfs_agent_named(&agent, name))
			return sfs_cli_misuse(cli, "%s", sfs_error_text(-EINVAL));

		char *absolute = sfs_path_absolute(dir.data);

		if (!sfs_is_dir(absolute))
			sfs_say("warning: --source %s: %s is no directory yet", agent->name,
				absolute);
		sfs_strings_adopt(&cli->config.sources,
				  sfs_sprintf("%s=%s", agent->name, absolute));
		free(absolute);
	}
	return sfs_config_load(&cli->config);
}

int sfs_cli_open(struct sfs_cli *cli)
{
	int err = sfs_cli_configure(cli);

	if (!err && !cli->catalog)
		err = sfs_catalog_open(&cli->catalog, &cli->config);
	if (!err && !cli->tree)
		cli->tree = sfs_tree_new(cli->catalog, NULL);
	return err;
}

int sfs_cli_complete(struct sfs_cli *cli)
{
	char label[] = "Reading";
	const int err = sfs_cli_open(cli);

	if (!err)
		sfs_catalog_complete(cli->catalog, sfs_show_progress, label);
	return err;
}

/* The session that `word` stands for whatever the sessions are called, or NULL. */
static struct sfs_card *reserved_for(struct sfs_catalog *catalog, const char *word)
{
	struct sfs_card *newest = NULL;

	if (!sfs_means_newest(word))
		return sfs_catalog_by_id(catalog, word);
	sfs_catalog_recent(&newest, 1, catalog);
	return newest;
}

/*
 * A session can be named as another's id, and a store or an archive can hold one named `last`.
 * To guess which is meant could purge the wrong one.
 */
static int check_unambiguous(struct sfs_catalog *catalog, const char *path)
{
	static const enum sfs_collection collections[] = { SFS_ALL, SFS_SUBAGENTS, SFS_TRASH };
	char *word = sfs_strndup(path, strcspn(path, "/"));
	const struct sfs_card *meant = reserved_for(catalog, word);
	int err = 0;

	for (size_t i = 0; meant && !err && i < SFS_COUNT(collections); i++) {
		const struct sfs_card *named = sfs_catalog_named(catalog, collections[i], word);

		if (named && named != meant)
			err = sfs_fail(EINVAL,
				       "\"%s\" could mean two sessions. Write %s/%s for the one of "
				       "that name, or by-id/%s for the %s; `mv` renames a session",
				       word, sfs_collection_name(collections[i]), word,
				       sfs_card_id(meant),
				       sfs_means_newest(word) ? "newest" : "other");
	}
	free(word);
	return err;
}

static int find_card(struct sfs_card **out, struct sfs_catalog *catalog, const char *word)
{
	if (sfs_means_newest(word))
		return sfs_catalog_recent(out, 1, catalog)
			       ? 0
			       : sfs_fail(ENOENT, "there are no sessions yet");
	*out = sfs_catalog_named(catalog, SFS_ALL, word);
	if (!*out)
		*out = sfs_catalog_named(catalog, SFS_SUBAGENTS, word);
	if (!*out && !sfs_catalog_by_id(catalog, word))
		*out = sfs_catalog_named(catalog, SFS_TRASH, word);
	return *out ? 0 : sfs_catalog_by_prefix(out, catalog, word);
}

/* Writes out a first part that stands for a session. */
static int expand(char **out, struct sfs_cli *cli, const char *path)
{
	char *first = sfs_strndup(path, strcspn(path, "/"));
	struct sfs_file *top = NULL;
	struct sfs_card *card = NULL;
	struct sfs_row row = { 0 };
	int err = sfs_tree_walk(&top, cli->tree, first, false)
			  ? find_card(&card, cli->catalog, first)
			  : 0;

	if (!err && !top) {
		sfs_card_row(&row, card);

		char *session = sfs_cli_row_path(&row);

		*out = sfs_sprintf("%s%s", session, path + strlen(first));
		free(session);
	} else if (!err) {
		*out = sfs_strdup(path);
	}
	sfs_row_release(&row);
	sfs_file_drop(top);
	free(first);
	return err;
}

int sfs_cli_find(struct sfs_file **out, struct sfs_cli *cli, const char *path)
{
	/* Damage, and subagents inside a session's file, are found only by reading. */
	const bool needs_all =
		sfs_same(path, "errors.log") || sfs_str_starts(sfs_str(path), "subagents");
	int err = needs_all ? sfs_cli_complete(cli) : sfs_cli_open(cli);

	*out = NULL;
	if (!err)
		err = sfs_cli_check_reachable(cli, path);
	if (!err)
		err = check_unambiguous(cli->catalog, path);

	char *inside = err ? NULL : inside_mount(path, NULL);

	if (!err && !inside)
		err = expand(&inside, cli, path);
	if (!err) {
		sfs_error_clear();
		err = sfs_tree_walk(out, cli->tree, inside, true);
		if (err)
			sfs_fail_within(err, "%s", path);
	}
	free(inside);
	return err;
}

int sfs_cli_find_file(struct sfs_file **out, struct sfs_cli *cli, const char *path,
		      const char *usual)
{
	const int err = sfs_cli_find(out, cli, path);

	if (err || !S_ISDIR(sfs_file_mode(*out)))
		return err;
	sfs_file_drop(*out);

	char *inner = sfs_path_join(path, usual);
	const bool found = !sfs_cli_find(out, cli, inner);

	free(inner);
	return found ? 0 : sfs_fail(EISDIR, "%s is a directory; `sesfs ls` lists it", path);
}

int sfs_cli_find_session(struct sfs_file **out, struct sfs_cli *cli, const char *path)
{
	const int err = sfs_cli_find(out, cli, path);

	if (err || sfs_file_card(*out))
		return err;
	sfs_file_drop(*out);
	*out = NULL;
	return sfs_fail(EINVAL, "%s is not a session, nor inside one", path);
}

char *sfs_cli_row_path(const struct sfs_row *row)
{
	return sfs_sprintf("%s/%s", sfs_collection_name(row->collection), row->name);
}
