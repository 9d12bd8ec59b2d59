#include "fs/cli/list.h"

#include <inttypes.h>
#include <strings.h>

#include "core/catalog/projects.h"
#include "core/views/meta_file.h"

enum {
	TITLE_COLUMNS = 50,
	TITLE_MIN = 16,
	AGENT_COLUMNS = 11,
	MODEL_COLUMNS = 18,
	OTHER_COLUMNS = 57
};

struct entry {
	const struct sfs_row *row;
	size_t number;
};

bool sfs_row_is_numbered(const struct sfs_row *row)
{
	return row->collection == SFS_ALL && !row->summary->meta.hidden;
}

bool sfs_row_mentions(const struct sfs_row *row, const char *text)
{
	const struct sfs_meta *meta = &row->summary->meta;
	const char *const fields[] = { sfs_meta_label(meta), row->name, meta->first_prompt,
				       meta->cwd };

	for (size_t i = 0; i < SFS_COUNT(fields); i++)
		if (fields[i] && strcasestr(fields[i], text))
			return true;
	return false;
}

static void add_cells(struct sfs_buf *out, const char *number, const char *title, const char *count,
		      const char *agent, const char *model, const char *age)
{
	const size_t columns = sfs_terminal_columns();

	sfs_buf_printf(out, "%4s  ", number);
	sfs_add_cell(out, title,
		     columns ? SFS_MAX(SFS_MIN(columns, 160), OTHER_COLUMNS + TITLE_MIN + 1) -
				       OTHER_COLUMNS - 1
			     : TITLE_COLUMNS);
	sfs_buf_printf(out, " %5s  %s", count, sfs_colour(SFS_DIM));
	sfs_add_cell(out, agent, AGENT_COLUMNS);
	sfs_buf_putc(out, ' ');
	sfs_add_cell(out, model, MODEL_COLUMNS);
	sfs_buf_printf(out, " %s%s\n", age, sfs_colour(SFS_NORMAL));
}

void sfs_add_list_heading(struct sfs_buf *out)
{
	sfs_buf_puts(out, sfs_colour(SFS_DIM));
	add_cells(out, "#", "TITLE", "MSGS", "AGENT", "MODEL", "ACTIVE");
}

void sfs_add_list_row(struct sfs_buf *out, const struct sfs_row *row, size_t number)
{
	const struct sfs_meta *meta = &row->summary->meta;
	const bool goes_by_name = !meta->title && sfs_same(meta->agent, SFS_OWN_AGENT);
	char *label = number ? sfs_sprintf("%zu", number) : sfs_strdup("-");
	char *count = sfs_sprintf("%" PRIu32, meta->messages);

	add_cells(out, label, goes_by_name ? row->name : sfs_meta_label(meta), count, meta->agent,
		  meta->model ? meta->model : "-", sfs_age(meta->updated).text);
	free(label);
	free(count);
}

static void add_json_row(struct sfs_buf *out, const struct entry *entry)
{
	struct sfs_meta meta = entry->row->summary->meta;
	char *path = sfs_cli_row_path(entry->row);

	meta.name = entry->row->name;
	sfs_buf_putc(out, '{');
	if (entry->number)
		sfs_json_put_int(out, "number", (int64_t)entry->number);
	sfs_json_put_text(out, "path", path);
	sfs_meta_put_summary(out, &meta);
	sfs_json_put_text(out, "label", sfs_meta_label(&meta));
	sfs_buf_putc(out, '}');
	free(path);
}

static const struct sfs_meta *meta_of(const void *entry)
{
	return &((const struct entry *)entry)->row->summary->meta;
}

static int by_updated(const void *a, const void *b)
{
	return SFS_COMPARE(((const struct entry *)a)->row, ((const struct entry *)b)->row);
}

static int then_by_updated(int order, const void *a, const void *b)
{
	return order ? order : by_updated(a, b);
}

static int by_created(const void *a, const void *b)
{
	return then_by_updated(SFS_COMPARE(meta_of(b)->created, meta_of(a)->created), a, b);
}

static int by_messages(const void *a, const void *b)
{
	return then_by_updated(SFS_COMPARE(meta_of(b)->messages, meta_of(a)->messages), a, b);
}

static int by_title(const void *a, const void *b)
{
	return then_by_updated(strcasecmp(sfs_meta_label(meta_of(a)), sfs_meta_label(meta_of(b))),
			       a, b);
}

static int by_name(const void *a, const void *b)
{
	return then_by_updated(strcmp(meta_of(a)->name, meta_of(b)->name), a, b);
}

static const struct order {
	const char *name;
	int (*compare)(const void *a, const void *b);
} orders[] = { { "updated", by_updated },
	       { "created", by_created },
	       { "messages", by_messages },
	       { "title", by_title },
	       { "name", by_name } };

static bool allows(const struct sfs_cli *cli, const char *option, const char *value)
{
	return !sfs_cli_option(cli, option) || sfs_same(sfs_cli_option(cli, option), value);
}

static bool is_wanted(const struct sfs_cli *cli, const struct sfs_row *row,
		      const struct sfs_projects *projects)
{
	const struct sfs_meta *meta = &row->summary->meta;
	const char *tag = sfs_cli_option(cli, "tag");
	const char *text = sfs_cli_operand(cli, 0);

	if ((row->collection == SFS_TRASH) != (sfs_cli_option(cli, "trash") != NULL) ||
	    (row->collection != SFS_TRASH && !sfs_row_is_numbered(row) &&
	     !sfs_cli_option(cli, "all") &&
	     !(row->collection == SFS_ALL && sfs_cli_option(cli, "kind"))))
		return false;
	return allows(cli, "agent", meta->agent) && allows(cli, "kind", meta->kind) &&
	       (allows(cli, "project", sfs_project_name(projects, meta->cwd)) ||
		allows(cli, "project", meta->cwd)) &&
	       (!tag || sfs_strings_have(&meta->tags, tag)) &&
	       (!text || sfs_row_mentions(row, text));
}

static int print(const struct sfs_cli *cli, const struct entry *entries, size_t count, size_t limit)
{
	const bool as_json = sfs_cli_option(cli, "json");
	const bool reversed = sfs_cli_option(cli, "reverse");
	struct sfs_buf out = { 0 };

	if (as_json)
		sfs_buf_putc(&out, '[');
	else if (!count)
		sfs_say("no sessions%s", cli->given.count || cli->operands.count
						 ? " match"
						 : " yet; `sesfs status` shows where it looked");
	else if (sfs_terminal_columns())
		sfs_add_list_heading(&out);
	for (size_t i = 0; i < count && i < limit; i++) {
		const struct entry *entry = &entries[reversed ? count - 1 - i : i];

		if (as_json) {
			sfs_buf_puts(&out, i ? ",\n" : "\n");
			add_json_row(&out, entry);
		} else {
			sfs_add_list_row(&out, entry->row, entry->number);
		}
	}
	if (as_json)
		sfs_buf_puts(&out, "\n]\n");
	return sfs_print_buf(&out);
}

static int run(struct sfs_cli *cli)
{
	const struct order *order = orders;
	SFS_ARRAY(struct entry) entries = { 0 };
	struct sfs_projects projects = { 0 };
	struct sfs_rows rows = { 0 };
	uint64_t limit = 0;
	size_t numbered = 0;

	while (order < orders + SFS_COUNT(orders) && !allows(cli, "sort", order->name))
		order++;
	if (order == orders + SFS_COUNT(orders))
		return sfs_cli_misuse(cli,
				      "--sort takes updated, created, messages, title or name");

	int err = sfs_cli_number(&limit, cli, "limit");

	if (!err)
		err = sfs_cli_complete(cli);
	if (err)
		return err;
	sfs_catalog_rows(&rows, cli->catalog);
	sfs_projects_find(&projects, &rows);
	SFS_EACH (row, &rows) {
		const struct entry entry = { row, sfs_row_is_numbered(row) ? ++numbered : 0 };

		if (is_wanted(cli, row, &projects))
			SFS_PUSH(&entries, entry);
	}
	SFS_SORT(&entries, order->compare);
	err = print(cli, entries.items, entries.count, limit ? limit : SIZE_MAX);
	free(entries.items);
	sfs_projects_release(&projects);
	sfs_rows_release(&rows);
	return err;
}

static const struct sfs_option options[] = {
	{ "json", 0, NULL, "print a JSON array" },
	{ "sort", 0, "KEY", "updated (the default), created, messages, title or name" },
	{ "reverse", 'r', NULL, "in the opposite order" },
	{ "limit", 'n', "N", "only the first N; 0 for all" },
	{ "agent", 0, "FORMAT", "only this agent's" },
	{ "project", 0, "NAME", "only this project's, by its name or directory" },
	{ "tag", 0, "TAG", "only those with this tag" },
	{ "kind", 0, "KIND", "only main or worker sessions" },
	{ "all", 'a', NULL, "hidden sessions and subagents too" },
	{ "trash", 0, NULL, "those in the trash instead" },
	{ 0 },
};

const struct sfs_command sfs_list_command = {
	.name = "list",
	.operands = { "[TEXT]", 0, 1 },
	.summary = "list sessions, or those with TEXT in their title",
	.example = "sesfs list --agent codex --limit 10",
	.options = options,
	.run = run,
};
