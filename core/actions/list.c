#include "core/actions/list.h"

#include <strings.h>

static bool mentions(const struct sfs_row *row, const char *text)
{
	const struct sfs_meta *meta = &row->summary->meta;
	const char *const fields[] = { sfs_meta_label(meta), row->name, meta->first_prompt,
				       meta->cwd };

	for (size_t i = 0; i < SFS_COUNT(fields); i++)
		if (fields[i] && strcasestr(fields[i], text))
			return true;
	return false;
}

static bool allows(const char *wanted, const char *value)
{
	return !wanted || sfs_same(wanted, value);
}

static bool was_active(const struct sfs_meta *meta, struct sfs_period period)
{
	if (sfs_period_holds(period, meta->created) || sfs_period_holds(period, meta->updated))
		return true;
	SFS_EACH (time, &meta->activity)
		if (sfs_period_holds(period, *time))
			return true;
	return false;
}

static bool is_wanted(const struct sfs_list_entry *entry, const struct sfs_list_query *query,
		      const struct sfs_projects *projects)
{
	const struct sfs_row *row = entry->row;
	const struct sfs_meta *meta = &row->summary->meta;
	const bool is_shown = query->all || entry->number || row->collection == SFS_TRASH ||
			      (row->collection == SFS_ALL && query->kind);

	return is_shown && (row->collection == SFS_TRASH) == query->trash &&
	       allows(query->agent, meta->agent) && allows(query->kind, meta->kind) &&
	       (!query->project || sfs_project_is(projects, meta->cwd, query->project)) &&
	       was_active(meta, query->period) &&
	       (!query->tag || sfs_strings_have(&meta->tags, query->tag)) &&
	       (!query->text || mentions(row, query->text));
}

static int compare_metas(const struct sfs_meta *a, const struct sfs_meta *b,
			 const struct sfs_list_query *query)
{
	const char *first = query->first_cwd;

	if (first && sfs_same(a->cwd, first) != sfs_same(b->cwd, first))
		return sfs_same(a->cwd, first) ? -1 : 1;
	switch (query->order) {
	case SFS_BY_CREATED:
		return SFS_COMPARE(b->created, a->created);
	case SFS_BY_MESSAGES:
		return SFS_COMPARE(b->messages, a->messages);
	case SFS_BY_TITLE:
		return strcasecmp(sfs_meta_label(a), sfs_meta_label(b));
	case SFS_BY_NAME:
		return strcmp(a->name, b->name);
	default:
		return 0;
	}
}

/* A tie goes by the catalog's rows, which have the most recently active first. */
static int compare_entries(const void *first, const void *second, void *query)
{
	const struct sfs_row *a = ((const struct sfs_list_entry *)first)->row;
	const struct sfs_row *b = ((const struct sfs_list_entry *)second)->row;
	const int order = compare_metas(&a->summary->meta, &b->summary->meta, query);

	return order ? order : SFS_COMPARE(a, b);
}

void sfs_list_find(struct sfs_list *list, struct sfs_catalog *catalog, struct sfs_list_query query)
{
	size_t numbered = 0;

	sfs_list_release(list);
	sfs_catalog_rows(&list->rows, catalog);
	sfs_projects_find(&list->projects, &list->rows);
	SFS_EACH (row, &list->rows) {
		const bool has_number = row->collection == SFS_ALL && !row->summary->meta.hidden;
		const struct sfs_list_entry entry = { row, has_number ? ++numbered : 0,
						      sfs_project_name(&list->projects,
								       row->summary->meta.cwd) };

		if (is_wanted(&entry, &query, &list->projects))
			SFS_PUSH(list, entry);
	}
	if (list->count)
		qsort_r(list->items, list->count, sizeof(*list->items), compare_entries, &query);
}

struct sfs_card *sfs_numbered_session(struct sfs_catalog *catalog, uint64_t number)
{
	struct sfs_list list = { 0 };

	sfs_list_find(&list, catalog, (struct sfs_list_query){ 0 });

	struct sfs_card *card =
		number && number <= list.count ? list.items[number - 1].row->card : NULL;

	sfs_list_release(&list);
	return card;
}

void sfs_list_release(struct sfs_list *list)
{
	sfs_rows_release(&list->rows);
	sfs_projects_release(&list->projects);
	free(list->items);
	*list = (struct sfs_list){ 0 };
}
