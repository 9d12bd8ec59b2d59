/*
 * Turns the records of one thread, in order, into messages. Nearly everything is recorded twice:
 * this takes the response items, which the model sees, and from the events only what those lack.
 */
#ifndef SFS_AGENTS_CODEX_STREAM_H
#define SFS_AGENTS_CODEX_STREAM_H

#include "core/agents/codex/events.h"
#include "core/agents/codex/usage.h"

/* Empty when zeroed. */
struct sfs_codex_stream {
	struct sfs_conversation *conversation;
	sfs_time time;		/* of the record */
	uint64_t first_ordinal; /* records before it are a parent's */
	char *provider, *model;

	struct sfs_map ids; /* those given out */
	struct sfs_map
		anchors; /* id of an event's message to the nearest above that is an item's */
	struct sfs_map questions; /* hashes of the ids of calls that ask the user */
	SFS_ARRAY(sfs_id) turns;  /* the tip before each prompt */
	struct sfs_message reply; /* open while it has an id: further items may join it */
	bool reply_changed, reply_placed;
	sfs_id last_reply; /* in this turn */
	bool last_reply_counted;

	bool has_worked; /* it has finished a turn that was not copied from a parent */

	struct sfs_codex_usage usage;
	struct sfs_codex_events events;

	/* Text in tags is the program's, unless an event before or after says that it was typed. */
	uint64_t typed, doubtful;
	sfs_id doubtful_id;
};

/* `type` is that of the line; a bare response item is a "response_item". */
void sfs_codex_stream_take(struct sfs_codex_stream *stream, struct sfs_str type,
			   const json_object *payload);

/* Puts the open reply as it stands. */
void sfs_codex_stream_flush(struct sfs_codex_stream *stream);
void sfs_codex_stream_release(struct sfs_codex_stream *stream);

#endif
