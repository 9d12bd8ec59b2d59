#include "core/session/check.h"

#include "core/base/error.h"
#include "core/session/keep.h"
#include "core/session/kept.h"

static void check_attachments(struct sfs_problems *out, const struct sfs_session *session,
			      const struct sfs_node *node)
{
	struct sfs_graph *graph = session->state->graph;
	struct sfs_message message = { 0 };
	int err = sfs_graph_load(&message, graph, node);

	if (err)
		sfs_problems_add(out, session->journal.path, 0, sfs_error_text(err));
	SFS_EACH (attachment, &message.attachments) {
		err = sfs_graph_load_attachment(attachment, graph, node);
		if (err)
			sfs_problems_add(out, session->journal.path, 0, sfs_error_text(err));
	}
	sfs_message_release(&message);
}

static void check_kept(struct sfs_problems *out, const struct sfs_session *session)
{
	char *dir = sfs_session_path(session->config->store, session->id, SFS_KEPT_NAME);
	const char *manifest = sfs_kept_manifest(&session->ledger);
	struct sfs_kept_copy copy = { .dir = dir };

	if (manifest && (sfs_kept_copy_load(&copy, manifest) || !sfs_kept_copy_is_sound(&copy)))
		sfs_problems_add(out, dir, 0,
				 "the kept copy is damaged; while the agent has its file, "
				 "`sesfs keep` makes it anew");
	sfs_kept_copy_release(&copy);
	free(dir);
}

uint64_t sfs_session_check(struct sfs_problems *out, const struct sfs_config *config,
			   const char *id)
{
	struct sfs_session *session = sfs_session_new(config, id, NULL);
	struct stat st;
	int err = sfs_session_refresh(session);

	/* Elsewhere, a journal that cannot be looked at passes for none. */
	if (!err && stat(session->journal.path, &st) < 0 && errno != ENOENT && errno != ENOTDIR)
		err = sfs_fail_errno("%s", session->journal.path);
	if (err)
		sfs_problems_add(out, session->journal.path, 0, sfs_error_text(err));
	sfs_problems_add_all(out, &session->journal.problems);
	for (size_t i = 0; !err && i < session->ledger.messages.count; i++) {
		const struct sfs_item *item = &session->ledger.messages.items[i].item;
		const struct sfs_node *node =
			item->attachments ? sfs_graph_find(session->state->graph, item->id) : NULL;

		if (node)
			check_attachments(out, session, node);
	}
	check_kept(out, session);

	const uint64_t entries = session->journal.entries;

	sfs_session_free(session);
	return entries;
}
