/*
 * Files of JSON records, one a line, as they really arrive: with a byte-order mark, CRLF, blank
 * lines, runs of NUL, two records on a line, UTF-16, or compressed with zstd.
 * A last line that is cut short is still being written, and is left for later.
 */
#ifndef SFS_READER_RECORDS_H
#define SFS_READER_RECORDS_H

#include "core/base/json_sieve.h"
#include "core/reader/conversation.h"

enum {
	SFS_TITLE_MARKS = 2
};

struct sfs_record_reader {
	size_t state_size; /* the state starts zeroed */

	/* Takes one JSON object, which it may keep only with json_object_get(). */
	void (*record)(void *state, struct sfs_conversation *conversation, json_object *record);

	/* Optional. Runs at the end of each round: the reader puts whatever it was holding back. */
	void (*pause)(void *state, struct sfs_conversation *conversation);

	void (*release)(void *state); /* optional */

	/* Optional. Whether a line is plainly of no use, so that it need not be parsed. */
	bool (*skips)(const void *state, struct sfs_str line);

	/*
	 * Optional. Names members of which it has no use, unless it is reading for a dossier or
	 * `wants_whole` says so of the sifted record.
	 */
	const struct sfs_sieve *(*sieve)(const void *state);
	bool (*wants_whole)(const json_object *sifted);

	/* Optional, for a peek: a few bytes, one of which each record with a title has. */
	const char *title_marks[SFS_TITLE_MARKS];
};

/* The state for sfs_records_follow(), made at the first call and owned by the conversation. */
SFS_NONNULL void *sfs_records_state(struct sfs_conversation *conversation,
				    const struct sfs_record_reader *reader);

/* Whether sfs_records_follow() has already run on this conversation. */
bool sfs_records_resumed(const struct sfs_conversation *conversation);

/*
 * Reads what `path` has gained since the last call. This is what lets a conversation be extended:
 * the agent's read() is then called again on it whenever the source changes.
 * -ESTALE means that the file was rewritten or replaced. When peeking, it stops once the
 * session has a name.
 */
int sfs_records_follow(struct sfs_conversation *conversation, const char *path,
		       const struct sfs_record_reader *reader);

/* Reads `path` once, up to the line that ends at `end`, or all of it for UINT64_MAX. */
int sfs_records_read(struct sfs_conversation *conversation, const char *path, uint64_t end,
		     const struct sfs_record_reader *reader, void *state);

void sfs_feed_free(struct sfs_feed *feed);

#endif
