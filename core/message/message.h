/* One message, in the shape that every agent's records and every write are brought to. */
#ifndef SFS_MESSAGE_MESSAGE_H
#define SFS_MESSAGE_MESSAGE_H

#include "core/base/json.h"
#include "core/message/prints.h"

/* 48 bits, written as 12 hex digits. 0 means none. */
typedef uint64_t sfs_id;

enum {
	SFS_ID_DIGITS = 12
};

enum sfs_role {
	SFS_USER,
	SFS_ASSISTANT,
	SFS_SYSTEM,
	SFS_TOOL,
	/*
	 * Not a message but a link in the same chain, so that it follows the branch, and forks and
	 * rewinds with it. It has no number and no view shows it. Its content is a JSON object.
	 */
	SFS_STATE,
};

enum sfs_kind {
	SFS_PLAIN,
	SFS_INJECTED,
	SFS_COMPACTION,
	SFS_BRANCH_SUMMARY,
	SFS_UNSENT, /* typed, but taken back or left in a queue; no model saw it */
	SFS_GAP,
	SFS_SETTINGS, /* state: the top-level keys of settings.json that change; null removes one */
	SFS_PLAN,     /* state: the whole of plan.json */
};

/* `input` leaves out the cached tokens; `output` takes in the reasoning ones. */
struct sfs_usage {
	uint64_t input, output, cache_read, cache_write, reasoning;
	uint64_t cache_write_1h; /* those of `cache_write` that last an hour, and cost more */
	double cost;		 /* in US dollars, where the agent states it */
};

struct sfs_call {
	char *id, *name; /* never NULL */
	char *arguments; /* one line of JSON: an object, or a string if they were no JSON */
};

struct sfs_attachment {
	char *media_type;
	struct sfs_word digest; /* sfs_digest() of the bytes */
	uint64_t size;
	struct sfs_buf data; /* empty until loaded, unless the message is new */
	uint64_t offset;     /* of the bytes in the cache, for an agent's message */
};

/* What a result records of one file; see core/reader/evidence.h. A text not recorded is NULL. */
struct sfs_evidence {
	struct sfs_str path;	      /* empty for the only file of the call */
	struct sfs_str before, after; /* the whole file. What a call has read is `before` */
	bool is_new, existed;	      /* before the call; neither, if that is not recorded */
	json_object *holder;	      /* held; the texts lie in it */
};

SFS_NAMED_ARRAY(sfs_evidence_list, struct sfs_evidence);

/* A zeroed message is an empty one from the user. It owns its fields; absent ones are NULL. */
struct sfs_message {
	sfs_id id, parent, origin;
	sfs_time time;
	enum sfs_role role;
	enum sfs_kind kind;
	struct sfs_buf content, reasoning; /* UTF-8, and may hold NUL */
	struct sfs_buf said;		   /* of a result: the words in it that a person typed */
	SFS_ARRAY(struct sfs_call) calls;
	SFS_ARRAY(struct sfs_attachment) attachments;
	char *model, *tool_call_id, *tool_name;
	bool is_error;
	struct sfs_usage usage;
	uint64_t usage_key; /* the same wherever a fork has copied this usage; 0 if not known */
	uint32_t retains;   /* of a compaction: how many messages just before it stay in context */
	uint32_t unseen;    /* of a result: the bytes at its end that were too many for the model */
	char *extra;	    /* fields that sesfs has no meaning for, as a JSON object's text */

	/* Of a result, if the agent records the lines that its call changed. No journal has them.
	 */
	struct sfs_prints prints;

	/* Only on its way from a reader into a conversation. */
	uint64_t former; /* see core/reader/corrections.h */
	struct sfs_evidence_list evidence;
	char *unknown_block; /* the type of a block that is shown as bare JSON */
};

SFS_NAMED_ARRAY(sfs_messages, struct sfs_message);

static inline sfs_id sfs_id_from_hash(uint64_t hash)
{
	const sfs_id id = hash >> 16;

	return id ? id : 1;
}

static inline struct sfs_word sfs_id_text(sfs_id id)
{
	return sfs_hex(id, SFS_ID_DIGITS);
}

/* For counts in which `input` takes in the cached tokens. */
static inline struct sfs_usage sfs_usage_less_cached(struct sfs_usage counts)
{
	counts.input -= SFS_MIN(counts.input, counts.cache_read + counts.cache_write);
	return counts;
}

/* Whether a message with these is all a person's own. */
static inline bool sfs_is_prompt(enum sfs_role role, enum sfs_kind kind)
{
	return role == SFS_USER && (kind == SFS_PLAIN || kind == SFS_UNSENT);
}

sfs_id sfs_id_parse(struct sfs_str text); /* 0 if it is none */

const char *sfs_role_name(enum sfs_role role);
const char *sfs_kind_name(enum sfs_kind kind);		      /* NULL for SFS_PLAIN */
bool sfs_role_parse(struct sfs_str name, enum sfs_role *out); /* in any letter case */
bool sfs_kind_parse(struct sfs_str name, enum sfs_kind *out);

/* Adds one more block to `content` or `reasoning`, after a blank line if it is not the first. */
void sfs_add_paragraph(struct sfs_buf *field, struct sfs_str text);

/* `arguments` is any JSON value. A string that holds a JSON object stands for that object. */
void sfs_message_add_call(struct sfs_message *message, const char *id, const char *name,
			  const json_object *arguments);

void sfs_message_attach(struct sfs_message *message, const char *media_type, struct sfs_str data);

/* Takes base64 or a data: URL, whose own media type wins. False if it is neither. */
bool sfs_message_attach_encoded(struct sfs_message *message, const char *media_type,
				struct sfs_str text);
bool sfs_is_image(const struct sfs_attachment *attachment);
void sfs_message_drop_last_call(struct sfs_message *message);
void sfs_message_drop_attachment(struct sfs_message *message, size_t index);

/* Sets one of the `extra` fields, and takes `value` over. */
void sfs_message_set_extra(struct sfs_message *message, const char *key, json_object *value);

bool sfs_message_is_empty(const struct sfs_message *message);

/* Its `content` as the model saw it. */
static inline struct sfs_str sfs_message_seen(const struct sfs_message *message)
{
	return sfs_str_head(sfs_buf_str(&message->content), message->content.len - message->unseen);
}

/* What a person typed of it, which may be nothing. */
struct sfs_str sfs_message_typed(const struct sfs_message *message);

/*
 * The message as a chat shows it: a reply without reasoning and calls, and a result as the prompt
 * that its `said` amounts to. It borrows from `message`, so it is not to be released.
 */
struct sfs_message sfs_message_in_chat(const struct sfs_message *message);

/* A hash of what the message says: not its ids, time, model, usage or unseen bytes. Ids on disk
 * depend on it. */
uint64_t sfs_message_fingerprint(const struct sfs_message *message);

void sfs_message_release(struct sfs_message *message); /* leaves it zeroed */

/* Adds a zeroed message, which stays where it is until the next is added. */
SFS_NONNULL struct sfs_message *sfs_messages_add(struct sfs_messages *list);
void sfs_messages_release(struct sfs_messages *list);

bool sfs_usage_is_empty(const struct sfs_usage *usage);
void sfs_usage_add(struct sfs_usage *total, const struct sfs_usage *usage);
void sfs_usage_subtract(struct sfs_usage *total, const struct sfs_usage *usage);

#endif
