#include "core/base/worker.h"

#include <sys/resource.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/error.h"

enum {
	NICENESS = 10
};

/* False once the thread is to end. */
static bool await_turn(struct sfs_worker *worker)
{
	const struct timespec again = sfs_ticks_ahead(worker->again_in);

	pthread_mutex_lock(&worker->lock);
	while (!worker->is_due && !worker->stopping) {
		if (!worker->again_in)
			pthread_cond_wait(&worker->changed, &worker->lock);
		else if (pthread_cond_clockwait(&worker->changed, &worker->lock, CLOCK_MONOTONIC,
						&again))
			break;
	}
	worker->again_in = 0;

	const struct timespec until = sfs_ticks_ahead(worker->gather);

	while (!worker->stopping &&
	       !pthread_cond_clockwait(&worker->changed, &worker->lock, CLOCK_MONOTONIC, &until))
		continue;
	worker->is_due = false;
	pthread_mutex_unlock(&worker->lock);
	return !worker->stopping;
}

static void *work(void *context)
{
	struct sfs_worker *worker = context;

	if (!worker->is_urgent)
		setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
	while (await_turn(worker))
		worker->job(worker->context);
	return NULL;
}

int sfs_worker_start(struct sfs_worker *worker)
{
	worker->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	worker->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	worker->is_due = true;
	worker->running = true;

	const int cause = pthread_create(&worker->thread, NULL, work, worker);

	worker->running = !cause;
	return cause ? sfs_fail(cause, "cannot start a thread: %s", strerror(cause)) : 0;
}

void sfs_worker_wake(struct sfs_worker *worker)
{
	if (!worker->running)
		return;
	pthread_mutex_lock(&worker->lock);
	if (!worker->is_due)
		pthread_cond_signal(&worker->changed);
	worker->is_due = true;
	pthread_mutex_unlock(&worker->lock);
}

void sfs_worker_stop(struct sfs_worker *worker)
{
	if (!worker->running)
		return;
	pthread_mutex_lock(&worker->lock);
	worker->stopping = true;
	pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	pthread_join(worker->thread, NULL);
	worker->running = false;
}
