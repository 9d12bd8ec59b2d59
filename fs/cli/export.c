#include "fs/cli/export.h"

#include <stdio.h>

#include "core/base/path.h"
#include "core/views/document.h"
#include "core/views/markdown.h"

static int take_state(struct sfs_outgoing *out)
{
	struct sfs_position at = { 0 };
	struct sfs_session *session;
	int err = sfs_card_lock(&session, out->card);

	if (err)
		return err;
	sfs_state_drop(out->state);
	sfs_source_release(&out->source);
	out->state = sfs_state_hold(session->state);
	if (session->source)
		sfs_source_copy(&out->source, session->source);
	sfs_card_unlock(out->card);
	err = sfs_state_position(&at, out->state, out->position);
	out->tip = at.tip;
	out->export.meta = &out->state->meta;
	out->export.messages = &out->messages;
	return err;
}

int sfs_outgoing_open(struct sfs_outgoing *out, struct sfs_card *card, const char *position)
{
	out->card = card;
	free(out->position);
	out->position = sfs_strdup(position ? position : SFS_HEAD);
	return take_state(out);
}

struct loading {
	struct sfs_outgoing *outgoing;
	bool has_tried; /* so the state that `outgoing` holds is the damaged one */
};

static int load_messages(void *context)
{
	struct loading *loading = context;
	struct sfs_outgoing *outgoing = loading->outgoing;
	const int err = loading->has_tried ? take_state(outgoing) : 0;

	loading->has_tried = true;
	sfs_messages_release(&outgoing->messages);
	return err ? err
		   : sfs_load_path(&outgoing->messages, outgoing->state->graph, outgoing->tip);
}

int sfs_outgoing_find(struct sfs_outgoing *out, struct sfs_cli *cli, const char *path)
{
	struct sfs_file *file;
	int err = sfs_cli_find_session(&file, cli, path);

	if (!err)
		err = sfs_outgoing_open(out, sfs_file_card(file), sfs_file_position(file));
	sfs_file_drop(file);
	return err;
}

static void say_warnings(const struct sfs_export *export)
{
	SFS_EACH (warning, &export->warnings)
		sfs_say("warning: %s", *warning);
}

int sfs_outgoing_export(struct sfs_outgoing *outgoing, const struct sfs_agent *agent,
			const char *root, const char *cwd)
{
	int err = sfs_card_try(outgoing->card, load_messages, &(struct loading){ outgoing });

	outgoing->export.root = root;
	outgoing->export.cwd = cwd;
	if (!err)
		err = sfs_export_run(agent, &outgoing->export);
	if (!err)
		say_warnings(&outgoing->export);
	return err;
}

void sfs_outgoing_release(struct sfs_outgoing *outgoing)
{
	sfs_export_release(&outgoing->export);
	sfs_messages_release(&outgoing->messages);
	sfs_source_release(&outgoing->source);
	sfs_state_drop(outgoing->state);
	free(outgoing->position);
}

char *sfs_usual_root(const struct sfs_agent *agent, const char *cwd)
{
	struct sfs_strings dirs = { 0 };

	if (agent->project_store && cwd && sfs_is_dir(cwd))
		return sfs_path_join(cwd, agent->project_store);
	sfs_agent_dirs(&dirs, agent);

	char *root = sfs_strdup(dirs.items[0]);

	sfs_strings_release(&dirs);
	return root;
}

char *sfs_chosen_root(struct sfs_cli *cli, const struct sfs_agent *agent, const char *cwd)
{
	struct sfs_report report;
	char *root = NULL;

	sfs_catalog_report(&report, cli->catalog);
	SFS_EACH (source, &report.sources)
		if (!root && source->agent == agent && source->chosen)
			root = sfs_strdup(source->dir);
	sfs_report_release(&report);
	return root ? root : sfs_usual_root(agent, cwd);
}

int sfs_cli_cwd(char **out, const struct sfs_cli *cli)
{
	const char *given = sfs_cli_option(cli, "cwd");

	*out = given ? sfs_path_absolute(given) : NULL;
	return !given || sfs_is_dir(*out) ? 0
					  : sfs_fail(ENOENT, "--cwd %s: no such directory", *out);
}

static int write_attachments(const struct sfs_messages *messages, const char *dir)
{
	uint32_t n = 0;
	int err = 0;

	SFS_EACH (message, messages) {
		n += message->role != SFS_STATE;
		SFS_EACH (attachment, &message->attachments) {
			char *path = sfs_sprintf("%s/attachments/%s", dir,
						 sfs_attachment_name(attachment, n).text);

			if (!err && !sfs_is_file(path))
				err = sfs_file_write(path, sfs_buf_str(&attachment->data),
						     SFS_WRITE_DURABLE | SFS_WRITE_NEW);
			free(path);
		}
	}
	return err;
}

/* Takes the first of NAME, NAME-2, NAME-3... that is free. */
static int write_document(struct sfs_export *export, const struct sfs_document_format *format,
			  const char *dir, struct sfs_str text)
{
	struct stat st;
	char *path = sfs_sprintf("%s/%s%s", dir, export->meta->name, format->ending);

	for (unsigned number = 2; !lstat(path, &st); number++) {
		free(path);
		path = sfs_sprintf("%s/%s-%u%s", dir, export->meta->name, number, format->ending);
	}

	const int err = sfs_export_write(export, path, text);

	return err || !format->links_attachments ? err : write_attachments(export->messages, dir);
}

struct rendering {
	struct loading loading;
	const struct sfs_document_format *format;
	struct sfs_buf *out;
};

static int render(void *context)
{
	struct rendering *rendering = context;
	struct sfs_outgoing *outgoing = rendering->loading.outgoing;
	struct sfs_session *session;
	int err = rendering->format->is_whole ? 0 : load_messages(&rendering->loading);

	if (!err)
		err = sfs_card_lock(&session, outgoing->card);
	if (err)
		return err;
	sfs_buf_clear(rendering->out);
	err = rendering->format->write(rendering->out, &outgoing->export, session);
	sfs_card_unlock(outgoing->card);
	return err;
}

static int export_document(struct sfs_outgoing *outgoing, const struct sfs_document_format *format,
			   const char *dir)
{
	struct sfs_buf text = { 0 };
	struct rendering rendering = { { outgoing }, format, &text };
	int err = sfs_card_try(outgoing->card, render, &rendering);

	SFS_EACH (message, &outgoing->messages)
		if (!dir && format->links_attachments && message->attachments.count)
			sfs_export_warn(&outgoing->export,
					"attachments are written only with --to");
	if (!err)
		err = dir ? write_document(&outgoing->export, format, dir, sfs_buf_str(&text))
			  : sfs_print(sfs_buf_str(&text));
	if (!err)
		say_warnings(&outgoing->export);
	sfs_buf_release(&text);
	return err;
}

static int export_for_agent(struct sfs_cli *cli, struct sfs_outgoing *outgoing,
			    const struct sfs_agent *agent, const char *dir)
{
	char *cwd;
	int err = sfs_cli_cwd(&cwd, cli);
	char *root = dir ? sfs_strdup(dir)
			 : sfs_chosen_root(cli, agent, cwd ? cwd : outgoing->state->meta.cwd);

	if (!err)
		err = sfs_outgoing_export(outgoing, agent, root, cwd);
	free(root);
	free(cwd);
	return err;
}

static int list_formats(const struct sfs_cli *cli)
{
	struct sfs_buf names = { 0 };

	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
		if ((*agent)->export)
			sfs_buf_printf(&names, ", %s", (*agent)->name);
	for (const struct sfs_document_format *format = sfs_document_formats; format->name;
	     format++)
		sfs_buf_printf(&names, ", %s", format->name);

	const int result = sfs_cli_misuse(cli, "--format must be one of%s", names.data + 1);

	sfs_buf_release(&names);
	return result;
}

static int run(struct sfs_cli *cli)
{
	const char *name = sfs_cli_option(cli, "format");
	const char *to = sfs_cli_option(cli, "to");
	const struct sfs_agent *agent = sfs_agent_find(sfs_str(name));
	const struct sfs_document_format *document = sfs_document_format_find(name);
	struct sfs_outgoing outgoing = { 0 };

	if (!document && !(agent && agent->export))
		return list_formats(cli);
	if (to && (!*to || sfs_same(to, "-")))
		return sfs_cli_misuse(cli, "--to needs a directory");

	char *dir = to ? sfs_path_absolute(to) : NULL;
	int err = sfs_outgoing_find(&outgoing, cli, cli->operands.items[0]);

	if (!err)
		err = document ? export_document(&outgoing, document, dir)
			       : export_for_agent(cli, &outgoing, agent, dir);
	if (!err && outgoing.export.path)
		err = sfs_print_path(outgoing.export.path);
	sfs_outgoing_release(&outgoing);
	free(dir);
	return err;
}

static const struct sfs_option options[] = {
	{ "format", 0, "FORMAT", "an agent, or markdown, openai, anthropic or sesfs" },
	{ "to", 0, "DIR", "where to write; by default the agent's directory, or standard output" },
	{ "cwd", 0, "DIR", "the new session's working directory" },
	{ 0 },
};

const struct sfs_command sfs_export_command = {
	.name = "export",
	.operands = { "PATH --format FORMAT", 1, 1 },
	.summary = "write a position as a new session or a file, and print its path",
	.example = "sesfs export last/@12 --format codex --to ~/.codex",
	.options = options,
	.run = run,
};
