/*
 * Branches and bookmarks from the registers, which docs/journal.md lists. The result depends only
 * on the set of entries, so two machines that have exchanged theirs agree.
 */
#include "core/session/weave.h"

#include <inttypes.h>

#include "core/base/path.h"
#include "core/session/ref_table.h"
#include "core/session/strays.h"

static const struct sfs_node *node_named(struct sfs_graph *graph, const json_object *id)
{
	return sfs_graph_find(graph, sfs_id_parse(sfs_json_as_str(id)));
}

bool sfs_head_survives(const struct sfs_register *reg, const struct sfs_head *head,
		       struct sfs_graph *graph)
{
	if (!head->value || head == sfs_register_winner(reg))
		return false;
	for (const struct sfs_head *later = head + 1; later <= sfs_register_winner(reg); later++)
		if (later->value && sfs_path_contains(node_named(graph, later->value),
						      node_named(graph, head->value)))
			return false;
	return true;
}

static void describe(struct sfs_ref *ref, const struct sfs_ledger *ledger, const char *key)
{
	const struct sfs_register *reg = sfs_ledger_register(ledger, "ref", key);
	const json_object *about = reg ? sfs_register_winner(reg)->value : NULL;

	if (!about || sfs_same(key, SFS_MAIN))
		return;
	sfs_set_string(&ref->name, sfs_json_text(about, "name"));
	sfs_set_string(&ref->from, sfs_json_text(about, "from"));
	if (sfs_register_winner(reg)->clock > ledger->last_switch)
		sfs_set_string(&ref->via, sfs_json_text(about, "via"));
	ref->is_bookmark = sfs_json_flag(about, "bookmark");
	ref->clock = ref->is_agents ? 0 : reg->first_clock;
}

static void add_ref(struct sfs_state *state, const struct sfs_ledger *ledger, struct sfs_ref ref)
{
	const struct sfs_register *note = sfs_ledger_register(ledger, "note", ref.key);

	describe(&ref, ledger, ref.key);
	if (note) {
		sfs_set_string(&ref.note, sfs_json_as_text(sfs_register_value(note)));
		ref.noted = sfs_register_winner(note)->time;
	}
	SFS_PUSH(&state->refs, ref);
}

static bool is_agents_key(const struct sfs_state *state, const char *key)
{
	return sfs_same(key, SFS_MAIN) ? !sfs_same(state->meta.agent, SFS_OWN_AGENT)
				       : sfs_str_starts(sfs_str(key), "agent:") ||
						 sfs_str_starts(sfs_str(key), "label:");
}

/* A ref as its key alone describes it. */
static struct sfs_ref bare_ref(const struct sfs_state *state, const char *key,
			       const struct sfs_head *head)
{
	const char *colon = strchr(key, ':');

	return (struct sfs_ref){
		.key = sfs_strdup(key),
		.name = colon || sfs_same(key, SFS_MAIN) ? sfs_strdup(colon ? colon + 1 : key)
							 : NULL,
		.from = colon ? sfs_strdup(SFS_MAIN) : NULL,
		.tip = node_named(state->graph, head->value),
		.moved = head->time,
		.is_bookmark = sfs_str_starts(sfs_str(key), "label:"),
		.is_agents = is_agents_key(state, key),
	};
}

/* Adds what the ref `key` lost in a merge as a ref of its own, whose key comes from `seed`. */
static void add_survivor(struct sfs_state *state, const struct sfs_ledger *ledger, const char *key,
			 const struct sfs_head *head, const struct sfs_node *tip, uint64_t seed)
{
	struct sfs_ref ref = bare_ref(state, key, head);

	describe(&ref, ledger, key);
	sfs_set_string(&ref.from, key);
	sfs_set_string(&ref.via, NULL);
	free(ref.key);
	ref.key = sfs_sprintf("~%s", sfs_hex(sfs_hash(seed, sfs_str(key)), SFS_SUM_DIGITS).text);
	ref.tip = tip;
	ref.is_agents = false;
	ref.clock = head->clock;
	/* Once it has been written to, it has registers of its own. */
	if (sfs_ledger_register(ledger, "tip", ref.key))
		sfs_ref_release(&ref);
	else
		add_ref(state, ledger, ref);
	state->has_survivors = true;
}

static void add_survivors(struct sfs_state *state, const struct sfs_ledger *ledger,
			  const struct sfs_register *reg, const char *key)
{
	SFS_EACH (head, &reg->heads)
		if (sfs_head_survives(reg, head, state->graph))
			add_survivor(state, ledger, key, head,
				     node_named(state->graph, head->value), head->sum);
}

const struct sfs_node *sfs_node_left(const struct sfs_register *reg, struct sfs_graph *graph)
{
	struct sfs_str id = sfs_str(reg->key);

	return sfs_str_take(&id, "left/") && sfs_register_winner(reg)->value
		       ? sfs_graph_find(graph, sfs_id_parse(id))
		       : NULL;
}

/* A message that a branch left to another, which has lost it too; or NULL. */
static const struct sfs_node *stranded_by(const struct sfs_state *state,
					  const struct sfs_register *reg)
{
	const struct sfs_node *node = sfs_node_left(reg, state->graph);

	return node && !sfs_state_has_on_branch(state, node, NULL) ? node : NULL;
}

static void add_stranded(struct sfs_state *state, const struct sfs_ledger *ledger)
{
	SFS_EACH (reg, &ledger->left_registers) {
		const struct sfs_node *node = stranded_by(state, *reg);
		const struct sfs_head *head = sfs_register_winner(*reg);

		if (node)
			add_survivor(state, ledger, sfs_json_as_text(head->value), head, node,
				     head->sum + node->item.id);
	}
}

/* Of two machines that followed one agent's branch, the one that saw more of it is right. */
static const struct sfs_head *farthest(const struct sfs_register *reg, struct sfs_graph *graph)
{
	const struct sfs_head *best = sfs_register_winner(reg);

	SFS_EACH (head, &reg->heads)
		if (sfs_path_contains(node_named(graph, head->value),
				      node_named(graph, best->value)) &&
		    node_named(graph, head->value) != node_named(graph, best->value))
			best = head;
	return best;
}

static void add_journal_refs(struct sfs_state *state, const struct sfs_ledger *ledger,
			     struct sfs_map *keys, bool has_source)
{
	SFS_EACH (each, &ledger->registers) {
		const struct sfs_head *winner = sfs_register_winner(*each);
		struct sfs_str key = sfs_str((*each)->key);
		const bool is_tip = sfs_str_take(&key, "tip/");

		/* Without the agent's file, its branches stand where the journal last saw them. */
		if (!is_tip && (has_source || !sfs_str_take(&key, "seen/") ||
				sfs_ledger_register(ledger, "tip", key.data)))
			continue;
		if (!is_tip)
			winner = farthest(*each, state->graph);
		if (winner->value && key.len && key.data[0] != '@' &&
		    sfs_map_mark(keys, sfs_key(key.data)))
			add_ref(state, ledger, bare_ref(state, key.data, winner));
		if (is_tip)
			add_survivors(state, ledger, *each, key.data);
	}
}

/* Where the branch that was named after `digits` ends on `main`: before the next compaction. */
static const struct sfs_node *joined_tip(const struct sfs_node *main_tip, struct sfs_str digits)
{
	const struct sfs_node *end = main_tip;

	for (const struct sfs_node *node = main_tip; node; node = node->parent) {
		if (sfs_str_starts(sfs_str(sfs_id_text(node->item.id).text), digits.data))
			return end;
		if (node->compaction == node)
			end = node->parent;
	}
	return NULL;
}

/* A correction can join an `alt-` branch to `main`. One that the user has named or noted stays. */
static void add_joined(struct sfs_state *state, const struct sfs_ledger *ledger,
		       struct sfs_map *keys, const struct sfs_node *main_tip)
{
	SFS_EACH (each, &ledger->registers) {
		struct sfs_str key = sfs_str((*each)->key);
		const bool is_users = sfs_str_take(&key, "ref/") || sfs_str_take(&key, "note/");
		struct sfs_str digits = key;

		if (!is_users || !sfs_str_take(&digits, "agent:alt-") ||
		    sfs_ledger_register(ledger, "tip", key.data) ||
		    !sfs_map_mark(keys, sfs_key(key.data)))
			continue;

		const struct sfs_node *tip = joined_tip(main_tip, digits);

		if (tip) {
			struct sfs_ref ref = bare_ref(state, key.data,
						      &(struct sfs_head){ .time = tip->item.time });

			ref.tip = tip;
			add_ref(state, ledger, ref);
		}
	}
}

static int compare_refs(const void *first, const void *second)
{
	const struct sfs_ref *a = first;
	const struct sfs_ref *b = second;

	if (sfs_same(a->key, SFS_MAIN) || sfs_same(b->key, SFS_MAIN))
		return sfs_same(a->key, SFS_MAIN) ? -1 : 1;
	if (a->clock != b->clock)
		return SFS_COMPARE(a->clock, b->clock);
	return !a->clock && a->moved != b->moved ? SFS_COMPARE(a->moved, b->moved)
						 : strcmp(a->key, b->key);
}

static void make_name_valid(struct sfs_ref *ref)
{
	if (ref->name && !sfs_check_ref_name(ref->name))
		return;

	char *safe = sfs_path_safe_name(ref->name ? sfs_str(ref->name) : SFS_STR("recovered"));

	free(ref->name);
	ref->name = sfs_sprintf("%s%s", sfs_check_ref_name(safe) ? "_" : "", safe);
	free(safe);
}

/* Of two refs with one name, the later gets a suffix that no ref has. */
static void make_names_unique(struct sfs_refs *refs)
{
	struct sfs_map wanted = { 0 };
	struct sfs_map suffixes = { 0 };

	SFS_EACH (ref, refs) {
		make_name_valid(ref);
		sfs_map_mark(&wanted, sfs_key(ref->name));
	}
	SFS_EACH (ref, refs) {
		uint64_t *next_suffix = &sfs_map_insert(&suffixes, sfs_key(ref->name))->number;

		if (!*next_suffix) {
			*next_suffix = 1;
			continue;
		}

		char *base = ref->name;

		ref->name = NULL;
		while (!ref->name || !sfs_map_mark(&wanted, sfs_key(ref->name))) {
			free(ref->name);
			ref->name = sfs_sprintf("%s.%" PRIu64, base, (*next_suffix)++);
		}
		free(base);
	}
	sfs_map_release(&wanted);
	sfs_map_release(&suffixes);
}

/* Kept messages that none of the agent's present branches has. */
static void add_strays(struct sfs_state *state, struct sfs_map *keys, const struct sfs_weave *weave,
		       const struct sfs_ledger *ledger)
{
	struct sfs_refs strays = { 0 };

	sfs_find_stray_branches(&strays, keys, state, &weave->of_parted, ledger);
	SFS_EACH (stray, &strays)
		add_ref(state, ledger, *stray);
	state->has_survivors |= strays.count > 0;
	free(strays.items);
}

static void resolve_all(struct sfs_state *state, const struct sfs_weave *weave,
			const struct sfs_ledger *ledger)
{
	const struct sfs_refs *agent_refs = &weave->agent_refs;
	struct sfs_map keys = { 0 };

	SFS_EACH (agent_ref, agent_refs) {
		struct sfs_ref ref = *agent_ref;

		if (agent_ref != agent_refs->items &&
		    sfs_ledger_register(ledger, "tip", agent_ref->key))
			continue; /* discarded, or a bookmark that has been moved */
		ref.key = sfs_strdup(ref.key);
		ref.name = sfs_strdup(ref.name);
		ref.from = sfs_strdup(ref.from);
		sfs_map_mark(&keys, sfs_key(ref.key));
		add_ref(state, ledger, ref);
	}
	add_journal_refs(state, ledger, &keys, agent_refs->count > 0);
	add_strays(state, &keys, weave, ledger);
	if (agent_refs->count)
		add_joined(state, ledger, &keys, agent_refs->items[0].tip);
	add_stranded(state, ledger);
	if (!sfs_map_find(&keys, sfs_key(SFS_MAIN)))
		add_ref(state, ledger,
			bare_ref(state, SFS_MAIN,
				 &(struct sfs_head){ .time = state->meta.created }));
	sfs_map_release(&keys);
	SFS_SORT(&state->refs, compare_refs);
	make_names_unique(&state->refs);
	state->ref_table = sfs_ref_table_new();
	SFS_EACH (ref, &state->refs)
		sfs_ref_table_add(state->ref_table, ref);
}

/* Adds a ref that the state lacks. False unless it belongs at the end, under its own name. */
static bool append_ref(struct sfs_state *state, const struct sfs_ledger *ledger, const char *key,
		       const struct sfs_head *head)
{
	add_ref(state, ledger, bare_ref(state, key, head));

	struct sfs_ref *ref = &state->refs.items[state->refs.count - 1];

	if (ref->clock > ref[-1].clock && ref->name && !sfs_check_ref_name(ref->name) &&
	    !sfs_state_named(state, sfs_str(ref->name))) {
		sfs_ref_table_add(state->ref_table, ref);
		return true;
	}
	sfs_ref_release(ref);
	return false;
}

/* Takes in a write to the register `name`. False unless it just makes a ref or moves one. */
static bool take_write(struct sfs_state *state, const struct sfs_state *previous,
		       const struct sfs_ledger *ledger, const char *name, bool has_source)
{
	struct sfs_str key = sfs_str(name);

	if (sfs_str_starts(key, "seen/"))
		return has_source;
	if (sfs_str_take(&key, "ref/"))
		return !sfs_state_ref(previous, key.data);
	if (!sfs_str_take(&key, "tip/") || !key.len || key.data[0] == '@')
		return false;

	const struct sfs_register *reg = sfs_ledger_register(ledger, "tip", key.data);
	const struct sfs_head *head = sfs_register_winner(reg);
	const size_t place = sfs_ref_table_find_key(state->ref_table, key.data);

	if (reg->heads.count > 1 || !head->value)
		return false;
	if (place == SFS_NO_PLACE)
		return append_ref(state, ledger, key.data, head);

	struct sfs_ref *ref = &state->refs.items[place];

	ref->tip = node_named(state->graph, head->value);
	ref->moved = head->time;
	/* Refs without a clock, main aside, are in the order of their last move. */
	return !ref->is_agents && (ref->clock || !place);
}

/*
 * Most changes only make a ref or move one, and the other refs then need no resolving. False, with
 * no refs in `state`, after any other change.
 */
static bool resolve_changed(struct sfs_state *state, const struct sfs_state *previous,
			    const struct sfs_ledger *ledger, bool has_source)
{
	const size_t count = previous->refs.count;
	bool is_simple = true;

	/* Messages that come without any write may be ones that a register has named in vain. */
	if (previous->graph != state->graph || previous->has_survivors ||
	    previous->logged == ledger->log.count)
		return false;
	state->ref_table = sfs_ref_table_hold(previous->ref_table);
	state->refs = (struct sfs_refs){ sfs_resize(NULL, count + 1, sizeof(struct sfs_ref)), count,
					 count + 1 };
	memcpy(state->refs.items, previous->refs.items, count * sizeof(struct sfs_ref));
	for (size_t i = previous->logged; is_simple && i < ledger->log.count; i++)
		is_simple =
			take_write(state, previous, ledger, ledger->log.items[i].key, has_source);
	SFS_EACH (reg, &ledger->left_registers)
		is_simple = is_simple && !stranded_by(state, *reg);
	if (!is_simple) {
		sfs_ref_table_drop(state->ref_table);
		free(state->refs.items);
		state->refs = (struct sfs_refs){ 0 };
	}
	return is_simple;
}

void sfs_resolve_refs(struct sfs_state *state, const struct sfs_state *previous,
		      const struct sfs_weave *weave, const struct sfs_ledger *ledger)
{
	const struct sfs_register *current = sfs_ledger_register(ledger, "session", "current");

	/* A message that gave way can be left on no branch by a mere move. */
	if (!previous || ledger->aliases.ids.count ||
	    !resolve_changed(state, previous, ledger, weave->agent_refs.count > 0))
		resolve_all(state, weave, ledger);
	state->logged = ledger->log.count;
	if (current) {
		state->current =
			sfs_state_ref(state, sfs_json_as_text(sfs_register_winner(current)->value));
		state->switched = sfs_register_winner(current)->time;
	}
	if (!state->current || state->current->is_bookmark)
		state->current = state->refs.items;
}
