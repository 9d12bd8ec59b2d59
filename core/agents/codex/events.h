/*
 * Text that only the events have. An event nearly always repeats a response item, before or after
 * it, so its message is held until that is known, and is due only if no item had the text.
 */
#ifndef SFS_AGENTS_CODEX_EVENTS_H
#define SFS_AGENTS_CODEX_EVENTS_H

#include "core/reader/conversation.h"

/* Empty when zeroed. */
struct sfs_codex_events {
	struct sfs_messages due; /* for the caller to append and release */
	sfs_id failed_result;	 /* the same, to mark as an error */

	struct sfs_messages held;
	struct sfs_messages
		late; /* of commands that outlived their calls: the model may yet poll */
	struct sfs_buf last_words[SFS_TOOL]; /* of this turn's items, or its last reply, by role */
	struct sfs_map lines;		     /* hashes of the lines of this turn's results */
	struct sfs_map results; /* hash of a call's id to its result's id, or 0 while awaited */
	struct sfs_map failed;	/* hashes of the ids of awaited calls that have failed */
	size_t awaited;
	uint64_t goal, error; /* hashes of the last of each */
	bool in_review;
};

/* Takes an event_msg that the stream itself has no use for, or no further use. */
void sfs_codex_events_take(struct sfs_codex_events *events, struct sfs_conversation *conversation,
			   const json_object *event, sfs_time time);

/* Takes words that may be an item's too. */
void sfs_codex_events_hold(struct sfs_codex_events *events, enum sfs_role role,
			   struct sfs_str words, sfs_time time);

/* Each tells of a response item. */
void sfs_codex_events_meet_words(struct sfs_codex_events *events, enum sfs_role role,
				 struct sfs_str words);
void sfs_codex_events_meet_call(struct sfs_codex_events *events, const char *id);
void sfs_codex_events_meet_result(struct sfs_codex_events *events, const char *call_id, sfs_id id,
				  struct sfs_str text);

bool sfs_codex_events_say_failed(const struct sfs_codex_events *events, const char *call_id);

/* After a reply, its searches' results are due; after a turn, all that is held. */
void sfs_codex_events_end_reply(struct sfs_codex_events *events);
void sfs_codex_events_end_turn(struct sfs_codex_events *events);

void sfs_codex_events_release(struct sfs_codex_events *events);

#endif
