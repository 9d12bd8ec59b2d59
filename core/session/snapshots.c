#include "core/session/snapshots.h"

#include "core/base/error.h"
#include "core/session/foreign.h"
#include "core/session/keep.h"
#include "core/session/kept_damage.h"

void sfs_snapshots_parted_from(struct sfs_strings *out, const struct sfs_session *session,
			       const char *shown)
{
	struct sfs_map passed = { 0 };

	sfs_map_mark(&passed, sfs_key(shown));
	/* The first has none before it, so most sessions need no manifest read. */
	for (size_t i = 1; i < session->ledger.keepings.count; i++) {
		const struct sfs_keeping *keep = &session->ledger.keepings.items[i];
		struct sfs_word before;

		if (keep->manifest && !keep->is_apart &&
		    !sfs_kept_manifest_before(&before, session->kept_dir, keep->manifest))
			sfs_map_mark(&passed, sfs_key(before.text));
	}
	SFS_EACH (keep, &session->ledger.keepings)
		if (keep->manifest && *keep->manifest &&
		    sfs_map_mark(&passed, sfs_key(keep->manifest)))
			sfs_strings_add(out, keep->manifest);
	sfs_map_release(&passed);
}

void sfs_snapshots_rewritten(struct sfs_strings *out, const struct sfs_session *session)
{
	struct sfs_strings ends = { 0 };
	struct sfs_map added = { 0 };

	sfs_snapshots_parted_from(&ends, session, NULL);
	SFS_EACH (end, &ends)
		sfs_map_mark(&added, sfs_key(*end));
	SFS_EACH (end, &ends) {
		struct sfs_kept_copy snapshot = { .dir = session->kept_dir };

		sfs_kept_copy_load(&snapshot, *end); /* a damaged one stays empty */
		SFS_EACH (manifest, &snapshot.rewritten)
			if (sfs_map_mark(&added, sfs_key(*manifest)))
				sfs_strings_add(out, *manifest);
		sfs_kept_copy_release(&snapshot);
	}
	sfs_map_release(&added);
	sfs_strings_release(&ends);
}

static int load(struct sfs_kept_copy *snapshot, const char *manifest)
{
	return manifest && *manifest ? sfs_kept_copy_load(snapshot, manifest)
				     : sfs_fail(ENOENT, "no files of this session are kept");
}

static int parse_named(struct sfs_conversation *out, const struct sfs_session *session,
		       const char *manifest)
{
	struct sfs_kept_copy snapshot = { .dir = session->kept_dir };
	int err = load(&snapshot, manifest);

	if (!err)
		err = sfs_kept_copy_read(out, &snapshot);
	sfs_kept_copy_release(&snapshot);
	return err;
}

int sfs_snapshot_read(struct sfs_conversation **out, const struct sfs_session *session,
		      const char *manifest, sfs_measure_fn measure)
{
	const int err = sfs_foreign_new(out, measure);

	return *out ? parse_named(*out, session, manifest) : err;
}

int sfs_snapshots_read_first(struct sfs_conversation *out, const struct sfs_snapshot_choice *choice)
{
	return parse_named(out, choice->session, choice->manifests.items[0]);
}

/* Gives `item` the id that it has in `joined`, or is to have. Says whether it is there already. */
static bool find_place(struct sfs_item *item, const struct sfs_conversation *joined)
{
	for (const struct sfs_item *holder; (holder = sfs_conversation_find(joined, item->id));) {
		if (holder->fingerprint == item->fingerprint && holder->parent == item->parent)
			return true;
		sfs_item_give_way(item, holder);
	}
	return false;
}

static int copy_message(struct sfs_conversation *joined, const struct sfs_conversation *from,
			const struct sfs_item *placed)
{
	struct sfs_message message = { 0 };
	int err = sfs_spool_get(&message, &from->spool, placed);

	SFS_EACH (attachment, &message.attachments)
		if (!err)
			err = sfs_spool_load_attachment(attachment, from->spool.file->fd);
	message.id = placed->id;
	message.parent = placed->parent;
	message.origin = placed->origin;
	if (!err)
		sfs_conversation_put(joined, &message);
	sfs_message_release(&message);
	return err;
}

static int join(struct sfs_conversation *joined, const struct sfs_conversation *more)
{
	struct sfs_map renamed = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < more->items.count; i++) {
		struct sfs_item item = more->items.items[i];

		item.parent = sfs_map_number(&renamed, item.parent, item.parent);
		if (!find_place(&item, joined))
			err = copy_message(joined, more, &item);
		if (item.id != more->items.items[i].id)
			sfs_map_insert(&renamed, more->items.items[i].id)->number = item.id;
	}
	SFS_EACH (former, &more->formers)
		SFS_PUSH(&joined->formers,
			 ((struct sfs_former){ sfs_map_number(&renamed, former->id, former->id),
					       former->fingerprint }));
	joined->first_corrected |= more->first_corrected != 0;
	sfs_map_release(&renamed);
	return err;
}

/* Reads the snapshot without its lost side files, or else the newest before it that can be read. */
static int salvage(struct sfs_conversation **out, struct sfs_kept_copy *snapshot,
		   const char *manifest)
{
	int err = load(snapshot, manifest);

	while (!err) {
		struct sfs_word lost = sfs_kept_copy_lost_segment(snapshot);

		if (!*lost.text) {
			lost = sfs_kept_copy_drop_lost_side_files(snapshot);
			sfs_conversation_free(*out);
			err = sfs_foreign_new(out, NULL);
			if (*out)
				err = sfs_kept_copy_read(*out, snapshot);
			if (!*lost.text || !sfs_is_unreadable_snapshot(err))
				break;
		}

		const struct sfs_word before =
			sfs_kept_manifest_without(snapshot->dir, snapshot->name, lost.text);

		sfs_kept_copy_release(snapshot);
		err = load(snapshot, before.text);
	}
	return err;
}

/* `cause` is why it could not be read. */
static int join_damaged(struct sfs_conversation *joined, const struct sfs_session *session,
			const char *manifest, const char *cause)
{
	struct sfs_kept_copy snapshot = { .dir = session->kept_dir };
	struct sfs_conversation *rest = NULL;

	sfs_kept_find_damage(&joined->problems, session->kept_dir, manifest);
	if (!joined->problems.count)
		sfs_problems_add(&joined->problems, session->kept_dir, 0, cause);

	int err = salvage(&rest, &snapshot, manifest);

	if (sfs_is_unreadable_snapshot(err))
		err = 0;
	else if (!err)
		err = join(joined, rest);
	sfs_conversation_free(rest);
	sfs_kept_copy_release(&snapshot);
	return err;
}

int sfs_snapshots_join(struct sfs_conversation *out, const struct sfs_snapshot_choice *choice)
{
	int err = 0;

	out->meta.id = sfs_strdup(choice->session->id);
	/* The newest goes first, since it has the final usage of a reply that they share. */
	for (size_t i = choice->manifests.count; !err && i--;) {
		struct sfs_conversation *one;

		err = sfs_snapshot_read(&one, choice->session, choice->manifests.items[i], NULL);
		if (sfs_is_unreadable_snapshot(err)) {
			char *cause = sfs_strdup(sfs_error_text(err));

			err = join_damaged(out, choice->session, choice->manifests.items[i], cause);
			free(cause);
		} else if (!err) {
			err = join(out, one);
		}
		sfs_conversation_free(one);
	}
	return err ? err : sfs_conversation_settle(out);
}

int sfs_snapshots_restore(struct sfs_source *out, const struct sfs_session *session,
			  const char *root)
{
	struct sfs_kept_copy snapshot = { .dir = session->kept_dir };
	struct sfs_strings ends = { 0 };
	int err = load(&snapshot, sfs_kept_manifest(&session->ledger));

	if (!err)
		err = sfs_kept_copy_unpack(out, &snapshot, root);
	if (!err)
		err = sfs_kept_copy_unpack_companions(&snapshot, root);
	sfs_snapshots_parted_from(&ends, session, sfs_kept_manifest(&session->ledger));
	for (size_t i = ends.count; !err && i--;) {
		sfs_kept_copy_release(&snapshot);
		err = load(&snapshot, ends.items[i]);
		if (!err)
			err = sfs_kept_copy_unpack_companions(&snapshot, root);
		if (sfs_is_unreadable_snapshot(err))
			err = 0; /* a copy that was made anew leaves the damaged one behind */
	}
	sfs_kept_copy_release(&snapshot);
	sfs_strings_release(&ends);
	return err;
}
