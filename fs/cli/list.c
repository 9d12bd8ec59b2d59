#include "fs/cli/cli.h"

#include <inttypes.h>

#include "core/views/meta_file.h"

enum {
	TITLE_COLUMNS = 50,
	TITLE_MIN = 16,
	AGENT_COLUMNS = 11,
	MODEL_COLUMNS = 18,
	OTHER_COLUMNS = 57
};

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

void sfs_add_list_entry(struct sfs_buf *out, const struct sfs_list_entry *entry)
{
	const struct sfs_row *row = entry->row;
	const struct sfs_meta *meta = &row->summary->meta;
	const bool goes_by_name = !meta->title && sfs_same(meta->agent, SFS_OWN_AGENT);
	char *label = entry->number ? sfs_sprintf("%zu", entry->number) : sfs_strdup("-");
	char *count = sfs_sprintf("%" PRIu32, meta->messages);

	add_cells(out, label, goes_by_name ? row->name : sfs_meta_label(meta), count, meta->agent,
		  meta->model ? meta->model : "-", sfs_age(meta->updated).text);
	free(label);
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
		sfs_add_list_heading(&out);
	for (size_t i = 0; i < count && i < limit; i++) {
		const struct sfs_list_entry *entry = &list->items[reversed ? count - 1 - i : i];

		if (as_json) {
			sfs_buf_puts(&out, i ? ",\n" : "\n");
			add_json_row(&out, entry);
		} else {
			sfs_add_list_entry(&out, entry);
		}
	}
	if (as_json)
		sfs_buf_puts(&out, "\n]\n");
	return sfs_print_buf(&out);
}

static int run(struct sfs_cli *cli)
{
	static const char *const orders[] = {
		[SFS_BY_UPDATED] = "updated",	[SFS_BY_CREATED] = "created",
		[SFS_BY_MESSAGES] = "messages", [SFS_BY_TITLE] = "title",
		[SFS_BY_NAME] = "name",		NULL
	};
	struct sfs_list list = { 0 };
	int order = SFS_BY_UPDATED;
	uint64_t limit = 0;

	if (sfs_cli_choice(&order, cli, "sort", orders) || sfs_cli_number(&limit, cli, "limit"))
		return SFS_EXIT_USAGE;

	const struct sfs_list_query query = {
		.text = sfs_cli_operand(cli, 0),
		.agent = sfs_cli_option(cli, "agent"),
		.tag = sfs_cli_option(cli, "tag"),
		.project = sfs_cli_option(cli, "project"),
		.kind = sfs_cli_option(cli, "kind"),
		.all = sfs_cli_option(cli, "all"),
		.trash = sfs_cli_option(cli, "trash"),
		.order = (enum sfs_list_order)order,
	};
	int err = sfs_cli_complete(cli);

	if (err)
		return err;
	sfs_list_find(&list, cli->catalog, query);
	err = print(cli, &list, limit ? limit : SIZE_MAX);
	sfs_list_release(&list);
	return err;
}

const struct sfs_command sfs_list_command = {
	.name = "list",
	.operands = { "[TEXT]", 0, 1 },
	.summary = "list sessions, or those with TEXT in their title",
	.example = "sesfs list --sort messages --limit 10",
	.options = {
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
	},
	.run = run,
};
