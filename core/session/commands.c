#include "core/session/commands.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/session/land.h"
#include "core/session/weave.h"

static int begin_at(struct sfs_change *change, struct sfs_position *out,
		    struct sfs_session *session, const char *what, const char *position)
{
	const int err = sfs_change_begin(change, session, what);

	return err ? err : sfs_change_position(out, change, position);
}

static int begin_named(struct sfs_change *change, const struct sfs_ref **out,
		       struct sfs_session *session, const char *what, const char *name)
{
	struct sfs_position head;
	const int err = begin_at(change, &head, session, what, SFS_HEAD);

	if (err)
		return err;
	*out = sfs_state_named(change->state, sfs_str(name));
	return *out ? 0 : sfs_fail(ENOENT, "there is no branch or bookmark \"%s\"", name);
}

static int check_unused(const struct sfs_state *state, const char *name)
{
	if (sfs_state_named(state, sfs_str(name)))
		return sfs_fail(EEXIST, "a branch or bookmark is already called \"%s\"", name);
	return sfs_check_ref_name(name);
}

/* The loser of a merge goes when its machine writes on, unless it has a tip of its own by then. */
static void pin_survivor(struct sfs_change *change, const struct sfs_ref *ref)
{
	if (ref && ref->key[0] == '~' &&
	    !sfs_ledger_register(&change->session->ledger, "tip", ref->key))
		sfs_change_set_tip(change, ref, sfs_node_id(ref->tip));
}

static void set_current(struct sfs_change *change, const struct sfs_ref *ref)
{
	pin_survivor(change, ref);
	sfs_change_set(change, "session", "current", sfs_json_new_str(sfs_str(ref->key)));
}

int sfs_session_fork(struct sfs_session *session, const char *position, const char *name,
		     bool bookmark)
{
	struct sfs_change change;
	struct sfs_position at;
	int err = begin_at(&change, &at, session, bookmark ? "bookmark" : "fork", position);

	if (!err)
		err = check_unused(change.state, name);
	if (!err) {
		const struct sfs_ref ref = {
			.name = sfs_strdup(name),
			.from = at.ref && !at.ref->is_bookmark ? at.ref->key
							       : change.state->current->key,
			.is_bookmark = bookmark,
		};

		sfs_change_new_ref(&change, ref, at.tip);
		free(ref.name);
	}
	return sfs_change_end(&change, err);
}

static void move(struct sfs_change *change, struct sfs_position at, const struct sfs_node *tip)
{
	struct sfs_landing landing;

	sfs_change_adopt(change, tip);
	if (at.ref && at.ref->is_bookmark) {
		sfs_change_set_tip(change, at.ref, sfs_node_id(tip));
		return;
	}
	sfs_landing_choose(&landing, change, at, sfs_path_contains(tip, at.tip), NULL,
			   sfs_random());
	sfs_landing_finish(&landing, change, tip, sfs_node_id(tip));
	sfs_landing_release(&landing);
}

int sfs_session_move(struct sfs_session *session, const char *position, struct sfs_str target)
{
	const struct sfs_node *tip = NULL;
	struct sfs_change change;
	struct sfs_position at;
	int err = begin_at(&change, &at, session, "move", position);

	if (!err && sfs_state_resolve(&tip, change.state, at.tip, target))
		err = sfs_fail(EINVAL, "%s", sfs_error_text(-ENOENT));
	if (!err && tip != at.tip && tip != sfs_path_last(at.tip))
		move(&change, at, tip);
	return sfs_change_end(&change, err);
}

int sfs_session_switch(struct sfs_session *session, const char *name)
{
	const struct sfs_ref *ref = NULL;
	struct sfs_change change;
	int err = begin_named(&change, &ref, session, "switch", name);

	if (!err && ref->is_bookmark)
		err = sfs_fail(EINVAL, "\"%s\" is a bookmark, and only a branch can be current",
			       name);
	if (!err && ref != change.state->current)
		set_current(&change, ref);
	return sfs_change_end(&change, err);
}

static int check_not_main(const struct sfs_ref *ref)
{
	return sfs_same(ref->key, SFS_MAIN) ? sfs_fail(EPERM, "main cannot be renamed or discarded")
					    : 0;
}

int sfs_session_rename_ref(struct sfs_session *session, const char *name, const char *new_name)
{
	const struct sfs_ref *ref = NULL;
	struct sfs_change change;
	int err = begin_named(&change, &ref, session, "rename", name);

	if (!err)
		err = check_not_main(ref);
	if (!err)
		err = check_unused(change.state, new_name);
	if (!err) {
		struct sfs_ref renamed = *ref;

		renamed.name = sfs_strdup(new_name);
		renamed.via = NULL; /* so that the next save does not overwrite it */
		pin_survivor(&change, ref);
		sfs_change_describe_ref(&change, &renamed);
		free(renamed.name);
	}
	return sfs_change_end(&change, err);
}

/* Whoever discards a branch means it, whichever other has left messages to it. */
static void release_left(struct sfs_change *change, const struct sfs_ref *ref)
{
	SFS_EACH (reg, &change->session->ledger.left_registers) {
		const struct sfs_node *node = sfs_node_left(*reg, change->state->graph);

		if (node && sfs_path_contains(ref->tip, node) &&
		    !sfs_state_has_on_branch(change->state, node, ref))
			sfs_change_set(change, "left", sfs_id_text(node->item.id).text, NULL);
	}
}

int sfs_session_discard(struct sfs_session *session, const char *name)
{
	const struct sfs_ref *ref = NULL;
	struct sfs_change change;
	int err = begin_named(&change, &ref, session, "discard", name);

	if (!err)
		err = check_not_main(ref);
	if (!err) {
		const struct sfs_ref *from = sfs_state_ref(change.state, ref->from);

		/* The log is then the way back, and shows only what the journal has held. */
		if (!sfs_ledger_register(&session->ledger, "tip", ref->key))
			sfs_change_set(
				&change, "last", ref->key,
				sfs_json_new_str(sfs_str(sfs_id_text(sfs_node_id(ref->tip)).text)));
		sfs_change_set(&change, "tip", ref->key, NULL);
		release_left(&change, ref);
		if (ref == change.state->current)
			set_current(&change,
				    from && !from->is_bookmark ? from : change.state->refs.items);
	}
	return sfs_change_end(&change, err);
}

static struct sfs_word message_key(const struct sfs_node *node)
{
	struct sfs_word key = { "@" };

	memcpy(key.text + 1, sfs_id_text(sfs_node_id(node)).text, SFS_ID_DIGITS + 1);
	return key;
}

const char *sfs_session_note(const struct sfs_session *session, const struct sfs_position *position)
{
	if (position->ref)
		return position->ref->note;
	return sfs_json_as_str(
		       sfs_ledger_value(&session->ledger, "note", message_key(position->tip).text))
		.data;
}

int sfs_session_set_note(struct sfs_session *session, const char *position, struct sfs_str text)
{
	struct sfs_change change;
	struct sfs_position at;
	int err = begin_at(&change, &at, session, "note", position);

	if (!err && text.len && memchr(text.data, '\0', text.len))
		err = sfs_fail(EINVAL, "a note cannot hold NUL");
	if (!err && !sfs_str_is(text, sfs_session_note(session, &at))) {
		pin_survivor(&change, at.ref);
		sfs_change_set(&change, "note", at.ref ? at.ref->key : message_key(at.tip).text,
			       text.len ? sfs_json_new_str(text) : NULL);
	}
	return sfs_change_end(&change, err);
}

/* A longer tag that the session already has, as from its agent, does not stop a save. */
static int check_new_tags(const json_object *tags, const struct sfs_meta *meta)
{
	SFS_JSON_EACH (tag, tags)
		if (sfs_json_as_str(tag).len > SFS_NAME_MAX &&
		    !sfs_strings_have(&meta->tags, sfs_json_as_text(tag)))
			return sfs_fail(ENAMETOOLONG, "a tag cannot be longer than %d bytes",
					SFS_NAME_MAX);
	return 0;
}

int sfs_session_set_meta(struct sfs_session *session, const json_object *fields)
{
	struct sfs_change change;
	struct sfs_position head;
	int err = begin_at(&change, &head, session, "meta", SFS_HEAD);

	if (!err)
		err = check_new_tags(sfs_json_get(fields, "tags"), &change.state->meta);
	if (!err) {
		struct sfs_meta wanted;

		sfs_meta_copy(&wanted, &change.state->meta);
		SFS_JSON_MEMBERS (field, fields)
			sfs_meta_set(&wanted, sfs_json_key(field), sfs_json_value(field));

		json_object *before = sfs_meta_to_json(&change.state->meta);
		json_object *after = sfs_meta_to_json(&wanted);

		SFS_JSON_MEMBERS (field, fields) {
			const char *key = sfs_json_key(field);

			if (!json_object_equal(sfs_json_get(before, key), sfs_json_get(after, key)))
				sfs_change_set(&change, "meta", key,
					       json_object_get(sfs_json_get(after, key)));
		}
		json_object_put(before);
		json_object_put(after);
		sfs_meta_release(&wanted);
	}
	return sfs_change_end(&change, err);
}

int sfs_session_place(struct sfs_session *session, const char *name, bool trashed)
{
	struct sfs_change change;
	int err = sfs_change_begin(&change, session, "name");

	if (!err && name && !sfs_same(name, change.state->meta.name)) {
		err = sfs_check_new_session_name(name);
		if (!err)
			sfs_change_set(&change, "meta", "name", sfs_json_new_str(sfs_str(name)));
	}
	if (!err && trashed != change.state->meta.trashed) {
		change.what = trashed ? "trash" : "restore";
		sfs_change_set(&change, "session", "trashed",
			       trashed ? json_object_new_uint64(session->ledger.writes) : NULL);
	}
	return sfs_change_end(&change, err);
}
