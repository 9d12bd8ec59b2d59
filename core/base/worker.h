/* A thread that runs one job at its start and after each wake, and otherwise sleeps. */
#ifndef SFS_BASE_WORKER_H
#define SFS_BASE_WORKER_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Set the first four fields and zero the rest. Until it is started, waking it does nothing. */
struct sfs_worker {
	void (*job)(void *context);
	void *context;
	int64_t gather; /* milliseconds to wait before each run, so that wakes share one */
	bool is_urgent; /* else it yields to the process's other threads */

	int64_t again_in;     /* the job may set it, to be woken after so many milliseconds at the
				 latest */
	atomic_bool stopping; /* for a long job to look at */
	atomic_bool running;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool is_due;
};

int sfs_worker_start(struct sfs_worker *worker);
void sfs_worker_wake(struct sfs_worker *worker); /* from any thread; it never waits for the job */

/* Waits for a job that is running, and drops one that is due. */
void sfs_worker_stop(struct sfs_worker *worker);

#endif
