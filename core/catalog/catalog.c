#include "core/catalog/private.h"

#include <sys/resource.h>

#include "core/base/parallel.h"
#include "core/base/path.h"
#include "core/session/change.h"

enum {
	FILES_PER_SESSION = 4,
	LOADED_MIN = 16
};

/* A loaded session holds its files open, so that the cache can be deleted under it. */
static size_t most_loaded(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return LOADED_MIN;
	return SFS_MAX((size_t)files.rlim_cur / FILES_PER_SESSION, (size_t)LOADED_MIN);
}

/* A cached holding that no scan found is deleted, or of a root that this process was not given. */
static bool is_deleted(const struct sfs_holding *holding, const void *context)
{
	const struct sfs_catalog *catalog = context;
	struct stat st;

	if (holding->root)
		return false;
	SFS_EACH (root, &catalog->roots)
		if ((*root)->dir && sfs_path_within(holding->source.path, (*root)->dir))
			return true;
	return stat(holding->source.path, &st) < 0;
}

int sfs_catalog_open(struct sfs_catalog **out, const struct sfs_config *config)
{
	struct sfs_catalog *catalog = sfs_alloc(sizeof(*catalog));

	catalog->config = config;
	catalog->mask = config->redacts ? sfs_mask_new(config->settings, NULL) : NULL;
	catalog->loaded_max = most_loaded();
	pthread_mutex_init(&catalog->scan_lock, NULL);
	pthread_mutex_init(&catalog->store_lock, NULL);
	pthread_mutex_init(&catalog->lock, NULL);

	int err = config->is_live ? sfs_watch_open(catalog) : 0;

	if (!err)
		err = sfs_add_roots(catalog);
	*out = err ? NULL : catalog;
	if (err) {
		sfs_catalog_close(catalog);
		return err;
	}
	sfs_scan_store(catalog, true);
	sfs_catalog_load(catalog);
	sfs_scan_dirty(catalog);
	sfs_remove_holdings(catalog, is_deleted, catalog);
	catalog->is_open = true;
	return 0;
}

static void free_tables(struct sfs_catalog *catalog)
{
	SFS_MAP_EACH (slot, &catalog->holdings)
		sfs_holding_destroy(slot->pointer);
	SFS_MAP_EACH (slot, &catalog->cards) {
		struct sfs_card *card = slot->pointer;

		pthread_mutex_destroy(&card->lock);
		sfs_masking_release(&card->masking);
		sfs_summary_drop(card->summary);
		free(card->holdings.items);
		free(card->failure.cause);
		free(card->copy_failure.cause);
		free(card->name);
		free(card->id);
		free(card);
	}
	SFS_EACH (root, &catalog->roots) {
		sfs_problems_release(&(*root)->skipped);
		sfs_problems_release(&(*root)->damaged);
		free((*root)->given);
		free((*root)->dir);
		free(*root);
	}
	free(catalog->roots.items);
	free(catalog->untold.items);
	sfs_map_release(&catalog->holdings);
	sfs_map_release(&catalog->cards);
	sfs_map_release(&catalog->names);
	sfs_map_release(&catalog->deleted);
	sfs_map_release(&catalog->tried_dirs);
}

void sfs_catalog_close(struct sfs_catalog *catalog)
{
	if (!catalog)
		return;
	sfs_catalog_stop(catalog);
	sfs_watch_free(catalog->watch);
	catalog->watch = NULL;
	sfs_end_subscriptions(catalog);
	sfs_catalog_save(catalog);
	while (catalog->oldest)
		sfs_card_unload(catalog->oldest);
	free_tables(catalog);
	sfs_mask_drop(catalog->mask);
	pthread_mutex_destroy(&catalog->scan_lock);
	pthread_mutex_destroy(&catalog->store_lock);
	pthread_mutex_destroy(&catalog->lock);
	free(catalog);
}

const struct sfs_config *sfs_catalog_config(const struct sfs_catalog *catalog)
{
	return catalog->config;
}

const struct sfs_mask *sfs_catalog_mask(const struct sfs_catalog *catalog)
{
	return catalog->mask;
}

void sfs_catalog_find_inner(struct sfs_catalog *catalog)
{
	pthread_mutex_lock(&catalog->scan_lock);
	sfs_scan_dirty(catalog);
	pthread_mutex_unlock(&catalog->scan_lock);
}

void sfs_catalog_rescan(struct sfs_catalog *catalog)
{
	sfs_scan_store(catalog, true);
	pthread_mutex_lock(&catalog->scan_lock);
	pthread_mutex_lock(&catalog->lock);
	SFS_EACH (root, &catalog->roots)
		(*root)->dirty = true;
	sfs_map_release(&catalog->tried_dirs);
	catalog->tried_shape = 0;
	pthread_mutex_unlock(&catalog->lock);
	sfs_scan_dirty(catalog);
	pthread_mutex_unlock(&catalog->scan_lock);
}

struct completion {
	struct sfs_rows rows;
	sfs_progress_fn progress;
	void *context;
	atomic_size_t done;
};

static void complete_one(void *context, size_t index)
{
	struct completion *completion = context;
	struct sfs_card *card = completion->rows.items[index].card;

	if (atomic_load(&card->catalog->stopping))
		return;
	sfs_card_refresh(card);
	if (completion->progress)
		completion->progress(completion->context,
				     atomic_fetch_add(&completion->done, 1) + 1,
				     completion->rows.count);
}

/* In the order of the directories, so as to run ahead of whoever walks them. */
static int compare_places(const void *first, const void *second)
{
	const struct sfs_row *a = first;
	const struct sfs_row *b = second;

	return a->collection != b->collection ? SFS_COMPARE(a->collection, b->collection)
					      : strcmp(a->name, b->name);
}

static bool is_unread(const struct sfs_summary *summary)
{
	return !summary->exact;
}

void sfs_catalog_complete(struct sfs_catalog *catalog, sfs_progress_fn progress, void *context)
{
	struct completion completion = { .progress = progress, .context = context };

	/* The first round may find sessions inside others, which the second reads. */
	for (int round = 0; round < 2; round++) {
		sfs_catalog_some_rows(&completion.rows, catalog, is_unread);

		const size_t count = completion.rows.count;

		atomic_store(&completion.done, 0);
		SFS_SORT(&completion.rows, compare_places);
		sfs_parallel(count, complete_one, &completion);
		sfs_rows_release(&completion.rows);
		if (!count)
			break;
		sfs_catalog_find_inner(catalog);
	}
	sfs_catalog_save(catalog);
}

struct sfs_card *sfs_catalog_card(struct sfs_catalog *catalog, const char *id)
{
	pthread_mutex_lock(&catalog->lock);

	struct sfs_card *card = sfs_card_at(catalog, id);

	pthread_mutex_unlock(&catalog->lock);
	return card;
}

int sfs_catalog_create(struct sfs_card **out, struct sfs_catalog *catalog,
		       const struct sfs_meta *about)
{
	struct sfs_session *session;
	struct sfs_change change;

	*out = sfs_catalog_card(catalog, sfs_uuid().text);

	int err = sfs_card_lock(&session, *out);

	if (err)
		return err;
	err = sfs_change_begin(&change, session, "create");
	sfs_change_create(&change, about);
	return sfs_card_finish(*out, sfs_change_end(&change, err));
}
