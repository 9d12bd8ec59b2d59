/*
 * The cache's directory. Any file there may be removed at any time: a process that is using it has
 * it open. Other processes, with other sources, share the directory, so a file unknown to this one
 * gets some time.
 */
#include "core/catalog/private.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/reader/download_index.h"

enum {
	DEFAULT_LIMIT_MIB = 4096,
	SWEEPS_PER_LIMIT = 8,
	KEY_DIGITS = 16,
};

#define ABANDONED (3600 * SFS_SECOND)

struct cached {
	char *path;
	uint64_t size;
	sfs_time used;
};

struct sweep {
	struct sfs_map wanted; /* the keys of the holdings that have a place in the cache */
	SFS_ARRAY(struct cached) parsed;
	uint64_t size;
};

static uint64_t limit_of(const struct sfs_config *config)
{
	const json_object *cache = sfs_json_get(config->settings, "cache");
	const double mib = sfs_json_get(cache, "max_mib") ? sfs_json_number(cache, "max_mib")
							  : DEFAULT_LIMIT_MIB;

	return (uint64_t)(SFS_MIN(mib, (double)UINT32_MAX) * (double)SFS_MIB);
}

typedef void (*judge_fn)(struct sweep *sweep, const char *path, const struct stat *st);

static void judge_stray(struct sweep *sweep, const char *path, const struct stat *st)
{
	if (sfs_now() - sfs_time_from_timespec(st->st_mtim) > ABANDONED)
		sfs_remove_tree(path);
	else
		sweep->size += (uint64_t)st->st_size;
}

static void judge_needed(struct sweep *sweep, SFS_UNUSED const char *path, const struct stat *st)
{
	sweep->size += (uint64_t)st->st_size;
}

static void judge_search(struct sweep *sweep, const char *path, const struct stat *st)
{
	if (sfs_str_starts(sfs_str(sfs_path_name(path)),
			   sfs_hex(sfs_cache_version(), KEY_DIGITS).text))
		judge_needed(sweep, path, st);
	else
		judge_stray(sweep, path, st);
}

static void judge_parsed(struct sweep *sweep, const char *path, const struct stat *st)
{
	const struct sfs_str name = sfs_str(sfs_path_name(path));
	const sfs_time used =
		SFS_MAX(sfs_time_from_timespec(st->st_atim), sfs_time_from_timespec(st->st_mtim));
	uint64_t key;

	if (name.len != KEY_DIGITS || !sfs_hex_parse(name, KEY_DIGITS, &key) ||
	    !sfs_map_find(&sweep->wanted, key)) {
		judge_stray(sweep, path, st);
		return;
	}
	sweep->size += (uint64_t)st->st_size;
	SFS_PUSH(&sweep->parsed,
		 ((struct cached){ sfs_strdup(path), (uint64_t)st->st_size, used }));
}

static void judge_all(struct sweep *sweep, const char *cache, const char *inside,
		      const char *pattern, judge_fn judge)
{
	char *dir = sfs_path_join(cache, inside);
	struct sfs_strings paths = { 0 };
	struct stat st;

	sfs_list_matching(&paths, dir, pattern);
	SFS_EACH (path, &paths)
		if (!lstat(*path, &st))
			judge(sweep, *path, &st);
	sfs_strings_release(&paths);
	free(dir);
}

static int compare_use(const void *a, const void *b)
{
	return SFS_COMPARE(((const struct cached *)a)->used, ((const struct cached *)b)->used);
}

void sfs_cache_sweep(struct sfs_catalog *catalog)
{
	const struct sfs_config *config = catalog->config;
	struct sweep sweep = { 0 };

	pthread_mutex_lock(&catalog->lock);
	catalog->cache_growth = 0;
	SFS_MAP_EACH (slot, &catalog->holdings)
		sfs_map_mark(&sweep.wanted, slot->key);
	SFS_MAP_EACH (slot, &catalog->holdings) /* the key of a download's index */
		sfs_map_mark(&sweep.wanted,
			     sfs_key(((const struct sfs_holding *)slot->pointer)->source.path));
	SFS_MAP_EACH (slot, &catalog->cards) {
		const struct sfs_card *card = slot->pointer;

		if (card->journal_stamp && !card->best)
			sfs_map_mark(&sweep.wanted, sfs_kept_key(card));
		if (card->journal_stamp)
			sfs_map_mark(&sweep.wanted, sfs_parted_key(card));
	}
	pthread_mutex_unlock(&catalog->lock);
	judge_all(&sweep, config->cache, ".", "catalog", judge_needed);
	judge_all(&sweep, config->cache, ".", "*.tmp", judge_stray);
	judge_all(&sweep, config->cache, "search", "*", judge_search);
	judge_all(&sweep, config->cache, "unpacked", "*", judge_stray);
	judge_all(&sweep, config->cache, "parsed", "*", judge_parsed);
	judge_all(&sweep, config->cache, SFS_INDEXES, "*", judge_parsed);
	SFS_SORT(&sweep.parsed, compare_use);
	SFS_EACH (file, &sweep.parsed) {
		if (sweep.size > limit_of(config)) {
			sfs_remove_tree(file->path);
			sweep.size -= file->size;
		}
		free(file->path);
	}
	free(sweep.parsed.items);
	sfs_map_release(&sweep.wanted);
}

int sfs_cache_get(struct sfs_conversation **out, struct sfs_catalog *catalog, sfs_parse_fn parse,
		  const void *context, uint64_t key, uint64_t stamp)
{
	*out = sfs_parsed_load(catalog->config, key, stamp);
	if (*out)
		return 0;

	const uint64_t step = SFS_MAX(limit_of(catalog->config) / SWEEPS_PER_LIMIT, SFS_MIB);
	const int err = sfs_parsed_make(out, catalog->config, parse, context, key, stamp);

	if (err)
		return err;
	pthread_mutex_lock(&catalog->lock);
	catalog->cache_growth += (*out)->spool.written;

	const bool is_due = catalog->cache_growth > step;

	pthread_mutex_unlock(&catalog->lock);
	if (is_due)
		sfs_cache_sweep(catalog);
	return 0;
}

void sfs_cache_tidy(struct sfs_catalog *catalog)
{
	pthread_mutex_lock(&catalog->lock);

	struct sfs_map deleted = catalog->deleted;
	const bool has_grown = catalog->cache_growth > 0;

	catalog->deleted = (struct sfs_map){ 0 };
	pthread_mutex_unlock(&catalog->lock);
	SFS_MAP_EACH (slot, &deleted)
		sfs_parsed_drop(catalog->config, slot->key);
	sfs_map_release(&deleted);
	if (has_grown)
		sfs_cache_sweep(catalog);
}
