/* The thread that indexes in a mount. It waits for readers to pause. */
#include "core/search/update.h"

#include <poll.h>

#include "core/catalog/cache.h"
#include "core/catalog/private.h"

enum {
	GATHER_MS = 1500, /* an agent at work revises its last message several times a second */
	HANDOVER_MS = 2,
	QUIET_MS = 100,
	STAND_BACK_MAX_MS = 10000, /* so that a reader that never rests cannot stop it for good */
	BATCH_MS = 250,
};

void sfs_index_note_reader(struct sfs_catalog *catalog)
{
	atomic_store_explicit(&catalog->has_reader, true, memory_order_relaxed);
}

/* False once the thread is to end. */
static bool stand_back(struct sfs_catalog *catalog)
{
	const int64_t deadline = sfs_ticks() + STAND_BACK_MAX_MS;

	poll(NULL, 0, HANDOVER_MS);
	while (!atomic_load(&catalog->indexer.stopping) && sfs_ticks() < deadline &&
	       atomic_exchange(&catalog->has_reader, false))
		poll(NULL, 0, QUIET_MS);
	return !atomic_load(&catalog->indexer.stopping);
}

/* After a failure, such as a full disk, it tries again at the next change or search. */
static void catch_up(void *context)
{
	const struct sfs_indexing one_batch = { BATCH_MS };
	struct sfs_catalog *catalog = context;
	struct sfs_pass pass;

	if (!atomic_exchange(&catalog->has_swept, true))
		sfs_cache_sweep(catalog);
	sfs_pass_begin(&pass, catalog);
	for (bool more = true; more;)
		more = stand_back(catalog) && !sfs_pass_finish(&pass, &one_batch) &&
		       pass.needs_writing;
	sfs_pass_release(&pass);
}

int sfs_indexer_start(struct sfs_catalog *catalog)
{
	catalog->indexer.job = catch_up;
	catalog->indexer.context = catalog;
	catalog->indexer.gather = GATHER_MS;
	return sfs_worker_start(&catalog->indexer);
}

void sfs_indexer_stop(struct sfs_catalog *catalog)
{
	sfs_worker_stop(&catalog->indexer);
}
