#include "fs/cli/cli.h"

#include <unistd.h>

#include "core/actions/resume.h"

static int ask(struct sfs_outgoing *out, struct sfs_cli *cli)
{
	if (!isatty(STDIN_FILENO))
		return sfs_cli_misuse(cli, "without a terminal, name a session, such as `last`");

	const int err = sfs_cli_complete(cli);

	if (err)
		return err;
	if (!sfs_numbered_session(cli->catalog, 1))
		return sfs_fail(ENOENT, "there are no sessions yet");

	struct sfs_card *card = sfs_pick_session(cli->catalog);

	return card ? sfs_outgoing_open(out, card, SFS_HEAD) : SFS_EXIT_FAILED;
}

static int open_path(struct sfs_outgoing *out, struct sfs_cli *cli, const char *path)
{
	struct sfs_file *file;
	const int err = sfs_cli_find_session(&file, cli, path);

	return err ? err : sfs_outgoing_open(out, sfs_file_card(file), sfs_file_position(file));
}

/* Digits are a number of the list if it has that many, and otherwise a name or part of an id. */
static int choose_position(struct sfs_outgoing *out, struct sfs_cli *cli)
{
	const char *path = sfs_cli_operand(cli, 0);
	uint64_t number;

	if (!path)
		return ask(out, cli);
	if (!sfs_str_to_number(sfs_str(path), &number))
		return open_path(out, cli, path);

	const int err = sfs_cli_complete(cli);

	if (err)
		return err;

	struct sfs_card *card = *path == '0' ? NULL : sfs_numbered_session(cli->catalog, number);

	if (card)
		return sfs_outgoing_open(out, card, SFS_HEAD);
	return open_path(out, cli, path)
		       ? sfs_fail(ENOENT, "no session has the number %s; `sesfs list` shows them",
				  path)
		       : 0;
}

static void add_command(struct sfs_buf *out, const struct sfs_launch *launch,
			const struct sfs_strings *words)
{
	sfs_buf_puts(out, " &&");
	SFS_EACH (setting, &launch->environment) {
		const size_t name_len = strcspn(*setting, "=") + 1;

		sfs_buf_printf(out, " %.*s", (int)name_len, *setting);
		sfs_add_quoted(out, *setting + name_len);
	}
	SFS_EACH (word, words) {
		sfs_buf_putc(out, ' ');
		sfs_add_quoted(out, *word);
	}
}

/* Prints one line that makes a shell do what sfs_resumption_exec() does. */
static int print_command(const struct sfs_launch *launch, const char *cwd)
{
	struct sfs_buf out = { 0 };

	sfs_buf_puts(&out, "cd ");
	sfs_add_quoted(&out, cwd);
	if (launch->prepare.count)
		add_command(&out, launch, &launch->prepare);
	add_command(&out, launch, &launch->argv);
	sfs_buf_putc(&out, '\n');
	return sfs_print_buf(&out);
}

static int resume(struct sfs_resumption *self, struct sfs_cli *cli)
{
	const bool only_prints = sfs_cli_option(cli, "print");

	if (!self->agent)
		self->agent = sfs_agent_find(sfs_str(self->from.state->meta.agent));
	if (!self->agent)
		return sfs_cli_misuse(
			cli, "this session has no agent of its own; choose one, as in --in %s",
			sfs_agents[0]->name);

	const int err = sfs_resumption_plan(self, sfs_cli_path_option(cli, "cwd"), !only_prints);

	sfs_say_each("", &self->remarks);
	if (err || only_prints)
		return err ? err : print_command(&self->launch, self->cwd);
	sfs_cli_close(cli);
	return sfs_resumption_exec(self);
}

static int run(struct sfs_cli *cli)
{
	const char *agent = sfs_cli_option(cli, "in");
	struct sfs_resumption self = { 0 };

	if (agent && sfs_agent_named(&self.agent, sfs_str(agent)))
		return sfs_cli_misuse(cli, "%s", sfs_error_text(-EINVAL));

	int err = choose_position(&self.from, cli);

	if (!err)
		err = resume(&self, cli);
	sfs_resumption_release(&self);
	return err;
}

const struct sfs_command sfs_resume_command = {
	.name = "resume",
	.operands = { "[last | NUMBER | PATH]", 0, 1 },
	.summary = "start an agent at a position, or choose a session from a list",
	.example = "sesfs resume last/@12 --in codex",
	.options = {
		{ "in", 0, "FORMAT", "continue in this agent rather than the session's own" },
		{ "cwd", 0, "DIR", "start in this directory rather than the session's own" },
		{ "print", 0, NULL, "print the command rather than run it" },
	},
	.run = run,
};
