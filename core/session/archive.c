#include "core/session/archive.h"

#include <inttypes.h>

#include "core/base/base64.h"
#include "core/base/error.h"
#include "core/message/message_json.h"

enum {
	ARCHIVE_VERSION = 1
};

static void put_header(struct sfs_buf *out, const struct sfs_meta *meta)
{
	json_object *about = sfs_meta_to_json(meta);

	sfs_buf_putc(out, '{');
	sfs_json_put_int(out, SFS_ARCHIVE_KEY, ARCHIVE_VERSION);
	sfs_json_add_key(out, "about");
	sfs_json_add(out, about);
	sfs_json_put_text(out, "updated", sfs_time_text(meta->updated).text);
	sfs_usage_put(out, &meta->usage);
	sfs_buf_puts(out, "}\n");
	json_object_put(about);
}

static int put_message(struct sfs_buf *out, const struct sfs_graph *graph,
		       const struct sfs_node *node)
{
	struct sfs_message message = { 0 };
	const int err = sfs_graph_load_whole(&message, graph, node);

	sfs_buf_putc(out, '{');
	sfs_message_put_id(out, "id", node->item.id);
	sfs_message_put_id(out, "parent", sfs_node_id(node->parent));
	sfs_message_put_id(out, "origin", node->item.origin);
	sfs_message_put_stored(out, &message);
	if (message.attachments.count) {
		sfs_json_printf(out, "'data':{");
		SFS_EACH (attachment, &message.attachments)
			sfs_export_put_base64(out, attachment->digest.text, attachment);
		sfs_buf_putc(out, '}');
	}
	sfs_buf_puts(out, "}\n");
	sfs_message_release(&message);
	return err;
}

/* Adds those on the path to `tip` that `written` lacks. */
static int put_path(struct sfs_buf *out, struct sfs_map *written, const struct sfs_graph *graph,
		    const struct sfs_node *tip)
{
	const struct sfs_node *above = tip;
	struct sfs_nodes nodes = { 0 };
	int err = 0;

	while (above && sfs_map_mark(written, above->item.id))
		above = above->parent;
	sfs_path_nodes(&nodes, above, tip);
	for (size_t i = 0; i < nodes.count && !err; i++)
		err = put_message(out, graph, nodes.items[i]);
	free(nodes.items);
	return err;
}

static void put_ref(struct sfs_buf *out, const struct sfs_ref *ref)
{
	sfs_json_printf(out, "{'key':%s,'name':%s,'from':%s", ref->key, ref->name, ref->from);
	sfs_message_put_id(out, "tip", sfs_node_id(ref->tip));
	sfs_json_printf(out, "'note':%s,'bookmark':%-s,'agents':%-s}", ref->note,
			ref->is_bookmark ? "true" : NULL, ref->is_agents ? "true" : NULL);
}

static void put_ending(struct sfs_buf *out, const struct sfs_session *session,
		       const struct sfs_map *written)
{
	sfs_buf_puts(out, "{\"refs\":[");
	SFS_EACH (ref, &session->state->refs)
		put_ref(out, ref);
	sfs_buf_putc(out, ']');
	sfs_json_put_text(out, "current", session->state->current->key);
	sfs_json_printf(out, "'notes':{");
	SFS_EACH (reg, &session->ledger.registers) {
		struct sfs_str id = sfs_str((*reg)->key);

		if (sfs_str_take(&id, "note/@") && sfs_map_find(written, sfs_id_parse(id)))
			sfs_json_put_text(out, id.data,
					  sfs_json_as_str(sfs_register_value(*reg)).data);
	}
	sfs_buf_puts(out, "}}\n");
}

int sfs_archive_write(struct sfs_buf *out, const struct sfs_session *session)
{
	const struct sfs_state *state = session->state;
	struct sfs_map written = { 0 };
	int err = 0;

	put_header(out, &state->meta);
	SFS_EACH (ref, &state->refs)
		if (!err)
			err = put_path(out, &written, state->graph, ref->tip);
	put_ending(out, session, &written);
	sfs_map_release(&written);
	return err;
}

static int read_header(struct sfs_meta *meta, const json_object *header)
{
	if (sfs_json_int(header, SFS_ARCHIVE_KEY) > ARCHIVE_VERSION)
		return sfs_fail(EPROTONOSUPPORT, "it needs a later version of sesfs");
	if (sfs_json_int(header, SFS_ARCHIVE_KEY) != ARCHIVE_VERSION)
		return sfs_fail(EINVAL, "\"" SFS_ARCHIVE_KEY "\" must be the number 1");
	SFS_JSON_MEMBERS (member, sfs_json_get(header, "about"))
		sfs_meta_set(meta, sfs_json_key(member), sfs_json_value(member));
	meta->updated = sfs_json_time(header, "updated");
	meta->usage = sfs_usage_from_json(sfs_json_get(header, "usage"));
	return meta->id && meta->agent ? 0 : sfs_fail(EINVAL, "it lacks the session's id or agent");
}

static int read_attachment(struct sfs_attachment *attachment, const json_object *data)
{
	if (sfs_base64_decode(&attachment->data, sfs_json_str(data, attachment->digest.text)) &&
	    attachment->data.len == attachment->size &&
	    sfs_same(sfs_digest(sfs_buf_str(&attachment->data)).text, attachment->digest.text))
		return 0;
	return sfs_fail(EINVAL, "an attachment is damaged");
}

static int check_known(const struct sfs_conversation *conversation, const json_object *object,
		       const char *key)
{
	const sfs_id id = sfs_id_parse(sfs_json_str(object, key));

	return !sfs_json_get(object, key) || (id && sfs_conversation_find(conversation, id))
		       ? 0
		       : sfs_fail(EINVAL, "\"%s\" names no earlier message", key);
}

static int read_message(struct sfs_conversation *conversation, const json_object *object)
{
	struct sfs_message message = { 0 };
	int err = sfs_message_from_stored(&message, object);

	message.id = sfs_id_parse(sfs_json_str(object, "id"));
	message.parent = sfs_id_parse(sfs_json_str(object, "parent"));
	message.origin = sfs_id_parse(sfs_json_str(object, "origin"));
	if (!err && (!message.id || sfs_conversation_find(conversation, message.id)))
		err = sfs_fail(EINVAL, "a message needs an id of its own");
	if (!err)
		err = check_known(conversation, object, "parent");
	SFS_EACH (attachment, &message.attachments)
		if (!err)
			err = read_attachment(attachment, sfs_json_get(object, "data"));
	if (!err)
		sfs_conversation_put(conversation, &message);
	sfs_message_release(&message);
	return err;
}

static int check_refs(const struct sfs_conversation *conversation, const json_object *refs)
{
	SFS_JSON_EACH (ref, refs) {
		if (!sfs_json_str(ref, "key").len || !sfs_json_str(ref, "name").len)
			return sfs_fail(EINVAL, "a branch or bookmark needs a key and a name");

		const int err = check_known(conversation, ref, "tip");

		if (err)
			return err;
	}
	return sfs_json_count(refs) ? 0 : sfs_fail(EINVAL, "it lists no branch");
}

static int read_line(struct sfs_conversation *conversation, json_object **ending,
		     struct sfs_str line)
{
	json_object *object;
	int err = sfs_json_parse(&object, line);

	if (err)
		return err;
	if (*ending) {
		err = sfs_fail(EINVAL, "something follows the list of branches");
	} else if (!conversation->meta.id) {
		err = read_header(&conversation->meta, object);
	} else if (sfs_json_get(object, "refs")) {
		err = check_refs(conversation, sfs_json_get(object, "refs"));
		*ending = json_object_get(object);
	} else {
		err = read_message(conversation, object);
	}
	json_object_put(object);
	return err;
}

int sfs_archive_read(struct sfs_conversation *conversation, json_object **ending,
		     struct sfs_str text)
{
	struct sfs_meta stated = { 0 };
	struct sfs_str line;
	uint64_t number = 0;
	int err = 0;

	*ending = NULL;
	while (!err && sfs_str_split(&text, '\n', &line)) {
		number++;
		if (sfs_str_trim(line).len)
			err = read_line(conversation, ending, sfs_str_trim(line));
		if (!stated.id && conversation->meta.id)
			sfs_meta_copy(&stated, &conversation->meta);
	}
	if (err)
		sfs_fail_within(err, "line %" PRIu64, number);
	else if (!*ending)
		err = sfs_fail(EINVAL, "it is cut short: the list of branches is missing");
	else
		err = sfs_conversation_settle(conversation);

	/* What the header says counts, not what follows from the messages. */
	sfs_meta_release(&conversation->meta);
	conversation->meta = stated;
	return err;
}
