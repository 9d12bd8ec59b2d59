#include "core/actions/share.h"

#include "core/actions/outgoing.h"
#include "core/actions/survey.h"
#include "core/base/error.h"
#include "core/catalog/origin.h"
#include "core/views/brief.h"
#include "core/views/markdown.h"
#include "core/views/slice.h"

struct job {
	struct sfs_sharing *sharing;
	struct sfs_buf *out;
	struct sfs_state *state;
	struct sfs_origin origin;
	struct sfs_excerpt excerpt;
};

static int load_excerpt(void *context)
{
	struct job *job = context;
	const struct sfs_sharing *sharing = job->sharing;
	/* The term masks before it shortens anything. */
	char *spec = sharing->spec && sharing->redacts ? sfs_sprintf("%s,redacted", sharing->spec)
						       : sfs_strdup(sharing->spec);
	struct sfs_position at;

	sfs_excerpt_release(&job->excerpt);
	sfs_state_drop(job->state);

	int err = sfs_card_state(&job->state, sharing->card);

	if (!err)
		err = sfs_state_position(&at, job->state, sharing->position);
	if (!err) {
		job->origin = sfs_card_origin(sharing->card, job->state, at.tip);
		sfs_excerpt_start(&job->excerpt, &job->origin);
		job->excerpt.has_attachments = true;
		err = sfs_slice_load(&job->excerpt, sfs_str(spec));
	}
	if (!err && sharing->redacts)
		sfs_excerpt_mask(&job->excerpt);
	free(spec);
	return err;
}

/* Masking a second excerpt finds them, in just what the first one holds. */
static size_t count_secrets(const struct job *job)
{
	struct job twin = { job->sharing };
	struct sfs_findings found = { 0 };
	struct sfs_map values = { 0 };
	size_t count = 0;

	if (!job->excerpt.mask && !load_excerpt(&twin)) {
		struct sfs_mask *mask = sfs_mask_new(twin.origin.settings, NULL);

		sfs_brief_flatten(&twin.excerpt);
		sfs_mask_meta(&twin.excerpt.meta, mask, &found);
		SFS_EACH (message, &twin.excerpt.messages)
			sfs_mask_message(message, mask, &found);
		sfs_mask_drop(mask);
	}
	SFS_EACH (finding, &found)
		count += sfs_map_mark(&values, finding->key);
	sfs_map_release(&values);
	free(found.items);
	sfs_excerpt_release(&twin.excerpt);
	sfs_state_drop(twin.state);
	return count;
}

/* The working directory is not masked, since the agent finds the session by it. */
static int write_session(struct job *job)
{
	struct sfs_sharing *sharing = job->sharing;
	const char *cwd = sharing->cwd ? sharing->cwd : sfs_state_plain(job->state)->meta.cwd;
	char *chosen = sharing->dir ? NULL
				    : sfs_chosen_root(sfs_card_catalog(sharing->card),
						      sharing->agent, cwd);
	int err = sfs_check_cwd(sharing->cwd);

	sharing->export.root = sharing->dir ? sharing->dir : chosen;
	sharing->export.cwd = cwd;
	sfs_brief_flatten(&job->excerpt);
	if (!err)
		err = sfs_export_run(sharing->agent, &sharing->export);
	if (!sharing->cwd && !sfs_same(cwd, job->excerpt.meta.cwd))
		sfs_export_warn(&sharing->export,
				"its working directory is not masked, since %s finds it by that; "
				"--cwd gives it another",
				sharing->agent->title);
	sharing->export.root = NULL;
	free(chosen);
	return err;
}

static int write_attachments(const struct sfs_excerpt *excerpt, const char *dir)
{
	int err = 0;

	for (size_t i = 0; i < excerpt->messages.count; i++) {
		SFS_EACH (attachment, &excerpt->messages.items[i].attachments) {
			char *path = sfs_sprintf(
				"%s/attachments/%s", dir,
				sfs_attachment_name(attachment, excerpt->numbers.items[i]).text);

			if (!err && !sfs_is_file(path))
				err = sfs_file_write(path, sfs_buf_str(&attachment->data),
						     SFS_WRITE_DURABLE | SFS_WRITE_NEW);
			free(path);
		}
	}
	return err;
}

/* Takes the first of NAME, NAME-2, NAME-3... that is free. */
static int write_file(const struct job *job)
{
	struct sfs_sharing *sharing = job->sharing;
	const char *name = job->excerpt.meta.name;
	const char *ending = sharing->document->ending;
	char *path = sfs_sprintf("%s/%s%s", sharing->dir, name, ending);
	struct stat st;

	for (unsigned number = 2; !lstat(path, &st); number++) {
		free(path);
		path = sfs_sprintf("%s/%s-%u%s", sharing->dir, name, number, ending);
	}
	sfs_buf_add_str(&sharing->export.out, sfs_buf_str(job->out));

	const int err = sfs_export_write(&sharing->export, path);

	return err || !sharing->document->links_attachments
		       ? err
		       : write_attachments(&job->excerpt, sharing->dir);
}

static int show(struct job *job)
{
	struct sfs_sharing *sharing = job->sharing;
	size_t count = 0;

	SFS_EACH (message, &job->excerpt.messages) {
		count += message->role != SFS_STATE;
		if (message->role == SFS_STATE)
			sfs_export_warn(&sharing->export, "%s cannot hold %s",
					sharing->document->title,
					message->kind == SFS_PLAN ? "the plan" : "settings");
		if (!sharing->dir && sharing->document->links_attachments &&
		    message->attachments.count)
			sfs_export_warn(&sharing->export, "attachments are written only with --to");
	}
	if (!count)
		return sfs_fail(ENODATA, "there are no messages to export");
	sharing->document->show(job->out, &job->excerpt);
	return 0;
}

static int share_excerpt(struct job *job)
{
	struct sfs_sharing *sharing = job->sharing;
	const int err = sfs_card_try(sharing->card, load_excerpt, job);

	if (err)
		return err;
	sharing->secrets = count_secrets(job);
	sharing->export.meta = &job->excerpt.meta;
	sharing->export.messages = &job->excerpt.messages;
	if (!sharing->document)
		return write_session(job);
	if (sharing->document->show)
		return show(job);
	sfs_brief_flatten(&job->excerpt);
	return sharing->document->write(job->out, &sharing->export);
}

static int render_whole(void *context)
{
	struct job *job = context;
	struct sfs_session *session;
	const int err = sfs_card_lock(&session, job->sharing->card);

	if (err)
		return err;
	sfs_buf_clear(job->out);
	sfs_set_string(&job->excerpt.meta.name, session->state->meta.name);
	return sfs_card_finish(job->sharing->card,
			       job->sharing->document->write_whole(job->out, session));
}

static int share_whole(struct job *job)
{
	struct sfs_sharing *sharing = job->sharing;

	if (sharing->spec || sharing->redacts)
		return sfs_fail(EINVAL,
				"--format %s is a whole session, exactly as it is stored, so it "
				"cannot be %s; choose another format",
				sharing->document->name, sharing->spec ? "a slice" : "masked");
	sharing->secrets = sfs_count_secrets(sharing->card);
	return sfs_card_try(sharing->card, render_whole, job);
}

int sfs_share(struct sfs_buf *out, struct sfs_sharing *sharing)
{
	const struct sfs_document_format *document = sharing->document;
	struct job job = { sharing, out };
	int err = document && document->write_whole ? share_whole(&job) : share_excerpt(&job);

	if (!err && document && sharing->dir)
		err = write_file(&job);
	sharing->export.meta = NULL;
	sharing->export.messages = NULL;
	sfs_excerpt_release(&job.excerpt);
	sfs_state_drop(job.state);
	return err;
}
