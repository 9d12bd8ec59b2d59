#include "core/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "core/base/alloc.h"

enum {
	THREADS_MAX = 16
};

struct queue {
	atomic_size_t next;
	size_t count;
	void (*job)(void *context, size_t index);
	void *context;
};

static void *work(void *argument)
{
	struct queue *queue = argument;

	for (size_t index; (index = atomic_fetch_add(&queue->next, 1)) < queue->count;)
		queue->job(queue->context, index);
	return NULL;
}

void sfs_parallel(size_t count, void (*job)(void *context, size_t index), void *context)
{
	struct queue queue = { .count = count, .job = job, .context = context };
	pthread_t threads[THREADS_MAX];
	size_t started = 0;
	cpu_set_t cores;

	if (count > 1 && !sched_getaffinity(0, sizeof(cores), &cores)) {
		const size_t wanted = SFS_MIN(count, (size_t)CPU_COUNT(&cores));

		while (started + 1 < wanted && started < THREADS_MAX &&
		       !pthread_create(&threads[started], NULL, work, &queue))
			started++;
	}
	work(&queue);
	while (started)
		pthread_join(threads[--started], NULL);
}
