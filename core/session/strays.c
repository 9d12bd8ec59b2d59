#include "core/session/strays.h"

#include "core/session/keep.h"

enum {
	NAME_DIGITS = 6
};

struct finder {
	struct sfs_graph *graph;
	struct sfs_map met;	 /* ids of `nodes` */
	struct sfs_nodes nodes;	 /* those on a safe path, then those on none */
	struct sfs_map wordings; /* of the messages that some path holds by now */
};

static bool starts_with(const struct sfs_buf *text, const struct sfs_buf *start)
{
	return sfs_str_equal(sfs_str_head(sfs_buf_str(text), start->len), sfs_buf_str(start));
}

bool sfs_reply_continues(const struct sfs_message *reply, const struct sfs_message *start)
{
	bool continues = start->role == reply->role && start->role != SFS_USER &&
			 starts_with(&reply->content, &start->content) &&
			 starts_with(&reply->reasoning, &start->reasoning) &&
			 start->attachments.count <= reply->attachments.count &&
			 start->calls.count <= reply->calls.count;

	for (size_t i = 0; continues && i < start->calls.count; i++)
		continues =
			sfs_same(start->calls.items[i].arguments, reply->calls.items[i].arguments);
	return continues;
}

static bool is_on_any(const struct sfs_nodes *tips, const struct sfs_node *node)
{
	SFS_EACH (tip, tips)
		if (sfs_path_contains(*tip, node))
			return true;
	return false;
}

static void meet_paths(struct finder *finder, const struct sfs_nodes *tips)
{
	SFS_EACH (tip, tips)
		for (const struct sfs_node *node = *tip;
		     node && sfs_map_mark(&finder->met, node->item.id); node = node->parent)
			SFS_PUSH(&finder->nodes, node);
}

static sfs_id identity_above(const struct sfs_node *node)
{
	return node->parent ? sfs_node_identity(node->parent) : 0;
}

/* Of two that continue each other, as when only a call's id differs, neither is left out. */
static bool is_outgrown(const struct finder *finder, const struct sfs_node *node)
{
	struct sfs_message start = { 0 };
	bool outgrown = false;

	if (node->item.role == SFS_USER || sfs_graph_load(&start, finder->graph, node))
		return false;
	for (size_t i = 0; !outgrown && i < finder->nodes.count; i++) {
		const struct sfs_node *other = finder->nodes.items[i];
		struct sfs_message reply = { 0 };

		if (other == node || (sfs_node_identity(other) != sfs_node_identity(node) &&
				      identity_above(other) != identity_above(node)))
			continue;
		outgrown = !sfs_graph_load(&reply, finder->graph, other) &&
			   sfs_reply_continues(&reply, &start) &&
			   (sfs_map_find(&finder->wordings, sfs_node_wording(other)) ||
			    !sfs_reply_continues(&start, &reply));
		sfs_message_release(&reply);
	}
	sfs_message_release(&start);
	return outgrown;
}

static struct sfs_stray claim_path(struct finder *finder, struct sfs_map *claimed,
				   const struct sfs_node *tip)
{
	struct sfs_stray stray = { .first = tip, .tip = tip };

	for (const struct sfs_node *node = tip; node && sfs_map_mark(claimed, node->item.id);
	     node = node->parent) {
		if (sfs_map_mark(&finder->wordings, sfs_node_wording(node)) &&
		    sfs_item_is_recorded(&node->item)) {
			stray.first = node;
			stray.messages++;
		}
	}
	return stray;
}

static int compare_deepest_first(const void *first, const void *second)
{
	const struct sfs_node *a = *(const struct sfs_node *const *)first;
	const struct sfs_node *b = *(const struct sfs_node *const *)second;

	return a->depth != b->depth ? SFS_COMPARE(b->depth, a->depth)
				    : SFS_COMPARE(a->item.id, b->item.id);
}

void sfs_find_strays(struct sfs_strays *out, struct sfs_graph *graph, const struct sfs_nodes *kept,
		     const struct sfs_nodes *safe)
{
	struct finder finder = { .graph = graph };
	struct sfs_map claimed = { 0 };
	size_t checked = kept->count;

	/* Mostly there are none, which shows without a walk over the whole session. */
	while (checked && (!kept->items[checked - 1] || is_on_any(safe, kept->items[checked - 1])))
		checked--;
	if (!checked)
		return;
	meet_paths(&finder, safe);
	SFS_EACH (node, &finder.nodes) {
		sfs_map_mark(&finder.wordings, sfs_node_wording(*node));
		sfs_map_mark(&claimed, (*node)->item.id);
	}

	const size_t first_unsafe = finder.nodes.count;

	meet_paths(&finder, kept);
	sfs_sort(finder.nodes.items + first_unsafe, finder.nodes.count - first_unsafe,
		 sizeof(const struct sfs_node *), compare_deepest_first);
	for (size_t i = first_unsafe; i < finder.nodes.count; i++) {
		const struct sfs_node *node = finder.nodes.items[i];

		if (sfs_item_is_recorded(&node->item) &&
		    !sfs_map_find(&finder.wordings, sfs_node_wording(node)) &&
		    !is_outgrown(&finder, node))
			SFS_PUSH(out, claim_path(&finder, &claimed, node));
	}
	sfs_map_release(&claimed);
	sfs_map_release(&finder.met);
	sfs_map_release(&finder.wordings);
	free(finder.nodes.items);
}

void sfs_find_kept(struct sfs_nodes *out, struct sfs_graph *graph, const struct sfs_nodes *parted,
		   const struct sfs_ledger *ledger)
{
	SFS_EACH (node, parted)
		SFS_PUSH(out, *node);
	SFS_EACH (id, &ledger->kept_tips)
		SFS_PUSH(out, sfs_graph_find(graph, *id));
}

struct sfs_word sfs_rescue_key(sfs_id tip)
{
	return sfs_hex(sfs_hash_number(0, tip), SFS_ID_DIGITS);
}

static bool is_rescue(const struct sfs_log_line *line)
{
	struct sfs_str key = sfs_str(line->key);

	return sfs_str_take(&key, "tip/") &&
	       (sfs_same(line->what, SFS_KEEP_WHAT) ||
		(!line->before &&
		 sfs_str_is(key, sfs_rescue_key(sfs_id_parse(sfs_str(line->after))).text)));
}

/*
 * A machine that has not heard that the tip gave way appends under the other version, and so moves
 * the branch off the tip without meaning to. Only where that branch stands is safe then.
 */
static void add_rescue(struct sfs_nodes *out, struct sfs_graph *graph,
		       const struct sfs_ledger *ledger, const struct sfs_log_line *line)
{
	const sfs_id tip = sfs_id_parse(sfs_str(line->after));
	const struct sfs_stored *stored = sfs_ledger_message(ledger, tip);
	const struct sfs_register *reg = sfs_map_get(&ledger->by_key, sfs_key(line->key));

	if (!stored || !stored->gave_way || !sfs_register_winner(reg)->value) {
		SFS_PUSH(out, sfs_graph_find(graph, tip));
		return;
	}
	SFS_EACH (head, &reg->heads)
		SFS_PUSH(out, sfs_graph_find(graph, sfs_id_parse(sfs_json_as_str(head->value))));
}

void sfs_find_rescued(struct sfs_nodes *out, struct sfs_graph *graph,
		      const struct sfs_ledger *ledger)
{
	SFS_EACH (line, &ledger->log) {
		if (is_rescue(line))
			add_rescue(out, graph, ledger, line);
		else if (sfs_str_starts(sfs_str(line->key), "last/agent:"))
			SFS_PUSH(out, sfs_graph_find(graph, sfs_id_parse(sfs_str(line->after))));
	}
}

/* It is named after its first message of its own, which stays the same as it grows. */
static void add_branch(struct sfs_refs *out, struct sfs_map *keys, const struct sfs_stray *stray,
		       const struct sfs_state *state, const struct sfs_ledger *ledger)
{
	const sfs_time time = stray->tip->item.time;
	struct sfs_ref ref = {
		.from = sfs_strdup(SFS_MAIN),
		.tip = stray->tip,
		.moved = time ? SFS_MIN(time, state->meta.updated) : state->meta.updated,
		.is_agents = true,
	};

	for (sfs_id id = stray->first->item.id;
	     !ref.key || sfs_ledger_register(ledger, "tip", ref.key) ||
	     !sfs_map_mark(keys, sfs_key(ref.key));
	     id = sfs_id_from_hash(sfs_hash_number(0, id))) {
		free(ref.name);
		free(ref.key);
		ref.name = sfs_sprintf("kept-%.*s", NAME_DIGITS, sfs_id_text(id).text);
		ref.key = sfs_sprintf("agent:%s", ref.name);
	}
	SFS_PUSH(out, ref);
}

void sfs_find_stray_branches(struct sfs_refs *out, struct sfs_map *keys,
			     const struct sfs_state *state, const struct sfs_nodes *parted,
			     const struct sfs_ledger *ledger)
{
	struct sfs_nodes kept = { 0 };
	struct sfs_nodes safe = { 0 };
	struct sfs_strays strays = { 0 };

	if (!parted->count && !ledger->kept_tips.count)
		return;
	sfs_find_kept(&kept, state->graph, parted, ledger);
	SFS_EACH (ref, &state->refs)
		if (ref->is_agents && !ref->is_bookmark)
			SFS_PUSH(&safe, ref->tip);
	sfs_find_rescued(&safe, state->graph, ledger);
	sfs_find_strays(&strays, state->graph, &kept, &safe);
	SFS_EACH (stray, &strays)
		add_branch(out, keys, stray, state, ledger);
	free(kept.items);
	free(safe.items);
	free(strays.items);
}
