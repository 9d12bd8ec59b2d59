#include "core/context/merge.h"

#include "core/base/error.h"
#include "core/session/write.h"

#define VIA_MERGE "merge"
#define THROUGH_KEY "merged_through" /* on the summary: the last message that it covers */

const struct sfs_ref *sfs_branch_origin(const struct sfs_state *state, const struct sfs_ref *ref)
{
	const struct sfs_ref *from = sfs_state_ref(state, ref->from);

	if (sfs_same(ref->key, SFS_MAIN))
		return NULL;
	return from && from != ref && !from->is_bookmark ? from : state->refs.items;
}

static const struct sfs_node *merged_through(const struct sfs_state *state,
					     const struct sfs_node *summary)
{
	struct sfs_message message = { 0 };
	json_object *extra = NULL;

	if (!sfs_graph_load(&message, state->graph, summary) && message.extra)
		sfs_json_parse(&extra, sfs_str(message.extra));

	const sfs_id id = sfs_id_parse(sfs_json_str(extra, THROUGH_KEY));

	json_object_put(extra);
	sfs_message_release(&message);
	return sfs_graph_find(state->graph, id);
}

/* The last node of `tip` that `target` has, itself or in a summary. */
static const struct sfs_node *last_known(const struct sfs_state *state, const struct sfs_node *tip,
					 const struct sfs_node *target)
{
	const struct sfs_node *fork = sfs_path_common(tip, target);
	const struct sfs_node *known = fork;

	for (const struct sfs_node *node = target; node && node != fork; node = node->parent) {
		if (node->item.kind != SFS_BRANCH_SUMMARY)
			continue;

		const struct sfs_node *shared = sfs_path_common(tip, merged_through(state, node));

		if (sfs_path_contains(shared, known))
			known = shared;
	}
	return known;
}

/* An agent's branch takes no messages, so its earlier merges are on the edit-N that did. */
static const struct sfs_ref *merge_target(const struct sfs_state *state,
					  const struct sfs_ref *branch)
{
	const struct sfs_ref *from = sfs_branch_origin(state, branch);
	const struct sfs_ref *target = from;

	if (!from || !from->is_agents)
		return from;

	char *via = sfs_sprintf("%s/" VIA_MERGE, from->key);

	SFS_EACH (ref, &state->refs)
		if (ref != branch && sfs_same(ref->via, via) &&
		    sfs_path_contains(ref->tip, from->tip))
			target = ref;
	free(via);
	return target;
}

static int check_branch(const struct sfs_ref *branch)
{
	if (!branch || branch->is_bookmark)
		return sfs_fail(EINVAL, "only a branch can be merged");
	if (sfs_same(branch->key, SFS_MAIN))
		return sfs_fail(EINVAL, "main came from no other branch; name one of branches/");
	return 0;
}

int sfs_merge_prepare(struct sfs_material *out, const struct sfs_state *state,
		      const struct sfs_ref *branch)
{
	const int err = check_branch(branch);
	const struct sfs_ref *target = err ? NULL : merge_target(state, branch);
	struct sfs_nodes gained = { 0 };

	if (!target)
		return err;
	out->graph = state->graph;
	out->branch = branch->name;
	sfs_path_messages(&gained, last_known(state, branch->tip, target->tip), branch->tip);
	SFS_EACH (node, &gained)
		if ((*node)->item.kind != SFS_COMPACTION)
			SFS_PUSH(&out->messages, *node);
	free(gained.items);
	return 0;
}

static void add_summary(struct sfs_change *change, const struct sfs_landing *landing,
			const struct sfs_material *material, struct sfs_str text)
{
	const struct sfs_node *last = material->messages.items[material->messages.count - 1];
	struct sfs_message summary = { .parent = sfs_node_id(landing->tip),
				       .role = SFS_ASSISTANT,
				       .kind = SFS_BRANCH_SUMMARY };

	sfs_buf_add_str(&summary.content, text);
	sfs_message_set_extra(&summary, THROUGH_KEY,
			      sfs_json_new_str(sfs_str(sfs_id_text(last->item.id).text)));
	sfs_change_adopt(change, landing->tip);
	sfs_landing_finish(landing, change, landing->tip, sfs_change_add(change, &summary, 0));
	sfs_message_release(&summary);
}

static void merge_into(struct sfs_change *change, const struct sfs_ref *target,
		       const struct sfs_material *material, struct sfs_str summary)
{
	struct sfs_landing landing = { 0 };

	if (material->messages.count) {
		sfs_landing_choose(&landing, change, (struct sfs_position){ target, target->tip },
				   true, VIA_MERGE, sfs_random());
		add_summary(change, &landing, material, summary);
	}
	sfs_change_set(change, "session", "current",
		       sfs_json_new_str(sfs_str(landing.key ? landing.key : target->key)));
	sfs_landing_release(&landing);
}

int sfs_merge_commit(struct sfs_session *session, const char *branch_key,
		     const struct sfs_material *material, struct sfs_str summary)
{
	struct sfs_change change;
	struct sfs_position at = { 0 };
	int err = sfs_change_begin(&change, session, "merge");

	if (!err)
		err = sfs_change_position(&at, &change, branch_key);
	if (!err)
		err = check_branch(at.ref);

	const struct sfs_ref *target = err ? NULL : merge_target(change.state, at.ref);

	if (target && (material->messages.count || target != change.state->current))
		merge_into(&change, target, material, summary);
	return sfs_change_end(&change, err);
}
