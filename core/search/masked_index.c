/* A masked catalog has an index of its own, since a search there must not confirm a secret. */
#include "core/search/update.h"

/* The index's file is named after the store, so each way of masking stands as another store. */
struct masked_index {
	struct sfs_index index;
	struct sfs_config config;
	struct sfs_word store;
};

struct sfs_index *sfs_index_new_masked(struct sfs_catalog *catalog)
{
	struct masked_index *masked = sfs_alloc(sizeof(*masked));
	struct sfs_index *plain = sfs_index_new(catalog);
	const struct sfs_config *config = plain->config;

	masked->store = sfs_hex(sfs_key(config->store) ^ sfs_masking_key(config->settings), 16);
	masked->config = *config;
	masked->config.store = masked->store.text;
	masked->index = *plain;
	masked->index.config = &masked->config;
	masked->index.indexer.context = &masked->index;
	free(plain);
	return &masked->index;
}
