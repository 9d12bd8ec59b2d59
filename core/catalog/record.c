/* Loading a session, and keeping it up with its files. */
#include "core/catalog/private.h"

#include "core/actions/keeper.h"
#include "core/base/error.h"
#include "core/catalog/parsed.h"
#include "core/session/kept_damage.h"
#include "core/views/measure.h"

/* A session this fresh is likely to grow, so what is needed to read on is kept. */
#define STILL_WARM (600 * SFS_SECOND)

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
		sfs_set_string(&holding->failure, err ? sfs_error_text(err) : NULL);
		holding->failed = sfs_now();
		catalog->generation += err != 0;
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

static void set_conversation(struct sfs_record *record, struct sfs_conversation *conversation)
{
	if (conversation != record->conversation)
		sfs_conversation_free(record->conversation);
	record->conversation = conversation;
	sfs_session_follow(record->session, conversation, conversation ? &record->source : NULL);
}

static bool is_warm(const struct sfs_record *record, const struct sfs_conversation *conversation)
{
	return record->published || sfs_now() - conversation->meta.updated < STILL_WARM;
}

/* After a failure the session stays as it was last read, by this process or another. */
static int read_source(struct sfs_record *record, bool same_source)
{
	const struct sfs_config *config = record->catalog->config;
	struct sfs_conversation *conversation = record->conversation;
	const bool extensible = conversation && conversation->feed && same_source;
	int err = 0;

	if (extensible && !sfs_format_read(conversation, &record->source)) {
		set_conversation(record, conversation);
		return 0;
	}
	conversation = sfs_parsed_load(config, record->source_key, record->source_stamp);
	if (!conversation) {
		err = sfs_parsed_make(&conversation, config, &record->source, record->source_key,
				      record->source_stamp);
		if (!err)
			sfs_cache_grew(record->catalog, conversation->spool.written);
	}
	record->saved_stamp = record->source_stamp;
	if (conversation && !is_warm(record, conversation))
		sfs_conversation_freeze(conversation);
	if (err && record->conversation && !extensible)
		return err;
	if (err) {
		char *cause = sfs_strdup(sfs_error_text(err));

		conversation = sfs_parsed_load(config, record->source_key, 0);
		sfs_error_set(-err, "%s", cause);
		free(cause);
	}
	set_conversation(record, conversation);
	return err;
}

static bool has_tombstone(const struct sfs_record *record)
{
	return sfs_ledger_register(&record->session->ledger, "session", "purged") != NULL;
}

static void drop_parsed(const struct sfs_record *record)
{
	sfs_parsed_drop(record->catalog->config, record->source_key);
	sfs_parsed_drop(record->catalog->config, sfs_kept_key(record));
	sfs_parsed_drop(record->catalog->config, sfs_parted_key(record));
}

/* The agent's file of a purged session is not read, and what was read before is let go. */
static void shun_source(struct sfs_record *record)
{
	drop_parsed(record);
	set_conversation(record, NULL);
	sfs_session_restate(record->session);
}

static int follow_source(struct sfs_record *record)
{
	struct sfs_catalog *catalog = record->catalog;

	pthread_mutex_lock(&catalog->lock);

	const uint64_t key = record->best ? record->best->key : 0;
	const uint64_t stamp = record->best ? record->best->stamp : 0;
	const bool same_source = key == record->source_key;
	const bool is_unread =
		key && (record->best->read_stamp != stamp || sfs_holding_may_recover(record->best));
	const bool changed = !same_source || stamp != record->source_stamp || is_unread ||
			     (key && !record->conversation);

	if (changed && record->best) {
		sfs_source_release(&record->source);
		sfs_source_copy(&record->source, &record->best->source);
	}
	pthread_mutex_unlock(&catalog->lock);
	if (!changed)
		return 0;
	record->source_key = key;
	record->source_stamp = stamp;
	if (!key) {
		set_conversation(record, NULL);
		return 0;
	}
	/* A failure to read the journal is met again, and reported, by the caller. */
	if (!sfs_journal_read(&record->session->journal) && has_tombstone(record)) {
		shun_source(record);
		return 0;
	}

	const int err = read_source(record, same_source);

	sfs_note_reading(catalog, key, stamp, record->conversation, err);
	return record->conversation ? 0 : err;
}

void sfs_record_follow_own(struct sfs_record *record)
{
	if (!record->source_key || !record->conversation || record->session->source)
		return;
	set_conversation(record, NULL);
	follow_source(record); /* a failure shows in errors.log */
	sfs_session_restate(record->session);
}

void sfs_record_rest(struct sfs_record *record)
{
	if (record->conversation && record->conversation->feed &&
	    record->saved_stamp != record->source_stamp)
		sfs_parsed_update(record->conversation, record->source_stamp);
	sfs_session_free(record->session);
	sfs_conversation_free(record->conversation);
	sfs_source_release(&record->source);
	record->session = NULL;
	record->conversation = NULL;
	sfs_conversation_free(record->parted);
	record->parted = NULL;
	record->keeping.surveyed = record->keeping.parted = record->keeping.compared = 0;
	record->source_key = record->source_stamp = 0;
}

/* Damage to kept files comes and goes while the journal stays as it is. Needs both locks. */
static bool may_differ_in_damage(const struct sfs_record *record)
{
	const struct sfs_session *session = record->session;

	return session->ledger.keeps.count &&
	       (record->summary->problems.count || session->journal.problems.count ||
		(session->parted && session->parted->problems.count));
}

/* Needs both locks. */
static void publish(struct sfs_record *record)
{
	const struct sfs_session *session = record->session;
	const uint64_t version =
		sfs_version(record->source_key, record->source_stamp, session->journal.stamp);
	const bool had_journal = record->journal_stamp != 0;

	if (session->state == record->published && version == record->published_version)
		return;
	sfs_state_drop(record->published);
	record->published = sfs_state_hold(session->state);
	record->published_version = version;
	record->journal_stamp = session->journal.stamp;
	if (record->summary && record->summary->version == version && record->summary->exact &&
	    !may_differ_in_damage(record))
		return;
	if (session->state->meta.journaled) {
		struct sfs_summary *summary = sfs_summary_new(&session->state->meta, version, true);

		sfs_problems_add_all(&summary->problems, &session->journal.problems);
		if (session->parted)
			sfs_add_open_damage(&summary->problems, &session->parted->problems,
					    &session->ledger);
		sfs_record_set_summary(record, summary);
		record->catalog->unsaved = true;
	} else if (had_journal || record->journal_stamp) {
		sfs_record_set_summary(
			record, record->best ? sfs_summary_hold(record->best->summary) : NULL);
	}
}

static bool is_there(const struct sfs_session *session)
{
	return (session->conversation || session->state->meta.journaled) &&
	       !session->state->meta.purged;
}

/* Whether it is sound, and not likely to change. Needs both locks. */
static bool is_settled(const struct sfs_record *record)
{
	const struct sfs_session *session = record->session;

	return session->state && !record->failure && !(record->best && record->best->failure) &&
	       is_there(session) && !session->journal.problems.count &&
	       sfs_now() - session->state->changed >= STILL_WARM;
}

void sfs_record_unlock(struct sfs_record *record)
{
	struct sfs_catalog *catalog = record->catalog;
	const struct sfs_state *state = record->session->state;
	const bool is_live = record->conversation && record->conversation->feed;

	pthread_mutex_lock(&catalog->lock);
	if (state && !record->failure)
		publish(record);
	record->keeping.by_write |= record->session->was_kept_by_write;
	record->is_cheap = !is_live && !(state && state->meta.journaled);
	record->may_rest = !is_live && is_settled(record);
	sfs_memory_note_use(record);

	/* The observer hears before the next thread gets the session, so no reply can outrun it. */
	sfs_catalog_unlock(catalog);
	pthread_mutex_unlock(&record->lock);
	sfs_memory_trim(catalog);
}

int sfs_record_lock(struct sfs_session **out, struct sfs_record *record)
{
	struct sfs_catalog *catalog = record->catalog;

	pthread_mutex_lock(&record->lock);
	if (!record->session)
		record->session = sfs_session_new(catalog->config, record->id, sfs_measure);

	const int source_err = follow_source(record);
	int err = sfs_session_refresh(record->session);

	if (!err && sfs_record_shows_stale_copy(record))
		sfs_record_follow_own(record);
	if (!err && record->conversation && record->session->state->meta.purged)
		shun_source(record);
	if (!err)
		sfs_record_follow_kept(record);
	if (err || record->failure) {
		pthread_mutex_lock(&catalog->lock);
		sfs_set_string(&record->failure, err ? sfs_error_text(err) : NULL);
		record->failed = sfs_now();
		catalog->generation++;
		pthread_mutex_unlock(&catalog->lock);
	}
	if (!err && !record->session->state->meta.journaled)
		err = source_err;
	*out = err ? NULL : record->session;
	if (err)
		sfs_record_unlock(record);
	return err;
}

/* The state of a resting session whose files are as they were, or NULL. */
static struct sfs_state *resting_state(struct sfs_record *record)
{
	struct sfs_catalog *catalog = record->catalog;
	struct sfs_state *state = NULL;

	pthread_mutex_lock(&record->lock);
	if (record->published && !record->session) {
		const uint64_t journal_stamp = sfs_record_journal_stamp(record);

		pthread_mutex_lock(&catalog->lock);
		if (journal_stamp == record->journal_stamp &&
		    sfs_record_version(record) == record->published_version) {
			state = sfs_state_hold(record->published);
			sfs_memory_note_use(record);
		}
		pthread_mutex_unlock(&catalog->lock);
	}
	pthread_mutex_unlock(&record->lock);
	if (state)
		sfs_memory_trim(catalog);
	return state;
}

int sfs_record_state(struct sfs_state **out, struct sfs_record *record)
{
	struct sfs_session *session;

	*out = resting_state(record);
	if (*out)
		return 0;

	const int err = sfs_record_lock(&session, record);

	if (err)
		return err;
	if (is_there(session))
		*out = sfs_state_hold(session->state);
	sfs_record_unlock(record);
	return *out ? 0 : sfs_fail(ENOENT, "the session is gone");
}

void sfs_record_refresh(struct sfs_record *record)
{
	struct sfs_session *session;

	if (!sfs_record_lock(&session, record))
		sfs_record_unlock(record);
}

void sfs_record_forget(struct sfs_record *record)
{
	pthread_mutex_lock(&record->lock);
	drop_parsed(record);
	sfs_record_unload(record);
	pthread_mutex_unlock(&record->lock);
}

int sfs_record_try(struct sfs_record *record, int (*attempt)(void *context), void *context)
{
	const int err = attempt(context);

	if (err != -EIO)
		return err;
	sfs_record_forget(record);
	return attempt(context);
}
