/* For tests of a session that has no branch. */
#ifndef SFS_TESTS_PATHS_H
#define SFS_TESTS_PATHS_H

#include "tests/support/reading.h"

/* Reads the session, whose one path must be `active`, as active_path() writes it. */
void expect_only_path(const char *agent, const char *dir, const char *id, const char *active);

#endif
