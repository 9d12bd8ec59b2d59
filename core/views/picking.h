/* Private to core/views: the messages that a slice's SPEC picks, and how it wants them shown. */
#ifndef SFS_VIEWS_PICKING_H
#define SFS_VIEWS_PICKING_H

#include "core/session/state.h"

/* A stretch of the path until a filter has been applied, so that its cost is not the path's. */
struct sfs_picking {
	const struct sfs_state *state;
	const struct sfs_node *tip;
	struct sfs_nodes list;
	bool is_listed;
	size_t start, end;		/* indexes into `list`, or else into the path */
	const struct sfs_node *summary; /* goes in front */
	struct sfs_message tasks;	/* follows the summary */
	bool words_only, is_redacted, is_brief;
	uint32_t last_outcome; /* of a brief: no result with a higher number may be told of */
	int err;
};

/* Release `out` whatever this returns. */
int sfs_pick(struct sfs_picking *out, const struct sfs_state *state, const struct sfs_node *tip,
	     struct sfs_str spec);
void sfs_picking_release(struct sfs_picking *picking);

/* `index` is from `start` up to `end`. */
const struct sfs_node *sfs_picked(const struct sfs_picking *picking, size_t index);

#endif
