#include "core/actions/clean.h"

#include <fnmatch.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/session/commands.h"

/* An editor may stay open for weeks; a write of sesfs's own takes moments. */
static const struct temporary {
	const char *dir, *pattern;
	sfs_time patience;
} temporaries[] = {
	{ "sessions", SFS_TEMPORARY_PATTERN, SFS_DAY },
	{ "refused", SFS_TEMPORARY_PATTERN, SFS_DAY },
	{ "resumed", SFS_TEMPORARY_PATTERN, SFS_DAY },
	{ "scratch", ".*.sw?", 30 * SFS_DAY },
	{ "scratch", "*~", 30 * SFS_DAY },
	{ "scratch", ".#*", 30 * SFS_DAY },
	{ "scratch", "*.tmp", 30 * SFS_DAY },
	{ "scratch", "sed??????", 30 * SFS_DAY },
	{ "scratch", "4913", 30 * SFS_DAY },
};

struct use {
	const struct sfs_row *row;
	sfs_time time;
	const char *passed; /* the setting whose limit it is past, or NULL */
};

typedef void (*file_fn)(void *context, const char *path, const struct stat *st);

static char *resumed_path(const struct sfs_config *config, const char *id)
{
	return sfs_sprintf("%s/resumed/%s", config->store, id);
}

int sfs_note_resumed(const struct sfs_config *config, const char *id)
{
	char *path = resumed_path(config, id);
	const int err = sfs_file_write(path, sfs_str(sfs_time_text(sfs_now()).text), 0);

	free(path);
	return err;
}

static sfs_time last_use(const struct sfs_config *config, const struct sfs_meta *meta)
{
	char *path = resumed_path(config, meta->id);
	struct sfs_buf text = { 0 };
	const sfs_time resumed = sfs_file_read(&text, path, sizeof(struct sfs_word))
					 ? 0
					 : sfs_time_parse(sfs_buf_str(&text));

	sfs_buf_release(&text);
	free(path);
	return SFS_MAX(meta->updated, resumed);
}

/* Follows no link. */
static void each_file(const char *path, file_fn visit, void *context)
{
	struct sfs_strings children = { 0 };
	struct stat st;

	if (lstat(path, &st) < 0)
		return;
	if (S_ISDIR(st.st_mode))
		sfs_list_matching(&children, path, "*");
	else
		visit(context, path, &st);
	SFS_EACH (child, &children)
		each_file(*child, visit, context);
	sfs_strings_release(&children);
}

static void add_size(void *total, SFS_UNUSED const char *path, const struct stat *st)
{
	*(uint64_t *)total += (uint64_t)st->st_size;
}

/* What it takes in the store, which is all that emptying the trash could give back. */
static uint64_t stored_size(const struct sfs_config *config, const char *id)
{
	char *dir = sfs_session_path(config->store, id, NULL);
	uint64_t size = 0;

	each_file(dir, add_size, &size);
	free(dir);
	return size;
}

static double limit(const struct sfs_config *config, const char *key)
{
	return sfs_json_number(sfs_json_get(config->settings, "retention"), key);
}

bool sfs_has_retention(const struct sfs_config *config)
{
	return limit(config, "max_age_days") > 0 || limit(config, "max_count") > 0 ||
	       limit(config, "max_mib") > 0;
}

static bool exceeds(double value, const struct sfs_config *config, const char *key)
{
	return limit(config, key) > 0 && value > limit(config, key);
}

static int compare_uses(const void *first, const void *second)
{
	const struct use *a = first;
	const struct use *b = second;

	return a->time != b->time ? SFS_COMPARE(b->time, a->time) : SFS_COMPARE(a->row, b->row);
}

static int trash(struct sfs_card *card)
{
	struct sfs_session *session;
	const int err = sfs_card_lock(&session, card);

	return err ? err : sfs_card_finish(card, sfs_session_place(session, NULL, true));
}

/* Goes through the sessions, the most recently used first. */
static int trash_expired(struct sfs_strings *done, struct sfs_catalog *catalog, bool pretend)
{
	const struct sfs_config *config = sfs_catalog_config(catalog);
	SFS_ARRAY(struct use) uses = { 0 };
	struct sfs_rows rows = { 0 };
	const sfs_time now = sfs_now();
	uint64_t total = 0;
	size_t count = 0;
	int err = 0;

	sfs_catalog_rows(&rows, catalog);
	SFS_EACH (row, &rows)
		if (row->collection == SFS_ALL && !row->summary->meta.pinned)
			SFS_PUSH(&uses,
				 ((struct use){ row, last_use(config, &row->summary->meta) }));
	SFS_SORT(&uses, compare_uses);
	SFS_EACH (use, &uses) {
		const uint64_t size = stored_size(config, use->row->summary->meta.id);

		total += size;
		if (exceeds((double)(now - use->time) / SFS_DAY, config, "max_age_days"))
			use->passed = "max_age_days";
		else if (exceeds((double)++count, config, "max_count"))
			use->passed = "max_count";
		else if (size && exceeds((double)total / SFS_MIB, config, "max_mib"))
			use->passed = "max_mib";
	}
	SFS_EACH (use, &uses) {
		if (err || !use->passed)
			continue;
		err = pretend ? 0 : trash(use->row->card);
		if (err)
			sfs_fail_within(err, "%s", use->row->name);
		else
			sfs_strings_adopt(done, sfs_sprintf("%s %s (%s)",
							    pretend ? "would trash" : "trashed",
							    use->row->name, use->passed));
	}
	free(uses.items);
	sfs_rows_release(&rows);
	return err;
}

struct stale_search {
	struct sfs_strings *found;
	const char *dir;
};

static void note_if_stale(void *context, const char *path, const struct stat *st)
{
	const struct stale_search *search = context;
	const sfs_time age = sfs_now() - sfs_time_from_timespec(st->st_mtim);

	for (size_t i = 0; i < SFS_COUNT(temporaries); i++)
		if (sfs_same(temporaries[i].dir, search->dir) && age > temporaries[i].patience &&
		    !fnmatch(temporaries[i].pattern, sfs_path_name(path), 0))
			sfs_strings_add_once(search->found, path);
}

static void find_stale_files(struct sfs_strings *out, const struct sfs_config *config)
{
	for (size_t i = 0; i < SFS_COUNT(temporaries); i++) {
		char *dir = sfs_path_join(config->store, temporaries[i].dir);

		if (!i || !sfs_same(temporaries[i].dir, temporaries[i - 1].dir))
			each_file(dir, note_if_stale,
				  &(struct stale_search){ out, temporaries[i].dir });
		free(dir);
	}
}

int sfs_clean(struct sfs_strings *done, struct sfs_catalog *catalog, bool pretend)
{
	struct sfs_strings stale = { 0 };
	int err = trash_expired(done, catalog, pretend);

	find_stale_files(&stale, sfs_catalog_config(catalog));
	for (size_t i = 0; i < stale.count && !err; i++) {
		err = pretend ? 0 : sfs_remove_tree(stale.items[i]);
		if (!err)
			sfs_strings_adopt(done, sfs_sprintf("%s %s (a stale temporary file)",
							    pretend ? "would remove" : "removed",
							    stale.items[i]));
	}
	sfs_strings_release(&stale);
	if (!err && !pretend)
		sfs_cache_sweep(catalog);
	return err;
}
