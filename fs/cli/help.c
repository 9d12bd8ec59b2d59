#include "fs/cli/cli.h"

#include <stdio.h>

enum {
	OPTION_COLUMNS = 24,
	WORD_MAX = 32
};

static void print_options(const struct sfs_option *option)
{
	for (; option->name; option++) {
		const char letter[] = { '-', option->letter, ',', '\0' };
		char *spelling =
			sfs_sprintf("--%s %s", option->name, option->value ? option->value : "");

		printf("  %3s %-*s %s\n", option->letter ? letter : "", OPTION_COLUMNS, spelling,
		       option->help);
		free(spelling);
	}
}

/* A group runs from its first command to the next group's, in the order of `sfs_commands`. */
static void print_heading(const struct sfs_command *command)
{
	static const struct {
		const char *heading;
		const struct sfs_command *first;
	} groups[] = {
		{ "Mount", &sfs_mount_command },
		{ "Find", &sfs_recall_command },
		{ "Read", &sfs_list_command },
		{ "Write", &sfs_append_command },
		{ "Resume and share", &sfs_resume_command },
		{ "Keep", &sfs_keep_command },
		{ "Maintain", &sfs_index_command },
	};

	for (size_t i = 0; i < SFS_COUNT(groups); i++)
		if (groups[i].first == command)
			printf("\n%s\n", groups[i].heading);
}

void sfs_print_overview(void)
{
	puts("sesfs shows AI agents' conversations as files.\n\nusage: sesfs COMMAND "
	     "[OPTION...]\n       sesfs --version");
	for (const struct sfs_command *const *command = sfs_commands; *command; command++) {
		print_heading(*command);
		printf("  %-11s %s\n", (*command)->name, (*command)->summary);
	}
	puts("\nAfter any command:");
	print_options(sfs_common_options);
	puts("\nA PATH is a path of the tree, such as latest/slices/last-5.md, or a real one "
	     "inside a mount.\n"
	     "It may also start with a SESSION: a name, an id or the start of one, or `last`.\n"
	     "A FORMAT names an agent, such as claude-code or codex; `man sesfs` lists them.\n"
	     "\nTo begin:\n  sesfs mount && cat ~/sessions/README.md");
}

void sfs_print_help(const struct sfs_command *command)
{
	printf("usage: sesfs %s [OPTION...]%s%s\n\n%c%s.\n\n", command->name,
	       *command->operands.usage ? " " : "", command->operands.usage,
	       command->summary[0] & ~0x20, command->summary + 1);
	print_options(command->options);
	print_options(sfs_common_options);
	printf("\nExample:\n  %s\n", command->example);
}

bool sfs_is_near(const char *typed, const char *word)
{
	const size_t len = strlen(word);
	const size_t typed_len = strlen(typed);
	size_t edits[WORD_MAX + 1][WORD_MAX + 1];

	if (len > WORD_MAX || typed_len > WORD_MAX)
		return false;
	for (size_t i = 0; i <= typed_len; i++) {
		for (size_t k = 0; k <= len; k++) {
			size_t least = i + k;

			if (i && k)
				least = SFS_MIN(SFS_MIN(edits[i - 1][k], edits[i][k - 1]) + 1,
						edits[i - 1][k - 1] +
							(typed[i - 1] != word[k - 1]));
			if (i > 1 && k > 1 && typed[i - 1] == word[k - 2] &&
			    typed[i - 2] == word[k - 1])
				least = SFS_MIN(least, edits[i - 2][k - 2] + 1);
			edits[i][k] = least;
		}
	}
	return edits[typed_len][len] <= (len > 5 ? 2U : 1U) ||
	       (typed_len >= 3 && !strncmp(typed, word, typed_len));
}
