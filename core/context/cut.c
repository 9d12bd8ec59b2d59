#include "core/context/cut.h"

#include <math.h>

#include "core/base/map.h"

enum {
	MESSAGES_DEFAULT = 20,
	MESSAGES_MIN = 5,
	MESSAGES_MAX = 200,
	TOKENS_MAX = 64000,
	ALWAYS_RETAINED = 2
};

#define FRACTION_MIN 0.05
#define FRACTION_MAX 0.90

static size_t cut_by_tokens(const struct sfs_nodes *messages, uint64_t budget)
{
	size_t cut = messages->count;

	for (uint64_t retained = 0; cut; cut--) {
		retained += messages->items[cut - 1]->item.extent.tokens;
		if (retained > budget && messages->count - cut >= ALWAYS_RETAINED)
			break;
	}
	return cut;
}

static size_t forward_to_prompt(const struct sfs_nodes *messages, size_t cut)
{
	for (size_t i = cut; cut && i < messages->count; i++)
		if (messages->items[i]->item.role == SFS_USER)
			return i;
	return cut;
}

static uint64_t share_of(const struct sfs_nodes *messages, double fraction)
{
	uint64_t total = 0;

	SFS_EACH (node, messages)
		total += (*node)->item.extent.tokens;
	return (uint64_t)ceil((double)total * fmin(fmax(fraction, FRACTION_MIN), FRACTION_MAX));
}

size_t sfs_cut_retaining(const struct sfs_nodes *messages, struct sfs_retain retain)
{
	const uint64_t tokens = SFS_MIN(retain.tokens, (uint64_t)TOKENS_MAX);
	const uint64_t asked = retain.messages ? retain.messages : MESSAGES_DEFAULT;
	const size_t count =
		SFS_MIN(SFS_MAX(asked, (uint64_t)MESSAGES_MIN), (uint64_t)MESSAGES_MAX);
	const size_t beyond = messages->count - SFS_MIN(count, messages->count);

	if (retain.fraction > 0) {
		const uint64_t share = share_of(messages, retain.fraction);
		const size_t cut = cut_by_tokens(messages, SFS_MAX(share, tokens));

		return forward_to_prompt(messages, SFS_MIN(cut, SFS_MAX(beyond, 1)));
	}
	if (tokens)
		return cut_by_tokens(messages, tokens);
	return beyond > 1 ? beyond : 0;
}

size_t sfs_cut_recent(const struct sfs_nodes *messages, uint64_t tokens)
{
	return forward_to_prompt(messages, cut_by_tokens(messages, tokens));
}

static bool has_calls(const struct sfs_node *node)
{
	return node->item.flags & SFS_ITEM_HAS_CALLS;
}

static bool is_reply(const struct sfs_node *node)
{
	return node->item.role == SFS_ASSISTANT && node->item.kind == SFS_PLAIN;
}

/* Walking back from the end: the results met so far whose calls have not been. */
struct pairing {
	struct sfs_map open; /* a call's id to 1 + the index of its last result */
	size_t unnamed;	     /* the same, for results that name no call */
	bool is_past_last_reply;
};

/* 1 + the index of the last result of `message`'s calls; SIZE_MAX if one is still to come. */
static size_t reach_of(struct pairing *pairing, const struct sfs_message *message, size_t index)
{
	size_t reach = 0;

	if (message->role == SFS_TOOL && message->tool_call_id) {
		struct sfs_map_slot *slot =
			sfs_map_insert(&pairing->open, sfs_key(message->tool_call_id));

		slot->number = SFS_MAX(slot->number, index + 1);
	} else if (message->role == SFS_TOOL) {
		pairing->unnamed = SFS_MAX(pairing->unnamed, index + 1);
	}
	SFS_EACH (call, &message->calls) {
		const size_t result =
			sfs_map_number(&pairing->open, sfs_key(call->id), pairing->unnamed);

		reach = !result && !pairing->is_past_last_reply ? SIZE_MAX : SFS_MAX(reach, result);
	}
	SFS_EACH (call, &message->calls)
		sfs_map_remove(&pairing->open, sfs_key(call->id));
	if (message->calls.count)
		pairing->unnamed = 0;
	return reach;
}

static int find_reach(size_t *out, struct pairing *pairing, const struct sfs_graph *graph,
		      const struct sfs_node *node, size_t index)
{
	struct sfs_message message = { 0 };
	const int err = node->item.role == SFS_TOOL || has_calls(node)
				? sfs_graph_load(&message, graph, node)
				: 0;

	*out = reach_of(pairing, &message, index);
	pairing->is_past_last_reply |= is_reply(node);
	sfs_message_release(&message);
	return err;
}

int sfs_cut_retain_pairs(size_t *cut, const struct sfs_graph *graph,
			 const struct sfs_nodes *messages)
{
	struct pairing pairing = { 0 };
	int err = 0;

	for (size_t i = messages->count, reach; !err && *cut && i--;) {
		err = find_reach(&reach, &pairing, graph, messages->items[i], i);
		if (i < *cut && reach > *cut)
			*cut = i;
	}
	sfs_map_release(&pairing.open);
	return err;
}

bool sfs_awaits_results(const struct sfs_graph *graph, const struct sfs_node *tip)
{
	struct pairing pairing = { 0 };
	size_t reach = 0;

	for (; tip && !pairing.is_past_last_reply; tip = tip->parent)
		if (find_reach(&reach, &pairing, graph, tip, tip->n))
			break;
	sfs_map_release(&pairing.open);
	return reach == SIZE_MAX;
}
