#include "core/session/keep.h"

#include <sys/utsname.h>

#include "core/base/error.h"
#include "core/message/message_json.h"
#include "core/session/foreign.h"
#include "core/session/kept_damage.h"
#include "core/session/land.h"
#include "core/session/snapshots.h"
#include "core/session/strays.h"
#include "core/session/weave.h"

/* Of the machines that wrote session/NAME, the one that saw the session latest counts. */
static const struct sfs_head *latest_head(const struct sfs_ledger *ledger, const char *name)
{
	const struct sfs_register *reg = sfs_ledger_register(ledger, "session", name);

	if (!reg)
		return NULL;

	const struct sfs_head *latest = sfs_register_winner(reg);

	/* A reply grows without a new time, so the longer file is the later. */
	SFS_EACH (head, &reg->heads)
		if (head->time > latest->time ||
		    (head->time == latest->time &&
		     sfs_json_amount(head->value, "size") > sfs_json_amount(latest->value, "size")))
			latest = head;
	return latest;
}

static json_object *latest_value(const struct sfs_ledger *ledger, const char *name)
{
	const struct sfs_head *head = latest_head(ledger, name);

	return head ? head->value : NULL;
}

json_object *sfs_kept_about(const struct sfs_ledger *ledger)
{
	return latest_value(ledger, "about");
}

const char *sfs_kept_manifest(const struct sfs_ledger *ledger)
{
	return sfs_json_text(latest_value(ledger, "kept"), "manifest");
}

/* Tells this machine's file or database from another's copy of it. */
static struct sfs_word copy_name(const struct sfs_source *source)
{
	struct utsname machine = { 0 };

	uname(&machine);
	return sfs_hex(sfs_hash(sfs_key(machine.nodename), sfs_str(source->path)),
		       SFS_STAMP_DIGITS);
}

const struct sfs_keeping *sfs_last_own_keeping(const struct sfs_session *session)
{
	if (!session->source || !session->ledger.keepings.count)
		return NULL;

	const struct sfs_word copy = copy_name(session->source);

	for (size_t i = session->ledger.keepings.count; i--;)
		if (sfs_same(session->ledger.keepings.items[i].copy, copy.text))
			return &session->ledger.keepings.items[i];
	return NULL;
}

void sfs_kept_describe(struct sfs_meta *meta, const struct sfs_session *session)
{
	const json_object *kept = latest_value(&session->ledger, "kept");
	const struct sfs_keeping *own = sfs_last_own_keeping(session);

	if (own)
		meta->kept_stamp = own->stamp;
	else
		sfs_hex_parse(sfs_json_str(kept, "stamp"), SFS_STAMP_DIGITS, &meta->kept_stamp);
	meta->kept = kept || sfs_same(meta->agent, SFS_OWN_AGENT);
	if (session->conversation)
		return;

	const struct sfs_usage usage = sfs_usage_from_json(sfs_json_get(kept, "usage"));

	sfs_usage_add(&meta->usage, &usage);
	meta->updated = SFS_MAX(meta->updated, sfs_json_time(kept, "updated"));
}

json_object *sfs_kept_totals(const struct sfs_meta *meta)
{
	struct sfs_buf text = { 0 };
	json_object *totals = NULL;

	sfs_buf_putc(&text, '{');
	sfs_json_put_text(&text, "updated", sfs_time_text(meta->updated).text);
	sfs_usage_put(&text, &meta->usage);
	sfs_buf_putc(&text, '}');
	sfs_json_parse(&totals, sfs_buf_str(&text));
	sfs_buf_release(&text);
	return totals;
}

/* Whether a value of session/kept is of another machine's copy. An import's is of none. */
static bool is_anothers(const json_object *kept, const struct sfs_session *session)
{
	return sfs_json_text(kept, "copy") &&
	       !sfs_json_is(kept, "copy", copy_name(session->source).text);
}

bool sfs_kept_may_be_ahead(const struct sfs_session *session)
{
	const json_object *kept = latest_value(&session->ledger, "kept");

	return sfs_json_time(kept, "reached") > session->conversation->meta.updated &&
	       is_anothers(kept, session);
}

/* Takes `value` over. */
static void set_if_changed(struct sfs_change *change, const char *group, const char *name,
			   json_object *value)
{
	if (json_object_equal(sfs_ledger_value(&change->session->ledger, group, name), value))
		json_object_put(value);
	else
		sfs_change_set(change, group, name, value);
}

static void note_about(struct sfs_change *change)
{
	const struct sfs_session *session = change->session;
	json_object *about = sfs_meta_to_json(&session->conversation->meta);

	if (session->journal.entries && !json_object_equal(sfs_kept_about(&session->ledger), about))
		sfs_change_set(change, "session", "about", json_object_get(about));
	json_object_put(about);
}

/*
 * For a session that has not changed, since a title or a parent may come from a file that is not
 * its own. Another machine's word stays, or two would correct each other at every sync.
 */
static void refresh_about(struct sfs_change *change)
{
	const struct sfs_session *session = change->session;

	if (sfs_json_is(sfs_kept_about(&session->ledger), "source", session->source->path) &&
	    sfs_json_is(latest_value(&session->ledger, "kept"), "copy",
			copy_name(session->source).text))
		note_about(change);
}

/* The latest keeping, if it is another machine's and went further than this machine ever has. */
static const struct sfs_head *head_ahead(const struct sfs_session *session)
{
	const struct sfs_head *latest = latest_head(&session->ledger, "kept");
	const struct sfs_keeping *own = sfs_last_own_keeping(session);

	if (!latest || !is_anothers(latest->value, session))
		return NULL;
	return latest->time > SFS_MAX(session->conversation->meta.updated, own ? own->time : 0)
		       ? latest
		       : NULL;
}

/* Takes `value` over. What the session is follows whichever keeping is the latest. */
static void note_kept(struct sfs_change *change, json_object *value, uint64_t stamp)
{
	sfs_json_set_text(value, "copy", copy_name(change->session->source).text);
	sfs_json_set_text(value, "stamp", sfs_hex(stamp, SFS_STAMP_DIGITS).text);
	sfs_change_set(change, "session", "kept", value);
	if (!change->spared)
		note_about(change);
}

/*
 * Sees to the messages of `previous` that `taken` lacks. If this machine took it, they go
 * on branches. If another did, its agent may still be adding to them, so it is set apart instead.
 * So is one that cannot be read, since its lost files may yet come back through a sync.
 */
static int account_for(bool *is_apart, struct sfs_change *change,
		       const struct sfs_kept_copy *previous, const struct sfs_taken *taken)
{
	const struct sfs_session *session = change->session;
	const struct sfs_keeping *own = sfs_last_own_keeping(session);
	struct sfs_conversation *before = NULL;
	struct sfs_conversation *after = NULL;
	/* Not the agent's file, which may have been caught half written and be whole by now. */
	int err = sfs_snapshot_read(&after, session, taken->name.text, NULL);

	if (err) {
		sfs_conversation_free(after);
		return sfs_fail_within(err, "the copy of %s", session->source->path);
	}
	err = sfs_snapshot_read(&before, session, previous->name.text, session->ledger.measure);
	if (sfs_is_unreadable_snapshot(err)) {
		*is_apart = true;
		err = 0;
	} else if (!err && own && sfs_same(own->manifest, previous->name.text)) {
		sfs_change_rescue(change, before, after);
	} else if (!err) {
		*is_apart = sfs_rewrite_loses(before, after);
	}
	sfs_conversation_free(before);
	sfs_conversation_free(after);
	return err;
}

static int take_snapshot(struct sfs_change *change, const struct sfs_kept_copy *previous,
			 uint64_t stamp)
{
	const struct sfs_session *session = change->session;
	struct sfs_taken taken;
	bool is_apart = false;
	int err = sfs_kept_copy_take(&taken, previous, session->source,
				     &session->conversation->borrowed, stamp);

	if (!err && taken.was_rewritten)
		err = account_for(&is_apart, change, previous, &taken);
	if (err)
		return err;

	json_object *value = json_object_new_object();

	sfs_json_set_text(value, "manifest", taken.name.text);
	if (is_apart)
		sfs_json_set(value, "apart", json_object_new_boolean(true));
	sfs_json_set(value, "size", json_object_new_uint64(taken.size));
	sfs_json_set_text(value, "reached",
			  sfs_time_text(session->conversation->meta.updated).text);
	note_kept(change, value, stamp);
	return 0;
}

/* A machine goes on from its own last snapshot, unless another has gone on from that. */
static const char *snapshot_to_follow(const struct sfs_session *session)
{
	const struct sfs_keeping *own = sfs_last_own_keeping(session);
	const char *latest = sfs_kept_manifest(&session->ledger);
	struct sfs_strings ends = { 0 };

	if (own && own->manifest && !sfs_same(own->manifest, latest))
		sfs_snapshots_parted_from(&ends, session, latest);

	const bool is_end = own && own->manifest && sfs_strings_have(&ends, own->manifest);

	sfs_strings_release(&ends);
	return is_end ? own->manifest : latest;
}

/* Adds what is damaged in the ends that this machine took. Another's may come back by a sync. */
static void find_own_damage(struct sfs_problems *out, const struct sfs_session *session,
			    const char *followed)
{
	const struct sfs_word copy = copy_name(session->source);
	struct sfs_strings ends = { 0 };

	sfs_snapshots_parted_from(&ends, session, followed);
	SFS_EACH (keeping, &session->ledger.keepings)
		if (keeping->manifest && (!keeping->copy || sfs_same(keeping->copy, copy.text)) &&
		    sfs_strings_have(&ends, keeping->manifest))
			sfs_kept_find_damage(out, session->kept_dir, keeping->manifest);
	sfs_strings_release(&ends);
}

/* Comes after the new snapshot, which may have stored some of the damaged files again. */
static void write_off(struct sfs_problems *replaced, struct sfs_change *change,
		      const char *followed, bool was_damaged)
{
	struct sfs_problems left = { 0 };

	if (was_damaged)
		sfs_kept_find_damage(&left, change->session->kept_dir, followed);
	find_own_damage(&left, change->session, followed);
	sfs_add_open_damage(replaced, &left, &change->session->ledger);
	SFS_EACH (damage, &left)
		sfs_change_write_off(change, damage);
	sfs_problems_release(&left);
}

/* `replaced` is as for sfs_session_keep_checked(). */
static int keep_files(struct sfs_problems *replaced, struct sfs_change *change, uint64_t stamp)
{
	const struct sfs_session *session = change->session;
	const struct sfs_keeping *own = sfs_last_own_keeping(session);
	struct sfs_kept_copy previous = { .dir = session->kept_dir };
	char *followed = sfs_strdup(snapshot_to_follow(session));
	int err = sfs_kept_copy_load(&previous, followed);
	const bool is_damaged = err == -EIO || err == -ENOENT ||
				(!err && replaced && !sfs_kept_copy_is_sound(&previous));

	if (is_damaged && replaced)
		sfs_kept_find_damage(replaced, session->kept_dir, followed);
	if (is_damaged) {
		sfs_kept_copy_release(&previous); /* it stays an end, and a new chain begins */
		err = 0;
	} else {
		change->spared = head_ahead(session);
	}

	/* A stamp met earlier in the chain means that another machine has a later version. */
	const bool is_kept = sfs_map_find(&previous.stamps, stamp) ||
			     (!is_damaged && own && own->stamp == stamp);

	if (!err && !is_kept)
		err = take_snapshot(change, &previous, stamp);
	else if (!err)
		refresh_about(change);
	if (!err && replaced)
		write_off(replaced, change, followed, is_damaged);
	sfs_kept_copy_release(&previous);
	free(followed);
	return err;
}

void sfs_change_see(struct sfs_change *change, const struct sfs_ref *agent_ref)
{
	sfs_change_adopt(change, agent_ref->tip);
	set_if_changed(change, "seen", agent_ref->key, sfs_tip_value(sfs_node_id(agent_ref->tip)));
}

/* The tips that this machine kept last, or NULL if another has kept the session since. */
static const json_object *own_former_tips(const struct sfs_session *session)
{
	const struct sfs_register *reg = sfs_ledger_register(&session->ledger, "session", "kept");
	const struct sfs_word copy = copy_name(session->source);

	for (size_t i = reg ? reg->heads.count : 0; i--;)
		if (sfs_json_is(reg->heads.items[i].value, "copy", copy.text))
			return sfs_json_get(reg->heads.items[i].value, "tips");
	return NULL;
}

static void rescue_former_tips(struct sfs_change *change, const json_object *former)
{
	const struct sfs_session *session = change->session;
	struct sfs_nodes kept = { 0 };
	struct sfs_nodes safe = { 0 };
	struct sfs_strays lost = { 0 };
	unsigned last = 0;

	SFS_JSON_MEMBERS (tip, former)
		SFS_PUSH(&kept, sfs_graph_find(change->state->graph,
					       sfs_id_parse(sfs_json_as_str(sfs_json_value(tip)))));
	SFS_EACH (agent_ref, &session->weave->agent_refs)
		SFS_PUSH(&safe, agent_ref->tip);
	sfs_find_rescued(&safe, change->state->graph, &session->ledger);
	sfs_find_strays(&lost, change->state->graph, &kept, &safe);
	SFS_EACH (stray, &lost)
		sfs_change_add_rescue_branch(change, stray->tip, SFS_REWRITTEN, &last);
	free(kept.items);
	free(safe.items);
	free(lost.items);
}

/* Makes the agent's branches stand at `tips` for when its database is gone. */
static void see_agent_refs(struct sfs_change *change, const json_object *tips)
{
	const struct sfs_session *session = change->session;

	SFS_EACH (agent_ref, &session->weave->agent_refs)
		sfs_change_see(change, agent_ref);
	SFS_JSON_MEMBERS (former, sfs_json_get(latest_value(&session->ledger, "kept"), "tips"))
		if (!sfs_json_get(tips, sfs_json_key(former)))
			sfs_change_set(change, "seen", sfs_json_key(former), NULL);
}

static void keep_messages(struct sfs_change *change, uint64_t stamp)
{
	const struct sfs_session *session = change->session;
	const struct sfs_meta *meta = &session->conversation->meta;
	const struct sfs_keeping *own = sfs_last_own_keeping(session);
	json_object *value = sfs_kept_totals(meta);
	json_object *tips = json_object_new_object();

	SFS_EACH (node, &session->weave->of_source)
		sfs_change_update_usage(change, *node);
	SFS_EACH (agent_ref, &session->weave->agent_refs) {
		sfs_change_adopt(change, agent_ref->tip);
		sfs_json_set(tips, agent_ref->key, sfs_tip_value(sfs_node_id(agent_ref->tip)));
	}
	sfs_json_set(value, "tips", tips);

	const bool has_adopted = change->parents.count > 0;

	if (has_adopted || !own || own->tips != sfs_tips_digest(tips) ||
	    own->time != meta->updated) {
		change->spared = head_ahead(session);
		rescue_former_tips(change, own_former_tips(session));
		if (!change->spared)
			see_agent_refs(change, tips);
		note_kept(change, json_object_get(value), stamp);
	} else {
		refresh_about(change);
	}
	json_object_put(value);
}

int sfs_session_keep_checked(struct sfs_problems *replaced, struct sfs_session *session)
{
	struct sfs_change change;

	if (!session->source || (!session->conversation->items.count && !session->journal.entries))
		return 0;

	/* Taken first: a file that changes while it is copied then has another stamp. */
	const uint64_t stamp = sfs_source_stamp(session->source);

	if (!stamp)
		return sfs_fail(ENOENT, "%s is gone", session->source->path);

	int err = sfs_change_begin(&change, session, SFS_KEEP_WHAT);

	if (session->conversation->meta.updated)
		change.now = session->conversation->meta.updated;
	if (!err && sfs_is_kept_as_files(session->source))
		err = keep_files(replaced, &change, stamp);
	else if (!err)
		keep_messages(&change, stamp);
	return sfs_change_end(&change, err);
}

int sfs_session_keep(struct sfs_session *session)
{
	return sfs_session_keep_checked(NULL, session);
}
