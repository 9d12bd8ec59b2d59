#include "core/git/checkpoint.h"

#include "core/base/mounts.h"
#include "core/base/path.h"
#include "core/session/change.h"

#define GROUP "checkpoint"

int sfs_checkpoints_open(struct sfs_repo **out, const char *store, enum sfs_repo_access access)
{
	char *path = sfs_path_join(store, SFS_CHECKPOINTS_NAME);
	const int err = sfs_repo_open(out, path, access);

	free(path);
	return err;
}

/* From the id of each message that has a checkpoint to the register's head. */
static void index_registers(struct sfs_map *out, const struct sfs_ledger *ledger)
{
	SFS_EACH (reg, &ledger->registers) {
		struct sfs_str key = sfs_str((*reg)->key);
		uint64_t id;

		if (sfs_str_take(&key, GROUP "/") && sfs_hex_parse(key, SFS_ID_DIGITS, &id))
			sfs_map_put(out, sfs_hash_number(0, id), (void *)sfs_register_winner(*reg));
	}
}

static bool try_message(struct sfs_site *site, const struct sfs_map *heads, sfs_id id)
{
	const struct sfs_head *head = sfs_map_get(heads, sfs_hash_number(0, id));
	git_oid commit;

	if (!head || !sfs_oid_parse(&commit, sfs_json_as_str(head->value)))
		return false;
	site->commit = commit;
	site->time = head->time;
	return true;
}

/* A message that a save carried over has the checkpoint of its original. */
static void find_nearest(struct sfs_site *site, const struct sfs_ledger *ledger,
			 const struct sfs_node *node)
{
	struct sfs_map heads = { 0 };

	index_registers(&heads, ledger);
	while (heads.count && node && !try_message(site, &heads, node->item.id) &&
	       !try_message(site, &heads, sfs_node_identity(node)))
		node = node->parent;
	if (!node)
		try_message(site, &heads, 0);
	sfs_map_release(&heads);
}

int sfs_site_find(struct sfs_site *out, struct sfs_card *card, const char *position)
{
	struct sfs_session *session;
	struct sfs_position at;

	*out = (struct sfs_site){ .card = card };

	int err = sfs_card_lock(&session, card);

	if (err)
		return err;
	err = sfs_state_position(&at, session->state, position);
	if (!err) {
		out->config = session->config;
		out->dir = sfs_strdup(session->state->meta.cwd);
		out->message = sfs_node_id(sfs_path_last(at.tip));
		find_nearest(out, &session->ledger, at.tip);
	}
	return sfs_card_finish(card, err);
}

void sfs_site_release(struct sfs_site *site)
{
	free(site->dir);
	site->dir = NULL;
}

int sfs_site_check_dir(const struct sfs_site *site)
{
	if (site->dir && site->dir[0] == '/')
		return 0;
	return sfs_fail(EINVAL,
			"the session has no working directory; set \"cwd\" in its meta.json "
			"to an absolute path");
}

int sfs_checkpoint_tree(git_tree **out, struct sfs_repo *repo, const git_oid *commit)
{
	git_commit *object = NULL;
	int result = git_commit_lookup(&object, repo->git, commit);

	*out = NULL;
	if (result == GIT_ENOTFOUND)
		return sfs_fail(ENOENT, "checkpoint %.12s has not been synced to this machine",
				sfs_oid_text(commit).text);
	if (!result)
		result = git_commit_tree(out, object);
	git_commit_free(object);
	return sfs_git_check(result, repo->path);
}

void sfs_checkpoint_notes(struct sfs_notes *out, struct sfs_repo *repo, const git_oid *commit)
{
	git_commit *object = NULL;

	if (!git_commit_lookup(&object, repo->git, commit))
		sfs_notes_read(out, sfs_str(git_commit_message_raw(object)));
	git_commit_free(object);
}

int sfs_checkpoint_named(git_oid *out, struct sfs_repo *repo, const struct sfs_site *site,
			 const char *start)
{
	char *prefix = sfs_ref_prefix(SFS_CHECKPOINT_REFS, sfs_card_id(site->card));
	struct sfs_strings refs = { 0 };
	size_t matches = 0;
	const int err = sfs_repo_list_refs(&refs, repo, prefix);

	SFS_EACH (ref, &refs) {
		const struct sfs_str commit = sfs_str(sfs_path_name(*ref));

		matches += *start && sfs_str_starts(commit, start) && sfs_oid_parse(out, commit);
	}
	sfs_strings_release(&refs);
	free(prefix);
	if (err || matches == 1)
		return err;
	return sfs_fail(ENOENT, "%s checkpoint of this session starts with \"%s\"",
			matches ? "more than one" : "no", start);
}

static bool has_notes(struct sfs_repo *repo, const git_oid *commit, struct sfs_str text)
{
	struct sfs_notes notes = { 0 };
	struct sfs_buf own = { 0 };

	sfs_checkpoint_notes(&notes, repo, commit);
	sfs_notes_write(&own, &notes);

	const bool same = sfs_str_equal(sfs_buf_str(&own), text);

	sfs_buf_release(&own);
	sfs_notes_release(&notes);
	return same;
}

/* The nearest checkpoint is the parent, which lets a sync send only what differs from it. */
static int put_commit(git_oid *out, struct sfs_repo *repo, const struct sfs_site *site,
		      const git_oid *tree, const struct sfs_notes *notes)
{
	struct sfs_buf message = { 0 };
	git_tree *earlier = NULL;
	const bool has_parent = !git_oid_is_zero(&site->commit) &&
				!sfs_checkpoint_tree(&earlier, repo, &site->commit);

	sfs_buf_printf(&message, "checkpoint\n\nSession: %s\nMessage: %s\n",
		       sfs_card_id(site->card), sfs_id_text(site->message).text);

	const size_t notes_start = message.len;

	sfs_notes_write(&message, notes);

	const bool is_unchanged =
		has_parent && git_oid_equal(git_tree_id(earlier), tree) &&
		has_notes(repo, &site->commit, sfs_str_skip(sfs_buf_str(&message), notes_start));
	const struct sfs_commit_text commit = { tree,	 has_parent ? &site->commit : &sfs_no_oid,
						"sesfs", sfs_now(),
						NULL,	 message.data };

	*out = site->commit;

	const int err = is_unchanged ? 0 : sfs_repo_put_commit(out, repo, &commit);

	git_tree_free(earlier);
	sfs_buf_release(&message);
	return err;
}

static void set_register(struct sfs_change *change, const char *name, const git_oid *commit)
{
	const struct sfs_word text = sfs_oid_text(commit);

	if (!sfs_same(sfs_json_as_text(sfs_ledger_value(&change->session->ledger, GROUP, name)),
		      text.text))
		sfs_change_set(change, GROUP, name, sfs_json_new_str(sfs_str(text.text)));
}

static int name_in_journal(const struct sfs_site *site, const git_oid *commit, bool before_restore)
{
	const struct sfs_word message = sfs_id_text(site->message);
	struct sfs_session *session;
	struct sfs_change change;
	int err = sfs_card_lock(&session, site->card);

	if (err)
		return err;
	err = sfs_change_begin(&change, session, before_restore ? "restore" : "checkpoint");
	if (!err)
		set_register(&change, before_restore ? "before-restore" : message.text, commit);
	return sfs_card_finish(site->card, sfs_change_end(&change, err));
}

/* Objects, then the ref, then the journal: what the journal names is always there. */
int sfs_checkpoint_save(git_oid *out, struct sfs_repo *repo, const struct sfs_site *site,
			const git_oid *tree, const struct sfs_notes *notes)
{
	char *prefix = sfs_ref_prefix(SFS_CHECKPOINT_REFS, sfs_card_id(site->card));
	int err = put_commit(out, repo, site, tree, notes);
	char *ref = sfs_sprintf("%s%s", prefix, sfs_oid_text(out).text);

	if (!err)
		err = sfs_repo_set_ref(repo, ref, out);
	if (!err)
		err = name_in_journal(site, out, notes->kind == SFS_CHECKPOINT_WAY_BACK);
	if (!err)
		err = sfs_repo_tidy(repo);
	free(ref);
	free(prefix);
	return err;
}

static int capture_dir(struct sfs_capture *out, struct sfs_repo *repo, const struct sfs_site *site)
{
	struct sfs_reserved reserved = { 0 };
	char *dir = sfs_path_resolve(site->dir);

	sfs_reserved_find(&reserved, sfs_card_catalog(site->card), dir);

	const int err = sfs_capture_take(out, repo, &(struct sfs_capture_job){ dir, &reserved });

	sfs_reserved_release(&reserved);
	free(dir);
	return err;
}

int sfs_checkpoint_make(git_oid *out, struct sfs_capture *capture, const struct sfs_site *site)
{
	struct sfs_notes notes = { SFS_CHECKPOINT_OF_POSITION };
	struct sfs_repo *repo = NULL;
	int err = sfs_site_check_dir(site);

	if (!err && !sfs_is_dir(site->dir))
		err = sfs_fail(ENOENT, "the session's working directory, %s, is not there",
			       site->dir);
	if (!err)
		err = sfs_checkpoints_open(&repo, site->config->store, SFS_REPO_CREATE);
	if (!err)
		err = capture_dir(capture, repo, site);
	SFS_EACH (omission, &capture->omissions)
		if (omission->cause)
			sfs_notes_add(&notes, SFS_NOTE_LEFT, omission->path, 0);
	if (!err)
		err = sfs_checkpoint_save(out, repo, site, &capture->tree, &notes);
	sfs_notes_release(&notes);
	sfs_repo_close(repo);
	return err;
}

int sfs_checkpoints_remove(const char *store, const struct sfs_strings *ids)
{
	static const char *const roots[] = { SFS_CHECKPOINT_REFS, NULL };

	return sfs_repo_remove_sessions(store, SFS_CHECKPOINTS_NAME, roots, ids);
}
