#include "fs/cli/cli.h"

#include <unistd.h>

#include "core/actions/retention.h"
#include "core/base/path.h"
#include "fs/cli/export.h"
#include "fs/cli/launch.h"
#include "fs/cli/picker.h"

/* Owns its fields. */
struct resumption {
	struct sfs_outgoing from;
	const struct sfs_agent *agent;
	char *cwd, *root;
	char *program; /* NULL if it is not installed */
	struct sfs_launch launch;
};

static int ask(struct sfs_outgoing *out, struct sfs_cli *cli)
{
	if (!isatty(STDIN_FILENO)) {
		sfs_cli_misuse(cli, "without a terminal, name a session, such as `last`");
		return SFS_EXIT_USAGE;
	}

	const int err = sfs_cli_complete(cli);

	if (err)
		return err;
	if (!sfs_numbered_session(cli->catalog, 1))
		return sfs_fail(ENOENT, "there are no sessions yet");

	struct sfs_card *card = sfs_pick_session(cli->catalog);

	return card ? sfs_outgoing_open(out, card, SFS_HEAD) : SFS_EXIT_FAILED;
}

/* Digits are a number of the list if it has that many, and otherwise a name or part of an id. */
static int choose_position(struct sfs_outgoing *out, struct sfs_cli *cli)
{
	const char *path = sfs_cli_operand(cli, 0);
	uint64_t number;

	if (!path)
		return ask(out, cli);
	if (!sfs_str_to_number(sfs_str(path), &number))
		return sfs_outgoing_find(out, cli, path);

	const int err = sfs_cli_complete(cli);

	if (err)
		return err;

	struct sfs_card *card = *path == '0' ? NULL : sfs_numbered_session(cli->catalog, number);

	if (card)
		return sfs_outgoing_open(out, card, SFS_HEAD);
	return sfs_outgoing_find(out, cli, path)
		       ? sfs_fail(ENOENT, "no session has the number %s; `sesfs list` shows them",
				  path)
		       : 0;
}

static int choose_agent(struct resumption *self, const struct sfs_cli *cli)
{
	if (!self->agent)
		self->agent = sfs_agent_find(sfs_str(self->from.state->meta.agent));

	const struct sfs_agent *agent = self->agent;

	if (!agent)
		return sfs_cli_misuse(cli,
				      "this session has no agent of its own; choose one, as in "
				      "--in claude-code");
	if (!agent->program)
		return sfs_fail(
			ENOTSUP,
			"%s has no known command that opens a session. Choose another agent "
			"with --in%s",
			agent->title,
			agent->export ? ", or write the session with `sesfs export`" : "");
	self->program = sfs_find_program(agent->program);
	if (self->program)
		return 0;
	sfs_say("warning: %s is not installed: there is no `%s` on PATH", agent->title,
		agent->program);
	return sfs_cli_option(cli, "print")
		       ? 0
		       : sfs_fail(ENOENT, "choose another agent with --in, or use --print");
}

static int choose_directory(struct resumption *self, const struct sfs_cli *cli)
{
	const char *own = self->from.state->meta.cwd;
	const int err = sfs_cli_cwd(&self->cwd, cli);

	if (self->cwd)
		return err;
	self->cwd = sfs_path_absolute(own && sfs_is_dir(own) ? own : ".");
	if (own && !sfs_is_dir(own))
		sfs_say("warning: the session's directory %s is gone; using %s (--cwd chooses "
			"another)",
			own, self->cwd);
	return 0;
}

static bool plan(struct resumption *self, const char *id, const char *path, const char *root)
{
	sfs_launch_release(&self->launch);
	self->launch = (struct sfs_launch){ .id = id, .path = path, .root = root };
	return !sfs_launch_plan(self->agent, &self->launch);
}

static bool plan_in_place(struct resumption *self)
{
	const struct sfs_outgoing *from = &self->from;
	const struct sfs_node *agents_tip = sfs_state_ref(from->state, SFS_MAIN)->tip;

	return from->source.agent == self->agent &&
	       (from->tip == agents_tip || from->tip == sfs_path_last(agents_tip)) &&
	       plan(self, from->state->meta.id, from->source.path, from->source.root);
}

static void warn_of_change(const struct resumption *self)
{
	const struct sfs_export *export = &self->from.export;
	bool has_calls = false;

	if (sfs_export_is_native(export))
		return;
	SFS_EACH (message, export->messages)
		has_calls |= message->calls.count > 0;
	if (export->model)
		sfs_say("warning: the model %s does not carry over; choose one in %s",
			export->model, self->agent->title);
	if (has_calls)
		sfs_say("warning: the tools do not carry over; %s sees the earlier calls, but has "
			"tools of its own",
			self->agent->title);
}

static int plan_export(struct resumption *self, struct sfs_cli *cli)
{
	const struct sfs_export *export = &self->from.export;

	self->root = self->from.source.agent == self->agent
			     ? sfs_strdup(self->from.source.root)
			     : sfs_chosen_root(cli, self->agent, self->cwd);

	/* Some agents cannot be told where to look. */
	if (!plan(self, "session-", "session-", self->root)) {
		free(self->root);
		self->root = sfs_usual_root(self->agent, self->cwd);
	}

	const int err = sfs_outgoing_export(&self->from, self->agent, self->root, self->cwd);

	if (err)
		return err;
	sfs_say("wrote a new session for %s: %s", self->agent->title, export->path);
	warn_of_change(self);
	return plan(self, export->id, export->path, self->root) ? 0 : -ENOTSUP;
}

static int start(struct resumption *self, struct sfs_cli *cli)
{
	const int err = sfs_note_resumed(&cli->config, self->from.state->meta.id);

	if (err)
		sfs_say("warning: `sesfs clean` will not count this use: %s", sfs_error_text(err));
	if (sfs_cli_option(cli, "print"))
		return sfs_launch_print(&self->launch, self->cwd);
	sfs_tree_free(cli->tree);
	sfs_catalog_close(cli->catalog);
	cli->tree = NULL;
	cli->catalog = NULL;
	return sfs_launch_exec(&self->launch, self->program, self->cwd);
}

static int run(struct sfs_cli *cli)
{
	const char *agent = sfs_cli_option(cli, "in");
	struct resumption self = { 0 };

	if (agent && sfs_agent_named(&self.agent, sfs_str(agent)))
		return sfs_cli_misuse(cli, "%s", sfs_error_text(-EINVAL));

	int err = choose_position(&self.from, cli);

	if (!err)
		err = choose_agent(&self, cli);
	if (!err)
		err = choose_directory(&self, cli);
	if (!err && !plan_in_place(&self))
		err = plan_export(&self, cli);
	if (!err)
		err = start(&self, cli);
	sfs_launch_release(&self.launch);
	sfs_outgoing_release(&self.from);
	free(self.cwd);
	free(self.root);
	free(self.program);
	return err;
}

static const struct sfs_option options[] = {
	{ "in", 0, "FORMAT", "continue in this agent rather than the session's own" },
	{ "cwd", 0, "DIR", "start in this directory rather than the session's own" },
	{ "print", 0, NULL, "print the command rather than run it" },
	{ 0 },
};

const struct sfs_command sfs_resume_command = {
	.name = "resume",
	.operands = { "[last | NUMBER | PATH]", 0, 1 },
	.summary = "start an agent at a position, or choose a session from a list",
	.example = "sesfs resume last/@12 --in codex",
	.options = options,
	.run = run,
};
