#include "core/session/write.h"

void sfs_steps_add(struct sfs_steps *steps, const struct sfs_node *node,
		   struct sfs_message *message)
{
	struct sfs_step step = { .node = node };

	if (message) {
		step.message = sfs_alloc(sizeof(*step.message));
		*step.message = *message;
		*message = (struct sfs_message){ 0 };
	}
	SFS_PUSH(steps, step);
}

void sfs_steps_release(struct sfs_steps *steps)
{
	SFS_EACH (step, steps) {
		if (step->message)
			sfs_message_release(step->message);
		free(step->message);
	}
	free(steps->items);
	*steps = (struct sfs_steps){ 0 };
}

/* By content, not by id: an editor's buffer still has the ids from before its last save. */
static bool says_the_same(const struct sfs_step *step, const struct sfs_node *node)
{
	const struct sfs_item item =
		step->message ? sfs_item_describe(step->message, NULL) : step->node->item;

	if (!step->node && !item.time)
		return item.fingerprint == node->item.fingerprint;
	return sfs_items_agree(&item, &node->item);
}

/* How many messages the steps and the path to `tip` start with in common. */
static size_t count_shared(const struct sfs_steps *steps, const struct sfs_node *tip)
{
	struct sfs_nodes path = { 0 };
	size_t count = 0;

	sfs_path_messages(&path, NULL, tip);
	while (count < steps->count && count < path.count &&
	       says_the_same(&steps->items[count], path.items[count]))
		count++;
	free(path.items);
	return count;
}

struct builder {
	struct sfs_change *change;
	uint64_t seed;
	sfs_id tip;
	struct sfs_nodes old; /* the nodes after the first change, for the state among them */
	size_t next_old;
};

static void carry(struct builder *builder, const struct sfs_node *node)
{
	const sfs_id id = sfs_id_from_hash(
		sfs_hash_number(builder->seed ^ builder->tip, sfs_node_identity(node)));

	builder->tip = sfs_change_copy(builder->change, node, builder->tip, id);
}

/* Carries over the plans and settings that stood before message `n`. */
static void carry_state_before(struct builder *builder, uint64_t n)
{
	for (; builder->next_old < builder->old.count; builder->next_old++) {
		const struct sfs_node *node = builder->old.items[builder->next_old];

		if (node->n >= n)
			return;
		if (node->item.role == SFS_STATE)
			carry(builder, node);
	}
}

static void take_step(struct builder *builder, const struct sfs_step *step)
{
	struct sfs_message *message = step->message;

	if (step->node)
		carry_state_before(builder, step->node->n);
	if (!message) {
		if (step->node)
			carry(builder, step->node);
		return;
	}
	message->id = sfs_id_from_hash(sfs_hash_number(builder->seed, builder->tip));
	message->parent = builder->tip;
	message->origin = 0;
	if (step->node && !message->usage_key && !sfs_usage_is_empty(&message->usage))
		message->usage_key = sfs_node_identity(step->node);
	builder->tip = sfs_change_add(builder->change, message, sfs_node_id(step->node));
}

static void rewrite(struct sfs_change *change, const struct sfs_landing *landing,
		    const struct sfs_steps *steps, uint64_t seed)
{
	const size_t shared = count_shared(steps, landing->tip);
	const struct sfs_node *first_changed = sfs_path_message(landing->tip, shared + 1);
	const struct sfs_node *base = first_changed ? first_changed->parent : landing->tip;
	struct builder builder = { .change = change, .seed = seed, .tip = sfs_node_id(base) };

	if (!first_changed && shared == steps->count)
		return;
	sfs_path_nodes(&builder.old, base, landing->tip);
	sfs_change_adopt(change, landing->tip);
	change->saved_to = landing->key;
	for (size_t i = shared; i < steps->count; i++) {
		take_step(&builder, &steps->items[i]);
		if (steps->items[i].node)
			carry_state_before(&builder, steps->items[i].node->n + 1);
	}
	change->saved_to = NULL;
	sfs_landing_finish(landing, change, base, builder.tip);
	free(builder.old.items);
}

static void land_steps(struct sfs_change *change, struct sfs_position origin, const char *file,
		       const struct sfs_steps *steps, uint64_t seed)
{
	const size_t shared = count_shared(steps, origin.tip);
	const bool lengthens = shared == sfs_path_length(origin.tip);
	struct sfs_landing landing;

	if (lengthens && shared == steps->count)
		return;
	sfs_landing_choose(&landing, change, origin, lengthens, file, seed);
	rewrite(change, &landing, steps, seed);
	sfs_landing_release(&landing);
}

/* Goes back to before this file's earlier commit, unless somebody has written since. */
static void take_back(struct sfs_change *change, struct sfs_prior_write *prior)
{
	if (!prior->before || prior->digest != change->session->ledger.digest) {
		sfs_prior_write_release(prior);
		prior->seed = sfs_random();
		prior->before = sfs_state_hold(change->state);
		prior->undo = json_object_new_object();
		prior->digest = change->session->ledger.digest;
		return;
	}
	sfs_state_drop(change->state);
	change->state = sfs_state_hold(prior->before);
	SFS_JSON_MEMBERS (write, prior->undo)
		sfs_json_set(change->writes, sfs_json_key(write),
			     sfs_json_copy(sfs_json_value(write)));
}

/* Notes how to undo each write, and leaves out those that would change nothing. */
static void note_writes(struct sfs_change *change, struct sfs_prior_write *prior)
{
	json_object *needed = json_object_new_object();

	SFS_JSON_MEMBERS (write, change->writes) {
		const char *key = sfs_json_key(write);
		const struct sfs_register *reg =
			sfs_map_get(&change->session->ledger.by_key, sfs_key(key));
		json_object *now = reg ? sfs_register_winner(reg)->value : NULL;

		if (!json_object_object_get_ex(prior->undo, key, NULL) &&
		    !sfs_str_starts(sfs_str(key), "seen/"))
			sfs_json_set(prior->undo, key, sfs_json_copy(now));
		if (change->held.len || !json_object_equal(now, sfs_json_value(write)))
			sfs_json_set(needed, key, json_object_get(sfs_json_value(write)));
	}
	json_object_put(change->writes);
	change->writes = needed;
}

int sfs_session_save(struct sfs_session *session, const char *position, const char *file,
		     sfs_planner plan, const void *saved, struct sfs_prior_write *prior)
{
	struct sfs_steps steps = { 0 };
	struct sfs_position origin = { 0 };
	struct sfs_change change;
	int err = sfs_change_begin(&change, session, "save");

	if (!err) {
		take_back(&change, prior);
		err = sfs_change_position(&origin, &change, position);
	}
	if (!err)
		err = plan(&steps, change.state, origin.tip, saved);
	if (!err) {
		land_steps(&change, origin, file, &steps, prior->seed);
		note_writes(&change, prior);
	}
	sfs_steps_release(&steps);
	err = sfs_change_end(&change, err);
	if (!err)
		prior->digest = session->ledger.digest;
	return err;
}
