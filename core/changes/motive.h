/* Why an edit was made: what the person had asked for, and what the agent thought. */
#ifndef SFS_CHANGES_MOTIVE_H
#define SFS_CHANGES_MOTIVE_H

#include "core/catalog/catalog.h"

/* Owns its fields. */
struct sfs_motive {
	const struct sfs_node *reply; /* the one with the call */
	const struct sfs_node *end;   /* its last result, from where the session can go on */
	struct sfs_buf prompt;	      /* the last words of the person that say something */
	struct sfs_buf reasoning;     /* the agent's last thoughts and words since a prompt */
	char *root_id;		      /* of a subagent: the session that started it */
};

/* `result` is on the path to `tip`, in the session of `row`. Lock no card; release `out` anyway. */
int sfs_motive_find(struct sfs_motive *out, const struct sfs_row *row,
		    const struct sfs_state *state, const struct sfs_node *tip,
		    const struct sfs_node *result);
void sfs_motive_release(struct sfs_motive *motive);

#endif
