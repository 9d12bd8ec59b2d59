/*
 * The summaries, saved between runs. Each carries the stamps of what it was made from, so the file
 * can be stale, missing or another process's without harm.
 */
#include "core/catalog/private.h"

#include "core/base/limits.h"
#include "core/base/path.h"

enum entry_type {
	HOLDING = 1,
	CARD
};

static char *file_path(const struct sfs_catalog *catalog)
{
	return sfs_path_join(catalog->config->cache, "catalog");
}

static void pack_summary(struct sfs_buf *out, const struct sfs_summary *summary)
{
	sfs_pack_number(out, summary->version);
	sfs_pack_number(out, summary->exact);
	sfs_meta_pack(out, &summary->meta);
	sfs_problems_pack(out, &summary->problems);
	sfs_unknown_types_pack(out, &summary->unknown);
}

static struct sfs_summary *unpack_summary(struct sfs_unpacker *in)
{
	const uint64_t version = sfs_unpack_number(in);
	struct sfs_summary *summary = sfs_summary_new(NULL, version, sfs_unpack_number(in));

	sfs_meta_unpack(&summary->meta, in);
	sfs_problems_unpack(&summary->problems, in);
	sfs_unknown_types_unpack(&summary->unknown, in);
	if (!in->failed && summary->meta.id && summary->meta.name)
		return summary;
	sfs_summary_drop(summary);
	return NULL;
}

static void unpack_holding(struct sfs_catalog *catalog, struct sfs_unpacker *in,
			   struct sfs_summary *summary)
{
	struct sfs_holding *holding = sfs_alloc(sizeof(*holding));

	holding->summary = summary;
	holding->key = sfs_unpack_number(in);
	holding->stamp = holding->read_stamp = sfs_unpack_number(in);
	sfs_unpack_strings(in, &holding->parts);
	holding->source.path = sfs_strdup(sfs_unpack_str(in).data);
	sfs_map_put(&catalog->holdings, holding->key, holding);
}

/* Its version shows whether the agent's side is still the same; this, whether the journal is. */
static void unpack_card(struct sfs_catalog *catalog, struct sfs_unpacker *in,
			struct sfs_summary *summary)
{
	struct sfs_card *card = sfs_map_get(&catalog->cards, sfs_key(summary->meta.id));
	const uint64_t journal_stamp = sfs_unpack_number(in);

	if (card && card->journal_stamp == journal_stamp)
		sfs_card_set_summary(card, summary);
	else
		sfs_summary_drop(summary);
}

void sfs_catalog_load(struct sfs_catalog *catalog)
{
	char *path = file_path(catalog);
	struct sfs_buf bytes = { 0 };
	uint64_t hash;

	if (!sfs_file_read(&bytes, path, SFS_RECORD_MAX) && bytes.len >= sizeof(hash)) {
		struct sfs_unpacker in = { sfs_str_head(sfs_buf_str(&bytes),
							bytes.len - sizeof(hash)) };

		memcpy(&hash, bytes.data + in.rest.len, sizeof(hash));
		if (hash != sfs_hash(sfs_cache_version(), in.rest))
			in.rest.len = 0;
		while (in.rest.len) {
			const uint64_t type = sfs_unpack_number(&in);
			struct sfs_summary *summary = unpack_summary(&in);

			if (summary)
				(type == HOLDING ? unpack_holding : unpack_card)(catalog, &in,
										 summary);
		}
	}
	sfs_buf_release(&bytes);
	free(path);
}

static void pack_all(struct sfs_buf *out, const struct sfs_catalog *catalog)
{
	SFS_MAP_EACH (slot, &catalog->holdings) {
		const struct sfs_holding *holding = slot->pointer;

		if (!holding->summary || holding->failure.cause)
			continue;
		sfs_pack_number(out, HOLDING);
		pack_summary(out, holding->summary);
		sfs_pack_number(out, holding->key);
		sfs_pack_number(out, holding->read_stamp);
		sfs_pack_strings(out, &holding->parts);
		sfs_pack_str(out, sfs_str(holding->source.path));
	}
	SFS_MAP_EACH (slot, &catalog->cards) {
		const struct sfs_card *card = slot->pointer;

		if (!card->journal_stamp || !card->summary || !card->summary->meta.journaled)
			continue;
		sfs_pack_number(out, CARD);
		pack_summary(out, sfs_summary_plain(card->summary));
		sfs_pack_number(out, card->journal_stamp);
	}
}

/* Says whether there was anything to write. */
static bool save(struct sfs_catalog *catalog)
{
	struct sfs_buf bytes = { 0 };

	sfs_cache_tidy(catalog);
	pthread_mutex_lock(&catalog->lock);

	const bool changed = catalog->unsaved;

	catalog->unsaved = false;
	if (changed)
		pack_all(&bytes, catalog);
	pthread_mutex_unlock(&catalog->lock);
	if (!changed)
		return false;

	const uint64_t hash = sfs_hash(sfs_cache_version(), sfs_buf_str(&bytes));
	char *path = file_path(catalog);

	sfs_buf_add(&bytes, &hash, sizeof(hash));
	sfs_file_write(path, sfs_buf_str(&bytes), 0);
	sfs_buf_release(&bytes);
	free(path);
	return true;
}

void sfs_catalog_save(struct sfs_catalog *catalog)
{
	/* Another process may have purged a session whose title this has just written back. */
	if (save(catalog) && catalog->is_open) {
		sfs_catalog_check_store(catalog);
		save(catalog);
	}
}

int sfs_catalog_scrub(struct sfs_catalog *catalog, const struct sfs_strings *ids)
{
	char *path = file_path(catalog);
	char *unpacked = sfs_path_join(catalog->config->cache, "unpacked");

	SFS_EACH (id, ids)
		sfs_card_refresh(sfs_catalog_card(catalog, *id));

	int err = sfs_remove_tree(path);

	if (!err)
		err = sfs_remove_matching(catalog->config->cache, SFS_TEMPORARY_PATTERN);
	if (!err) /* where earlier releases read kept copies, and a crash could leave them */
		err = sfs_remove_tree(unpacked);
	if (!err)
		err = sfs_parsed_remove(catalog->config, ids);
	pthread_mutex_lock(&catalog->lock);
	catalog->unsaved = true;
	pthread_mutex_unlock(&catalog->lock);
	sfs_catalog_save(catalog);
	free(unpacked);
	free(path);
	return err;
}
