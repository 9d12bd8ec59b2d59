#include "core/actions/keeper.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/catalog/private.h"
#include "core/session/keep.h"

enum {
	GATHER_MS = 300,
	PAUSE_STEP_MS = 250, /* each keeping of a session lengthens the pause before its next */
	PAUSE_MAX_MS = 30000,
	GENERATIONS_MAX = 32
};

/* A message in the journal cannot grow, so a reply in a database gets time to end. */
#define SETTLING_TIME (30 * SFS_SECOND)

struct sfs_keeper {
	struct sfs_catalog *catalog;
	pthread_t thread;
	int news, stop;
	bool has_news; /* guarded by the catalog's lock */
};

/* Which sessions a round takes in, besides their subagents. */
struct choice {
	bool all, journaled;
	const struct sfs_strings *ids; /* or NULL */
};

struct round {
	SFS_ARRAY(struct sfs_card *) cards;
	const atomic_bool *stopping;  /* or NULL */
	struct sfs_strings *replaced; /* or NULL to check nothing; guarded by the catalog's lock */
	sfs_progress_fn progress;
	void *context;
	atomic_size_t done;
};

bool sfs_keeps_all(const struct sfs_config *config)
{
	return config->keep_all || sfs_json_flag(config->settings, "keep");
}

/* Needs the catalog's lock, like the next two. */
static bool is_chosen(const struct sfs_card *card, const struct choice *choice)
{
	for (int depth = 0; card && card->collection != SFS_NOWHERE && depth < GENERATIONS_MAX;
	     depth++) {
		const struct sfs_meta *meta = &card->summary->meta;

		if (choice->all || (choice->journaled && meta->journaled) ||
		    (choice->ids && sfs_strings_have(choice->ids, card->id)))
			return true;
		card = meta->subagent && meta->parent
			       ? sfs_map_get(&card->catalog->cards, sfs_key(meta->parent))
			       : NULL;
	}
	return false;
}

static bool is_behind(const struct sfs_card *card)
{
	const uint64_t kept =
		card->keeping.stamp ? card->keeping.stamp : card->summary->meta.kept_stamp;

	return card->best && kept != card->best->stamp;
}

/* In milliseconds; none or less if it is due. */
static int64_t time_to_wait(const struct sfs_card *card)
{
	const sfs_time age = sfs_now() - card->summary->meta.updated;
	const int64_t pause = card->keeping.not_before - sfs_ticks();

	return sfs_is_kept_as_files(&card->best->source) || age < 0
		       ? pause
		       : SFS_MAX(pause, SETTLING_TIME - age);
}

static void keep_one(void *context, size_t index)
{
	struct round *round = context;
	struct sfs_card *card = round->cards.items[index];
	struct sfs_keeping *keeping = &card->keeping;
	struct sfs_session *session;
	struct sfs_problems replaced = { 0 };
	uint64_t stamp = 0;

	if (round->stopping && atomic_load(round->stopping))
		return;

	int err = sfs_card_lock(&session, card);

	if (!err) {
		/* A file that is behind another machine's may still have side files of its own. */
		sfs_card_follow_own(card);
		stamp = card->source_stamp;
		err = round->replaced ? sfs_session_keep_checked(&replaced, session)
				      : sfs_session_keep(session);
		if (!err)
			sfs_card_follow_kept(card);
		sfs_card_unlock(card);
	}
	pthread_mutex_lock(&card->catalog->lock);
	SFS_EACH (damage, &replaced)
		if (!err)
			sfs_strings_adopt(
				round->replaced,
				sfs_sprintf("%s: replaced a damaged copy with the agent's "
					    "present files: %s",
					    card->id, damage->cause));
	sfs_problems_release(&replaced);
	card->catalog->generation += err || keeping->failure;
	sfs_set_string(&keeping->failure, err ? sfs_error_text(err) : NULL);
	keeping->failed = sfs_now();
	keeping->stamp = err ? keeping->stamp : stamp;
	keeping->not_before = sfs_ticks() + (err ? PAUSE_MAX_MS : keeping->pause);
	keeping->pause = SFS_MIN(keeping->pause + PAUSE_STEP_MS, PAUSE_MAX_MS);
	pthread_mutex_unlock(&card->catalog->lock);
	if (round->progress)
		round->progress(round->context, atomic_fetch_add(&round->done, 1) + 1,
				round->cards.count);
}

bool sfs_card_descends(struct sfs_card *card, const struct sfs_strings *ids)
{
	pthread_mutex_lock(&card->catalog->lock);

	const bool descends = is_chosen(card, &(struct choice){ .ids = ids });

	pthread_mutex_unlock(&card->catalog->lock);
	return descends;
}

/* Adds the chosen cards that `taken` lacks. */
static void gather(struct round *round, struct sfs_catalog *catalog, const struct choice *choice,
		   struct sfs_map *taken)
{
	pthread_mutex_lock(&catalog->lock);
	SFS_MAP_EACH (slot, &catalog->cards)
		if (is_chosen(slot->pointer, choice) && sfs_map_mark(taken, slot->key))
			SFS_PUSH(&round->cards, slot->pointer);
	pthread_mutex_unlock(&catalog->lock);
}

static void add_clashes(struct sfs_strings *failures, const struct sfs_card *card)
{
	SFS_EACH (holding, &card->holdings) {
		char *clash = sfs_holding_clash(*holding);

		if (clash)
			sfs_strings_adopt(failures,
					  sfs_sprintf("%s: %s", (*holding)->source.path, clash));
		free(clash);
	}
}

static void tally(struct sfs_keep_result *out, struct sfs_catalog *catalog,
		  const struct round *round)
{
	pthread_mutex_lock(&catalog->lock);
	SFS_EACH (each, &round->cards) {
		const struct sfs_card *card = *each;

		add_clashes(&out->failures, card);
		if (card->keeping.failure)
			sfs_strings_adopt(&out->failures,
					  sfs_sprintf("%s: %s", card->id, card->keeping.failure));
		else if (card->summary && card->summary->meta.kept)
			++*(card->summary->meta.subagent ? &out->subagents : &out->sessions);
	}
	pthread_mutex_unlock(&catalog->lock);
}

void sfs_keep_result_release(struct sfs_keep_result *result)
{
	sfs_strings_release(&result->failures);
	sfs_strings_release(&result->replaced);
}

/* Each round starts as a copy of `model`. */
static void keep_in_rounds(struct sfs_keep_result *out, struct sfs_catalog *catalog,
			   const struct sfs_strings *ids, const struct round *model)
{
	const struct choice choice = { .all = !ids, .ids = ids };
	struct sfs_map taken = { 0 };

	/* Reading a session can bring subagents to light, which the next round keeps. */
	for (size_t count = 1; count;) {
		struct round round = *model;

		gather(&round, catalog, &choice, &taken);
		count = round.cards.count;
		sfs_parallel(count, keep_one, &round);
		tally(out, catalog, &round);
		free(round.cards.items);
		pthread_mutex_lock(&catalog->scan_lock);
		sfs_scan_dirty(catalog);
		pthread_mutex_unlock(&catalog->scan_lock);
	}
	sfs_map_release(&taken);
}

void sfs_catalog_keep(struct sfs_keep_result *out, struct sfs_catalog *catalog,
		      const struct sfs_strings *ids, sfs_progress_fn progress, void *context)
{
	const struct round model = { .replaced = &out->replaced,
				     .progress = progress,
				     .context = context };

	keep_in_rounds(out, catalog, ids, &model);
}

size_t sfs_catalog_keep_up(struct sfs_keep_result *out, struct sfs_catalog *catalog,
			   sfs_progress_fn progress, void *context)
{
	const struct choice choice = { .all = sfs_keeps_all(catalog->config), .journaled = true };
	struct sfs_strings behind = { 0 };
	size_t left = 0;

	pthread_mutex_lock(&catalog->lock);
	SFS_MAP_EACH (slot, &catalog->cards) {
		const struct sfs_card *card = slot->pointer;

		if (!is_chosen(card, &choice))
			left += card->collection == SFS_ALL;
		else if (is_behind(card))
			sfs_strings_add(&behind, card->id);
	}
	pthread_mutex_unlock(&catalog->lock);
	if (behind.count)
		sfs_catalog_keep(out, catalog, &behind, progress, context);
	sfs_strings_release(&behind);
	return left;
}

/* On one core, beside a mount's real work. Returns the milliseconds until more is due, or -1. */
static int catch_up(struct sfs_catalog *catalog, bool is_last)
{
	const struct choice choice = { .all = sfs_keeps_all(catalog->config), .journaled = true };
	struct round round = { .stopping = is_last ? NULL : &catalog->stopping };
	int64_t soonest = -1;

	pthread_mutex_lock(&catalog->lock);
	SFS_MAP_EACH (slot, &catalog->cards) {
		struct sfs_card *card = slot->pointer;

		if (!is_chosen(card, &choice) || !is_behind(card))
			continue;

		const int64_t delay = is_last ? 0 : time_to_wait(card);

		if (delay <= 0)
			SFS_PUSH(&round.cards, card);
		else if (soonest < 0 || delay < soonest)
			soonest = delay;
	}
	pthread_mutex_unlock(&catalog->lock);
	for (size_t i = 0; i < round.cards.count; i++)
		keep_one(&round, i);
	free(round.cards.items);
	return round.cards.count ? 0 : (int)soonest;
}

void sfs_keeper_wake(struct sfs_catalog *catalog)
{
	struct sfs_keeper *keeper = catalog->keeper;

	if (keeper && !keeper->has_news) {
		keeper->has_news = true;
		eventfd_write(keeper->news, 1);
	}
}

static void take_news(struct sfs_keeper *keeper)
{
	eventfd_t ignored;

	pthread_mutex_lock(&keeper->catalog->lock);
	eventfd_read(keeper->news, &ignored);
	keeper->has_news = false;
	pthread_mutex_unlock(&keeper->catalog->lock);
}

/* Sleeps until there is news, or a session that was put off is due. */
static void *follow(void *context)
{
	struct sfs_keeper *keeper = context;
	struct pollfd events[] = { { keeper->stop, POLLIN }, { keeper->news, POLLIN } };

	do {
		take_news(keeper);
		poll(events, SFS_COUNT(events), catch_up(keeper->catalog, false));
	} while (poll(events, 1, GATHER_MS) <= 0);
	return NULL;
}

static void set_keeper(struct sfs_catalog *catalog, struct sfs_keeper *keeper)
{
	pthread_mutex_lock(&catalog->lock);

	struct sfs_keeper *old = catalog->keeper;

	catalog->keeper = keeper;
	pthread_mutex_unlock(&catalog->lock);
	if (old) {
		sfs_close(old->news);
		sfs_close(old->stop);
		free(old);
	}
}

int sfs_keeper_start(struct sfs_catalog *catalog)
{
	if (catalog->config->read_only)
		return 0;

	struct sfs_keeper *keeper = sfs_alloc(sizeof(*keeper));

	keeper->catalog = catalog;
	keeper->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	keeper->stop = eventfd(0, EFD_CLOEXEC);
	set_keeper(catalog, keeper);

	const int cause = keeper->news < 0 || keeper->stop < 0
				  ? errno
				  : pthread_create(&keeper->thread, NULL, follow, keeper);

	catalog->has_followed = !cause;
	if (!cause)
		return 0;
	set_keeper(catalog, NULL);
	return sfs_fail(cause, "cannot start a thread: %s", strerror(cause));
}

void sfs_keeper_stop(struct sfs_catalog *catalog)
{
	if (!catalog->keeper)
		return;
	atomic_store(&catalog->stopping, true);
	eventfd_write(catalog->keeper->stop, 1);
	pthread_join(catalog->keeper->thread, NULL);
	set_keeper(catalog, NULL);
}

void sfs_keeper_finish(struct sfs_catalog *catalog)
{
	struct sfs_keep_result result = { 0 };
	struct sfs_strings written = { 0 };

	if (catalog->has_followed) {
		catch_up(catalog, true);
		return;
	}
	SFS_MAP_EACH (slot, &catalog->cards) {
		const struct sfs_card *card = slot->pointer;

		if (card->keeping.by_write)
			sfs_strings_add(&written, card->id);
	}
	if (written.count)
		keep_in_rounds(&result, catalog, &written, &(struct round){ 0 });
	sfs_keep_result_release(&result);
	sfs_strings_release(&written);
}
