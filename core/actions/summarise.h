/*
 * Compacting a context and merging a branch, which both add a summary. The session is not locked
 * while the summary is made, so a summariser may read it. Hold no card's lock.
 */
#ifndef SFS_ACTIONS_SUMMARISE_H
#define SFS_ACTIONS_SUMMARISE_H

#include "core/catalog/catalog.h"
#include "core/context/cut.h"

/* Where the summary comes from. With neither `command` nor `file`, sesfs writes it. */
struct sfs_summarizer {
	const char *command; /* for the shell; it reads the messages and prints the summary */
	const char *file;    /* may be a pipe; "-" is the standard input */
	const char *focus;   /* or NULL */
};

/* Comes zeroed. The caller frees `branch` and `merged`, even after a failure. */
struct sfs_summarised {
	size_t messages; /* that the summary stands for; with none, no summary was added */
	char *branch;	 /* the name of the branch that took it, or NULL */
	char *merged;	 /* the name of the branch that a merge summarised */
	uint64_t tokens_before, tokens_after; /* of a compacted context */
};

/* With a NULL `by`, it clears the context: nothing is summarised, and nothing retained. */
int sfs_compact(struct sfs_summarised *out, struct sfs_card *card, const char *position,
		struct sfs_retain retain, const struct sfs_summarizer *by);

/* Appends the summary of a branch to the one that it came from, and makes that one current. */
int sfs_merge(struct sfs_summarised *out, struct sfs_card *card, const char *position,
	      const struct sfs_summarizer *by);

#endif
