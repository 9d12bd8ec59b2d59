/*
 * Listing the IDE's composers, from the index of keys alone. Cursor rewrites a row by replacing it,
 * which gives it a new rowid, and the index holds those. So the rowids of a composer and of its
 * bubbles are its version. In case a row is updated in place, the few composers that were written
 * last also have their newest values hashed.
 *
 * A mount scans at each of Cursor's writes, and the index has a key for every bubble ever. So the
 * last listing is remembered, and a composer's bubbles are gone through again only if it has a new
 * rowid or a row added since is one of them.
 */
#include "core/agents/cursor/cursor.h"

#include <pthread.h>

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
	int64_t row, last_row; /* its own, and the highest of that and its bubbles' */
	uint64_t rows_hash;
	uint64_t version; /* that hash, with the values if it is recent */
};

struct listing {
	SFS_ARRAY(struct composer) composers;
	int64_t last_row; /* of the table */
};

static struct {
	pthread_mutex_t lock;
	struct sfs_map by_path; /* of a database: its last listing */
} listings = { .lock = PTHREAD_MUTEX_INITIALIZER };

struct relisting {
	struct listing *fresh;
	const struct listing *last; /* or NULL */
};

struct sfs_query sfs_cursor_values(sqlite3 *db)
{
	return sfs_query_prepare(db, "SELECT value FROM cursorDiskKV WHERE key = ?1");
}

struct sfs_str sfs_cursor_value(struct sfs_query *values, const char *key)
{
	return sfs_query_first(values, key) ? sfs_column(values->row, "value")
					    : (struct sfs_str){ 0 };
}

static void clear_listing(struct listing *listing)
{
	SFS_EACH (composer, &listing->composers)
		free(composer->id);
	free(listing->composers.items);
	*listing = (struct listing){ 0 };
}

static void free_listing(struct listing *listing)
{
	if (listing)
		clear_listing(listing);
	free(listing);
}

/* Remembers `listing`, which may be NULL, and hands over the one before. */
static struct listing *swap_listing(const char *path, struct listing *listing)
{
	pthread_mutex_lock(&listings.lock);

	struct listing *last = sfs_map_get(&listings.by_path, sfs_key(path));

	sfs_map_put(&listings.by_path, sfs_key(path), listing);
	pthread_mutex_unlock(&listings.lock);
	return last;
}

static int compare_latest_first(const void *a, const void *b)
{
	return SFS_COMPARE(((const struct composer *)b)->last_row,
			   ((const struct composer *)a)->last_row);
}

static int hash_recent_values(sqlite3 *db, struct listing *listing)
{
	struct sfs_query values = sfs_query_prepare(
		db, "SELECT value FROM cursorDiskKV WHERE key = '" COMPOSER "' || ?1 UNION ALL "
		    "SELECT value FROM cursorDiskKV WHERE rowid IN "
		    "(SELECT rowid " OF_COMPOSER " ORDER BY rowid DESC LIMIT 4)");

	SFS_SORT(&listing->composers, compare_latest_first);
	for (size_t i = 0; i < listing->composers.count && i < RECENT_COMPOSERS; i++) {
		struct composer *composer = &listing->composers.items[i];

		SFS_QUERY_EACH (&values, composer->id)
			composer->version =
				sfs_hash(composer->version, sfs_column(values.row, "value"));
	}
	return sfs_query_finish(&values);
}

/* A rewritten row has a higher rowid, so any rewrite moves their total. */
static void hash_rows(struct composer *composer, struct sfs_query *bubbles)
{
	composer->rows_hash = sfs_hash_number(0, (uint64_t)composer->row);
	composer->last_row = composer->row;
	if (!sfs_query_first(bubbles, composer->id))
		return;
	for (int i = 0; i < sqlite3_column_count(bubbles->row); i++)
		composer->rows_hash = sfs_hash_number(
			composer->rows_hash, (uint64_t)sqlite3_column_int64(bubbles->row, i));
	composer->last_row = SFS_MAX(composer->row, sqlite3_column_int64(bubbles->row, 0));
}

/*
 * Maps the id of each composer of the last listing to it, unless it has a new bubble. The recent
 * ones are left out too, since the highest rowids are used again once their rows are deleted.
 */
static int find_untouched(struct sfs_map *out, sqlite3 *db, const struct listing *last)
{
	struct sfs_query added =
		sfs_query_prepare(db, "SELECT key FROM cursorDiskKV WHERE rowid > ?1");

	for (size_t i = RECENT_COMPOSERS; i < last->composers.count; i++)
		sfs_map_put(out, sfs_key(last->composers.items[i].id), &last->composers.items[i]);
	if (added.row)
		sqlite3_bind_int64(added.row, 1, last->last_row);
	while (sfs_query_next(&added)) {
		struct sfs_str key = sfs_column(added.row, "key");
		struct sfs_str id;

		if (sfs_str_take(&key, "bubbleId:") && sfs_str_split(&key, ':', &id))
			sfs_map_remove(out, sfs_hash(0, id));
	}
	return sfs_query_finish(&added);
}

static int find_last_row(int64_t *out, sqlite3 *db)
{
	struct sfs_query last = sfs_query_prepare(db, "SELECT max(rowid) FROM cursorDiskKV");

	if (sfs_query_first(&last, NULL))
		*out = sqlite3_column_int64(last.row, 0);
	return sfs_query_finish(&last);
}

static int add_composers(struct listing *listing, sqlite3 *db, const struct sfs_map *untouched)
{
	struct sfs_query keys =
		sfs_query_prepare(db, "SELECT rowid, key FROM cursorDiskKV WHERE key > '" COMPOSER
				      "' AND key < 'composerData;'");
	struct sfs_query bubbles =
		sfs_query_prepare(db, "SELECT max(rowid), total(rowid), count(*) " OF_COMPOSER);

	SFS_QUERY_EACH (&keys, NULL) {
		const char *id = sfs_str_skip(sfs_column(keys.row, "key"), strlen(COMPOSER)).data;
		const struct composer *known = sfs_map_get(untouched, sfs_key(id));
		struct composer composer = { sfs_strdup(id), sqlite3_column_int64(keys.row, 0) };

		if (known && known->row == composer.row) {
			composer.rows_hash = known->rows_hash;
			composer.last_row = known->last_row;
		} else {
			hash_rows(&composer, &bubbles);
		}
		composer.version = composer.rows_hash;
		SFS_PUSH(&listing->composers, composer);
	}
	sfs_query_finish(&bubbles);
	return sfs_query_finish(&keys) ? keys.err : bubbles.err;
}

static int list_composers(sqlite3 *db, void *context)
{
	const struct relisting *self = context;
	struct sfs_map untouched = { 0 };

	clear_listing(self->fresh); /* of an earlier attempt */

	int err = find_last_row(&self->fresh->last_row, db);

	if (!err && self->last)
		err = find_untouched(&untouched, db, self->last);
	if (!err)
		err = add_composers(self->fresh, db, &untouched);
	sfs_map_release(&untouched);
	return err ? err : hash_recent_values(db, self->fresh);
}

/* Those that were listed before a failure are still added. */
int sfs_cursor_ide_scan(struct sfs_scan *scan, const char *path)
{
	struct listing *last = swap_listing(path, NULL);
	struct listing *fresh = sfs_alloc(sizeof(*fresh));
	const int err = sfs_database_visit(&sfs_cursor_ide_database, path, list_composers,
					   &(struct relisting){ fresh, last });

	SFS_EACH (composer, &fresh->composers) {
		struct sfs_source *source = sfs_scan_add(scan, path);

		source->part = sfs_strdup(composer->id);
		source->version = composer->version;
	}
	free_listing(err ? fresh : swap_listing(path, fresh));
	free_listing(last);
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
