/* For tests of the readers. What these return as text is kept until the test ends. */
#ifndef SFS_TESTS_READING_H
#define SFS_TESTS_READING_H

#include "core/agents/agent.h"
#include "tests/support/support.h"

struct reading {
	struct sfs_source source;
	struct sfs_conversation *conversation;
};

/* The directories that the agent discovers, joined by spaces, with ~ for the home. */
const char *discovered(const char *agent);

/* Writes a zip. `members` has a name and a text for each, and ends with NULL. */
void write_zip(const char *relative, const char *const *members);

/* The ids of the sessions under `dir`, sorted and joined by spaces. */
const char *session_ids(const char *agent, const char *dir);

/* Scans `dir` and reads the session `id`, which must be there. */
struct reading read_session(const char *agent, const char *dir, const char *id);

/* The same, as far as a listing needs. */
struct reading peek_session(const char *agent, const char *dir, const char *id);

/* Reads on after the files have changed. False if it had to start again. */
bool read_on(struct reading *reading);
void reading_release(struct reading *reading);

/*
 * The path to `tip` on one line, messages joined by " | ", each as
 * role/kind!: [said] (reasoning) content {tool arguments} <media type>, where ! marks an error.
 */
const char *path_to(const struct reading *reading, sfs_id tip);
const char *active_path(const struct reading *reading);

/* Every path but the active one, joined by newlines. */
const char *other_paths(const struct reading *reading);

/* Message `n` of the active path, from 1, state included. The caller releases it. */
struct sfs_message message_at(const struct reading *reading, size_t n);

/* Each problem as "line: cause", joined by newlines. */
const char *problems_of(const struct reading *reading);

/* Each unknown type as "type=count", joined by spaces. */
const char *unknown_types_of(const struct reading *reading);

#endif
