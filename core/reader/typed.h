/* Telling the words that a person typed from what a program put around them. */
#ifndef SFS_READER_TYPED_H
#define SFS_READER_TYPED_H

#include "core/reader/conversation.h"

enum sfs_wrapping {
	SFS_WRAPS_ALL,	 /* a text that it opens is the program's, to its end */
	SFS_WRAPS_PART,	 /* it may stand before typed words, or on lines of its own after them */
	SFS_WRAPS_TYPED, /* what it holds was typed, and the wrapper itself is dropped */
};

/*
 * What a program puts around text that it sends as the user's. Lists end with a zeroed one.
 * One that wraps less than all ends at `closes`, or else at the end tag that fits its first tag.
 */
struct sfs_wrapper {
	const char *opens, *closes;
	const char *holds; /* anywhere; or NULL */
	enum sfs_wrapping wraps;
	bool is_correction; /* a released reader did not know it; see corrections.h */
};

/* Whether a wrapper that is no correction opens and closes `text`, less its outer blanks. */
bool sfs_is_wrapped(struct sfs_str text, const struct sfs_wrapper *wrappers);

/* Adds each stretch of `text` to one of the two, as a paragraph. False if it has no wrapper. */
bool sfs_unwrap(struct sfs_buf *typed, struct sfs_buf *injected, struct sfs_str text,
		const struct sfs_wrapper *wrappers);

/*
 * sfs_conversation_append() for any message. One of the user's, plain or injected, that has
 * wrappers becomes their text, as an injected message, and then what was typed. The last of these
 * keeps the id and the attachments.
 */
sfs_id sfs_conversation_append_unwrapped(struct sfs_conversation *conversation,
					 struct sfs_message *message,
					 const struct sfs_wrapper *wrappers);

/* What lies between the first `opens` in `text` and the next `closes`; `data` is NULL if none. */
struct sfs_str sfs_str_between(struct sfs_str text, const char *opens, const char *closes);

/*
 * If the result starts with `opens`, what follows `before` in it, up to any `after`, becomes its
 * `said`. The last two may be NULL.
 */
void sfs_result_find_said(struct sfs_message *result, const char *opens, const char *before,
			  const char *after);

#endif
