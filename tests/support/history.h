/* A small Claude Code history in the test's directory, and a look into what is cached of it. */
#ifndef SFS_TESTS_HISTORY_H
#define SFS_TESTS_HISTORY_H

#include "tests/support/support.h"

const char *agent_file(const char *id); /* kept */

/*
 * Writes a session of /srv/demo on 2025-03-04, from texts joined by |. User and assistant take
 * turns; each reply is from demo-1 and uses 1000 tokens of input and 200 of output.
 */
void agent_session(const char *id, const char *texts);

/* Adds the path of each regular file under a directory of the test's. */
void files_under(struct sfs_strings *out, const char *relative);
bool tree_holds(const char *relative, const char *bytes);

#endif
