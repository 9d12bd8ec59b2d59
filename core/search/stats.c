#include "core/search/stats.h"

#include <errno.h>

#include "core/catalog/projects.h"
#include "core/search/prices.h"
#include "core/search/shown.h"

#define MINUTE (60 * SFS_SECOND)

static const char unknown[] = "unknown";

/* What one message adds, or what an agent has recorded for a session as a whole. */
struct share {
	uint64_t identity, fingerprint, usage_key; /* the first is 0 for the session's */
	sfs_time time;
	char *model;
	struct sfs_usage usage;
};

SFS_NAMED_ARRAY(shares, struct share);

struct gathering {
	struct sfs_stats *stats;
	const json_object *prices;
	struct sfs_stats_scope scope;
	struct sfs_projects projects;
	struct sfs_map rows; /* by the sfs_key() of ids */
	int64_t minute;	     /* that the next three are for */
	struct sfs_word day, week, month;
	struct sfs_map places[SFS_GROUPINGS]; /* by name: one more than a tally's index */
	struct sfs_map messages, usages;      /* already counted */
};

static uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* A journal's total also has what was replaced, so it is believed only if no message has usage. */
static void add_remainder(struct shares *out, const struct sfs_meta *meta,
			  const struct sfs_usage *sum)
{
	const struct sfs_usage rest = {
		.input = excess(meta->usage.input, sum->input),
		.output = excess(meta->usage.output, sum->output),
		.cache_read = excess(meta->usage.cache_read, sum->cache_read),
		.cache_write = excess(meta->usage.cache_write, sum->cache_write),
		.reasoning = excess(meta->usage.reasoning, sum->reasoning),
		.cost = SFS_MAX(meta->usage.cost - sum->cost, 0),
	};

	if ((sfs_usage_tokens(&rest) || (rest.cost > 0 && sfs_usage_is_empty(sum))) &&
	    (!meta->journaled || sfs_usage_is_empty(sum)))
		SFS_PUSH(out, ((struct share){ .usage_key = sfs_key(meta->id),
					       .time = meta->updated,
					       .model = sfs_strdup(meta->model),
					       .usage = rest }));
}

/* A branch may hold a reply as it stood when the branch was made, and another the whole of it. */
static void take_final_usage(struct shares *shares)
{
	struct sfs_map finals = { 0 };

	SFS_EACH (share, shares) {
		const struct share *final = sfs_map_get(&finals, share->usage_key);

		if (share->usage_key && (!final || share->usage.output > final->usage.output))
			sfs_map_put(&finals, share->usage_key, share);
	}
	SFS_EACH (share, shares) {
		const struct share *final = sfs_map_get(&finals, share->usage_key);

		if (share->usage_key && final)
			share->usage = final->usage;
	}
	sfs_map_release(&finals);
}

static void clear_shares(struct shares *shares)
{
	SFS_EACH (share, shares)
		free(share->model);
	shares->count = 0;
}

static int read_state(void *context, const struct sfs_state *state)
{
	struct shares *out = context;
	struct sfs_nodes nodes = { 0 };
	struct sfs_usage sum = { 0 };
	int err = 0;

	clear_shares(out);
	sfs_shown_messages(&nodes, state);
	for (size_t i = 0; !err && i < nodes.count; i++) {
		const struct sfs_item *item = &nodes.items[i]->item;
		struct sfs_message message = { 0 };

		err = sfs_graph_load(&message, state->graph, nodes.items[i]);
		SFS_PUSH(out, ((struct share){ sfs_node_identity(nodes.items[i]), item->fingerprint,
					       message.usage_key,
					       item->time ? item->time : state->meta.created,
					       sfs_strdup(message.model), message.usage }));
		sfs_usage_add(&sum, &message.usage);
		sfs_message_release(&message);
	}
	take_final_usage(out);
	add_remainder(out, &state->meta, &sum);
	free(nodes.items);
	return err;
}

static struct sfs_tally *tally_for(struct gathering *gathering, enum sfs_grouping grouping,
				   const char *name)
{
	struct sfs_tallies *tallies = &gathering->stats->groups[grouping];
	struct sfs_map_slot *slot = sfs_map_insert(&gathering->places[grouping], sfs_key(name));

	if (!slot->number) {
		SFS_PUSH(tallies, ((struct sfs_tally){ sfs_strdup(name) }));
		slot->number = tallies->count;
	}
	return &tallies->items[slot->number - 1];
}

static void add_to(struct sfs_tally *tally, const struct sfs_tally *more)
{
	tally->sessions += tally->last_session != more->last_session;
	tally->last_session = more->last_session;
	tally->messages += more->messages;
	tally->unpriced += more->unpriced;
	tally->estimated += more->estimated;
	sfs_usage_add(&tally->usage, &more->usage);
}

static void note_periods(struct gathering *gathering, sfs_time time)
{
	if (time / MINUTE == gathering->minute && *gathering->day.text)
		return;
	gathering->minute = time / MINUTE;
	gathering->day = sfs_time_local(time, SFS_LOCAL_DAY);
	gathering->week = sfs_time_local(time, SFS_LOCAL_WEEK);
	gathering->month = sfs_time_local(time, SFS_LOCAL_MONTH);
}

/* An edited reply names its original as the owner of its usage, which holds within one session. */
static bool is_new_usage(struct gathering *gathering, const struct share *share, uint64_t session,
			 uint64_t message)
{
	if (sfs_usage_is_empty(&share->usage))
		return false;

	const uint64_t key = share->usage_key;
	const bool is_new_here = sfs_map_mark(
		&gathering->usages, sfs_hash_number(session, key ? key : share->identity));

	return sfs_map_mark(&gathering->usages,
			    key ? sfs_hash_number(key, share->usage.input) : message) &&
	       is_new_here;
}

static void count_share(struct gathering *gathering, const struct share *share,
			const struct sfs_meta *meta, const char *session, bool is_in_scope)
{
	const uint64_t message =
		sfs_hash_number(share->identity ^ share->fingerprint, (uint64_t)share->time);
	struct sfs_tally more = { .last_session = sfs_key(meta->id) };
	const char *model = share->model;

	more.messages = share->identity && sfs_map_mark(&gathering->messages, message);
	if (is_new_usage(gathering, share, more.last_session, message)) {
		model = model ? model : meta->model ? meta->model : unknown;

		const struct sfs_cost cost =
			sfs_cost_of(&share->usage, model, share->identity != 0, gathering->prices);

		more.usage = share->usage;
		more.usage.cost = cost.dollars;
		more.unpriced = cost.unpriced;
		more.estimated = cost.is_estimate ? cost.dollars : 0;
	} else if (!more.messages) {
		return;
	}
	if (!is_in_scope || !sfs_period_holds(gathering->scope.period, share->time))
		return;
	note_periods(gathering, share->time);

	const char *project = sfs_project_name(&gathering->projects, meta->cwd);
	const char *const names[] = { [SFS_PER_DAY] = share->time ? gathering->day.text : unknown,
				      [SFS_PER_WEEK] = share->time ? gathering->week.text : unknown,
				      [SFS_PER_MONTH] =
					      share->time ? gathering->month.text : unknown,
				      [SFS_PER_SESSION] = session,
				      [SFS_PER_PROJECT] = project ? project : unknown,
				      [SFS_PER_AGENT] = meta->agent ? meta->agent : unknown,
				      [SFS_PER_MODEL] = model };

	add_to(&gathering->stats->total, &more);
	for (enum sfs_grouping grouping = 0; grouping < SFS_GROUPINGS; grouping++)
		if (names[grouping])
			add_to(tally_for(gathering, grouping, names[grouping]), &more);
}

/* What two sessions share goes to the one that is no fork, or else to the older. */
static int compare_age(const void *first, const void *second)
{
	const struct sfs_meta *a = &((const struct sfs_row *)first)->summary->meta;
	const struct sfs_meta *b = &((const struct sfs_row *)second)->summary->meta;

	if (!a->parent != !b->parent)
		return a->parent ? 1 : -1;
	return a->created != b->created ? SFS_COMPARE(a->created, b->created)
					: strcmp(a->id, b->id);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct sfs_tally *)a)->name, ((const struct sfs_tally *)b)->name);
}

static int compare_tokens(const void *a, const void *b)
{
	const uint64_t first = sfs_usage_tokens(&((const struct sfs_tally *)a)->usage);
	const uint64_t second = sfs_usage_tokens(&((const struct sfs_tally *)b)->usage);

	return first != second ? SFS_COMPARE(second, first) : compare_names(a, b);
}

static const char *starter_name(const struct gathering *gathering, const struct sfs_row *row)
{
	for (int depth = 0; depth < SFS_GENERATIONS_MAX && row->summary->meta.subagent; depth++) {
		const struct sfs_row *parent =
			sfs_map_get(&gathering->rows, sfs_key(row->summary->meta.parent));

		if (!parent)
			break;
		row = parent;
	}
	return row->name;
}

/* A session out of scope is read all the same, since it may own what another has copied. */
static void count_row(struct gathering *gathering, const struct sfs_row *row)
{
	const struct sfs_stats_scope *scope = &gathering->scope;
	const struct sfs_meta *meta = &row->summary->meta;
	const bool is_in_scope = (!scope->agent || sfs_same(scope->agent, meta->agent)) &&
				 (!scope->project ||
				  sfs_project_is(&gathering->projects, meta->cwd, scope->project));
	const char *session = starter_name(gathering, row);
	struct shares shares = { 0 };
	const int err = meta->updated < scope->period.from
				? 0
				: sfs_card_read(row->card, read_state, &shares);

	gathering->stats->unreadable += err && err != -ENOENT;
	for (size_t i = 0; !err && i < shares.count; i++)
		count_share(gathering, &shares.items[i], meta, session, is_in_scope);
	clear_shares(&shares);
	free(shares.items);
}

void sfs_stats_gather(struct sfs_stats *out, struct sfs_catalog *catalog,
		      struct sfs_stats_scope scope)
{
	*out = (struct sfs_stats){ 0 };

	struct gathering gathering = {
		out, sfs_json_get(sfs_catalog_config(catalog)->settings, "prices"), scope
	};
	struct sfs_rows rows = { 0 };

	tzset();
	sfs_catalog_rows(&rows, catalog);
	sfs_projects_find(&gathering.projects, &rows);
	SFS_SORT(&rows, compare_age);
	SFS_EACH (row, &rows)
		sfs_map_put(&gathering.rows, sfs_key(row->summary->meta.id), row);
	for (size_t i = 0; i < rows.count; i++) {
		if (rows.items[i].collection != SFS_TRASH)
			count_row(&gathering, &rows.items[i]);
		if (scope.progress)
			scope.progress(scope.context, i + 1, rows.count);
	}
	for (enum sfs_grouping grouping = 0; grouping < SFS_GROUPINGS; grouping++) {
		SFS_SORT(&out->groups[grouping],
			 sfs_is_by_period(grouping) ? compare_names : compare_tokens);
		sfs_map_release(&gathering.places[grouping]);
	}
	sfs_map_release(&gathering.messages);
	sfs_map_release(&gathering.usages);
	sfs_map_release(&gathering.rows);
	sfs_projects_release(&gathering.projects);
	sfs_rows_release(&rows);
}

void sfs_stats_release(struct sfs_stats *stats)
{
	for (size_t i = 0; i < SFS_GROUPINGS; i++) {
		SFS_EACH (tally, &stats->groups[i])
			free(tally->name);
		free(stats->groups[i].items);
	}
}
