#include "core/actions/import_download.h"

#include <pthread.h>

#include "core/agents/marks.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/path.h"
#include "core/session/foreign.h"
#include "core/session/keep.h"
#include "core/session/strays.h"
#include "core/session/weave.h"
#include "core/views/measure.h"

struct importing {
	struct sfs_catalog *catalog;
	const struct sfs_sources *sources;

	pthread_mutex_t lock; /* guards the rest */
	struct sfs_download_import *out;
	struct sfs_map changed, met; /* cards, by their address */
};

/* The agent that `format` names; or else, for a lone file, the one that its start points to. */
static const struct sfs_agent *agent_for(const char *path, const char *format)
{
	const struct sfs_agent *agent = sfs_agent_find(sfs_str(format));
	struct sfs_buf start = { 0 };
	struct stat st;
	const int fd =
		format || sfs_is_root(path) || !sfs_is_file(path) ? -1 : sfs_file_open(path, &st);

	if (fd >= 0 && !sfs_read_some(&start, fd, 0, SFS_MIB))
		agent = sfs_recognise_list(sfs_buf_str(&start));
	sfs_close(fd);
	sfs_buf_release(&start);
	return agent;
}

bool sfs_is_download(const char *path, const char *format)
{
	return sfs_is_root(path) ||
	       (sfs_is_file(path) && sfs_agent_has_downloads(agent_for(path, format)));
}

static bool is_later(const struct sfs_conversation *conversation, const struct sfs_session *session)
{
	return conversation->meta.updated >
	       sfs_json_time(sfs_ledger_value(&session->ledger, "session", "kept"), "updated");
}

/* Gives a branch to whatever `before` has on the agent's branches and the session now lacks. */
static int rescue_dropped(struct sfs_session *session, const struct sfs_state *before)
{
	struct sfs_change change;
	struct sfs_nodes former = { 0 };
	struct sfs_nodes safe = { 0 };
	struct sfs_strays dropped = { 0 };
	unsigned last = 0;
	const int err = sfs_change_begin(&change, session, "import");

	if (err)
		return sfs_change_end(&change, err);
	SFS_EACH (ref, &before->refs)
		if (ref->is_agents && ref->tip)
			SFS_PUSH(&former, sfs_graph_find(change.state->graph, ref->tip->item.id));
	SFS_EACH (ref, &session->weave->agent_refs)
		SFS_PUSH(&safe, ref->tip);
	sfs_find_rescued(&safe, change.state->graph, &session->ledger);
	sfs_find_strays(&dropped, change.state->graph, &former, &safe);
	SFS_EACH (stray, &dropped)
		sfs_change_add_rescue_branch(&change, stray->tip, SFS_REWRITTEN, &last);
	free(former.items);
	free(safe.items);
	free(dropped.items);
	return sfs_change_end(&change, 0);
}

/* A later download is kept over an earlier one as a grown database is, so `main` moves on. */
static int keep(struct sfs_session *session, const struct sfs_conversation *conversation,
		const struct sfs_source *source)
{
	const struct sfs_conversation *own = session->conversation;
	const struct sfs_source *own_source = session->source;
	struct sfs_state *before = sfs_state_hold(session->state);

	sfs_session_follow(session, conversation, source);

	int err = before->meta.kept ? rescue_dropped(session, before) : 0;

	if (!err)
		err = sfs_session_keep(session);
	sfs_session_follow(session, own, own_source);
	sfs_session_restate(session);
	sfs_state_drop(before);
	return err;
}

/* An earlier download moves nothing back. */
static int take_in(struct sfs_session *session, const struct sfs_conversation *conversation)
{
	struct sfs_change change;
	const int err = sfs_change_begin(&change, session, "import");

	if (!err)
		sfs_change_take_in(&change, conversation);
	return sfs_change_end(&change, err);
}

static int add_to_session(bool *has_added, struct sfs_card *card,
			  const struct sfs_conversation *conversation,
			  const struct sfs_source *source)
{
	struct sfs_session *session;
	int err = sfs_card_lock(&session, card);

	if (err)
		return err;

	const uint64_t entries = session->journal.entries;

	if (!session->state->meta.purged)
		err = is_later(conversation, session) ? keep(session, conversation, source)
						      : take_in(session, conversation);
	*has_added = session->journal.entries != entries;
	return sfs_card_finish(card, err);
}

static void import_one(void *context, size_t index)
{
	struct importing *self = context;
	const struct sfs_source *source = &self->sources->items[index];
	struct sfs_conversation *conversation;
	int err = sfs_foreign_read(&conversation, source, sfs_measure);
	struct sfs_card *card = err || !conversation->items.count
					? NULL
					: sfs_catalog_card(self->catalog, conversation->meta.id);
	bool has_added = false;

	if (card)
		err = add_to_session(&has_added, card, conversation, source);
	pthread_mutex_lock(&self->lock);
	sfs_problems_note(&self->out->problems, source->path, err);
	self->out->is_incomplete |= err != 0;
	if (card && !err) {
		sfs_problems_add_all(&self->out->problems, &conversation->problems);
		sfs_map_mark(&self->met, (uintptr_t)card);
		if (has_added && sfs_map_mark(&self->changed, (uintptr_t)card))
			SFS_PUSH(&self->out->changed, card);
	}
	pthread_mutex_unlock(&self->lock);
	sfs_conversation_free(conversation);
}

static void import_found(struct sfs_download_import *out, struct sfs_catalog *catalog,
			 const struct sfs_sources *found)
{
	struct importing self = { catalog, found, PTHREAD_MUTEX_INITIALIZER, out };

	sfs_parallel(found->count, import_one, &self);
	out->unchanged += self.met.count - self.changed.count;
	sfs_map_release(&self.met);
	sfs_map_release(&self.changed);
}

/* One service's scan skips another's lists, which is no problem if that other has read them. */
static void note_unread(struct sfs_download_import *out, const struct sfs_problems *skipped,
			const struct sfs_map *read)
{
	SFS_EACH (problem, skipped) {
		if (!sfs_map_find(read, sfs_key(problem->path))) {
			sfs_problems_add(&out->problems, problem->path, 0, problem->cause);
			out->is_incomplete = true;
		}
	}
}

static int compare_cards(const void *a, const void *b)
{
	return strcmp(sfs_card_id(*(struct sfs_card *const *)a),
		      sfs_card_id(*(struct sfs_card *const *)b));
}

int sfs_import_download(struct sfs_download_import *out, struct sfs_catalog *catalog,
			const char *path, const char *format)
{
	const struct sfs_agent *chosen = agent_for(path, format);
	char *root = sfs_path_absolute(path);
	struct sfs_problems skipped = { 0 };
	struct sfs_map read = { 0 };

	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++) {
		struct sfs_scan scan = { .agent = *agent, .root = root };

		if (!sfs_agent_has_downloads(*agent) || ((chosen || format) && chosen != *agent))
			continue;
		sfs_agent_scan(&scan);
		import_found(out, catalog, &scan.found);
		SFS_EACH (source, &scan.found)
			sfs_map_mark(&read, sfs_key(source->path));
		sfs_problems_add_all(&skipped, &scan.skipped);
		sfs_problems_add_all(&out->problems, &scan.damaged);
		out->is_incomplete |= scan.damaged.count > 0;
		sfs_scan_release(&scan);
	}
	note_unread(out, &skipped, &read);
	SFS_SORT(&out->changed, compare_cards);

	const bool has_found = read.count;

	sfs_map_release(&read);
	sfs_problems_release(&skipped);
	free(root);
	return has_found ? 0
			 : sfs_fail(ENODATA,
				    "%s: it holds no data export's conversations; for an agent's "
				    "own files, use `sesfs keep --all --source FORMAT=DIR`",
				    path);
}

void sfs_download_import_release(struct sfs_download_import *import)
{
	free(import->changed.items);
	sfs_problems_release(&import->problems);
	*import = (struct sfs_download_import){ 0 };
}
