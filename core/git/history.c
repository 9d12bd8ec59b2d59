/* Which commits a session still lacks, and its refs. */
#include "core/git/history.h"

#include <limits.h>

#include "core/base/path.h"
#include "core/git/entries.h"
#include "core/git/history_commit.h"

#define BRANCHES "refs/heads/"
#define BOOKMARKS "refs/tags/"

enum {
	MANY_SESSIONS = 16
};

static const char *const roots[] = { BRANCHES, BOOKMARKS, NULL };

SFS_NAMED_ARRAY(turns, struct sfs_turn);

/* Refs move at the end, so that many sessions share one pack. */
struct update {
	const struct sfs_history_job *job;
	struct sfs_repo *repo;
	struct sfs_strings refs;      /* all of them, sorted, if the job has many sessions */
	struct sfs_git_entries moves; /* a ref and its new target, which is zero to delete it */
	char *head;
	sfs_time head_time;
};

/* What the repository has of one session. The first `refs.count` of `tips` are those refs' own. */
struct known {
	struct sfs_strings refs;
	struct turns tips;
	struct sfs_map unclaimed; /* a ref's name to its index, until the session names it too */
};

/* Any listing goes through every packed ref, so many sessions share one. */
static int list_all_refs(struct update *update)
{
	int err = 0;

	for (const char *const *root = roots; !err && *root; root++)
		err = sfs_repo_list_refs(&update->refs, update->repo, *root);
	sfs_strings_sort(&update->refs);
	return err;
}

static void pick_refs(struct sfs_strings *out, const struct sfs_strings *sorted, const char *prefix)
{
	size_t first = 0;

	for (size_t end = sorted->count; first < end;) {
		const size_t middle = first + (end - first) / 2;

		if (strcmp(sorted->items[middle], prefix) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	while (first < sorted->count && sfs_str_starts(sfs_str(sorted->items[first]), prefix))
		sfs_strings_add(out, sorted->items[first++]);
}

static int read_known(struct known *out, const struct update *update, const char *id)
{
	struct sfs_repo *repo = update->repo;
	int err = 0;

	for (const char *const *root = roots; !err && *root; root++) {
		char *prefix = sfs_ref_prefix(*root, id);

		if (update->job->count >= MANY_SESSIONS)
			pick_refs(&out->refs, &update->refs, prefix);
		else
			err = sfs_repo_list_refs(&out->refs, repo, prefix);
		free(prefix);
	}
	for (size_t i = 0; !err && i < out->refs.count; i++) {
		struct sfs_turn turn = { 0 };
		git_oid commit;

		err = sfs_git_check(
			git_reference_name_to_id(&commit, repo->git, out->refs.items[i]),
			repo->path);
		if (!err)
			err = sfs_turn_read(&turn, repo, &commit);
		SFS_PUSH(&out->tips, turn);
		sfs_map_insert(&out->unclaimed, sfs_key(out->refs.items[i]))->number = i;
	}
	return err;
}

/* Raises `*best` to any cursor that leads to `tip`, and drops the cursors that cannot beat it. */
static void sift(struct sfs_turn *best, struct turns *cursors, const struct sfs_node *tip)
{
	struct sfs_map seen = { 0 };
	size_t count = 0;

	SFS_EACH (cursor, cursors)
		if (cursor->n > best->n && sfs_turn_leads_to(cursor, tip))
			*best = *cursor;
	SFS_EACH (cursor, cursors)
		if (cursor->n > best->n + 1 && sfs_map_mark(&seen, cursor->path))
			cursors->items[count++] = *cursor;
	cursors->count = count;
	sfs_map_release(&seen);
}

/*
 * Finds a commit to build on, walking back from every known tip. It gives up once it has read more
 * than a better one could save, so an append never pays for another branch's length. A poor choice
 * only costs time: making a commit again gives the same one.
 */
static int find_base(struct sfs_turn *out, struct sfs_repo *repo, const struct turns *tips,
		     const struct sfs_node *tip)
{
	enum {
		READS_PER_COMMIT = 8 /* about what making one costs */
	};
	struct turns cursors = { 0 };
	uint64_t reads = 0;
	int err = 0;

	*out = (struct sfs_turn){ 0 };
	SFS_EACH (turn, tips)
		SFS_PUSH(&cursors, *turn);
	for (sift(out, &cursors, tip);
	     !err && cursors.count &&
	     reads < (uint64_t)(sfs_path_length(tip) - out->n) * READS_PER_COMMIT;
	     sift(out, &cursors, tip)) {
		reads += cursors.count;
		SFS_EACH (cursor, &cursors) {
			const git_oid parent = cursor->parent;

			if (!err)
				err = sfs_turn_read(cursor, repo, &parent);
		}
	}
	free(cursors.items);
	return err;
}

static char *ref_name(const char *id, const struct sfs_ref *ref)
{
	char *prefix = sfs_ref_prefix(ref->is_bookmark ? BOOKMARKS : BRANCHES, id);
	struct sfs_buf name = { 0 };

	sfs_buf_puts(&name, prefix);
	sfs_add_ref_part(&name, ref->name);
	free(prefix);
	return sfs_buf_detach(&name);
}

static int update_ref(struct update *update, struct known *known, struct sfs_turn_writer *writer,
		      const char *name, const struct sfs_node *tip)
{
	const uint64_t index = sfs_map_number(&known->unclaimed, sfs_key(name), UINT64_MAX);
	const struct sfs_turn old =
		index < known->tips.count ? known->tips.items[index] : (struct sfs_turn){ 0 };
	struct sfs_turn turn;

	sfs_map_remove(&known->unclaimed, sfs_key(name));
	if (old.n == sfs_path_length(tip) && sfs_turn_leads_to(&old, tip))
		return 0;

	int err = find_base(&turn, update->repo, &known->tips, tip);

	if (!err)
		err = sfs_turn_advance(&turn, writer, tip);
	if (!err) {
		SFS_PUSH(&known->tips, turn);
		sfs_git_entries_add(&update->moves, name, &turn.commit, GIT_FILEMODE_COMMIT);
	}
	return err;
}

static void consider_head(struct update *update, const struct sfs_state *state, const char *name)
{
	if (!state->meta.trashed && (!update->head || state->meta.updated > update->head_time)) {
		sfs_set_string(&update->head, name);
		update->head_time = state->meta.updated;
	}
}

static int update_session(struct update *update, struct sfs_turn_writer *writer,
			  const struct sfs_state *state)
{
	struct known known = { 0 };
	int err = read_known(&known, update, writer->session);

	SFS_EACH (ref, &state->refs) {
		if (err || !sfs_path_length(ref->tip))
			continue;

		char *name = ref_name(writer->session, ref);

		err = update_ref(update, &known, writer, name, ref->tip);
		if (!err && ref == state->current)
			consider_head(update, state, name);
		free(name);
	}
	SFS_EACH (name, &known.refs)
		if (!err && sfs_map_find(&known.unclaimed, sfs_key(*name)))
			sfs_git_entries_add(&update->moves, *name, &sfs_no_oid,
					    GIT_FILEMODE_COMMIT);
	sfs_strings_release(&known.refs);
	sfs_map_release(&known.unclaimed);
	free(known.tips.items);
	return err;
}

/* The state is taken under the repository's lock, so a purge either precedes it or cleans up. */
static int update_card(struct update *update, struct sfs_card *card)
{
	const struct sfs_history_job *job = update->job;
	struct sfs_turn_writer writer = { update->repo, sfs_card_id(card), .stop = job->stop };
	struct sfs_state *state = NULL;
	int err = sfs_card_state(&state, card);

	writer.unreadable = err != 0;
	if (!err && !state->meta.purged) {
		writer.graph = state->graph;
		err = update_session(update, &writer, state);
	}
	sfs_state_drop(state);
	if (writer.unreadable && job->report)
		job->report(job->context, card, err);
	return writer.unreadable ? 0 : err;
}

static int point_head(const struct sfs_repo *repo, const char *ref)
{
	char *path = sfs_path_join(repo->path, "HEAD");
	char *wanted = sfs_sprintf("ref: %s\n", ref);
	struct sfs_buf text = { 0 };
	int err = sfs_file_read(&text, path, PATH_MAX);

	if (err || !sfs_str_is(sfs_buf_str(&text), wanted))
		err = sfs_file_write(path, sfs_str(wanted), SFS_WRITE_DURABLE);
	sfs_buf_release(&text);
	free(wanted);
	free(path);
	return err;
}

static int finish(struct update *update)
{
	int err = 0;

	SFS_EACH (move, &update->moves)
		if (!err)
			err = sfs_repo_set_ref(update->repo, move->path, &move->oid);
	if (!err && update->head)
		err = point_head(update->repo, update->head);
	return !err && update->moves.count ? sfs_repo_tidy(update->repo) : err;
}

int sfs_history_update(const char *store, const struct sfs_history_job *job)
{
	char *path = sfs_path_join(store, SFS_HISTORY_NAME);
	struct update update = { .job = job };
	int err = sfs_repo_open(&update.repo, path, SFS_REPO_CREATE);

	if (!err && job->count >= MANY_SESSIONS)
		err = list_all_refs(&update);
	for (size_t i = 0; !err && i < job->count; i++) {
		err = job->stop && atomic_load(job->stop) ? sfs_fail(ECANCELED, "stopped")
							  : update_card(&update, job->cards[i]);
		if (job->progress)
			job->progress(job->context, i + 1, job->count);
	}
	if (!err)
		err = finish(&update);
	sfs_repo_close(update.repo);
	sfs_git_entries_release(&update.moves);
	sfs_strings_release(&update.refs);
	free(update.head);
	free(path);
	if (err == -ENOENT || err == -EIO)
		return sfs_fail(EIO, "%s; if it is damaged, `sesfs history --rebuild` mends it",
				sfs_error_text(err));
	return err;
}

/* Neither damage nor a full disk may stop text from being purged, and the rest can be rebuilt. */
int sfs_history_remove(const char *store, const struct sfs_strings *ids)
{
	return sfs_repo_remove_sessions(store, SFS_HISTORY_NAME, roots, ids)
		       ? sfs_repo_clear(store, SFS_HISTORY_NAME)
		       : 0;
}
