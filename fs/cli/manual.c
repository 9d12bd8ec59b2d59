/* The commands and formats in sesfs(1), which the build makes from the program's own tables. */
#include "fs/cli/cli.h"

#include <stdio.h>

static void print_text(const char *text)
{
	static const char special[] = "-\\'`~\n";
	static const char *const escapes[] = { "\\-", "\\e", "\\(aq", "\\(ga", "\\(ti", "\n\\&" };

	fputs("\\&", stdout);
	for (; *text; text++) {
		const char *found = strchr(special, *text);

		if (found)
			fputs(escapes[found - special], stdout);
		else
			putchar(*text);
	}
}

static void print_options(const struct sfs_option *option)
{
	for (; option->name; option++) {
		fputs(".TP\n\\fB", stdout);
		if (option->letter)
			printf("\\-%c\\fR, \\fB", option->letter);
		fputs("\\-\\-", stdout);
		print_text(option->name);
		printf("\\fR \\fI%s\\fR\n", option->value ? option->value : "");
		print_text(option->help);
		putchar('\n');
	}
}

void sfs_print_manual(void)
{
	puts(".SH COMMANDS");
	for (const struct sfs_command *const *each = sfs_commands; *each; each++) {
		const struct sfs_command *command = *each;

		printf(".SS \"%s ", command->name);
		print_text(command->operands.usage);
		printf("\"\n%c", command->summary[0] & ~0x20);
		print_text(command->summary + 1);
		puts(".");
		print_options(command->options);
		puts(".PP\n.RS\n.EX");
		print_text(command->example);
		puts("\n.EE\n.RE");
	}
	puts(".SH OPTIONS\nThese may follow any command.");
	print_options(sfs_common_options);
	puts(".SH FORMATS\n.PD 0");
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++) {
		fputs(".TP 16\n\\fB", stdout);
		print_text((*agent)->name);
		puts("\\fR");
		print_text((*agent)->title);
		puts((*agent)->export ? "; also for \\fBexport\\fR and \\fBresume \\-\\-in\\fR"
				      : "");
	}
	puts(".PD");
}
