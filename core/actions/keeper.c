#include "core/actions/keeper.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/catalog/live.h"

enum {
	GATHER_MS = 300,
	PAUSE_STEP_MS = 250, /* each keeping of a session lengthens the pause before its next */
	PAUSE_MAX_MS = 30000,
};

/* A message in the journal cannot grow, so a reply in a database gets time to end. */
#define SETTLING_TIME (30 * SFS_SECOND)

/* Keeping some sessions now, on all cores. */
struct request {
	struct sfs_keep_result *result;
	bool checks_copies; /* reads each kept copy through first, and replaces a damaged one */
	sfs_progress_fn progress;
	void *context;

	struct sfs_cards cards;
	atomic_size_t done;
	pthread_mutex_t lock; /* guards `result` */
};

/* The sessions that this process's writes have kept. */
struct written {
	struct sfs_catalog *catalog;
	pthread_mutex_t lock;
	struct sfs_strings ids;
};

/* When the keeper may next keep one session. */
struct schedule {
	uint64_t stamp;		   /* of the agent's files, as the keeper last kept them */
	int64_t not_before, pause; /* in ticks */
};

struct keeper {
	struct sfs_catalog *catalog;
	struct sfs_worker worker;
	struct sfs_map schedules; /* by card; only the worker uses them, and then the closing */
};

bool sfs_keeps_all(const struct sfs_config *config)
{
	return config->keep_all || sfs_json_flag(config->settings, "keep");
}

/* What stays kept without being asked for. */
static void select_followed(struct sfs_rows *out, struct sfs_catalog *catalog)
{
	const bool all = sfs_keeps_all(sfs_catalog_config(catalog));

	sfs_catalog_select(out, catalog, &(struct sfs_selection){ all, .journaled = true });
}

/* `schedule` may be NULL. */
static bool is_behind(const struct sfs_row *row, const struct schedule *schedule)
{
	const uint64_t kept =
		schedule && schedule->stamp ? schedule->stamp : row->summary->meta.kept_stamp;

	return row->source_stamp && kept != row->source_stamp;
}

static void keep_one(void *context, size_t index)
{
	struct request *request = context;
	struct sfs_keep_result *result = request->result;
	struct sfs_card *card = request->cards.items[index];
	struct sfs_problems replaced = { 0 };
	uint64_t stamp;
	const int err = sfs_card_keep(&stamp, request->checks_copies ? &replaced : NULL, card);
	struct sfs_row row = sfs_card_row(card);

	pthread_mutex_lock(&request->lock);
	if (err)
		sfs_strings_adopt(&result->failures,
				  sfs_sprintf("%s: %s", sfs_card_id(card), sfs_error_text(err)));
	else if (row.summary && row.summary->meta.kept)
		++*(row.summary->meta.subagent ? &result->subagents : &result->sessions);
	for (size_t i = 0; !err && i < replaced.count; i++)
		sfs_strings_adopt(&result->replaced,
				  sfs_sprintf("%s: replaced a damaged copy with the agent's "
					      "present files: %s",
					      sfs_card_id(card), replaced.items[i].cause));
	pthread_mutex_unlock(&request->lock);
	sfs_problems_release(&replaced);
	sfs_row_release(&row);
	if (request->progress)
		request->progress(request->context, atomic_fetch_add(&request->done, 1) + 1,
				  request->cards.count);
}

/* Reading a session can bring subagents to light, which the next round keeps. */
static void keep_in_rounds(struct request *request, struct sfs_catalog *catalog,
			   const struct sfs_strings *ids)
{
	struct sfs_map taken = { 0 };

	pthread_mutex_init(&request->lock, NULL);
	do {
		struct sfs_rows rows = { 0 };

		request->done = request->cards.count = 0;
		sfs_catalog_select(&rows, catalog, &(struct sfs_selection){ !ids, .ids = ids });
		SFS_EACH (row, &rows)
			if (sfs_map_mark(&taken, (uintptr_t)row->card))
				SFS_PUSH(&request->cards, row->card);
		sfs_rows_release(&rows);
		sfs_parallel(request->cards.count, keep_one, request);
		sfs_catalog_find_inner(catalog);
	} while (request->cards.count);
	pthread_mutex_destroy(&request->lock);
	free(request->cards.items);
	sfs_map_release(&taken);
}

void sfs_keep_result_release(struct sfs_keep_result *result)
{
	sfs_strings_release(&result->failures);
	sfs_strings_release(&result->replaced);
}

void sfs_catalog_keep(struct sfs_keep_result *out, struct sfs_catalog *catalog,
		      const struct sfs_strings *ids, sfs_progress_fn progress, void *context)
{
	keep_in_rounds(&(struct request){ out, true, progress, context }, catalog, ids);
	sfs_strings_sort(&out->failures);
}

size_t sfs_catalog_keep_up(struct sfs_keep_result *out, struct sfs_catalog *catalog,
			   sfs_progress_fn progress, void *context)
{
	struct sfs_strings behind = { 0 };
	struct sfs_rows rows = { 0 };
	struct sfs_report report;

	sfs_catalog_report(&report, catalog);

	size_t left = report.collected[SFS_ALL];

	select_followed(&rows, catalog);
	SFS_EACH (row, &rows) {
		left -= row->collection == SFS_ALL;
		if (is_behind(row, NULL))
			sfs_strings_add(&behind, sfs_card_id(row->card));
	}
	if (behind.count)
		sfs_catalog_keep(out, catalog, &behind, progress, context);
	sfs_strings_release(&behind);
	sfs_rows_release(&rows);
	sfs_report_release(&report);
	return left;
}

static void note_written(void *context, struct sfs_card *card)
{
	struct written *written = context;

	pthread_mutex_lock(&written->lock);
	sfs_strings_add(&written->ids, sfs_card_id(card));
	pthread_mutex_unlock(&written->lock);
}

static void keep_written(void *context)
{
	struct written *written = context;
	struct sfs_keep_result result = { 0 };

	if (written->ids.count)
		keep_in_rounds(&(struct request){ &result }, written->catalog, &written->ids);
	sfs_keep_result_release(&result);
	sfs_strings_release(&written->ids);
	free(written);
}

void sfs_keep_subagents_at_close(struct sfs_catalog *catalog)
{
	struct written *written = sfs_alloc(sizeof(*written));

	*written = (struct written){ catalog, PTHREAD_MUTEX_INITIALIZER };
	sfs_catalog_subscribe(catalog,
			      (struct sfs_subscriber){ written, .kept_by_write = note_written,
						       .closing = keep_written });
}

/* In milliseconds; none or less if it is due. `schedule` may be NULL. */
static int64_t time_to_wait(const struct sfs_row *row, const struct schedule *schedule)
{
	const sfs_time age = sfs_now() - row->summary->meta.updated;
	const int64_t pause = schedule ? schedule->not_before - sfs_ticks() : 0;

	return row->shares_source && age >= 0 ? SFS_MAX(pause, SETTLING_TIME - age) : pause;
}

static void keep_and_reschedule(struct keeper *keeper, struct sfs_card *card)
{
	struct sfs_map_slot *slot = sfs_map_insert(&keeper->schedules, (uintptr_t)card);
	struct schedule *schedule = slot->pointer ? slot->pointer : sfs_alloc(sizeof(*schedule));
	uint64_t stamp;
	const int err = sfs_card_keep(&stamp, NULL, card);

	slot->pointer = schedule;
	if (!err)
		schedule->stamp = stamp;
	schedule->not_before = sfs_ticks() + (err ? PAUSE_MAX_MS : schedule->pause);
	schedule->pause = SFS_MIN(schedule->pause + PAUSE_STEP_MS, PAUSE_MAX_MS);
}

/* On one core, beside a mount's real work. The last round puts nothing off. */
static void catch_up(struct keeper *keeper, bool is_last)
{
	struct sfs_worker *worker = &keeper->worker;
	struct sfs_rows rows = { 0 };

	select_followed(&rows, keeper->catalog);
	SFS_EACH (row, &rows) {
		const struct schedule *schedule =
			sfs_map_get(&keeper->schedules, (uintptr_t)row->card);

		if (!is_behind(row, schedule))
			continue;

		const int64_t delay = time_to_wait(row, schedule);

		if (is_last || (delay <= 0 && !worker->stopping))
			keep_and_reschedule(keeper, row->card);
		/* One that was just tried gets another look too, since that may have failed. */
		if (!worker->again_in || delay < worker->again_in)
			worker->again_in = SFS_MAX(delay, 1);
	}
	sfs_rows_release(&rows);
}

static void run(void *keeper)
{
	catch_up(keeper, false);
}

static void finish(void *context)
{
	struct keeper *keeper = context;

	catch_up(keeper, true);
	sfs_map_release_owned(&keeper->schedules);
	free(keeper);
}

int sfs_keeper_start(struct sfs_catalog *catalog)
{
	if (sfs_catalog_config(catalog)->read_only)
		return 0;

	struct keeper *keeper = sfs_alloc(sizeof(*keeper));

	*keeper = (struct keeper){ catalog, { run, keeper, GATHER_MS, .is_urgent = true } };
	return sfs_catalog_subscribe(
		catalog, (struct sfs_subscriber){ keeper, &keeper->worker, .closing = finish });
}
