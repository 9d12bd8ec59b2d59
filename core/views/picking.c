#include "core/views/picking.h"

#include "core/base/error.h"
#include "core/context/context.h"
#include "core/context/tokens.h"

enum {
	AROUND = 3
};

const struct sfs_node *sfs_picked(const struct sfs_picking *picking, size_t index)
{
	return picking->is_listed ? picking->list.items[index]
				  : sfs_path_message(picking->tip, index + 1);
}

/* The index of the first selected message whose number is at least `n`. */
static size_t index_of(const struct sfs_picking *picking, uint64_t n)
{
	size_t low = picking->start;

	for (size_t high = picking->end; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (sfs_picked(picking, middle)->n < n)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void select_numbers(struct sfs_picking *picking, uint64_t first, uint64_t last)
{
	picking->start = index_of(picking, first);
	picking->end = index_of(picking, last + 1);
}

static void select_first(struct sfs_picking *picking, uint64_t count)
{
	picking->end = picking->start + SFS_MIN(count, picking->end - picking->start);
}

static void select_last(struct sfs_picking *picking, uint64_t count)
{
	picking->start = picking->end - SFS_MIN(count, picking->end - picking->start);
}

static void select_around(struct sfs_picking *picking, uint64_t n)
{
	if (!n || n > sfs_path_length(picking->tip)) {
		select_first(picking, 0);
		return;
	}

	const size_t at = index_of(picking, n);
	const size_t after = index_of(picking, n + 1);

	picking->start = at - SFS_MIN((size_t)AROUND, at - picking->start);
	picking->end = SFS_MIN(picking->end, after + AROUND);
}

static void select_around_line(struct sfs_picking *picking, uint64_t line)
{
	/* Each message is counted with the blank line before it, which the first lacks. */
	const struct sfs_node *node =
		line ? sfs_path_seek(picking->tip, SFS_TEXT_LINES, line) : NULL;

	select_around(picking, node ? node->n : 0);
}

/* Narrows the selection to the context's messages, and puts its summary and tasks in front. */
static void select_context(struct sfs_picking *picking)
{
	struct sfs_context context;
	struct sfs_nodes list = { 0 };
	const int err = sfs_context_find(&context, picking->state->graph, picking->tip);

	SFS_EACH (run, &context.runs) {
		const size_t end = index_of(picking, run->last->n + 1);

		for (size_t i = index_of(picking, run->first->n); i < end; i++)
			SFS_PUSH(&list, sfs_picked(picking, i));
	}
	free(picking->list.items);
	picking->list = list;
	picking->is_listed = true;
	picking->start = 0;
	picking->end = list.count;
	picking->summary = context.summary;
	picking->err = err ? err : picking->err;
	sfs_message_release(&picking->tasks);
	if (context.summary) {
		picking->tasks = context.tasks;
		context.tasks = (struct sfs_message){ 0 };
	}
	sfs_context_release(&context);
}

static bool has_calls(const struct sfs_picking *picking, size_t index)
{
	return sfs_picked(picking, index)->item.flags & SFS_ITEM_HAS_CALLS;
}

/* If a call just before `start` is left out, so are the calls made with it, and their results. */
static size_t skip_parted(const struct sfs_picking *picking, size_t start)
{
	size_t results = start;

	while (results > picking->start && sfs_picked(picking, results - 1)->item.role == SFS_TOOL)
		results--;
	if (results == picking->start || !has_calls(picking, results - 1))
		return start;
	if (results == start)
		while (start < picking->end && has_calls(picking, start))
			start++;
	while (start < picking->end && sfs_picked(picking, start)->item.role == SFS_TOOL)
		start++;
	return start;
}

static void select_tokens(struct sfs_picking *picking, uint64_t budget)
{
	if (picking->tip && picking->tip->compaction)
		select_context(picking);
	if (picking->summary)
		budget -= SFS_MIN(budget, picking->summary->item.extent.tokens);
	if (picking->tasks.content.len)
		budget -= SFS_MIN(budget, sfs_message_tokens(&picking->tasks));

	size_t start = picking->end;

	for (; start > picking->start; start--) {
		const uint32_t tokens = sfs_picked(picking, start - 1)->item.extent.tokens;

		if (tokens > budget)
			break;
		budget -= tokens;
	}
	picking->start = skip_parted(picking, start);
}

static bool is_user(const struct sfs_item *item)
{
	return item->role == SFS_USER;
}

static bool is_assistant(const struct sfs_item *item)
{
	return item->role == SFS_ASSISTANT;
}

static bool is_tool(const struct sfs_item *item)
{
	return item->role == SFS_TOOL;
}

static bool is_error(const struct sfs_item *item)
{
	return item->flags & SFS_ITEM_ERROR;
}

static void filter(struct sfs_picking *picking, bool (*is_wanted)(const struct sfs_item *item))
{
	size_t count = 0;

	if ((picking->words_only || picking->is_brief) && is_wanted == is_user)
		is_wanted = sfs_item_is_typed;
	if (!picking->is_listed)
		sfs_path_messages(&picking->list, NULL, picking->tip);
	picking->is_listed = true;
	for (size_t i = picking->start; i < picking->end; i++)
		if (is_wanted(&picking->list.items[i]->item))
			picking->list.items[count++] = picking->list.items[i];
	picking->start = 0;
	picking->end = count;
	picking->words_only |= is_wanted == sfs_item_is_chat;
	if (picking->summary && !is_wanted(&picking->summary->item))
		picking->summary = NULL;
}

static bool is_in_brief(const struct sfs_item *item)
{
	return sfs_item_is_chat(item) || (item->flags & SFS_ITEM_HAS_CALLS);
}

static void select_brief(struct sfs_picking *picking)
{
	if (!picking->is_brief && picking->start < picking->end)
		picking->last_outcome = sfs_picked(picking, picking->end - 1)->n;
	picking->is_brief = true;
	filter(picking, is_in_brief);
}

static void select_redacted(struct sfs_picking *picking)
{
	picking->is_redacted = true;
}

static const struct term {
	const char *word;
	void (*with_number)(struct sfs_picking *picking, uint64_t number);
	bool (*is_wanted)(const struct sfs_item *item);
	void (*alone)(struct sfs_picking *picking);
} terms[] = {
	{ "first-", select_first },
	{ "last-", select_last },
	{ "around-", select_around },
	{ "line-", select_around_line },
	{ "tokens-", select_tokens },
	{ "user", .is_wanted = is_user },
	{ "assistant", .is_wanted = is_assistant },
	{ "tool", .is_wanted = is_tool },
	{ "errors", .is_wanted = is_error },
	{ "chat", .is_wanted = sfs_item_is_chat },
	{ "brief", .alone = select_brief },
	{ "redacted", .alone = select_redacted },
};

static bool apply_range(struct sfs_picking *picking, struct sfs_str text)
{
	uint64_t first;
	uint64_t last = UINT32_MAX;

	if (!sfs_str_take_number(&text, &first) || !first)
		return false;
	if (!text.len)
		last = first;
	else if (!sfs_str_take(&text, "-") ||
		 (text.len && (!sfs_str_to_number(text, &last) || last < first)))
		return false;
	select_numbers(picking, first, last);
	return true;
}

static bool apply(struct sfs_picking *picking, struct sfs_str text)
{
	uint64_t number;

	if (sfs_str_take(&text, "since-")) {
		const struct sfs_ref *ref = sfs_state_named(picking->state, text);

		if (ref)
			picking->start = index_of(picking, 1 + sfs_path_length(sfs_path_common(
								       picking->tip, ref->tip)));
		return ref != NULL;
	}
	for (const struct term *term = terms; term < terms + SFS_COUNT(terms); term++) {
		if (!sfs_str_take(&text, term->word))
			continue;
		if (term->is_wanted && !text.len)
			filter(picking, term->is_wanted);
		else if (term->alone && !text.len)
			term->alone(picking);
		else if (term->with_number && sfs_str_to_number(text, &number))
			term->with_number(picking, number);
		else
			return false;
		return true;
	}
	return apply_range(picking, text);
}

int sfs_pick(struct sfs_picking *out, const struct sfs_state *state, const struct sfs_node *tip,
	     struct sfs_str spec)
{
	bool parses = spec.len && !sfs_str_ends(spec, ",");

	*out = (struct sfs_picking){ .state = state, .tip = tip, .end = sfs_path_length(tip) };
	for (struct sfs_str term; parses && sfs_str_split(&spec, ',', &term);)
		parses = apply(out, term);
	return parses ? out->err
		      : sfs_fail(ENOENT,
				 "no such slice; try last-10.md, 5-20.md or chat,last-20.md");
}

void sfs_picking_release(struct sfs_picking *picking)
{
	free(picking->list.items);
	sfs_message_release(&picking->tasks);
}
