/* Locks between processes, which a command can tell its user that it waits for. */
#ifndef SFS_BASE_LOCK_H
#define SFS_BASE_LOCK_H

/*
 * flock(), with its result and errno, and not cut short by a signal. `holder` says who else takes
 * this lock, and follows the words "waiting for".
 */
int sfs_lock(int fd, int operation, const char *holder);

/* From here on, `announce` hears of each wait that lasts. Call it before any thread starts. */
void sfs_lock_announce_waits(void (*announce)(const char *holder));

#endif
