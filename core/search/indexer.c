/* The thread that indexes in a mount. It waits for readers to pause. */
#include "core/search/update.h"

#include <poll.h>

enum {
	GATHER_MS = 1500, /* an agent at work revises its last message several times a second */
	HANDOVER_MS = 2,
	QUIET_MS = 100,
	STAND_BACK_MAX_MS = 10000, /* so that a reader that never rests cannot stop it for good */
	BATCH_MS = 250,
};

void sfs_index_note_reader(struct sfs_index *index)
{
	atomic_store_explicit(&index->has_reader, true, memory_order_relaxed);
}

/* False once the thread is to end. */
static bool stand_back(struct sfs_index *index)
{
	const int64_t deadline = sfs_ticks() + STAND_BACK_MAX_MS;

	poll(NULL, 0, HANDOVER_MS);
	while (!atomic_load(&index->indexer.stopping) && sfs_ticks() < deadline &&
	       atomic_exchange(&index->has_reader, false))
		poll(NULL, 0, QUIET_MS);
	return !atomic_load(&index->indexer.stopping);
}

/* Reading finds the sessions inside others, which would otherwise wait for a second pass. */
static bool prepare(struct sfs_index *index)
{
	index->indexer.gather = GATHER_MS;
	poll(NULL, 0, QUIET_MS);
	if (!stand_back(index))
		return false;
	sfs_catalog_complete(index->catalog, NULL, NULL);
	sfs_cache_sweep(index->catalog);
	return true;
}

/* After a failure, such as a full disk, it tries again at the next change or search. */
static void catch_up(void *context)
{
	const struct sfs_indexing one_batch = { BATCH_MS };
	struct sfs_index *index = context;
	struct sfs_pass pass;

	if (!index->indexer.gather && !prepare(index))
		return;
	sfs_pass_begin(&pass, index);
	for (bool more = true; more;)
		more = stand_back(index) && !sfs_pass_finish(&pass, &one_batch) &&
		       pass.needs_writing;
	sfs_pass_release(&pass);
}

struct sfs_index *sfs_index_new(struct sfs_catalog *catalog)
{
	struct sfs_index *index = sfs_alloc(sizeof(*index));

	*index = (struct sfs_index){ catalog, sfs_catalog_config(catalog), { catch_up, index } };
	return index;
}

int sfs_indexer_start(struct sfs_index *index)
{
	return sfs_catalog_subscribe(index->catalog,
				     (struct sfs_subscriber){ .worker = &index->indexer });
}
