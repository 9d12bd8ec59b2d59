/* The command that starts an agent on one of its sessions. */
#ifndef SFS_EXPORT_LAUNCH_H
#define SFS_EXPORT_LAUNCH_H

#include "core/reader/layout.h"

/* Set the first three fields, which stay the caller's, and zero the rest. */
struct sfs_launch {
	const char *id, *path; /* the agent's own id, and the main file */
	const char *root;

	bool is_usual_root; /* the agent finds `root` without being told */

	/* Each is for exec, in the session's directory, and never for a shell. */
	struct sfs_strings prepare; /* if not empty, a command that must succeed first */
	struct sfs_strings argv;
	struct sfs_strings environment; /* NAME=VALUE, for both */
};

/* How a descriptor declares that command. */
struct sfs_resume {
	const char *arguments[3]; /* in which {id} and {path} stand for the session's */

	/*
	 * Whether to tell the agent of a root other than its usual one, by setting the variable of
	 * its first sfs_usual_dir. If the root does not end in that one's `below`, only one of the
	 * agent's settings could name it, and the refusal says which.
	 */
	bool names_root;
	const char *root_setting;

	/* Started in any directory, the agent finds the session, and works where it was started. */
	bool works_anywhere;
	const char *caveat; /* a warning for the user whenever the agent is started */

	/* For the odd case: changes the launch, or refuses it with -ENOTSUP. */
	int (*amend)(struct sfs_launch *launch);
};

/* Adds what follows the program's name in `argv`, and the rest; for sfs_launch_plan(). */
int sfs_launch_complete(struct sfs_launch *launch, const struct sfs_resume *resume,
			const struct sfs_usual_dir *usual_dir);
void sfs_launch_set(struct sfs_launch *launch, const char *variable, const char *value);
void sfs_launch_release(struct sfs_launch *launch);

#endif
