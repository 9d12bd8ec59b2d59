/* Loading a session, and reading on as its files change. */
#include "core/catalog/private.h"

#include "core/base/error.h"
#include "core/session/kept_damage.h"
#include "core/views/measure.h"

static uint32_t count_messages(const struct sfs_conversation *conversation)
{
	sfs_id wanted = conversation->shown_tip;
	uint32_t count = 0;

	for (size_t i = conversation->items.count; wanted && i--;) {
		const struct sfs_item *item = &conversation->items.items[i];

		if (item->id == wanted) {
			count += item->role != SFS_STATE;
			wanted = item->parent;
		}
	}
	return count;
}

static struct sfs_summary *summarise(const struct sfs_conversation *conversation, uint64_t version)
{
	struct sfs_summary *summary =
		sfs_summary_new(&conversation->meta, version, !conversation->partial);

	summary->meta.messages = count_messages(conversation);
	sfs_problems_add_all(&summary->problems, &conversation->problems);
	sfs_unknown_types_add_all(&summary->unknown, &conversation->unknown);
	return summary;
}

void sfs_note_reading(struct sfs_catalog *catalog, uint64_t key, uint64_t stamp,
		      const struct sfs_conversation *conversation, int err)
{
	struct sfs_summary *summary =
		err ? NULL : summarise(conversation, sfs_version(key, stamp, 0));

	pthread_mutex_lock(&catalog->lock);

	struct sfs_holding *holding = sfs_map_get(&catalog->holdings, key);
	const struct sfs_summary *old = holding ? holding->summary : NULL;

	if (holding && holding->stamp == stamp) {
		holding->read_stamp = stamp;
		sfs_note_outcome(catalog, &holding->failure, err);
		if (summary && !(old && old->exact && old->version == summary->version)) {
			if (conversation->parts.count != holding->parts.count) {
				holding->root->dirty = true;
				sfs_watch_wake(catalog->watch);
			}
			sfs_strings_release(&holding->parts);
			sfs_strings_add_all(&holding->parts, &conversation->parts);
			sfs_holding_set_summary(catalog, holding, sfs_summary_hold(summary));
			catalog->unsaved = true;
		}
	}
	sfs_catalog_unlock(catalog);
	sfs_summary_drop(summary);
}

static void set_conversation(struct sfs_card *card, struct sfs_conversation *conversation)
{
	if (conversation != card->conversation)
		sfs_conversation_free(card->conversation);
	card->conversation = conversation;
	sfs_session_follow(card->session, conversation, conversation ? &card->source : NULL);
}

static bool is_warm(const struct sfs_card *card, const struct sfs_conversation *conversation)
{
	return card->published || sfs_now() - conversation->meta.updated < SFS_STILL_WARM;
}

static int parse_source(struct sfs_conversation *conversation, const void *source)
{
	return sfs_agent_read(conversation, source);
}

/* After a failure the session stays as it was last read, by this process or another. */
static int read_source(struct sfs_card *card, bool same_source)
{
	struct sfs_conversation *conversation = card->conversation;
	const bool extensible = conversation && conversation->feed && same_source;

	if (extensible && !sfs_agent_read(conversation, &card->source)) {
		set_conversation(card, conversation);
		return 0;
	}

	const int err = sfs_cache_get(&conversation, card->catalog, parse_source, &card->source,
				      card->source_key, card->source_stamp);

	card->saved_stamp = card->source_stamp;
	if (conversation && !is_warm(card, conversation))
		sfs_conversation_freeze(conversation);
	if (err && card->conversation && !extensible)
		return err;
	if (err) {
		char *cause = sfs_strdup(sfs_error_text(err));

		conversation = sfs_parsed_load(card->catalog->config, card->source_key, 0);
		sfs_error_set(-err, "%s", cause);
		free(cause);
	}
	set_conversation(card, conversation);
	return err;
}

static bool has_tombstone(const struct sfs_card *card)
{
	return sfs_ledger_register(&card->session->ledger, "session", "purged") != NULL;
}

static void drop_parsed(const struct sfs_card *card)
{
	sfs_parsed_drop(card->catalog->config, card->source_key);
	sfs_parsed_drop(card->catalog->config, sfs_kept_key(card));
	sfs_parsed_drop(card->catalog->config, sfs_parted_key(card));
}

/* The agent's file of a purged session is not read, and what was read before is let go. */
static void drop_source(struct sfs_card *card)
{
	drop_parsed(card);
	set_conversation(card, NULL);
	sfs_session_restate(card->session);
}

static int follow_source(struct sfs_card *card)
{
	struct sfs_catalog *catalog = card->catalog;

	pthread_mutex_lock(&catalog->lock);

	const uint64_t key = card->best ? card->best->key : 0;
	const uint64_t stamp = card->best ? card->best->stamp : 0;
	const bool same_source = key == card->source_key;
	const bool is_unread =
		key && (card->best->read_stamp != stamp || sfs_holding_may_recover(card->best));
	const bool changed = !same_source || stamp != card->source_stamp || is_unread ||
			     (key && !card->conversation);

	if (changed && card->best) {
		sfs_source_release(&card->source);
		sfs_source_copy(&card->source, &card->best->source);
	}
	pthread_mutex_unlock(&catalog->lock);
	if (!changed)
		return 0;
	card->source_key = key;
	card->source_stamp = stamp;
	if (!key) {
		set_conversation(card, NULL);
		return 0;
	}
	/* A failure to read the journal is met again, and reported, by the caller. */
	if (!sfs_journal_read(&card->session->journal) && has_tombstone(card)) {
		drop_source(card);
		return 0;
	}

	const int err = read_source(card, same_source);

	sfs_note_reading(catalog, key, stamp, card->conversation, err);
	return card->conversation ? 0 : err;
}

void sfs_card_follow_own(struct sfs_card *card)
{
	if (!card->source_key || !card->conversation || card->session->source)
		return;
	set_conversation(card, NULL);
	follow_source(card); /* a failure shows in errors.log */
	sfs_session_restate(card->session);
}

void sfs_card_rest(struct sfs_card *card)
{
	if (card->conversation && card->conversation->feed &&
	    card->saved_stamp != card->source_stamp)
		sfs_parsed_update(card->conversation, card->source_stamp);
	sfs_session_free(card->session);
	sfs_conversation_free(card->conversation);
	sfs_source_release(&card->source);
	card->session = NULL;
	card->conversation = NULL;
	sfs_conversation_free(card->parted);
	card->parted = NULL;
	card->kept = (struct sfs_kept_reading){ 0 };
	card->source_key = card->source_stamp = 0;
}

/* Damage to kept files comes and goes while the journal stays as it is. Needs both locks. */
static bool may_differ_in_damage(const struct sfs_card *card)
{
	const struct sfs_session *session = card->session;

	return session->ledger.keepings.count &&
	       (card->summary->problems.count || session->journal.problems.count ||
		(session->parted && session->parted->problems.count));
}

/* Needs both locks. */
static void publish(struct sfs_card *card)
{
	const struct sfs_session *session = card->session;
	const uint64_t version =
		sfs_version(card->source_key, card->source_stamp, session->journal.stamp);
	const bool had_journal = card->journal_stamp != 0;

	if (session->state == card->published && version == card->published_version)
		return;
	sfs_state_drop(card->published);
	card->published = sfs_state_hold(session->state);
	card->published_version = version;
	card->journal_stamp = session->journal.stamp;
	if (card->summary && card->summary->version == version && card->summary->exact &&
	    !may_differ_in_damage(card))
		return;
	if (session->state->meta.journaled) {
		struct sfs_summary *summary = sfs_summary_new(&session->state->meta, version, true);

		sfs_problems_add_all(&summary->problems, &session->journal.problems);
		if (session->parted)
			sfs_add_open_damage(&summary->problems, &session->parted->problems,
					    &session->ledger);
		sfs_card_set_summary(card, summary);
		card->catalog->unsaved = true;
	} else if (had_journal || card->journal_stamp) {
		sfs_card_set_summary(card, sfs_best_summary(card));
	}
}

static bool is_there(const struct sfs_session *session)
{
	return (session->conversation || session->state->meta.journaled) &&
	       !session->state->meta.purged;
}

/* Whether it is sound, and not likely to change. Needs both locks. */
static bool is_settled(const struct sfs_card *card)
{
	const struct sfs_session *session = card->session;

	return session->state && !card->failure.cause &&
	       !(card->best && card->best->failure.cause) && is_there(session) &&
	       !session->journal.problems.count &&
	       sfs_now() - session->state->changed >= SFS_STILL_WARM;
}

void sfs_card_unlock(struct sfs_card *card)
{
	struct sfs_catalog *catalog = card->catalog;
	const struct sfs_state *state = card->session->state;
	const bool can_read_on = card->conversation && card->conversation->feed;

	pthread_mutex_lock(&catalog->lock);
	if (state && !card->failure.cause)
		publish(card);
	card->is_cheap = !can_read_on && !(state && state->meta.journaled);
	card->may_rest = !can_read_on && is_settled(card);
	sfs_memory_note_use(card);

	/* Subscribers hear before the next thread gets the session, so no reply can outrun them. */
	sfs_catalog_unlock(catalog);
	if (card->session->was_kept_by_write)
		sfs_tell_kept_by_write(card);
	card->session->was_kept_by_write = false;
	pthread_mutex_unlock(&card->lock);
	sfs_memory_trim(catalog);
}

int sfs_card_finish(struct sfs_card *card, int err)
{
	sfs_card_unlock(card);
	return err;
}

int sfs_card_lock(struct sfs_session **out, struct sfs_card *card)
{
	struct sfs_catalog *catalog = card->catalog;

	pthread_mutex_lock(&card->lock);
	if (!card->session)
		card->session = sfs_session_new(catalog->config, card->id, sfs_measure);

	const int source_err = follow_source(card);
	int err = sfs_session_refresh(card->session);

	if (!err && sfs_card_shows_stale_copy(card))
		sfs_card_follow_own(card);
	if (!err && card->conversation && card->session->state->meta.purged)
		drop_source(card);
	if (!err)
		sfs_card_follow_kept(card);
	if (err || card->failure.cause) {
		pthread_mutex_lock(&catalog->lock);
		sfs_note_outcome(catalog, &card->failure, err);
		pthread_mutex_unlock(&catalog->lock);
	}
	if (!err && !card->session->state->meta.journaled)
		err = source_err;
	*out = err ? NULL : card->session;
	return err ? sfs_card_finish(card, err) : 0;
}

/* The state of a resting session whose files are as they were, or NULL. */
static struct sfs_state *resting_state(struct sfs_card *card)
{
	struct sfs_catalog *catalog = card->catalog;
	struct sfs_state *state = NULL;

	pthread_mutex_lock(&card->lock);
	if (card->published && !card->session) {
		const uint64_t journal_stamp = sfs_card_journal_stamp(card);

		pthread_mutex_lock(&catalog->lock);
		if (journal_stamp == card->journal_stamp &&
		    sfs_card_version(card) == card->published_version) {
			state = sfs_state_hold(card->published);
			sfs_memory_note_use(card);
		}
		pthread_mutex_unlock(&catalog->lock);
	}
	pthread_mutex_unlock(&card->lock);
	if (state)
		sfs_memory_trim(catalog);
	return state;
}

static int plain_state(struct sfs_state **out, struct sfs_card *card)
{
	struct sfs_session *session;

	*out = resting_state(card);
	if (*out)
		return 0;

	const int err = sfs_card_lock(&session, card);

	if (err)
		return err;
	if (is_there(session))
		*out = sfs_state_hold(session->state);
	sfs_card_unlock(card);
	return *out ? 0 : sfs_fail(ENOENT, "the session is gone");
}

int sfs_card_state(struct sfs_state **out, struct sfs_card *card)
{
	int err = plain_state(out, card);
	struct sfs_state *plain = *out;

	if (err || !card->catalog->mask)
		return err;
	pthread_mutex_lock(&card->lock);
	err = sfs_mask_state(out, &card->masking, plain, card->catalog->mask, sfs_measure);
	pthread_mutex_unlock(&card->lock);
	sfs_state_drop(plain);
	return err;
}

void sfs_card_refresh(struct sfs_card *card)
{
	struct sfs_session *session;

	if (!sfs_card_lock(&session, card))
		sfs_card_unlock(card);
}

void sfs_card_forget(struct sfs_card *card)
{
	pthread_mutex_lock(&card->lock);
	drop_parsed(card);
	sfs_card_unload(card);
	pthread_mutex_unlock(&card->lock);
}

int sfs_card_read(struct sfs_card *card, sfs_state_fn use, void *context)
{
	for (bool is_retry = false;; is_retry = true) {
		struct sfs_state *state;
		int err = sfs_card_state(&state, card);

		if (!err)
			err = use(context, state);
		sfs_state_drop(state);
		if (err != -EIO || is_retry)
			return err;
		sfs_card_forget(card);
	}
}

int sfs_card_try(struct sfs_card *card, int (*attempt)(void *context), void *context)
{
	const int err = attempt(context);

	if (err != -EIO)
		return err;
	sfs_card_forget(card);
	return attempt(context);
}
