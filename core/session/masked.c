#include "core/session/masked.h"

#include "core/base/path.h"
#include "core/session/ref_table.h"

struct job {
	struct sfs_state *state;
	struct sfs_map *twins;
	sfs_measure_fn measure;
};

static const struct sfs_node *twin_of(const struct job *job, const struct sfs_node *node)
{
	return node ? sfs_map_get(job->twins, (uintptr_t)node) : NULL;
}

static int add_twin(const struct job *job, const struct sfs_node *node)
{
	struct sfs_graph *graph = job->state->graph;
	struct sfs_message message = { 0 };
	struct sfs_item item = node->item;
	const int err = sfs_graph_load_plain(&message, graph, node);

	if (!err && sfs_graph_mask(&message, graph, node)) {
		const struct sfs_item masked = sfs_item_describe(&message, job->measure);

		item.fingerprint = masked.fingerprint;
		item.details = masked.details;
		item.extent = masked.extent;
		item.flags |= SFS_ITEM_MASKED;
	}
	if (!err)
		sfs_map_put(job->twins, (uintptr_t)node,
			    (void *)sfs_graph_add(graph, &item, twin_of(job, node->parent)));
	sfs_message_release(&message);
	return err;
}

static int add_path(const struct job *job, const struct sfs_node *tip)
{
	const struct sfs_node *known = tip;
	struct sfs_nodes nodes = { 0 };
	int err = 0;

	while (known && !twin_of(job, known))
		known = known->parent;
	sfs_path_nodes(&nodes, known, tip);
	for (size_t i = 0; !err && i < nodes.count; i++)
		err = add_twin(job, nodes.items[i]);
	free(nodes.items);
	return err;
}

/* Names that differ only in a secret are told apart by a number. */
static char *masked_name(const struct sfs_state *state, const char *plain)
{
	char *text = sfs_strdup(plain);

	if (!sfs_mask_string(&text, state->mask, NULL))
		return text;

	char *stem = sfs_path_safe_name(sfs_str(text));
	char *name = sfs_strdup(stem);

	for (unsigned number = 2;
	     sfs_state_named(state, sfs_str(name)) || sfs_state_named(state->plain, sfs_str(name));
	     number++) {
		free(name);
		name = sfs_sprintf("%s-%u", stem, number);
	}
	free(stem);
	free(text);
	return name;
}

static void add_ref(const struct job *job, const struct sfs_ref *plain)
{
	struct sfs_state *state = job->state;
	struct sfs_ref ref = *plain;

	ref.key = sfs_strdup(plain->key);
	ref.name = masked_name(state, plain->name);
	ref.from = sfs_strdup(plain->from);
	ref.via = sfs_strdup(plain->via);
	ref.note = sfs_strdup(plain->note);
	ref.tip = twin_of(job, plain->tip);
	sfs_mask_string(&ref.note, state->mask, NULL);
	sfs_ref_table_add(state->ref_table, &ref);
	SFS_PUSH(&state->refs, ref);
}

/* Without refs. It goes on with the graph of `last`, unless that is NULL. */
static struct sfs_state *start_state(struct sfs_state *plain, const struct sfs_state *last,
				     struct sfs_mask *base)
{
	struct sfs_state *state = sfs_alloc(sizeof(*state));

	atomic_init(&state->owners, 1);
	state->plain = sfs_state_hold(plain);
	state->mask = last ? sfs_mask_hold(last->mask) : sfs_mask_for(base, plain->meta.cwd);
	state->graph = last ? sfs_graph_hold(last->graph)
			    : sfs_graph_new_masked(plain->graph, state->mask);
	state->ref_table = sfs_ref_table_new();
	state->has_survivors = plain->has_survivors;
	state->switched = plain->switched;
	state->changed = plain->changed;
	state->made = plain->made;
	sfs_meta_copy(&state->meta, &plain->meta);
	sfs_mask_meta(&state->meta, state->mask, NULL);
	return state;
}

static int renew(struct sfs_masking *masking, struct sfs_state *plain, struct sfs_mask *base,
		 sfs_measure_fn measure)
{
	const struct sfs_state *was = masking->state ? masking->state->plain : NULL;

	if (was && (was->graph != plain->graph || !sfs_same(was->meta.cwd, plain->meta.cwd)))
		sfs_masking_release(masking);

	const struct job job = { start_state(plain, masking->state, base), &masking->twins,
				 measure };

	sfs_state_drop(masking->state);
	masking->state = job.state;
	SFS_EACH (ref, &plain->refs) {
		const int err = add_path(&job, ref->tip);

		if (err)
			return err;
		add_ref(&job, ref);
	}
	job.state->current = job.state->refs.items + (plain->current - plain->refs.items);
	return 0;
}

int sfs_mask_state(struct sfs_state **out, struct sfs_masking *masking, struct sfs_state *plain,
		   struct sfs_mask *base, sfs_measure_fn measure)
{
	const bool is_current = masking->state && masking->state->plain == plain;
	const int err = is_current ? 0 : renew(masking, plain, base, measure);

	if (err)
		sfs_masking_release(masking);
	*out = err ? NULL : sfs_state_hold(masking->state);
	return err;
}

void sfs_masking_release(struct sfs_masking *masking)
{
	sfs_state_drop(masking->state);
	sfs_map_release(&masking->twins);
	*masking = (struct sfs_masking){ 0 };
}
