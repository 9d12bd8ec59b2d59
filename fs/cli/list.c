#include "fs/cli/cli.h"

#include <inttypes.h>

#include "core/base/utf8.h"
#include "core/message/name.h"
#include "core/views/meta_file.h"

enum {
	NUMBER_COLUMNS = 6,
	TITLE_COLUMNS = 50,
	COUNT_COLUMNS = 8,
	AGENT_COLUMNS = 11,
	AGENT_LONGEST = 14,
	MODEL_COLUMNS = 18,
	AGE_COLUMNS = 14,
	PROJECT_COLUMNS = 16,
	NAME_MIN = 24,
	NAME_COLUMNS = 60,
	WIDE_TERMINAL = 110 /* a narrower one has no room for the agent */
};

struct cells {
	const char *number, *title, *count, *agent, *model, *age, *project, *name;
};

/* Scripts cut these columns, so they stay where they are, and any new one goes at the end. */
static void add_plain_cells(struct sfs_buf *out, const struct cells *cells)
{
	const size_t overhang =
		SFS_MAX(SFS_MIN(sfs_str(cells->agent).len, AGENT_LONGEST), AGENT_COLUMNS) -
		AGENT_COLUMNS;

	sfs_buf_printf(out, "%4s  ", cells->number);
	sfs_add_cell(out, cells->title, TITLE_COLUMNS);
	sfs_buf_printf(out, " %5s  ", cells->count);
	sfs_add_cell(out, cells->agent, AGENT_COLUMNS + overhang);
	sfs_buf_putc(out, ' ');
	sfs_add_cell(out, cells->model, MODEL_COLUMNS - overhang);
	sfs_buf_putc(out, ' ');
	sfs_add_cell(out, cells->age, AGE_COLUMNS);
	sfs_buf_putc(out, ' ');
	sfs_add_cell(out, cells->project, PROJECT_COLUMNS);
	sfs_buf_putc(out, ' ');
	sfs_utf8_add_visible(out, sfs_str(cells->name));
	sfs_buf_putc(out, '\n');
}

/* The end of a name is what a command needs of it, so that is never cut. */
static void add_name(struct sfs_buf *out, const char *name, const char *id, size_t columns)
{
	struct sfs_str words = sfs_str(name);
	const bool has_id = sfs_str_take_end(&words, id) && sfs_str_take_end(&words, "-");
	char *shown = sfs_strndup(name, has_id ? words.len : strlen(name));

	sfs_add_cell(out, shown, columns - SFS_SUFFIX_DIGITS - 1);
	sfs_buf_printf(out, " %s", sfs_colour(SFS_DIM));
	sfs_add_cell(out, id, SFS_SUFFIX_DIGITS);
	free(shown);
}

static void add_terminal_cells(struct sfs_buf *out, const struct cells *cells, const char *id,
			       size_t columns)
{
	const bool is_wide = columns >= WIDE_TERMINAL;
	const size_t taken = NUMBER_COLUMNS + PROJECT_COLUMNS + COUNT_COLUMNS + AGE_COLUMNS +
			     (is_wide ? AGENT_LONGEST + 2 : 1);
	const size_t room = SFS_MAX(columns, taken + NAME_MIN) - taken;

	sfs_buf_printf(out, "%4s  ", cells->number);
	add_name(out, cells->name, id, SFS_MIN(room, NAME_COLUMNS));
	sfs_buf_putc(out, ' ');
	sfs_add_cell(out, cells->project, PROJECT_COLUMNS);
	sfs_buf_printf(out, " %5s ", cells->count);
	if (is_wide) {
		sfs_add_cell(out, cells->agent, AGENT_LONGEST);
		sfs_buf_putc(out, ' ');
	}
	if (room > NAME_COLUMNS + NAME_MIN) {
		sfs_add_cell(out, cells->age, AGE_COLUMNS + 1);
		sfs_utf8_add_line(out, sfs_str(cells->title), room - NAME_COLUMNS - 1);
	} else {
		sfs_buf_puts(out, cells->age);
	}
	sfs_buf_printf(out, "%s\n", sfs_colour(SFS_NORMAL));
}

static void add_cells(struct sfs_buf *out, const struct cells *cells, const char *id,
		      size_t columns)
{
	if (columns)
		add_terminal_cells(out, cells, id, columns);
	else
		add_plain_cells(out, cells);
}

void sfs_add_list_heading(struct sfs_buf *out, size_t columns)
{
	sfs_buf_puts(out, sfs_colour(SFS_DIM));
	add_cells(out,
		  &(struct cells){ "#", "TITLE", "MSGS", "AGENT", "MODEL", "ACTIVE", "PROJECT",
				   "NAME" },
		  "ID", columns);
}

void sfs_add_list_entry(struct sfs_buf *out, const struct sfs_list_entry *entry, size_t columns)
{
	const struct sfs_row *row = entry->row;
	const struct sfs_meta *meta = &row->summary->meta;
	const bool goes_by_name = !meta->title && sfs_same(meta->agent, SFS_OWN_AGENT);
	const struct sfs_word age = sfs_age(meta->updated);
	char *number = entry->number ? sfs_sprintf("%zu", entry->number) : sfs_strdup("-");
	char *count = sfs_sprintf("%" PRIu32, meta->messages);
	const struct cells cells = { number,
				     goes_by_name ? row->name : sfs_meta_label(meta),
				     count,
				     meta->agent,
				     meta->model ? meta->model : "-",
				     age.text,
				     entry->project ? entry->project : "-",
				     row->name };

	add_cells(out, &cells, sfs_hex(sfs_name_suffix(meta->id), SFS_SUFFIX_DIGITS).text, columns);
	free(number);
	free(count);
}

static void add_json_row(struct sfs_buf *out, const struct sfs_list_entry *entry)
{
	struct sfs_meta meta = entry->row->summary->meta;
	char *path = sfs_row_path(entry->row);

	meta.name = entry->row->name;
	sfs_buf_putc(out, '{');
	if (entry->number)
		sfs_json_put_int(out, "number", (int64_t)entry->number);
	sfs_json_put_text(out, "path", path);
	sfs_meta_put_summary(out, &meta);
	sfs_json_put_text(out, "project", entry->project);
	sfs_json_put_text(out, "label", sfs_meta_label(&meta));
	sfs_buf_putc(out, '}');
	free(path);
}

static int print(const struct sfs_cli *cli, const struct sfs_list *list, size_t limit)
{
	const size_t count = list->count;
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
		sfs_add_list_heading(&out, sfs_terminal_columns());
	for (size_t i = 0; i < count && i < limit; i++) {
		const struct sfs_list_entry *entry = &list->items[reversed ? count - 1 - i : i];

		if (as_json) {
			sfs_buf_puts(&out, i ? ",\n" : "\n");
			add_json_row(&out, entry);
		} else {
			sfs_add_list_entry(&out, entry, sfs_terminal_columns());
		}
	}
	if (as_json)
		sfs_buf_puts(&out, "\n]\n");
	return sfs_print_buf(&out);
}

static int run(struct sfs_cli *cli)
{
	struct sfs_list list = { 0 };
	struct sfs_period period = { 0 };
	uint64_t limit = 0;

	if (sfs_cli_number(&limit, cli, "limit") || sfs_cli_period(&period, cli))
		return SFS_EXIT_USAGE;

	const struct sfs_list_query query = {
		.text = sfs_cli_operand(cli, 0),
		.agent = sfs_cli_agent(cli),
		.tag = sfs_cli_option(cli, "tag"),
		.project = sfs_cli_project(cli),
		.period = period,
		.kind = sfs_cli_option(cli, "kind"),
		.all = sfs_cli_option(cli, "all"),
		.trash = sfs_cli_option(cli, "trash"),
		.order = (enum sfs_list_order)sfs_cli_choice(cli, "sort"),
	};
	int err = sfs_cli_complete(cli);

	if (err)
		return err;
	sfs_list_find(&list, cli->catalog, query);
	err = print(cli, &list, limit ? limit : SIZE_MAX);
	sfs_list_release(&list);
	return err;
}

static const char *const orders[] = {
	[SFS_BY_UPDATED] = "updated", [SFS_BY_CREATED] = "created", [SFS_BY_MESSAGES] = "messages",
	[SFS_BY_TITLE] = "title",     [SFS_BY_NAME] = "name",	    NULL
};

const struct sfs_command sfs_list_command = {
	.name = "list",
	.operands = { "[TEXT]", 0, 1 },
	.summary = "list sessions, or those with TEXT in their title",
	.example = "sesfs list --sort messages --limit 10",
	.options = {
		{ "json", 0, NULL, "print a JSON array" },
		{ "sort", 0, "KEY", "updated (the default), created, messages, title or name", orders },
		{ "reverse", 'r', NULL, "in the opposite order" },
		{ "limit", 'n', "N", "only the first N; 0 for all" },
		SFS_SCOPE_OPTIONS,
		{ "tag", 0, "TAG", "only those with this tag" },
		{ "kind", 0, "KIND", "only those with this kind in meta.json, such as worker" },
		{ "all", 'a', NULL, "hidden sessions and subagents too" },
		{ "trash", 0, NULL, "those in the trash instead" },
	},
	.run = run,
};
