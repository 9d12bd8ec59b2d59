/*
 * search/QUERY/ and recall/QUESTION/. Finding such a directory costs nothing, and listing it
 * searches. The last few listings are remembered, so that a name stays good while newer messages
 * change the order.
 */
#include "fs/tree/types.h"

#include <inttypes.h>

#include "core/base/error.h"
#include "core/base/utf8.h"
#include "core/search/recall.h"

enum {
	HITS_MAX = 99,
	RECALLED_MAX = 10,
	PASSAGE_COLUMNS = 400,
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

static void name_hits(struct results *out, const struct sfs_hits *hits)
{
	size_t place = 0;

	if (hits->unsearched)
		SFS_PUSH(&out->list, ((struct result){ sfs_strdup(partial_name) }));
	SFS_EACH (hit, hits) {
		struct sfs_found found;

		if (!sfs_hit_find(&found, hit, NULL)) {
			char *name = hit->shows_turn
					     ? sfs_sprintf("%02zu-%s", ++place, found.row.name)
					     : sfs_sprintf("%02zu-%s-%" PRIu32 ".md", ++place,
							   found.row.name, found.node->n);

			SFS_PUSH(&out->list, ((struct result){ name, *hit }));
		}
		sfs_found_release(&found);
	}
}

/* `file` is in search/ or recall/. The caller frees the hits and releases `question`. */
static int find_hits(struct sfs_hits *out, struct sfs_question *question,
		     const struct sfs_file *file, struct sfs_str text)
{
	const struct sfs_indexing indexing = { file->tree->mount_point ? PATIENCE_MS
								       : SFS_PATIENT };
	struct sfs_query query;

	sfs_query_parse(&query, text);

	const int err = file->parent->type == &sfs_recall_type
				? sfs_recall(out, question, file->tree->index, &query, RECALLED_MAX,
					     &indexing)
				: sfs_search(out, file->tree->index, &query, HITS_MAX, &indexing);

	sfs_query_release(&query);
	return err ? sfs_refuse(err, file->parent, NULL, SFS_STR("")) : 0;
}

static int list_hits(struct sfs_listing *out, struct sfs_file *dir)
{
	struct results results = { dir->ino };
	struct sfs_question question = { 0 };
	struct sfs_hits hits;
	const int err = find_hits(&hits, &question, dir, sfs_str(dir->name));

	if (!err)
		name_hits(&results, &hits);
	SFS_EACH (result, &results.list)
		sfs_listing_add(out, dir, S_IFLNK, result->name, result->name);
	remember(dir, &results);
	free(hits.items);
	sfs_question_release(&question);
	return err;
}

/* Any other name of a listed session does as well, as in 01-OLD-NAME or 01-OLD-NAME-7.md. */
static bool is_called(const struct result *result, const struct sfs_file *dir, const char *name)
{
	const char *end = result->hit.shows_turn ? "" : strrchr(result->name, '-');
	const size_t place_len = strcspn(result->name, "-") + 1;
	struct sfs_str session = sfs_str(name);

	if (sfs_same(result->name, name))
		return true;
	if (!result->hit.card || strncmp(result->name, name, place_len) != 0 ||
	    !sfs_str_take_end(&session, end))
		return false;

	char *given = sfs_strndup(name, session.len);
	const bool is_same =
		sfs_catalog_named(dir->tree->catalog, SFS_ALL, given) == result->hit.card ||
		sfs_catalog_named(dir->tree->catalog, SFS_SUBAGENTS, given) == result->hit.card;

	free(given);
	return is_same;
}

static bool find_remembered(struct sfs_hit *out, const struct sfs_file *dir, const char *name)
{
	bool found = false;

	pthread_mutex_lock(&dir->tree->lock);

	const struct results *results = find_recent(dir);

	for (size_t i = 0; results && !found && i < results->list.count; i++) {
		found = is_called(&results->list.items[i], dir, name);
		*out = results->list.items[i].hit;
	}
	pthread_mutex_unlock(&dir->tree->lock);
	return found;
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

	int err = find_remembered(&hit, dir, name) ? 0 : list_hits(&listing, dir);

	sfs_listing_release(&listing);
	if (err || !find_remembered(&hit, dir, name))
		return err ? err : -ENOENT;
	if (!hit.card) {
		*out = sfs_file_new(dir, &mark, name, name);
		return 0;
	}
	err = sfs_hit_find(&found, &hit, NULL);
	if (!err)
		err = sfs_link_to_session(out, dir, name, hit.card,
					  hit.shows_turn ? NULL : found.path);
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

struct answer {
	struct sfs_buf *out;
	const struct sfs_question *question;
	const struct sfs_hit *hit;
	size_t place;
};

static int add_answer(void *context)
{
	struct answer *answer = context;
	struct sfs_buf text = { 0 };
	struct sfs_found found;
	int err = sfs_hit_find(&found, answer->hit, NULL);

	if (!err)
		err = sfs_search_add_text(&text, found.state, found.node, answer->hit->is_in_chat);
	if (!err) {
		const struct sfs_item *item = &found.node->item;

		sfs_buf_printf(answer->out, "\n## %zu. %s\n\n%s, %s%s`%s/%s/%s`\n\n> ",
			       ++answer->place, found.row.name,
			       sfs_role_name(sfs_item_is_typed(item) ? SFS_USER : item->role),
			       item->time ? sfs_time_seconds(item->time).text : "",
			       item->time ? ", " : "", sfs_collection_name(found.row.collection),
			       found.row.name, found.path);
		sfs_question_add_passage(answer->out, sfs_buf_str(&text), answer->question,
					 PASSAGE_COLUMNS, "", "");
		sfs_buf_putc(answer->out, '\n');
	}
	sfs_found_release(&found);
	sfs_buf_release(&text);
	return err == -ENOENT ? 0 : err;
}

static int compose_answers(struct sfs_buf *out, struct sfs_basis *basis)
{
	struct sfs_str text = sfs_str(basis->file->name);
	struct sfs_question question = { 0 };
	struct answer answer = { out, &question };
	struct sfs_hits hits;

	sfs_str_take_end(&text, ".md");

	int err = find_hits(&hits, &question, basis->file, text);

	sfs_buf_puts(out, "# ");
	sfs_utf8_add_line(out, text, PASSAGE_COLUMNS);
	sfs_buf_puts(out, hits.unsearched ? "\n\nPartial: not all sessions are indexed yet; read "
					    "this again in a moment.\n"
					  : "\n");
	for (size_t i = 0; !err && i < hits.count; i++) {
		answer.hit = &hits.items[i];
		err = sfs_card_try(answer.hit->card, add_answer, &answer);
	}
	if (!answer.place)
		sfs_buf_puts(out, "\nNo session has any of these words.\n");
	free(hits.items);
	sfs_question_release(&question);
	return err;
}

static int lookup_question(struct sfs_file **out, struct sfs_file *dir, const char *name)
{
	static const struct sfs_file_type answers = { .kind = S_IFREG, .compose = compose_answers };

	if (!sfs_str_ends(sfs_str(name), ".md"))
		return lookup_query(out, dir, name);
	*out = sfs_file_new(dir, &answers, name, name);
	return 0;
}

const struct sfs_file_type sfs_search_type = { "search", S_IFDIR, .lookup = lookup_query };
const struct sfs_file_type sfs_recall_type = { "recall", S_IFDIR, .lookup = lookup_question };
