#include "core/message/effects.h"

static void list_present(struct sfs_effects *effects)
{
	SFS_EACH (path, &effects->files)
		sfs_map_mark(&effects->listed, sfs_key(*path));
	SFS_EACH (commit, &effects->commits)
		sfs_map_mark(&effects->listed, sfs_key(commit->sha));
	SFS_EACH (url, &effects->pull_requests)
		sfs_map_mark(&effects->listed, sfs_key(*url));
}

/* A copy for the caller to list, or NULL if `text` is listed already. */
static char *if_new(struct sfs_effects *effects, struct sfs_str text)
{
	if (!effects->listed.count)
		list_present(effects);
	return text.len && sfs_map_mark(&effects->listed, sfs_hash(0, text))
		       ? sfs_strndup(text.data, text.len)
		       : NULL;
}

static void add_text(struct sfs_effects *effects, struct sfs_strings *list, struct sfs_str text)
{
	char *copy = if_new(effects, text);

	if (copy)
		sfs_strings_adopt(list, copy);
}

void sfs_effects_add_file(struct sfs_effects *effects, struct sfs_str path)
{
	add_text(effects, &effects->files, path);
}

void sfs_effects_add_pull_request(struct sfs_effects *effects, struct sfs_str url)
{
	add_text(effects, &effects->pull_requests, url);
}

void sfs_effects_add_commit(struct sfs_effects *effects, struct sfs_str sha, sfs_id message)
{
	const bool is_sha = sha.len >= SFS_SHA_MIN && sha.len <= SFS_SHA_MAX &&
			    sfs_str_span(sha, SFS_DIGITS "abcdef") == sha.len;
	char *copy = is_sha ? if_new(effects, sha) : NULL;

	if (copy)
		SFS_PUSH(&effects->commits, ((struct sfs_commit){ copy, message }));
}

void sfs_effects_add_all(struct sfs_effects *effects, const struct sfs_effects *more)
{
	SFS_EACH (path, &more->files)
		sfs_effects_add_file(effects, sfs_str(*path));
	SFS_EACH (commit, &more->commits)
		sfs_effects_add_commit(effects, sfs_str(commit->sha), commit->message);
	SFS_EACH (url, &more->pull_requests)
		sfs_effects_add_pull_request(effects, sfs_str(*url));
}

void sfs_effects_copy(struct sfs_effects *out, const struct sfs_effects *effects)
{
	*out = (struct sfs_effects){ 0 };
	sfs_strings_add_all(&out->files, &effects->files);
	SFS_EACH (commit, &effects->commits)
		SFS_PUSH(&out->commits,
			 ((struct sfs_commit){ sfs_strdup(commit->sha), commit->message }));
	sfs_strings_add_all(&out->pull_requests, &effects->pull_requests);
}

void sfs_effects_pack(struct sfs_buf *out, const struct sfs_effects *effects)
{
	sfs_pack_strings(out, &effects->files);
	sfs_pack_strings(out, &effects->pull_requests);
	sfs_pack_number(out, effects->commits.count);
	SFS_EACH (commit, &effects->commits) {
		sfs_pack_str(out, sfs_str(commit->sha));
		sfs_pack_number(out, commit->message);
	}
}

void sfs_effects_unpack(struct sfs_effects *out, struct sfs_unpacker *in)
{
	sfs_unpack_strings(in, &out->files);
	sfs_unpack_strings(in, &out->pull_requests);
	for (size_t left = sfs_unpack_count(in); left; left--) {
		struct sfs_commit commit = { sfs_strdup(sfs_unpack_str(in).data) };

		commit.message = sfs_unpack_number(in);
		SFS_PUSH(&out->commits, commit);
	}
}

void sfs_effects_release(struct sfs_effects *effects)
{
	sfs_strings_release(&effects->files);
	SFS_EACH (commit, &effects->commits)
		free(commit->sha);
	free(effects->commits.items);
	sfs_strings_release(&effects->pull_requests);
	sfs_map_release(&effects->listed);
	sfs_map_release_owned(&effects->awaited);
	*effects = (struct sfs_effects){ 0 };
}
