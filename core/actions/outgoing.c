#include "core/actions/outgoing.h"

#include "core/base/error.h"
#include "core/base/path.h"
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
	sfs_set_string(&out->agents_cwd,
		       session->conversation ? session->conversation->meta.cwd : NULL);
	sfs_card_unlock(out->card);
	err = sfs_state_position(&at, out->state, out->position);
	out->tip = at.tip;
	out->export.meta = &out->state->meta;
	out->export.messages = &out->messages;
	return err;
}

int sfs_outgoing_open(struct sfs_outgoing *out, struct sfs_card *card, const char *position)
{
	*out = (struct sfs_outgoing){ .card = card, .position = position };
	return take_state(out);
}

void sfs_outgoing_release(struct sfs_outgoing *outgoing)
{
	sfs_export_release(&outgoing->export);
	sfs_messages_release(&outgoing->messages);
	sfs_source_release(&outgoing->source);
	sfs_state_drop(outgoing->state);
	free(outgoing->agents_cwd);
}

static int load_messages(void *context)
{
	struct sfs_outgoing *outgoing = context;
	const int err = outgoing->has_loaded ? take_state(outgoing) : 0;

	outgoing->has_loaded = true;
	sfs_messages_release(&outgoing->messages);
	return err ? err
		   : sfs_load_path(&outgoing->messages, outgoing->state->graph, outgoing->tip);
}

char *sfs_usual_root(const struct sfs_agent *agent, const char *cwd)
{
	struct sfs_strings dirs = { 0 };

	if (agent->project_store && cwd && sfs_is_dir(cwd))
		return sfs_path_join(cwd, agent->project_store);
	sfs_layout_dirs(&dirs, &agent->layout);

	char *root = sfs_strdup(dirs.items[0]);

	sfs_strings_release(&dirs);
	return root;
}

char *sfs_chosen_root(struct sfs_catalog *catalog, const struct sfs_agent *agent, const char *cwd)
{
	struct sfs_report report;
	char *root = NULL;

	sfs_catalog_report(&report, catalog);
	SFS_EACH (source, &report.sources)
		if (!root && source->agent == agent && source->chosen &&
		    (!source->exists || sfs_is_dir(source->dir)))
			root = sfs_strdup(source->dir);
	sfs_report_release(&report);
	return root ? root : sfs_usual_root(agent, cwd);
}

int sfs_check_cwd(const char *cwd)
{
	return !cwd || sfs_is_dir(cwd) ? 0 : sfs_fail(ENOENT, "--cwd %s: no such directory", cwd);
}

int sfs_outgoing_to_agent(struct sfs_outgoing *outgoing, const struct sfs_agent *agent,
			  const char *root, const char *cwd)
{
	char *chosen = root ? NULL
			    : sfs_chosen_root(sfs_card_catalog(outgoing->card), agent,
					      cwd ? cwd : outgoing->state->meta.cwd);
	int err = sfs_check_cwd(cwd);

	outgoing->export.root = root ? root : chosen;
	outgoing->export.cwd = cwd;
	if (!err)
		err = sfs_card_try(outgoing->card, load_messages, outgoing);
	if (!err)
		err = sfs_export_run(agent, &outgoing->export);
	outgoing->export.root = NULL;
	free(chosen);
	return err;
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

	sfs_buf_add_str(&export->out, text);

	const int err = sfs_export_write(export, path);

	return err || !format->links_attachments ? err : write_attachments(export->messages, dir);
}

struct rendering {
	struct sfs_outgoing *outgoing;
	const struct sfs_document_format *format;
	struct sfs_buf *out;
};

static int render(void *context)
{
	struct rendering *rendering = context;
	struct sfs_outgoing *outgoing = rendering->outgoing;
	struct sfs_session *session;
	int err = rendering->format->write_whole ? 0 : load_messages(outgoing);

	if (!err)
		err = sfs_card_lock(&session, outgoing->card);
	if (err)
		return err;
	sfs_buf_clear(rendering->out);
	err = rendering->format->write_whole
		      ? rendering->format->write_whole(rendering->out, session)
		      : rendering->format->write(rendering->out, &outgoing->export);
	return sfs_card_finish(outgoing->card, err);
}

int sfs_outgoing_to_document(struct sfs_buf *out, struct sfs_outgoing *outgoing,
			     const struct sfs_document_format *format, const char *dir)
{
	struct rendering rendering = { outgoing, format, out };
	const int err = sfs_card_try(outgoing->card, render, &rendering);

	SFS_EACH (message, &outgoing->messages)
		if (!dir && format->links_attachments && message->attachments.count)
			sfs_export_warn(&outgoing->export,
					"attachments are written only with --to");
	return err || !dir ? err : write_document(&outgoing->export, format, dir, sfs_buf_str(out));
}
