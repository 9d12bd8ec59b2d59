/* Writing the records of one Claude Code session, s1, and reading it. JSON has ' for ". */
#ifndef SFS_TESTS_CLAUDE_H
#define SFS_TESTS_CLAUDE_H

#include "tests/support/reading.h"

#define FILE_PATH "claude/projects/-demo/s1.jsonl"

void record(const char *type, const char *uuid, const char *parent, const char *rest);
void prompt(const char *uuid, const char *parent, const char *text);
void reply_line(const char *uuid, const char *parent, const char *api_id, int output,
		const char *block);
void reply(const char *uuid, const char *parent, const char *text);
void call(const char *uuid, const char *parent, const char *api_id, const char *name);
void result(const char *uuid, const char *parent, const char *name, const char *text);
struct reading read_s1(void);
void expect_paths(const char *active, const char *others);

#endif
