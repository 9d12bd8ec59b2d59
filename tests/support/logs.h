/* What the reader of any agent's log has to do. Text that is returned is kept. */
#ifndef SFS_TESTS_LOGS_H
#define SFS_TESTS_LOGS_H

#include "tests/support/decoy.h"
#include "tests/support/reading.h"

/* The active path of a session that has no problem and no unknown type. */
const char *clean_path(const char *agent, const char *dir, const char *id);

/*
 * Writes the file `log` of the session anew, a line at a time, and reads on after each. The
 * outcome must be that of one reading. Returns how often the reader had to start again.
 */
unsigned follow_line_by_line(const char *agent, const char *dir, const char *id, const char *log);

/* The variables and words that resume a session, with ~ for the home; or else why none do. */
const char *resume_line(const char *agent, const char *dir, const char *id);

/*
 * Searches and keeps the sessions in the agents' usual places, of which there must be `count`.
 * DECOY must then be in no file of the store or the cache, compressed or not.
 */
void expect_no_login_kept(size_t count);

#endif
