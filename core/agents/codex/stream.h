/*
 * Turns the records of one thread, in order, into messages. Nearly everything is recorded twice:
 * this takes the response items, which the model sees, and from the events only what those lack.
 */
#ifndef SFS_AGENTS_CODEX_STREAM_H
#define SFS_AGENTS_CODEX_STREAM_H

#include "core/reader/conversation.h"

/* Empty when zeroed. */
struct sfs_codex_stream {
	struct sfs_conversation *conversation;
	sfs_time time;		/* of the record */
	uint64_t first_ordinal; /* records before it are a parent's */
	uint64_t thread;	/* hash of the id in the last header */
	char *provider, *model;

	struct sfs_map ids;	  /* those given out */
	SFS_ARRAY(sfs_id) turns;  /* the tip before each prompt */
	struct sfs_message reply; /* open while it has an id: further items may join it */
	bool reply_changed;
	sfs_id last_reply; /* in this turn */
	bool last_reply_counted;

	uint64_t totals; /* hash of the last running count of tokens */
	struct sfs_usage unclaimed;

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
