/* Bringing the catalog up to date with what is on disk. */
#include "core/catalog/private.h"

#include "core/base/parallel.h"

enum {
	STAMPS_PER_RUN = 256 /* fewer are not worth a thread */
};

/* What has to be read again: holdings to peek at, and cards to load. */
struct rereads {
	struct sfs_catalog *catalog;
	SFS_ARRAY(struct sfs_holding *) holdings;
	struct sfs_cards cards;
};

static void peek(void *context, size_t index)
{
	const struct rereads *rereads = context;
	const struct sfs_holding *holding = rereads->holdings.items[index];
	struct sfs_conversation *conversation = sfs_conversation_new(NULL, NULL);

	conversation->peek = true;
	sfs_note_reading(rereads->catalog, holding->key, holding->stamp, conversation,
			 sfs_agent_read(conversation, &holding->source));
	sfs_conversation_free(conversation);
}

static void load(void *context, size_t index)
{
	const struct rereads *rereads = context;

	if (!atomic_load(&rereads->catalog->stopping))
		sfs_card_refresh(rereads->cards.items[index]);
}

static void reread(struct rereads *rereads)
{
	sfs_parallel(rereads->holdings.count, peek, rereads);
	sfs_parallel(rereads->cards.count, load, rereads);
	free(rereads->holdings.items);
	free(rereads->cards.items);
	*rereads = (struct rereads){ .catalog = rereads->catalog };
}

/* A session in memory is read on; any other is only peeked at, until somebody wants it. */
static void note_stamp(struct rereads *rereads, struct sfs_holding *holding, uint64_t stamp)
{
	struct sfs_card *card = holding->card;

	holding->stamp = stamp;
	if (stamp == holding->read_stamp && !sfs_holding_may_recover(holding))
		return;
	if (card && card->best == holding && card->weight)
		SFS_PUSH(&rereads->cards, card);
	else
		SFS_PUSH(&rereads->holdings, holding);
}

/* Takes `source` over. */
static void note_source(struct rereads *rereads, struct sfs_root *root, struct sfs_source *source,
			uint64_t stamp)
{
	struct sfs_catalog *catalog = rereads->catalog;
	const uint64_t key = sfs_source_key(source);
	struct sfs_map_slot *slot = sfs_map_insert(&catalog->holdings, key);
	struct sfs_holding *holding = slot->pointer ? slot->pointer : sfs_alloc(sizeof(*holding));

	slot->pointer = holding;
	if (holding->root && (holding->root != root || holding->scan == catalog->scans))
		return; /* two roots lead to it */
	sfs_source_release(&holding->source);
	holding->source = *source;
	*source = (struct sfs_source){ 0 };
	holding->key = key;
	holding->root = root;
	holding->scan = catalog->scans;
	if (holding->summary && !holding->card)
		sfs_holding_set_summary(catalog, holding, sfs_summary_hold(holding->summary));
	note_stamp(rereads, holding, stamp);
}

struct stamping {
	const struct sfs_sources *sources;
	uint64_t *stamps;
};

static void take_stamps(void *context, size_t run)
{
	const struct stamping *stamping = context;

	for (size_t i = run * STAMPS_PER_RUN;
	     i < (run + 1) * STAMPS_PER_RUN && i < stamping->sources->count; i++)
		stamping->stamps[i] = sfs_source_stamp(&stamping->sources->items[i]);
}

static void note_sources(struct sfs_catalog *catalog, struct sfs_root *root,
			 struct sfs_sources *sources)
{
	struct rereads rereads = { .catalog = catalog };
	struct stamping stamping = { sources,
				     sfs_resize(NULL, sources->count + 1, sizeof(uint64_t)) };

	sfs_parallel((sources->count + STAMPS_PER_RUN - 1) / STAMPS_PER_RUN, take_stamps,
		     &stamping);
	SFS_EACH (source, sources) {
		const uint64_t stamp = stamping.stamps[source - sources->items];

		pthread_mutex_lock(&catalog->lock);
		if (stamp)
			note_source(&rereads, root, source, stamp);
		sfs_catalog_unlock(catalog);
	}
	free(stamping.stamps);
	reread(&rereads);
}

static bool has_own_file(const struct sfs_holding *outer, const char *part)
{
	const struct sfs_card *card = sfs_map_get(&outer->root->catalog->cards, sfs_key(part));

	for (size_t i = 0; card && i < card->holdings.count; i++) {
		const struct sfs_holding *holding = card->holdings.items[i];

		if (!holding->source.part && holding->summary->meta.first_prompt &&
		    holding->scan == outer->scan &&
		    sfs_same(holding->summary->meta.parent, outer->summary->meta.id))
			return true;
	}
	return false;
}

/* The sessions that lie inside others' files, and nowhere else. */
static void find_parts(struct sfs_scan *parts, struct sfs_catalog *catalog, struct sfs_root *root)
{
	pthread_mutex_lock(&catalog->lock);
	root->dirty = false;
	SFS_MAP_EACH (slot, &catalog->holdings) {
		const struct sfs_holding *holding = slot->pointer;

		if (holding->root == root && holding->scan == catalog->scans)
			SFS_EACH (part, &holding->parts)
				if (!has_own_file(holding, *part))
					sfs_scan_add(parts, holding->source.path)->part =
						sfs_strdup(*part);
	}
	pthread_mutex_unlock(&catalog->lock);
}

static bool has_vanished(const struct sfs_holding *holding, const void *context)
{
	const struct sfs_root *root = context;

	if (holding->root != root || holding->scan == root->catalog->scans)
		return false;
	/* A database that cannot be listed just now has not lost its sessions. */
	SFS_EACH (problem, &root->skipped)
		if (holding->source.version && sfs_same(problem->path, holding->source.path))
			return false;
	return true;
}

static void watch_dir(void *context, const char *dir)
{
	struct sfs_root *root = context;

	sfs_watch_dir(root->catalog->watch, root, dir);
}

static void scan_root(struct sfs_catalog *catalog, struct sfs_root *root)
{
	struct sfs_scan scan = { .agent = root->agent, .watch = watch_dir, .watcher = root };
	const bool is_outside = !sfs_scan_passes_over(&scan, root->given);

	if (is_outside)
		watch_dir(root, root->given);

	const bool exists = is_outside && sfs_is_root(root->given);
	char *dir = exists && root->chosen ? sfs_layout_locate(&root->agent->layout, root->given)
					   : sfs_strdup(root->given);
	struct sfs_scan parts = { .agent = root->agent, .root = dir };

	scan.root = dir;
	catalog->scans++;
	if (exists)
		sfs_agent_scan(&scan);
	note_sources(catalog, root, &scan.found);
	parts.files = sfs_files_hold(scan.files);
	find_parts(&parts, catalog, root);
	note_sources(catalog, root, &parts.found);

	pthread_mutex_lock(&catalog->lock);
	sfs_set_string(&root->dir, dir);
	root->exists = exists;
	sfs_problems_release(&root->skipped);
	sfs_problems_add_all(&root->skipped, &scan.skipped);
	sfs_remove_holdings(catalog, has_vanished, root);
	catalog->generation += root->damaged.count || scan.damaged.count;
	sfs_problems_release(&root->damaged);
	sfs_problems_add_all(&root->damaged, &scan.damaged);
	sfs_catalog_unlock(catalog);
	sfs_scan_release(&scan);
	sfs_scan_release(&parts);
	free(dir);
}

/* A session with a journal has a summary of its own, which only loading it can renew. */
static void renew_summaries(struct sfs_catalog *catalog)
{
	struct rereads rereads = { .catalog = catalog };

	pthread_mutex_lock(&catalog->lock);
	SFS_MAP_EACH (slot, &catalog->cards) {
		struct sfs_card *card = slot->pointer;

		if (card->journal_stamp && (card->best || !catalog->config->agents_only) &&
		    (!card->summary || card->summary->version != sfs_card_version(card)))
			SFS_PUSH(&rereads.cards, card);
	}
	pthread_mutex_unlock(&catalog->lock);
	reread(&rereads);
}

static struct sfs_root *next_dirty(struct sfs_catalog *catalog)
{
	struct sfs_root *found = NULL;

	pthread_mutex_lock(&catalog->lock);
	SFS_EACH (root, &catalog->roots)
		if (!found && (*root)->dirty)
			found = *root;
	pthread_mutex_unlock(&catalog->lock);
	return found;
}

void sfs_scan_dirty(struct sfs_catalog *catalog)
{
	do {
		for (struct sfs_root *root; (root = next_dirty(catalog));)
			scan_root(catalog, root);
		sfs_part_namesakes(catalog);
		renew_summaries(catalog);
		sfs_try_projects(catalog);
	} while (next_dirty(catalog));
}

bool sfs_check_file(struct sfs_catalog *catalog, const struct sfs_root *root, const char *path)
{
	const struct sfs_source wanted = { .agent = root->agent, .path = (char *)path };
	struct rereads rereads = { .catalog = catalog };

	pthread_mutex_lock(&catalog->lock);

	struct sfs_holding *holding = sfs_map_get(&catalog->holdings, sfs_source_key(&wanted));
	const bool stands_alone =
		holding && holding->root && !holding->source.version && !holding->parts.count;

	pthread_mutex_unlock(&catalog->lock);

	const uint64_t stamp = stands_alone ? sfs_source_stamp(&holding->source) : 0;

	if (!stamp)
		return false;
	pthread_mutex_lock(&catalog->lock);
	note_stamp(&rereads, holding, stamp);
	pthread_mutex_unlock(&catalog->lock);
	reread(&rereads);
	return true;
}
