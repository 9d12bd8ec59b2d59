/*
 * The descriptor, which holds all that is particular to an agent, and the table of them. A new
 * agent is a file in this folder and a row in agent.c; docs/architecture.md has an example.
 */
#ifndef SFS_AGENTS_AGENT_H
#define SFS_AGENTS_AGENT_H

#include "core/export/export.h"
#include "core/export/launch.h"
#include "core/message/tool.h"
#include "core/reader/typed.h"

/* What tells one kind of the agent's files from any other, wherever the file lies. */
struct sfs_file_mark {
	/* Where the reader expects it, from the agent's directory. % is an id; without one, it is a
	 * download. */
	const char *path;

	/* Members that one record has together: NAME, OUTER/INNER or NAME=VALUE. */
	const char *members[3];
	const char *id_member; /* the one that holds the id, if any does */
	const char *magic;     /* in place of members: the bytes that the file starts with */

	/*
	 * Set this if a plain list of messages could have `members` too: a pattern for every member
	 * that the agent writes. The reader would drop any other, so a file that has one needs
	 * --format.
	 */
	const char *all_members;
	const char *unless[2]; /* members, as above, that only a later agent's like files have */
};

struct sfs_agent {
	const char *name;  /* of its format, as in --source FORMAT=DIR */
	const char *title; /* as people call the agent */

	struct sfs_layout layout;
	const char *in_home[3];	   /* all that it has in the home directory, sessions or not */
	const char *project_store; /* if it has a directory in each project: its name there */
	const char *noise;	   /* a change to a file with this in its name calls for no scan */
	const char *retention; /* if it deletes history: when, and which setting prevents that */
	struct sfs_file_mark marks[4]; /* the first that fits counts */

	/*
	 * Reads one session. A damaged record is a gap, not a failure. After a failure, the session
	 * stays as it was last read, and the error goes to errors.log.
	 */
	int (*read)(struct sfs_conversation *conversation, const struct sfs_source *source);

	/* Each list ends with a zeroed row, or is NULL. */
	const struct sfs_wrapper *wrappers;
	const struct sfs_tool *tools;

	/* Its own compaction counts a call and its result as one message, of the result's size. */
	bool compacts_calls_with_results;

	/* The rest is optional. */

	/* Whether the result of a call that reads a file is that file's whole text, and no more. */
	bool (*reads_whole)(const json_object *arguments, struct sfs_str result);

	/* Puts the `index_entry` of restored files into the agent's index, if it lacks one. */
	int (*restore_entry)(const struct sfs_source *source);

	int (*export)(struct sfs_export *export); /* for sfs_export_run() */
	const char *program;
	struct sfs_resume resume;
};

/* Ends with NULL. */
extern const struct sfs_agent *const sfs_agents[];

const struct sfs_agent *sfs_agent_find(struct sfs_str name);
int sfs_agent_named(const struct sfs_agent **out, struct sfs_str name); /* the error lists them */

/* Whether `path` is something that sfs_agent_scan() can look into: a directory or a zip. */
bool sfs_is_root(const char *path);

/* Finds the sessions of `scan->agent` under `scan->root`. */
void sfs_agent_scan(struct sfs_scan *scan);

/*
 * Reads `source` into a new conversation, or reads on into one that can be extended. In the second
 * case, -ESTALE means that the file was rewritten; after any failure, start with a new one.
 */
int sfs_agent_read(struct sfs_conversation *conversation, const struct sfs_source *source);

/* Writes a new session. -ENOTSUP if the agent has no exporter, -ENODATA if there is no message. */
int sfs_export_run(const struct sfs_agent *agent, struct sfs_export *export);

/* Fills in `launch`. Fails with -ENOTSUP if the agent cannot be started on this session. */
int sfs_launch_plan(const struct sfs_agent *agent, struct sfs_launch *launch);

#endif
