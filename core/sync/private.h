/* What the parts of sync share. */
#ifndef SFS_SYNC_PRIVATE_H
#define SFS_SYNC_PRIVATE_H

#include "core/git/entries.h"
#include "core/sync/transport.h"

/* tree.c. Lists three levels of a tree: as deep as the layout goes, from the top or a session. */
int sfs_git_entries_list(struct sfs_git_entries *out, struct sfs_repo *repo, const git_oid *tree);

/* Adds the tree that is `base` with `edits` put in. An edit with a zero id removes its path. */
int sfs_git_entries_apply(git_oid *out, struct sfs_repo *repo, const git_oid *base,
			  struct sfs_git_entries *edits);

/* parts.c: files as entries. A long file is a tree of parts. Each `out` starts empty. */
#define SFS_SENT_OBJECT_MAX 99000000 /* bytes; under 100 MB even if compression adds some */

/* Sets the entry's id. Its mode is that of the file, and becomes a tree's if the file is split. */
int sfs_git_entry_write(struct sfs_git_entry *entry, struct sfs_repo *repo, struct sfs_str bytes);

/* Reads a regular file, split or not. -EBADMSG if it is something else, or too long to bear. */
int sfs_git_entry_read(struct sfs_buf *out, struct sfs_repo *repo,
		       const struct sfs_git_entry *entry);

/* The mode of the file if `entry` is a tree of parts, or else the entry's own. */
git_filemode_t sfs_git_entry_joined_mode(struct sfs_repo *repo, const struct sfs_git_entry *entry);
int sfs_parts_join(struct sfs_buf *out, struct sfs_repo *repo, const git_oid *tree);

/* copy.c. Set the first four as needed, and zero the rest. The holder releases `rewritten`. */
struct sfs_copier {
	struct sfs_repo *from, *to;
	bool splits, joins; /* long files into parts, and parts into files */

	struct sfs_map rewritten; /* owns an entry for each copy that differs from its original */
};

/* Copies the commit `tip` and all that it reaches. `out` becomes the id of its copy. */
int sfs_copier_copy(git_oid *out, struct sfs_copier *copier, const git_oid *tip);

/* Spares the work of rewriting `commit`, if `copy` is in the target already. */
void sfs_copier_note(struct sfs_copier *copier, const git_oid *commit, const git_oid *copy);

/* One run. */
struct sfs_sync {
	const struct sfs_config *config;
	const struct sfs_sync_options *options;
	struct sfs_sync_report report;
	struct sfs_transport transport;

	struct sfs_repo *repo; /* the store's mirror, or the remote itself */
	bool is_in_place;      /* `repo` is the remote itself, and `transport` is not used */
	git_oid head;	       /* of the remote, as last seen */
	bool has_parts;	       /* a session there has a split file, or is about to */
	bool only_receives;    /* the remote is one that git cannot read */
};

/* remote.c: the same steps for a remote in place and for one that git reaches. */
int sfs_remote_open(struct sfs_sync *sync);
int sfs_remote_fetch(struct sfs_sync *sync); /* sets `head` */
int sfs_remote_push(struct sfs_sync *sync, const git_oid *commit);

/* Removes from the mirror all that the remote's head does not reach. Close the remote next. */
int sfs_remote_prune_mirror(struct sfs_sync *sync);
void sfs_remote_close(struct sfs_sync *sync);
void sfs_sync_warn(const struct sfs_sync_options *options, const char *format, ...)
	SFS_PRINTF(2, 3);

/* keeping.c */
void sfs_sync_add_traffic(struct sfs_sync_traffic *sum, const struct sfs_sync_traffic *more);

/* session.c */
struct sfs_exchange {
	const char *id;
	git_oid theirs; /* the remote's tree for the session */
	struct sfs_watermark
		watermark; /* in: the last one. Out: the next, once its tree has been pushed */
	bool is_purged;	   /* out: one side has a tombstone, and nothing else was exchanged */
};

int sfs_sync_session(struct sfs_sync *sync, struct sfs_exchange *exchange);
bool sfs_sync_is_tombstone(struct sfs_repo *repo, const git_oid *session_tree);

/* files.c: attachments and kept copies, which are named by their content. */
bool sfs_is_synced_file(const char *path);
int sfs_list_synced_files(struct sfs_strings *out, const char *session_dir);
int sfs_check_synced_file(const char *path, struct sfs_str bytes); /* -EBADMSG if it is damaged */

/* Makes a journal's stamp change also when such a file comes or goes. 0, for no journal, stays. */
uint64_t sfs_stamp_synced_files(uint64_t stamp, const char *session_dir);

/* checkpoints.c. Those of purged sessions leave the remote, whether or not others move. */
int sfs_sync_checkpoints(struct sfs_sync *sync);

#endif
