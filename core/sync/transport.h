/*
 * The *transport* reaches a remote through the user's own git, with the user's settings, ssh and
 * credential helpers. git moves objects between the remote and the store's mirror; libgit2 reads
 * and writes the mirror.
 */
#ifndef SFS_SYNC_TRANSPORT_H
#define SFS_SYNC_TRANSPORT_H

#include "core/git/repo.h"
#include "core/sync/sync.h"

/* Set the first three, which stay the caller's, and zero the rest. */
struct sfs_transport {
	const struct sfs_config *config;
	const struct sfs_sync_options *options;
	struct sfs_repo *mirror;

	bool key_was_refused; /* that of the setting sync.ssh_key, which is then left out */
};

/* Adds a line "ID<tab>NAME" for each of the remote's refs that `pattern` matches. */
int sfs_transport_list(struct sfs_buf *out, struct sfs_transport *transport, const char *pattern);

/* `refspecs` has one on each line. */
int sfs_transport_fetch(struct sfs_transport *transport, struct sfs_str refspecs);

/* A `lease`, REF:ID, forces REF if it is still at ID, or still absent if ID is empty. */
int sfs_transport_push(struct sfs_transport *transport, const struct sfs_strings *refspecs,
		       const char *lease);

/* command.c: how git is called. Empty when zeroed. */
struct sfs_git_command {
	struct sfs_strings argv;
	struct sfs_strings environment; /* changes, as sfs_process takes them */
	char *address;			/* the remote's, without a password */
	bool offers_key;		/* that of sync.ssh_key, and none of ssh's own choice */
};

/* Fills in all that comes before git's subcommand. The caller always frees the fields. */
int sfs_git_command_start(struct sfs_git_command *out, const struct sfs_transport *transport);

#endif
