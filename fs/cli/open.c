/* From the common options to a catalog and a tree, and from a PATH to a file of that tree. */
#include "fs/cli/cli.h"

#include "core/actions/keeper.h"
#include "core/base/path.h"

bool sfs_takes_paths(const struct sfs_command *command)
{
	return strstr(command->operands.usage, "PATH") ||
	       strstr(command->operands.usage, "SESSION");
}

struct sfs_probe sfs_cli_probe(struct sfs_cli *cli, const char *mount_point)
{
	struct sfs_map_slot *slot = sfs_map_insert(&cli->probes, sfs_key(mount_point));

	if (!slot->pointer) {
		slot->pointer = sfs_alloc(sizeof(struct sfs_probe));

		const int err = sfs_probe_mount(slot->pointer, mount_point);

		if (err)
			sfs_say("%s", sfs_error_text(err));
	}
	return *(const struct sfs_probe *)slot->pointer;
}

int sfs_cli_check_reachable(struct sfs_cli *cli, const char *path)
{
	char *mount_point = sfs_mount_entered(path);
	int err = 0;

	if (mount_point && sfs_cli_probe(cli, mount_point).health == SFS_MOUNT_SILENT)
		err = sfs_fail(ETIMEDOUT,
			       "the mount on %s is not answering. If its process is stopped, "
			       "continue it with `fg` or `kill -CONT`; or run `sesfs unmount %s`",
			       mount_point, mount_point);
	free(mount_point);
	return err;
}

/* A real path means what its mount shows, so the command looks where that mount does. */
static void borrow_from_mount(struct sfs_cli *cli, const char *path)
{
	char *mount_point = sfs_mount_holding(NULL, path);
	const json_object *status = mount_point ? sfs_cli_probe(cli, mount_point).status : NULL;

	/* A masked mount has ~ in these paths. */
	if (sfs_json_text(status, "store"))
		cli->config.store = sfs_path_absolute(sfs_json_text(status, "store"));
	SFS_JSON_EACH (source, sfs_json_get(status, "sources")) {
		if (!sfs_json_flag(source, "exists"))
			continue;

		char *dir = sfs_path_absolute(sfs_json_text(source, "dir"));

		sfs_strings_adopt(&cli->config.sources,
				  sfs_sprintf("%s=%s", sfs_json_text(source, "format"), dir));
		free(dir);
	}
	free(mount_point);
}

/* Nor may a path in a masked mount give more than that shows. */
static int heed_masking(struct sfs_cli *cli, const char *path)
{
	char *mount_point = sfs_mount_holding(NULL, path);
	const bool is_masked =
		mount_point && sfs_json_flag(sfs_cli_probe(cli, mount_point).status, "redacted");

	free(mount_point);
	if (!is_masked)
		return 0;
	cli->config.redacts = cli->config.read_only = true;
	return cli->command->takes_masked
		       ? 0
		       : sfs_fail(EROFS, "%s is in a masked mount; name the session by its id",
				  path);
}

/* The usage line tells which of the words given may be real paths. */
static int check_paths(struct sfs_cli *cli)
{
	const char *usage = cli->command->operands.usage;
	const bool takes_files = sfs_takes_paths(cli->command) || strstr(usage, "FILE");
	const size_t paths = !takes_files ? 0 : strstr(usage, "...") ? SFS_ANY_NUMBER : 1;
	int err = 0;

	for (size_t i = 0; !err && i < SFS_MIN(paths, cli->operands.count); i++) {
		err = sfs_cli_check_reachable(cli, cli->operands.items[i]);
		if (!err && sfs_takes_paths(cli->command))
			err = heed_masking(cli, cli->operands.items[i]);
	}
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

	const int err = check_paths(cli);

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
			return sfs_cli_misuse(cli, "--source takes FORMAT=DIR, such as %s=~/backup",
					      sfs_agents[0]->name);
		if (sfs_agent_named(&agent, name))
			return sfs_cli_misuse(cli, "%s", sfs_error_text(-EINVAL));

		char *absolute = sfs_path_absolute(dir.data);

		if (!sfs_is_root(absolute))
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
	if (!err && !cli->tree) {
		sfs_keep_subagents_at_close(cli->catalog);
		cli->tree = sfs_tree_new(cli->catalog, NULL);
	}
	return err;
}

int sfs_cli_complete(struct sfs_cli *cli)
{
	const int err = sfs_cli_open(cli);

	if (!err)
		sfs_catalog_complete(cli->catalog, sfs_show_progress, (void *)"Reading");
	return err;
}

void sfs_cli_close(struct sfs_cli *cli)
{
	while (cli->files.count)
		sfs_file_drop(cli->files.items[--cli->files.count]);
	sfs_tree_free(cli->tree);
	sfs_catalog_close(cli->catalog);
	cli->tree = NULL;
	cli->catalog = NULL;
}

int sfs_cli_find(struct sfs_file **out, struct sfs_cli *cli, const char *path)
{
	/* Damage, and subagents inside a session's file, are found only by reading. */
	const bool needs_all =
		sfs_same(path, "errors.log") || sfs_str_starts(sfs_str(path), "subagents");
	int err = needs_all ? sfs_cli_complete(cli) : sfs_cli_open(cli);

	if (!err)
		err = sfs_cli_check_reachable(cli, path);
	if (!err)
		err = sfs_tree_find(out, cli->tree, path);
	if (!err)
		SFS_PUSH(&cli->files, *out);
	return err;
}

int sfs_cli_find_file(struct sfs_file **out, struct sfs_cli *cli, const char *path)
{
	const int err = sfs_cli_find(out, cli, path);

	if (err || !S_ISDIR(sfs_file_mode(*out)))
		return err;

	char *inner = sfs_path_join(path, "transcript.md");
	const bool found = !sfs_cli_find(out, cli, inner);

	free(inner);
	return found ? 0 : sfs_fail(EISDIR, "%s is a directory; `sesfs ls` lists it", path);
}

int sfs_cli_find_session(struct sfs_file **out, struct sfs_cli *cli, const char *path)
{
	const int err = sfs_cli_find(out, cli, path);

	if (err || sfs_file_card(*out))
		return err;
	return sfs_fail(EINVAL, "%s is not a session, nor inside one", path);
}

int sfs_cli_find_ids(struct sfs_strings *out, struct sfs_cli *cli)
{
	int err = sfs_cli_open(cli);

	for (size_t i = 0; !err && i < cli->operands.count; i++) {
		struct sfs_file *file;

		err = sfs_cli_find_session(&file, cli, cli->operands.items[i]);
		if (!err)
			sfs_strings_add_once(out, sfs_card_id(sfs_file_card(file)));
	}
	return err;
}
