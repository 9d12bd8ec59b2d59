/* Reading a session from its kept snapshots, through the cache of parsed sessions. */
#include "core/catalog/private.h"

#include "core/base/error.h"
#include "core/session/keep.h"
#include "core/session/snapshots.h"
#include "core/session/strays.h"

uint64_t sfs_kept_key(const struct sfs_card *card)
{
	return sfs_hash(sfs_key("kept"), sfs_str(card->id));
}

uint64_t sfs_parted_key(const struct sfs_card *card)
{
	return sfs_hash(sfs_key("parted"), sfs_str(card->id));
}

static int parse_first(struct sfs_conversation *conversation, const void *choice)
{
	return sfs_snapshots_read_first(conversation, choice);
}

static int parse_all(struct sfs_conversation *conversation, const void *choice)
{
	return sfs_snapshots_join(conversation, choice);
}

static int load_or_parse(struct sfs_conversation **out, struct sfs_catalog *catalog,
			 sfs_parse_fn parse, const struct sfs_snapshot_choice *choice, uint64_t key,
			 uint64_t stamp)
{
	const int err = sfs_cache_get(out, catalog, parse, choice, key, stamp);

	if (*out)
		sfs_conversation_freeze(*out);
	return err;
}

static bool continues(const struct sfs_conversation *kept, const struct sfs_item *later,
		      const struct sfs_conversation *own, const struct sfs_item *earlier)
{
	struct sfs_message reply = { 0 };
	struct sfs_message start = { 0 };
	const bool result = !sfs_spool_get(&reply, &kept->spool, later) &&
			    !sfs_spool_get(&start, &own->spool, earlier) &&
			    sfs_reply_continues(&reply, &start);

	sfs_message_release(&reply);
	sfs_message_release(&start);
	return result;
}

static bool has_all_of(const struct sfs_conversation *kept, const struct sfs_conversation *own)
{
	struct sfs_map by_id = { 0 };
	bool has_all = true;

	SFS_EACH (item, &kept->items)
		sfs_map_put(&by_id, item->id, item);
	SFS_EACH (item, &own->items) {
		const struct sfs_item *same = sfs_map_get(&by_id, item->id);

		has_all = has_all && same &&
			  (same->fingerprint == item->fingerprint ||
			   continues(kept, same, own, item));
	}
	sfs_map_release(&by_id);
	return has_all;
}

/* The copy also stands in for a file that is here, if the session has gone on elsewhere. */
static bool is_worth_reading(const struct sfs_card *card, uint64_t stamp)
{
	if (!card->session->source)
		return !card->conversation || card->kept.shown != stamp;
	return card->kept.compared != (stamp ^ card->source_stamp) &&
	       sfs_kept_may_be_ahead(card->session);
}

bool sfs_card_shows_stale_copy(const struct sfs_card *card)
{
	const struct sfs_session *session = card->session;

	return card->source_key && card->conversation && !session->source &&
	       card->kept.shown != sfs_key(sfs_kept_manifest(&session->ledger));
}

static void follow_latest(struct sfs_card *card)
{
	struct sfs_session *session = card->session;
	const char *manifest = sfs_kept_manifest(&session->ledger);
	const uint64_t stamp = sfs_key(manifest);

	if (!manifest || !is_worth_reading(card, stamp))
		return;

	struct sfs_snapshot_choice choice = { .session = session };
	struct sfs_conversation *conversation;

	sfs_strings_add(&choice.manifests, manifest);

	const int err = load_or_parse(&conversation, card->catalog, parse_first, &choice,
				      sfs_kept_key(card), stamp);

	sfs_strings_release(&choice.manifests);
	if (session->source && (err || !has_all_of(conversation, card->conversation))) {
		card->kept.compared = stamp ^ card->source_stamp;
		sfs_conversation_free(conversation);
		return;
	}
	if (err) {
		sfs_problems_add(&session->journal.problems, card->id, 0, sfs_error_text(err));
		return;
	}
	sfs_conversation_free(card->conversation);
	card->conversation = conversation;
	card->kept.shown = stamp;
	sfs_session_follow(session, conversation, NULL);
}

/* The snapshot that the conversation is, or has grown from; or NULL. */
static const char *shown_manifest(const struct sfs_card *card)
{
	const struct sfs_session *session = card->session;
	const struct sfs_keeping *own = sfs_last_own_keeping(session);

	return own ? own->manifest : session->source ? NULL : sfs_kept_manifest(&session->ledger);
}

/* Gives a stamp of the choice, or 0 if it is empty. */
static uint64_t choose_parted(struct sfs_snapshot_choice *choice, const char *shown)
{
	uint64_t stamp = 0;

	sfs_snapshots_parted_from(&choice->manifests, choice->session, shown);
	SFS_EACH (manifest, &choice->manifests)
		stamp = sfs_hash(stamp, sfs_str(*manifest));
	return stamp;
}

static void set_parted(struct sfs_card *card, struct sfs_conversation *parted, uint64_t stamp)
{
	sfs_conversation_free(card->parted);
	card->parted = parted;
	card->kept.parted = stamp;
	sfs_session_follow_parted(card->session, parted);
}

static void follow_parted(struct sfs_card *card)
{
	struct sfs_session *session = card->session;
	const char *shown = shown_manifest(card);
	const uint64_t surveyed = sfs_hash(session->ledger.keepings.count, sfs_str(shown));

	if (surveyed == card->kept.surveyed)
		return;
	card->kept.surveyed = surveyed;

	struct sfs_snapshot_choice choice = { .session = session };
	struct sfs_conversation *parted = NULL;
	const uint64_t stamp = choose_parted(&choice, shown);
	const bool is_new = stamp != card->kept.parted;
	const int err = is_new && stamp ? load_or_parse(&parted, card->catalog, parse_all, &choice,
							sfs_parted_key(card), stamp)
					: 0;

	sfs_strings_release(&choice.manifests);
	if (err) {
		sfs_problems_add(&session->journal.problems, card->id, 0, sfs_error_text(err));
		card->kept.surveyed = 0;
	} else if (is_new) {
		/* A sync may yet bring the files of a snapshot that was left out. */
		if (parted && parted->problems.count)
			sfs_parsed_drop(card->catalog->config, sfs_parted_key(card));
		set_parted(card, parted, stamp);
	}
}

void sfs_card_follow_kept(struct sfs_card *card)
{
	if (card->session->ledger.keepings.count && !card->session->state->meta.purged) {
		follow_latest(card);
		follow_parted(card);
	} else if (card->parted) {
		sfs_parsed_drop(card->catalog->config, sfs_parted_key(card));
		card->kept.surveyed = 0;
		set_parted(card, NULL, 0);
	}
	sfs_session_restate(card->session);
}

int sfs_card_keep(uint64_t *stamp, struct sfs_problems *replaced, struct sfs_card *card)
{
	struct sfs_session *session;
	int err = sfs_card_lock(&session, card);

	if (!err) {
		/* A file that is behind another machine's may still have side files of its own. */
		sfs_card_follow_own(card);
		*stamp = card->source_stamp;
		err = sfs_session_keep_checked(replaced, session);
		if (!err)
			sfs_card_follow_kept(card);
		sfs_card_unlock(card);
	}
	pthread_mutex_lock(&card->catalog->lock);
	sfs_note_outcome(card->catalog, &card->copy_failure, err);
	pthread_mutex_unlock(&card->catalog->lock);
	return err;
}
