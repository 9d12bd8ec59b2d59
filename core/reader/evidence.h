/*
 * What an agent records beside a result about the files of that call. Whole texts are too large for
 * the cache, so they are collected only by a reading that asks for them.
 */
#ifndef SFS_READER_EVIDENCE_H
#define SFS_READER_EVIDENCE_H

#include "core/base/map.h"
#include "core/message/message.h"

/* For readers. The texts lie in `holder`, which the result then holds. */
void sfs_result_add_evidence(struct sfs_message *result, json_object *holder,
			     struct sfs_evidence evidence);

/* For readers: the lines that the call changed, from the hunks of a unified diff. */
void sfs_result_add_diff(struct sfs_message *result, struct sfs_str diff);

/* All of a session's. Empty when zeroed. Its evidence has no `holder`. */
struct sfs_dossier {
	struct sfs_map by_result; /* ids to a struct sfs_evidence_list */
	struct sfs_arena memory;
};

void sfs_dossier_add(struct sfs_dossier *dossier, const struct sfs_message *result);

/* NULL if there is none. */
const struct sfs_evidence_list *sfs_dossier_find(const struct sfs_dossier *dossier, sfs_id result);
void sfs_dossier_release(struct sfs_dossier *dossier);

#endif
