/*
 * Vlinder: a git repository, read from its branches and never from its work tree. A source's `part`
 * is the session's path in a commit: a JSON file in the first layout, a folder in the last.
 */
#ifndef SFS_AGENTS_VLINDER_VLINDER_H
#define SFS_AGENTS_VLINDER_VLINDER_H

#include "core/agents/agent.h"
#include "core/base/git.h"

extern const struct sfs_agent sfs_vlinder;

/* One git branch's copy of one session. Owns nothing. */
struct sfs_vlinder_copy {
	struct sfs_conversation *conversation;
	git_repository *repository;
	const git_commit *commit;
	const git_oid *object; /* the file or the folder */
};

/* Each puts the copy's messages, and leaves the conversation's tip at its end. */
int sfs_vlinder_read_file(const struct sfs_vlinder_copy *copy);
int sfs_vlinder_read_folder(const struct sfs_vlinder_copy *copy);

/* Names a branch, unless the name is in use. */
void sfs_vlinder_name_branch(struct sfs_conversation *conversation, const char *name, sfs_id tip);

/* Sets an extra field, unless `text` is empty. */
void sfs_vlinder_set_extra(struct sfs_message *message, const char *key, struct sfs_str text);

static inline struct sfs_str sfs_vlinder_bytes(const git_blob *blob)
{
	return (struct sfs_str){ git_blob_rawcontent(blob), (size_t)git_blob_rawsize(blob) };
}

#endif
