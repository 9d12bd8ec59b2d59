/* A thread's tokens, from its running counts and from the records of single requests. */
#ifndef SFS_AGENTS_CODEX_USAGE_H
#define SFS_AGENTS_CODEX_USAGE_H

#include "core/message/message.h"

/* Empty when zeroed. */
struct sfs_codex_usage {
	struct sfs_usage unclaimed;
	uint64_t key; /* the usage_key for that */

	uint64_t thread, parent; /* hashes of the ids in the last header */
	sfs_time spawned;	 /* the time of the header that named a parent */
	bool is_subagent;

	uint64_t totals;  /* hash of the last running count */
	uint64_t request; /* hash of the last request's tokens, until its second report comes */
	struct sfs_usage recorded; /* a request that no running count has yet covered */
	uint64_t recorded_key;
};

void sfs_codex_usage_header(struct sfs_codex_usage *usage, const json_object *header);

/* Each takes one payload: a token_count's `info`, and a token_usage_record. */
void sfs_codex_usage_count(struct sfs_codex_usage *usage, const json_object *info, sfs_time time);
void sfs_codex_usage_record(struct sfs_codex_usage *usage, const json_object *record,
			    sfs_time time);

/* Says that no running count will cover the last record, as for a compaction's request. */
void sfs_codex_usage_settle(struct sfs_codex_usage *usage);

/* Moves what is unclaimed to `message`. False if there was nothing. */
bool sfs_codex_usage_claim(struct sfs_codex_usage *usage, struct sfs_message *message);

#endif
