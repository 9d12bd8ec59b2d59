#include "core/sync/private.h"

#include <poll.h>

#include "core/actions/purge.h"
#include "core/base/path.h"
#include "core/journal/tombstone.h"

#define FORMAT_NAME "format"
#define FORMAT_TEXT "sesfs sync 1\n"
#define FORMAT_WITH_PARTS "sesfs sync 2\n" /* a reader of format 1 would drop split files */

enum {
	ATTEMPTS = 10,
	BACK_OFF_MS = 50
};

/* One try at bringing both sides together. */
struct round {
	struct sfs_sync *sync;
	git_oid root;
	struct sfs_git_entries theirs, edits;
	struct sfs_map watermarks;
	struct sfs_strings purged; /* sessions whose tombstone is news to one side */
	bool changed;		   /* some watermark has */
	bool starts_afresh;	   /* the remote's history holds a purged session */
};

/* Sessions are spread over 256 trees, so that a change to one rewrites little. */
static char *remote_path(const char *id)
{
	return sfs_sprintf("sessions/%s/%s", sfs_hex(sfs_key(id), 2).text, id);
}

static int check_format(const struct round *round)
{
	const struct sfs_git_entry *entry = sfs_git_entries_find(&round->theirs, FORMAT_NAME);
	struct sfs_buf text = { 0 };
	const bool is_read = entry && !sfs_git_entry_read(&text, round->sync->repo, entry);
	const bool has_parts = is_read && sfs_str_is(sfs_buf_str(&text), FORMAT_WITH_PARTS);
	const bool known = has_parts || (is_read && sfs_str_is(sfs_buf_str(&text), FORMAT_TEXT));

	round->sync->has_parts |= has_parts;
	sfs_buf_release(&text);
	return known ? 0
		     : sfs_fail(EPROTONOSUPPORT,
				"the remote's " SFS_SYNC_REF
				" is not in a format that this sesfs knows; upgrade sesfs");
}

static int read_remote(struct round *round)
{
	struct sfs_sync *sync = round->sync;
	git_commit *commit = NULL;

	if (git_oid_is_zero(&sync->head))
		return 0;

	int err = sfs_git_check(git_commit_lookup(&commit, sync->repo->git, &sync->head),
				"cannot read the remote's " SFS_SYNC_REF);

	if (!err) {
		round->root = *git_commit_tree_id(commit);
		err = sfs_git_entries_list(&round->theirs, sync->repo, &round->root);
	}
	git_commit_free(commit);
	return err ? err : check_format(round);
}

static bool is_session(const struct sfs_git_entry *entry)
{
	const char *id = sfs_path_name(entry->path);
	char *expected = remote_path(id);
	const bool fits = entry->mode == GIT_FILEMODE_TREE && sfs_is_session_id(id) &&
			  sfs_same(entry->path, expected);

	free(expected);
	return fits;
}

static int list_our_ids(struct sfs_strings *out, const struct sfs_sync *sync)
{
	char *dir = sfs_path_join(sync->config->store, "sessions");
	const int err = sfs_is_dir(dir) ? sfs_list_dir(out, dir) : 0;

	free(dir);
	return err;
}

/* The sessions of either side, sorted, some of them twice. */
static int list_ids(struct sfs_strings *out, const struct round *round)
{
	const int err = list_our_ids(out, round->sync);

	SFS_EACH (entry, &round->theirs) {
		if (is_session(entry))
			sfs_strings_add(out, sfs_path_name(entry->path));
		else if (!sfs_same(entry->path, FORMAT_NAME))
			sfs_sync_warn(round->sync->options,
				      "ignoring the remote's %s: it is not a session", entry->path);
	}
	sfs_strings_sort(out);
	return err;
}

static uint64_t session_stamp(const struct sfs_sync *sync, const char *id)
{
	char *dir = sfs_session_path(sync->config->store, id, NULL);
	char *path = sfs_path_join(dir, SFS_JOURNAL_NAME);
	const uint64_t stamp = sfs_stamp_synced_files(sfs_journal_stamp(path), dir);

	free(path);
	free(dir);
	return stamp;
}

static void note_exchange(struct round *round, const char *path,
			  const struct sfs_exchange *exchange)
{
	struct sfs_sync *sync = round->sync;
	const bool differs = !git_oid_equal(&exchange->theirs, &exchange->watermark.tree);

	if (differs)
		sfs_git_entries_add(&round->edits, path, &exchange->watermark.tree,
				    GIT_FILEMODE_TREE);
	sfs_watermarks_set(&round->watermarks, exchange->id, exchange->watermark);
	round->changed = true;
	if (!exchange->is_purged)
		return;
	sfs_strings_add(&round->purged, exchange->id);
	round->starts_afresh |= differs && !git_oid_is_zero(&exchange->theirs);
	sync->report.sent.purges += differs;
	sync->report.received.purges += !sfs_tombstone_exists(sync->config->store, exchange->id);
}

/* One session's trouble does not hold up the others. */
static void exchange_if_changed(struct round *round, const char *id)
{
	char *path = remote_path(id);
	const struct sfs_git_entry *entry = sfs_git_entries_find(&round->theirs, path);
	struct sfs_exchange exchange = { .id = id,
					 .watermark = sfs_watermarks_get(&round->watermarks, id) };

	if (entry && entry->mode == GIT_FILEMODE_TREE)
		exchange.theirs = entry->oid;
	if (!git_oid_equal(&exchange.theirs, &exchange.watermark.tree) ||
	    session_stamp(round->sync, id) != exchange.watermark.stamp) {
		const int err = sfs_sync_session(round->sync, &exchange);

		if (err)
			sfs_sync_warn(round->sync->options, "%s was not synced: %s", id,
				      sfs_error_text(err));
		else
			note_exchange(round, path, &exchange);
		round->sync->report.failed += err != 0;
	}
	free(path);
}

static int exchange_all(struct round *round)
{
	struct sfs_strings ids = { 0 };
	const int err = list_ids(&ids, round);

	for (size_t i = 0; !err && i < ids.count; i++) {
		if (sfs_is_session_id(ids.items[i]) &&
		    !(i && sfs_same(ids.items[i], ids.items[i - 1])))
			exchange_if_changed(round, ids.items[i]);
		if (round->sync->options->progress)
			round->sync->options->progress((void *)"Merging", i + 1, ids.count);
	}
	sfs_strings_release(&ids);
	return err;
}

/* A purge that began here is done again, in case it was cut off. */
static int repeat_purges(struct round *round)
{
	struct sfs_catalog *catalog = NULL;
	int err = sfs_catalog_open(&catalog, round->sync->config);

	if (!err)
		err = sfs_purge_all_but_mirrors(catalog, &round->purged);
	sfs_catalog_close(catalog);
	SFS_EACH (id, &round->purged) {
		struct sfs_watermark watermark = sfs_watermarks_get(&round->watermarks, *id);

		watermark.stamp = session_stamp(round->sync, *id);
		sfs_watermarks_set(&round->watermarks, *id, watermark);
	}
	return err;
}

/* The sessions that have a tombstone on either side. */
static int list_purged(struct sfs_strings *out, const struct round *round)
{
	struct sfs_sync *sync = round->sync;
	struct sfs_strings ours = { 0 };
	const int err = list_our_ids(&ours, sync);

	SFS_EACH (id, &ours)
		if (sfs_is_session_id(*id) && sfs_tombstone_exists(sync->config->store, *id))
			sfs_strings_add(out, *id);
	SFS_EACH (entry, &round->theirs) {
		const char *id = sfs_path_name(entry->path);
		const struct sfs_watermark watermark = sfs_watermarks_get(&round->watermarks, id);

		if (!git_oid_equal(&entry->oid, &watermark.tree) && is_session(entry) &&
		    !sfs_strings_have(out, id) && sfs_sync_is_tombstone(sync->repo, &entry->oid)) {
			sfs_strings_add(out, id);
			sync->report.received.purges++;
		}
	}
	sfs_strings_release(&ours);
	return err;
}

/*
 * Purges what the remote has a tombstone for, and the subagents of any purged session: whoever
 * purged it may not have known of them all. Gives how many sessions that was.
 */
static int spread_purges(size_t *count, const struct round *round)
{
	const struct sfs_config *config = round->sync->config;
	struct sfs_catalog *catalog = NULL;
	struct sfs_strings ids = { 0 };
	struct sfs_strings due = { 0 };
	int err = list_purged(&ids, round);

	if (!err && ids.count)
		err = sfs_catalog_open(&catalog, config);
	if (!err && ids.count)
		sfs_purge_add_subagents(&ids, catalog);
	SFS_EACH (id, &ids)
		if (!sfs_tombstone_exists(config->store, *id))
			sfs_strings_add(&due, *id);
	if (!err && due.count)
		err = sfs_purge_all_but_mirrors(catalog, &due);
	*count = due.count;
	sfs_catalog_close(catalog);
	sfs_strings_release(&due);
	sfs_strings_release(&ids);
	return err;
}

/* Whose subagent a session is shows only once it is here. Its tombstone takes another round. */
static int purge_arrivals(const struct round *round)
{
	size_t count;
	const int err = spread_purges(&count, round);

	return err || !count ? err
			     : sfs_fail(EAGAIN, "subagents of a purged session keep arriving");
}

static int put_commit(git_oid *out, struct round *round)
{
	const struct sfs_sync *sync = round->sync;
	const git_oid *parent = round->starts_afresh ? &sfs_no_oid : &sync->head;
	git_oid format;
	git_oid tree;
	const struct sfs_commit_text commit = { &tree, parent, "sesfs", sfs_now(),
						.message = "Sync\n" };
	int err = sfs_repo_put(&format, sync->repo, GIT_OBJECT_BLOB,
			       sfs_str(sync->has_parts ? FORMAT_WITH_PARTS : FORMAT_TEXT));

	if (err)
		return err;
	sfs_git_entries_add(&round->edits, FORMAT_NAME, &format, GIT_FILEMODE_BLOB);
	err = sfs_git_entries_apply(&tree, sync->repo, &round->root, &round->edits);
	return err ? err : sfs_repo_put_commit(out, sync->repo, &commit);
}

/* Whatever a push fails with, the race was lost if the remote has moved: that is -EAGAIN. */
static int push(struct round *round)
{
	struct sfs_sync *sync = round->sync;
	const git_oid before = sync->head;
	git_oid commit;
	int err = put_commit(&commit, round);

	if (err)
		return err;
	err = sfs_remote_push(sync, &commit);
	if (!err || err == -ETIMEDOUT)
		return err;

	char *cause = sfs_strdup(sfs_error_text(err));

	if (!sfs_remote_fetch(sync) && !git_oid_equal(&before, &sync->head))
		err = -EAGAIN;
	sfs_error_set(-err, "%s", cause);
	free(cause);
	return err;
}

static int run_round(struct round *round)
{
	struct sfs_sync *sync = round->sync;

	sync->report = (struct sfs_sync_report){ .received = sync->report.received };
	sfs_watermarks_load(&round->watermarks, sync->config, sync->options->remote);

	size_t count;
	int err = read_remote(round);

	if (!err)
		err = spread_purges(&count, round);
	if (!err)
		err = exchange_all(round);
	if (!err && round->purged.count)
		err = repeat_purges(round);
	if (!err && (round->purged.count || sync->report.received.sessions))
		err = purge_arrivals(round);
	return err || !round->edits.count || sync->only_receives ? err : push(round);
}

static void release_round(struct round *round)
{
	sfs_git_entries_release(&round->theirs);
	sfs_git_entries_release(&round->edits);
	sfs_map_release_owned(&round->watermarks);
	sfs_strings_release(&round->purged);
	*round = (struct round){ .sync = round->sync };
}

/* The mirror may have fetched purged text, which only the new history is free of. */
static int clean_mirrors(struct sfs_sync *sync, int err)
{
	char *cause = err ? sfs_strdup(sfs_error_text(err)) : NULL;
	char *pruned = !err && !sync->is_in_place && !sfs_remote_prune_mirror(sync)
			       ? sfs_strdup(sync->repo->path)
			       : NULL;

	sfs_remote_close(sync);

	const int removal = sfs_remove_mirrors(sync->config, pruned);

	if (err)
		sfs_error_set(-err, "%s", cause);
	free(pruned);
	free(cause);
	return err ? err : removal;
}

static int sync_with_remote(struct sfs_sync *sync)
{
	const char *remote = sync->options->remote;
	char *shown = sfs_sync_shown(remote);
	struct round round = { .sync = sync };
	bool met_purge = false;
	int err = -EAGAIN;

	for (unsigned attempt = 0; err == -EAGAIN && attempt < ATTEMPTS; attempt++) {
		release_round(&round);
		if (attempt)
			poll(NULL, 0, (int)(sfs_random() % ((uint64_t)BACK_OFF_MS * attempt)));
		err = sfs_remote_fetch(sync);
		if (!err)
			err = sfs_sync_remember(sync->config, remote);
		if (!err)
			err = run_round(&round);
		met_purge |= round.purged.count > 0;
	}
	if (!err && (sync->options->checkpoints || round.purged.count))
		err = sfs_sync_checkpoints(sync);
	if (!err && sync->only_receives)
		err = sfs_fail(
			EPROTONOSUPPORT,
			"%s holds sessions in a form that git cannot read there, and `git gc` "
			"would delete them. They have been received, and nothing was sent; "
			"sync with a new remote",
			remote);
	if (met_purge)
		err = clean_mirrors(sync, err);
	if (!err && (round.changed || !sfs_sync_is_known(sync->config, remote)))
		err = sfs_watermarks_save(&round.watermarks, sync->config, remote, shown);
	if (!err && sync->repo && round.changed)
		err = sfs_repo_tidy(sync->repo);
	release_round(&round);
	free(shown);
	return err;
}

int sfs_sync(struct sfs_sync_report *out, const struct sfs_config *config,
	     const struct sfs_sync_options *options)
{
	struct sfs_sync sync = { config, options, .transport = { config, options } };
	const int lock = sfs_sync_lock(config);
	int err = lock < 0 ? lock : sfs_remote_open(&sync);

	if (!err)
		err = sync_with_remote(&sync);
	sfs_remote_close(&sync);
	sfs_close(lock);
	*out = sync.report;
	return err;
}
