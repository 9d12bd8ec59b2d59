/* Saving settings.json and plan.json, which appends what changed as a message of role state. */
#ifndef SFS_CONTEXT_SAVE_H
#define SFS_CONTEXT_SAVE_H

#include "core/session/write.h"

/* `kind` is SFS_SETTINGS or SFS_PLAN. The caller releases `*out`, whatever this returns. */
int sfs_document_read(json_object **out, const struct sfs_graph *graph, const struct sfs_node *tip,
		      enum sfs_kind kind);

/* A save that changes nothing writes nothing. One that breaks a rule is -EINVAL. */
int sfs_document_save(struct sfs_session *session, const char *position, enum sfs_kind kind,
		      struct sfs_str text, struct sfs_prior_write *prior);

#endif
