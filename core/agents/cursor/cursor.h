/*
 * Cursor has three stores: the IDE's database, a database for each chat of the CLI, and transcripts
 * of both, which lack results and times. The IDE calls a chat a composer, and a message a bubble.
 */
#ifndef SFS_AGENTS_CURSOR_H
#define SFS_AGENTS_CURSOR_H

#include "core/agents/agent.h"
#include "core/reader/connection.h"

#define SFS_CURSOR_IDE_FILE "state.vscdb"
#define SFS_CURSOR_CLI_FILE "store.db"

extern const struct sfs_agent sfs_cursor;

/* Changes when the database at `path`, or its log, is written to. */
uint64_t sfs_cursor_stamp(const char *path);

/*
 * The IDE's database can pass 100 GB, and holds logins. So a value is fetched only by its exact
 * key, and a key that comes from a record always has a fixed prefix.
 */
extern const struct sfs_database sfs_cursor_ide_database;

/* Adds each composer as a `part`. */
int sfs_cursor_ide_scan(struct sfs_scan *scan, const char *path);

/* Puts into the set `out` those of `ids` that have bubbles in the database. */
void sfs_cursor_ide_find(struct sfs_map *out, const char *path, const struct sfs_strings *ids);
int sfs_cursor_ide_read(struct sfs_conversation *conversation, const struct sfs_source *source);

/* For finding the values of cursorDiskKV. The caller finishes it. */
struct sfs_query sfs_cursor_values(sqlite3 *db);

/* The column `value` of the row for `key`, valid until the query is next used. `data` is NULL if
 * there is none. */
struct sfs_str sfs_cursor_value(struct sfs_query *values, const char *key);

/* Adds the call in a bubble's `toolFormerData`. False if it is still running, and has no result. */
bool sfs_cursor_read_tool(struct sfs_message *reply, struct sfs_message *result,
			  struct sfs_query *values, const json_object *tool);

/* The folder that a composer or its header names, or NULL. */
const char *sfs_cursor_named_folder(const json_object *composer);

/* The folder of the workspace that lists the composer `id`, or NULL. The caller frees it. */
char *sfs_cursor_listed_folder(sqlite3 *db, const char *path, const char *id);

uint64_t sfs_cursor_cli_version(const struct sfs_source *source);
int sfs_cursor_cli_read(struct sfs_conversation *conversation, const struct sfs_source *source);

int sfs_cursor_transcript_read(struct sfs_conversation *conversation,
			       const struct sfs_source *source);

#endif
