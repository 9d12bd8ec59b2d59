#include "core/session/keep.h"

#include <sys/utsname.h>

#include "core/base/error.h"
#include "core/journal/message_json.h"
#include "core/session/foreign.h"
#include "core/session/kept.h"
#include "core/session/land.h"
#include "core/session/weave.h"

enum {
	STAMP_DIGITS = 16
};

/* Of two machines that kept a session at once, the one that saw it later counts. */
static const json_object *latest_keeping(const struct sfs_ledger *ledger)
{
	const struct sfs_register *reg = sfs_ledger_register(ledger, "session", "kept");

	if (!reg)
		return NULL;

	const struct sfs_head *latest = sfs_register_winner(reg);

	SFS_EACH (head, &reg->heads)
		if (head->time > latest->time)
			latest = head;
	return latest->value;
}

const char *sfs_kept_manifest(const struct sfs_ledger *ledger)
{
	return sfs_json_text(latest_keeping(ledger), "manifest");
}

void sfs_kept_describe(struct sfs_meta *meta, const struct sfs_session *session)
{
	const json_object *kept = latest_keeping(&session->ledger);

	sfs_hex_parse(sfs_json_str(kept, "stamp"), STAMP_DIGITS, &meta->kept_stamp);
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

/* Tells this machine's file or database from another's copy of it. */
static struct sfs_word copy_name(const struct sfs_source *source)
{
	struct utsname machine = { 0 };

	uname(&machine);
	return sfs_hex(sfs_hash(sfs_key(machine.nodename), sfs_str(source->path)), STAMP_DIGITS);
}

bool sfs_kept_may_be_ahead(const struct sfs_session *session)
{
	const json_object *kept = latest_keeping(&session->ledger);

	return sfs_json_text(kept, "copy") &&
	       sfs_json_time(kept, "reached") > session->conversation->meta.updated &&
	       !sfs_json_is(kept, "copy", copy_name(session->source).text);
}

char *sfs_unpacking_dir(const struct sfs_config *config)
{
	return sfs_format("%s/unpacked/%s", config->cache, sfs_hex(sfs_random(), 16).text);
}

int sfs_kept_unpack(struct sfs_source *out, const struct sfs_session *session, const char *root)
{
	const char *manifest = sfs_kept_manifest(&session->ledger);

	if (!manifest || !*manifest)
		return sfs_fail(ENOENT, "no files of this session are kept");

	char *dir = sfs_session_path(session->config->store, session->id, SFS_KEPT_NAME);
	struct sfs_kept_copy snapshot = { .dir = dir };
	int err = sfs_kept_copy_load(&snapshot, manifest);

	if (!err)
		err = sfs_kept_copy_unpack(out, &snapshot, root);
	sfs_kept_copy_release(&snapshot);
	free(dir);
	return err;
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

/* A title or a parent may come from a file that is not this session's. */
static void note_about(struct sfs_change *change)
{
	if (change->session->journal.entries)
		set_if_changed(change, "session", "about",
			       sfs_meta_to_json(&change->session->conversation->meta));
}

/* Takes `value` over. */
static void note_kept(struct sfs_change *change, json_object *value, uint64_t stamp)
{
	sfs_json_set_text(value, "stamp", sfs_hex(stamp, STAMP_DIGITS).text);
	sfs_change_set(change, "session", "kept", value);
}

/* An earlier snapshot that is damaged, or that no reader takes, has nothing to give. */
static int rescue(struct sfs_change *change, const struct sfs_kept_copy *previous)
{
	const struct sfs_session *session = change->session;
	char *root = sfs_unpacking_dir(session->config);
	struct sfs_conversation *before = NULL;
	struct sfs_conversation *after = NULL;
	struct sfs_source unpacked = { 0 };
	int err = sfs_kept_copy_unpack(&unpacked, previous, root);

	if (!err)
		err = sfs_foreign_read(&before, &unpacked, session->ledger.measure);
	if (err == -EIO || err == -ENOENT || err == -EINVAL) {
		err = 0;
	} else if (!err) {
		/* The session's own reading may be older than the snapshot just taken. */
		err = sfs_foreign_read(&after, session->source, NULL);
		if (!err)
			sfs_change_rescue(change, before, after);
	}
	sfs_conversation_free(before);
	sfs_conversation_free(after);
	sfs_source_release(&unpacked);
	sfs_remove_tree(root);
	free(root);
	return err;
}

static int take_snapshot(struct sfs_change *change, const struct sfs_kept_copy *previous,
			 uint64_t stamp)
{
	const struct sfs_session *session = change->session;
	struct sfs_taken taken;
	int err = sfs_kept_copy_take(&taken, previous, session->source,
				     &session->conversation->borrowed, stamp);

	if (!err && taken.was_rewritten)
		err = rescue(change, previous);
	if (err)
		return err;

	json_object *value = json_object_new_object();

	sfs_json_set_text(value, "manifest", taken.name.text);
	sfs_json_set_text(value, "copy", copy_name(session->source).text);
	sfs_json_set_text(value, "reached",
			  sfs_time_text(session->conversation->meta.updated).text);
	note_kept(change, value, stamp);
	note_about(change);
	return 0;
}

static int keep_files(struct sfs_change *change, uint64_t stamp, bool check)
{
	const struct sfs_session *session = change->session;
	char *dir = sfs_session_path(session->config->store, session->id, SFS_KEPT_NAME);
	struct sfs_kept_copy previous = { .dir = dir };
	int err = sfs_kept_copy_load(&previous, sfs_kept_manifest(&session->ledger));

	if (err == -EIO || err == -ENOENT ||
	    (!err && check && !sfs_kept_copy_is_sound(&previous))) {
		sfs_kept_copy_release(&previous); /* it is damaged, so it is made anew */
		err = 0;
	}

	/* A stamp met earlier in the chain means that another machine has a later version. */
	if (!err && !sfs_map_find(&previous.stamps, stamp))
		err = take_snapshot(change, &previous, stamp);
	else if (!err && change->state->meta.kept_stamp == stamp)
		note_about(change);
	sfs_kept_copy_release(&previous);
	free(dir);
	return err;
}

void sfs_change_see(struct sfs_change *change, const struct sfs_ref *mirror)
{
	sfs_change_adopt(change, mirror->tip);
	set_if_changed(change, "seen", mirror->key, sfs_tip_value(sfs_node_id(mirror->tip)));
}

static void shelter_former_tips(struct sfs_change *change, const json_object *before,
				const json_object *now)
{
	unsigned last = 0;

	SFS_JSON_MEMBERS (member, before) {
		const char *key = sfs_json_key(member);
		const struct sfs_node *tip = sfs_path_last(
			sfs_graph_find(change->state->graph,
				       sfs_id_parse(sfs_json_as_str(sfs_json_value(member)))));

		if (tip && !sfs_state_has_on_branch(change->state, tip, NULL) &&
		    !sfs_ledger_register(&change->session->ledger, "tip", key))
			sfs_change_shelter(change, tip, "rewritten", &last);
		if (!sfs_json_get(now, key))
			sfs_change_set(change, "seen", key, NULL);
	}
}

static void keep_messages(struct sfs_change *change, uint64_t stamp)
{
	const struct sfs_session *session = change->session;
	const struct sfs_meta *meta = &session->conversation->meta;
	const json_object *before = latest_keeping(&session->ledger);
	const struct sfs_word copy = copy_name(session->source);

	if (sfs_json_time(before, "updated") >= meta->updated &&
	    !sfs_json_is(before, "copy", copy.text))
		return; /* another machine has kept this version, or a later one */

	json_object *value = sfs_kept_totals(meta);
	json_object *tips = json_object_new_object();

	SFS_EACH (mirror, &session->weave->mirrors) {
		sfs_change_see(change, mirror);
		sfs_json_set(tips, mirror->key, sfs_tip_value(sfs_node_id(mirror->tip)));
	}
	sfs_json_set(value, "tips", tips);
	sfs_json_set_text(value, "copy", copy.text);
	if (!json_object_equal(tips, sfs_json_get(before, "tips")) ||
	    sfs_json_time(before, "updated") != meta->updated) {
		shelter_former_tips(change, sfs_json_get(before, "tips"), tips);
		note_kept(change, json_object_get(value), stamp);
	}
	note_about(change);
	json_object_put(value);
}

static int keep(struct sfs_session *session, bool check)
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
		err = keep_files(&change, stamp, check);
	else if (!err)
		keep_messages(&change, stamp);
	return sfs_change_end(&change, err);
}

int sfs_session_keep(struct sfs_session *session)
{
	return keep(session, false);
}

int sfs_session_keep_checked(struct sfs_session *session)
{
	return keep(session, true);
}
