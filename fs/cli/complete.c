/* What the shells' completions ask: `sesfs --complete WORD...`, the last word being unfinished. */
#include "fs/cli/cli.h"

#include <stdio.h>

#include "core/base/utf8.h"

static void offer(const char *typed, const char *before, const char *word, const char *after)
{
	char *whole = sfs_sprintf("%s%s%s", before, word, after);
	struct sfs_buf shown = { 0 };

	sfs_utf8_add_line(&shown, sfs_str(whole), SIZE_MAX);
	if (sfs_str_starts(sfs_str(whole), typed) && sfs_same(shown.data, whole))
		puts(whole);
	sfs_buf_release(&shown);
	free(whole);
}

static void offer_options(const char *typed, const struct sfs_option *option)
{
	for (; option->name; option++)
		offer(typed, "--", option->name, "");
}

static void offer_entries(struct sfs_cli *cli, const char *typed, const char *path,
			  const char *before)
{
	struct sfs_listing listing = { 0 };
	struct sfs_file *dir;

	if (!sfs_cli_find(&dir, cli, path))
		sfs_dir_list(&listing, dir);
	SFS_EACH (entry, &listing) {
		struct sfs_file *file = NULL;
		char *inner = sfs_sprintf("%s%s", before, entry->name);
		const bool is_dir =
			S_ISDIR(entry->type) ||
			(S_ISLNK(entry->type) && sfs_str_starts(sfs_str(inner), typed) &&
			 !sfs_cli_find(&file, cli, inner) && S_ISDIR(sfs_file_mode(file)));

		offer(typed, before, entry->name, is_dir ? "/" : "");
		free(inner);
	}
	sfs_listing_release(&listing);
}

static void offer_paths(struct sfs_cli *cli, const char *typed)
{
	const char *slash = strrchr(typed, '/');
	char *dir = sfs_strndup(typed, slash ? (size_t)(slash - typed) + 1 : 0);

	offer_entries(cli, typed, dir, dir);
	if (!slash) {
		offer(typed, "", "last", "/");
		offer_entries(cli, typed, "all", "");
	}
	free(dir);
}

static void offer_for(struct sfs_cli *cli, const char *previous, const char *typed)
{
	const struct sfs_command *command = cli->command;
	const char *near;
	const struct sfs_option *option =
		sfs_str_starts(sfs_str(previous), "--")
			? sfs_cli_find_option(&near, cli, sfs_str(previous))
			: NULL;
	const char *awaited = option ? option->value : NULL;

	if (sfs_str_starts(sfs_str(awaited), "FORMAT")) {
		for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
			offer(typed, "", (*agent)->name, strchr(awaited, '=') ? "=" : "");
	} else if (!awaited && typed[0] == '-') {
		offer_options(typed, command->options);
		offer_options(typed, sfs_common_options);
	} else if (!awaited && sfs_takes_paths(command)) {
		offer_paths(cli, typed);
	}
}

void sfs_print_completions(struct sfs_cli *cli, char *const *words, size_t count)
{
	for (const struct sfs_command *const *command = sfs_commands; count && *command;
	     command++) {
		if (count == 1)
			offer(words[0], "", (*command)->name, "");
		else if (sfs_same((*command)->name, words[0]))
			cli->command = *command;
	}
	if (cli->command)
		offer_for(cli, words[count - 2], words[count - 1]);
}
