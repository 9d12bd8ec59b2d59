/* An item is what stays in memory of a message: its ids, sizes and where its text is on disk. */
#ifndef SFS_MESSAGE_ITEM_H
#define SFS_MESSAGE_ITEM_H

#include "core/message/message.h"

enum sfs_item_flag {
	SFS_ITEM_ERROR = 1 << 0,
	SFS_ITEM_HAS_TEXT = 1 << 1, /* `content` is not empty */
	SFS_ITEM_HAS_CALLS = 1 << 2,
	SFS_ITEM_IN_JOURNAL = 1 << 3,
	SFS_ITEM_SETS_PLAN = 1 << 4, /* this flag and the next are set by the sfs_measure_fn */
	SFS_ITEM_SETS_SETTINGS = 1 << 5,
	SFS_ITEM_SAVED = 1 << 6,       /* made by saving a file */
	SFS_ITEM_SETS_PROMPT = 1 << 7, /* settings that touch the system prompt or its override */
	SFS_ITEM_IN_PARTED = 1 << 8,   /* its text is in the spool of the parted snapshots */
	SFS_ITEM_HAS_SAID = 1 << 9,
	SFS_ITEM_INTERPOSED = 1 << 10, /* see core/reader/corrections.h */
	SFS_ITEM_MASKED = 1 << 11,     /* it is masked as it is loaded; see core/session/masked.h */
};

/* Sizes that give a file's length, and find an offset in it, without rendering anything. */
struct sfs_extent {
	uint32_t text_bytes, text_lines, json_bytes, tokens;
	uint32_t chat_bytes; /* 0 unless a chat shows it, and otherwise than a transcript does */
};

struct sfs_item {
	sfs_id id, parent, origin;
	sfs_time time;
	uint64_t fingerprint;
	uint64_t offset; /* of its text, in the journal or in the cache */
	uint32_t length;
	struct sfs_extent extent;
	uint32_t attachments;
	uint32_t details; /* a hash of the fields that the fingerprint leaves out */
	uint8_t role, kind;
	uint16_t flags;
};

/* Whether a person typed it, or some of it. */
static inline bool sfs_item_is_typed(const struct sfs_item *item)
{
	return sfs_is_prompt(item->role, item->kind) || (item->flags & SFS_ITEM_HAS_SAID);
}

/* Whether it has words of a person or of the model, which sfs_message_in_chat() gives. */
static inline bool sfs_item_is_chat(const struct sfs_item *item)
{
	return (item->flags & SFS_ITEM_HAS_SAID) ||
	       ((sfs_item_is_typed(item) || (item->role == SFS_ASSISTANT && !item->kind)) &&
		((item->flags & SFS_ITEM_HAS_TEXT) || item->attachments));
}

/* Whether it stands for a message: it is neither state nor a gap. */
static inline bool sfs_item_is_recorded(const struct sfs_item *item)
{
	return item->role != SFS_STATE && item->kind != SFS_GAP;
}

/* Whether two messages agree in every field but their ids. */
static inline bool sfs_items_agree(const struct sfs_item *a, const struct sfs_item *b)
{
	return a->fingerprint == b->fingerprint && a->details == b->details && a->time == b->time;
}

/*
 * Gives `item` a new id, because `holder` has its id with other words or another parent. The new id
 * is the same on every machine, and `origin` ties all versions of a message together.
 */
void sfs_item_give_way(struct sfs_item *item, const struct sfs_item *holder);

/* Fills in `extent`, and flags that depend on meaning. The layers above supply it. */
typedef void (*sfs_measure_fn)(struct sfs_item *item, const struct sfs_message *message);

/* The item for `message`, without `offset` and `length`. `measure` may be NULL. */
struct sfs_item sfs_item_describe(const struct sfs_message *message, sfs_measure_fn measure);

#endif
