/*
 * Private to the ledger. When an adopted message gives way to another machine's version of it, the
 * rest of the change that adopted it still calls it by the old id. A change's lines are tied by
 * `prev`, wherever a merge has put them.
 */
#ifndef SFS_JOURNAL_ALIASES_H
#define SFS_JOURNAL_ALIASES_H

#include "core/base/map.h"
#include "core/journal/entry.h"
#include "core/message/message.h"

/* Empty when zeroed. */
struct sfs_aliases {
	struct sfs_map changes; /* a line's sum to that of its change's first line with an alias */
	struct sfs_map ids;	/* the hash of that sum and a written id, to the id that it means */
};

void sfs_aliases_add(struct sfs_aliases *aliases, const struct sfs_frame *line, sfs_id written,
		     sfs_id meant);
sfs_id sfs_aliases_resolve(const struct sfs_aliases *aliases, const struct sfs_frame *line,
			   sfs_id written);

/* Call it for each line that does not complete a change. */
void sfs_aliases_pass_on(struct sfs_aliases *aliases, const struct sfs_frame *line);

/* Resolves the tips in `writes`, the `set` of the line that does. */
void sfs_aliases_apply(const struct sfs_aliases *aliases, const struct sfs_frame *line,
		       json_object *writes);

void sfs_aliases_release(struct sfs_aliases *aliases);

#endif
