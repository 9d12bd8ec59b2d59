/* Noticing journals that are new, or that another process has written to. */
#include "core/catalog/private.h"

#include "core/base/parallel.h"
#include "core/base/path.h"

/* Gives the record if its journal is not as last read. */
static struct sfs_record *changed_journal(struct sfs_catalog *catalog, const char *id,
					  bool is_first_look)
{
	if (!sfs_is_session_id(id))
		return NULL;

	char *dir = sfs_session_path(catalog->config->store, id, NULL);
	char *path = sfs_path_join(dir, SFS_JOURNAL_NAME);

	sfs_watch_dir(catalog->watch, NULL, dir);

	const uint64_t stamp = sfs_journal_stamp(path);

	pthread_mutex_lock(&catalog->lock);

	struct sfs_record *record = sfs_record_at(catalog, id);
	const bool changed = record->journal_stamp != stamp;

	if (is_first_look)
		record->journal_stamp = stamp;
	if (!stamp)
		catalog->store_stamp =
			0; /* it is being made, which will not touch the store's directory */
	pthread_mutex_unlock(&catalog->lock);
	free(path);
	free(dir);
	return changed && !is_first_look ? record : NULL;
}

void sfs_check_journal(struct sfs_catalog *catalog, const char *id)
{
	struct sfs_record *record = changed_journal(catalog, id, false);

	if (record)
		sfs_record_refresh(record);
}

uint64_t sfs_record_journal_stamp(const struct sfs_record *record)
{
	char *path = sfs_session_path(record->catalog->config->store, record->id, SFS_JOURNAL_NAME);
	const uint64_t stamp = sfs_journal_stamp(path);

	free(path);
	return stamp;
}

uint64_t sfs_record_check(struct sfs_record *record)
{
	const uint64_t stamp = sfs_record_journal_stamp(record);

	pthread_mutex_lock(&record->catalog->lock);

	const bool changed = stamp != record->journal_stamp;
	const uint64_t version = changed || record->failure ? 0 : sfs_record_version(record);

	pthread_mutex_unlock(&record->catalog->lock);
	if (changed)
		sfs_record_refresh(record);
	return version;
}

static void refresh(void *records, size_t index)
{
	sfs_record_refresh(((struct sfs_record **)records)[index]);
}

static void scan_store(struct sfs_catalog *catalog, bool always)
{
	char *dir = sfs_path_join(catalog->config->store, "sessions");
	SFS_ARRAY(struct sfs_record *) stale = { 0 };
	struct sfs_strings ids = { 0 };
	struct stat st;

	if (always)
		sfs_watch_dir(catalog->watch, NULL, dir);

	const uint64_t stamp = stat(dir, &st) < 0 ? 1 : sfs_hash_stat(st.st_nlink, &st);

	pthread_mutex_lock(&catalog->lock);

	const bool changed = always || stamp != catalog->store_stamp;
	const bool is_first_look = !catalog->is_open;

	catalog->store_stamp = stamp;
	if (changed && !is_first_look)
		SFS_MAP_EACH (slot, &catalog->records)
			if (((const struct sfs_record *)slot->pointer)->journal_stamp)
				sfs_strings_add(&ids,
						((const struct sfs_record *)slot->pointer)->id);
	pthread_mutex_unlock(&catalog->lock);
	if (changed)
		sfs_list_dir(&ids, dir);
	sfs_strings_sort(&ids);
	for (size_t i = 0; i < ids.count; i++) {
		struct sfs_record *record =
			i && sfs_same(ids.items[i], ids.items[i - 1])
				? NULL
				: changed_journal(catalog, ids.items[i], is_first_look);

		if (record)
			SFS_PUSH(&stale, record);
	}
	sfs_parallel(stale.count, refresh, stale.items);
	free(stale.items);
	sfs_strings_release(&ids);
	free(dir);
}

void sfs_scan_store(struct sfs_catalog *catalog)
{
	pthread_mutex_lock(&catalog->store_lock);
	scan_store(catalog, true);
	pthread_mutex_unlock(&catalog->store_lock);
}

void sfs_catalog_check_store(struct sfs_catalog *catalog)
{
	pthread_mutex_lock(&catalog->store_lock);
	scan_store(catalog, false);
	pthread_mutex_unlock(&catalog->store_lock);
}
