/*
 * One of an agent's sessions, as its reader builds it: a tree of messages, and which path is the
 * active one. Every other path that holds a message becomes a branch by itself.
 * Use a conversation from one thread at a time.
 */
#ifndef SFS_READER_CONVERSATION_H
#define SFS_READER_CONVERSATION_H

#include "core/base/map.h"
#include "core/message/meta.h"
#include "core/message/problem.h"
#include "core/message/unknown.h"
#include "core/reader/evidence.h"
#include "core/reader/files.h"
#include "core/reader/spool.h"

/* A session this fresh is likely to grow, so the state of its reader stays in memory. */
#define SFS_STILL_WARM (600 * SFS_SECOND)

/* A name that the agent gave to a message or to a path. */
struct sfs_label {
	char *name;
	sfs_id id;
	bool is_branch; /* else a bookmark */
};

/* How a journal may hold a message that has been corrected; see corrections.h. */
struct sfs_former {
	sfs_id id;
	uint64_t fingerprint;
};

struct sfs_conversation {
	/* Readers set these. */
	struct sfs_meta meta; /* times, usage, model and first prompt follow from the messages */
	sfs_id tip;	      /* the end of the active path */
	struct sfs_strings parts; /* sessions inside this one's file: each is a source's `part` */
	struct sfs_strings borrowed; /* other sessions' files that hold the start of this one */

	const struct sfs_files *files; /* where its files are, while it is being read */

	/* Only the session's id, place and first prompt are wanted, so a reader may stop early. */
	bool peek;
	bool partial;	    /* it did */
	bool expects_title; /* one that would name the session may yet come, so a peek goes on */

	SFS_ARRAY(struct sfs_item) items; /* parents come first */
	SFS_ARRAY(struct sfs_label) labels;
	sfs_id shown_tip; /* `tip`, or a gap after it */
	SFS_ARRAY(struct sfs_former) formers;
	size_t first_corrected; /* 1 + the index of the first item that a correction bears on, or 0
				 */
	struct sfs_problems problems;
	struct sfs_unknown_types unknown;
	struct sfs_spool spool;
	sfs_measure_fn measure;
	sfs_effects_fn note_effects; /* or NULL */
	struct sfs_dossier *dossier; /* the caller's, if it wants the evidence */

	struct sfs_building *building;
	struct sfs_feed *feed; /* see records.h; only with one can it be extended */
};

/* Takes over the caller's hold on `spool`, an empty file; NULL keeps the text in memory. */
struct sfs_conversation *sfs_conversation_new(struct sfs_shared_fd *spool, sfs_measure_fn measure);
void sfs_conversation_free(struct sfs_conversation *conversation);

/* Forgets what has been read, for a reader that has to start again. */
void sfs_conversation_restart(struct sfs_conversation *conversation);

/* Whether this is a peek that has found what names the session. Sets `partial` to that. */
bool sfs_conversation_ends_peek(struct sfs_conversation *conversation);

/* The id for a message of `kind` that is split off the message `id`; 0 if that is 0. */
sfs_id sfs_split_id(sfs_id id, enum sfs_kind kind);

/* A message's id from the agent's own. `index` tells apart the messages made from one record. */
sfs_id sfs_native_id(struct sfs_str native, unsigned index);

/* For a format whose forks renew every id but keep the times. 0 if there is no usage or time. */
uint64_t sfs_usage_key_at(sfs_time time, const struct sfs_usage *usage);

/*
 * Adds `message` under `message->parent`, releases it, and returns its id.
 * An id of 0 is derived from the parent and the content, so the same message put twice is one.
 * An id that is taken is derived anew likewise, so a repeated id loses nothing and makes no cycle.
 * The first prompt of a subagent is another agent's, and so becomes injected text.
 * A result without a `tool_name` gets that of its call. Bytes that are not UTF-8 become U+FFFD.
 */
sfs_id sfs_conversation_put(struct sfs_conversation *conversation, struct sfs_message *message);

/* The same under the tip, which moves to it. */
sfs_id sfs_conversation_append(struct sfs_conversation *conversation, struct sfs_message *message);

/*
 * For a reader that pauses with something in hand whose place is not known yet. What it puts from
 * here on, off the active path, is taken back by sfs_conversation_withdraw() before the next round.
 */
void sfs_conversation_begin_provisional(struct sfs_conversation *conversation);
void sfs_conversation_withdraw(struct sfs_conversation *conversation);

/* What a session runs with. NULL leaves a setting as it is. */
struct sfs_model_choice {
	const char *provider, *model, *thinking_level;
};

/* Appends SFS_SETTINGS with those that differ from what is in force at the tip, if any do. */
void sfs_conversation_choose_model(struct sfs_conversation *conversation,
				   struct sfs_model_choice choice, sfs_time time);

/* Replaces the message that has this one's id, keeping its place, and releases `message`. */
void sfs_conversation_revise(struct sfs_conversation *conversation, struct sfs_message *message);

/* Valid until the next message is put. NULL if there is none. */
const struct sfs_item *sfs_conversation_find(const struct sfs_conversation *conversation,
					     sfs_id id);

/* Reads a message back into the empty `out`, as for revising it. */
bool sfs_conversation_get(struct sfs_message *out, struct sfs_conversation *conversation,
			  sfs_id id);

/* How many messages lie from `first` to `last`, both included; 0 unless they are on one path. */
uint32_t sfs_conversation_span(const struct sfs_conversation *conversation, sfs_id first,
			       sfs_id last);

/* The same from just after `before`, or from the start if that is 0, to the tip. */
uint32_t sfs_conversation_count_after(const struct sfs_conversation *conversation, sfs_id before);

/*
 * For formats with parent links. A record, shown or not, is linked to the last message at or above
 * it. Following a parent that is unknown gives the record linked last, and a gap; following an
 * empty one gives the root. `out` may be NULL.
 */
void sfs_conversation_link(struct sfs_conversation *conversation, struct sfs_str native, sfs_id id);
bool sfs_conversation_linked(const struct sfs_conversation *conversation, struct sfs_str native,
			     sfs_id *out);
sfs_id sfs_conversation_follow(struct sfs_conversation *conversation, struct sfs_str native);

/* Names a bookmark or a branch. A message has one bookmark; an empty name removes it. */
void sfs_conversation_bookmark(struct sfs_conversation *conversation, const char *name, sfs_id id);
void sfs_conversation_name_branch(struct sfs_conversation *conversation, const char *name,
				  sfs_id id);

/* Says which record is being read, for the next two. `path` is copied; `line` may be 0. */
void sfs_conversation_at(struct sfs_conversation *conversation, const char *path, uint64_t line);

/* Notes a problem for errors.log. The second also puts a gap before the next message. */
void sfs_conversation_warn(struct sfs_conversation *conversation, const char *cause);
void sfs_conversation_damage(struct sfs_conversation *conversation, const char *cause);

/*
 * For every record or block that a reader does not show. It is counted if it holds text, unless its
 * `type` is one of those `left_out` on purpose: a list that ends with NULL, or is NULL.
 */
void sfs_conversation_pass_over(struct sfs_conversation *conversation, struct sfs_str type,
				const json_object *value, const char *const *left_out);

/* Whether `text` is UTF-8. If it is not, that is noted as a problem. */
bool sfs_conversation_check_text(struct sfs_conversation *conversation, struct sfs_str text);

/* sfs_json_parse_file() and sfs_files_load() with that check. Loading says where the reading is. */
int sfs_conversation_parse(json_object **out, struct sfs_conversation *conversation,
			   struct sfs_str bytes);
int sfs_conversation_load(json_object **out, struct sfs_conversation *conversation,
			  const char *path);

/* Ends one round of reading; sfs_agent_read() calls it. */
int sfs_conversation_settle(struct sfs_conversation *conversation);

/* Frees what only further reading would need. It can then be neither searched nor extended. */
void sfs_conversation_freeze(struct sfs_conversation *conversation);

#endif
