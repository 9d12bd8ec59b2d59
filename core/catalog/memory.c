/*
 * Which sessions stay in memory. One is *loaded*, with all that reading on and writing need; or
 * *resting*, with only its published state, which is enough for readers; or neither.
 */
#include "core/catalog/private.h"

enum {
	WEIGHT_MAX = 550000, /* over all sessions; a resting message weighs 1, about 200 bytes */
	SESSION_WEIGHT = 20,
	IN_USE = 16,	   /* the newest sessions, which threads may be coming back to */
	OLDEST_EVERY = 16, /* evictions */
};

static void unlink_record(struct sfs_record *record)
{
	struct sfs_catalog *catalog = record->catalog;

	if (!record->weight)
		return;
	*(record->older ? &record->older->newer : &catalog->oldest) = record->newer;
	*(record->newer ? &record->newer->older : &catalog->newest) = record->older;
	catalog->weight -= record->weight;
	catalog->loaded--;
	record->weight = 0;
}

static size_t weight_of(const struct sfs_record *record)
{
	const struct sfs_state *state =
		record->session ? record->session->state : record->published;
	const size_t nodes = state ? sfs_graph_size(state->graph) : 0;

	return SESSION_WEIGHT + nodes * (!record->session ? 1 : record->is_cheap ? 2 : 3);
}

static void weigh(struct sfs_record *record)
{
	record->catalog->weight -= record->weight;
	record->weight = weight_of(record);
	record->catalog->weight += record->weight;
}

void sfs_memory_note_use(struct sfs_record *record)
{
	struct sfs_catalog *catalog = record->catalog;

	unlink_record(record);
	record->older = catalog->newest;
	record->newer = NULL;
	*(catalog->newest ? &catalog->newest->newer : &catalog->oldest) = record;
	catalog->newest = record;
	catalog->loaded++;
	weigh(record);
}

void sfs_record_unload(struct sfs_record *record)
{
	sfs_record_rest(record);
	sfs_state_drop(record->published);
	record->published = NULL;
	pthread_mutex_lock(&record->catalog->lock);
	record->may_rest = false;
	unlink_record(record);
	pthread_mutex_unlock(&record->catalog->lock);
}

/* The newest record that is not in use, or NULL. Each passes this place as it grows older. */
static struct sfs_record *just_passed(const struct sfs_catalog *catalog)
{
	struct sfs_record *record = catalog->newest;

	for (size_t place = 0; record && place < IN_USE; place++)
		record = record->older;
	return record;
}

/*
 * The next three give a record, locked, or NULL. They need the catalog's lock, so they only try the
 * record's.
 */
static struct sfs_record *pick_idle(struct sfs_catalog *catalog)
{
	struct sfs_record *record = just_passed(catalog);

	return record && record->may_rest && !pthread_mutex_trylock(&record->lock) ? record : NULL;
}

/*
 * Always letting the oldest go would make a walk over more than fits, as grep's is, find nothing in
 * memory the next time. So mostly one goes that the walk has just passed, if it is cheap to load.
 */
static struct sfs_record *pick_cheap(struct sfs_catalog *catalog)
{
	struct sfs_record *record = just_passed(catalog);

	if (++catalog->evictions % OLDEST_EVERY == 0)
		return NULL;
	for (size_t place = 0; record && place < IN_USE; place++, record = record->older)
		if (record->is_cheap && !pthread_mutex_trylock(&record->lock))
			return record;
	return NULL;
}

static struct sfs_record *pick_surplus(struct sfs_catalog *catalog)
{
	if (catalog->weight <= WEIGHT_MAX && catalog->loaded <= catalog->loaded_max)
		return NULL;

	struct sfs_record *cheap = pick_cheap(catalog);

	if (cheap)
		return cheap;
	for (struct sfs_record *record = catalog->oldest; record && record != catalog->newest;
	     record = record->newer)
		if (!pthread_mutex_trylock(&record->lock))
			return record;
	return NULL;
}

static void put_to_rest(struct sfs_record *record)
{
	sfs_record_rest(record);
	pthread_mutex_lock(&record->catalog->lock);
	record->may_rest = false;
	weigh(record);
	pthread_mutex_unlock(&record->catalog->lock);
}

static bool shed(struct sfs_catalog *catalog, struct sfs_record *(*pick)(struct sfs_catalog *),
		 void (*lighten)(struct sfs_record *))
{
	pthread_mutex_lock(&catalog->lock);

	struct sfs_record *record = pick(catalog);

	pthread_mutex_unlock(&catalog->lock);
	if (!record)
		return false;
	lighten(record);
	pthread_mutex_unlock(&record->lock);
	return true;
}

void sfs_memory_trim(struct sfs_catalog *catalog)
{
	shed(catalog, pick_idle, put_to_rest);
	while (shed(catalog, pick_surplus, sfs_record_unload))
		continue;
}
