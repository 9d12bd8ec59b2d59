/* Listing, fetching and pushing over SSH or HTTP. */
#include "core/git/sync_private.h"

static void show(const struct sfs_link *link, const char *stage, size_t done, size_t total)
{
	if (link->options->progress)
		link->options->progress(stage, done, total);
}

static int show_fetch(const git_indexer_progress *progress, void *link)
{
	show(link, "Receiving", progress->received_objects, progress->total_objects);
	return 0;
}

static int show_packing(SFS_UNUSED int stage, uint32_t done, uint32_t total, void *link)
{
	show(link, "Packing", done, total);
	return 0;
}

static int show_push(unsigned done, unsigned total, SFS_UNUSED size_t bytes, void *link)
{
	show(link, "Sending", done, total);
	return 0;
}

/* The server then makes the same comparison, under its own lock. */
static int compare_before_swap(const git_push_update **updates, size_t count, void *payload)
{
	struct sfs_link *link = payload;

	if (!link->expected || (count == 1 && git_oid_equal(&updates[0]->src, link->expected)))
		return 0;
	sfs_set_string(&link->cause, "another machine has pushed meanwhile");
	return GIT_EUSER;
}

/* A push that the server refuses is a success to libgit2. */
static int note_refusal(const char *ref, const char *status, void *payload)
{
	struct sfs_link *link = payload;

	if (status && !link->cause)
		link->cause = sfs_format("the server refused %s: %s", ref, status);
	return 0;
}

static git_remote_callbacks callbacks_for(struct sfs_link *link)
{
	return (git_remote_callbacks){
		.version = GIT_REMOTE_CALLBACKS_VERSION,
		.credentials = sfs_link_log_in,
		.certificate_check = sfs_link_check_host,
		.transfer_progress = show_fetch,
		.pack_progress = show_packing,
		.push_transfer_progress = show_push,
		.push_negotiation = compare_before_swap,
		.push_update_reference = note_refusal,
		.payload = link,
	};
}

static int check(struct sfs_link *link, int result, const char *verb)
{
	char *shown = sfs_sync_shown(link->options->remote);
	char *what = sfs_format("cannot %s %s", verb, shown);
	const int err = link->cause ? sfs_fail(EACCES, "%s: %s", what, link->cause)
				    : sfs_git_check(result, what);

	sfs_set_string(&link->cause, NULL);
	free(what);
	free(shown);
	return err;
}

static int start(struct sfs_link *link, struct sfs_repo *repo)
{
	sfs_link_close(link);
	link->login_tried = false;
	return git_remote_create_anonymous(&link->remote, repo->git, link->options->remote);
}

int sfs_link_list(struct sfs_leaves *out, struct sfs_link *link, struct sfs_repo *repo)
{
	git_remote_connect_options options = GIT_REMOTE_CONNECT_OPTIONS_INIT;
	const git_remote_head **heads = NULL;
	size_t count = 0;
	int result = start(link, repo);

	options.callbacks = callbacks_for(link);
	options.proxy_opts.type = GIT_PROXY_AUTO;
	options.follow_redirects = GIT_REMOTE_REDIRECT_NONE; /* no password goes to another host */
	if (!result)
		result = git_remote_connect_ext(link->remote, GIT_DIRECTION_FETCH, &options);
	if (!result)
		result = git_remote_ls(&heads, &count, link->remote);
	for (size_t i = 0; i < count; i++)
		sfs_leaves_add(out, heads[i]->name, &heads[i]->oid, GIT_FILEMODE_COMMIT);
	sfs_leaves_sort(out);
	return check(link, result, "reach");
}

int sfs_link_fetch(struct sfs_link *link, const struct sfs_strings *refs)
{
	const git_strarray list = { refs->items, refs->count };
	git_fetch_options options = GIT_FETCH_OPTIONS_INIT;

	options.callbacks = callbacks_for(link);
	options.proxy_opts.type = GIT_PROXY_AUTO;
	options.follow_redirects = GIT_REMOTE_REDIRECT_NONE;
	options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
	link->login_tried = false;

	const int result = git_remote_download(link->remote, &list, &options);

	show(link, "", 0, 0);
	return check(link, result, "fetch from");
}

int sfs_link_push(struct sfs_link *link, struct sfs_repo *repo, const struct sfs_strings *refspecs,
		  const git_oid *expected)
{
	const git_strarray list = { refspecs->items, refspecs->count };
	git_push_options options = GIT_PUSH_OPTIONS_INIT;
	int result = start(link, repo);

	options.callbacks = callbacks_for(link);
	options.proxy_opts.type = GIT_PROXY_AUTO;
	options.follow_redirects = GIT_REMOTE_REDIRECT_NONE;
	options.pb_parallelism = 0; /* all cores */
	link->expected = expected;
	if (!result)
		result = git_remote_upload(link->remote, &list, &options);
	show(link, "", 0, 0);

	const int err = check(link, result, "push to");

	link->expected = NULL;
	sfs_link_close(link);
	return err;
}

void sfs_link_close(struct sfs_link *link)
{
	git_remote_free(link->remote);
	link->remote = NULL;
}

void sfs_link_release(struct sfs_link *link)
{
	sfs_link_close(link);
	free(link->cause);
	free(link->user);
	free(link->secret);
}
