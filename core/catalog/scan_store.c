/* Noticing journals that are new, or that another process has written to. */
#include "core/catalog/private.h"

#include "core/base/parallel.h"
#include "core/base/path.h"

/* Gives the card if its journal is not as last read. */
static struct sfs_card *changed_journal(struct sfs_catalog *catalog, const char *id,
					bool is_first_look)
{
	if (!sfs_is_session_id(id))
		return NULL;

	char *dir = sfs_session_path(catalog->config->store, id, NULL);

	sfs_watch_dir(catalog->watch, NULL, dir);
	free(dir);

	struct sfs_card *card = sfs_catalog_card(catalog, id);
	const uint64_t stamp = sfs_card_journal_stamp(card);

	pthread_mutex_lock(&catalog->lock);

	const bool changed = card->journal_stamp != stamp;

	if (is_first_look)
		card->journal_stamp = stamp;
	if (!stamp) /* the journal is being made, which will not touch the store's directory */
		catalog->store_stamp = 0;
	pthread_mutex_unlock(&catalog->lock);
	return changed && !is_first_look ? card : NULL;
}

void sfs_check_journal(struct sfs_catalog *catalog, const char *id)
{
	struct sfs_card *card = changed_journal(catalog, id, false);

	if (card)
		sfs_card_refresh(card);
}

uint64_t sfs_card_journal_stamp(const struct sfs_card *card)
{
	char *path = sfs_session_path(card->catalog->config->store, card->id, SFS_JOURNAL_NAME);
	const uint64_t stamp = sfs_journal_stamp(path);

	free(path);
	return stamp;
}

uint64_t sfs_card_check(struct sfs_card *card)
{
	const uint64_t stamp = sfs_card_journal_stamp(card);

	pthread_mutex_lock(&card->catalog->lock);

	const bool changed = stamp != card->journal_stamp;
	const bool has_failed = card->failure.cause || (card->best && card->best->failure.cause);
	const uint64_t version = changed || has_failed ? 0 : sfs_card_version(card);

	pthread_mutex_unlock(&card->catalog->lock);
	if (changed)
		sfs_card_refresh(card);
	return version;
}

static void refresh(void *cards, size_t index)
{
	sfs_card_refresh(((struct sfs_card **)cards)[index]);
}

void sfs_scan_store(struct sfs_catalog *catalog, bool always)
{
	char *dir = sfs_path_join(catalog->config->store, "sessions");
	struct sfs_cards stale = { 0 };
	struct sfs_strings ids = { 0 };
	struct stat st;

	pthread_mutex_lock(&catalog->store_lock);
	if (always)
		sfs_watch_dir(catalog->watch, NULL, dir);

	const uint64_t stamp = stat(dir, &st) < 0 ? 1 : sfs_hash_stat(st.st_nlink, &st);

	pthread_mutex_lock(&catalog->lock);

	const bool changed = always || stamp != catalog->store_stamp;
	const bool is_first_look = !catalog->is_open;

	catalog->store_stamp = stamp;
	if (changed && !is_first_look)
		SFS_MAP_EACH (slot, &catalog->cards)
			if (((const struct sfs_card *)slot->pointer)->journal_stamp)
				sfs_strings_add(&ids, ((const struct sfs_card *)slot->pointer)->id);
	pthread_mutex_unlock(&catalog->lock);
	if (changed)
		sfs_list_dir(&ids, dir);
	sfs_strings_sort(&ids);
	for (size_t i = 0; i < ids.count; i++) {
		struct sfs_card *card =
			i && sfs_same(ids.items[i], ids.items[i - 1])
				? NULL
				: changed_journal(catalog, ids.items[i], is_first_look);

		if (card)
			SFS_PUSH(&stale, card);
	}
	sfs_parallel(stale.count, refresh, stale.items);
	pthread_mutex_unlock(&catalog->store_lock);
	free(stale.items);
	sfs_strings_release(&ids);
	free(dir);
}

void sfs_catalog_check_store(struct sfs_catalog *catalog)
{
	sfs_scan_store(catalog, false);
}
