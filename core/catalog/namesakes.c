/*
 * Namesakes are two conversations to which an agent gave one id. One of them has that id: the one
 * that its journal is about, or else the one that was active last. Each other gets an id derived
 * from its start, and holds on to that for good once it has a journal.
 */
#include "core/catalog/private.h"

#include "core/session/keep.h"

static char *derived_id(const struct sfs_meta *meta, bool by_time)
{
	const uint64_t start =
		by_time ? sfs_hash_number(0, (uint64_t)meta->created)
			: sfs_hash(sfs_key(meta->parent), sfs_str(meta->first_prompt));
	char *rough = sfs_sprintf("%s-%s", meta->id, sfs_hex(start, 8).text);
	char *id = sfs_session_id(rough);

	free(rough);
	return id;
}

struct sfs_card *sfs_card_for(struct sfs_catalog *catalog, const struct sfs_meta *meta)
{
	for (int by_time = 0; by_time <= 1; by_time++) {
		char *id = derived_id(meta, by_time);
		struct sfs_card *card = sfs_map_get(&catalog->cards, sfs_key(id));

		free(id);
		if (card && card->journal_stamp)
			return card;
	}
	return sfs_card_at(catalog, meta->id);
}

/* Files that record no time take it from the disk, so two copies of one differ in that. */
static bool differs_in_time(const struct sfs_meta *a, const struct sfs_meta *b)
{
	return a->activity.count && b->activity.count && a->created != b->created;
}

/* A copy of `owner`, an earlier version of it, or a stub, is no other conversation. */
static bool is_namesake(const struct sfs_holding *holding, const struct sfs_holding *owner)
{
	const struct sfs_meta *own = &holding->summary->meta;
	const struct sfs_meta *other = &owner->summary->meta;

	if (sfs_is_stub(holding))
		return false;
	if (own->parent && other->parent && !sfs_same(own->parent, other->parent) && own->subagent)
		return !sfs_same(own->first_prompt, other->first_prompt);
	return (differs_in_time(own, other) && !holding->source.part == !owner->source.part) ||
	       (own->first_prompt && other->first_prompt &&
		!sfs_same(own->first_prompt, other->first_prompt));
}

static bool has_namesakes(const struct sfs_card *card)
{
	SFS_EACH (holding, &card->holdings)
		if (*holding != card->best && sfs_same((*holding)->summary->meta.id, card->id) &&
		    is_namesake(*holding, card->best))
			return true;
	return false;
}

/* NULL if it has no journal. The caller releases it. */
static json_object *read_about(const struct sfs_card *card)
{
	struct sfs_session *session = sfs_session_new(card->catalog->config, card->id, NULL);
	json_object *about = sfs_journal_read(&session->journal)
				     ? NULL
				     : json_object_get(sfs_kept_about(&session->ledger));

	sfs_session_free(session);
	return about;
}

static const struct sfs_holding *find_owner(const struct sfs_card *card, const json_object *about)
{
	const struct sfs_holding *owner = card->best;

	SFS_EACH (holding, &card->holdings)
		if (sfs_json_is(about, "source", (*holding)->source.path))
			return *holding;
	SFS_EACH (holding, &card->holdings)
		if (sfs_json_time(about, "created") == (*holding)->summary->meta.created &&
		    sfs_json_time(about, "created") != owner->summary->meta.created)
			owner = *holding;
	return owner;
}

static void part(struct sfs_card *card, const json_object *about)
{
	const struct sfs_holding *owner = card->best ? find_owner(card, about) : NULL;

	for (size_t i = card->holdings.count; owner && i--;) {
		struct sfs_holding *holding = card->holdings.items[i];
		const struct sfs_meta *meta = &holding->summary->meta;

		if (holding == owner || !is_namesake(holding, owner))
			continue;

		char *id = derived_id(meta, differs_in_time(meta, &owner->summary->meta));

		sfs_holding_move(holding, sfs_card_at(card->catalog, id));
		free(id);
	}
}

void sfs_part_namesakes(struct sfs_catalog *catalog)
{
	struct sfs_cards shared = { 0 };

	pthread_mutex_lock(&catalog->lock);
	SFS_MAP_EACH (slot, &catalog->cards)
		if (has_namesakes(slot->pointer))
			SFS_PUSH(&shared, slot->pointer);
	pthread_mutex_unlock(&catalog->lock);
	SFS_EACH (card, &shared) {
		json_object *about = read_about(*card);

		pthread_mutex_lock(&catalog->lock);
		part(*card, about);
		sfs_catalog_unlock(catalog);
		json_object_put(about);
	}
	free(shared.items);
}
