/* The table of agents. A new agent is one folder of its own and one row in format.c. */
#ifndef SFS_AGENTS_AGENT_H
#define SFS_AGENTS_AGENT_H

#include "core/export/export.h"
#include "core/reader/conversation.h"
#include "core/reader/scan.h"

struct sfs_agent {
	const char *name;  /* as in --source NAME=DIR */
	const char *title; /* as people call the agent */

	/*
	 * Adds the agent's usual directories, existing or not, honouring its variables and
	 * settings.
	 */
	void (*discover)(struct sfs_strings *dirs);

	/* Its files and directories in the home directory, with or without sessions in them. */
	const char *in_home[3];

	/* For an agent that keeps a store in each project: its name there. Otherwise NULL. */
	const char *project_store;

	/* Whether `dir` is at the level that scan() takes. */
	bool (*recognise)(const char *dir);

	/*
	 * Reports each session under `scan->root`. It runs on every change to the directories that
	 * it lists, so it opens no transcript.
	 */
	void (*scan)(struct sfs_scan *scan);

	/* Optional. A change to a file with this in its name calls for no scan. */
	const char *noise;

	/*
	 * Reads one session. A damaged record is a gap, not a failure. After a failure, the session
	 * stays as it was last read, and the error goes to errors.log.
	 */
	int (*read)(struct sfs_conversation *conversation, const struct sfs_source *source);

	/* Optional. Puts the `index_entry` of restored files into the agent's index, if it lacks
	 * one. */
	int (*restore_entry)(const struct sfs_source *source);

	/* Optional. Writes a new session; call it through sfs_export_run(). */
	int (*export)(struct sfs_export *export);

	/*
	 * Optional, together. resume() adds what follows `program` in `launch->argv`, and whatever
	 * else the launch needs; call it through sfs_launch_plan().
	 */
	const char *program;
	int (*resume)(struct sfs_launch *launch);

	/* If the agent deletes history: a sentence on when, and which setting prevents it. */
	const char *retention;
};

/* Ends with NULL. */
extern const struct sfs_agent *const sfs_agents[];

const struct sfs_agent *sfs_agent_find(struct sfs_str name);
int sfs_agent_named(const struct sfs_agent **out, struct sfs_str name); /* the error lists them */

/* Adds the agent's usual directories, existing or not, honouring its variables and settings. */
void sfs_agent_dirs(struct sfs_strings *out, const struct sfs_agent *agent);

/* Whether `path` is something that sfs_agent_scan() can look into. */
bool sfs_is_root(const char *path);

/* Finds the sessions of `scan->agent` under `scan->root`. */
void sfs_agent_scan(struct sfs_scan *scan);

/* `dir`, or what the user meant if it is a level too high or too low. The caller frees it. */
char *sfs_agent_locate(const struct sfs_agent *agent, const char *dir);

/*
 * Reads `source` into a new conversation, or reads on into one that can be extended. In the second
 * case, -ESTALE means that the file was rewritten; after any failure, start with a new one.
 */
int sfs_agent_read(struct sfs_conversation *conversation, const struct sfs_source *source);

#endif
