/* The catalog's tables: which holding stands for which session, and what each session is called. */
#include "core/catalog/private.h"

#include "core/actions/keeper.h"

struct sfs_summary *sfs_summary_new(const struct sfs_meta *meta, uint64_t version, bool exact)
{
	struct sfs_summary *summary = sfs_alloc(sizeof(*summary));

	atomic_init(&summary->owners, 1);
	if (meta)
		sfs_meta_copy(&summary->meta, meta);
	if (meta && !meta->name)
		summary->meta.name = sfs_meta_default_name(meta);
	summary->version = version;
	summary->exact = exact;
	return summary;
}

struct sfs_summary *sfs_summary_hold(struct sfs_summary *summary)
{
	if (summary)
		atomic_fetch_add(&summary->owners, 1);
	return summary;
}

void sfs_summary_drop(struct sfs_summary *summary)
{
	if (!summary || atomic_fetch_sub(&summary->owners, 1) != 1)
		return;
	sfs_meta_release(&summary->meta);
	sfs_problems_release(&summary->problems);
	free(summary);
}

uint64_t sfs_source_key(const struct sfs_source *source)
{
	return sfs_hash(sfs_hash(sfs_key(source->format->name), sfs_str(source->path)),
			sfs_str(source->part));
}

uint64_t sfs_name_key(enum sfs_shelf shelf, const char *name)
{
	return sfs_hash(sfs_hash_number(0, shelf), sfs_str(name));
}

uint64_t sfs_version(uint64_t source_key, uint64_t source_stamp, uint64_t journal_stamp)
{
	return sfs_hash_number(source_key ^ source_stamp, journal_stamp);
}

uint64_t sfs_record_version(const struct sfs_record *record)
{
	const struct sfs_holding *best = record->best;

	return sfs_version(best ? best->key : 0, best ? best->stamp : 0, record->journal_stamp);
}

struct sfs_record *sfs_record_at(struct sfs_catalog *catalog, const char *id)
{
	struct sfs_map_slot *slot = sfs_map_insert(&catalog->records, sfs_key(id));

	if (!slot->pointer) {
		struct sfs_record *record = sfs_alloc(sizeof(*record));

		record->catalog = catalog;
		record->id = sfs_strdup(id);
		pthread_mutex_init(&record->lock, NULL);
		slot->pointer = record;
	}
	return slot->pointer;
}

void sfs_record_touch(struct sfs_record *record)
{
	struct sfs_catalog *catalog = record->catalog;

	catalog->generation++;
	sfs_keeper_wake(catalog);
	sfs_worker_wake(&catalog->indexer);
	if (catalog->observer && !record->to_tell) {
		record->to_tell = true;
		SFS_PUSH(&catalog->untold, record);
	}
}

void sfs_catalog_unlock(struct sfs_catalog *catalog)
{
	struct sfs_record **records = catalog->untold.count ? catalog->untold.items : NULL;
	const size_t count = catalog->untold.count;

	for (size_t i = 0; i < count; i++)
		records[i]->to_tell = false;
	if (records)
		memset(&catalog->untold, 0, sizeof(catalog->untold));
	pthread_mutex_unlock(&catalog->lock);
	for (size_t i = 0; i < count; i++)
		catalog->observer(catalog->observer_context, records[i]);
	free(records);
}

static enum sfs_shelf shelf_for(const struct sfs_summary *summary)
{
	const struct sfs_meta *meta = summary ? &summary->meta : NULL;

	if (!meta || meta->purged)
		return SFS_NOWHERE;
	if (meta->trashed)
		return SFS_TRASH;
	if (summary->exact && !meta->messages && !meta->journaled)
		return SFS_NOWHERE;
	return meta->subagent ? SFS_SUBAGENTS : SFS_ALL;
}

static bool has_better_claim(const struct sfs_record *a, const struct sfs_record *b)
{
	const sfs_time first = a->summary->meta.created;
	const sfs_time second = b->summary->meta.created;

	if (first == second)
		return strcmp(a->id, b->id) < 0;
	return a->shelf == SFS_TRASH ? first > second : first < second;
}

/*
 * Of two sessions with one name the older keeps it, in whichever order they are found. In the trash
 * the younger does, since it is the one that was just removed.
 */
static void claim_name(struct sfs_record *record)
{
	struct sfs_map *names = &record->catalog->names;

	sfs_set_string(&record->name, record->summary->meta.name);
	for (;;) {
		struct sfs_map_slot *slot =
			sfs_map_insert(names, sfs_name_key(record->shelf, record->name));
		struct sfs_record *holder = slot->pointer;

		if (!holder || has_better_claim(record, holder)) {
			slot->pointer = record;
			if (!holder)
				return;
			record = holder;
			sfs_record_touch(record);
		}

		char *taken = record->name;

		record->catalog->has_suffixes = true;
		record->name = sfs_format("%s-%s", taken, sfs_hex(sfs_key(record->id), 8).text);
		free(taken);
	}
}

/* A name that is given up passes to whoever would have had it, as it would at the next mount. */
static void release_name(struct sfs_record *record)
{
	struct sfs_catalog *catalog = record->catalog;
	SFS_ARRAY(struct sfs_record *) heirs = { 0 };

	sfs_map_remove(&catalog->names, sfs_name_key(record->shelf, record->name));
	if (!catalog->has_suffixes)
		return;
	SFS_MAP_EACH (slot, &catalog->names) {
		struct sfs_record *other = slot->pointer;

		if (sfs_str_starts(sfs_str(other->name), record->name) &&
		    !sfs_same(other->name, other->summary->meta.name))
			SFS_PUSH(&heirs, other);
	}
	SFS_EACH (heir, &heirs)
		sfs_map_remove(&catalog->names, sfs_name_key((*heir)->shelf, (*heir)->name));
	SFS_EACH (heir, &heirs) {
		claim_name(*heir);
		sfs_record_touch(*heir);
	}
	free(heirs.items);
}

/* Of a purged session's file, only which session it holds is remembered. */
static void strip_holding(struct sfs_holding *holding, const struct sfs_record *record)
{
	struct sfs_summary *full = holding->summary;

	if (!full->meta.agent)
		return;
	holding->summary =
		sfs_summary_new(&(struct sfs_meta){ .id = record->id }, full->version, true);
	record->catalog->unsaved = true;
	sfs_summary_drop(full);
}

/* The cache may know of files in directories that this run does not look at. */
static void strip_holdings(const struct sfs_record *record)
{
	SFS_MAP_EACH (slot, &record->catalog->holdings) {
		struct sfs_holding *holding = slot->pointer;

		if (holding->summary && sfs_same(holding->summary->meta.id, record->id))
			strip_holding(holding, record);
	}
}

bool sfs_record_is_purged(const struct sfs_record *record)
{
	return record->summary && record->summary->meta.purged;
}

static void count_as_child(struct sfs_record *record, int step)
{
	const char *parent_id = record->summary ? record->summary->meta.parent : NULL;

	if (!parent_id || sfs_same(parent_id, record->id) ||
	    (record->shelf != SFS_ALL && record->shelf != SFS_SUBAGENTS))
		return;

	struct sfs_record *parent = sfs_record_at(record->catalog, parent_id);

	parent->children += (size_t)step;
	sfs_record_touch(parent);
}

static bool has_same_shape(const struct sfs_meta *a, const struct sfs_meta *b)
{
	for (size_t i = 0; i < a->tags.count && a->tags.count == b->tags.count; i++)
		if (!sfs_same(a->tags.items[i], b->tags.items[i]))
			return false;
	return a->tags.count == b->tags.count && sfs_same(a->name, b->name) &&
	       sfs_same(a->cwd, b->cwd) && sfs_same(a->parent, b->parent) &&
	       sfs_same(a->agent, b->agent);
}

void sfs_record_set_summary(struct sfs_record *record, struct sfs_summary *summary)
{
	struct sfs_summary *old = record->summary;
	const enum sfs_shelf shelf = shelf_for(summary);

	sfs_record_touch(record);
	if (summary && summary->meta.purged && !sfs_record_is_purged(record))
		strip_holdings(record);
	if (shelf == record->shelf &&
	    (shelf == SFS_NOWHERE || has_same_shape(&old->meta, &summary->meta))) {
		record->summary = summary;
		sfs_summary_drop(old);
		return;
	}
	count_as_child(record, -1);
	if (record->shelf != SFS_NOWHERE)
		release_name(record);
	record->summary = summary;
	record->shelf = shelf;
	record->catalog->shape++;
	if (shelf != SFS_NOWHERE)
		claim_name(record);
	count_as_child(record, 1);
	sfs_summary_drop(old);
}

static bool is_better(const struct sfs_holding *a, const struct sfs_holding *b)
{
	const sfs_time first = a->summary->meta.updated;
	const sfs_time second = b->summary->meta.updated;

	return first != second ? first > second : strcmp(a->source.path, b->source.path) > 0;
}

/* A session without a journal is all that its best holding says. */
static void choose_best(struct sfs_record *record)
{
	record->best = NULL;
	SFS_EACH (holding, &record->holdings)
		if (!record->best || is_better(*holding, record->best))
			record->best = *holding;
	if (record->journal_stamp)
		sfs_record_touch(record);
	else
		sfs_record_set_summary(
			record, record->best ? sfs_summary_hold(record->best->summary) : NULL);
}

/* Files that record no time take it from the disk, so two copies of one differ in that. */
static bool starts_otherwise(const struct sfs_meta *hidden, const struct sfs_meta *shown)
{
	const bool is_dated =
		hidden->created != hidden->updated || shown->created != shown->updated;

	return (is_dated && hidden->created != shown->created) ||
	       (hidden->first_prompt && !sfs_same(hidden->first_prompt, shown->first_prompt)) ||
	       (hidden->parent && !sfs_same(hidden->parent, shown->parent));
}

/* A copy of the best holding, or an earlier version of it, hides nothing. */
char *sfs_holding_clash(const struct sfs_holding *holding)
{
	const struct sfs_holding *best = holding->record ? holding->record->best : NULL;
	const struct sfs_summary *own = holding->summary;

	if (!best || best == holding || (own->exact && !own->meta.messages) ||
	    !starts_otherwise(&own->meta, &best->summary->meta))
		return NULL;
	return sfs_format("its id is also that of another conversation, which is shown instead: %s",
			  best->source.path);
}

static void leave_record(struct sfs_holding *holding)
{
	struct sfs_record *record = holding->record;
	size_t count = 0;

	if (!record)
		return;
	SFS_EACH (other, &record->holdings)
		if (*other != holding)
			record->holdings.items[count++] = *other;
	record->holdings.count = count;
	holding->record = NULL;
	choose_best(record);
}

void sfs_holding_set_summary(struct sfs_catalog *catalog, struct sfs_holding *holding,
			     struct sfs_summary *summary)
{
	struct sfs_record *record = sfs_record_at(catalog, summary->meta.id);

	if (holding->record != record) {
		leave_record(holding);
		holding->record = record;
		SFS_PUSH(&record->holdings, holding);
	}
	sfs_summary_drop(holding->summary);
	holding->summary = summary;
	if (sfs_record_is_purged(record))
		strip_holding(holding, record);
	choose_best(record);
}

void sfs_holding_destroy(struct sfs_holding *holding)
{
	sfs_source_release(&holding->source);
	sfs_summary_drop(holding->summary);
	sfs_strings_release(&holding->parts);
	free(holding->failure);
	free(holding);
}

void sfs_holding_remove(struct sfs_catalog *catalog, struct sfs_holding *holding)
{
	leave_record(holding);
	sfs_map_remove(&catalog->holdings, holding->key);
	sfs_map_mark(&catalog->deleted, holding->key);
	sfs_holding_destroy(holding);
	catalog->unsaved = true;
	catalog->generation++;
}
