/*
 * A session's state as a masked mount shows it. It has a graph of its own, whose nodes have the
 * sizes of the masked messages. Their text is masked as it is loaded, so none is stored.
 */
#ifndef SFS_SESSION_MASKED_H
#define SFS_SESSION_MASKED_H

#include "core/session/state.h"

/* What has been masked of one session, so that growth costs only the new messages. */
struct sfs_masking {
	struct sfs_state *state; /* the last that was made, or NULL */
	struct sfs_map twins;	 /* the masked nodes, by the addresses of the plain ones */
};

/* The caller drops `*out`. `masking` starts zeroed, and is for one thread at a time. */
int sfs_mask_state(struct sfs_state **out, struct sfs_masking *masking, struct sfs_state *plain,
		   struct sfs_mask *base, sfs_measure_fn measure);
void sfs_masking_release(struct sfs_masking *masking); /* leaves it zeroed */

#endif
