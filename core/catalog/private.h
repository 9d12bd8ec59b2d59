/*
 * The catalog's insides. A *root* is one of the agents' directories. A *holding* is one session as
 * a root holds it: a file, a part of one, or rows of a database. A card has a holding for each copy
 * that an agent has made, and shows the *best*. A *stamp* is a hash that changes with a file.
 *
 * Locks are taken in this order: `scan_lock` or `store_lock`, a card's `lock`, the catalog's
 * `lock`. The last guards every field not marked otherwise, and is never held over I/O.
 */
#ifndef SFS_CATALOG_PRIVATE_H
#define SFS_CATALOG_PRIVATE_H

#include <pthread.h>

#include "core/catalog/live.h"
#include "core/catalog/parsed.h"
#include "core/session/masked.h"

/* A root lives as long as the catalog. */
struct sfs_root {
	struct sfs_catalog *catalog;
	const struct sfs_agent *agent;
	char *given;
	bool chosen;

	char *dir; /* `given`, or what the user meant by it */
	bool exists;
	bool dirty; /* it has to be scanned again */
	struct sfs_problems skipped, damaged;
};

/* How something last ended. */
struct sfs_failure {
	char *cause; /* NULL if it went well */
	sfs_time time;
};

/* Only a scan adds or frees one. */
struct sfs_holding {
	uint64_t key;
	struct sfs_root *root; /* NULL while it is known only from the cache */
	struct sfs_source source;
	uint64_t stamp;		     /* as last seen on disk */
	uint64_t read_stamp;	     /* as last read, well or badly */
	struct sfs_summary *summary; /* from the last good reading, or NULL */
	struct sfs_strings parts;    /* the sessions that lie inside its file */
	struct sfs_failure failure;  /* of the last reading */
	struct sfs_card *card;
	uint64_t scan; /* the last that found it */
};

/* Hashes of what kept.c last worked from, so that it need not do so again. */
struct sfs_kept_reading {
	uint64_t shown;	   /* the snapshot that the card's `conversation` is from */
	uint64_t compared; /* a snapshot and an agent's file that were found to have parted */
	uint64_t surveyed; /* the list of keepings, and the shown snapshot, that chose `parted` */
	uint64_t parted;   /* the snapshots that the card's `parted` is from */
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
	bool is_untold; /* it is in the catalog's `untold` */
	struct sfs_failure failure,
		copy_failure; /* to read its journal, and to write its kept copy */

	struct sfs_card *older, *newer; /* among those in memory; see memory.c */
	size_t weight;			/* 0 unless it is in memory */
	bool is_cheap;			/* to load again: it is all in the cache */
	bool may_rest; /* it is sound and quiet, so its published state is enough */

	pthread_mutex_t lock; /* guards the rest */
	struct sfs_session *session;
	struct sfs_conversation *conversation;
	struct sfs_conversation *parted; /* of snapshots that left the shown path, or NULL */
	struct sfs_kept_reading kept;
	struct sfs_source source;
	uint64_t source_key, source_stamp, saved_stamp;
	struct sfs_state *published; /* held; what readers and the summary last got */
	uint64_t published_version;
	struct sfs_masking masking;
};

struct sfs_catalog {
	const struct sfs_config *config;
	struct sfs_mask *mask; /* if the config redacts */
	struct sfs_subscription *_Atomic subscriptions;
	atomic_bool has_stopped; /* by sfs_catalog_stop() */
	atomic_bool stopping;	 /* the watch's threads are to end, so scans load nothing more */
	bool is_open;		 /* false during the first scan */

	pthread_mutex_t store_lock; /* lets one thread at a time scan the store */

	pthread_mutex_t scan_lock; /* guards the next three */
	uint64_t scans;
	struct sfs_map tried_dirs; /* working directories looked into for stores of their own */
	uint64_t tried_shape;

	pthread_mutex_t lock;
	SFS_ARRAY(struct sfs_root *) roots;
	struct sfs_map holdings, cards, names;
	struct sfs_cards untold; /* changed, which subscribers hear once the lock is free */
	_Atomic uint64_t generation, shape; /* may be read without the lock */
	uint64_t store_stamp;
	bool has_suffixes;	/* two sessions have wanted one name */
	bool unsaved;		/* a summary is not in the cache yet */
	struct sfs_map deleted; /* keys of holdings that have gone, but may still be in the cache */
	uint64_t cache_growth;	/* bytes, since the last sweep */
	struct sfs_card *oldest, *newest;
	size_t weight, loaded, loaded_max, evictions;
	struct sfs_watch *watch; /* set while no other thread runs */
};

/* A database can fail for a moment, as its agent opens or closes it, with no change to follow. */
static inline bool sfs_holding_may_recover(const struct sfs_holding *holding)
{
	return holding && holding->failure.cause && holding->source.version;
}

/* table.c. Those that take a catalog, a card or a holding need the catalog's lock. */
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
void sfs_note_outcome(struct sfs_catalog *catalog, struct sfs_failure *failure, int err);
void sfs_holding_set_summary(struct sfs_catalog *catalog, struct sfs_holding *holding,
			     struct sfs_summary *summary);
typedef bool (*sfs_holding_test)(const struct sfs_holding *holding, const void *context);
void sfs_remove_holdings(struct sfs_catalog *catalog, sfs_holding_test is_gone,
			 const void *context);
void sfs_holding_move(struct sfs_holding *holding, struct sfs_card *card);
struct sfs_summary *sfs_best_summary(const struct sfs_card *card); /* held, or NULL */
void sfs_holding_destroy(struct sfs_holding *holding);
bool sfs_is_stub(const struct sfs_holding *holding); /* at most the agent's own opening text */

/* namesakes.c. The first needs the catalog's lock, and the second `scan_lock` alone. */
struct sfs_card *sfs_card_for(struct sfs_catalog *catalog, const struct sfs_meta *meta);
void sfs_part_namesakes(struct sfs_catalog *catalog);

/* live.c. Whoever may have touched a card lets the catalog's lock go with sfs_catalog_unlock(). */
void sfs_card_touch(struct sfs_card *card);	      /* notes that its row has changed */
void sfs_catalog_unlock(struct sfs_catalog *catalog); /* and then tells the subscribers */
void sfs_tell_kept_by_write(struct sfs_card *card);
void sfs_end_subscriptions(struct sfs_catalog *catalog);

/* card.c */
void sfs_note_reading(struct sfs_catalog *catalog, uint64_t key, uint64_t stamp,
		      const struct sfs_conversation *conversation, int err);

/* With the card's lock: goes back to the agent's file, if a kept copy stands in for it. */
void sfs_card_follow_own(struct sfs_card *card);
void sfs_card_rest(struct sfs_card *card); /* needs the card's lock */

/*
 * kept.c. With the card's lock: reads the session from its kept copy, if the agent's file is gone
 * or behind, and adds the snapshots that have parted from what is shown.
 */
void sfs_card_follow_kept(struct sfs_card *card);

/* Whether a snapshot stands in for the agent's file, though it is not the latest any more. */
bool sfs_card_shows_stale_copy(const struct sfs_card *card);

/* The keys of those two conversations in the cache of parsed sessions. */
uint64_t sfs_kept_key(const struct sfs_card *card);
uint64_t sfs_parted_key(const struct sfs_card *card);

/* memory.c */
void sfs_memory_note_use(struct sfs_card *card);   /* needs both locks */
void sfs_memory_trim(struct sfs_catalog *catalog); /* hold no lock */
void sfs_card_unload(struct sfs_card *card);	   /* needs the card's lock */

/* roots.c. The last two need `scan_lock`. */
int sfs_add_roots(struct sfs_catalog *catalog);
void sfs_try_project(struct sfs_catalog *catalog, const char *dir);
void sfs_try_projects(struct sfs_catalog *catalog);

/* scan_store.c */
void sfs_scan_store(struct sfs_catalog *catalog, bool always); /* or if its stamp has changed */
uint64_t sfs_card_journal_stamp(const struct sfs_card *card);  /* as it is on disk */
void sfs_check_journal(struct sfs_catalog *catalog, const char *id);

/* scan.c. These need `scan_lock`. */
void sfs_scan_dirty(struct sfs_catalog *catalog);
bool sfs_check_file(struct sfs_catalog *catalog, const struct sfs_root *root,
		    const char *path); /* false if unknown */

/* catalog_file.c */
void sfs_catalog_load(struct sfs_catalog *catalog);
void sfs_catalog_save(struct sfs_catalog *catalog); /* hold no lock */

/* cache.c. The first loads a parsed session, or else parses it and may sweep the cache. */
int sfs_cache_get(struct sfs_conversation **out, struct sfs_catalog *catalog, sfs_parse_fn parse,
		  const void *context, uint64_t key, uint64_t stamp);
void sfs_cache_tidy(struct sfs_catalog *catalog); /* costs nothing unless something has changed */

/* watch.c. `root` is NULL for the store. These take a NULL `watch`. */
int sfs_watch_open(struct sfs_catalog *catalog);
void sfs_watch_stop(struct sfs_watch *watch);
void sfs_watch_free(struct sfs_watch *watch);
void sfs_watch_dir(struct sfs_watch *watch, struct sfs_root *root, const char *dir);
void sfs_watch_project(struct sfs_watch *watch, const char *dir, const char *store_name);
void sfs_watch_wake(struct sfs_watch *watch);
bool sfs_watch_is_polling(const struct sfs_watch *watch);

#endif
