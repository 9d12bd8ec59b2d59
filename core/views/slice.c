#include "core/views/slice.h"

#include "core/base/error.h"
#include "core/context/context.h"
#include "core/context/tokens.h"

enum {
	AROUND = 3
};

/* A stretch of the path until a filter has been applied, so that its cost is not the path's. */
struct selection {
	const struct sfs_state *state;
	const struct sfs_node *tip;
	struct sfs_nodes list;
	bool is_listed;
	size_t start, end;		/* indexes into `list`, or else into the path */
	const struct sfs_node *summary; /* goes in front */
	struct sfs_message tasks;	/* follows the summary */
	bool words_only;
	int err;
};

static const struct sfs_node *node_at(const struct selection *selection, size_t index)
{
	return selection->is_listed ? selection->list.items[index]
				    : sfs_path_message(selection->tip, index + 1);
}

/* The index of the first selected message whose number is at least `n`. */
static size_t index_of(const struct selection *selection, uint64_t n)
{
	size_t low = selection->start;

	for (size_t high = selection->end; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (node_at(selection, middle)->n < n)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void select_numbers(struct selection *selection, uint64_t first, uint64_t last)
{
	selection->start = index_of(selection, first);
	selection->end = index_of(selection, last + 1);
}

static void select_first(struct selection *selection, uint64_t count)
{
	selection->end = selection->start + SFS_MIN(count, selection->end - selection->start);
}

static void select_last(struct selection *selection, uint64_t count)
{
	selection->start = selection->end - SFS_MIN(count, selection->end - selection->start);
}

static void select_around(struct selection *selection, uint64_t n)
{
	if (!n || n > sfs_path_length(selection->tip)) {
		select_first(selection, 0);
		return;
	}

	const size_t at = index_of(selection, n);
	const size_t after = index_of(selection, n + 1);

	selection->start = at - SFS_MIN((size_t)AROUND, at - selection->start);
	selection->end = SFS_MIN(selection->end, after + AROUND);
}

static void select_around_line(struct selection *selection, uint64_t line)
{
	/* Each message is counted with the blank line before it, which the first lacks. */
	const struct sfs_node *node =
		line ? sfs_path_seek(selection->tip, SFS_TEXT_LINES, line) : NULL;

	select_around(selection, node ? node->n : 0);
}

/* Narrows the selection to the context's messages, and puts its summary and tasks in front. */
static void select_context(struct selection *selection)
{
	struct sfs_context context;
	struct sfs_nodes list = { 0 };
	const int err = sfs_context_find(&context, selection->state->graph, selection->tip);

	SFS_EACH (run, &context.runs) {
		const size_t end = index_of(selection, run->last->n + 1);

		for (size_t i = index_of(selection, run->first->n); i < end; i++)
			SFS_PUSH(&list, node_at(selection, i));
	}
	free(selection->list.items);
	selection->list = list;
	selection->is_listed = true;
	selection->start = 0;
	selection->end = list.count;
	selection->summary = context.summary;
	selection->err = err ? err : selection->err;
	sfs_message_release(&selection->tasks);
	if (context.summary) {
		selection->tasks = context.tasks;
		context.tasks = (struct sfs_message){ 0 };
	}
	sfs_context_release(&context);
}

static bool has_calls(const struct selection *selection, size_t index)
{
	return node_at(selection, index)->item.flags & SFS_ITEM_HAS_CALLS;
}

/* If a call just before `start` is left out, so are the calls made with it, and their results. */
static size_t skip_parted(const struct selection *selection, size_t start)
{
	size_t results = start;

	while (results > selection->start && node_at(selection, results - 1)->item.role == SFS_TOOL)
		results--;
	if (results == selection->start || !has_calls(selection, results - 1))
		return start;
	if (results == start)
		while (start < selection->end && has_calls(selection, start))
			start++;
	while (start < selection->end && node_at(selection, start)->item.role == SFS_TOOL)
		start++;
	return start;
}

static void select_tokens(struct selection *selection, uint64_t budget)
{
	if (selection->tip && selection->tip->compaction)
		select_context(selection);
	if (selection->summary)
		budget -= SFS_MIN(budget, selection->summary->item.extent.tokens);
	if (selection->tasks.content.len)
		budget -= SFS_MIN(budget, sfs_message_tokens(&selection->tasks));

	size_t start = selection->end;

	for (; start > selection->start; start--) {
		const uint32_t tokens = node_at(selection, start - 1)->item.extent.tokens;

		if (tokens > budget)
			break;
		budget -= tokens;
	}
	selection->start = skip_parted(selection, start);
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

static void filter(struct selection *selection, bool (*is_wanted)(const struct sfs_item *item))
{
	size_t count = 0;

	if (selection->words_only && is_wanted == is_user)
		is_wanted = sfs_item_is_typed;
	if (!selection->is_listed)
		sfs_path_messages(&selection->list, NULL, selection->tip);
	selection->is_listed = true;
	for (size_t i = selection->start; i < selection->end; i++)
		if (is_wanted(&selection->list.items[i]->item))
			selection->list.items[count++] = selection->list.items[i];
	selection->start = 0;
	selection->end = count;
	selection->words_only |= is_wanted == sfs_item_is_chat;
	if (selection->summary && !is_wanted(&selection->summary->item))
		selection->summary = NULL;
}

static const struct term {
	const char *word;
	void (*with_number)(struct selection *selection, uint64_t number);
	bool (*is_wanted)(const struct sfs_item *item);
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
};

static bool apply_range(struct selection *selection, struct sfs_str text)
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
	select_numbers(selection, first, last);
	return true;
}

static bool apply(struct selection *selection, struct sfs_str text)
{
	uint64_t number;

	if (sfs_str_take(&text, "since-")) {
		const struct sfs_ref *ref = sfs_state_named(selection->state, text);

		if (ref)
			selection->start = index_of(
				selection,
				1 + sfs_path_length(sfs_path_common(selection->tip, ref->tip)));
		return ref != NULL;
	}
	for (const struct term *term = terms; term < terms + SFS_COUNT(terms); term++) {
		if (!sfs_str_take(&text, term->word))
			continue;
		if (term->is_wanted && !text.len)
			filter(selection, term->is_wanted);
		else if (term->with_number && sfs_str_to_number(text, &number))
			term->with_number(selection, number);
		else
			return false;
		return true;
	}
	return apply_range(selection, text);
}

static int add_node(struct sfs_text *text, const struct selection *selection,
		    const struct sfs_node *node)
{
	if (selection->words_only)
		return sfs_text_add_chat(text, node);
	sfs_text_add_run(text, node, node);
	return 0;
}

static int add_selection(struct sfs_text *text, const struct selection *selection)
{
	int err = selection->err;

	if (!err && selection->summary)
		err = add_node(text, selection, selection->summary);
	if (selection->summary && selection->tasks.content.len)
		sfs_text_add_message(text, &selection->tasks, 0);
	if (!selection->is_listed && selection->start < selection->end)
		sfs_text_add_run(text, node_at(selection, selection->start),
				 node_at(selection, selection->end - 1));
	for (size_t i = selection->start; selection->is_listed && !err && i < selection->end; i++)
		err = add_node(text, selection, node_at(selection, i));
	return err;
}

int sfs_slice(struct sfs_text **out, const struct sfs_state *state, const struct sfs_node *tip,
	      struct sfs_str spec, enum sfs_style style)
{
	struct selection selection = { .state = state, .tip = tip, .end = sfs_path_length(tip) };
	bool parses = spec.len && !sfs_str_ends(spec, ",");

	for (struct sfs_str term; parses && sfs_str_split(&spec, ',', &term);)
		parses = apply(&selection, term);
	*out = sfs_text_new(state->graph, style);

	const int err =
		parses ? add_selection(*out, &selection)
		       : sfs_fail(ENOENT,
				  "no such slice; try last-10.md, 5-20.md or chat,last-20.md");

	if (err) {
		sfs_text_drop(*out);
		*out = NULL;
	}
	free(selection.list.items);
	sfs_message_release(&selection.tasks);
	return err;
}
