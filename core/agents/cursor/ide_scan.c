/*
 * Listing the IDE's composers, from the index of keys alone. Cursor rewrites a row by replacing it,
 * which gives it a new rowid, and the index holds those. So the rowids of a composer and of its
 * bubbles are its version. In case a row is updated in place, the few composers that were written
 * last also have their newest values hashed.
 */
#include "core/agents/cursor/cursor.h"

#define COMPOSER "composerData:"
#define OF_COMPOSER                                                                              \
	"FROM cursorDiskKV WHERE key > 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || " \
	"';'"

enum {
	RECENT_COMPOSERS = 8
};

const struct sfs_database sfs_cursor_ide_database = {
	.tables = { "cursorDiskKV", "ItemTable", "composerHeaders" },
};

struct composer {
	char *id;
	uint64_t version;
	int64_t last_row;
};

SFS_NAMED_ARRAY(composers, struct composer);

struct sfs_query sfs_cursor_values(sqlite3 *db)
{
	return sfs_query_prepare(db, "SELECT value FROM cursorDiskKV WHERE key = ?1");
}

struct sfs_str sfs_cursor_value(struct sfs_query *values, const char *key)
{
	return sfs_query_first(values, key) ? sfs_column(values->row, "value")
					    : (struct sfs_str){ 0 };
}

static void forget_composers(struct composers *composers)
{
	SFS_EACH (composer, composers)
		free(composer->id);
	free(composers->items);
	*composers = (struct composers){ 0 };
}

static int compare_latest_first(const void *a, const void *b)
{
	return SFS_COMPARE(((const struct composer *)b)->last_row,
			   ((const struct composer *)a)->last_row);
}

static int hash_recent_values(sqlite3 *db, struct composers *composers)
{
	struct sfs_query values = sfs_query_prepare(
		db, "SELECT value FROM cursorDiskKV WHERE key = '" COMPOSER "' || ?1 UNION ALL "
		    "SELECT value FROM cursorDiskKV WHERE rowid IN "
		    "(SELECT rowid " OF_COMPOSER " ORDER BY rowid DESC LIMIT 4)");

	SFS_SORT(composers, compare_latest_first);
	for (size_t i = 0; i < composers->count && i < RECENT_COMPOSERS; i++) {
		struct composer *composer = &composers->items[i];

		SFS_QUERY_EACH (&values, composer->id)
			composer->version =
				sfs_hash(composer->version, sfs_column(values.row, "value"));
	}
	return sfs_query_finish(&values);
}

/* A rowid only grows, so any rewrite moves their total. */
static void add_bubbles(struct composer *composer, struct sfs_query *bubbles)
{
	if (!sfs_query_first(bubbles, composer->id))
		return;
	for (int i = 0; i < sqlite3_column_count(bubbles->row); i++)
		composer->version = sfs_hash_number(
			composer->version, (uint64_t)sqlite3_column_int64(bubbles->row, i));
	composer->last_row = SFS_MAX(composer->last_row, sqlite3_column_int64(bubbles->row, 0));
}

static int list_composers(sqlite3 *db, void *context)
{
	struct composers *composers = context;
	struct sfs_query keys =
		sfs_query_prepare(db, "SELECT rowid, key FROM cursorDiskKV WHERE key > '" COMPOSER
				      "' AND key < 'composerData;'");
	struct sfs_query bubbles =
		sfs_query_prepare(db, "SELECT max(rowid), total(rowid), count(*) " OF_COMPOSER);

	forget_composers(composers); /* of an earlier attempt */
	SFS_QUERY_EACH (&keys, NULL) {
		const struct sfs_str id =
			sfs_str_skip(sfs_column(keys.row, "key"), strlen(COMPOSER));
		const int64_t row = sqlite3_column_int64(keys.row, 0);
		struct composer composer = { sfs_strdup(id.data), sfs_hash_number(0, (uint64_t)row),
					     row };

		add_bubbles(&composer, &bubbles);
		SFS_PUSH(composers, composer);
	}
	sfs_query_finish(&bubbles);
	if (sfs_query_finish(&keys))
		return keys.err;
	return bubbles.err ? bubbles.err : hash_recent_values(db, composers);
}

/* Those that were listed before a failure are still added. */
int sfs_cursor_ide_scan(struct sfs_scan *scan, const char *path)
{
	struct composers composers = { 0 };
	const int err =
		sfs_database_visit(&sfs_cursor_ide_database, path, list_composers, &composers);

	SFS_EACH (composer, &composers) {
		struct sfs_source *source = sfs_scan_add(scan, path);

		source->part = sfs_strdup(composer->id);
		source->version = composer->version;
	}
	forget_composers(&composers);
	return err;
}

struct search {
	struct sfs_map *found;
	const struct sfs_strings *ids;
};

static int find_composers(sqlite3 *db, void *context)
{
	const struct search *search = context;
	struct sfs_query bubble = sfs_query_prepare(db, "SELECT rowid " OF_COMPOSER " LIMIT 1");

	SFS_EACH (id, search->ids)
		if (sfs_query_first(&bubble, *id))
			sfs_map_mark(search->found, sfs_key(*id));
	return sfs_query_finish(&bubble);
}

/* A failure is reported by the scan of the database itself. */
void sfs_cursor_ide_find(struct sfs_map *out, const char *path, const struct sfs_strings *ids)
{
	sfs_database_visit(&sfs_cursor_ide_database, path, find_composers,
			   &(struct search){ out, ids });
}
