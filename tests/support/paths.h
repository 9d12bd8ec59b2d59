/* For tests that want one line about a session. */
#ifndef SFS_TESTS_PATHS_H
#define SFS_TESTS_PATHS_H

#include "tests/support/reading.h"

/* Reads the session, whose one path must be `active`, as active_path() writes it. */
void expect_only_path(const char *agent, const char *dir, const char *id, const char *active);

/* The environment and the command that resume a session in place, or else why none does. Kept. */
const char *resume_command(const char *agent, const char *dir, const char *id);

#endif
