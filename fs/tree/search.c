/*
 * search/QUERY/. Finding the directory costs nothing, and listing it searches. The last few
 * listings are remembered, so that a name stays good while newer messages change the order.
 */
#include "fs/tree/types.h"

#include <inttypes.h>

#include "core/base/error.h"
#include "core/search/search.h"

enum {
	HITS_MAX = 99,
	RECENT_MAX = 16,
	PATIENCE_MS = 2000
};

static const char partial_name[] = "00-PARTIAL-not-all-sessions-are-indexed";

struct result {
	char *name;
	struct sfs_hit hit; /* without a card, the mark of a partial listing */
};

struct results {
	uint64_t ino;
	SFS_ARRAY(struct result) list;
};

struct sfs_searches {
	struct results recent[RECENT_MAX];
	size_t next; /* the slot to reuse */
};

static void release_results(struct results *results)
{
	SFS_EACH (result, &results->list)
		free(result->name);
	free(results->list.items);
}

void sfs_searches_free(struct sfs_searches *searches)
{
	for (size_t i = 0; searches && i < RECENT_MAX; i++)
		release_results(&searches->recent[i]);
	free(searches);
}

/* Needs the tree's lock. */
static struct results *find_recent(const struct sfs_file *dir)
{
	struct sfs_searches *searches = dir->tree->searches;

	for (size_t i = 0; searches && i < RECENT_MAX; i++)
		if (searches->recent[i].ino == dir->ino)
			return &searches->recent[i];
	return NULL;
}

static void remember(const struct sfs_file *dir, const struct results *results)
{
	struct sfs_tree *tree = dir->tree;

	pthread_mutex_lock(&tree->lock);
	if (!tree->searches)
		tree->searches = sfs_alloc(sizeof(*tree->searches));

	struct results *slot = find_recent(dir);

	if (!slot)
		slot = &tree->searches->recent[tree->searches->next++ % RECENT_MAX];
	release_results(slot);
	*slot = *results;
	pthread_mutex_unlock(&tree->lock);
}

static bool recall(struct sfs_hit *out, const struct sfs_file *dir, const char *name)
{
	bool found = false;

	pthread_mutex_lock(&dir->tree->lock);

	const struct results *results = find_recent(dir);

	for (size_t i = 0; results && !found && i < results->list.count; i++) {
		found = sfs_same(results->list.items[i].name, name);
		*out = results->list.items[i].hit;
	}
	pthread_mutex_unlock(&dir->tree->lock);
	return found;
}

static void name_hits(struct results *out, const struct sfs_hits *hits)
{
	size_t place = 0;

	if (hits->unsearched)
		SFS_PUSH(&out->list, ((struct result){ sfs_strdup(partial_name) }));
	SFS_EACH (hit, hits) {
		struct sfs_found found;

		if (!sfs_hit_find(&found, hit, NULL))
			SFS_PUSH(&out->list,
				 ((struct result){ sfs_sprintf("%02zu-%s-%" PRIu32 ".md", ++place,
							       found.row.name, found.node->n),
						   *hit }));
		sfs_found_release(&found);
	}
}

static int list_hits(struct sfs_listing *out, struct sfs_file *dir)
{
	const struct sfs_indexing indexing = { dir->tree->mount_point ? PATIENCE_MS : SFS_PATIENT };
	struct results results = { dir->ino };
	struct sfs_query query;
	struct sfs_hits hits;

	sfs_query_parse(&query, sfs_str(dir->name));

	const int err = sfs_search(&hits, dir->tree->index, &query, HITS_MAX, &indexing);

	if (!err)
		name_hits(&results, &hits);
	SFS_EACH (result, &results.list)
		sfs_listing_add(out, dir, S_IFLNK, result->name, result->name);
	remember(dir, &results);
	free(hits.items);
	sfs_query_release(&query);
	return err ? sfs_refuse(err, dir->parent, NULL, SFS_STR("")) : 0;
}

static bool could_be_listed(struct sfs_str name)
{
	uint64_t place;

	return sfs_str_take_number(&name, &place) && sfs_str_starts(name, "-");
}

static int lookup_hit(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	static const struct sfs_file_type mark = { .kind = S_IFLNK, .target = "../../status.json" };
	struct sfs_listing listing = { 0 };
	struct sfs_found found;
	struct sfs_hit hit;

	if (!could_be_listed(sfs_str(name)))
		return -ENOENT;

	int err = recall(&hit, dir, name) ? 0 : list_hits(&listing, dir);

	sfs_listing_release(&listing);
	if (err || !recall(&hit, dir, name))
		return err ? err : -ENOENT;
	if (!hit.card) {
		*out = sfs_file_new(dir, &mark, name, name);
		return 0;
	}
	err = sfs_hit_find(&found, &hit, NULL);
	if (!err)
		err = sfs_link_to_session(out, dir, name, hit.card, found.path);
	sfs_found_release(&found);
	return err;
}

/* The index can change while the catalog does not, so no listing may be remembered. */
static uint64_t always_new(SFS_UNUSED const struct sfs_file *dir)
{
	return sfs_random();
}

bool sfs_is_tool_marker(const char *name)
{
	static const char *const markers[] = { ".git",	  ".gitignore", ".gitattributes",
					       ".hg",	  ".jj",	".svn",
					       ".ignore", ".rgignore",	".fdignore",
					       ".hidden", ".envrc",	".editorconfig" };

	for (size_t i = 0; i < SFS_COUNT(markers); i++)
		if (sfs_same(name, markers[i]))
			return true;
	return false;
}

static int lookup_query(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	static const struct sfs_file_type query = {
		.kind = S_IFDIR, .lookup = lookup_hit, .list = list_hits, .stamp = always_new
	};

	if (sfs_is_tool_marker(name))
		return -ENOENT;
	*out = sfs_file_new(dir, &query, name, name);
	return 0;
}

const struct sfs_file_type sfs_search_type = { "search", S_IFDIR, .lookup = lookup_query };
