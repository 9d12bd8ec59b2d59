/*
 * Every session that exists: in the agents' directories, in the store, or both. Listing needs only
 * summaries, which are cached; a session is read when it is first locked, and let go again
 * when memory is short. Everything here is safe from any thread.
 *
 * If the config `redacts`, every row and state is masked. A locked session, the problems and the
 * report are not.
 */
#ifndef SFS_CATALOG_CATALOG_H
#define SFS_CATALOG_CATALOG_H

#include "core/session/session.h"

#define SFS_GENERATIONS_MAX 32 /* of subagents, whose parents could form a ring */

struct sfs_catalog;
struct sfs_card; /* one session; it lives as long as the catalog, even if the session goes */

SFS_NAMED_ARRAY(sfs_cards, struct sfs_card *);

/* Where a session is listed. */
enum sfs_collection {
	SFS_NOWHERE,
	SFS_ALL,
	SFS_SUBAGENTS,
	SFS_TRASH
};

/* What is known without loading a session. It never changes; the holder drops it. */
struct sfs_summary {
	atomic_uint owners;
	struct sfs_meta meta;
	struct sfs_problems problems;
	struct sfs_unknown_types unknown;
	uint64_t version;
	bool exact; /* else only the start of the file was read, and counts are unknown */

	/* Both are held by a masked summary, and NULL in any other. */
	struct sfs_summary *plain;
	struct sfs_mask *mask;
};

/* For looking at the disk. What comes of it has to be masked before it is shown. */
static inline struct sfs_summary *sfs_summary_plain(struct sfs_summary *summary)
{
	return summary && summary->plain ? summary->plain : summary;
}

/* A card as it was at one moment. */
struct sfs_row {
	struct sfs_card *card;
	struct sfs_summary *summary;
	char *name; /* `meta.name`, with a suffix if another session has that too */
	enum sfs_collection collection;
	uint64_t version;      /* changes with anything in the session */
	uint64_t source_stamp; /* changes with the agent's files; 0 if there are none */
	bool shares_source;    /* they hold other sessions too, as a database does */
	bool has_children;
};

SFS_NAMED_ARRAY(sfs_rows, struct sfs_row);

/* Finds the sessions. `config` must outlive the catalog. */
int sfs_catalog_open(struct sfs_catalog **out, const struct sfs_config *config);
void sfs_catalog_close(struct sfs_catalog *catalog); /* saves the cache; accepts NULL */
const struct sfs_config *sfs_catalog_config(const struct sfs_catalog *catalog);
const struct sfs_mask *sfs_catalog_mask(const struct sfs_catalog *catalog); /* or NULL */

/* Looks at the agents' directories and the store again. */
void sfs_catalog_rescan(struct sfs_catalog *catalog);

/* Lists the sessions that reading has brought to light inside others' files. */
void sfs_catalog_find_inner(struct sfs_catalog *catalog);

/* Notices sessions that another process has made. Costs one stat if there are none. */
void sfs_catalog_check_store(struct sfs_catalog *catalog);

/* Reads, on all cores, every session whose summary is not exact. `progress` may be NULL. */
typedef void (*sfs_progress_fn)(void *context, size_t done, size_t total);
void sfs_catalog_complete(struct sfs_catalog *catalog, sfs_progress_fn progress, void *context);

/* The first grows with any change; the second only with a name, collection, directory or tag. */
uint64_t sfs_catalog_generation(struct sfs_catalog *catalog);
uint64_t sfs_catalog_shape(struct sfs_catalog *catalog);

/* Adds a row for each session that is in some collection, most recently active first. */
void sfs_catalog_rows(struct sfs_rows *out, struct sfs_catalog *catalog);
void sfs_rows_release(struct sfs_rows *rows);

/* Adds only those that are `wanted`, in no order. `wanted` must not call back in. */
void sfs_catalog_some_rows(struct sfs_rows *out, struct sfs_catalog *catalog,
			   bool (*wanted)(const struct sfs_summary *summary));

/* The sessions that fit any of these fields, with their subagents at any depth. */
struct sfs_selection {
	bool all, journaled;
	const struct sfs_strings *ids; /* or NULL */
};

/* Adds their rows, most recently active first. */
void sfs_catalog_select(struct sfs_rows *out, struct sfs_catalog *catalog,
			const struct sfs_selection *selection);

enum sfs_fate {
	SFS_GONE,
	SFS_PRESENT, /* perhaps only in a directory that this process was not given */
	SFS_PURGED
};

/* `sessions` is keyed by the sfs_key() of ids. Sets the number of each to its fate. */
void sfs_catalog_fates(struct sfs_map *sessions, struct sfs_catalog *catalog);

/*
 * NULL if there is none. Any name that ends in a session's -XXXXXXXX is that session's. A prefix
 * needs four characters, and is -ENOTUNIQ if it fits several.
 */
struct sfs_card *sfs_catalog_named(struct sfs_catalog *catalog, enum sfs_collection collection,
				   const char *name);
struct sfs_card *sfs_catalog_by_id(struct sfs_catalog *catalog, const char *id);
int sfs_catalog_by_prefix(struct sfs_card **out, struct sfs_catalog *catalog, const char *prefix);

/* The most recently active of all/, hidden ones aside. Returns how many it put in `out`. */
size_t sfs_catalog_recent(struct sfs_card **out, size_t most, struct sfs_catalog *catalog);

/* The card for `id`, whether or not such a session exists: for making one. */
struct sfs_card *sfs_catalog_card(struct sfs_catalog *catalog, const char *id);

/* Makes an empty session of sesfs's own, with a new id. */
int sfs_catalog_create(struct sfs_card **out, struct sfs_catalog *catalog,
		       const struct sfs_meta *about);

const char *sfs_card_id(const struct sfs_card *card);
struct sfs_catalog *sfs_card_catalog(const struct sfs_card *card);

/* The caller releases it. With SFS_NOWHERE, as for a NULL card, `summary` and `name` may be NULL.
 */
struct sfs_row sfs_card_row(struct sfs_card *card);
void sfs_row_release(struct sfs_row *row);
const char *sfs_collection_name(enum sfs_collection collection); /* its directory in the tree */
char *sfs_row_path(const struct sfs_row *row); /* such as all/NAME; the caller frees it */

/* Gives the session, up to date, to this thread alone until it unlocks. Hold one at a time. */
int sfs_card_lock(struct sfs_session **out, struct sfs_card *card);
void sfs_card_unlock(struct sfs_card *card);
int sfs_card_finish(struct sfs_card *card, int err); /* unlocks, and returns `err` */
void sfs_card_refresh(struct sfs_card *card);	     /* locks and unlocks, to bring it up to date */

/* The session as it is now, for the caller to drop. -ENOENT if it is gone. */
int sfs_card_state(struct sfs_state **out, struct sfs_card *card);

/*
 * Brings its row up to date with what another process has written, which costs one stat if nothing.
 * Returns a version of the session's files that is no newer than what is then read of them, or 0.
 */
uint64_t sfs_card_check(struct sfs_card *card);

/* Forgets what is in memory and in the cache, so that the session is read anew. */
void sfs_card_forget(struct sfs_card *card);

/* These call a function. If it meets a damaged cache (-EIO), they forget the session and retry. */
typedef int (*sfs_state_fn)(void *context, const struct sfs_state *state);
int sfs_card_read(struct sfs_card *card, sfs_state_fn use, void *context);
int sfs_card_try(struct sfs_card *card, int (*attempt)(void *context), void *context);

/*
 * Brings the kept copy up to date with the agent's files, and gives their stamp. A failure stays
 * among the catalog's problems until the next try. `replaced` is NULL, or as in session/keep.h.
 */
int sfs_card_keep(uint64_t *stamp, struct sfs_problems *replaced, struct sfs_card *card);

/*
 * Removes from the cache what belongs to deleted sessions and what a crash left behind, and then
 * the sessions least recently read until the cache is within its limit. The catalog calls it as the
 * cache grows.
 */
void sfs_cache_sweep(struct sfs_catalog *catalog);

/* Takes these sessions, which have tombstones, out of the summaries and the parsed sessions. */
int sfs_catalog_scrub(struct sfs_catalog *catalog, const struct sfs_strings *ids);

/* Adds the path of each of the agents' files that holds the session. */
void sfs_card_sources(struct sfs_strings *out, struct sfs_card *card);

/* One of the agents' directories, for `sesfs status`. */
struct sfs_source_report {
	const struct sfs_agent *agent;
	char *dir;
	bool exists, chosen; /* by the user, rather than discovered */
	size_t sessions, subagents, empty;
	struct sfs_problems skipped;
	struct sfs_unknown_types unknown;
};

struct sfs_report {
	SFS_ARRAY(struct sfs_source_report) sources;
	size_t collected[SFS_TRASH + 1];
	size_t unread; /* sessions whose summary is not exact yet */
	bool polling;  /* inotify has run out */
};

void sfs_catalog_report(struct sfs_report *out, struct sfs_catalog *catalog);
void sfs_report_release(struct sfs_report *report);

/* Visits each damaged record or unreadable file known so far. `visit` must not call back in. */
void sfs_catalog_problems(struct sfs_catalog *catalog,
			  void (*visit)(void *context, const struct sfs_problem *problem),
			  void *context);

#endif
