#include "fs/cli/cli.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/search/prices.h"
#include "core/search/stats.h"

enum {
	NAME_COLUMNS = 26,
	SESSION_COLUMNS = 60,
	FIGURE_COLUMNS = 42,
	BAR_MAX = 40,
	ROWS_SHOWN = 14,
	EIGHTHS = 8
};

static const char *const groupings[] = {
	[SFS_PER_DAY] = "day",	       [SFS_PER_PROJECT] = "project",
	[SFS_PER_AGENT] = "agent",     [SFS_PER_MODEL] = "model",
	[SFS_PER_WEEK] = "week",       [SFS_PER_MONTH] = "month",
	[SFS_PER_SESSION] = "session", NULL
};

static bool has_cost(const struct sfs_tally *tally)
{
	return tally->usage.cost > 0 || tally->unpriced < sfs_usage_tokens(&tally->usage);
}

static void add_json_tally(struct sfs_buf *out, const char *key, const struct sfs_tally *tally)
{
	const struct sfs_usage *usage = &tally->usage;

	sfs_buf_putc(out, '{');
	sfs_json_put_text(out, key, tally->name);
	sfs_json_put_int(out, "sessions", (int64_t)tally->sessions);
	sfs_json_put_int(out, "messages", (int64_t)tally->messages);
	sfs_json_put_int(out, "input_tokens", (int64_t)usage->input);
	sfs_json_put_int(out, "output_tokens", (int64_t)usage->output);
	sfs_json_put_int(out, "cache_read_tokens", (int64_t)usage->cache_read);
	sfs_json_put_int(out, "cache_write_tokens", (int64_t)usage->cache_write);
	sfs_json_put_int(out, "reasoning_tokens", (int64_t)usage->reasoning);
	sfs_json_put_int(out, "total_tokens", (int64_t)sfs_usage_tokens(usage));
	if (has_cost(tally))
		sfs_json_put_number(out, "cost", usage->cost);
	if (tally->estimated > 0)
		sfs_json_put_number(out, "estimated_cost", tally->estimated);
	sfs_json_put_int(out, "unpriced_tokens", (int64_t)tally->unpriced);
	sfs_buf_putc(out, '}');
}

static bool is_wanted(const char *by, enum sfs_grouping grouping)
{
	return by ? sfs_same(by, groupings[grouping]) : grouping <= SFS_PER_MODEL;
}

static void add_json(struct sfs_buf *out, const struct sfs_stats *stats, const char *by)
{
	sfs_buf_puts(out, "{\"total\":");
	add_json_tally(out, "name", &stats->total);
	sfs_json_put_text(out, "prices_date", stats->total.estimated > 0 ? SFS_PRICES_DATE : NULL);
	for (enum sfs_grouping grouping = 0; grouping < SFS_GROUPINGS; grouping++) {
		const struct sfs_tallies *tallies = &stats->groups[grouping];

		if (!is_wanted(by, grouping))
			continue;
		sfs_buf_printf(out, ",\n\"by_%s\":[", groupings[grouping]);
		SFS_EACH (tally, tallies) {
			sfs_buf_puts(out, tally == tallies->items ? "\n" : ",\n");
			add_json_tally(out, groupings[grouping], tally);
		}
		sfs_buf_putc(out, ']');
	}
	sfs_buf_puts(out, "}\n");
}

/* Such as 812, 45.3k or 1.2M. */
static struct sfs_word rounded(uint64_t count)
{
	const char *unit = " kMGTPE";
	double value = (double)count;
	struct sfs_word word;

	for (; value >= 999.95; unit++)
		value /= 1000;
	if (*unit == ' ')
		snprintf(word.text, sizeof(word.text), "%" PRIu64, count);
	else
		snprintf(word.text, sizeof(word.text), "%.1f%c", value, *unit);
	return word;
}

static size_t name_columns(enum sfs_grouping grouping)
{
	return grouping == SFS_PER_SESSION ? SESSION_COLUMNS : NAME_COLUMNS;
}

static void add_bar(struct sfs_buf *out, size_t taken, uint64_t tokens, uint64_t most)
{
	static const char *const ends[EIGHTHS] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	const size_t columns = sfs_terminal_columns();

	if (columns <= taken + 2 || !tokens)
		return;

	const size_t room = SFS_MIN(columns - taken - 2, (size_t)BAR_MAX);
	const size_t length = (size_t)((double)tokens / (double)most * (double)(room * EIGHTHS));

	sfs_buf_printf(out, " %s", sfs_colour(SFS_CYAN));
	for (size_t i = 0; i < length / EIGHTHS; i++)
		sfs_buf_puts(out, "█");
	sfs_buf_printf(out, "%s%s", ends[length ? length % EIGHTHS : 1], sfs_colour(SFS_NORMAL));
}

static void add_row(struct sfs_buf *out, const char *name, size_t columns,
		    const struct sfs_tally *tally)
{
	const struct sfs_usage *usage = &tally->usage;
	char *cost = has_cost(tally) ? sfs_sprintf("%s$%.2f%s", tally->estimated > 0 ? "~" : "",
						   usage->cost, tally->unpriced ? "+" : "")
				     : sfs_strdup("-");

	sfs_add_cell(out, name, columns);
	sfs_buf_printf(out, " %8" PRIu64 " %6s %6s %7s %10s", tally->messages,
		       rounded(usage->input).text, rounded(usage->output).text,
		       rounded(usage->cache_read + usage->cache_write).text, cost);
	free(cost);
}

/* With `most` rows at most: the last days, or the largest of anything else. */
static void add_table(struct sfs_buf *out, const struct sfs_stats *stats,
		      enum sfs_grouping grouping, size_t most)
{
	const struct sfs_tallies *tallies = &stats->groups[grouping];
	const size_t count = SFS_MIN(tallies->count, most);
	const size_t first = grouping == SFS_PER_DAY ? tallies->count - count : 0;
	uint64_t longest = 0;

	for (size_t i = first; i < first + count; i++)
		longest = SFS_MAX(longest, sfs_usage_tokens(&tallies->items[i].usage));
	sfs_buf_printf(out, "%sby %-*s %8s %6s %6s %7s %10s%s\n", sfs_colour(SFS_BOLD),
		       (int)name_columns(grouping) - 3, groupings[grouping], "messages", "input",
		       "output", "cached", "cost", sfs_colour(SFS_NORMAL));
	for (size_t i = first; i < first + count; i++) {
		add_row(out, tallies->items[i].name, name_columns(grouping), &tallies->items[i]);
		add_bar(out, name_columns(grouping) + FIGURE_COLUMNS,
			sfs_usage_tokens(&tallies->items[i].usage), longest);
		sfs_buf_putc(out, '\n');
	}
	if (count < tallies->count)
		sfs_buf_printf(out, "%sand %zu more; `sesfs stats --by %s` shows all%s\n",
			       sfs_colour(SFS_DIM), tallies->count - count, groupings[grouping],
			       sfs_colour(SFS_NORMAL));
	sfs_buf_putc(out, '\n');
}

static void add_tables(struct sfs_buf *out, const struct sfs_stats *stats, const char *by)
{
	char *label = sfs_sprintf("total: %" PRIu64 " session%s", stats->total.sessions,
				  sfs_plural(stats->total.sessions));

	for (enum sfs_grouping grouping = 0; grouping < SFS_GROUPINGS; grouping++)
		if (is_wanted(by, grouping) && stats->groups[grouping].count)
			add_table(out, stats, grouping, by ? SIZE_MAX : ROWS_SHOWN);
	add_row(out, label,
		sfs_same(by, groupings[SFS_PER_SESSION]) ? SESSION_COLUMNS : NAME_COLUMNS,
		&stats->total);
	sfs_buf_putc(out, '\n');
	if (stats->total.estimated > 0)
		sfs_buf_printf(out,
			       "%s~ is an estimate by the list prices of " SFS_PRICES_DATE
			       ", whatever your plan charges%s\n",
			       sfs_colour(SFS_DIM), sfs_colour(SFS_NORMAL));
	if (stats->total.unpriced)
		sfs_buf_printf(out,
			       "%s%s tokens have no price; \"prices\" in config.json sets them%s\n",
			       sfs_colour(SFS_DIM), rounded(stats->total.unpriced).text,
			       sfs_colour(SFS_NORMAL));
	free(label);
}

static int run(struct sfs_cli *cli)
{
	const char *by = sfs_cli_option(cli, "by");
	struct sfs_buf out = { 0 };
	struct sfs_stats_scope scope = { .project = sfs_cli_project(cli),
					 .agent = sfs_cli_agent(cli),
					 .progress = sfs_show_progress,
					 .context = (void *)"Counting" };
	struct sfs_stats stats;

	if (sfs_cli_period(&scope.period, cli))
		return SFS_EXIT_USAGE;

	const int err = sfs_cli_complete(cli);

	if (err)
		return err;
	sfs_stats_gather(&stats, cli->catalog, scope);
	(sfs_cli_option(cli, "json") ? add_json : add_tables)(&out, &stats, by);
	if (stats.unreadable)
		sfs_say("left out: %zu that could not be read; see `sesfs cat errors.log`",
			stats.unreadable);
	sfs_stats_release(&stats);
	return sfs_print_buf(&out);
}

const struct sfs_command sfs_stats_command = {
	.name = "stats",
	.operands = { "" },
	.summary = "count messages, tokens and cost by day, project, agent and model",
	.example = "sesfs stats --by week --since 2026-01-01",
	.options = {
		{ "json", 0, NULL, "print a JSON object, with exact counts" },
		{ "by", 0, "WHAT", "one table, whole: day, week, month, project, agent, model or session", groupings },
		SFS_SCOPE_OPTIONS,
	},
	.run = run,
};
