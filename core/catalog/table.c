/* The catalog's tables: which holding stands for which session, and what each session is called. */
#include "core/catalog/private.h"

#include "core/base/error.h"
#include "core/message/name.h"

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
	sfs_unknown_types_release(&summary->unknown);
	sfs_summary_drop(summary->plain);
	sfs_mask_drop(summary->mask);
	free(summary);
}

/* Takes `plain` over. */
static struct sfs_summary *mask_summary(struct sfs_summary *plain, struct sfs_mask *base)
{
	struct sfs_summary *summary = sfs_summary_new(&plain->meta, plain->version, plain->exact);

	summary->plain = plain;
	summary->mask = sfs_mask_for(base, plain->meta.cwd);
	sfs_mask_meta(&summary->meta, summary->mask, NULL);
	sfs_problems_add_all(&summary->problems, &plain->problems);
	return summary;
}

uint64_t sfs_source_key(const struct sfs_source *source)
{
	return sfs_hash(sfs_hash(sfs_key(source->agent->name), sfs_str(source->path)),
			sfs_str(source->part));
}

uint64_t sfs_name_key(enum sfs_collection collection, const char *name)
{
	return sfs_hash(sfs_hash_number(0, collection), sfs_str(name));
}

uint64_t sfs_version(uint64_t source_key, uint64_t source_stamp, uint64_t journal_stamp)
{
	return sfs_hash_number(source_key ^ source_stamp, journal_stamp);
}

uint64_t sfs_card_version(const struct sfs_card *card)
{
	const struct sfs_holding *best = card->best;

	return sfs_version(best ? best->key : 0, best ? best->stamp : 0, card->journal_stamp);
}

struct sfs_card *sfs_card_at(struct sfs_catalog *catalog, const char *id)
{
	struct sfs_map_slot *slot = sfs_map_insert(&catalog->cards, sfs_key(id));

	if (!slot->pointer) {
		struct sfs_card *card = sfs_alloc(sizeof(*card));

		card->catalog = catalog;
		card->id = sfs_strdup(id);
		pthread_mutex_init(&card->lock, NULL);
		slot->pointer = card;
	}
	return slot->pointer;
}

/* errors.log shows failures, so one that comes or goes is a change. */
void sfs_note_outcome(struct sfs_catalog *catalog, struct sfs_failure *failure, int err)
{
	catalog->generation += err || failure->cause;
	sfs_set_string(&failure->cause, err ? sfs_error_text(err) : NULL);
	failure->time = sfs_now();
}

static enum sfs_collection collection_for(const struct sfs_summary *summary)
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

static bool has_better_claim(const struct sfs_card *a, const struct sfs_card *b)
{
	const sfs_time first = a->summary->meta.created;
	const sfs_time second = b->summary->meta.created;

	if (first == second)
		return strcmp(a->id, b->id) < 0;
	return a->collection == SFS_TRASH ? first > second : first < second;
}

/*
 * Of two sessions with one name the older has it, in whichever order they are found. In the trash
 * the younger does, since it is the one that was just removed.
 */
static void claim_name(struct sfs_card *card)
{
	struct sfs_map *names = &card->catalog->names;

	sfs_set_string(&card->name, card->summary->meta.name);
	for (;;) {
		struct sfs_map_slot *slot =
			sfs_map_insert(names, sfs_name_key(card->collection, card->name));
		struct sfs_card *holder = slot->pointer;

		if (!holder || has_better_claim(card, holder)) {
			slot->pointer = card;
			if (!holder)
				return;
			card = holder;
			sfs_card_touch(card);
		}

		char *taken = card->name;

		card->catalog->has_suffixes = true;
		card->name = sfs_sprintf("%s-%s", taken, sfs_hex(sfs_key(card->id), 8).text);
		free(taken);
	}
}

/* A name that is given up passes to whoever would have had it, as it would at the next mount. */
static void release_name(struct sfs_card *card)
{
	struct sfs_catalog *catalog = card->catalog;
	struct sfs_cards heirs = { 0 };

	sfs_map_remove(&catalog->names, sfs_name_key(card->collection, card->name));
	if (!catalog->has_suffixes)
		return;
	SFS_MAP_EACH (slot, &catalog->names) {
		struct sfs_card *other = slot->pointer;

		if (sfs_str_starts(sfs_str(other->name), card->name) &&
		    !sfs_same(other->name, other->summary->meta.name))
			SFS_PUSH(&heirs, other);
	}
	SFS_EACH (heir, &heirs)
		sfs_map_remove(&catalog->names, sfs_name_key((*heir)->collection, (*heir)->name));
	SFS_EACH (heir, &heirs) {
		claim_name(*heir);
		sfs_card_touch(*heir);
	}
	free(heirs.items);
}

/* Of a purged session's file, only which session it holds is remembered. */
static void strip_holding(struct sfs_holding *holding, const struct sfs_card *card)
{
	struct sfs_summary *full = holding->summary;

	if (!full->meta.agent)
		return;
	holding->summary =
		sfs_summary_new(&(struct sfs_meta){ .id = card->id }, full->version, true);
	card->catalog->unsaved = true;
	sfs_summary_drop(full);
}

/* The cache may know of files in directories that this run does not look at. */
static void strip_holdings(const struct sfs_card *card)
{
	SFS_MAP_EACH (slot, &card->catalog->holdings) {
		struct sfs_holding *holding = slot->pointer;

		if (holding->card
			    ? holding->card == card
			    : holding->summary && sfs_same(holding->summary->meta.id, card->id))
			strip_holding(holding, card);
	}
}

bool sfs_card_is_purged(const struct sfs_card *card)
{
	return card->summary && card->summary->meta.purged;
}

static void count_as_child(struct sfs_card *card, int step)
{
	const char *parent_id = card->summary ? card->summary->meta.parent : NULL;

	if (!parent_id || sfs_same(parent_id, card->id) ||
	    (card->collection != SFS_ALL && card->collection != SFS_SUBAGENTS))
		return;

	struct sfs_card *parent = sfs_card_at(card->catalog, parent_id);

	parent->children += (size_t)step;
	sfs_card_touch(parent);
}

static bool has_same_shape(const struct sfs_meta *a, const struct sfs_meta *b)
{
	for (size_t i = 0; i < a->tags.count && a->tags.count == b->tags.count; i++)
		if (!sfs_same(a->tags.items[i], b->tags.items[i]))
			return false;
	return a->tags.count == b->tags.count && sfs_same(a->name, b->name) &&
	       sfs_same(a->cwd, b->cwd) && sfs_same(a->parent, b->parent) &&
	       sfs_same(a->agent, b->agent) && sfs_same(a->git_branch, b->git_branch) &&
	       a->activity.count == b->activity.count &&
	       a->effects.files.count == b->effects.files.count &&
	       a->effects.commits.count == b->effects.commits.count;
}

void sfs_card_set_summary(struct sfs_card *card, struct sfs_summary *summary)
{
	struct sfs_summary *old = card->summary;
	const enum sfs_collection collection = collection_for(summary);

	if (summary && card->catalog->mask)
		summary = mask_summary(summary, card->catalog->mask);
	sfs_card_touch(card);
	if (summary && summary->meta.purged && !sfs_card_is_purged(card))
		strip_holdings(card);
	if (collection == card->collection &&
	    (collection == SFS_NOWHERE || has_same_shape(&old->meta, &summary->meta))) {
		card->summary = summary;
		sfs_summary_drop(old);
		return;
	}
	count_as_child(card, -1);
	if (card->collection != SFS_NOWHERE)
		release_name(card);
	card->summary = summary;
	card->collection = collection;
	card->catalog->shape++;
	if (collection != SFS_NOWHERE)
		claim_name(card);
	count_as_child(card, 1);
	sfs_summary_drop(old);
}

bool sfs_is_stub(const struct sfs_holding *holding)
{
	const struct sfs_meta *meta = &holding->summary->meta;

	return holding->summary->exact &&
	       (!meta->messages || (meta->messages == 1 && !meta->first_prompt && !meta->topic));
}

/* An agent leaves stubs, and reports of a subagent that has a file of its own. */
static int worth(const struct sfs_holding *holding)
{
	if (sfs_is_stub(holding))
		return 0;
	return holding->source.part && !holding->source.version ? 1 : 2;
}

static bool is_better(const struct sfs_holding *a, const struct sfs_holding *b)
{
	const sfs_time first = a->summary->meta.updated;
	const sfs_time second = b->summary->meta.updated;

	if (worth(a) != worth(b))
		return worth(a) > worth(b);
	return first != second ? first > second : strcmp(a->source.path, b->source.path) > 0;
}

struct sfs_summary *sfs_best_summary(const struct sfs_card *card)
{
	struct sfs_summary *own = card->best ? card->best->summary : NULL;

	if (!own || sfs_same(own->meta.id, card->id))
		return sfs_summary_hold(own);

	struct sfs_meta meta = own->meta;

	meta.id = card->id;
	meta.name = NULL;
	return sfs_summary_new(&meta, own->version, own->exact);
}

/* A session without a journal is all that its best holding says. */
static void choose_best(struct sfs_card *card)
{
	card->best = NULL;
	SFS_EACH (holding, &card->holdings)
		if (!card->best || is_better(*holding, card->best))
			card->best = *holding;
	if (card->journal_stamp)
		sfs_card_touch(card);
	else
		sfs_card_set_summary(card, sfs_best_summary(card));
}

static void leave_card(struct sfs_holding *holding)
{
	struct sfs_card *card = holding->card;
	size_t count = 0;

	if (!card)
		return;
	SFS_EACH (other, &card->holdings)
		if (*other != holding)
			card->holdings.items[count++] = *other;
	card->holdings.count = count;
	holding->card = NULL;
	choose_best(card);
}

void sfs_holding_move(struct sfs_holding *holding, struct sfs_card *card)
{
	if (!holding->card || holding->card != card) {
		leave_card(holding);
		holding->card = card;
		SFS_PUSH(&card->holdings, holding);
	}
	if (sfs_card_is_purged(card))
		strip_holding(holding, card);
	choose_best(card);
}

void sfs_holding_set_summary(struct sfs_catalog *catalog, struct sfs_holding *holding,
			     struct sfs_summary *summary)
{
	struct sfs_summary *old = holding->summary;
	const bool stays = holding->card && sfs_same(old->meta.id, summary->meta.id);

	holding->summary = summary;
	sfs_holding_move(holding, stays ? holding->card : sfs_card_for(catalog, &summary->meta));
	sfs_summary_drop(old);
}

void sfs_holding_destroy(struct sfs_holding *holding)
{
	sfs_source_release(&holding->source);
	sfs_summary_drop(holding->summary);
	sfs_strings_release(&holding->parts);
	free(holding->failure.cause);
	free(holding);
}

void sfs_remove_holdings(struct sfs_catalog *catalog, sfs_holding_test is_gone, const void *context)
{
	SFS_ARRAY(struct sfs_holding *) gone = { 0 };

	SFS_MAP_EACH (slot, &catalog->holdings)
		if (is_gone(slot->pointer, context))
			SFS_PUSH(&gone, slot->pointer);
	SFS_EACH (holding, &gone) {
		leave_card(*holding);
		sfs_map_remove(&catalog->holdings, (*holding)->key);
		sfs_map_mark(&catalog->deleted, (*holding)->key);
		sfs_holding_destroy(*holding);
		catalog->unsaved = true;
		catalog->generation++;
	}
	free(gone.items);
}
