/* Cursor's databases, for the tests of its reader. The caller closes each. */
#ifndef SFS_TESTS_CURSOR_H
#define SFS_TESTS_CURSOR_H

#include <sqlite3.h>

#include "tests/support/decoy.h"
#include "tests/support/reading.h"
#include "tests/support/world.h"

#define USER ".config/Cursor/User"
#define IDE USER "/globalStorage/state.vscdb"
#define CLI ".cursor/chats/h/s/store.db"
#define TRANSCRIPTS ".cursor/projects/p/agent-transcripts/"
#define PROMPT(text) "{'type':1,'text':'" text "'}"
#define REPLY(text) "{'type':2,'text':'" text "'}"
#define LINE(role, text) \
	"{'role':'" role "','message':{'content':[{'type':'text','text':'" text "'}]}}\n"
#define TOOL(more) "{'type':2,'toolFormerData':{'name':'t'," more "}}"

void cursor_sql(sqlite3 *db, const char *sql);
sqlite3 *cursor_database(const char *path, const char *schema);
sqlite3 *cursor_ide(const char *path);

/* `value` is JSON with ' for ". */
void cursor_put(sqlite3 *db, const char *table, const char *key, const char *value);

/* `bubbles` ends with NULL. An empty one has a header but no row. */
void cursor_put_chat(sqlite3 *db, const char *id, const char *fields, const char *const *bubbles);

void cursor_expect(const char *root, const char *id, const char *path);
uint64_t cursor_version(const char *root, const char *id);

#define PUT_CHAT(db, id, fields, ...) \
	cursor_put_chat(db, id, fields, (const char *const[]){ __VA_ARGS__, NULL })

#endif
