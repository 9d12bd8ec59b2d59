#include "fs/cli/cli.h"

#include <stdio.h>

#include "core/base/path.h"

const struct sfs_option sfs_common_options[] = {
	{ "store", 0, "DIR", "use this store rather than ~/.local/share/sesfs" },
	{ "source", 0, "FORMAT=DIR", "read an agent's sessions from DIR; may be repeated" },
	{ "no-discover", 0, NULL, "do not look in the agents' usual places" },
	{ "help", 'h', NULL, "show how to use a command" },
	{ 0 },
};

void sfs_cli_suggest_help(const struct sfs_cli *cli)
{
	fprintf(stderr, "Try `sesfs %s --help`.\n", cli->command->name);
}

const struct sfs_option *sfs_cli_find_option(const char **near, const struct sfs_cli *cli,
					     struct sfs_str word)
{
	const struct sfs_option *const tables[] = { cli->command->options, sfs_common_options };
	const bool is_long = sfs_str_take(&word, "--");

	for (size_t i = 0; i < SFS_COUNT(tables); i++) {
		for (const struct sfs_option *option = tables[i]; option->name; option++) {
			if (is_long ? sfs_str_is(word, option->name)
				    : word.len == 2 && word.data[1] == option->letter)
				return option;
			if (is_long && sfs_is_near(word.data, option->name))
				*near = option->name;
		}
	}
	return NULL;
}

/* -1 if the value is none of its option's choices. */
static int place_of_choice(const struct sfs_given *given)
{
	for (int i = 0; given->option->choices[i]; i++)
		if (sfs_same(given->value, given->option->choices[i]))
			return i;
	return -1;
}

static int refuse_choice(const struct sfs_cli *cli, const struct sfs_option *option)
{
	const char *const *words = option->choices;
	struct sfs_buf all = { 0 };

	for (int i = 0; words[i]; i++)
		sfs_buf_printf(&all, "%s%s", !i ? "" : words[i + 1] ? ", " : " or ", words[i]);

	const int result = sfs_cli_misuse(cli, "--%s takes %s", option->name, all.data);

	sfs_buf_release(&all);
	return result;
}

/* Takes one option, and its value, off `*argv`. */
static int take_option(struct sfs_cli *cli, char *const **argv)
{
	const char *word = *(*argv)++;
	const char *equals = word[1] == '-' ? strchr(word, '=') : NULL;
	const struct sfs_str name =
		equals ? (struct sfs_str){ word, (size_t)(equals - word) } : sfs_str(word);
	const char *near = NULL;
	struct sfs_given given = { sfs_cli_find_option(&near, cli, name),
				   equals ? equals + 1 : NULL };

	if (!given.option && word[1] != '-' && cli->command->takes_dashes) {
		SFS_PUSH(&cli->operands, word);
		return 0;
	}
	if (!given.option)
		return sfs_cli_misuse(cli, "%s has no option %.*s%s%s%s", cli->command->name,
				      SFS_STR_ARG(name), near ? "; did you mean --" : "",
				      near ? near : "", near ? "?" : "");
	if (!given.option->value && given.value)
		return sfs_cli_misuse(cli, "--%s takes no value", given.option->name);
	if (!given.value)
		given.value = !given.option->value ? "" : **argv ? *(*argv)++ : NULL;
	if (!given.value)
		return sfs_cli_misuse(cli, "--%s needs a value: %s", given.option->name,
				      given.option->value);
	if (given.option->choices && place_of_choice(&given) < 0)
		return refuse_choice(cli, given.option);
	SFS_PUSH(&cli->given, given);
	return 0;
}

int sfs_cli_parse(struct sfs_cli *cli, char *const *argv)
{
	const struct sfs_command *command = cli->command;

	for (bool options_end = false; *argv;) {
		if (options_end || (*argv)[0] != '-' || !(*argv)[1]) {
			SFS_PUSH(&cli->operands, *argv++);
		} else if (sfs_same(*argv, "--")) {
			options_end = true;
			argv++;
		} else if (take_option(cli, &argv)) {
			return SFS_EXIT_USAGE;
		}
	}
	if (!sfs_cli_option(cli, "help") && (cli->operands.count < command->operands.least ||
					     cli->operands.count > command->operands.most))
		return sfs_cli_misuse(cli, "usage: sesfs %s %s", command->name,
				      command->operands.usage);
	return 0;
}

const char *sfs_cli_option(const struct sfs_cli *cli, const char *name)
{
	const char *value = NULL;

	SFS_EACH (given, &cli->given)
		if (sfs_same(given->option->name, name))
			value = given->value;
	return value;
}

int sfs_cli_number(uint64_t *out, const struct sfs_cli *cli, const char *name)
{
	const char *value = sfs_cli_option(cli, name);

	if (value && !sfs_str_to_number(sfs_str(value), out))
		return sfs_cli_misuse(cli, "--%s takes a whole number, not \"%s\"", name, value);
	return 0;
}

int sfs_cli_choice(const struct sfs_cli *cli, const char *name)
{
	int place = 0;

	SFS_EACH (given, &cli->given)
		if (sfs_same(given->option->name, name))
			place = place_of_choice(given);
	return place;
}

static const char *own(struct sfs_cli *cli, char *path)
{
	sfs_strings_adopt(&cli->paths, path);
	return path;
}

const char *sfs_cli_path_option(struct sfs_cli *cli, const char *name)
{
	const char *value = sfs_cli_option(cli, name);

	return value ? own(cli, sfs_path_absolute(value)) : NULL;
}

const char *sfs_cli_mount_point(struct sfs_cli *cli)
{
	return own(cli,
		   sfs_path_resolve(cli->operands.count ? cli->operands.items[0] : "~/sessions"));
}

const char *sfs_cli_operand(const struct sfs_cli *cli, size_t index)
{
	return index < cli->operands.count ? cli->operands.items[index] : NULL;
}
