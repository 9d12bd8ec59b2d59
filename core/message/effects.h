/* What a session's calls have brought about, as far as listings need to know. */
#ifndef SFS_MESSAGE_EFFECTS_H
#define SFS_MESSAGE_EFFECTS_H

#include "core/base/map.h"
#include "core/base/pack.h"
#include "core/message/message.h"

enum {
	SFS_SHA_MIN = 7,
	SFS_SHA_MAX = 64
};

struct sfs_commit {
	char *sha;	/* as git printed it, which is usually a prefix */
	sfs_id message; /* the one that tells of it */
};

/* Empty when zeroed. Owns its fields. Each list is in order of arrival, and has no repeats. */
struct sfs_effects {
	struct sfs_strings files; /* as the calls name them */
	SFS_ARRAY(struct sfs_commit) commits;
	struct sfs_strings pull_requests;

	/* These are neither copied nor packed. */
	struct sfs_map listed;
	struct sfs_map awaited; /* by a call's id: what it may bring about; each is owned */
};

/* Takes each message in order of arrival; one may come again. core/agents/calls.h supplies it. */
typedef void (*sfs_effects_fn)(struct sfs_effects *effects, const struct sfs_message *message);

void sfs_effects_add_file(struct sfs_effects *effects, struct sfs_str path);
void sfs_effects_add_pull_request(struct sfs_effects *effects, struct sfs_str url);

/* Does nothing unless `sha` is one. */
void sfs_effects_add_commit(struct sfs_effects *effects, struct sfs_str sha, sfs_id message);

void sfs_effects_add_all(struct sfs_effects *effects, const struct sfs_effects *more);
void sfs_effects_copy(struct sfs_effects *out, const struct sfs_effects *effects);
void sfs_effects_pack(struct sfs_buf *out, const struct sfs_effects *effects);
void sfs_effects_unpack(struct sfs_effects *out, struct sfs_unpacker *in);
void sfs_effects_release(struct sfs_effects *effects);

#endif
