#include "core/actions/outgoing.h"

#include "core/base/error.h"
#include "core/base/path.h"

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
	const int err = sfs_card_try(outgoing->card, load_messages, outgoing);

	outgoing->export.root = root;
	outgoing->export.cwd = cwd;
	return err ? err : sfs_export_run(agent, &outgoing->export);
}
