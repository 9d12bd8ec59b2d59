#include "fs/cli/cli.h"

#include <fcntl.h>
#include <unistd.h>

#include "fs/tree/draft.h"

static int copy_input(struct sfs_draft *draft)
{
	char chunk[64 * 1024];
	ssize_t len;
	int err = 0;

	while (!err && (len = read(STDIN_FILENO, chunk, sizeof(chunk))) != 0)
		if (len > 0 || errno != EINTR)
			err = len < 0 ? sfs_fail_errno("cannot read the input")
				      : sfs_draft_write(draft, 0,
							(struct sfs_str){ chunk, (size_t)len });
	return err;
}

static int run(struct sfs_cli *cli)
{
	const char *role = sfs_cli_option(cli, "role");
	const char *text = sfs_cli_operand(cli, 1);
	char *path = role ? sfs_sprintf("%s/append/%s", cli->operands.items[0], role)
			  : sfs_strdup(cli->operands.items[0]);
	struct sfs_draft *draft = NULL;
	struct sfs_file *file;
	int err = sfs_cli_find_file(&file, cli, path);

	if (!err)
		err = sfs_draft_open(&draft, file, O_APPEND);
	if (!err)
		err = text ? sfs_draft_write(draft, 0, sfs_str(text)) : copy_input(draft);
	if (!err)
		err = sfs_draft_commit(draft);
	sfs_draft_free(draft);
	free(path);
	return err;
}

static const char *const roles[] = { "user", "assistant", "system", NULL };

const struct sfs_command sfs_append_command = {
	.name = "append",
	.operands = { "PATH [TEXT]", 1, 2 },
	.summary = "append TEXT or the standard input, as >> would",
	.example = "make 2>&1 | sesfs append last --role user",
	.options = {
		{ "role", 0, "ROLE", "make it one message, verbatim, from user, assistant or system", roles },
	},
	.run = run,
};
