/* The calls on a position's path that changed or read a file, its subagents' among them. */
#ifndef SFS_CHANGES_DEEDS_H
#define SFS_CHANGES_DEEDS_H

#include "core/catalog/catalog.h"
#include "core/message/edit.h"

/* A deed is a call that went well, or that has no result on the path. */
struct sfs_deed {
	struct sfs_edits edits;
	char *read;		  /* the path, if it only read */
	struct sfs_buf read_text; /* the whole file, if the result is known to be that */
	const struct sfs_evidence_list *evidence; /* or NULL */
	const char *cwd;			  /* or NULL */
	sfs_id result;				  /* 0 if there is none */
	sfs_time time;
	size_t order;
};

/* In order of time. Empty when zeroed; owns all that its deeds point to. */
struct sfs_deeds {
	struct sfs_deed *items;
	size_t count, capacity;
	SFS_ARRAY(struct sfs_dossier) dossiers;
	struct sfs_strings cwds;
};

/* This reads the agent's files again, or their kept copies, for the evidence. Lock no card. */
int sfs_deeds_find(struct sfs_deeds *out, struct sfs_card *card, const struct sfs_state *state,
		   struct sfs_position at);
void sfs_deeds_release(struct sfs_deeds *deeds);

/* Changes whenever the deeds of any position in the session may have. */
uint64_t sfs_deeds_stamp(struct sfs_card *card);

#endif
