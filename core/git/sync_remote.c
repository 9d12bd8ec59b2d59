/*
 * A remote that is a path is read and written in place; any other, through a mirror in the store.
 */
#include "core/git/sync_private.h"

#include <git2/sys/repository.h>
#include <poll.h>

#include "core/base/file.h"
#include "core/base/path.h"

#define OUTGOING_REF SFS_UNSENT_REFS "store"

enum {
	DEAD_LOCK_MS = 500
};

void sfs_sync_warn(const struct sfs_sync *sync, const char *format, ...)
{
	struct sfs_buf sentence = { 0 };
	va_list args;

	va_start(args, format);
	sfs_buf_vprintf(&sentence, format, args);
	va_end(args);
	if (sync->options->warn)
		sync->options->warn(sfs_buf_str(&sentence).data);
	sfs_buf_release(&sentence);
}

static bool is_empty_dir(const char *path)
{
	struct sfs_strings names = { 0 };
	const bool empty = !sfs_list_dir(&names, path) && !names.count;

	sfs_strings_release(&names);
	return empty;
}

static int open_path(struct sfs_sync *sync, const char *path)
{
	git_repository *found = NULL;

	/* The mount point of a drive that is not plugged in is an empty directory too. */
	if (is_empty_dir(path) && !sfs_sync_is_known(sync->config, path)) {
		git_repository_init_options options = GIT_REPOSITORY_INIT_OPTIONS_INIT;

		options.flags = GIT_REPOSITORY_INIT_BARE;
		options.mode = 0700;
		git_repository_init_ext(&found, path, &options);
	} else {
		git_repository_open_bare(&found, path);
	}
	if (!found)
		return sfs_fail(ENOENT,
				"%s is not a bare git repository; a new remote is an empty "
				"directory, or what `git init --bare` makes",
				path);
	git_repository_free(found);
	return sfs_repo_open(&sync->repo, path, SFS_REPO_WRITE);
}

/*
 * Chunks have no lines in common, and to seek deltas among them costs more than
 * all else. libgit2 takes its size limit for that from the first key, and git from the second.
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

static int trust_chosen_authority(void)
{
	const char *file = sfs_env("SSL_CERT_FILE");

	return file ? sfs_git_check(git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, file, NULL),
				    file)
		    : 0;
}

int sfs_remote_open(struct sfs_sync *sync)
{
	const char *remote = sync->options->remote;
	char *mirror = sfs_mirror_path(sync->config, remote);
	int err = sfs_git_start();

	if (!err && sfs_str_starts(sfs_str(remote), "https:"))
		err = trust_chosen_authority();
	if (!err)
		err = sfs_remote_is_path(remote)
			      ? open_path(sync, remote)
			      : sfs_repo_open(&sync->repo, mirror, SFS_REPO_CREATE);
	free(mirror);
	return err ? err : spare_deltas(sync);
}

static int read_ref(git_oid *out, struct sfs_repo *repo)
{
	const int result = git_reference_name_to_id(out, repo->git, SFS_SYNC_REF);

	if (result == GIT_ENOTFOUND)
		*out = sfs_no_oid;
	return result == GIT_ENOTFOUND ? 0 : sfs_git_check(result, repo->path);
}

int sfs_remote_fetch(struct sfs_sync *sync)
{
	struct sfs_leaves refs = { 0 };
	struct sfs_strings wanted = { 0 };
	int err = read_ref(&sync->head, sync->repo);

	if (err || sfs_remote_is_path(sync->options->remote))
		return err;
	err = sfs_link_list(&refs, &sync->link, sync->repo);

	const struct sfs_leaf *theirs = sfs_leaves_find(&refs, SFS_SYNC_REF);

	if (!err && theirs && !git_oid_equal(&theirs->oid, &sync->head)) {
		sfs_strings_add(&wanted, SFS_SYNC_REF);
		err = sfs_link_fetch(&sync->link, &wanted);
		if (!err)
			err = sfs_repo_set_ref(sync->repo, SFS_SYNC_REF, &theirs->oid);
	}
	sync->head = theirs ? theirs->oid : sfs_no_oid;
	sfs_link_close(&sync->link);
	sfs_strings_release(&wanted);
	sfs_leaves_release(&refs);
	return err;
}

/* The writer's lock keeps out other syncs by path, but not a git that serves this repository. */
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
	if (read_ref(&found, sync->repo) || !git_oid_equal(&found, &sync->head))
		return sfs_fail(EAGAIN, "another machine has pushed meanwhile");
	return sfs_repo_set_ref(sync->repo, SFS_SYNC_REF, commit);
}

static int push_from_mirror(struct sfs_sync *sync, const git_oid *commit)
{
	struct sfs_strings refspecs = { 0 };
	int err = sfs_repo_set_ref(sync->repo, OUTGOING_REF, commit);

	sfs_strings_add(&refspecs, "+" OUTGOING_REF ":" SFS_SYNC_REF);
	if (!err)
		err = sfs_link_push(&sync->link, sync->repo, &refspecs, &sync->head);
	if (!err)
		err = sfs_repo_set_ref(sync->repo, SFS_SYNC_REF, commit);
	if (!err)
		err = sfs_repo_set_ref(sync->repo, OUTGOING_REF, NULL);
	sfs_strings_release(&refspecs);
	return err;
}

int sfs_remote_push(struct sfs_sync *sync, const git_oid *commit)
{
	const int err = sfs_remote_is_path(sync->options->remote) ? swap_ref(sync, commit)
								  : push_from_mirror(sync, commit);

	if (!err)
		sync->head = *commit;
	return err;
}

void sfs_remote_close(struct sfs_sync *sync)
{
	sfs_link_close(&sync->link);
	sfs_repo_close(sync->repo);
	sync->repo = NULL;
}
