/* Finding messages by their words. Everything here is safe from any thread, and any process. */
#ifndef SFS_SEARCH_SEARCH_H
#define SFS_SEARCH_SEARCH_H

#include "core/search/query.h"
#include "core/search/shown.h"

struct sfs_hit {
	struct sfs_card *card;
	uint64_t message; /* see shown.h */
	bool is_in_chat;  /* the match is in what a chat shows of it */
	bool shows_turn;  /* its path is to show the messages around it too */
};

/* The holder frees `items`. */
struct sfs_hits {
	struct sfs_hit *items;
	size_t count, capacity;
	size_t unsearched; /* sessions not indexed yet, or unreadable: the result is then partial */
	bool has_more;	   /* than the limit */
};

#define SFS_PATIENT INT64_MAX

/* What this process knows of a catalog's search index. The caller frees it. */
struct sfs_index *sfs_index_new(struct sfs_catalog *catalog);

/* How to bring the index up to date. */
struct sfs_indexing {
	int64_t patience;	  /* milliseconds after which to give up, or SFS_PATIENT */
	sfs_progress_fn progress; /* may be NULL */
	void *context;
};

/* Indexes what is new, and gives the best `limit` hits, best first. */
int sfs_search(struct sfs_hits *out, struct sfs_index *index, const struct sfs_query *query,
	       size_t limit, const struct sfs_indexing *indexing);

/* Where a hit is now. */
struct sfs_found {
	struct sfs_row row;
	struct sfs_state *state;
	const struct sfs_ref *ref;
	const struct sfs_node *node;
	char *path; /* of the file that shows the message, from its session's directory */
};

/*
 * -ENOENT if it has gone since. Either way, the caller releases `out`. An `index`, if not NULL,
 * speeds up many hits that come session by session.
 */
int sfs_hit_find(struct sfs_found *out, const struct sfs_hit *hit, struct sfs_shown_index *index);
void sfs_found_release(struct sfs_found *found);

/* Adds what is searched of a message. */
int sfs_search_add_text(struct sfs_buf *out, const struct sfs_state *state,
			const struct sfs_node *node, bool chat_only);

/* Adds one line of `text` around the best match, with `on` and `off` around each match in it. */
void sfs_search_add_snippet(struct sfs_buf *out, struct sfs_str text, const struct sfs_query *query,
			    size_t columns, const char *on, const char *off);

/* The same around the byte `at`. */
void sfs_search_add_snippet_at(struct sfs_buf *out, struct sfs_str text, size_t at,
			       const struct sfs_query *query, size_t columns, const char *on,
			       const char *off);

/* In sessions. Those in the trash are not counted. */
struct sfs_index_progress {
	size_t indexed, total;
};

/* Never waits: while the index is being written, it gives what it last knew. */
struct sfs_index_progress sfs_index_progress(struct sfs_index *index);

int sfs_index_update(struct sfs_index_progress *out, struct sfs_index *index,
		     const struct sfs_indexing *indexing);

/* Removes the index whole, since a purged session's words would stay in its pages. */
int sfs_index_purge(const struct sfs_config *config);

/* Subscribes a worker that sweeps the cache and updates the index, until the catalog is stopped. */
int sfs_indexer_start(struct sfs_index *index);

/* Says that somebody is reading, which makes that thread stand back for a moment. */
void sfs_index_note_reader(struct sfs_index *index);

#endif
