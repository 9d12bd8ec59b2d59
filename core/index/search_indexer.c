/* The thread that indexes in a mount. It has the lowest priority, and waits for readers to pause. */
#include "core/index/search_update.h"

#include <sys/resource.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/index/cache.h"
#include "core/index/private.h"

enum {
	GATHER_MS = 2000, /* an agent at work revises its last message several times a second */
	QUIET_MS = 200,
	STAND_BACK_MAX_MS = 10000, /* so that a reader that never rests cannot stop it for good */
	BATCH_MS = 250,
	LOWEST_PRIORITY = 19,
	NANOS_PER_MILLI = 1000000,
};

struct sfs_indexer {
	struct sfs_catalog *catalog;
	pthread_t thread;
	pthread_cond_t stopped; /* with the catalog's lock, like the next */
	bool is_stopping;
};

void sfs_index_note_reader(struct sfs_catalog *catalog)
{
	atomic_store_explicit(&catalog->has_reader, true, memory_order_relaxed);
}

/* These three return false once the thread is to end. */
static bool rest(struct sfs_indexer *indexer, int64_t duration)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	duration += until.tv_nsec / NANOS_PER_MILLI;
	until.tv_sec += duration / SFS_SECOND;
	until.tv_nsec = duration % SFS_SECOND * NANOS_PER_MILLI;
	pthread_mutex_lock(&indexer->catalog->lock);
	if (!indexer->is_stopping)
		pthread_cond_clockwait(&indexer->stopped, &indexer->catalog->lock, CLOCK_MONOTONIC,
				       &until);

	const bool goes_on = !indexer->is_stopping;

	pthread_mutex_unlock(&indexer->catalog->lock);
	return goes_on;
}

static bool stand_back(struct sfs_indexer *indexer)
{
	bool goes_on = rest(indexer, 2);

	for (int waited = 0; goes_on && waited < STAND_BACK_MAX_MS &&
			     atomic_exchange(&indexer->catalog->has_reader, false);
	     waited += QUIET_MS)
		goes_on = rest(indexer, QUIET_MS);
	return goes_on;
}

static bool await_change(struct sfs_indexer *indexer)
{
	struct sfs_catalog *catalog = indexer->catalog;

	pthread_mutex_lock(&catalog->lock);
	while (!indexer->is_stopping && !catalog->index_is_behind)
		pthread_cond_wait(&catalog->index_fell_behind, &catalog->lock);
	pthread_mutex_unlock(&catalog->lock);
	return rest(indexer, GATHER_MS);
}

/* After a failure, such as a full disk, it tries again at the next change or search. */
static void catch_up(struct sfs_indexer *indexer)
{
	const struct sfs_indexing one_batch = { BATCH_MS };
	struct sfs_catalog *catalog = indexer->catalog;
	struct sfs_pass pass;

	pthread_mutex_lock(&catalog->lock);
	catalog->index_is_behind = false;
	pthread_mutex_unlock(&catalog->lock);
	sfs_pass_begin(&pass, catalog);
	for (bool more = true; more;)
		more = stand_back(indexer) && !sfs_pass_finish(&pass, &one_batch) &&
		       pass.needs_writing;
	sfs_pass_release(&pass);
}

static void *keep_up(void *context)
{
	struct sfs_indexer *indexer = context;

	setpriority(PRIO_PROCESS, (id_t)gettid(), LOWEST_PRIORITY);
	if (!rest(indexer, QUIET_MS) || !stand_back(indexer))
		return NULL;
	sfs_cache_sweep(indexer->catalog);
	do
		catch_up(indexer);
	while (await_change(indexer));
	return NULL;
}

int sfs_indexer_start(struct sfs_indexer **out, struct sfs_catalog *catalog)
{
	struct sfs_indexer *indexer = sfs_alloc(sizeof(*indexer));

	indexer->catalog = catalog;
	pthread_cond_init(&indexer->stopped, NULL);

	const int cause = pthread_create(&indexer->thread, NULL, keep_up, indexer);

	*out = cause ? NULL : indexer;
	if (!cause)
		return 0;
	pthread_cond_destroy(&indexer->stopped);
	free(indexer);
	return sfs_fail(cause, "cannot start a thread: %s", strerror(cause));
}

void sfs_indexer_stop(struct sfs_indexer *indexer)
{
	if (!indexer)
		return;
	pthread_mutex_lock(&indexer->catalog->lock);
	indexer->is_stopping = true;
	pthread_cond_signal(&indexer->stopped);
	pthread_cond_signal(&indexer->catalog->index_fell_behind);
	pthread_mutex_unlock(&indexer->catalog->lock);
	pthread_join(indexer->thread, NULL);
	pthread_cond_destroy(&indexer->stopped);
	free(indexer);
}
