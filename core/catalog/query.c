/* Questions to the catalog that need no I/O. */
#include "core/catalog/private.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/message/name.h"
#include "core/session/keep.h"

enum {
	PREFIX_MIN = 4
};

const char *sfs_collection_name(enum sfs_collection collection)
{
	return collection == SFS_TRASH	     ? ".trash"
	       : collection == SFS_SUBAGENTS ? "subagents"
					     : "all";
}

char *sfs_row_path(const struct sfs_row *row)
{
	return sfs_path_join(sfs_collection_name(row->collection), row->name);
}

const char *sfs_card_id(const struct sfs_card *card)
{
	return card->id;
}

struct sfs_catalog *sfs_card_catalog(const struct sfs_card *card)
{
	return card->catalog;
}

uint64_t sfs_catalog_generation(struct sfs_catalog *catalog)
{
	return catalog->generation;
}

uint64_t sfs_catalog_shape(struct sfs_catalog *catalog)
{
	return catalog->shape;
}

static struct sfs_row row_of(struct sfs_card *card)
{
	return (struct sfs_row){ .card = card,
				 .summary = sfs_summary_hold(card->summary),
				 .name = sfs_strdup(card->name),
				 .collection = card->collection,
				 .version = card->summary ? card->summary->version : 0,
				 .source_stamp = card->best ? card->best->stamp : 0,
				 .shares_source =
					 card->best && !sfs_is_kept_as_files(&card->best->source),
				 .has_children = card->children > 0 };
}

struct sfs_row sfs_card_row(struct sfs_card *card)
{
	if (!card)
		return (struct sfs_row){ 0 };
	pthread_mutex_lock(&card->catalog->lock);

	const struct sfs_row row = row_of(card);

	pthread_mutex_unlock(&card->catalog->lock);
	return row;
}

void sfs_row_release(struct sfs_row *row)
{
	sfs_summary_drop(row->summary);
	free(row->name);
	*row = (struct sfs_row){ 0 };
}

static int compare_activity(const struct sfs_meta *a, const struct sfs_meta *b)
{
	return a->updated != b->updated ? SFS_COMPARE(b->updated, a->updated)
					: strcmp(a->id, b->id);
}

static int compare_rows(const void *a, const void *b)
{
	return compare_activity(&((const struct sfs_row *)a)->summary->meta,
				&((const struct sfs_row *)b)->summary->meta);
}

void sfs_catalog_some_rows(struct sfs_rows *out, struct sfs_catalog *catalog,
			   bool (*wanted)(const struct sfs_summary *summary))
{
	pthread_mutex_lock(&catalog->lock);
	SFS_MAP_EACH (slot, &catalog->names)
		if (wanted(((const struct sfs_card *)slot->pointer)->summary))
			SFS_PUSH(out, row_of(slot->pointer));
	pthread_mutex_unlock(&catalog->lock);
}

void sfs_rows_release(struct sfs_rows *rows)
{
	SFS_EACH (row, rows)
		sfs_row_release(row);
	free(rows->items);
	*rows = (struct sfs_rows){ 0 };
}

static bool is_selected(const struct sfs_card *card, const struct sfs_selection *selection)
{
	for (int depth = 0; card && card->collection != SFS_NOWHERE && depth < SFS_GENERATIONS_MAX;
	     depth++) {
		const struct sfs_meta *meta = &card->summary->meta;

		if (selection->all || (selection->journaled && meta->journaled) ||
		    (selection->ids && sfs_strings_have(selection->ids, card->id)))
			return true;
		card = meta->subagent && meta->parent
			       ? sfs_map_get(&card->catalog->cards, sfs_key(meta->parent))
			       : NULL;
	}
	return false;
}

void sfs_catalog_select(struct sfs_rows *out, struct sfs_catalog *catalog,
			const struct sfs_selection *selection)
{
	pthread_mutex_lock(&catalog->lock);
	SFS_MAP_EACH (slot, &catalog->names)
		if (is_selected(slot->pointer, selection))
			SFS_PUSH(out, row_of(slot->pointer));
	pthread_mutex_unlock(&catalog->lock);
	SFS_SORT(out, compare_rows);
}

void sfs_catalog_rows(struct sfs_rows *out, struct sfs_catalog *catalog)
{
	sfs_catalog_select(out, catalog, &(struct sfs_selection){ .all = true });
}

void sfs_catalog_fates(struct sfs_map *sessions, struct sfs_catalog *catalog)
{
	pthread_mutex_lock(&catalog->lock);
	SFS_MAP_EACH (slot, sessions) {
		const struct sfs_card *card = sfs_map_get(&catalog->cards, slot->key);

		slot->number = !card || !card->summary	  ? SFS_GONE
			       : sfs_card_is_purged(card) ? SFS_PURGED
							  : SFS_PRESENT;
	}
	/* A holding without a root is known only from the cache. A purged one has no agent. */
	SFS_MAP_EACH (slot, &catalog->holdings) {
		const struct sfs_holding *holding = slot->pointer;
		struct sfs_map_slot *session =
			!holding->root && holding->summary->meta.agent
				? sfs_map_find(sessions, sfs_key(holding->summary->meta.id))
				: NULL;

		if (session)
			session->number = SFS_PRESENT;
	}
	pthread_mutex_unlock(&catalog->lock);
}

/* The second is what a name gains when another session has it too. */
static bool has_suffix(const struct sfs_card *card, uint64_t suffix)
{
	return (uint32_t)sfs_name_suffix(card->id) == suffix ||
	       (uint32_t)sfs_key(card->id) == suffix;
}

static bool was_called(const struct sfs_card *card, const char *name)
{
	char *const names[] = { sfs_meta_former_name(&card->summary->meta),
				sfs_meta_default_name(&card->summary->meta) };
	const bool was = sfs_str_starts(sfs_str(name), names[0]) || sfs_same(name, names[1]);

	free(names[0]);
	free(names[1]);
	return was;
}

/* Of sessions that share a suffix, each is reached only by a name that sesfs has given it. */
static struct sfs_card *find_by_suffix(const struct sfs_catalog *catalog,
				       enum sfs_collection collection, const char *name)
{
	const char *dash = strrchr(name, '-');
	struct sfs_card *sole = NULL;
	struct sfs_card *called = NULL;
	size_t count = 0;
	uint64_t suffix;

	if (!dash || name[0] == '.' ||
	    !sfs_hex_parse(sfs_str(dash + 1), SFS_SUFFIX_DIGITS, &suffix))
		return NULL;
	SFS_MAP_EACH (slot, &catalog->cards) {
		struct sfs_card *card = slot->pointer;

		if (!has_suffix(card, suffix))
			continue;
		count++;
		if (card->collection != collection)
			continue;
		sole = card;
		if (was_called(card, name) &&
		    (!called || card->summary->meta.created < called->summary->meta.created))
			called = card;
	}
	return count == 1 ? sole : called;
}

struct sfs_card *sfs_catalog_named(struct sfs_catalog *catalog, enum sfs_collection collection,
				   const char *name)
{
	pthread_mutex_lock(&catalog->lock);

	struct sfs_card *card = sfs_map_get(&catalog->names, sfs_name_key(collection, name));

	if (!card)
		card = find_by_suffix(catalog, collection, name);
	pthread_mutex_unlock(&catalog->lock);
	return card;
}

struct sfs_card *sfs_catalog_by_id(struct sfs_catalog *catalog, const char *id)
{
	pthread_mutex_lock(&catalog->lock);

	struct sfs_card *card = sfs_map_get(&catalog->cards, sfs_key(id));

	if (card && card->collection == SFS_NOWHERE)
		card = NULL;
	pthread_mutex_unlock(&catalog->lock);
	return card;
}

int sfs_catalog_by_prefix(struct sfs_card **out, struct sfs_catalog *catalog, const char *prefix)
{
	size_t matches = 0;

	*out = sfs_catalog_by_id(catalog, prefix);
	if (*out)
		return 0;
	pthread_mutex_lock(&catalog->lock);
	SFS_MAP_EACH (slot, &catalog->names) {
		struct sfs_card *card = slot->pointer;

		if (strlen(prefix) >= PREFIX_MIN && card->collection != SFS_TRASH &&
		    sfs_str_starts(sfs_str(card->id), prefix)) {
			*out = card;
			matches++;
		}
	}
	pthread_mutex_unlock(&catalog->lock);
	if (matches > 1)
		return sfs_fail(ENOTUNIQ, "%zu sessions have an id that starts with %s", matches,
				prefix);
	return matches ? 0 : sfs_fail(ENOENT, "there is no session \"%s\"", prefix);
}

size_t sfs_catalog_recent(struct sfs_card **out, size_t most, struct sfs_catalog *catalog)
{
	size_t count = 0;

	pthread_mutex_lock(&catalog->lock);
	SFS_MAP_EACH (slot, &catalog->names) {
		struct sfs_card *card = slot->pointer;
		size_t at = count;

		if (card->collection != SFS_ALL || card->summary->meta.hidden)
			continue;
		for (;
		     at && compare_activity(&card->summary->meta, &out[at - 1]->summary->meta) < 0;
		     at--)
			if (at < most)
				out[at] = out[at - 1];
		if (at < most)
			out[at] = card;
		count += count < most;
	}
	pthread_mutex_unlock(&catalog->lock);
	return count;
}

static void count_holding(struct sfs_source_report *source, const struct sfs_holding *holding)
{
	const struct sfs_card *card = holding->card;

	if (holding->failure.cause)
		sfs_problems_add(&source->skipped, holding->source.path, 0, holding->failure.cause);
	if (!card || card->best != holding)
		return;
	sfs_unknown_types_add_all(&source->unknown, &holding->summary->unknown);
	source->sessions += card->collection == SFS_ALL;
	source->subagents += card->collection == SFS_SUBAGENTS;
	source->empty += card->collection == SFS_NOWHERE && !holding->summary->meta.messages;
}

void sfs_catalog_report(struct sfs_report *out, struct sfs_catalog *catalog)
{
	*out = (struct sfs_report){ .polling = sfs_watch_is_polling(catalog->watch) };
	pthread_mutex_lock(&catalog->lock);
	SFS_EACH (each, &catalog->roots) {
		const struct sfs_root *root = *each;
		struct sfs_source_report source = { .agent = root->agent,
						    .dir = sfs_strdup(root->dir),
						    .exists = root->exists,
						    .chosen = root->chosen };

		sfs_problems_add_all(&source.skipped, &root->skipped);
		if (root->exists)
			SFS_MAP_EACH (slot, &catalog->holdings)
				if (((const struct sfs_holding *)slot->pointer)->root == root)
					count_holding(&source, slot->pointer);
		SFS_PUSH(&out->sources, source);
	}
	SFS_MAP_EACH (slot, &catalog->names) {
		const struct sfs_card *card = slot->pointer;

		out->collected[card->collection]++;
		out->unread += !card->summary->exact;
	}
	pthread_mutex_unlock(&catalog->lock);
}

void sfs_report_release(struct sfs_report *report)
{
	SFS_EACH (source, &report->sources) {
		free(source->dir);
		sfs_problems_release(&source->skipped);
		sfs_unknown_types_release(&source->unknown);
	}
	free(report->sources.items);
	*report = (struct sfs_report){ 0 };
}

typedef void (*problem_fn)(void *context, const struct sfs_problem *problem);

static void visit_problems(const struct sfs_summary *summary, char *path,
			   struct sfs_failure failure, problem_fn visit, void *context)
{
	if (failure.cause)
		visit(context, &(struct sfs_problem){ path, 0, failure.cause, failure.time });
	if (summary)
		SFS_EACH (problem, &summary->problems)
			visit(context, problem);
}

void sfs_catalog_problems(struct sfs_catalog *catalog, problem_fn visit, void *context)
{
	pthread_mutex_lock(&catalog->lock);
	SFS_EACH (root, &catalog->roots)
		SFS_EACH (problem, &(*root)->damaged)
			visit(context, problem);
	SFS_MAP_EACH (slot, &catalog->holdings) {
		const struct sfs_holding *holding = slot->pointer;
		char *path = holding->source.path;

		if (holding->root)
			visit_problems(holding->summary, path, holding->failure, visit, context);
	}
	SFS_MAP_EACH (slot, &catalog->cards) {
		const struct sfs_card *card = slot->pointer;
		const bool has_own = card->summary && card->summary->meta.journaled;

		visit_problems(has_own ? card->summary : NULL, card->id, card->failure, visit,
			       context);
		visit_problems(NULL, card->id, card->copy_failure, visit, context);
	}
	pthread_mutex_unlock(&catalog->lock);
}

void sfs_card_sources(struct sfs_strings *out, struct sfs_card *card)
{
	pthread_mutex_lock(&card->catalog->lock);
	SFS_EACH (holding, &card->holdings)
		sfs_strings_add_once(out, (*holding)->source.path);
	pthread_mutex_unlock(&card->catalog->lock);
}
