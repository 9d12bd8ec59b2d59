/* What is known about a session as a whole. */
#ifndef SFS_MESSAGE_META_H
#define SFS_MESSAGE_META_H

#include "core/base/pack.h"
#include "core/message/activity.h"
#include "core/message/effects.h"

/* Where a topic came from. A higher rank replaces a lower, and an equal one does not. */
enum sfs_topic_rank {
	SFS_TOPIC_NONE,
	SFS_TOPIC_FILLER,
	SFS_TOPIC_WORD,
	SFS_TOPIC_COMMAND, /* without arguments */
	SFS_TOPIC_PROMPT,
	SFS_TOPIC_TITLE,
};

/* Empty when zeroed. Owns its fields; absent ones are NULL. Set text with sfs_set_string(). */
struct sfs_meta {
	char *id;
	char *native_id; /* the agent's, where another conversation has that one too */
	char *name;	 /* readers leave it to sfs_meta_default_name() */
	char *title;	 /* only one that somebody gave it; grep would find a prompt here twice */
	char *agent, *source;
	char *cwd, *git_branch, *git_commit, *user;
	char *resume_dir; /* where the agent must be started to find it, if not in `cwd` */
	char *model, *provider;
	char *parent, *root; /* ids of sessions */
	char *forked_from;   /* id of a message in the parent */
	char *fork_reason;
	char *kind;
	char *first_prompt; /* its first line or so */
	char *preview;	    /* what to list in place of a title, if not the first prompt */
	char *topic;	    /* the words of its default name; see name.h */
	struct sfs_strings tags;
	struct sfs_activity activity;
	struct sfs_effects effects;
	sfs_time created, updated;
	struct sfs_usage usage;
	uint64_t kept_stamp; /* of the agent's files when they were last kept */
	uint32_t messages;   /* on the current branch */
	uint8_t topic_rank;
	bool subagent, pinned, hidden;
	bool trashed, purged, journaled, kept;
};

void sfs_meta_copy(struct sfs_meta *out, const struct sfs_meta *meta); /* into an empty one */
void sfs_meta_release(struct sfs_meta *meta);

/* The text fields, `tags`, `created` and the first three flags, as the journal stores them. */
json_object *sfs_meta_to_json(const struct sfs_meta *meta);

/* Sets the field that sfs_meta_to_json() calls `key`, if there is one. */
void sfs_meta_set(struct sfs_meta *meta, const char *key, const json_object *value);

void sfs_meta_pack(struct sfs_buf *out, const struct sfs_meta *meta);
void sfs_meta_unpack(struct sfs_meta *out, struct sfs_unpacker *in);

/* The title, or else what stands in for one; never NULL. */
const char *sfs_meta_label(const struct sfs_meta *meta);

/* An agent's id as sesfs uses it: unchanged, unless unfit for a file name. The caller frees it. */
char *sfs_session_id(const char *native);
bool sfs_is_session_id(const char *name); /* whether sfs_session_id() leaves it unchanged */

#endif
