#include "core/catalog/private.h"

#include <sys/resource.h>

#include "core/actions/keeper.h"
#include "core/base/parallel.h"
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

int sfs_catalog_open(struct sfs_catalog **out, const struct sfs_config *config)
{
	struct sfs_catalog *catalog = sfs_alloc(sizeof(*catalog));

	catalog->config = config;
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
	sfs_scan_store(catalog);
	sfs_catalog_load(catalog);
	sfs_scan_dirty(catalog);
	sfs_catalog_forget_deleted(catalog);
	catalog->is_open = true;
	return 0;
}

static void free_tables(struct sfs_catalog *catalog)
{
	SFS_MAP_EACH (slot, &catalog->holdings)
		sfs_holding_destroy(slot->pointer);
	SFS_MAP_EACH (slot, &catalog->records) {
		struct sfs_record *record = slot->pointer;

		pthread_mutex_destroy(&record->lock);
		sfs_summary_drop(record->summary);
		free(record->holdings.items);
		free(record->failure);
		free(record->keeping.failure);
		free(record->name);
		free(record->id);
		free(record);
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
	sfs_map_release(&catalog->records);
	sfs_map_release(&catalog->names);
	sfs_map_release(&catalog->deleted);
	sfs_map_release(&catalog->tried_dirs);
}

void sfs_catalog_close(struct sfs_catalog *catalog)
{
	if (!catalog)
		return;
	sfs_watch_close(catalog);
	sfs_keeper_finish(catalog);
	sfs_catalog_save(catalog);
	while (catalog->oldest)
		sfs_record_unload(catalog->oldest);
	free_tables(catalog);
	pthread_mutex_destroy(&catalog->scan_lock);
	pthread_mutex_destroy(&catalog->store_lock);
	pthread_mutex_destroy(&catalog->lock);
	free(catalog);
}

const struct sfs_config *sfs_catalog_config(const struct sfs_catalog *catalog)
{
	return catalog->config;
}

void sfs_catalog_observe(struct sfs_catalog *catalog, sfs_observer_fn observer, void *context)
{
	catalog->observer = observer;
	catalog->observer_context = context;
}

void sfs_catalog_rescan(struct sfs_catalog *catalog)
{
	sfs_scan_store(catalog);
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
	struct sfs_record *record = completion->rows.items[index].record;

	if (atomic_load(&record->catalog->stopping))
		return;
	sfs_record_refresh(record);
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

	return a->shelf != b->shelf ? SFS_COMPARE(a->shelf, b->shelf) : strcmp(a->name, b->name);
}

static bool is_unread(const struct sfs_record *record)
{
	return !record->summary->exact;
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
		pthread_mutex_lock(&catalog->scan_lock);
		sfs_scan_dirty(catalog);
		pthread_mutex_unlock(&catalog->scan_lock);
	}
	sfs_catalog_save(catalog);
}

struct sfs_record *sfs_catalog_record(struct sfs_catalog *catalog, const char *id)
{
	pthread_mutex_lock(&catalog->lock);

	struct sfs_record *record = sfs_record_at(catalog, id);

	pthread_mutex_unlock(&catalog->lock);
	return record;
}

int sfs_catalog_create(struct sfs_record **out, struct sfs_catalog *catalog,
		       const struct sfs_meta *about)
{
	struct sfs_session *session;
	struct sfs_change change;

	*out = sfs_catalog_record(catalog, sfs_uuid().text);

	int err = sfs_record_lock(&session, *out);

	if (err)
		return err;
	err = sfs_change_begin(&change, session, "create");
	sfs_change_create(&change, about);
	err = sfs_change_end(&change, err);
	sfs_record_unlock(*out);
	return err;
}
