/* Reading records that name their parents, but come in any order. */
#ifndef SFS_READER_LINKED_H
#define SFS_READER_LINKED_H

#include "core/reader/conversation.h"

/* All is borrowed. */
struct sfs_linked_record {
	const json_object *value;
	struct sfs_str id, parent; /* the agent's own; a root's parent is empty */
	sfs_time time;
	bool follows_previous; /* in the list, in place of `parent` */
};

SFS_NAMED_ARRAY(sfs_linked_records, struct sfs_linked_record);

/* Appends whatever messages the record stands for, which may be none. */
typedef void (*sfs_linked_fn)(void *context, const struct sfs_linked_record *record);

/*
 * Calls `read` once for each record, with the tip at the record's parent, and older siblings first.
 * One whose parent is missing comes after a gap. The tip ends at the record called `active`, or if
 * there is none, at the newest leaf.
 */
void sfs_read_linked(struct sfs_conversation *conversation,
		     const struct sfs_linked_records *records, struct sfs_str active,
		     sfs_linked_fn read, void *context);

#endif
