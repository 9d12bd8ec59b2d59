#include "core/session/write.h"

#define VIA_APPEND "append"

enum {
	CALL_SEARCH_DEPTH = 64
};

void sfs_prior_write_release(struct sfs_prior_write *prior)
{
	free(prior->ids.items);
	free(prior->branch);
	sfs_state_drop(prior->before);
	json_object_put(prior->undo);
	*prior = (struct sfs_prior_write){ 0 };
}

static void take_tool_name(struct sfs_message *result, const struct sfs_message *reply)
{
	SFS_EACH (call, &reply->calls)
		if (sfs_same(call->id, result->tool_call_id))
			sfs_set_string(&result->tool_name, call->name);
}

/* A result written without its tool's name gets that of the call it answers. */
static void name_tool(struct sfs_messages *messages, size_t index, const struct sfs_graph *graph,
		      const struct sfs_node *node)
{
	struct sfs_message *result = &messages->items[index];

	if (!result->tool_call_id)
		return;
	for (size_t i = index; i-- && index - i < CALL_SEARCH_DEPTH && !result->tool_name;)
		take_tool_name(result, &messages->items[i]);
	for (size_t i = 0; node && i < CALL_SEARCH_DEPTH && !result->tool_name;
	     i++, node = node->parent) {
		struct sfs_message reply = { 0 };

		if ((node->item.flags & SFS_ITEM_HAS_CALLS) && !sfs_graph_load(&reply, graph, node))
			take_tool_name(result, &reply);
		sfs_message_release(&reply);
	}
}

/* Gives the messages that an earlier commit of this file holds their new text. */
static size_t revise(struct sfs_change *change, struct sfs_messages *messages,
		     const struct sfs_prior_write *prior, const struct sfs_node *tip)
{
	const size_t count = SFS_MIN(messages->count, prior->ids.count);

	for (size_t i = 0; i < count; i++) {
		const struct sfs_stored *stored =
			sfs_ledger_message(&change->session->ledger, prior->ids.items[i]);

		if (!stored)
			return i;
		messages->items[i].id = stored->item.id;
		messages->items[i].parent = stored->item.parent;
		name_tool(messages, i, change->state->graph, tip);
		sfs_change_add(change, &messages->items[i], 0);
	}
	return count;
}

/* Gives the key of the branch that took them, which the caller frees. */
static char *append_from(struct sfs_change *change, struct sfs_position origin,
			 struct sfs_messages *messages, size_t first)
{
	struct sfs_landing landing;

	sfs_landing_choose(&landing, change, origin, true, VIA_APPEND, sfs_random());
	sfs_change_adopt(change, landing.tip);

	sfs_id tip = sfs_node_id(landing.tip);

	for (size_t i = first; i < messages->count; i++) {
		name_tool(messages, i, change->state->graph, landing.tip);
		messages->items[i].id = 0;
		messages->items[i].parent = tip;
		tip = sfs_change_add(change, &messages->items[i], 0);
	}
	sfs_landing_finish(&landing, change, landing.tip, tip);

	char *key = sfs_strdup(landing.key);

	sfs_landing_release(&landing);
	return key;
}

const struct sfs_node *sfs_append_tip(const struct sfs_change *change, struct sfs_position origin)
{
	struct sfs_landing landing;

	sfs_landing_choose(&landing, change, origin, true, VIA_APPEND, 0);
	sfs_landing_release(&landing);
	return landing.tip;
}

int sfs_change_append(struct sfs_change *change, const char *position,
		      struct sfs_messages *messages)
{
	struct sfs_position origin;
	const int err = sfs_change_position(&origin, change, position);

	if (!err && messages->count)
		free(append_from(change, origin, messages, 0));
	return err ? err : change->err;
}

int sfs_session_append(struct sfs_session *session, const char *position,
		       struct sfs_messages *messages, struct sfs_prior_write *prior)
{
	struct sfs_change change;
	struct sfs_position origin;
	char *branch = NULL;
	int err = sfs_change_begin(&change, session, "append");

	if (!err && prior && prior->branch && sfs_state_ref(change.state, prior->branch))
		position = prior->branch;
	if (!err)
		err = sfs_change_position(&origin, &change, position);
	if (!err) {
		const size_t known = prior ? revise(&change, messages, prior, origin.tip) : 0;

		if (known < messages->count)
			branch = append_from(&change, origin, messages, known);
	}
	err = sfs_change_end(&change, err);
	if (!err && prior && branch) {
		sfs_set_string(&prior->branch, branch);
		prior->ids.count = 0;
		SFS_EACH (message, messages)
			SFS_PUSH(&prior->ids, message->id);
	}
	free(branch);
	return err;
}
