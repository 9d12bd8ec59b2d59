#include "core/context/context.h"

#include "core/context/plan.h"
#include "core/context/settings.h"
#include "core/context/tokens.h"

static bool is_system(const struct sfs_node *node, enum sfs_kind kind)
{
	return node && node->item.role == SFS_SYSTEM && node->item.kind == kind;
}

static uint32_t count_opening(const struct sfs_node *tip)
{
	uint32_t count = 0;

	while (is_system(sfs_path_message(tip, count + 1), SFS_PLAIN))
		count++;
	return count;
}

static struct sfs_run run_of(const struct sfs_node *tip, uint32_t first, uint32_t last)
{
	return (struct sfs_run){ sfs_path_message(tip, first), sfs_path_message(tip, last) };
}

static int find_prompt(struct sfs_context *out, const struct sfs_graph *graph,
		       const struct sfs_node *tip, uint32_t opening)
{
	json_object *prompts;
	const int err = sfs_settings_read_prompts(&prompts, graph, tip);
	const struct sfs_str override = sfs_json_str(prompts, SFS_PROMPT_OVERRIDE);

	sfs_buf_add_str(&out->prompt.content,
			override.len ? override : sfs_json_str(prompts, SFS_SYSTEM_PROMPT));
	if (opening && !override.len)
		out->opening = run_of(tip, 1, opening);
	json_object_put(prompts);
	return err;
}

static int find_tasks(struct sfs_context *out, const struct sfs_graph *graph,
		      const struct sfs_node *tip)
{
	const bool is_cleared = tip->compaction && !out->summary;
	json_object *document;

	if (!tip->plan || (is_cleared && tip->plan->depth < tip->compaction->depth))
		return 0;

	const int err = sfs_plan_read(&document, graph, tip);

	sfs_plan_add_reminder(&out->tasks.content, document);
	json_object_put(document);
	return err;
}

/* An agent may list the open tasks after its summary. The plan is newer, and takes their place. */
static int skip_reminders(uint32_t *n, const struct sfs_graph *graph, const struct sfs_node *tip)
{
	int err = 0;

	for (bool skips = true; skips && is_system(sfs_path_message(tip, *n), SFS_INJECTED);) {
		struct sfs_message message = { 0 };

		err = sfs_graph_load(&message, graph, sfs_path_message(tip, *n));
		skips = !err && sfs_is_reminder(sfs_buf_str(&message.content));
		*n += skips;
		sfs_message_release(&message);
	}
	return err;
}

static bool is_result(const struct sfs_node *node)
{
	return node && node->item.role == SFS_TOOL;
}

/* A context cannot start with tool results: takes in their call, or after a clear skips them. */
static uint32_t mend_start(const struct sfs_node *tip, uint32_t first, bool is_cleared)
{
	const struct sfs_node *node = sfs_path_message(tip, first);

	if (!is_result(node))
		return first;
	while (is_result(node) || (node && node->item.kind == SFS_COMPACTION))
		node = sfs_path_last(node->parent);
	if (!node || !(node->item.flags & SFS_ITEM_HAS_CALLS))
		return first;
	while (is_cleared && is_result(sfs_path_message(tip, first)))
		first++;
	return is_cleared ? first : node->n;
}

static int by_number(const void *a, const void *b)
{
	return SFS_COMPARE(((const struct sfs_run *)a)->first->n,
			   ((const struct sfs_run *)b)->first->n);
}

/* The runs lie between the summaries and the unsent prompts. */
static void find_runs(struct sfs_context *out, const struct sfs_node *tip, uint32_t first)
{
	for (const struct sfs_node *last = tip; last && last->n >= first;) {
		const struct sfs_node *left_out = last->unsent > sfs_path_length(last->compaction)
							  ? sfs_path_message(last, last->unsent)
							  : last->compaction;
		const uint32_t start = SFS_MAX(first, sfs_path_length(left_out) + 1);

		if (start <= last->n)
			SFS_PUSH(&out->runs, run_of(tip, start, last->n));
		last = left_out ? left_out->parent : NULL;
	}
	SFS_SORT(&out->runs, by_number);
}

/* The number of the first message that the last summary does not cover. */
static int find_start(uint32_t *first, const struct sfs_graph *graph, const struct sfs_node *tip)
{
	const struct sfs_node *summary = tip->compaction;
	struct sfs_message message = { 0 };
	int err = sfs_graph_load(&message, graph, summary);

	*first = summary->n - SFS_MIN(message.retains, summary->n - 1);
	if (*first == summary->n) {
		++*first;
		if (!err && tip->plan)
			err = skip_reminders(first, graph, tip);
	}
	*first = mend_start(tip, *first, !message.content.len);
	sfs_message_release(&message);
	return err;
}

int sfs_context_find(struct sfs_context *out, const struct sfs_graph *graph,
		     const struct sfs_node *tip)
{
	const uint32_t opening = count_opening(tip);
	uint32_t first = 1;

	*out = (struct sfs_context){ .prompt = { .role = SFS_SYSTEM },
				     .tasks = { .role = SFS_SYSTEM, .kind = SFS_INJECTED } };
	if (!tip)
		return 0;
	if (tip->compaction && (tip->compaction->item.flags & SFS_ITEM_HAS_TEXT))
		out->summary = tip->compaction;

	int err = find_prompt(out, graph, tip, opening);

	if (!err)
		err = find_tasks(out, graph, tip);
	if (!err && tip->compaction)
		err = find_start(&first, graph, tip);
	if (!err)
		find_runs(out, tip, SFS_MAX(first, opening + 1));
	return err;
}

void sfs_context_release(struct sfs_context *context)
{
	sfs_message_release(&context->prompt);
	sfs_message_release(&context->tasks);
	free(context->runs.items);
	*context = (struct sfs_context){ 0 };
}

static uint64_t run_tokens(struct sfs_run run)
{
	return run.first ? run.last->totals[SFS_TOKENS] -
				   sfs_path_total(run.first->parent, SFS_TOKENS)
			 : 0;
}

uint64_t sfs_context_tokens(const struct sfs_context *context)
{
	uint64_t tokens = run_tokens(context->opening) +
			  run_tokens((struct sfs_run){ context->summary, context->summary });

	if (context->prompt.content.len)
		tokens += sfs_message_tokens(&context->prompt);
	if (context->tasks.content.len)
		tokens += sfs_message_tokens(&context->tasks);
	SFS_EACH (run, &context->runs)
		tokens += run_tokens(*run);
	return tokens;
}

void sfs_context_messages(struct sfs_nodes *out, const struct sfs_context *context)
{
	SFS_EACH (run, &context->runs)
		sfs_path_messages(out, run->first->parent, run->last);
}
