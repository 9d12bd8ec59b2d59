/* What the shells' completions ask: `sesfs --complete WORD...`, the last word being unfinished. */
#include "fs/cli/cli.h"

#include <stdio.h>

#include "core/actions/import.h"
#include "core/base/utf8.h"
#include "core/views/document.h"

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

/* A folder `slices` lists only examples, so this offers the terms that can stand as they are. */
static void offer_slices(const char *typed, const char *name)
{
	static const char *const terms[] = { "chat", "brief",	  "redacted", "errors",
					     "user", "assistant", "tool",     "last-10" };
	static const char *const endings[] = { ".md", ".jsonl", ".html" };
	const char *comma = strrchr(name, ',');
	char *before = sfs_strndup(typed, (size_t)((comma ? comma + 1 : name) - typed));

	for (size_t i = 0; i < SFS_COUNT(terms); i++)
		for (size_t k = 0; k < SFS_COUNT(endings); k++)
			offer(typed, before, terms[i], endings[k]);
	free(before);
}

/* A project may have a folder with that name too, under `written` or `files`. */
static bool is_slices(struct sfs_cli *cli, const char *dir)
{
	char *example = sfs_sprintf("%sfirst-1.md", dir);
	struct sfs_file *file;
	const bool found =
		sfs_str_ends(sfs_str(dir), "/slices/") && !sfs_cli_find(&file, cli, example);

	free(example);
	return found;
}

static void offer_paths(struct sfs_cli *cli, const char *typed)
{
	const char *slash = strrchr(typed, '/');
	char *dir = sfs_strndup(typed, slash ? (size_t)(slash - typed) + 1 : 0);

	if (slash && slash[1] && is_slices(cli, dir))
		offer_slices(typed, slash + 1);
	else
		offer_entries(cli, typed, dir, dir);
	if (!slash) {
		offer(typed, "", "last", "/");
		offer_entries(cli, typed, "all", "");
	}
	free(dir);
}

/* Adds the formats that are of use to `option`. */
static void list_formats(struct sfs_strings *out, const struct sfs_command *command,
			 const struct sfs_option *option)
{
	const bool is_format = sfs_same(option->name, "format");
	const bool writes = is_format || sfs_same(option->name, "in");

	if (is_format && command == &sfs_import_command) {
		sfs_import_formats(out);
		return;
	}
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
		if (!writes || (*agent)->export)
			sfs_strings_add(out, (*agent)->name);
	for (const struct sfs_document_format *format = sfs_document_formats;
	     is_format && format->name; format++)
		sfs_strings_add(out, format->name);
}

static void offer_values(const struct sfs_cli *cli, const char *typed, const char *before,
			 const struct sfs_option *option)
{
	struct sfs_strings formats = { 0 };

	for (const char *const *choice = option->choices; choice && *choice; choice++)
		offer(typed, before, *choice, "");
	if (sfs_str_starts(sfs_str(option->value), "FORMAT"))
		list_formats(&formats, cli->command, option);
	SFS_EACH (name, &formats)
		offer(typed, before, *name, strchr(option->value, '=') ? "=" : "");
	sfs_strings_release(&formats);
}

/* The option spelt `word` if it takes a value, or else NULL. */
static const struct sfs_option *find_awaiting(const struct sfs_cli *cli, struct sfs_str word)
{
	const char *near;
	const struct sfs_option *option =
		sfs_str_starts(word, "-") ? sfs_cli_find_option(&near, cli, word) : NULL;

	return option && option->value ? option : NULL;
}

static void offer_for(struct sfs_cli *cli, const char *previous, const char *typed)
{
	const size_t name_len = strcspn(typed, "=");
	const struct sfs_option *awaiting = find_awaiting(cli, sfs_str(previous));
	const struct sfs_option *joined =
		typed[name_len] ? find_awaiting(cli, (struct sfs_str){ typed, name_len }) : NULL;

	if (awaiting) {
		offer_values(cli, typed, "", awaiting);
	} else if (joined) {
		char *before = sfs_strndup(typed, name_len + 1);

		offer_values(cli, typed, before, joined);
		free(before);
	} else if (typed[0] == '-') {
		offer_options(typed, cli->command->options);
		offer_options(typed, sfs_common_options);
	} else if (sfs_takes_paths(cli->command)) {
		offer_paths(cli, typed);
	}
}

void sfs_print_completions(struct sfs_cli *cli, char *const *words, size_t count)
{
	const bool wants_command = count == 1 || (count == 2 && sfs_same(words[0], "help"));

	if (count == 1 && words[0][0] == '-') {
		offer(words[0], "--", "help", "");
		offer(words[0], "--", "version", "");
	}
	for (const struct sfs_command *const *command = sfs_commands; count && *command;
	     command++) {
		if (wants_command)
			offer(words[count - 1], "", (*command)->name, "");
		else if (sfs_same((*command)->name, words[0]))
			cli->command = *command;
	}
	if (cli->command)
		offer_for(cli, words[count - 2], words[count - 1]);
}
