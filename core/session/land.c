#include "core/session/land.h"

#include "core/base/error.h"

int sfs_change_position(struct sfs_position *out, struct sfs_change *change, const char *position)
{
	if (change->err)
		return change->err;
	if (change->state->meta.trashed)
		return sfs_fail(EPERM, "the session is in the trash; move it back to all/ first");
	return sfs_state_position(out, change->state, position);
}

/* The first of PREFIX1, PREFIX2... that no ref is called. The caller frees it. */
static char *unused_name(const struct sfs_state *state, const char *prefix)
{
	for (unsigned number = 1;; number++) {
		char *name = sfs_sprintf("%s%u", prefix, number);

		if (!sfs_state_named(state, sfs_str(name)))
			return name;
		free(name);
	}
}

void sfs_change_describe_ref(struct sfs_change *change, const struct sfs_ref *ref)
{
	json_object *about = json_object_new_object();

	sfs_json_set_text(about, "name", ref->name);
	sfs_json_set_text(about, "from", ref->from);
	sfs_json_set_text(about, "via", ref->via);
	if (ref->is_bookmark)
		sfs_json_set(about, "bookmark", json_object_new_boolean(true));
	sfs_change_set(change, "ref", ref->key, about);
}

json_object *sfs_tip_value(sfs_id tip)
{
	return sfs_json_new_str(tip ? sfs_str(sfs_id_text(tip).text) : SFS_STR(""));
}

void sfs_change_set_tip(struct sfs_change *change, const struct sfs_ref *ref, sfs_id tip)
{
	/* The loser of a merge has no registers until it is written to. */
	if (ref->key[0] == '~' && !sfs_ledger_register(&change->session->ledger, "ref", ref->key))
		sfs_change_describe_ref(change, ref);
	sfs_change_set(change, "tip", ref->key, sfs_tip_value(tip));
}

/* Records how far the journal holds each of the agent's branches, for when its file is gone. */
static void note_agent_refs(struct sfs_change *change, const struct sfs_node *adopted)
{
	const struct sfs_ledger *ledger = &change->session->ledger;

	SFS_EACH (ref, &change->state->refs) {
		if (!ref->is_agents)
			continue;

		const struct sfs_node *held = sfs_path_common(ref->tip, adopted);
		const sfs_id seen =
			sfs_id_parse(sfs_json_as_str(sfs_ledger_value(ledger, "seen", ref->key)));

		if ((held == ref->tip || ref == change->state->refs.items) &&
		    !sfs_path_contains(sfs_graph_find(change->state->graph, seen), held))
			sfs_change_set(change, "seen", ref->key, sfs_tip_value(sfs_node_id(held)));
	}
}

static void build_on(struct sfs_change *change, const struct sfs_node *node)
{
	sfs_change_adopt(change, node);
	note_agent_refs(change, node);
}

void sfs_change_new_ref(struct sfs_change *change, struct sfs_ref ref, const struct sfs_node *tip)
{
	struct sfs_word key = sfs_hex(sfs_random(), SFS_ID_DIGITS);

	ref.key = ref.key ? ref.key : key.text;
	build_on(change, tip);
	sfs_change_describe_ref(change, &ref);
	sfs_change_set_tip(change, &ref, sfs_node_id(tip));
}

static bool can_take(const struct sfs_ref *ref, bool lengthens)
{
	return ref && !ref->is_bookmark && !ref->is_agents &&
	       (lengthens || !sfs_same(ref->key, SFS_MAIN));
}

void sfs_landing_choose(struct sfs_landing *out, const struct sfs_change *change,
			struct sfs_position origin, bool lengthens, const char *file, uint64_t seed)
{
	*out = (struct sfs_landing){ .origin = origin, .tip = origin.tip };
	if (can_take(origin.ref, lengthens)) {
		out->ref = origin.ref;
	} else if (file) {
		out->via = sfs_sprintf("%s/%s",
				       origin.ref ? origin.ref->key
						  : sfs_id_text(sfs_node_id(origin.tip)).text,
				       file);
		SFS_EACH (ref, &change->state->refs)
			if (sfs_same(ref->via, out->via) &&
			    (!lengthens || sfs_path_contains(ref->tip, origin.tip)))
				out->ref = ref;
	}
	if (out->ref)
		out->tip = out->ref->tip;
	out->key = sfs_strdup(out->ref ? out->ref->key : sfs_hex(seed, SFS_ID_DIGITS).text);
}

/* The last message that moving `ref` back to `base` takes off it, but for a save's; or NULL. */
static const struct sfs_node *last_left(const struct sfs_change *change, const struct sfs_ref *ref,
					const struct sfs_node *base)
{
	const struct sfs_node *safe = sfs_path_common(ref->tip, base);

	for (const struct sfs_node *node = ref->tip; node && node != safe; node = node->parent) {
		const struct sfs_stored *stored =
			sfs_ledger_message(&change->session->ledger, node->item.id);

		if (node->item.role != SFS_STATE &&
		    (!stored || stored->saved_to != sfs_key(ref->key)))
			return node;
	}
	return NULL;
}

static void branch_off_stranded(struct sfs_change *change, const struct sfs_ref *ref)
{
	char *prefix = sfs_sprintf("%s.", ref->name);
	const struct sfs_ref spare = { .name = unused_name(change->state, prefix),
				       .from = ref->key };

	sfs_change_new_ref(change, spare, ref->tip);
	free(spare.name);
	free(prefix);
}

void sfs_landing_finish(const struct sfs_landing *landing, struct sfs_change *change,
			const struct sfs_node *base, sfs_id tip)
{
	const struct sfs_ref *origin = landing->origin.ref;

	if (landing->ref) {
		const struct sfs_node *left = last_left(change, landing->ref, base);

		/* The branch that still has them may be rewound on another machine meanwhile. */
		if (left && sfs_state_has_on_branch(change->state, left, landing->ref))
			sfs_change_set(change, "left", sfs_id_text(left->item.id).text,
				       sfs_json_new_str(sfs_str(landing->ref->key)));
		else if (left)
			branch_off_stranded(change, landing->ref);
		sfs_change_set_tip(change, landing->ref, tip);
	} else {
		const struct sfs_ref branch = {
			.key = landing->key,
			.name = unused_name(change->state, "edit-"),
			.from = origin && !origin->is_bookmark ? origin->key
							       : change->state->current->key,
			.via = landing->via,
		};

		build_on(change, landing->origin.tip);
		sfs_change_describe_ref(change, &branch);
		sfs_change_set_tip(change, &branch, tip);
		free(branch.name);
	}
	if (!landing->ref || (landing->ref != origin && landing->ref != change->state->current))
		sfs_change_set(change, "session", "current",
			       sfs_json_new_str(sfs_str(landing->key)));
}

void sfs_landing_release(struct sfs_landing *landing)
{
	free(landing->key);
	free(landing->via);
}
