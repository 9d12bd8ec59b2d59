/* What the files of Claude Code's reader share. */
#ifndef SFS_AGENTS_CLAUDE_CODE_PRIVATE_H
#define SFS_AGENTS_CLAUDE_CODE_PRIVATE_H

#include "core/agents/claude_code/claude_code.h"
#include "core/reader/corrections.h"

/* A turn is a prompt and all that follows it up to the next. */
struct sfs_claude_turns {
	struct sfs_map starts;	 /* message id to the id of the first message of its turn */
	struct sfs_map ends;	 /* that to the last */
	struct sfs_map answered; /* ids of messages that a reply directly follows */
};

/* One reply of the API spans several lines. */
struct sfs_claude_replies {
	struct sfs_map firsts;	    /* hash of the API's id to the message that has its usage */
	uint64_t last;		    /* that hash, while the reply is the tip */
	struct sfs_message growing; /* the reply that lines are joining, until it is stored again */
	sfs_id charged;		    /* the message that has the usage of the reply read last */
	struct sfs_usage usage;	    /* the highest that its later lines have given */
	sfs_id advice;		    /* the result of an advisor in that reply */

	/* A line that has only a server's result lends its id to the text that follows. */
	sfs_id lender;
	struct sfs_buf lent_text;
};

enum sfs_claude_fate {
	SFS_CLAUDE_WAITING,
	SFS_CLAUDE_TAKEN_IN,   /* into the running turn, perhaps with no other record of it */
	SFS_CLAUDE_DEQUEUED,   /* to come back as a prompt */
	SFS_CLAUDE_TAKEN_BACK, /* into the line that is being typed */
	SFS_CLAUDE_DROPPED,    /* from there, for other words */
};

struct sfs_claude_queued {
	struct sfs_message prompt;
	enum sfs_claude_fate fate;
	bool is_shown;
};

struct sfs_claude_reader {
	const char *path;
	const char *part; /* the subagent to read out of this file, or NULL for the main chain */
	bool is_subagent_file; /* whose records are all marked as a sidechain */

	struct sfs_claude_turns turns;
	struct sfs_claude_replies replies;
	SFS_ARRAY(struct sfs_claude_queued) queue;
	SFS_ARRAY(json_object *) early; /* held: records that came before their parents */

	struct sfs_map sidechains; /* hash of a record's uuid to that of its sidechain's root */
	uint64_t last_sidechain;
	struct sfs_map met;   /* hashes of the records read */
	struct sfs_map calls; /* hashes of the ids of the calls read */
	bool is_replaying;    /* no message has come since one that was met before */
	bool has_offered_plan;
	uint32_t summary_retains;
	sfs_id retained_tail; /* of the last compaction; what follows it, follows the summary */
	sfs_id summary;

	int title_rank;
	struct sfs_map leaf_titles; /* hash of a uuid yet to come to its title, which is owned */
	uint64_t last_cwd;
};

/* A place to add to. Once a message is added, the next goes under it. */
struct sfs_claude_place {
	struct sfs_claude_reader *reader;
	struct sfs_conversation *conversation;
	const json_object *record;
	sfs_id parent;
	sfs_id turn; /* 0 to start a new one */
	unsigned added;
	bool came_early;
};

/* turns.c. The first two move the place; the rest release `message`. */
void sfs_claude_join_turn(struct sfs_claude_place *place);
void sfs_claude_pass_side_effects(struct sfs_claude_place *place);
void sfs_claude_add(struct sfs_claude_place *place, struct sfs_message *message);
void sfs_claude_add_unwrapped(struct sfs_claude_place *place, struct sfs_message *message);
void sfs_claude_interpose(struct sfs_claude_place *place, struct sfs_message *message);

/* Goes on at the tip, with a context that starts anew. */
void sfs_claude_clear_context(struct sfs_claude_place *place);

/* prompts.c */
void sfs_claude_read_user(struct sfs_claude_place *place, const json_object *content);
void sfs_claude_read_queued_command(struct sfs_claude_place *place, const json_object *attachment);
void sfs_claude_read_notice(struct sfs_claude_place *place);

/* results.c: finds the typed words in a result, and the rest of one that was cut short. */
void sfs_claude_complete_result(const struct sfs_claude_place *place, struct sfs_message *result);

/* evidence.c */
void sfs_claude_read_evidence(struct sfs_message *result, json_object *details);

/* replies.c */
void sfs_claude_read_reply(struct sfs_claude_place *place, const json_object *api);
void sfs_claude_store_growing(struct sfs_claude_replies *replies,
			      struct sfs_conversation *conversation);
void sfs_claude_settle_reply(struct sfs_claude_replies *replies,
			     struct sfs_conversation *conversation);

/* queue.c */
void sfs_claude_queue_read(struct sfs_claude_reader *reader, const json_object *record);
bool sfs_claude_queue_note_shown(struct sfs_claude_reader *reader, struct sfs_str text);
void sfs_claude_queue_before_reply(struct sfs_claude_place *place);
void sfs_claude_queue_before_prompt(struct sfs_claude_place *place);
void sfs_claude_queue_pause(const struct sfs_claude_reader *reader,
			    struct sfs_conversation *conversation);

/* details.c: what records say of the session as a whole. */
bool sfs_claude_read_side_record(struct sfs_claude_reader *reader,
				 struct sfs_conversation *conversation, const json_object *record);
void sfs_claude_read_details(struct sfs_claude_reader *reader, struct sfs_meta *meta,
			     const json_object *record);

#endif
