#include "core/context/compact.h"

#include "core/base/error.h"
#include "core/context/context.h"
#include "core/session/write.h"

enum {
	RESERVE_DEFAULT = 16384,
	RECENT_DEFAULT = 20000
};

/* Leaves in `material` the first `cut` of its messages, or as many as part no pair. */
static int apply_cut(struct sfs_material *material, size_t cut)
{
	const int err = sfs_cut_retain_pairs(&cut, material->graph, &material->messages);

	material->messages.count = err ? 0 : cut;
	return err;
}

/* Counts a call and its result as one message, which is as large as the result alone. */
static size_t cut_by_pairs(const struct sfs_nodes *messages, struct sfs_retain retain)
{
	struct sfs_nodes lines = { 0 };
	size_t cut = 0;

	SFS_EACH (node, messages)
		if (((*node)->item.flags & (SFS_ITEM_HAS_CALLS | SFS_ITEM_HAS_TEXT)) !=
		    SFS_ITEM_HAS_CALLS)
			SFS_PUSH(&lines, *node);

	const size_t line = sfs_cut_retaining(&lines, retain);

	while (line && line < lines.count && messages->items[cut] != lines.items[line])
		cut++;
	free(lines.items);
	return cut;
}

static void gather(struct sfs_material *out, const struct sfs_graph *graph,
		   const struct sfs_context *context)
{
	out->graph = graph;
	out->prior = context->summary;
	sfs_context_messages(&out->messages, context);
}

int sfs_compaction_prepare(struct sfs_material *out, const struct sfs_state *state,
			   const struct sfs_node *tip, struct sfs_retain retain)
{
	struct sfs_context context;
	const struct sfs_agent *agent = sfs_agent_find(sfs_str(state->meta.agent));
	const int err = sfs_context_find(&context, state->graph, tip);

	gather(out, state->graph, &context);
	sfs_context_release(&context);
	if (err)
		return err;
	return apply_cut(out, agent && agent->compacts_calls_with_results
				      ? cut_by_pairs(&out->messages, retain)
				      : sfs_cut_retaining(&out->messages, retain));
}

/* By id and text, since the graph may have been made anew. */
static bool still_covers(const struct sfs_material *material, const struct sfs_node *last,
			 const struct sfs_node *tip)
{
	const struct sfs_node *now = sfs_path_message(tip, last->n);
	const struct sfs_node *summary = tip ? tip->compaction : NULL;

	return now && now->text_hash == last->text_hash &&
	       (!summary || summary->n < last->n ||
		sfs_node_id(summary) == sfs_node_id(material->prior));
}

int sfs_compaction_commit(struct sfs_session *session, const char *position,
			  const struct sfs_material *material, struct sfs_str text)
{
	const struct sfs_node *last =
		material ? material->messages.items[material->messages.count - 1] : NULL;
	struct sfs_messages messages = { 0 };
	struct sfs_message *summary = sfs_messages_add(&messages);
	struct sfs_change change;
	struct sfs_position at;
	int err = sfs_change_begin(&change, session, material ? "compact" : "clear");

	*summary = (struct sfs_message){ .role = SFS_SYSTEM, .kind = SFS_COMPACTION };
	sfs_buf_add_str(&summary->content, text);
	if (!err)
		err = sfs_change_position(&at, &change, position);
	if (!err && last) {
		const struct sfs_node *tip = sfs_append_tip(&change, at);

		summary->retains = sfs_path_length(tip) - last->n;
		if (!still_covers(material, last, tip))
			err = sfs_fail(EAGAIN,
				       "the summary would go on a branch that has been edited or "
				       "compacted past this position, so nothing was written; "
				       "`sesfs compact SESSION` takes the current branch");
	}
	if (!err)
		err = sfs_change_append(&change, position, &messages);
	sfs_messages_release(&messages);
	return sfs_change_end(&change, err);
}

int sfs_context_clear(struct sfs_session *session, const char *position)
{
	return sfs_compaction_commit(session, position, NULL, SFS_STR(""));
}

struct budget {
	uint64_t limit; /* 0 if there is none */
	uint64_t recent;
};

static uint64_t amount_or(const json_object *group, const char *key, uint64_t fallback)
{
	const double amount = sfs_json_number(group, key);

	return sfs_json_get(group, key) ? (uint64_t)SFS_MIN(amount, (double)UINT32_MAX) : fallback;
}

static struct budget read_budget(const struct sfs_config *config)
{
	const json_object *group = sfs_json_get(config->settings, "compaction");
	const uint64_t window = amount_or(group, "window", 0);
	const uint64_t reserve =
		amount_or(group, "reserve", SFS_MIN(window / 4, (uint64_t)RESERVE_DEFAULT));
	const uint64_t limit = window - SFS_MIN(reserve, window);

	return (struct budget){ limit, amount_or(group, "recent",
						 SFS_MIN(limit / 4, (uint64_t)RECENT_DEFAULT)) };
}

/* Half of the room left once `material` is gone, so the next compaction is not due at once. */
static uint64_t room_for_summary(const struct sfs_material *material, uint64_t tokens,
				 uint64_t limit)
{
	if (material->prior)
		tokens -= material->prior->item.extent.tokens;
	SFS_EACH (node, &material->messages)
		tokens -= (*node)->item.extent.tokens;
	return SFS_MAX((limit - SFS_MIN(tokens, limit)) / 2, 1);
}

static int compact_to_budget(struct sfs_session *session, const char *position,
			     const struct sfs_context *context, struct budget budget)
{
	struct sfs_material material = { 0 };
	struct sfs_buf summary = { 0 };

	gather(&material, session->state->graph, context);

	int err = apply_cut(&material, sfs_cut_recent(&material.messages, budget.recent));

	if (!err && material.messages.count)
		err = sfs_summarise(
			&summary, &material,
			room_for_summary(&material, sfs_context_tokens(context), budget.limit));
	if (!err && summary.len)
		err = sfs_compaction_commit(session, position, &material, sfs_buf_str(&summary));
	sfs_buf_release(&summary);
	free(material.messages.items);
	return err == -EAGAIN ? 0 : err; /* another process got there first */
}

int sfs_compact_if_due(struct sfs_session *session, const char *position)
{
	const struct budget budget = read_budget(session->config);
	struct sfs_context context = { 0 };
	struct sfs_position at;

	if (!budget.limit || !sfs_same(session->state->meta.agent, SFS_OWN_AGENT))
		return 0;

	struct sfs_state *state = sfs_state_hold(session->state);
	int err = sfs_state_position(&at, state, position);

	if (!err)
		err = sfs_context_find(&context, state->graph, at.tip);
	if (!err && sfs_context_tokens(&context) > budget.limit &&
	    !sfs_awaits_results(state->graph, at.tip))
		err = compact_to_budget(session, position, &context, budget);
	sfs_context_release(&context);
	sfs_state_drop(state);
	return err;
}
