/*
 * The catalog's insides. Locks are taken in this order: `scan_lock` or `store_lock`, a card's
 * `lock`, the catalog's `lock`. The last guards every field not marked otherwise, and is never held
 * over I/O.
 */
#ifndef SFS_CATALOG_PRIVATE_H
#define SFS_CATALOG_PRIVATE_H

#include <pthread.h>

#include "core/base/worker.h"
#include "core/catalog/catalog.h"

/* An agent's directory. It lives as long as the catalog. */
struct sfs_root {
	const struct sfs_agent *agent;
	char *given;
	bool chosen;

	char *dir; /* `given`, or what the user meant by it */
	bool exists, dirty;
	struct sfs_problems skipped, damaged;
};

/* One session as an agent's directory holds it. Only a scan adds or frees one. */
struct sfs_holding {
	uint64_t key;
	struct sfs_root *root; /* NULL while it is known only from the cache */
	struct sfs_source source;
	uint64_t stamp;		     /* as last seen on disk */
	uint64_t read_stamp;	     /* as last read, well or badly */
	struct sfs_summary *summary; /* from the last good reading, or NULL */
	struct sfs_strings parts;
	char *failure;		/* why the last reading failed, or NULL */
	sfs_time failed, found; /* when that was, and when this process first saw the file */
	struct sfs_card *card;
	uint64_t scan; /* the last that found it */
};

/* How far a session has been kept. */
struct sfs_keeping {
	uint64_t stamp;		   /* of the agent's files, as this process last kept them */
	int64_t not_before, pause; /* in ticks */
	bool by_write;		   /* a write kept it, which its subagents must follow */
	char *failure;		   /* why it last could not be, or NULL */
	sfs_time failed;
	uint64_t read;	   /* which snapshot `conversation` is from; guarded by the card's lock */
	uint64_t compared; /* the snapshot and file last found to have parted ways */
	uint64_t surveyed; /* the keepings and the shown snapshot that `parted` was chosen by */
	uint64_t parted;   /* which snapshots `parted` is from */
};

struct sfs_card {
	struct sfs_catalog *catalog;
	char *id;

	SFS_ARRAY(struct sfs_holding *) holdings; /* several, if an agent has copied it */
	struct sfs_holding *best;
	uint64_t journal_stamp;
	struct sfs_summary *summary;
	char *name;
	enum sfs_collection collection;
	size_t children;
	bool to_tell;  /* is in the catalog's `untold` */
	char *failure; /* why its journal cannot be read, or NULL */
	sfs_time failed;

	struct sfs_keeping keeping;

	struct sfs_card *older, *newer; /* among those in memory */
	size_t weight;			/* 0 unless it is in memory */
	bool is_cheap;			/* to load again: it is all in the cache */
	bool may_rest;

	pthread_mutex_t lock; /* guards the rest */
	struct sfs_session *session;
	struct sfs_conversation *conversation;
	struct sfs_conversation *parted; /* or NULL */
	struct sfs_source source;
	uint64_t source_key, source_stamp, saved_stamp;
	struct sfs_state *published; /* held */
	uint64_t published_version;
};

struct sfs_catalog {
	const struct sfs_config *config;
	sfs_observer_fn observer;
	void *observer_context;
	struct sfs_worker indexer;
	atomic_size_t indexed; /* sessions, when the search index was last seen */
	atomic_bool stopping;
	atomic_bool has_swept;
	atomic_bool has_reader; /* since the indexer last looked */
	bool is_open;		/* false during the first scan */
	bool has_followed;	/* a keeper has run */

	pthread_mutex_t store_lock; /* lets one thread at a time scan the store */

	pthread_mutex_t scan_lock; /* guards the next three */
	uint64_t scans;
	struct sfs_map tried_dirs; /* working directories looked into for stores of their own */
	uint64_t tried_shape;

	pthread_mutex_t lock;
	SFS_ARRAY(struct sfs_root *) roots;
	struct sfs_map holdings, cards, names;
	SFS_ARRAY(struct sfs_card *) untold;
	uint64_t generation, shape, store_stamp;
	bool has_suffixes;	/* two sessions have wanted one name */
	bool unsaved;		/* a summary is not in the cache yet */
	struct sfs_map deleted; /* keys of holdings that have gone, but may still be in the cache */
	uint64_t cache_growth;	/* bytes, since the last sweep */
	struct sfs_card *oldest, *newest;
	size_t weight, loaded, loaded_max, evictions;
	struct sfs_keeper *keeper;
	struct sfs_watch *watch; /* set while no other thread runs */
};

/*
 * A database can fail for a moment, while its owner opens or closes it, with no change to follow.
 */
static inline bool sfs_holding_may_recover(const struct sfs_holding *holding)
{
	return holding && holding->failure && holding->source.version;
}

/* table.c. All but the summaries' and sfs_catalog_unlock() need the catalog's lock. */
struct sfs_summary *sfs_summary_new(const struct sfs_meta *meta, uint64_t version, bool exact);
struct sfs_summary *sfs_summary_hold(struct sfs_summary *summary);
void sfs_summary_drop(struct sfs_summary *summary);
uint64_t sfs_source_key(const struct sfs_source *source);
uint64_t sfs_name_key(enum sfs_collection collection, const char *name);
uint64_t sfs_version(uint64_t source_key, uint64_t source_stamp, uint64_t journal_stamp);
uint64_t sfs_card_version(const struct sfs_card *card);
struct sfs_card *sfs_card_at(struct sfs_catalog *catalog, const char *id);
void sfs_card_set_summary(struct sfs_card *card, struct sfs_summary *summary); /* takes it over */
bool sfs_card_is_purged(const struct sfs_card *card);
void sfs_card_touch(struct sfs_card *card);
void sfs_holding_set_summary(struct sfs_catalog *catalog, struct sfs_holding *holding,
			     struct sfs_summary *summary);
void sfs_holding_remove(struct sfs_catalog *catalog, struct sfs_holding *holding);
char *sfs_holding_clash(const struct sfs_holding *holding); /* why it is hidden, or NULL; free it */
void sfs_holding_destroy(struct sfs_holding *holding);
void sfs_catalog_unlock(struct sfs_catalog *catalog); /* and then tells the observer */

/* query.c. Adds the rows of those that are `wanted`, or of all if that is NULL, in no order. */
void sfs_catalog_some_rows(struct sfs_rows *out, struct sfs_catalog *catalog,
			   bool (*wanted)(const struct sfs_card *card));

/* card.c */
void sfs_note_reading(struct sfs_catalog *catalog, uint64_t key, uint64_t stamp,
		      const struct sfs_conversation *conversation, int err);
void sfs_card_refresh(struct sfs_card *card);

/* With the card's lock: goes back to the agent's file, if a kept copy stands in for it. */
void sfs_card_follow_own(struct sfs_card *card);
void sfs_card_rest(struct sfs_card *card); /* needs the card's lock */

/* memory.c */
void sfs_memory_note_use(struct sfs_card *card);   /* needs both locks */
void sfs_memory_trim(struct sfs_catalog *catalog); /* hold no lock */
void sfs_card_unload(struct sfs_card *card);	   /* needs the card's lock */

/* roots.c. The last two need `scan_lock`. */
int sfs_add_roots(struct sfs_catalog *catalog);
void sfs_try_project(struct sfs_catalog *catalog, const char *dir);
void sfs_try_projects(struct sfs_catalog *catalog);

/* scan_store.c */
void sfs_scan_store(struct sfs_catalog *catalog);
uint64_t sfs_card_journal_stamp(const struct sfs_card *card); /* as it is on disk */
void sfs_check_journal(struct sfs_catalog *catalog, const char *id);

/* scan.c. These need `scan_lock`. */
void sfs_scan_dirty(struct sfs_catalog *catalog);
bool sfs_check_file(struct sfs_catalog *catalog, const struct sfs_root *root,
		    const char *path); /* false if unknown */

/* catalog_file.c */
void sfs_catalog_load(struct sfs_catalog *catalog);
void sfs_catalog_save(struct sfs_catalog *catalog);	      /* hold no lock */
void sfs_catalog_forget_deleted(struct sfs_catalog *catalog); /* once, after the first scan */

/* cache.c */
void sfs_cache_grew(struct sfs_catalog *catalog, uint64_t size);
void sfs_cache_tidy(struct sfs_catalog *catalog); /* costs nothing unless something has changed */

/* watch.c. `root` is NULL for the store. These take a NULL `watch`. */
int sfs_watch_open(struct sfs_catalog *catalog);
void sfs_watch_close(struct sfs_catalog *catalog);
void sfs_watch_dir(struct sfs_watch *watch, struct sfs_root *root, const char *dir);
void sfs_watch_project(struct sfs_watch *watch, const char *dir, const char *store_name);
void sfs_watch_wake(struct sfs_watch *watch);
bool sfs_watch_is_polling(const struct sfs_watch *watch);

#endif
