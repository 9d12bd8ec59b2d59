/* What the files that mask share. */
#ifndef SFS_SECRETS_PRIVATE_H
#define SFS_SECRETS_PRIVATE_H

#include "core/secrets/find.h"
#include "core/secrets/mask.h"

/* A text that was searched together with what stands around it. The holder frees the matches. */
struct sfs_searched {
	struct sfs_str whole; /* borrowed */
	struct sfs_matches matches;
};

struct sfs_searched sfs_mask_search(struct sfs_str text, const struct sfs_mask *mask);

/* Masks `part`, a copy of what `searched` has from `at` on. */
bool sfs_mask_part(struct sfs_buf *part, size_t at, const struct sfs_searched *searched,
		   const struct sfs_mask *mask, struct sfs_findings *found);

void sfs_note_finding(struct sfs_findings *found, const char *kind, struct sfs_str value);

#endif
