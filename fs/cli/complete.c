/* What the shells' completions ask: `sesfs --complete WORD...`, the last word being unfinished. */
#include "fs/cli/cli.h"

#include <stdio.h>

#include "core/base/utf8.h"

static void offer(struct sfs_str typed, const char *before, const char *word, const char *after)
{
	char *whole = sfs_sprintf("%s%s%s", before, word, after);
	struct sfs_buf shown = { 0 };

	sfs_utf8_add_line(&shown, sfs_str(whole), SIZE_MAX);
	if (sfs_str_equal(sfs_str_head(sfs_str(whole), typed.len), typed) &&
	    sfs_same(shown.data, whole))
		puts(whole);
	sfs_buf_release(&shown);
	free(whole);
}

static void offer_options(struct sfs_str typed, const struct sfs_option *option)
{
	for (; option && option->name; option++)
		offer(typed, "--", option->name, "");
}

static const struct sfs_option *awaiting_value(const struct sfs_option *option,
					       const char *previous)
{
	for (; option && option->name; option++)
		if (option->value && sfs_str_starts(sfs_str(previous), "--") &&
		    sfs_same(previous + 2, option->name))
			return option;
	return NULL;
}

static void offer_entries(struct sfs_cli *cli, struct sfs_str typed, const char *path,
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
			(S_ISLNK(entry->type) &&
			 sfs_str_equal(sfs_str_head(sfs_str(inner), typed.len), typed) &&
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

	offer_entries(cli, sfs_str(typed), dir, dir);
	if (!slash) {
		offer(sfs_str(typed), "", "last", "/");
		offer_entries(cli, sfs_str(typed), "all", "");
	}
	free(dir);
}

static void offer_for(struct sfs_cli *cli, const char *previous, const char *typed)
{
	const struct sfs_command *command = cli->command;
	const struct sfs_option *option = awaiting_value(command->options, previous);

	if (!option)
		option = awaiting_value(sfs_common_options, previous);
	if (option && sfs_str_starts(sfs_str(option->value), "FORMAT")) {
		for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
			offer(sfs_str(typed), "", (*agent)->name,
			      strchr(option->value, '=') ? "=" : "");
	} else if (!option && typed[0] == '-') {
		offer_options(sfs_str(typed), command->options);
		offer_options(sfs_str(typed), sfs_common_options);
	} else if (!option && sfs_takes_paths(command)) {
		offer_paths(cli, typed);
	}
}

int sfs_complete(struct sfs_cli *cli, char *const *words, size_t count)
{
	for (const struct sfs_command *const *command = sfs_commands; count && *command;
	     command++) {
		if (count == 1)
			offer(sfs_str(words[0]), "", (*command)->name, "");
		else if (sfs_same((*command)->name, words[0]))
			cli->command = *command;
	}
	if (cli->command)
		offer_for(cli, words[count - 2], words[count - 1]);
	return 0;
}
