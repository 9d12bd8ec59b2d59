/* A world with one session made here, for tests of what an agent keeps in it. Text is kept. */
#ifndef SFS_TESTS_AGENT_H
#define SFS_TESTS_AGENT_H

#include "tests/support/world.h"

#define TALK "all/talk"

void agent_open(struct world *world);

/* `file` is in TALK, and `text` is JSON with ' for ". */
int put_json(struct world *world, const char *file, const char *text);
void add_json(struct world *world, const char *lines);

/* What a JSON pointer finds in a file of TALK, as JSON with ' for "; "none" if nothing. */
const char *json_at(struct world *world, const char *file, const char *pointer);

/* The session, locked until agent_unlock(). */
struct sfs_session *agent_lock(struct world *world, const char *name);
void agent_unlock(struct world *world, const char *name);
uint64_t journal_entries(struct world *world);

#endif
