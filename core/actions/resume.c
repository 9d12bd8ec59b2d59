#include "core/actions/resume.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/actions/clean.h"
#include "core/actions/export_note.h"
#include "core/base/error.h"
#include "core/base/mounts.h"
#include "core/base/path.h"
#include "core/base/process.h"

#define REMARK(self, ...) sfs_strings_adopt(&(self)->remarks, sfs_sprintf(__VA_ARGS__))

static char *find_on_path(const char *name)
{
	struct sfs_str rest = sfs_str(sfs_env("PATH") ? sfs_env("PATH") : "/usr/bin:/bin");
	char *found = NULL;

	for (struct sfs_str dir; !found && sfs_str_split(&rest, ':', &dir);) {
		char *path = sfs_sprintf("%.*s%s%s", SFS_STR_ARG(dir), dir.len ? "/" : "", name);

		if (sfs_is_file(path) && !access(path, X_OK))
			found = sfs_path_absolute(path);
		free(path);
	}
	return found;
}

static int find_program(struct sfs_resumption *self, bool is_needed)
{
	const struct sfs_agent *agent = self->agent;

	if (!agent->program)
		return sfs_fail(
			ENOTSUP,
			"%s has no known command that opens a session. Choose another agent "
			"with --in%s",
			agent->title,
			agent->export ? ", or write the session with `sesfs export`" : "");
	self->program = find_on_path(agent->program);
	if (self->program)
		return 0;
	REMARK(self, "warning: %s is not installed: there is no `%s` on PATH", agent->title,
	       agent->program);
	return is_needed ? sfs_fail(ENOENT, "choose another agent with --in, or use --print") : 0;
}

/* The directory that the session's agent has it under, or NULL. */
static const char *agents_directory(const struct sfs_outgoing *from)
{
	return from->state->meta.resume_dir ? from->state->meta.resume_dir : from->agents_cwd;
}

/* The session's directory, or NULL. It may be gone. The caller frees it. */
static char *own_directory(struct sfs_resumption *self)
{
	const struct sfs_meta *meta = &self->from.state->meta;
	const bool is_users = !sfs_same(meta->cwd, self->from.agents_cwd);
	const char *recorded = !is_users && meta->resume_dir && sfs_is_dir(meta->resume_dir)
				       ? meta->resume_dir
				       : meta->cwd;
	char *own =
		recorded ? sfs_config_follow_moves(
				   sfs_catalog_config(sfs_card_catalog(self->from.card)), recorded)
			 : NULL;

	self->has_moved = !sfs_same(own, recorded);
	return own;
}

/* For want of the session's own, which is `gone` or NULL. An agent cannot work in a mount. */
static int use_current_directory(struct sfs_resumption *self, const char *gone)
{
	char *cause = gone ? sfs_sprintf("the session's directory %s is gone", gone)
			   : sfs_strdup("the session has no directory");
	int err = 0;

	self->cwd = sfs_path_absolute(".");
	if (sfs_leads_into_mount(self->cwd))
		err = sfs_fail(ENOENT,
			       "%s, and the current one is in a mount; choose one with --cwd",
			       cause);
	else if (gone)
		REMARK(self, "warning: %s; using %s (--cwd chooses another)", cause, self->cwd);
	free(cause);
	return err;
}

static int choose_directory(struct sfs_resumption *self, const char *given)
{
	char *own = own_directory(self);
	int err = sfs_check_cwd(given);

	if (given || (own && sfs_is_dir(own)))
		self->cwd = sfs_path_absolute(given ? given : own);
	else
		err = use_current_directory(self, own);
	free(own);
	return err;
}

static bool plan(struct sfs_resumption *self, const char *id, const char *path, const char *root)
{
	sfs_launch_release(&self->launch);
	self->launch = (struct sfs_launch){ .id = id, .path = path, .root = root };
	return !sfs_launch_plan(self->agent, &self->launch);
}

/* Whether the session lies where the agent can open it and write beside it, as a zip is not. */
static bool is_in_agents_dir(const struct sfs_resumption *self)
{
	const struct sfs_source *source = &self->from.source;
	char *usual = sfs_usual_root(self->agent, self->cwd);
	const bool is_found = !self->agent->project_store || sfs_same(source->root, usual);

	free(usual);
	return source->agent == self->agent && !source->files && is_found;
}

static bool plan_own_session(struct sfs_resumption *self, const struct sfs_outgoing *session)
{
	const struct sfs_meta *meta = &session->state->meta;

	return plan(self, meta->native_id ? meta->native_id : meta->id, session->source.path,
		    session->source.root);
}

/* Whether the agent would look for the session under `cwd` in vain, or go back to the old one. */
static bool is_elsewhere(const struct sfs_resumption *self)
{
	char *real = sfs_path_resolve(self->cwd);
	const bool differs = !sfs_same(real, agents_directory(&self->from));

	free(real);
	return self->has_moved || (differs && !self->agent->resume.works_anywhere);
}

static bool plan_in_place(struct sfs_resumption *self)
{
	const struct sfs_outgoing *from = &self->from;
	const struct sfs_node *agents_tip = sfs_state_ref(from->state, SFS_MAIN)->tip;
	const char *directory = agents_directory(from);

	if (!is_in_agents_dir(self) ||
	    (from->tip != agents_tip && from->tip != sfs_path_last(agents_tip)))
		return false;
	if (self->agent->export)
		return !is_elsewhere(self) && plan_own_session(self, from);
	if (!plan_own_session(self, from)) {
		REMARK(self, "%s", sfs_error_text(-ENOTSUP));
		return false;
	}
	if (directory && !sfs_same(directory, self->cwd) && is_elsewhere(self))
		REMARK(self, "warning: %s has this session under %s, and may miss it or work there",
		       self->agent->title, directory);
	return true;
}

static void warn_of_change(struct sfs_resumption *self)
{
	const struct sfs_export *export = &self->from.export;
	bool has_calls = false;

	if (sfs_export_is_native(export))
		return;
	SFS_EACH (message, export->messages)
		has_calls |= message->calls.count > 0;
	if (export->model)
		REMARK(self, "warning: the model %s does not carry over; choose one in %s",
		       export->model, self->agent->title);
	if (has_calls)
		REMARK(self,
		       "warning: the tools do not carry over; %s sees the earlier calls, but has "
		       "tools of its own",
		       self->agent->title);
}

static void choose_root(struct sfs_resumption *self)
{
	self->root = is_in_agents_dir(self) ? sfs_strdup(self->from.source.root)
					    : sfs_chosen_root(sfs_card_catalog(self->from.card),
							      self->agent, self->cwd);

	/* Some agents cannot be told where to look. */
	if (self->agent->project_store || !plan(self, "session-", "session-", self->root)) {
		free(self->root);
		self->root = sfs_usual_root(self->agent, self->cwd);
	}
}

static int plan_export(struct sfs_resumption *self)
{
	struct sfs_outgoing *from = &self->from;
	struct sfs_catalog *catalog = sfs_card_catalog(from->card);

	if (!self->agent->export)
		return sfs_fail(ENOTSUP,
				"sesfs cannot write sessions for %s, and so only resumes its own "
				"untouched tips there. Choose another agent with --in",
				self->agent->title);
	choose_root(self);

	const uint64_t key = sfs_export_note_key(from, self->agent, self->root, self->cwd);

	if (sfs_export_note_open(&self->earlier, catalog, key) &&
	    plan_own_session(self, &self->earlier)) {
		REMARK(self, "using the session that an earlier resume wrote for %s: %s",
		       self->agent->title, self->earlier.source.path);
		return 0;
	}

	const int err = sfs_outgoing_to_agent(from, self->agent, self->root, self->cwd);

	if (err)
		return err;
	sfs_export_note_write(catalog, key, from->export.id);
	SFS_EACH (warning, &from->export.warnings)
		REMARK(self, "warning: %s", *warning);
	REMARK(self, "wrote a new session for %s: %s", self->agent->title, from->export.path);
	warn_of_change(self);
	return plan(self, from->export.id, from->export.path, self->root) ? 0 : -ENOTSUP;
}

int sfs_resumption_plan(struct sfs_resumption *self, const char *cwd, bool will_exec)
{
	int err = find_program(self, will_exec);

	if (!err)
		err = choose_directory(self, cwd);
	if (!err && !plan_in_place(self))
		err = plan_export(self);
	if (err)
		return err;
	if (self->agent->resume.caveat)
		REMARK(self, "warning: %s", self->agent->resume.caveat);
	err = sfs_note_resumed(sfs_catalog_config(sfs_card_catalog(self->from.card)),
			       self->from.state->meta.id);
	if (err)
		REMARK(self, "warning: `sesfs clean` will not count this use: %s",
		       sfs_error_text(err));
	return 0;
}

static char *const *terminated(struct sfs_strings *words)
{
	SFS_PUSH(words, NULL);
	words->count--;
	return words->items;
}

int sfs_resumption_exec(struct sfs_resumption *self)
{
	struct sfs_launch *launch = &self->launch;

	if (chdir(self->cwd) < 0 || setenv("PWD", self->cwd, true) < 0)
		return sfs_fail_errno("%s", self->cwd);
	SFS_EACH (setting, &launch->environment)
		if (putenv(sfs_strdup(*setting)))
			return sfs_fail_errno("cannot set the environment");
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	fflush(NULL);
	if (launch->prepare.count) /* PATH may be relative, and the directory has changed */
		sfs_set_string(&launch->prepare.items[0], self->program);

	const char *const *prepare = (const char *const *)terminated(&launch->prepare);
	const int status = *prepare ? sfs_process_run(&(struct sfs_process){ prepare }) : 0;

	if (status)
		return status < 0
			       ? status
			       : sfs_fail(EIO, "`%s %s` failed", launch->argv.items[0], prepare[1]);
	execv(self->program, terminated(&launch->argv));
	return sfs_fail_errno("cannot start %s", self->program);
}

void sfs_resumption_release(struct sfs_resumption *self)
{
	sfs_strings_release(&self->remarks);
	sfs_launch_release(&self->launch);
	sfs_outgoing_release(&self->earlier);
	sfs_outgoing_release(&self->from);
	free(self->cwd);
	free(self->root);
	free(self->program);
}
