#include "core/session/change.h"

#include "core/base/error.h"
#include "core/base/json_template.h"
#include "core/base/path.h"
#include "core/message/message_json.h"
#include "core/session/keep.h"
#include "core/session/weave.h"

int sfs_change_begin(struct sfs_change *change, struct sfs_session *session, const char *what)
{
	*change = (struct sfs_change){ .session = session, .what = what, .now = sfs_now() };
	if (session->config->read_only)
		change->err = sfs_fail(EROFS, "the mount is read-only");
	else
		change->err = sfs_journal_begin(&session->journal);
	if (change->err)
		return change->err;
	sfs_session_restate(session);
	change->state = sfs_state_hold(session->state);
	change->writes = json_object_new_object();
	if (change->state->meta.purged)
		change->err = sfs_fail(ENOENT, "the session has been purged");
	return change->err;
}

static void put_write(struct sfs_buf *out, const struct sfs_change *change, const char *key,
		      const json_object *value)
{
	const struct sfs_session *session = change->session;
	const struct sfs_register *reg = sfs_map_get(&session->ledger.by_key, sfs_key(key));
	const bool is_tip = sfs_str_starts(sfs_str(key), "tip/");

	sfs_json_printf(out, "{");
	sfs_json_put_text(out, "key", key);
	sfs_json_add_key(out, "value");
	sfs_json_add(out, value);
	if (reg) {
		sfs_json_printf(out, "'replaces':[");
		SFS_EACH (head, &reg->heads) {
			if ((is_tip && sfs_head_survives(reg, head, session->state->graph)) ||
			    head == change->spared)
				continue;
			sfs_json_printf(out, "%s", sfs_hex(head->sum, SFS_SUM_DIGITS).text);
		}
		sfs_buf_putc(out, ']');
	}
	sfs_buf_putc(out, '}');
}

static void put_change(struct sfs_buf *out, const struct sfs_change *change, const char *what,
		       struct sfs_str message, const json_object *writes)
{
	sfs_json_put_text(out, "time", sfs_time_millis(change->now).text);
	sfs_json_put_text(out, "what", what);
	if (message.len) {
		sfs_buf_putc(out, ',');
		sfs_buf_add_str(out, message);
	}
	sfs_json_printf(out, "'set':[");
	SFS_JSON_MEMBERS (write, writes)
		put_write(out, change, sfs_json_key(write), sfs_json_value(write));
	sfs_buf_putc(out, ']');
}

static void stage(struct sfs_change *change, struct sfs_buf *members)
{
	if (!change->err)
		change->err = sfs_journal_stage(&change->session->journal, sfs_buf_str(members));
	sfs_buf_clear(members);
}

/* The first write to an agent's session records what it is, so that it stands without the agent. */
static void start(struct sfs_change *change)
{
	const struct sfs_session *session = change->session;

	if (change->started || change->err)
		return;
	change->started = true;
	if (sfs_ledger_register(&session->ledger, "session", "about") ||
	    (session->ledger.changes && !session->conversation))
		return;
	if (!session->conversation) {
		change->err = sfs_fail(ENOENT, "the session is gone");
		return;
	}

	json_object *writes = json_object_new_object();
	struct sfs_buf members = { 0 };

	sfs_json_set(writes, "session/about", sfs_meta_to_json(&session->conversation->meta));
	put_change(&members, change, "adopt", SFS_STR(""), writes);
	stage(change, &members);
	json_object_put(writes);
	sfs_buf_release(&members);
}

void sfs_change_create(struct sfs_change *change, const struct sfs_meta *about)
{
	json_object *object = sfs_meta_to_json(about);

	if (!change->err && change->session->ledger.changes)
		change->err =
			sfs_fail(EEXIST, "a session with the id %s exists", change->session->id);
	change->started = true;
	sfs_json_set_text(object, "id", change->session->id);
	sfs_json_set_text(object, "agent", SFS_OWN_AGENT);
	if (!about->created)
		sfs_json_set_text(object, "created", sfs_time_text(change->now).text);
	sfs_change_set(change, "session", "about", object);
}

void sfs_change_set(struct sfs_change *change, const char *group, const char *name,
		    json_object *value)
{
	char *key = sfs_sprintf("%s/%s", group, name);

	start(change);
	if (change->err)
		json_object_put(value);
	else
		sfs_json_set(change->writes, key, value);
	free(key);
}

static void store_attachments(struct sfs_change *change, const struct sfs_message *message)
{
	SFS_EACH (attachment, &message->attachments) {
		char *path = sfs_path_join(change->session->attachments, attachment->digest.text);

		if (!change->err && attachment->data.len == attachment->size)
			change->err = sfs_is_file(path)
					      ? sfs_sync_parent(path)
					      : sfs_file_write(path, sfs_buf_str(&attachment->data),
							       SFS_WRITE_DURABLE);
		free(path);
	}
}

static bool is_taken(const struct sfs_change *change, sfs_id id)
{
	return sfs_map_find(&change->parents, id) ||
	       sfs_graph_find(change->session->state->graph, id);
}

static sfs_id free_id(const struct sfs_change *change, sfs_id wanted)
{
	while (!wanted || is_taken(change, wanted))
		wanted = sfs_id_from_hash(sfs_random());
	return wanted;
}

/* Opens a `message` member. `above` lets the path be rejoined if the parent's line is ever lost. */
static void put_ids(struct sfs_buf *out, struct sfs_change *change, sfs_id id, sfs_id parent,
		    sfs_id origin)
{
	const struct sfs_stored *stored = sfs_ledger_message(&change->session->ledger, parent);

	sfs_buf_puts(out, "\"message\":{");
	sfs_message_put_id(out, "id", id);
	sfs_message_put_id(out, "parent", parent);
	sfs_message_put_id(
		out, "above",
		sfs_map_number(&change->parents, parent, stored ? stored->item.parent : 0));
	sfs_message_put_id(out, "origin", origin);
	sfs_map_insert(&change->parents, id)->number = parent;
}

/* Holds `line` back in place of the last, so that a plain append is one line and one sync. */
static void hold(struct sfs_change *change, struct sfs_buf *line, bool revises)
{
	sfs_json_put_text(line, "save", change->saved_to);
	if (revises)
		sfs_json_put_flag(line, "revises", true);
	sfs_buf_putc(line, '}');
	if (!change->held_revises) {
		const struct sfs_buf earlier = change->held;

		change->held = *line;
		change->held_revises = revises;
		*line = earlier;
	}
	if (line->len)
		stage(change, line);
	sfs_buf_release(line);
}

static bool journal_holds(const struct sfs_change *change, const struct sfs_node *node)
{
	const struct sfs_stored *stored =
		sfs_ledger_message(&change->session->ledger, node->item.id);

	return stored || sfs_map_find(&change->parents, node->item.id);
}

/* Passes over a message whose usage has fewer tokens of output than `least`. */
static void stage_adoption(struct sfs_change *change, const struct sfs_node *node, uint64_t least)
{
	struct sfs_message message = { 0 };
	struct sfs_buf line = { 0 };

	if (!change->err)
		change->err = sfs_graph_load_whole(&message, change->state->graph, node);
	if (message.usage.output >= least) {
		store_attachments(change, &message);
		put_ids(&line, change, node->item.id, node->item.parent, node->item.origin);
		sfs_message_put_stored(&line, &message);
		sfs_buf_puts(&line, ",\"adopted\":true}");
		stage(change, &line);
	}
	sfs_message_release(&message);
	sfs_buf_release(&line);
}

void sfs_change_adopt(struct sfs_change *change, const struct sfs_node *node)
{
	const struct sfs_node *above = node;
	struct sfs_nodes nodes = { 0 };

	start(change);
	while (above && !change->err && !journal_holds(change, above))
		above = above->parent;
	sfs_path_nodes(&nodes, above, node);
	SFS_EACH (each, &nodes)
		stage_adoption(change, *each, 0);
	free(nodes.items);
}

void sfs_change_update_usage(struct sfs_change *change, const struct sfs_node *node)
{
	const struct sfs_stored *stored =
		sfs_ledger_message(&change->session->ledger, node->item.id);

	if (stored && stored->item.details != node->item.details)
		stage_adoption(change, node, stored->output + 1);
}

sfs_id sfs_change_add(struct sfs_change *change, struct sfs_message *message, sfs_id edits)
{
	const struct sfs_stored *earlier =
		sfs_ledger_message(&change->session->ledger, message->id);
	const bool same_place = earlier && earlier->item.parent == message->parent;
	struct sfs_buf line = { 0 };

	start(change);
	if (change->err)
		return 0;
	if (same_place && earlier->item.fingerprint == sfs_message_fingerprint(message))
		return message->id;

	const bool revises = same_place && !change->held_revises;

	if (!revises)
		message->id = free_id(change, message->id);
	if (!message->time && !edits && !message->origin)
		message->time = revises ? earlier->item.time : change->now;
	store_attachments(change, message);
	put_ids(&line, change, message->id, message->parent, message->origin);
	sfs_message_put_stored(&line, message);
	sfs_message_put_id(&line, "edits", edits);
	hold(change, &line, revises);
	return message->id;
}

sfs_id sfs_change_copy(struct sfs_change *change, const struct sfs_node *node, sfs_id parent,
		       sfs_id id)
{
	const struct sfs_stored *earlier = sfs_ledger_message(&change->session->ledger, id);
	const sfs_id origin = sfs_node_identity(node);
	struct sfs_message message = { 0 };
	struct sfs_buf line = { 0 };

	if (change->err ||
	    (earlier && earlier->item.parent == parent && earlier->item.origin == origin))
		return id;

	const struct sfs_node *original = sfs_graph_find(change->state->graph, origin);

	if (original && sfs_items_agree(&original->item, &node->item)) {
		sfs_change_adopt(change, original);
		id = free_id(change, id);
		put_ids(&line, change, id, parent, origin);
		hold(change, &line, false);
		return id;
	}
	change->err = sfs_graph_load_whole(&message, change->state->graph, node);
	message.id = free_id(change, id);
	message.parent = parent;
	message.origin = origin;
	id = sfs_change_add(change, &message, 0);
	sfs_message_release(&message);
	return id;
}

/* The write stands even if this fails; meta.json then says so, and a mount tries again. */
static void keep_after(const struct sfs_change *change)
{
	struct sfs_session *session = change->session;
	const struct sfs_meta *meta = &session->state->meta;

	if (change->started && !meta->kept && !meta->purged &&
	    !sfs_same(change->what, SFS_KEEP_WHAT))
		session->was_kept_by_write = !sfs_session_keep(session);
}

int sfs_change_end(struct sfs_change *change, int err)
{
	struct sfs_session *session = change->session;
	struct sfs_buf members = { 0 };

	if (!change->state)
		return change->err;
	err = change->err ? change->err : err;
	if (!err && (change->held.len || sfs_json_first_member(change->writes))) {
		put_change(&members, change, change->what, sfs_buf_str(&change->held),
			   change->writes);
		sfs_buf_release(&change->held);
		err = sfs_journal_commit(&session->journal, sfs_buf_str(&members));
	}
	sfs_journal_end(&session->journal);
	sfs_session_restate(session);
	sfs_state_drop(change->state);
	json_object_put(change->writes);
	sfs_buf_release(&members);
	sfs_buf_release(&change->held);
	sfs_map_release(&change->parents);
	if (!err)
		keep_after(change);
	return err;
}
