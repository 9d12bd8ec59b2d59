/* What the two halves of Gemini CLI's reader share: its own list of messages. */
#ifndef SFS_AGENTS_GEMINI_CLI_PRIVATE_H
#define SFS_AGENTS_GEMINI_CLI_PRIVATE_H

#include "core/reader/conversation.h"

struct sfs_gemini_entry {
	uint64_t key;	    /* hash of its own id */
	uint64_t signature; /* hash of its words, which finds it again under a new id */
	sfs_id before, id;  /* the tip before it, and its message if it made one */
	bool is_notice;	    /* never sent to the model, so never in a rewritten list */
	bool is_unwrapped;
};

struct sfs_gemini_reader {
	SFS_ARRAY(struct sfs_gemini_entry) list;
	struct sfs_map places;	/* an entry's key to its index, which may be stale */
	struct sfs_map results; /* the calls of the last reply that have their result */
	uint64_t project;	/* hash of `projectHash` */
	char *folder;		/* the project's, in tmp/ */
	const char *reply_type;

	/* A rewritten list's new messages come before the `$patch` that says what they are. */
	SFS_ARRAY(json_object *) held;
	bool has_guessed; /* the file ended among them, and they were read as new */
};

/* read.c. `retains` is negative unless the message is a summary. */
void sfs_gemini_read_message(struct sfs_gemini_reader *reader,
			     struct sfs_conversation *conversation, const json_object *record,
			     int64_t retains);

/* list.c */
struct sfs_gemini_entry sfs_gemini_describe(const json_object *record,
					    const struct sfs_message *own);
struct sfs_gemini_entry *sfs_gemini_find(const struct sfs_gemini_reader *reader, uint64_t key);
void sfs_gemini_push(struct sfs_gemini_reader *reader, struct sfs_gemini_entry entry);

/* Takes the entry at `index`, and all after it, off the list. */
void sfs_gemini_rewind(struct sfs_gemini_reader *reader, struct sfs_conversation *conversation,
		       size_t index);

/* Holds the record, whose message is `own`, if it may be part of a rewritten list. */
bool sfs_gemini_hold(struct sfs_gemini_reader *reader, json_object *record,
		     const struct sfs_message *own);
void sfs_gemini_read_held(struct sfs_gemini_reader *reader, struct sfs_conversation *conversation);
void sfs_gemini_drop_held(struct sfs_gemini_reader *reader);

/* The two records that rewrite the list: `$set.messages`, and `$patch`. */
void sfs_gemini_replace_list(struct sfs_gemini_reader *reader,
			     struct sfs_conversation *conversation, const json_object *list);
void sfs_gemini_patch_list(struct sfs_gemini_reader *reader, struct sfs_conversation *conversation,
			   const json_object *patch);

#endif
