/* Runs another program to its end, with no shell between. Safe from any thread. */
#ifndef SFS_BASE_PROCESS_H
#define SFS_BASE_PROCESS_H

#include "core/base/buf.h"

/* Only `argv` is needed. Everything is borrowed. */
struct sfs_process {
	const char *const *argv; /* ends with NULL; argv[0] is sought in this process's PATH */

	/* Ends with NULL. NAME=VALUE sets a variable, and NAME unsets it; the last change wins. */
	const char *const *environment;
	const char *dir;      /* to run in */
	struct sfs_str input; /* all of its standard input */

	/* What it prints is added to these. With NULL, it shares this process's stream. */
	struct sfs_buf *output, *errors;
	size_t output_max;  /* bytes that either buffer may hold; 0 for no limit */
	int64_t silence_ms; /* how long it may go without adding to either; 0 for no limit */

	/* Called whenever `errors` has grown. It may take bytes out. */
	void (*on_errors)(struct sfs_buf *errors, void *context);
	void *context;
};

/*
 * Returns the program's exit status, 0 to 255, or else:
 *   -ENOENT, -EACCES, ...  it could not start, or `dir` could not be entered
 *   -ECANCELED             a signal ended it
 *   -ETIMEDOUT, -EFBIG     it passed a limit, and was ended with its descendants
 * A descendant that outlives the program is not waited for.
 */
int sfs_process_run(const struct sfs_process *process);

#endif
