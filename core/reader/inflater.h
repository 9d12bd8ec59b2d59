/*
 * Reading a deflated stream from the middle. A *waypoint* has all that inflating needs to go on
 * from one place: the place, and the 32 KiB of text before it. That text is masked with a hash of
 * the stream's own bytes, so a saved waypoint shows nothing of a session that has been purged.
 */
#ifndef SFS_READER_INFLATER_H
#define SFS_READER_INFLATER_H

#include "core/reader/files.h"

/* Zeroed, it starts at the start and makes no waypoints. */
struct sfs_route {
	struct sfs_str from; /* a waypoint */

	/* Is given one about every 256 KiB, with its offset in the text. */
	void (*pass)(void *context, uint64_t offset, struct sfs_str waypoint);
	void *context;
};

/* A zip's member. `fd` must stay open. */
struct sfs_deflated {
	int fd;
	uint64_t start;
	uint32_t crc;
	bool has_crc_after; /* the stream, in place of `crc` */
};

/* Sets all of `out` but `st`. It reads only forward, and damage is -EBADMSG. */
int sfs_inflater_open(struct sfs_input *out, const struct sfs_deflated *deflated,
		      const struct sfs_route *route);

#endif
