/*
 * A checkpoint's ref never moves, so each side is given those that it lacks. They pass through the
 * mirror, if there is one, so the store's checkpoints are not locked while git waits for a remote.
 */
#include "core/sync/private.h"

#include "core/base/path.h"
#include "core/git/checkpoint.h"
#include "core/journal/tombstone.h"

struct swap {
	struct sfs_sync *sync;
	struct sfs_git_entries ours, theirs; /* refs; ours only if checkpoints were asked for */
	struct sfs_map living, purged;	     /* sessions, by the prefix of their refs */
};

static void mark_prefix(struct sfs_map *prefixes, const char *id)
{
	char *prefix = sfs_ref_prefix(SFS_CHECKPOINT_REFS, id);

	sfs_map_mark(prefixes, sfs_key(prefix));
	free(prefix);
}

static void find_living(struct swap *swap)
{
	const char *store = swap->sync->config->store;
	char *dir = sfs_path_join(store, "sessions");
	struct sfs_strings ids = { 0 };

	sfs_list_dir(&ids, dir);
	SFS_EACH (id, &ids)
		mark_prefix(sfs_tombstone_exists(store, *id) ? &swap->purged : &swap->living, *id);
	sfs_strings_release(&ids);
	free(dir);
}

/* The commit that a ref is named after. On a remote, the ref may point at a rewritten copy. */
static bool named_commit(git_oid *out, const struct sfs_git_entry *ref)
{
	return sfs_oid_parse(out, sfs_str(sfs_path_name(ref->path)));
}

/* Whether `ref` is a checkpoint of one of these sessions. */
static bool belongs(const struct sfs_map *prefixes, const struct sfs_git_entry *ref)
{
	const struct sfs_str prefix = { ref->path, (size_t)(sfs_path_name(ref->path) - ref->path) };
	git_oid commit;

	return named_commit(&commit, ref) && sfs_map_find(prefixes, sfs_hash(0, prefix));
}

static int list_refs(struct sfs_git_entries *out, struct sfs_repo *repo)
{
	struct sfs_strings names = { 0 };
	const int err = sfs_repo_list_refs(&names, repo, SFS_CHECKPOINT_REFS);
	git_oid oid;

	SFS_EACH (name, &names)
		if (!git_reference_name_to_id(&oid, repo->git, *name))
			sfs_git_entries_add(out, *name, &oid, GIT_FILEMODE_COMMIT);
	sfs_git_entries_sort(out);
	sfs_strings_release(&names);
	return err;
}

static int list_ours(struct swap *swap)
{
	struct sfs_repo *local = NULL;
	int err = sfs_checkpoints_open(&local, swap->sync->config->store, SFS_REPO_CREATE);

	if (!err)
		err = list_refs(&swap->ours, local);
	sfs_repo_close(local);
	return err;
}

static int list_theirs(struct swap *swap)
{
	if (swap->sync->is_in_place)
		return list_refs(&swap->theirs, swap->sync->repo);

	struct sfs_buf lines = { 0 };
	const int err = sfs_transport_list(&lines, &swap->sync->transport, SFS_CHECKPOINT_REFS "*");

	for (struct sfs_str rest = sfs_buf_str(&lines), line, id;
	     sfs_str_split(&rest, '\n', &line) && sfs_str_split(&line, '\t', &id);) {
		struct sfs_git_entry ref = { sfs_strndup(line.data, line.len),
					     .mode = GIT_FILEMODE_COMMIT };

		if (sfs_oid_parse(&ref.oid, id))
			SFS_PUSH(&swap->theirs, ref);
		else
			free(ref.path);
	}
	sfs_git_entries_sort(&swap->theirs);
	sfs_buf_release(&lines);
	return err;
}

/* Adds the refs of living sessions that `has` holds and `lacks` does not. */
static void find_news(struct sfs_git_entries *out, const struct swap *swap,
		      const struct sfs_git_entries *has, const struct sfs_git_entries *lacks)
{
	SFS_EACH (ref, has)
		if (belongs(&swap->living, ref) && !sfs_git_entries_find(lacks, ref->path))
			sfs_git_entries_add(out, ref->path, &ref->oid, ref->mode);
}

/* The mirror's refs tell the remote what it need not send next time. */
static int fetch(struct sfs_sync *sync, const struct sfs_git_entries *refs)
{
	struct sfs_buf refspecs = { 0 };

	SFS_EACH (ref, refs)
		sfs_buf_printf(&refspecs, "%s\n", ref->path);

	int err = sfs_transport_fetch(&sync->transport, sfs_buf_str(&refspecs));

	SFS_EACH (ref, refs)
		if (!err)
			err = sfs_repo_set_ref(sync->repo, ref->path, &ref->oid);
	sfs_buf_release(&refspecs);
	return err;
}

static int receive_one(struct sfs_copier *copier, const struct sfs_git_entry *ref)
{
	git_oid named;
	git_oid copy;

	copier->joins = named_commit(&named, ref) && !git_oid_equal(&named, &ref->oid);

	const int err = sfs_copier_copy(&copy, copier, &ref->oid);

	if (!err && !git_oid_equal(&copy, &named))
		return sfs_fail(EBADMSG, "it is not the commit that it is named after");
	return err ? err : sfs_repo_set_ref(copier->to, ref->path, &copy);
}

static int receive(struct swap *swap)
{
	struct sfs_sync *sync = swap->sync;
	struct sfs_copier copier = { sync->repo };
	struct sfs_git_entries news = { 0 };
	git_oid named;

	find_news(&news, swap, &swap->theirs, &swap->ours);

	int err = news.count && !sync->is_in_place ? fetch(sync, &news) : 0;

	if (!err && news.count)
		err = sfs_checkpoints_open(&copier.to, sync->config->store, SFS_REPO_CREATE);
	SFS_EACH (ref, &swap->theirs)
		if (copier.to && sfs_git_entries_find(&swap->ours, ref->path) &&
		    named_commit(&named, ref))
			sfs_copier_note(&copier, &ref->oid, &named);
	for (size_t i = 0; !err && i < news.count; i++) {
		err = receive_one(&copier, &news.items[i]);
		sync->report.received.checkpoints += !err;
		if (err == -EBADMSG)
			sfs_sync_warn(sync->options, "ignoring the remote's %s: %s",
				      news.items[i].path, sfs_error_text(err));
		err = err == -EBADMSG ? 0 : err;
	}
	sfs_repo_close(copier.to);
	sfs_map_release_owned(&copier.rewritten);
	sfs_git_entries_release(&news);
	return err;
}

/* Puts them in the remote itself or in its mirror, and adds what a push from the mirror needs. */
static int copy_out(struct sfs_strings *refspecs, struct swap *swap,
		    const struct sfs_git_entries *news)
{
	struct sfs_sync *sync = swap->sync;
	struct sfs_copier copier = { .to = sync->repo, .splits = true };
	git_oid oid;
	int err = sfs_checkpoints_open(&copier.from, sync->config->store, SFS_REPO_CREATE);

	SFS_EACH (ref, &swap->theirs)
		if (named_commit(&oid, ref))
			sfs_copier_note(&copier, &oid, &ref->oid);
	for (size_t i = 0; !err && i < news->count; i++) {
		const char *name = news->items[i].path;

		err = sfs_copier_copy(&oid, &copier, &news->items[i].oid);
		if (!err)
			err = sfs_repo_set_ref(sync->repo, name, &oid);
		sfs_strings_adopt(refspecs, sfs_sprintf("%s:%s", name, name));
		sync->report.sent.checkpoints += !err;
	}
	sfs_repo_close(copier.from);
	sfs_map_release_owned(&copier.rewritten);
	return err;
}

static int send(struct swap *swap)
{
	struct sfs_sync *sync = swap->sync;
	struct sfs_strings refspecs = { 0 };
	struct sfs_git_entries news = { 0 };

	find_news(&news, swap, &swap->ours, &swap->theirs);

	int err = news.count ? copy_out(&refspecs, swap, &news) : 0;

	SFS_EACH (ref, &swap->theirs) {
		if (err || !belongs(&swap->purged, ref))
			continue;
		if (sync->is_in_place)
			err = sfs_repo_set_ref(sync->repo, ref->path, &sfs_no_oid);
		sfs_strings_adopt(&refspecs, sfs_sprintf(":%s", ref->path));
	}
	if (!err && !sync->is_in_place)
		err = sfs_transport_push(&sync->transport, &refspecs, NULL);
	sfs_git_entries_release(&news);
	sfs_strings_release(&refspecs);
	return err;
}

int sfs_sync_checkpoints(struct sfs_sync *sync)
{
	struct swap swap = { sync };
	int err = sync->options->checkpoints ? list_ours(&swap) : 0;

	find_living(&swap);
	if (!err)
		err = list_theirs(&swap);
	if (!err && sync->options->checkpoints)
		err = receive(&swap);
	if (!err && !sync->only_receives)
		err = send(&swap);
	sfs_git_entries_release(&swap.ours);
	sfs_git_entries_release(&swap.theirs);
	sfs_map_release(&swap.living);
	sfs_map_release(&swap.purged);
	return err;
}
