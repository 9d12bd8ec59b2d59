/*
 * Private to the ledger. An adopted message gets a new id when another machine's version of it has
 * its own (sfs_item_give_way()), but the later lines of the same change still use the old id. An
 * alias maps the old id to the new for those lines, which `prev` ties together even after a merge.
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

/* Resolves the tips in `writes`, the `set` member of the line that completes a change. */
void sfs_aliases_apply(const struct sfs_aliases *aliases, const struct sfs_frame *line,
		       json_object *writes);

void sfs_aliases_release(struct sfs_aliases *aliases);

#endif
