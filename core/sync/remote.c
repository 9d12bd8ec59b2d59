/*
 * A path to a repository of git's first format is read and written in place. Any other remote is
 * left to git, by way of a mirror in the store.
 */
#include "core/sync/private.h"

#include <git2/sys/repository.h>
#include <poll.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/git/checkpoint.h"

/* In a mirror. git fetches into the first; earlier releases leave the second if a push fails. */
#define FETCHED_REFS "refs/fetched/"
#define UNSENT_REFS "refs/sesfs/unsent/"

#define STAND_IN "sync/stand-in" /* in the store, during one sync */

enum {
	DEAD_LOCK_MS = 500
};

void sfs_sync_warn(const struct sfs_sync_options *options, const char *format, ...)
{
	struct sfs_buf sentence = { 0 };
	va_list args;

	va_start(args, format);
	sfs_buf_vprintf(&sentence, format, args);
	va_end(args);
	if (options->warn)
		options->warn(sfs_buf_str(&sentence).data);
	sfs_buf_release(&sentence);
}

static bool is_empty_dir(const char *path)
{
	struct sfs_strings names = { 0 };
	const bool empty = !sfs_list_dir(&names, path) && !names.count;

	sfs_strings_release(&names);
	return empty;
}

static int require_bare_repository(const struct sfs_sync *sync, const char *path)
{
	git_repository *found = NULL;

	/* The mount point of a drive that is not plugged in is an empty directory too. */
	if (is_empty_dir(path) && !sfs_sync_is_known(sync->config, path)) {
		git_repository_init_options options = GIT_REPOSITORY_INIT_OPTIONS_INIT;

		options.flags = GIT_REPOSITORY_INIT_BARE;
		options.mode = 0700;
		git_repository_init_ext(&found, path, &options);
	}

	char *objects = sfs_path_join(path, "objects");
	const bool is_bare = sfs_is_bare_repository(path) && sfs_is_dir(objects);

	git_repository_free(found);
	free(objects);
	return is_bare ? 0
		       : sfs_fail(ENOENT,
				  "%s is not a bare git repository; a new remote is an empty "
				  "directory, or what `git init --bare` makes",
				  path);
}

/* What a repository's settings say of its format. libgit2 1.5 opens a bare one without looking. */
struct format {
	bool is_extended; /* in any way */
	bool has_other_hash, has_other_refs;
};

static int note_format(const git_config_entry *entry, void *context)
{
	struct format *format = context;

	if (sfs_same(entry->name, "core.repositoryformatversion"))
		format->is_extended |= !sfs_same(entry->value, "0");
	format->is_extended |= sfs_str_starts(sfs_str(entry->name), "extensions.");
	if (sfs_same(entry->name, "extensions.objectformat"))
		format->has_other_hash = !sfs_same(entry->value, "sha1");
	if (sfs_same(entry->name, "extensions.refstorage"))
		format->has_other_refs = !sfs_same(entry->value, "files");
	return 0;
}

static int read_format(struct format *out, const char *repository)
{
	char *path = sfs_path_join(repository, "config");
	git_config *config = NULL;
	int result = git_config_open_ondisk(&config, path);

	if (!result)
		result = git_config_foreach(config, note_format, out);
	git_config_free(config);
	free(path);
	return sfs_git_check(result, repository);
}

/* Whether the ref is a file with a SHA-1, as earlier releases write it whatever the format is. */
static bool has_plain_ref(const char *repository)
{
	char *path = sfs_path_join(repository, SFS_SYNC_REF);
	struct sfs_buf text = { 0 };
	git_oid oid;
	const bool found = !sfs_file_read(&text, path, GIT_OID_HEXSZ + 1) &&
			   sfs_oid_parse(&oid, sfs_str_trim_end(sfs_buf_str(&text)));

	sfs_buf_release(&text);
	free(path);
	return found;
}

static int examine_path(struct sfs_sync *sync, const char *path)
{
	struct format format = { 0 };
	int err = require_bare_repository(sync, path);

	if (!err)
		err = read_format(&format, path);
	if (err)
		return err;
	sync->only_receives =
		(format.has_other_hash || format.has_other_refs) && has_plain_ref(path);
	sync->is_in_place = !format.is_extended || sync->only_receives;
	return format.has_other_hash && !sync->only_receives
		       ? sfs_fail(
				 EPROTONOSUPPORT,
				 "%s does not use SHA-1, which sync needs; make a remote with `git "
				 "init --bare --object-format=sha1`",
				 path)
		       : 0;
}

/*
 * Chunks have no lines in common, and to seek deltas among them costs more than
 * all else. libgit2 takes its size limit for that from one key or the other, by its version.
 */
static int spare_deltas(struct sfs_sync *sync)
{
	char *path = sfs_path_join(sync->config->store, "sync/config");
	git_config *config = NULL;
	int err = sfs_file_write(
		path, SFS_STR("[pack]\n\tdeltaCacheSize = 16k\n[core]\n\tbigFileThreshold = 16k\n"),
		0);

	if (!err)
		err = sfs_git_check(git_config_open_ondisk(&config, path), path);
	if (!err)
		err = sfs_git_check(git_repository_set_config(sync->repo->git, config), path);
	git_config_free(config);
	free(path);
	return err;
}

/* Later versions of libgit2 refuse the remote for its settings, so link to all else of it. */
static int open_stand_in(struct sfs_sync *sync, const char *remote)
{
	static const char *const parts[] = { "HEAD", "objects", "refs", "packed-refs" };
	char *path = sfs_path_join(sync->config->store, STAND_IN);
	int err = sfs_remove_tree(path);

	if (!err)
		err = sfs_make_dirs(path, false);
	for (size_t i = 0; !err && i < SFS_COUNT(parts); i++) {
		char *target = sfs_path_join(remote, parts[i]);
		char *link = sfs_path_join(path, parts[i]);

		if (symlink(target, link))
			err = sfs_fail_errno("%s", link);
		free(link);
		free(target);
	}
	if (!err)
		err = sfs_repo_open(&sync->repo, path, SFS_REPO_READ);
	free(path);
	return err;
}

int sfs_remote_open(struct sfs_sync *sync)
{
	const char *remote = sync->options->remote;
	char *mirror = sfs_mirror_path(sync->config, remote);
	int err = sfs_git_start();

	if (!err && remote[0] == '/')
		err = examine_path(sync, remote);
	if (!err && sync->only_receives)
		err = open_stand_in(sync, remote);
	else if (!err && sync->is_in_place)
		err = sfs_repo_open(&sync->repo, remote, SFS_REPO_WRITE);
	else if (!err)
		err = sfs_repo_open(&sync->repo, mirror, SFS_REPO_CREATE);
	sync->transport.mirror = sync->repo;
	free(mirror);
	return err ? err : spare_deltas(sync);
}

static int read_ref(git_oid *out, struct sfs_repo *repo, const char *name)
{
	const int result = git_reference_name_to_id(out, repo->git, name);

	if (result == GIT_ENOTFOUND)
		*out = sfs_no_oid;
	return result == GIT_ENOTFOUND ? 0 : sfs_git_check(result, repo->path);
}

/* A pattern may match nothing, so one connection serves for a new remote as for any other. */
int sfs_remote_fetch(struct sfs_sync *sync)
{
	if (sync->is_in_place)
		return read_ref(&sync->head, sync->repo, SFS_SYNC_REF);

	int err = sfs_repo_delete_refs(sync->repo, FETCHED_REFS);

	if (!err)
		err = sfs_transport_fetch(&sync->transport,
					  SFS_STR("+" SFS_SYNC_REF "*:" FETCHED_REFS "store*\n"));
	if (!err)
		err = read_ref(&sync->head, sync->repo, FETCHED_REFS "store");
	if (!err && !git_oid_is_zero(&sync->head))
		err = sfs_repo_set_ref(sync->repo, SFS_SYNC_REF, &sync->head);
	return err;
}

/* The writer's lock shuts out other syncs by path, but not a git that serves this repository. */
static int swap_ref(struct sfs_sync *sync, const git_oid *commit)
{
	const bool is_first = git_oid_is_zero(&sync->head);
	git_reference *ref = NULL;
	git_oid found;
	const int err = sfs_repo_flush(sync->repo);

	if (err)
		return err;

	const int result =
		git_reference_create_matching(&ref, sync->repo->git, SFS_SYNC_REF, commit,
					      !is_first, is_first ? NULL : &sync->head, NULL);

	git_reference_free(ref);
	if (result != GIT_ELOCKED)
		return sfs_git_check(result, sync->repo->path);

	/* A lock that has outlasted any live holder was left by a sync that was killed. */
	poll(NULL, 0, DEAD_LOCK_MS);
	if (read_ref(&found, sync->repo, SFS_SYNC_REF) || !git_oid_equal(&found, &sync->head))
		return sfs_fail(EAGAIN, "another machine has pushed meanwhile");
	return sfs_repo_set_ref(sync->repo, SFS_SYNC_REF, commit);
}

static int push_from_mirror(struct sfs_sync *sync, const git_oid *commit)
{
	char *lease =
		sfs_sprintf(SFS_SYNC_REF ":%s",
			    git_oid_is_zero(&sync->head) ? "" : sfs_oid_text(&sync->head).text);
	struct sfs_strings refspecs = { 0 };

	sfs_strings_adopt(&refspecs, sfs_sprintf("%s:" SFS_SYNC_REF, sfs_oid_text(commit).text));

	const int err = sfs_transport_push(&sync->transport, &refspecs, lease);

	sfs_strings_release(&refspecs);
	free(lease);
	return err ? err : sfs_repo_set_ref(sync->repo, SFS_SYNC_REF, commit);
}

int sfs_remote_push(struct sfs_sync *sync, const git_oid *commit)
{
	const int err = sync->is_in_place ? swap_ref(sync, commit) : push_from_mirror(sync, commit);

	if (!err)
		sync->head = *commit;
	return err;
}

int sfs_remote_prune_mirror(struct sfs_sync *sync)
{
	static const char *const others[] = { FETCHED_REFS, UNSENT_REFS, SFS_CHECKPOINT_REFS };
	int err = 0;

	for (size_t i = 0; !err && i < SFS_COUNT(others); i++)
		err = sfs_repo_delete_refs(sync->repo, others[i]);
	return err ? err : sfs_repo_prune(sync->repo);
}

void sfs_remote_close(struct sfs_sync *sync)
{
	char *stand_in = sfs_path_join(sync->config->store, STAND_IN);

	sfs_repo_close(sync->repo);
	sync->repo = sync->transport.mirror = NULL;
	if (sync->only_receives)
		sfs_remove_tree(stand_in);
	free(stand_in);
}
