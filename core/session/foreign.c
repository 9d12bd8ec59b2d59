#include "core/session/foreign.h"

#include <sys/mman.h>

#include "core/base/error.h"
#include "core/session/keep.h"
#include "core/session/land.h"
#include "core/session/strays.h"
#include "core/session/weave.h"

/* For a while the session follows another conversation, so that its nodes can be adopted. */
struct visit {
	struct sfs_change *change;
	const struct sfs_conversation *other, *own;
	const struct sfs_source *source;
	struct sfs_state *state;       /* the session's own */
	const struct sfs_nodes *nodes; /* one for each item of `other` */
};

int sfs_foreign_new(struct sfs_conversation **out, sfs_measure_fn measure)
{
	const int fd = memfd_create("sesfs", MFD_CLOEXEC);

	*out = fd < 0 ? NULL : sfs_conversation_new(sfs_shared_fd_new(fd), measure);
	return *out ? 0 : sfs_fail_errno("cannot hold a session's text");
}

int sfs_foreign_read(struct sfs_conversation **out, const struct sfs_source *source,
		     sfs_measure_fn measure)
{
	const int err = sfs_foreign_new(out, measure);

	return *out ? sfs_agent_read(*out, source) : err;
}

static struct visit begin_visit(struct sfs_change *change, const struct sfs_conversation *other)
{
	struct sfs_session *session = change->session;
	const struct visit visit = { .change = change,
				     .other = other,
				     .own = session->conversation,
				     .source = session->source,
				     .state = change->state,
				     .nodes = &session->weave->of_source };

	sfs_session_follow(session, other, NULL);
	sfs_session_restate(session);
	change->state = sfs_state_hold(session->state);
	return visit;
}

static void end_visit(const struct visit *visit)
{
	struct sfs_change *change = visit->change;

	sfs_state_drop(change->state);
	change->state = visit->state;
	sfs_session_follow(change->session, visit->own, visit->source);
	sfs_session_restate(change->session);
}

static void add_ref(struct sfs_change *change, const struct sfs_ref *ref)
{
	sfs_change_adopt(change, ref->tip);
	sfs_change_describe_ref(change, ref);
	sfs_change_set_tip(change, ref, sfs_node_id(ref->tip));
}

void sfs_change_add_rescue_branch(struct sfs_change *change, const struct sfs_node *tip,
				  const char *prefix, unsigned *last)
{
	struct sfs_word key = sfs_rescue_key(tip->item.id);
	char from[] = SFS_MAIN;
	struct sfs_ref ref = { .key = key.text, .from = from, .tip = tip };

	if (sfs_ledger_register(&change->session->ledger, "tip", ref.key))
		return;
	do {
		free(ref.name);
		ref.name = sfs_sprintf("%s-%u", prefix, ++*last);
	} while (sfs_state_named(change->state, sfs_str(ref.name)));
	add_ref(change, &ref);
	free(ref.name);
}

static void cover(struct sfs_map *covered, const struct sfs_node *node)
{
	while (node && sfs_map_mark(covered, node->item.id))
		node = node->parent;
}

/* Gives a branch to each last message that `is_missing`, unless it is on the path to `safe`. */
static void rescue_missing(const struct visit *visit, const char *prefix,
			   const struct sfs_nodes *safe,
			   bool (*is_missing)(void *context, const struct sfs_item *item,
					      const struct sfs_node *node),
			   void *context)
{
	struct sfs_map covered = { 0 };
	unsigned last = 0;

	SFS_EACH (tip, safe)
		cover(&covered, *tip);
	for (size_t i = visit->nodes->count; i--;) {
		const struct sfs_node *node = visit->nodes->items[i];

		if (!sfs_item_is_recorded(&node->item) || sfs_map_find(&covered, node->item.id) ||
		    !is_missing(context, &visit->other->items.items[i], node))
			continue;
		sfs_change_add_rescue_branch(visit->change, node, prefix, &last);
		cover(&covered, node);
	}
	sfs_map_release(&covered);
}

struct rewrite {
	struct sfs_conversation *before, *after;
};

static bool has_grown(const struct rewrite *rewrite, sfs_id old_id, sfs_id new_id)
{
	struct sfs_message old = { 0 };
	struct sfs_message new = { 0 };
	const bool grown = sfs_conversation_get(&old, rewrite->before, old_id) &&
			   sfs_conversation_get(&new, rewrite->after, new_id) &&
			   sfs_reply_continues(&new, &old);

	sfs_message_release(&old);
	sfs_message_release(&new);
	return grown;
}

static bool is_lost(void *context, const struct sfs_item *old,
		    SFS_UNUSED const struct sfs_node *node)
{
	const struct rewrite *rewrite = context;
	const struct sfs_item *same = sfs_conversation_find(rewrite->after, old->id);

	if (same)
		return same->fingerprint != old->fingerprint &&
		       !has_grown(rewrite, old->id, old->id);
	SFS_EACH (new, &rewrite->after->items)
		if (new->parent == old->parent && has_grown(rewrite, old->id, new->id))
			return false;
	return true;
}

void sfs_change_rescue(struct sfs_change *change, struct sfs_conversation *before,
		       struct sfs_conversation *after)
{
	const struct visit visit = begin_visit(change, before);
	struct sfs_nodes safe = { 0 };

	sfs_find_rescued(&safe, change->state->graph, &change->session->ledger);
	rescue_missing(&visit, SFS_REWRITTEN, &safe, is_lost, &(struct rewrite){ before, after });
	free(safe.items);
	end_visit(&visit);
}

bool sfs_rewrite_loses(struct sfs_conversation *before, struct sfs_conversation *after)
{
	SFS_EACH (item, &before->items)
		if (sfs_item_is_recorded(item) &&
		    is_lost(&(struct rewrite){ before, after }, item, NULL))
			return true;
	return false;
}

static bool is_unknown(void *graph, SFS_UNUSED const struct sfs_item *item,
		       const struct sfs_node *node)
{
	const struct sfs_node *known = sfs_graph_find(graph, node->item.id);

	return !known || known->item.fingerprint != node->item.fingerprint;
}

void sfs_change_take_in(struct sfs_change *change, const struct sfs_conversation *other)
{
	const struct visit visit = begin_visit(change, other);
	struct sfs_nodes safe = { 0 };

	SFS_EACH (ref, &change->state->refs)
		if (!ref->is_agents && !ref->is_bookmark)
			SFS_PUSH(&safe, ref->tip);
	rescue_missing(&visit, "imported", &safe, is_unknown, visit.state->graph);
	free(safe.items);
	end_visit(&visit);
}

static const struct sfs_node *node_for(const struct visit *visit, struct sfs_str id)
{
	const struct sfs_item *item = sfs_conversation_find(visit->other, sfs_id_parse(id));

	return item ? visit->nodes->items[item - visit->other->items.items] : NULL;
}

static struct sfs_ref read_ref(const struct visit *visit, const json_object *given)
{
	return (struct sfs_ref){ .key = sfs_strdup(sfs_json_text(given, "key")),
				 .name = sfs_strdup(sfs_json_text(given, "name")),
				 .from = sfs_strdup(sfs_json_text(given, "from")),
				 .note = sfs_strdup(sfs_json_text(given, "note")),
				 .tip = node_for(visit, sfs_json_str(given, "tip")),
				 .is_bookmark = sfs_json_flag(given, "bookmark"),
				 .is_agents = sfs_json_flag(given, "agents") };
}

static void add_note(struct sfs_change *change, const char *key, const char *note)
{
	if (note && !sfs_ledger_register(&change->session->ledger, "note", key))
		sfs_change_set(change, "note", key, sfs_json_new_str(sfs_str(note)));
}

static void restore_ref(struct sfs_change *change, const struct sfs_ref *ref)
{
	if (!ref->is_agents) {
		add_ref(change, ref);
		return;
	}
	sfs_change_describe_ref(change, ref);
	sfs_change_see(change, ref);
}

/* Nothing that the session has is moved back or taken away, and nothing discarded returns. */
static void merge_ref(const struct visit *visit, const struct sfs_ref *ref, unsigned *last)
{
	struct sfs_change *change = visit->change;
	const struct sfs_ref *own = sfs_state_ref(change->state, ref->key);
	const bool is_new = ref->tip && is_unknown(visit->state->graph, NULL, ref->tip);

	if (!ref->is_agents && !own &&
	    !sfs_ledger_register(&change->session->ledger, "tip", ref->key)) {
		add_ref(change, ref);
	} else if (is_new && own && !own->is_agents && !own->is_bookmark &&
		   sfs_path_contains(ref->tip, own->tip)) {
		sfs_change_adopt(change, ref->tip);
		sfs_change_set_tip(change, own, ref->tip->item.id);
	} else if (is_new) {
		sfs_change_add_rescue_branch(change, ref->tip, "imported", last);
	}
}

/* What a user may have chosen goes in registers, where the agent's file does not override it. */
static void restore_details(struct sfs_change *change, const struct sfs_meta *meta,
			    const json_object *ending)
{
	static const char *const chosen[] = { "name", "title", "tags", "pinned", "hidden" };
	json_object *about = sfs_meta_to_json(meta);

	for (size_t i = 0; i < SFS_COUNT(chosen); i++)
		if (sfs_json_get(about, chosen[i]))
			sfs_change_set(change, "meta", chosen[i],
				       json_object_get(sfs_json_get(about, chosen[i])));
	sfs_change_set(change, "session", "current",
		       json_object_get(sfs_json_get(ending, "current")));
	sfs_change_set(change, "session", "kept", sfs_kept_totals(meta));
	json_object_put(about);
}

void sfs_change_take_archive(struct sfs_change *change, const struct sfs_conversation *archive,
			     const json_object *ending)
{
	const bool is_new = !change->session->conversation && !change->state->meta.journaled;
	const struct visit visit = begin_visit(change, archive);
	unsigned last = 0;

	if (is_new) {
		change->now = archive->meta.updated ? archive->meta.updated : change->now;
		restore_details(change, &archive->meta, ending);
	}
	SFS_JSON_EACH (given, sfs_json_get(ending, "refs")) {
		struct sfs_ref ref = read_ref(&visit, given);

		if (is_new)
			restore_ref(change, &ref);
		else
			merge_ref(&visit, &ref, &last);
		add_note(change, ref.key, ref.note);
		sfs_ref_release(&ref);
	}
	SFS_JSON_MEMBERS (note, sfs_json_get(ending, "notes")) {
		char *key = sfs_sprintf("@%s", sfs_json_key(note));

		add_note(change, key, sfs_json_as_str(sfs_json_value(note)).data);
		free(key);
	}
	end_visit(&visit);
}
