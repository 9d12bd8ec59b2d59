#include "core/actions/retention.h"

#include <fnmatch.h>

#include "core/base/limits.h"
#include "core/base/path.h"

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

void sfs_find_expired(struct sfs_expiry *out, const struct sfs_config *config,
		      const struct sfs_rows *rows)
{
	SFS_ARRAY(struct use) uses = { 0 };
	const sfs_time now = sfs_now();
	uint64_t total = 0;
	size_t count = 0;

	SFS_EACH (row, rows)
		if (row->collection == SFS_ALL && !row->summary->meta.pinned)
			SFS_PUSH(&uses,
				 ((struct use){ row, last_use(config, &row->summary->meta) }));
	SFS_SORT(&uses, compare_uses);
	SFS_EACH (use, &uses) {
		const uint64_t size = stored_size(config, use->row->summary->meta.id);
		const char *setting = NULL;

		total += size;
		if (exceeds((double)(now - use->time) / SFS_DAY, config, "max_age_days"))
			setting = "max_age_days";
		else if (exceeds((double)++count, config, "max_count"))
			setting = "max_count";
		else if (size && exceeds((double)total / SFS_MIB, config, "max_mib"))
			setting = "max_mib";
		if (setting)
			SFS_PUSH(out, ((struct sfs_expired){ use->row, setting }));
	}
	free(uses.items);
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

void sfs_find_stale_files(struct sfs_strings *out, const struct sfs_config *config)
{
	for (size_t i = 0; i < SFS_COUNT(temporaries); i++) {
		char *dir = sfs_path_join(config->store, temporaries[i].dir);

		if (!i || !sfs_same(temporaries[i].dir, temporaries[i - 1].dir))
			each_file(dir, note_if_stale,
				  &(struct stale_search){ out, temporaries[i].dir });
		free(dir);
	}
}
