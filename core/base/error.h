/*
 * Functions return 0 or a negative errno. Where the cause is known they also leave a sentence for
 * people, one for each thread. It never quotes a message's text, since it ends up in errors.log.
 */
#ifndef SFS_BASE_ERROR_H
#define SFS_BASE_ERROR_H

#include <errno.h>

#include "core/base/alloc.h"

void sfs_error_set(int code, const char *format, ...) SFS_PRINTF(2, 3);

/* Sets this thread's sentence and gives -code. The arguments may include sfs_error_text(). */
#define sfs_fail(code, ...) (sfs_error_set(code, __VA_ARGS__), -(code))

/* The same for a failed system call: the sentence gains ": " and errno's description. */
int sfs_fail_errno(const char *format, ...) SFS_PRINTF(1, 2);

/* Puts "CONTEXT: " before the sentence for `err`, and returns `err`. */
int sfs_fail_within(int err, const char *format, ...) SFS_PRINTF(2, 3);

/* The sentence for `err`, or else its standard description. Valid until the next failure. */
const char *sfs_error_text(int err);

void sfs_error_clear(void);

#endif
