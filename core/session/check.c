#include "core/session/check.h"

#include "core/base/error.h"
#include "core/session/foreign.h"
#include "core/session/keep.h"
#include "core/session/kept_damage.h"
#include "core/session/snapshots.h"
#include "core/session/strays.h"
#include "core/session/weave.h"

static void check_attachments(struct sfs_problems *out, const struct sfs_session *session,
			      const struct sfs_node *node)
{
	struct sfs_graph *graph = session->state->graph;
	struct sfs_message message = { 0 };
	const char *path = session->journal.path;

	sfs_problems_note(out, path, sfs_graph_load(&message, graph, node));
	SFS_EACH (attachment, &message.attachments)
		sfs_problems_note(out, path, sfs_graph_load_attachment(attachment, graph, node));
	sfs_message_release(&message);
}

/* Returns whether the files are whole. The latest copy needs even those that are written off. */
static bool check_kept(struct sfs_problems *out, const struct sfs_session *session)
{
	const char *latest = sfs_kept_manifest(&session->ledger);
	struct sfs_strings ends = { 0 };
	struct sfs_problems found = { 0 };
	struct sfs_problems parted = { 0 };

	if (latest)
		sfs_kept_find_damage(&found, session->kept_dir, latest);
	if (!session->state || !session->state->meta.purged)
		sfs_snapshots_parted_from(&ends, session, latest);
	SFS_EACH (end, &ends)
		sfs_kept_find_damage(&parted, session->kept_dir, *end);
	sfs_add_open_damage(&found, &parted, &session->ledger);

	const bool is_sound = !found.count;

	if (!is_sound)
		sfs_problems_add(
			out, session->kept_dir, 0,
			"the kept copy is damaged; while the agent has its file, "
			"`sesfs keep` makes it anew, and a sync brings back a missing file");
	sfs_problems_add_all(out, &found);
	sfs_problems_release(&found);
	sfs_problems_release(&parted);
	sfs_strings_release(&ends);
	return is_sound;
}

/* A session read from its store alone, and with every snapshot that has anything of its own. */
struct audit {
	struct sfs_session *session;
	struct sfs_conversation *latest, *parted, *all;
	struct sfs_state *shown; /* held: as a machine without the agent's file sees it */
};

static int join_as_parted(struct sfs_conversation **out, struct sfs_session *session,
			  const struct sfs_snapshot_choice *choice)
{
	int err = sfs_foreign_new(out, NULL);

	if (!err)
		err = sfs_snapshots_join(*out, choice);
	if (!err) {
		sfs_session_follow_parted(session, *out);
		sfs_session_restate(session);
	}
	return err;
}

static int read_latest(struct audit *audit, const char *manifest)
{
	const int err = sfs_snapshot_read(&audit->latest, audit->session, manifest, NULL);

	if (!err)
		sfs_session_follow(audit->session, audit->latest, NULL);
	return err;
}

/* The ends stay last in the second choice, so that their messages have the same ids in both. */
static int begin_audit(struct audit *audit)
{
	struct sfs_session *session = audit->session;
	const char *latest = sfs_kept_manifest(&session->ledger);
	struct sfs_snapshot_choice parted = { .session = session };
	struct sfs_snapshot_choice all = { .session = session };
	int err = latest ? read_latest(audit, latest) : 0;

	sfs_snapshots_parted_from(&parted.manifests, session, latest);
	if (!err)
		err = join_as_parted(&audit->parted, session, &parted);
	audit->shown = sfs_state_hold(session->state);
	sfs_snapshots_rewritten(&all.manifests, session);
	sfs_strings_add_all(&all.manifests, &parted.manifests);
	if (!err && all.manifests.count > parted.manifests.count)
		err = join_as_parted(&audit->all, session, &all);
	sfs_strings_release(&parted.manifests);
	sfs_strings_release(&all.manifests);
	return err;
}

static void end_audit(struct audit *audit)
{
	sfs_state_drop(audit->shown);
	sfs_session_follow(audit->session, NULL, NULL);
	sfs_session_follow_parted(audit->session, NULL);
	sfs_conversation_free(audit->latest);
	sfs_conversation_free(audit->parted);
	sfs_conversation_free(audit->all);
}

static void find_lost(struct sfs_strays *out, const struct audit *audit)
{
	const struct sfs_session *session = audit->session;
	struct sfs_graph *graph = session->state->graph;
	struct sfs_nodes kept = { 0 };
	struct sfs_nodes safe = { 0 };

	SFS_EACH (node, &session->weave->of_source)
		SFS_PUSH(&kept, *node);
	sfs_find_kept(&kept, graph, &session->weave->of_parted, &session->ledger);
	SFS_EACH (ref, &audit->shown->refs)
		if (!ref->is_bookmark)
			SFS_PUSH(&safe, sfs_graph_find(graph, sfs_node_id(ref->tip)));
	sfs_find_rescued(&safe, graph, &session->ledger);
	sfs_find_strays(out, graph, &kept, &safe);
	free(kept.items);
	free(safe.items);
}

static bool has_kept_messages(const struct sfs_session *session)
{
	return session->ledger.keepings.count && !session->state->meta.purged;
}

static void check_reachable(struct sfs_problems *out, struct sfs_session *session)
{
	struct audit audit = { .session = session };
	struct sfs_strays lost = { 0 };
	const int err = begin_audit(&audit);
	size_t count = 0;

	if (!err)
		find_lost(&lost, &audit);
	sfs_problems_note(out, session->kept_dir, err);
	SFS_EACH (stray, &lost)
		count += stray->messages;
	if (count) {
		char *cause =
			sfs_sprintf("%zu kept %s on no branch; `sesfs check --repair` makes one",
				    count, count == 1 ? "message is" : "messages are");

		sfs_problems_add(out, session->kept_dir, 0, cause);
		free(cause);
	}
	free(lost.items);
	end_audit(&audit);
}

static int rescue_lost(size_t *count, const struct audit *audit)
{
	struct sfs_strays lost = { 0 };
	struct sfs_change change;
	unsigned last = 0;
	const int err = sfs_change_begin(&change, audit->session, SFS_KEEP_WHAT);

	change.now = audit->shown->meta.updated;
	if (!err)
		find_lost(&lost, audit);
	SFS_EACH (stray, &lost) {
		sfs_change_add_rescue_branch(&change, stray->tip, SFS_REWRITTEN, &last);
		*count += stray->messages;
	}
	free(lost.items);
	return sfs_change_end(&change, err);
}

int sfs_session_rescue_lost(size_t *count, const struct sfs_config *config, const char *id)
{
	struct audit audit = { .session = sfs_session_new(config, id, NULL) };
	int err = 0;

	*count = 0;
	if (!sfs_session_refresh(audit.session) && has_kept_messages(audit.session) &&
	    !begin_audit(&audit))
		err = rescue_lost(count, &audit);
	end_audit(&audit);
	sfs_session_free(audit.session);
	return err;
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
	sfs_problems_note(out, session->journal.path, err);
	sfs_problems_add_all(out, &session->journal.problems);
	for (size_t i = 0; !err && i < session->ledger.messages.count; i++) {
		const struct sfs_item *item = &session->ledger.messages.items[i].item;
		const struct sfs_node *node =
			item->attachments ? sfs_graph_find(session->state->graph, item->id) : NULL;

		if (node)
			check_attachments(out, session, node);
	}
	if (check_kept(out, session) && !err && has_kept_messages(session))
		check_reachable(out, session);

	const uint64_t entries = session->journal.entries;

	sfs_session_free(session);
	return entries;
}
