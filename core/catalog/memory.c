/*
 * Which sessions stay in memory. One is *loaded*, with all that reading on and writing need; or
 * *resting*, with only its published state, which is enough for readers; or neither.
 */
#include "core/catalog/private.h"

enum {
	WEIGHT_MAX = 590000, /* over all sessions; a resting message weighs 1, about 200 bytes */
	SESSION_WEIGHT = 20,
	CARD_WEIGHT = 20, /* its summary and inodes, which cannot be let go */
	CARDS_WEIGHT_MAX = WEIGHT_MAX / 3 * 2,
	IN_USE = 16,	   /* the newest sessions, which threads may be coming back to */
	OLDEST_EVERY = 16, /* evictions */
};

static void unlink_card(struct sfs_card *card)
{
	struct sfs_catalog *catalog = card->catalog;

	if (!card->weight)
		return;
	*(card->older ? &card->older->newer : &catalog->oldest) = card->newer;
	*(card->newer ? &card->newer->older : &catalog->newest) = card->older;
	catalog->weight -= card->weight;
	catalog->loaded--;
	card->weight = 0;
}

static size_t weight_of(const struct sfs_card *card)
{
	const struct sfs_state *state = card->session ? card->session->state : card->published;
	const size_t nodes = state ? sfs_graph_size(state->graph) : 0;
	const size_t of_masking = card->catalog->mask ? nodes : 0;

	return SESSION_WEIGHT + of_masking + nodes * (!card->session ? 1 : card->is_cheap ? 2 : 3);
}

static void weigh(struct sfs_card *card)
{
	card->catalog->weight -= card->weight;
	card->weight = weight_of(card);
	card->catalog->weight += card->weight;
}

void sfs_memory_note_use(struct sfs_card *card)
{
	struct sfs_catalog *catalog = card->catalog;

	unlink_card(card);
	card->older = catalog->newest;
	card->newer = NULL;
	*(catalog->newest ? &catalog->newest->newer : &catalog->oldest) = card;
	catalog->newest = card;
	catalog->loaded++;
	weigh(card);
}

void sfs_card_unload(struct sfs_card *card)
{
	sfs_card_rest(card);
	sfs_state_drop(card->published);
	card->published = NULL;
	sfs_masking_release(&card->masking);
	pthread_mutex_lock(&card->catalog->lock);
	card->may_rest = false;
	unlink_card(card);
	pthread_mutex_unlock(&card->catalog->lock);
}

/* The newest card that is not in use, or NULL. Each passes this place as it grows older. */
static struct sfs_card *just_passed(const struct sfs_catalog *catalog)
{
	struct sfs_card *card = catalog->newest;

	for (size_t place = 0; card && place < IN_USE; place++)
		card = card->older;
	return card;
}

/* The next three give a locked card, or NULL. Under the catalog's lock, they only try a card's. */
static struct sfs_card *pick_idle(struct sfs_catalog *catalog)
{
	struct sfs_card *card = just_passed(catalog);

	return card && card->may_rest && !pthread_mutex_trylock(&card->lock) ? card : NULL;
}

/*
 * Always letting the oldest go would make a walk over more than fits, as grep's is, find nothing in
 * memory the next time. So mostly one goes that the walk has just passed, if it is cheap to load.
 */
static struct sfs_card *pick_cheap(struct sfs_catalog *catalog)
{
	struct sfs_card *card = just_passed(catalog);

	if (++catalog->evictions % OLDEST_EVERY == 0)
		return NULL;
	for (size_t place = 0; card && place < IN_USE; place++, card = card->older)
		if (card->is_cheap && !pthread_mutex_trylock(&card->lock))
			return card;
	return NULL;
}

static struct sfs_card *pick_surplus(struct sfs_catalog *catalog)
{
	const size_t cards = SFS_MIN(catalog->cards.count * CARD_WEIGHT, CARDS_WEIGHT_MAX);

	if (catalog->weight + cards <= WEIGHT_MAX && catalog->loaded <= catalog->loaded_max)
		return NULL;

	struct sfs_card *cheap = pick_cheap(catalog);

	if (cheap)
		return cheap;
	for (struct sfs_card *card = catalog->oldest; card && card != catalog->newest;
	     card = card->newer)
		if (!pthread_mutex_trylock(&card->lock))
			return card;
	return NULL;
}

static void put_to_rest(struct sfs_card *card)
{
	sfs_card_rest(card);
	pthread_mutex_lock(&card->catalog->lock);
	card->may_rest = false;
	weigh(card);
	pthread_mutex_unlock(&card->catalog->lock);
}

static bool shed(struct sfs_catalog *catalog, struct sfs_card *(*pick)(struct sfs_catalog *),
		 void (*lighten)(struct sfs_card *))
{
	pthread_mutex_lock(&catalog->lock);

	struct sfs_card *card = pick(catalog);

	pthread_mutex_unlock(&catalog->lock);
	if (!card)
		return false;
	lighten(card);
	pthread_mutex_unlock(&card->lock);
	return true;
}

void sfs_memory_trim(struct sfs_catalog *catalog)
{
	shed(catalog, pick_idle, put_to_rest);
	while (shed(catalog, pick_surplus, sfs_card_unload))
		continue;
}
