#include "fs/cli/cli.h"

#include "core/base/utf8.h"
#include "core/context/plan.h"

enum {
	SESSION_COLUMNS = 32,
	STATUS_COLUMNS = 9,
	GOAL_COLUMNS = 60
};

static void add_cells(struct sfs_buf *out, const char *session, const char *status,
		      const char *done, const char *open, const char *goal)
{
	sfs_utf8_add_line(out, sfs_str(session), SIZE_MAX);
	sfs_buf_printf(out, "%*s",
		       SESSION_COLUMNS + 2 - (int)SFS_MIN(strlen(session), (size_t)SESSION_COLUMNS),
		       "");
	sfs_add_cell(out, status, STATUS_COLUMNS);
	sfs_buf_printf(out, " %7s %4s  ", done, open);
	sfs_utf8_add_line(out, sfs_str(goal), GOAL_COLUMNS);
	sfs_buf_putc(out, '\n');
}

/* A to-do list has no goal, so its first task stands for it. */
static void add_row(struct sfs_buf *out, const struct sfs_row *row, const json_object *document)
{
	const struct sfs_task_counts counts = sfs_plan_count(document);
	const json_object *first = sfs_json_at(sfs_json_get(document, "tasks"), 0);
	const char *goal = sfs_plan_goal(document);
	char *done = sfs_sprintf("%zu/%zu", counts.completed, counts.total);
	char *open = sfs_sprintf("%zu", counts.pending + counts.in_progress);

	add_cells(out, row->name, goal ? sfs_plan_status(document) : "-", done, open,
		  goal ? goal : sfs_json_text(first, "title"));
	free(done);
	free(open);
}

static void add_json_row(struct sfs_buf *out, const struct sfs_row *row,
			 const json_object *document)
{
	const struct sfs_task_counts counts = sfs_plan_count(document);
	char *path = sfs_row_path(row);

	sfs_buf_puts(out, out->len ? ",\n{" : "\n{");
	sfs_json_put_text(out, "path", path);
	sfs_json_put_text(out, "id", row->summary->meta.id);
	sfs_json_put_text(out, "goal", sfs_plan_goal(document));
	sfs_json_put_text(out, "status", sfs_plan_status(document));
	sfs_json_put_flag(out, "active", sfs_plan_is_active(document));
	sfs_json_put_int(out, "tasks", (int64_t)counts.total);
	sfs_json_put_int(out, "pending", (int64_t)counts.pending);
	sfs_json_put_int(out, "in_progress", (int64_t)counts.in_progress);
	sfs_json_put_int(out, "completed", (int64_t)counts.completed);
	sfs_json_put_int(out, "cancelled", (int64_t)counts.cancelled);
	sfs_buf_putc(out, '}');
	free(path);
}

static bool is_wanted(const struct sfs_cli *cli, const json_object *document)
{
	if (sfs_cli_option(cli, "active"))
		return sfs_plan_is_active(document);
	return sfs_plan_goal(document) || sfs_plan_count(document).total;
}

static int add_session(struct sfs_buf *out, const struct sfs_cli *cli, const struct sfs_row *row)
{
	json_object *document = NULL;
	struct sfs_state *state = NULL;
	int err = sfs_card_state(&state, row->card);

	if (!err)
		err = sfs_plan_read(&document, state->graph, state->current->tip);
	if (!err && is_wanted(cli, document))
		(sfs_cli_option(cli, "json") ? add_json_row : add_row)(out, row, document);
	if (err)
		sfs_say("%s: %s", row->name, sfs_error_text(err));
	json_object_put(document);
	sfs_state_drop(state);
	return err;
}

static void print(const struct sfs_cli *cli, struct sfs_str lines)
{
	const bool as_json = sfs_cli_option(cli, "json");
	struct sfs_buf out = { 0 };

	if (!as_json && !lines.len)
		sfs_say("no session has %s plan",
			sfs_cli_option(cli, "active") ? "an active" : "a");
	else if (!as_json && sfs_terminal_columns())
		add_cells(&out, "SESSION", "STATUS", "DONE", "OPEN", "GOAL");
	sfs_buf_printf(&out, as_json ? "[%s\n]\n" : "%s", lines.data);
	sfs_print_buf(&out);
}

static int run(struct sfs_cli *cli)
{
	struct sfs_rows rows = { 0 };
	struct sfs_buf lines = { 0 };
	bool missed_any = false;
	const int err = sfs_cli_complete(cli);

	if (err)
		return err;
	sfs_catalog_rows(&rows, cli->catalog);
	SFS_EACH (row, &rows)
		if (row->collection == SFS_ALL && add_session(&lines, cli, row))
			missed_any = true;
	print(cli, sfs_buf_str(&lines));
	sfs_buf_release(&lines);
	sfs_rows_release(&rows);
	return missed_any ? SFS_EXIT_FAILED : 0;
}

const struct sfs_command sfs_plans_command = {
	.name = "plans",
	.operands = { "" },
	.summary = "list the plans and to-do lists of all sessions",
	.example = "sesfs plans --active",
	.options = {
		{ "active", 0, NULL, "only plans that have not ended, and lists with an open task" },
		{ "json", 0, NULL, "print a JSON array" },
	},
	.run = run,
};
