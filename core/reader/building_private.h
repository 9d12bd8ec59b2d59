/* Private to core/reader: what a conversation needs only while it is being read. */
#ifndef SFS_READER_BUILDING_PRIVATE_H
#define SFS_READER_BUILDING_PRIVATE_H

#include "core/reader/conversation.h"

struct sfs_building {
	struct sfs_map positions;  /* id to index in `items` */
	struct sfs_map links;	   /* hash of a record's own id to a message's id */
	struct sfs_map call_names; /* hash of a call's id to one of `tool_names` */
	struct sfs_map tool_names; /* hash of a name to its one copy */
	struct sfs_map choices;	   /* id to the hashes of the model settings in force there */
	struct sfs_map labelled;   /* ids that have had a bookmark, and hashes of branches' names */
	struct sfs_map interposed; /* id to that of the nearest message above that is not */
	struct sfs_arena strings;
	size_t provisional; /* 1 + the index of the first provisional item, or 0 */
	sfs_id last_linked;
	bool gap_due, has_task;
	char *path;
	uint64_t line;
};

/* Mends a message's text and names its tool, as must be done before its fingerprint is taken. */
void sfs_building_prepare(struct sfs_conversation *conversation, struct sfs_message *message);

/* Notes that a correction bears on the item at `index`, and so perhaps on any later one. */
void sfs_building_note_correction(struct sfs_conversation *conversation, size_t index);

#endif
