#include "core/changes/motive.h"

#include "core/changes/changed.h"
#include "core/changes/traces.h"
#include "core/message/name.h"

enum {
	REPLIES_BACK = 12 /* reasoning before that is about something else */
};

/* A choice from a menu confirms; a reason for refusing a tool asks for something. */
static bool may_ask(const struct sfs_item *item)
{
	return sfs_item_is_typed(item) && item->kind != SFS_UNSENT &&
	       (item->role != SFS_TOOL || (item->flags & SFS_ITEM_ERROR));
}

/* If no prompt says anything, the nearest has to do. */
static int find_prompt(struct sfs_buf *out, const struct sfs_graph *graph,
		       const struct sfs_node *node, sfs_time until)
{
	bool is_telling = false;
	int err = 0;

	for (; node && !err && !is_telling; node = node->parent) {
		struct sfs_message message = { 0 };

		if (!may_ask(&node->item) || node->item.time > until)
			continue;
		err = sfs_graph_load(&message, graph, node);
		is_telling = sfs_words_ask(sfs_message_typed(&message));
		if (is_telling || !out->len) {
			sfs_buf_clear(out);
			sfs_buf_add_str(out, sfs_str_trim(sfs_message_typed(&message)));
		}
		sfs_message_release(&message);
	}
	return err;
}

static int find_reasoning(struct sfs_buf *out, const struct sfs_graph *graph,
			  const struct sfs_node *node)
{
	int err = 0;

	for (int left = REPLIES_BACK;
	     node && left && !err && !out->len && !sfs_item_is_typed(&node->item);
	     node = node->parent) {
		struct sfs_message reply = { 0 };

		if (node->item.role != SFS_ASSISTANT)
			continue;
		err = sfs_graph_load(&reply, graph, node);
		sfs_add_paragraph(out, sfs_str_trim(sfs_buf_str(&reply.reasoning)));
		sfs_add_paragraph(out, sfs_str_trim(sfs_buf_str(&reply.content)));
		sfs_message_release(&reply);
		left--;
	}
	return err;
}

struct asking {
	struct sfs_buf *prompt;
	sfs_time until;
};

static int ask_root(void *context, const struct sfs_state *state)
{
	const struct asking *asking = context;
	const struct sfs_ref *agents = sfs_state_ref(state, SFS_MAIN);

	return find_prompt(asking->prompt, state->graph, (agents ? agents : state->current)->tip,
			   asking->until);
}

/* Where the parent is gone, the subagent's task has to do. */
static int follow_to_root(struct sfs_motive *out, const struct sfs_row *row)
{
	const struct sfs_meta *meta = &row->summary->meta;
	struct sfs_row root = sfs_root_row(row);
	const bool has_root = root.summary && !root.summary->meta.subagent;
	int err = 0;

	if (root.summary)
		out->root_id =
			sfs_strdup(has_root ? sfs_card_id(root.card) : root.summary->meta.parent);
	if (has_root && !out->prompt.len)
		err = sfs_card_read(root.card, ask_root,
				    &(struct asking){ &out->prompt,
						      meta->created ? meta->created : INT64_MAX });
	if (!out->prompt.len)
		sfs_buf_add_str(&out->prompt, sfs_str(meta->first_prompt));
	sfs_row_release(&root);
	return err;
}

int sfs_motive_find(struct sfs_motive *out, const struct sfs_row *row,
		    const struct sfs_state *state, const struct sfs_node *tip,
		    const struct sfs_node *result)
{
	struct sfs_message answer = { 0 };
	struct sfs_message reply = { 0 };
	int err = sfs_graph_load(&answer, state->graph, result);

	*out = (struct sfs_motive){ .end = result };
	if (!err)
		err = sfs_find_caller(&out->reply, &reply, state->graph, result,
				      answer.tool_call_id);
	if (!out->reply)
		out->reply = result;
	for (const struct sfs_node *next;
	     (next = sfs_path_message(tip, out->end->n + 1)) && next->item.role == SFS_TOOL;)
		out->end = next;
	if (!err)
		err = find_prompt(&out->prompt, state->graph, out->reply, INT64_MAX);
	if (!err)
		err = find_reasoning(&out->reasoning, state->graph, out->reply);
	if (!err && row->summary->meta.subagent)
		err = follow_to_root(out, row);
	sfs_message_release(&answer);
	sfs_message_release(&reply);
	return err;
}

void sfs_motive_release(struct sfs_motive *motive)
{
	sfs_buf_release(&motive->prompt);
	sfs_buf_release(&motive->reasoning);
	free(motive->root_id);
}
